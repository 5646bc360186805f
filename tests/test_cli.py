"""The program as a whole: usage, messages, and the commands other than `run`."""

import os
import pty
import re
import subprocess

import pytest

COMMANDS = [
    "run",
    "tune",
    "compare",
    "test",
    "check",
    "prove",
    "explain",
    "debug",
    "bisect",
    "show",
    "list",
    "fmt",
    "lsp",
]
GOOD = 'rule neg_neg: Neg(Neg(x)) => x\ntest "goes": Neg(Neg(x)) => x\n'


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.rules").write_text(GOOD)
    (tmp_path / "bad.rules").write_text("rule a: F(value) => valeu\nrule b: G(x) => y\n")


def test_version(regraft):
    assert re.fullmatch(r"regraft \d+\.\d+\.\d+\n", regraft("--version").stdout)


def test_help_names_every_command(regraft):
    overview = regraft("--help").stdout
    assert re.findall(r"^  ([a-z]+)  ", overview, re.MULTILINE) == COMMANDS
    bare = regraft(code=2)
    assert (bare.stdout, bare.stderr) == ("", overview)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_of_a_command(regraft, command):
    text = regraft(command, "--help").stdout
    assert f"usage: regraft {command} " in text
    assert text == regraft("help", command).stdout == regraft(command, "-h").stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("rnu", "did you mean `run`?"),
        ("--status", "the command comes first"),
        ("model.onnx", "`regraft run model.onnx -o out.onnx`"),
        ("simplify a.onnx b.onnx", "`regraft run a.onnx -o b.onnx`"),
        ("run a.onnx b.onnx", "`regraft run a.onnx -o b.onnx`"),
        ("run a.onnx b.onnx 3", "`regraft run a.onnx -o b.onnx --verify`"),
        ("show a.onnx b.graph", "`regraft show a.onnx -o b.graph`"),
        ("run good.rules a.onnx -o b.onnx", "`-r good.rules`"),
        ("run a.onnx -o b.onnx --input-shape x:1,3 y:2", "repeat it: `--input-shape y:2`"),
        ("run a.onnx --overwrite-input-shape x:1", "write `--input-shape"),
        ("run a.onnx --skip_constant_folding", "write `--disable fold`"),
        ("run --stauts", "did you mean `--status`?"),
        ("run --max-rewrite=3", "did you mean `--max-rewrites`?"),
        ("run -status", "did you mean `--status`?"),
        ("run -e x --prove", "has no flag `--prove`"),
        ("run -e x -z 2", "has no flag `-z`"),
        ("run -e x -o", "`-o` needs a value"),
        ("run -r good.rules -e x -o --status", "`-o` needs a value"),
        ("run -r good.rules -e x --report -q", "`--report` needs a value"),
        ("run -e x --status=yes", "takes no value"),
        ("run", "needs an input"),
        ("run a.graph -e x", "not both"),
        ("run a.graph b.graph", "need `-o FOLDER`"),
        ("run a.graph b.graph -o c.graph", "to a folder"),
        ("run a/x.graph b/x.graph -o out", "would both be written"),
        ("run -e F(x)", "no rules to run"),
        ("explain --node x -e F(x)", "or start the text with `use onnx`"),
        ("bisect --check {} -e F(x)", "or start the text with `use onnx`"),
        ("run -r good.rules -e x --to yaml", "`--to` takes"),
        ("run -r good.rules -e x --order sideways", "`node-first`, `rule-first` or `saturate`"),
        ("run -r good.rules -e x --walk up", "`forward` or `backward`"),
        ("run -r good.rules -e x --max-rewrites -1", "a whole number"),
        ("run -r good.rules -e x --max-rewrites 99999999999999999999", "a whole number"),
        ("run -r good.rules -e x --input-shape x=1,,2", "a name and sizes"),
        ("run -r good.rules -e x --input-shape x=1,", "a name and sizes"),
        ("run -r good.rules -e x --input-shape x=[1,2", "a name and sizes"),
        ("run -r good.rules -e x --input-shape x", "a name and sizes"),
        ("run -r good.rules -e x --dim batch", "a name and a size"),
        ("run -r good.rules -e x --discard-shapes some", "`all` or `outputs`"),
        ("run -r good.rules -e x --set speed", "OPTION=VALUE"),
        ("run -r good.rules -e x --set speed=1", "speed"),
        ("run -r good.rules -e x --disable neg_ng", "did you mean `neg_neg`?"),
        ("run -r good.rules -e x --only neg_ng", "did you mean `neg_neg`?"),
        ("run -r good.rules -e x --require-fired neg_ng", "did you mean `neg_neg`?"),
        ("run -r good.rules -e x --pipeline fast", "fast"),
        ("test", "needs a rule file"),
        ("check", "needs a rule file"),
        ("show", "needs one file"),
        ("show -e x --stats --to dot", "excludes"),
    ],
)
def test_wrong_usage(regraft, arguments, said):
    done = regraft(*arguments.split(), code=2)
    assert said in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("text", ["// why\nF(x)", "F(x) // why", "/* why */ F(x)", "F(x /* why */)", "F(1 /* why */)"])
def test_a_comment_as_in_c(regraft, tmp_path, text):
    (tmp_path / "c.rules").write_text(text.replace("F(", "rule r: G(x) => F("))
    assert "a comment starts with `#`" in regraft("check", "c.rules", code=1).stderr
    assert "a comment starts with `#`" in regraft("show", "-e", text, code=1).stderr


def test_spellings_of_flags(regraft, tmp_path):
    (tmp_path / "-odd.graph").write_text("Neg(Neg(x))\n")
    assert regraft("run", "--rules=good.rules", "--expression=Neg(Neg(x))", "--to=term").stdout == "x\n"
    assert regraft("run", "-rgood.rules", "--", "-odd.graph").stdout == "x\n"


def test_check_reports_every_mistake(regraft):
    assert regraft("check", "good.rules", "--strict").stderr == ""
    done = regraft("check", ".", code=1)
    assert re.findall(r"^\S+ error", done.stderr, re.MULTILINE) == [
        "./bad.rules:1:21: error",
        "./bad.rules:2:17: error",
    ]
    assert "did you mean `value`?" in done.stderr


@pytest.mark.parametrize("command", ["check", "test", "list", "show"])
def test_a_missing_file_is_named(regraft, command):
    assert "nowhere.x" in regraft(command, "nowhere.x", code=1).stderr


def test_a_folder_without_rules_fails(regraft, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no .rules file" in regraft("test", "empty", code=1).stderr


def test_tests_are_counted(regraft, tmp_path):
    assert regraft("test", "good.rules").stdout == "1 passed, 0 failed\n"
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/wrong.rules").write_text('import "../good.rules"\ntest "wrong": F(x) => x\n')
    done = regraft("test", ".", "-v", code=1)
    assert done.stdout == "FAILED ./deep/wrong.rules: wrong\nok     ./good.rules: goes\n1 passed, 2 failed\n"
    assert "wrong.rules:2:" in done.stderr


@pytest.mark.slow
@pytest.mark.repetitive
def test_the_built_in_sets_pass_their_tests(regraft):
    sets = re.findall(r"^set (\w+)$", regraft("list").stdout, re.MULTILINE)
    assert "onnx" in sets
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed\n", regraft("test", *sets).stdout)


def test_a_built_in_set_is_its_file(regraft, root):
    """The build packs the syntax trees, places included."""
    term = "Mul(Transpose(Transpose(Div(Relu(x: f32[N, 2]), 0.25), perm=[1, 0]), perm=[1, 0]), 3.0)"

    def said(rules, *command):
        return regraft(*command, "-r", rules, "-e", term, cwd=root / "rules").stdout

    assert said("onnx", "run") == "Div(Relu(x), 0.083333336)\n"
    for command in [["run"], ["explain", "--rule", "gelu"]]:
        assert said("onnx", *command) == said("onnx.rules", *command)


def test_imports_are_found_by_include(regraft, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/user.rules").write_text('import "good.rules"\npass mine { neg_neg }\n')
    regraft("check", "elsewhere/user.rules", code=1)
    regraft("check", "elsewhere/user.rules", "-I", ".")


def test_list(regraft, tmp_path):
    (tmp_path / "all.rules").write_text(
        "option fast = false\n"
        "pass tidy(order=rule_first, requires=[fold], where=not fast) { rule a: F(x) => x }\n"
        "pipeline default { repeat { tidy } if fast { cse } else { fold } }\n"
    )
    text = regraft("list", "-r", "all.rules").stdout
    assert "pipeline default  # all.rules:3\n  repeat\n    tidy\n  if fast\n    cse\n  else\n    fold\n" in text
    assert "pass tidy, rule-first, requires fold, where not fast  # all.rules:2\n  a\n" in text
    assert "option fast = false  # all.rules:1\n" in text


def test_show(regraft):
    assert regraft("show", "-e", "F(G(x), G(y))").stdout == "F(G(x), G(y))\n"
    assert regraft("show", "-e", "F(G(x), G(y), 1)", "--stats").stdout == "G          2\nF          1\nall nodes  3\n"
    assert regraft("show", "-e", "F(x)", "--to", "dot").stdout.startswith("digraph")
    assert regraft("show", "-", "--to", "graph", input="F(x)").stdout.startswith("graph ")


def test_show_infers_types_on_request(regraft):
    text = "use onnx\ngraph g(x: f32[2, 3]) { t = Transpose(x) return Relu(t), t }"
    assert "f32[3, 2]" not in regraft("show", "-e", text).stdout
    assert "f32[3, 2]" in regraft("show", "-e", text, "--types").stdout


def on_a_terminal(regraft, *arguments, **environment):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    subprocess.run([regraft.path, *arguments], stdout=theirs, stderr=theirs, env=environment, check=False)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as screen:
        return screen.read(4096).decode().replace("\r\n", "\n")


def test_colour_only_on_a_terminal(regraft):
    plain = regraft("check", "bad.rules", code=1).stderr
    coloured = on_a_terminal(regraft, "check", "bad.rules")
    assert "\033" not in plain
    assert "\033[1;31merror:" in coloured
    assert "\033[1;31m^^^^^" in coloured
    assert re.sub("\033\\[[\\d;]*m", "", coloured) == plain
    assert on_a_terminal(regraft, "check", "bad.rules", NO_COLOR="1") == plain


def test_a_model_is_not_printed_on_a_terminal(regraft):
    assert "name a file with -o" in on_a_terminal(regraft, "show", "-e", "x", "--to", "onnx")


@pytest.mark.parametrize("arguments", ["--help", "show -e F(x)"])
def test_a_full_disk_is_an_error(regraft, arguments):
    with open("/dev/full", "w") as full:
        done = regraft(*arguments.split(), code=1, capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert "No space left" in done.stderr


def test_a_format_that_is_only_written_says_so(regraft, tmp_path):
    regraft("show", "-e", "F(x)", "-o", tmp_path / "a.dot")
    for command in ("show", "run"):
        assert "writes `dot` files, but does not read them" in regraft(command, tmp_path / "a.dot", code=1).stderr
