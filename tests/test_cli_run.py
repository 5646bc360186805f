"""`regraft run`: inputs, outputs, settings and reports."""

import json
import os
import resource
from pathlib import Path

import onnx
import pytest

RULES = """
option deep = false
pass negations { rule neg_neg: Neg(Neg(x)) => x }
pass absolutes { rule abs_abs: Abs(a @ Abs(_)) => a }
pass extra { rule drop_exp: Log(Exp(x)) => x }
pipeline default { negations absolutes if deep { extra } }
pipeline quick { extra }
"""
MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
g (float[N, 3] x) => (float[N, 3] y) {
    a = Identity(x)
    b = Transpose<perm = [1, 0]>(a)
    c = Transpose<perm = [1, 0]>(b)
    y = Relu(c)
}
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my.rules").write_text(RULES)
    Path("loop.rules").write_text("rule there: F(x) => G(x)\nrule back: G(x) => F(x)\n")
    onnx.save(onnx.parser.parse_model(MODEL), "model.onnx")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def operators(path):
    onnx.checker.check_model(path, full_check=True)
    return [node.op_type for node in onnx.load(path).graph.node]


def report():
    return json.loads(Path("report.json").read_text())["files"]


@pytest.mark.parametrize(
    ("flags", "result"),
    [
        ("", "F(x, Abs(x), Log(Exp(x)))"),
        ("--set deep=true", "F(x, Abs(x), x)"),
        ("--pipeline quick", "F(Neg(Neg(x)), Abs(Abs(x)), x)"),
        ("--disable negations", "F(Neg(Neg(x)), Abs(x), Log(Exp(x)))"),
        ("--disable abs_abs --disable neg_neg", "F(Neg(Neg(x)), Abs(Abs(x)), Log(Exp(x)))"),
        ("--only neg_neg", "F(x, Abs(Abs(x)), Log(Exp(x)))"),
        ("--order rule-first --walk backward --check-each", "F(x, Abs(x), Log(Exp(x)))"),
    ],
)
def test_settings(regraft, flags, result):
    done = regraft("run", "-r", "my.rules", "-e", "F(Neg(Neg(x)), Abs(Abs(x)), Log(Exp(x)))", *flags.split())
    assert (done.stdout, done.stderr) == (result + "\n", "")


def test_order_walk_and_once_change_the_result(regraft):
    write("race.rules", "rule outer: F(G(x)) => Outer(x)\nrule inner: G(x) => Inner(x)\nrule on: Inner(x) => Last(x)")
    run = ["run", "-r", "race.rules", "-e", "F(G(x))"]
    assert regraft(*run).stdout == "F(Last(x))\n"
    assert regraft(*run, "--once").stdout == "F(Inner(x))\n"
    assert regraft(*run, "--walk", "backward").stdout == "Outer(x)\n"
    assert regraft(*run, "--order", "rule-first").stdout == "Outer(x)\n"


def test_rule_files_run_in_turn(regraft):
    write("a.rules", "rule a: A => B")
    write("b.rules", "rule b: B => C")
    assert regraft("run", "-r", "a.rules", "-r", "b.rules", "-e", "A", "-e", "F(B)").stdout == "C\nF(C)\n"
    assert regraft("run", "-r", "b.rules", "-r", "a.rules", "-e", "A").stdout == "B\n"


@pytest.mark.parametrize(
    ("flags", "start"),
    [("-o out.graph", "F(x)"), ("-o out.dot", "digraph"), ("-o out.dot --to graph", "graph "), ("-o out", "F(x)")],
)
def test_the_format_of_the_output(regraft, flags, start):
    assert regraft("run", "-r", "my.rules", "-e", "F(Neg(Neg(x)))", *flags.split()).stdout == ""
    assert Path(flags.split()[1]).read_text().startswith(start)


def test_a_model_gets_the_built_in_rules_and_a_summary(regraft):
    done = regraft("run", "model.onnx", "-o", "small.onnx")
    assert operators("small.onnx") == ["Relu"]
    assert [line.split() for line in done.stderr.splitlines()[:4]] == [
        ["operator", "before", "after"],
        ["Transpose", "2", "0"],
        ["Identity", "1", "0"],
        ["all", "nodes", "4", "1"],
    ]
    assert f"{os.path.getsize('small.onnx')} B" in done.stderr
    assert regraft("run", "model.onnx", "-o", "model.onnx", "-q").stderr == ""
    assert Path("model.onnx").read_bytes() == Path("small.onnx").read_bytes()


def test_a_file_does_not_hide_the_built_in_rules(regraft):
    write("onnx", "not rules")
    regraft("run", "model.onnx", "-o", "out.onnx")
    assert operators("out.onnx") == ["Relu"]


def test_only_the_rules_that_are_named_run(regraft):
    regraft("run", "-r", "my.rules", "model.onnx", "-o", "out.onnx")
    assert operators("out.onnx") == operators("model.onnx")


def test_text_that_uses_onnx_gets_the_built_in_rules(regraft):
    regraft("show", "model.onnx", "-o", "model.graph")
    regraft("run", "model.graph", "-o", "out.onnx")
    assert operators("out.onnx") == ["Relu"]


def test_a_model_through_pipes(regraft):
    done = regraft("run", "-", "--to", "onnx", input=Path("model.onnx").read_bytes(), text=False)
    assert [node.op_type for node in onnx.load_from_string(done.stdout).graph.node] == ["Relu"]


@pytest.mark.parametrize("flags", ["--dim N=5", "--input-shape x=5,3"])
def test_shapes_are_fixed(regraft, flags):
    regraft("run", "model.onnx", "-o", "out.onnx", *flags.split())
    assert [dim.dim_value for dim in onnx.load("out.onnx").graph.input[0].type.tensor_type.shape.dim] == [5, 3]


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ("-r loop.rules -e F(x) -o out.graph", 3, "there"),
        ("-r my.rules -e Neg(Neg(Neg(Neg(Neg(Neg(x)))))) --max-rewrites 1 -o out.graph", 3, "neg_neg"),
        ("-r my.rules -e F(x) --require-fired neg_neg -o out.graph", 1, "`neg_neg` did not fire"),
        ("-r my.rules -e F(x -o out.graph", 1, "-e:1:"),
        ("-r my.rules -e F(x) --to onnx -o out.graph", 1, "use onnx"),
        ("-r my.rules -e F(x) --dump-dir out.graph/dump -o out.graph", 1, "cannot write"),
        ("-r my.rules -e F(x) -o missing/out.graph", 1, "missing/out.graph: error: cannot write"),
        ("-r missing.rules -e F(x) -o out.graph", 1, "missing.rules"),
        ("missing.onnx -o out.graph", 1, "missing.onnx: error: cannot read"),
    ],
)
def test_a_failure_leaves_the_output_alone(regraft, arguments, code, said):
    write("out.graph", "old")
    before = files_under(".")
    assert said in regraft("run", *arguments.split(), code=code).stderr
    assert Path("out.graph").read_text() == "old"
    assert files_under(".") == before


def test_the_report(regraft):
    flags = ["-o", "out.graph", "--report", "report.json", "--require-fired", "neg_neg"]
    write("in.graph", "F(Neg(Neg(x)), Neg(Neg(y)), 1)")
    regraft("run", "-r", "my.rules", "in.graph", *flags)
    (entry,) = report()
    assert set(entry.pop("seconds")) == {"read", "rewrite", "write"}
    assert entry == {
        **{"input": "in.graph", "output": "out.graph", "ok": True, "skipped": False, "error": None},
        **{"nodes_before": 5, "nodes_after": 1, "rewrites": 2},
        "rules": {"neg_neg": {"fired": 2}, "abs_abs": {"fired": 0}, "drop_exp": {"fired": 0}},
    }


def test_the_report_of_a_path_that_is_not_utf8(regraft):
    write(os.fsdecode(b"caf\xe9.graph"), "F(x)")
    regraft("run", "-r", "my.rules", os.fsdecode(b"caf\xe9.graph"), "--report", "report.json")
    assert report()[0]["input"] == "caf?.graph"


def test_a_batch_mirrors_its_folder_and_survives_a_bad_file(regraft):
    write("zoo/a.graph", "Neg(Neg(x))")
    write("zoo/b/broken.onnx", "no model")
    write("zoo/b/c.graph", "Abs(Abs(x))")
    write("zoo/notes.txt", "")
    for _ in range(2):  # the second time, zoo/ holds the outputs too
        done = regraft("run", "-r", "my.rules", "zoo", "model.onnx", "-o", "zoo/out", "--report=report.json", code=1)
        assert files_under("zoo/out") == ["a.graph", "b/c.graph", "model.onnx"]
    assert Path("zoo/out/b/c.graph").read_text() == "Abs(x)\n"
    assert done.stderr.endswith("3 written, 1 failed\n")
    assert [entry["output"] for entry in report()] == [
        "zoo/out/a.graph",
        None,
        "zoo/out/b/c.graph",
        "zoo/out/model.onnx",
    ]
    assert [entry["ok"] for entry in report()] == [True, False, True, True]
    assert "broken.onnx" in report()[1]["error"]


def test_a_batch_goes_on_after_a_loop(regraft):
    write("a.graph", "F(x)")
    write("b.graph", "H(x)")
    regraft("run", "-r", "loop.rules", "a.graph", "b.graph", "-o", "out", "--to", "dot", code=3)
    assert files_under("out") == ["b.dot"]


def test_one_input_into_a_folder(regraft):
    regraft("run", "model.onnx", "-o", "out/")
    assert files_under("out") == ["model.onnx"]


def test_dumps(regraft):
    flags = ["-r", "my.rules", "-e", "Abs(Abs(Neg(Neg(x))))", "--dump-dir"]
    regraft("run", *flags, "nodes")
    assert files_under("nodes") == ["0000-input.graph", "0001-negations.graph", "0002-absolutes.graph"]
    shown = [regraft("show", f"nodes/{name}", "--to", "term").stdout for name in files_under("nodes")]
    assert shown == ["Abs(Abs(Neg(Neg(x))))\n", "Abs(Abs(x))\n", "Abs(x)\n"]
    regraft("run", *flags, "rules", "--order", "rule-first")
    assert files_under("rules")[1:3] == ["0001-negations-neg_neg.graph", "0002-negations.graph"]


def default_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))


@pytest.mark.parametrize("flags", ["", "--status", "--order rule-first"])
@pytest.mark.slow
@pytest.mark.repetitive  # test_graph_text.py has a term as deep
def test_a_term_a_million_deep(regraft, flags):
    depth = 1_000_000
    write("deep.rules", "rule rename: S(x) => T(x)")
    write("deep.graph", "S(" * depth + "Zero" + ")" * depth)
    done = regraft("run", "-r", "deep.rules", "deep.graph", *flags.split(), preexec_fn=default_stack)
    is_right = done.stdout == "T(" * depth + "Zero" + ")" * depth + "\n"  # pytest would take hours over the difference
    assert is_right


def test_one_rewrite_is_singular(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("rule peel: F(x) => x")
    said = regraft("run", "-r", tmp_path / "my.rules", "-e", "F(F(F(x)))", "--max-rewrites", 1, code=3).stderr
    assert "after 1 rewrite" in said
    assert "1 rewrites" not in said


@pytest.mark.parametrize("command", [["run", "--disable", "qqqq"], ["explain", "--rule", "qqqq"]])
@pytest.mark.parametrize(("rules", "name"), [([], "fold"), (["-r", "arith", "-r", "my.rules"], "mine")])
def test_the_command_in_a_help_lists_the_names(regraft, tmp_path, command, rules, name):
    (tmp_path / "my.rules").write_text("rule mine: F(x) => x")
    said = regraft(*command, *rules, "-e", "use onnx Neg(x)", cwd=tmp_path, code=2).stderr
    assert name in regraft(*said.split("help: `regraft ")[1].split("`")[0].split(), cwd=tmp_path).stdout


@pytest.mark.parametrize("command", [["run"], ["explain", "--rule", "r"]])
@pytest.mark.parametrize(
    ("rules", "dialect", "warns"),
    [
        ("rule r: Neg(Mul(x, 1)) => Neg(x)", "use onnx", True),
        ("rule r: Neg(y) if y is Mul(_, 1) => Abs(y)", "use onnx", True),
        ("rule r: Neg(Mul(x, 1)) => Neg(x)", "", False),
        ("use onnx rule r: Neg(Mul(x, 1)) => Neg(x)", "use onnx", False),
        ("op Mul(a, b) commutative rule r: Neg(Mul(x, 1)) => Neg(x)", "use onnx", False),
        ("rule r: Sub(x, 0) => Mul(x, 1)", "use onnx", False),
    ],
)
def test_rules_that_would_miss_commuted_inputs_get_a_warning(regraft, tmp_path, command, rules, dialect, warns):
    (tmp_path / "my.rules").write_text(rules)
    said = regraft(*command, "-r", tmp_path / "my.rules", "-e", f"{dialect} Neg(Mul(1.0, x: f32[3]))").stderr
    assert ("`Mul` only in the written order" in said) == ("help: add `use onnx`" in said) == warns


@pytest.mark.parametrize(
    ("flags", "dropped"),
    [
        ("-r onnx -r cos.rules --pipeline compact", ["cos.rules"]),
        ("-r mine.rules --pipeline compact", ["mine.rules"]),
        ("-r mine.rules --pipeline mine", []),
        ("--pipeline compact", []),
        ("--pipeline dce", []),
    ],
)
def test_a_chosen_pipeline_names_the_files_that_it_displaces(regraft, flags, dropped):
    Path("cos.rules").write_text("use onnx\nrule even_cos: Cos(Neg(x)) => Cos(x)")
    Path("mine.rules").write_text('import "onnx.rules"\nimport "cos.rules"\npass mine { simplify even_cos }')
    said = regraft("run", "model.onnx", *flags.split()).stderr
    assert [line.partition(":")[0] for line in said.splitlines() if "runs instead" in line] == dropped
