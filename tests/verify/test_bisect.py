"""`regraft bisect` and its outside check."""

import os
import signal
import subprocess

import pytest

HOSTILE = "a b'c\"d$(touch hacked);`touch hacked`*\n-{}"
TERM = "F(" * 20 + "Keep(" + "F(" * 12 + "x" + ")" * 33


@pytest.fixture
def place(tmp_path):
    """Options for a process whose temporary folder has a hostile name, and must be empty afterwards."""
    (tmp_path / "my.rules").write_text("rule f: F(x) => x\nrule lose: Keep(x) => x")
    (tmp_path / HOSTILE).mkdir()
    yield {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path / HOSTILE)}}
    assert list((tmp_path / HOSTILE).iterdir()) == []
    assert not (tmp_path / "hacked").exists()


@pytest.fixture
def bisect(regraft, place):
    return lambda check, *flags, code=0: regraft(
        "bisect", "-r", "my.rules", "-e", TERM, "--check", check, *flags, code=code, **place
    )


@pytest.mark.parametrize(
    "check",
    [
        "grep -q Keep {}",
        'grep -q Keep "{}"',
        "grep -q Keep '{}'",
        'test "$(grep -c Keep {})" = 1',
        'echo \\" > /dev/null; look() { grep -q Keep {}; }; look',
        "mkdir {}.litter && cp {} {}.litter && grep -q Keep {}",
        "grep -q Keep {} || kill -KILL $$",
    ],
)
def test_the_name_is_one_word_however_it_is_quoted(bisect, check):
    assert bisect(check).stdout.startswith("step 13 of 33 is the first bad one: the rule `lose` (my.rules:2:6)")


def test_a_hostile_input_name_is_text(regraft, place, tmp_path):
    (tmp_path / f"{HOSTILE}.graph").write_text(TERM)
    done = regraft("bisect", "-r", "my.rules", f"{HOSTILE}.graph", "--check", "grep -q Keep {}", **place)
    assert done.stdout.startswith("step 13 of 33 ")


def test_the_bad_graph_and_the_checks_words_are_kept(bisect, tmp_path):
    done = bisect("grep -q Keep {} || { printf 'gone\\033\\n'; exit 9; }", "-o", "bad.graph", "-q")
    assert done.stdout.endswith("  before  Keep(x)\n  after   x\n  check   gone\\x1b\n") and done.stderr == ""
    assert (tmp_path / "bad.graph").read_text() == "F(" * 20 + "x" + ")" * 20 + "\n"


@pytest.mark.parametrize(
    ("check", "code", "message"),
    [
        ("true {}", 1, "the check passes on the result"),
        ("echo no luck; false {}", 1, "the check fails before any rewrite"),
        ("./missing {}", 1, "the shell cannot run the check"),
        ("true", 2, "where {} stands for the file"),
    ],
)
def test_a_check_that_tells_nothing(bisect, check, code, message):
    done = bisect(check, code=code)
    assert message in done.stderr and done.stdout == ""


def test_a_run_without_a_fixed_point_is_searched_as_far_as_it_gets(bisect):
    assert bisect("grep -q Keep {}", "--max-rewrites", 20).stdout.startswith("step 13 of 20 ")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_check_and_leaves_nothing(regraft, place, tmp_path, stop):
    check = "trap '' TERM; touch {}.litter; exec 9> alive; echo up >&9; sleep 600; true"
    os.mkfifo(tmp_path / "alive")
    command = [regraft.path, "bisect", "-r", "my.rules", "-e", TERM, "--check", check]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL), **place) as process:
        with open(tmp_path / "alive") as alive:
            assert alive.readline() == "up\n"
            process.send_signal(stop)
            assert alive.read() == ""  # the pipe ends with the last process of the check
        assert process.wait() == -stop


def test_the_first_bad_graph_can_be_printed(bisect, tmp_path):
    said = bisect("grep -q Keep {}", "-o", "-").stdout
    bisect("grep -q Keep {}", "-o", "bad.graph")
    assert said.startswith("step 13 of 33")
    assert said.endswith((tmp_path / "bad.graph").read_text())
    assert not (tmp_path / "-").exists()


def test_the_check_gets_any_format_that_can_be_read(bisect):
    assert bisect("grep -q Keep {} && ! grep -q return {}", "--to", "term").stdout.startswith("step 13 of 33")
    assert bisect("grep -q Keep {} && grep -q return {}", "--to", "graph").stdout.startswith("step 13 of 33")
    assert "a format that can be read" in bisect("true {}", "--to", "dot", code=2).stderr
