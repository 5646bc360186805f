"""`regraft debug`, from a pipe and on a terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import subprocess
import termios
from pathlib import Path

import pytest

KNOWN_LEAKS = f"print_suppressions=0:suppressions='{Path(__file__).with_name('libedit.supp')}'"

RULES = """
rule neg_neg: Neg(Neg(x)) => x
rule neg_to_sub: Neg(x) => Sub(0, x) if x is Neg(_)
rule abs_abs: Abs(a @ Abs(_)) => a
rule mul_one: Mul(x, 1) => x
"""
GRAPH = """graph main(x) {
  inner = Neg(x)
  outer = Neg(inner)
  scaled = Mul(outer, 1)
  size = Abs(Abs(scaled))
  return size
}
"""
LOOP = "rule there: F(x) => G(x)\nrule back: G(x) => F(x)\n"
ARGUMENTS = ["debug", "-r", "my.rules", "my.graph"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.rules").write_text(RULES)
    (tmp_path / "my.graph").write_text(GRAPH)


@pytest.fixture
def debug(regraft):
    """Gives the answer to each command, and then what went to standard error."""

    def run(*commands, options=(), code=0):
        done = regraft(*ARGUMENTS, *options, input="\n".join(commands) + "\n", code=code)
        return [answer.partition("\n")[2] for answer in done.stdout.split("(regraft) ")[1:]] + [done.stderr]

    return run


def test_a_step_shows_its_rule_and_what_it_does(debug):
    assert debug("step")[0] == (
        "step 1: neg_neg in pass my, at outer\n"
        "  my.rules:2:6\n"
        "  rule neg_neg: Neg(Neg(x)) => x\n"
        "  with    x = x\n"
        "  before  Neg(Neg(x))\n"
        "  after   x\n"
        "next is step 2: mul_one in pass my, at scaled\n"
    )


def places(answers):
    return [int(match[1]) - 1 if (match := re.search(r"next is step (\d+)", text)) else None for text in answers[:-1]]


def test_moving_about(debug):
    answers = debug("step 2", "back", "goto 2", "continue", "step", "back 9", "goto 99", "reverse")
    assert places(answers) == [2, 1, 2, None, None, 0, None, 0]
    assert answers[3] == answers[4] == "the run has ended after 3 steps, with 1 node\n"


@pytest.mark.parametrize(
    ("what", "place"), [("abs_abs", 2), ("neg_neg", 0), ("my", 0), ("scaled", 1), ("node inner", 0), ("conflict", 0)]
)
def test_a_breakpoint_stops_both_ways(debug, what, place):
    answers = debug(f"break {what}", "continue", "continue", "reverse")
    assert places(answers)[1:] == [place, None, place]
    assert places(debug("continue", f"break {what}", "reverse"))[2] == place


def test_a_conflict_is_shown_and_the_other_branch_taken(debug):
    answers = debug("break conflict", "c", "matches", "apply neg_to_sub outer", "c", "save -", "goto 0", "c", "save -")
    assert "conflict with neg_to_sub" in answers[1]
    assert "neg_neg: matches, and wins" in answers[2]
    assert "neg_to_sub: matches, but loses to neg_neg" in answers[2]
    assert answers[3].startswith("step 1: neg_to_sub")
    assert "Sub(0, inner)" in answers[5]
    assert "undid `apply neg_to_sub`" in answers[6]
    assert "Sub" not in answers[8]


def test_a_rule_can_be_applied_at_a_later_node(debug):
    answers = debug("apply abs_abs size", "continue")
    assert answers[0].startswith("step 1: abs_abs")
    assert "next is step 2: neg_neg" in answers[0]
    assert "after 3 steps, with 1 node" in answers[1]


def test_a_rule_that_is_enabled_again_sees_what_it_missed(debug):
    for first, options in [("disable mul_one", []), ("status", ["--disable", "mul_one"])]:
        answers = debug(first, "continue", "save -", "enable mul_one", "continue", options=options)
        assert "Mul" in answers[2]
        assert "next is step 3: mul_one" in answers[3]
        assert "with 1 node" in answers[4]


def test_questions(debug):
    answers = debug("show inner", "why mul_one outer", "continue", "origin inner", "status")
    assert answers[0] == "inner = Neg(x)\n  input 0  x, an input\n  1 reader: outer (Neg)\n"
    assert "`Mul(x, 1)` does not match" in answers[1]
    assert "removed by:\n  step 1, neg_neg" in answers[3]
    assert re.search(r"neg_to_sub +\. +1 +\. +1\n", answers[4])


def test_a_rule_of_the_whole_graph_is_a_step_only_if_it_acts(debug, tmp_path):
    (tmp_path / "my.rules").write_text("pass p { rule r: F(x) => x }\npipeline default { nested_graphs p dce p dce }")
    (tmp_path / "my.graph").write_text("graph main(x) {\n  dead = G(x)\n  return F(x)\n}")
    answers = debug("step", "step", "back", "save -", "back", "break dce", "continue", "continue", "reverse")
    assert places(answers) == [1, None, 1, None, 0, None, 1, None, 1]
    assert answers[1].startswith("step 2: dce")
    assert "dead" in answers[3]
    assert debug("step 2")[0].count("step 2: dce") == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("stpe", "did you mean `step`?"),
        ("step -1", "expected a number"),
        ("b abs_abs", "type `break`"),
        ("goto", "`goto` takes N"),
        ("quit now", "takes no arguments"),
        ("show scald", "did you mean `scaled`?"),
        ("break abs_ab", "did you mean `abs_abs`?"),
        ("delete 4", "no breakpoint 4"),
        ("apply neg_neg size", "cannot be applied there"),
        ("why dce size", "works on the whole graph"),
        ("save no/such/folder.graph", "cannot write"),
        ("save my.graph", "this is the input"),
    ],
)
def test_a_mistake_loses_nothing(debug, command, message):
    answers = debug("step", command, "step", code=1)
    assert message in answers[-1]
    assert answers[2].startswith("step 2: mul_one")


def test_the_exit_code_tells_of_a_loop(debug, tmp_path):
    (tmp_path / "my.rules").write_text(LOOP)
    (tmp_path / "my.graph").write_text("F(x)")
    assert "no fixed point" in debug("continue", options=["--max-rewrites", 20], code=3)[-1]
    assert places(debug("continue", "back", options=["--max-rewrites", 20])) == [None, 19]


def test_a_real_model_ends_as_in_a_plain_run(regraft, shared, tmp_path):
    model = shared / "onnx/models/decoder_loop.onnx"
    commands = "step 9\nmatches\nback 3\nbreak conflict\ncontinue\nstatus\ndelete\ncontinue\nback\nstep\nsave a.onnx\n"
    regraft("debug", model, input=commands)
    regraft("run", model, "-o", "b.onnx")
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()


class Terminal:
    """The debugger on a pseudo-terminal of its own."""

    def __init__(self, program, *options):
        self.descriptor, other = pty.openpty()
        self.process = subprocess.Popen(
            [program, *ARGUMENTS, *options],
            stdin=other,
            stdout=other,
            stderr=other,
            env=os.environ | {"TERM": "xterm", "NO_COLOR": "1", "EDITRC": os.devnull, "LSAN_OPTIONS": KNOWN_LEAKS},
            start_new_session=True,
            preexec_fn=self.take_terminal,
        )
        os.close(other)
        self.unread = ""
        self.expect("(regraft) ")

    @staticmethod
    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def expect(self, text):
        """Gives all that has come up to the text."""
        while text not in self.unread:
            assert select.select([self.descriptor], [], [], 20)[0], f"waiting for {text!r} after {self.unread!r}"
            self.unread += os.read(self.descriptor, 65536).decode(errors="replace").replace("\r", "")
        before, _, self.unread = self.unread.partition(text)
        return before

    def press(self, keys):
        os.write(self.descriptor, keys.encode())

    def ask(self, keys):
        self.press(keys)
        self.expect("\n")
        return self.expect("(regraft) ")


@pytest.fixture
def terminal(regraft):
    opened = []

    def start(*options):
        opened.append(Terminal(regraft.path, *options))
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.descriptor)


def test_completion(terminal):
    session = terminal()
    assert "mul_one: matches" in session.ask("wh\tmul\tsca\t\n")
    assert session.ask("break neg\t\t").split()[:2] == ["neg_neg", "neg_to_sub"]
    assert "breakpoint 1: rule neg_to_sub" in session.ask("t\t\n")


def test_history_and_an_empty_line(terminal):
    session = terminal()
    assert session.ask("step\n").startswith("step 1")
    assert session.ask("\n").startswith("step 2")
    session.ask("show size\n")
    assert session.ask("\x10\x10\n").startswith("step 3")
    session.press("\x04")
    assert session.process.wait(60) == 0


def test_ctrl_c_returns_to_the_prompt(terminal, tmp_path):
    (tmp_path / "my.rules").write_text(LOOP)
    (tmp_path / "my.graph").write_text("F(x)")
    session = terminal("--max-rewrites", "0")
    session.press("half a comm")
    session.expect("comm")
    assert "error" not in session.ask("\x03")
    session.press("step 999999999999\n")
    session.expect("step 3:")
    session.press("\x03")
    session.expect("interrupted\nnext is step ")
    step = int(session.expect(":"))
    session.expect("(regraft) ")
    assert f"next is step {step - 1}:" in session.ask("back\n")
    session.press("continue\n")
    session.expect("\n")
    session.press("\x03")
    session.expect("interrupted\n")
    session.expect("(regraft) ")
    session.press("quit\n")
    assert session.process.wait(60) == 0


def test_reload_keeps_the_place_and_survives_a_broken_file(terminal, tmp_path):
    session = terminal()
    session.ask("step\n")
    session.ask("break abs_abs\n")
    (tmp_path / "my.rules").write_text(RULES + "rule broken: F(x) => y\n")
    assert "unbound variable `y`" in session.ask("reload\n")
    assert "mul_one: matches, and wins" in session.ask("matches\n")
    (tmp_path / "my.rules").write_text(RULES.replace("mul_one: Mul(x, 1) => x", "renamed: Mul(x, 1) => Same(x)"))
    assert "next is step 2: renamed" in session.ask("reload\n")
    assert "breakpoint 1: rule abs_abs" in session.ask("continue\n")


def test_reload_drops_what_can_no_longer_be_applied(terminal, tmp_path):
    session = terminal()
    session.ask("apply neg_to_sub\n")
    (tmp_path / "my.rules").write_text(RULES.replace("x is Neg(_)", "false"))
    assert "that `apply` is dropped" in session.ask("reload\n")
    assert "with 1 node" in session.ask("continue\n")
