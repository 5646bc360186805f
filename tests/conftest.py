"""Fixtures for all tests. $REGRAFT names the program under test; tools/test sets it."""

import gc
import importlib
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def pytest_itemcollected(item):
    fixtures = set(item.fixturenames)
    if fixtures & {"shared", "browser"}:
        item.add_marker("slow")
    if "regraft" not in fixtures:
        item.add_marker("python_bound")
    if item.get_closest_marker("python_bound"):
        assert not fixtures & {"package", "capped"}, f"{item.nodeid} needs the build without sanitizers"


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all that the tests import


class Regraft:
    """Runs the program: `regraft("run", "-e", "F(x)", code=2)` asserts the exit code and returns the process."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, code=0, **options):
        """`code=None` accepts any of the program's own exit codes, but never a crash or a sanitizer's report."""
        options = {"capture_output": True, "text": True, "timeout": 300} | options
        done = subprocess.run([self.path, *map(str, arguments)], check=False, **options)
        assert done.returncode in ((0, 1, 2, 3) if code is None else (code,)), done.stderr
        return done


@pytest.fixture(scope="session")
def regraft():
    path = Path(os.environ.get("REGRAFT", ROOT / "build/test/regraft")).resolve()
    if not path.is_file():
        pytest.fail(f"there is no program at {path}: run tools/test, or set REGRAFT")
    for sanitizer in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):  # their usual exit code is 1, which is one of the program's
        own = os.environ.get(sanitizer, "")
        os.environ[sanitizer] = f"exitcode=99:halt_on_error=1:allocator_may_return_null=1:{own}"
    return Regraft(path)


@pytest.fixture(scope="session")
def package(regraft):
    """The Python package of the same build, which processes that a test starts can import too."""
    folder = regraft.path.parent / "src/python"
    engine = folder / "regraft/libengine.so"
    if not engine.is_file():
        pytest.skip(f"there is no {engine}")
    if b"__asan_init" in engine.read_bytes():
        pytest.skip("Python cannot load a library that was built with ASan")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        yield importlib.import_module("regraft")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The models and benchmarks that may lie beside the repository, or at $REGRAFT_SHARED."""
    path = Path(os.environ.get("REGRAFT_SHARED", ROOT.parent / "shared"))
    if not path.is_dir():
        pytest.skip(f"there is no {path}")
    return path


@pytest.fixture(scope="session")
def same(shared):
    """The oracle for the shared models, imported once: to start it for each model takes longer than to check one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(shared / "onnx")
        return importlib.import_module("same")
