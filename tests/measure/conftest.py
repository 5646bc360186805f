import sys

import pytest


@pytest.fixture(autouse=True)
def without_python(tmp_path, monkeypatch):
    """Each test has a folder of its own, and must leave no temporary file."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setenv("REGRAFT_PYTHON", str(tmp_path / "no-python"))
    yield
    assert not list((tmp_path / "temporary").iterdir())


@pytest.fixture
def runtime(without_python, monkeypatch):
    monkeypatch.setenv("REGRAFT_PYTHON", sys.executable)
