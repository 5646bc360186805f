import pytest


@pytest.fixture
def verify(regraft, tmp_path):
    def run(rules, text, *flags, code=0):
        (tmp_path / "my.rules").write_text(rules)
        return regraft("run", "-r", "my.rules", "-e", text, "--verify", *flags, code=code, cwd=tmp_path).stderr

    return run
