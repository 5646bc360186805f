"""The rule language: the cases in tests/language/, mistakes in rule files, and rules that never settle."""

import json
import re

import onnx
import pytest


def test_cases(regraft, root):
    assert re.search(r"^\d\d+ passed, 0 failed$", regraft("test", root / "tests/language").stdout, re.MULTILINE)


def check(regraft, tmp_path, text):
    (tmp_path / "my.rules").write_text(text)
    return regraft("check", "my.rules", code=1, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("text", "place", "message", "mend"),
    [
        ("rule a: F(value) => valeu", "1:21", "unbound variable `valeu`", "did you mean `value`?"),
        ("use onnx\nrule a: Rellu(x) => x", "2:9", "unknown operator `Rellu`", "did you mean `Relu`?"),
        ("use onnx\nrule a: Conv(x, w, stride=s) => x", "2:20", "no attribute `stride`", "did you mean `strides`?"),
        ("use onnx\nrule a: Relu(x, y) => x", "2:9", "takes 1 input, not 2", "remove"),
        ("use onnx\nrule a: my.ops::F(x) => x", "2:9", "unknown operator", "use my.ops 1"),
        ("op F(a, b)\nrule a: F(x) => x", "2:9", "takes 2 inputs, not 1", "add the missing"),
        ("option a = true tune [1]", "1:22", "the option `a` is a boolean, not an integer", "values to try"),
        ("option a = 1 tune []", "1:19", "one or more values", "values to try"),
        ("option a = 1 tune 2", "1:14", "not `tune`", "tune [VALUE, ...]"),
        ("op F(a, b) comutative", "1:12", "not a property", "did you mean `commutative`?"),
        ("rule a: F(x) => x\nrule a: G(x) => x", "2:6", "defined twice", "another name"),
        ("rule a: F(x) => x if ranks(x) == 1", "1:22", "unknown function `ranks`", "did you mean `rank`?"),
        ("fn f(a) = a\nrule a: F(x) => f(x, x)", "2:17", "takes 1 argument, not 2", "remove"),
        ("rule a: F(x) | G(_) => x", "1:16", "does not bind `x`", "same variables"),
        ("rule a: F(x + 1) => x", "1:11", "not a pattern", "`if`"),
        ("rule a: F(x), G(y) => x, y", "1:15", "shares no value", "variable"),
        ("rule a: F(x), G(x) => x", "1:23", "2 roots, but 1 result", "one result for each"),
        ("rule a: chain(F, xs) => G(xs...)", "1:15", "associative", "op Add"),
        ("pattern p(x) = F(p(x))", "1:18", "cannot contain itself", "chain"),
        ("pass a(requires=[b]) {}\npass b(requires=[a]) {}", "2:18", "a cycle: a -> b -> a", "remove one link"),
        ("pipeline a { a }", "1:14", "a cycle: a -> a", "repeat"),
        ("pass tidy {}\npipeline default { tiddy }", "2:20", "no rule, pass or pipeline", "did you mean `tidy`?"),
        ("pass a(order=rules_first) {}", "1:14", "cannot be `rules_first`", "`rule_first`"),
        ('import "my.rules"', "1:8", "a cycle of imports", "third"),
        ("rule a: F(x) -> x", "1:14", "not `->`", "`=>`"),
        ("rule a: F(x) => x;", "1:18", "unexpected `;`", "no semicolons"),
        ("use onnx\nrule a: Neg(x) => Abs", "2:19", "takes 1 input, not 0", "add the missing"),
        ("use onnx\nrule a: Neg(Relu) => 0", "2:13", "takes 1 input, not 0", "add the missing"),
        ("use onnx\nrule a: Relu(x).1 => x", "2:9", "has no output 1", "counted from 0"),
        ("rule a: Cast(x, to=float32) => x", "1:20", "would be a variable", "did you mean `f32`?"),
        ("rule a: F(x) => Cast(x, to=int64)", "1:28", "unbound variable", "did you mean `i64`?"),
        ("rule a F(x) => x", "1:8", "expected `:`", "rule NAME: PATTERN"),
        ("rule a: F(x y) => x", "1:13", "expected `)`", "a comma"),
        ("rule a: F(pattern) => Z", "1:11", "not `pattern`", "reserved word"),
        ("rule a: F(x) => x when x", "1:19", "not `when`", "before the arrow"),
        ("rule a: F(x) => x // why", "1:20", "not `/`", "`#`"),
        ("rule a: F(x) => x ** 2", "1:20", "not `*`", "pow"),
        ("rule a: F(x) => x if 0 < x < 2", "1:28", "not `<`", "`and`"),
        ("pass p { fold, cse }", "1:14", "not `,`", "nothing but space"),
        ("op add(a, b)", "1:1", "expected a declaration", "upper-case"),
        ("rul a: F(x) => x", "1:1", "expected a declaration", "did you mean `rule`?"),
        ("rule a: F(x, 18446744073709551616) => x", "1:14", "64 bits", "float"),
    ],
)
def test_mistake(regraft, tmp_path, text, place, message, mend):
    headline, line, caret, *rest = check(regraft, tmp_path, text).splitlines()
    assert headline.startswith(f"my.rules:{place}: error: ")
    assert message in headline
    row, column = map(int, place.split(":"))
    assert line.endswith(text.splitlines()[row - 1])
    assert caret.index("^") == line.index("| ") + 1 + column
    assert any(other.startswith("help: ") and mend in other for other in rest)


def test_one_run_reports_every_mistake_in_order(regraft, tmp_path):
    text = "rule a: F(x) => y\nrule b: F(x => x\npass p {\n  rule c: => x\n  rule d: F(x) => z\n}\nrule a: G => G\n"
    assert re.findall(r"^my.rules:(\d+):\d+: error", check(regraft, tmp_path, text), re.MULTILINE) == list("12457")


def run(regraft, tmp_path, text, term, *flags, code=0):
    (tmp_path / "my.rules").write_text(text)
    return regraft("run", "-r", tmp_path / "my.rules", "-e", term, *flags, code=code)


@pytest.mark.parametrize("flags", [[], ["--order", "rule-first"], ["--walk", "backward"]])
@pytest.mark.parametrize(
    ("text", "culprits"),
    [
        ("rule a: F(x) => G(x)\nrule b: G(x) => F(x)", "ab"),
        ("rule a: F(x) => S(F(S(x)))", "a"),
        ("rule a: F(x) => x if normal(F(S(x))) == True", "a"),
        ("rule a: F(xs...) => F(xs..., Z)", "a"),
        ("rule a: F(xs...) => F(" + "xs..., " * 5000 + ")", "a"),
        ("pass p { rule a: F(x) => G(x) } pass q { rule b: G(x) => F(x) } pipeline default { c repeat { p q } }", "ab"),
    ],
)
def test_rules_that_never_settle_are_named(regraft, tmp_path, text, culprits, flags):
    text = "rule c: H(x) => x\n" + text
    done = run(regraft, tmp_path, text, "H(F(H(x)))", "--max-rewrites", "5000", *flags, code=3)
    assert re.findall(r"`(\w+)`", done.stderr.splitlines()[0].partition("still firing")[2]) == list(culprits)
    assert done.stdout == ""


@pytest.mark.parametrize("flags", [[], ["--check-each"]])
def test_the_limit_allows_exactly_that_many_rewrites(regraft, tmp_path, flags):
    arguments = ["rule a: F(S(x)) => F(x)", "F(S(S(S(x))))", *flags, "--max-rewrites"]
    assert run(regraft, tmp_path, *arguments, "3").stdout == "F(x)\n"
    run(regraft, tmp_path, *arguments, "2", code=3)


@pytest.mark.parametrize("flags", [[], ["--check-each"]])
@pytest.mark.parametrize(
    "result", ["G(F(x), F(x))", "G([F(x) for i in range(2)]...)", "G(f(x), F(x))", "G(if true then F(x) else x, F(x))"]
)
def test_identical_subterms_are_built_once(regraft, tmp_path, result, flags):
    report = tmp_path / "report.json"
    term = "F(" + "S(" * 50 + "Z" + ")" * 51
    text = f"fn f(x) = F(x)\nrule a: F(S(x)) => {result}"
    run(regraft, tmp_path, text, term, "--to", "graph", "--report", report, *flags)
    assert json.loads(report.read_text())["files"][0]["rewrites"] == 50


@pytest.mark.parametrize("flags", [[], ["--order", "rule-first"]])
def test_conditions_nest_deeper_than_the_stack(regraft, tmp_path, flags):
    (tmp_path / "my.rules").write_text("rule z: Ok(Z) => True\nrule s: Ok(S(x)) => True if normal(Ok(x)) == True")
    (tmp_path / "deep.graph").write_text("Ok(" + "S(" * 200_000 + "Z" + ")" * 200_001)
    assert regraft("run", "-r", "my.rules", "deep.graph", *flags, cwd=tmp_path).stdout == "True\n"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("fn f(n) = f(n + 1)\nrule a: F(x) => x if f(0)", "more than 10000 deep"),
        ("rule a: F(x) => x if len(3) == 1", "a list is needed, not an integer"),
    ],
)
def test_a_faulty_rule_warns_and_does_not_fire(regraft, tmp_path, text, warning):
    done = run(regraft, tmp_path, text, "F(x)")
    assert warning in done.stderr
    assert done.stdout == "F(x)\n"


def test_a_pass_whose_requirement_is_disabled_is_skipped(regraft, tmp_path):
    text = "pass p { rule a: F(x) => G(x) }\npass q(requires=[p]) { rule b: G(x) => x }"
    done = run(regraft, tmp_path, text, "G(F(x))", "--disable", "p")
    assert (done.stdout, "`q` is skipped" in done.stderr) == ("G(F(x))\n", True)
    assert run(regraft, tmp_path, text, "G(F(x))", "--only", "q").stdout == "x\n"


def test_a_declaration_does_not_hide_the_dialect(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("op Mul(a, b) commutative\nrule a: Neg(x) => Mul(x, -1)")
    (tmp_path / "in.graph").write_text("use onnx 13\ngraph main(x: f16[2]) { return Neg(x) }")
    regraft("run", "-r", "my.rules", "in.graph", "-o", "out.onnx", "--require-fired", "a", cwd=tmp_path)
    assert [t.data_type for t in onnx.load(tmp_path / "out.onnx").graph.initializer] == [onnx.TensorProto.FLOAT16]


def test_a_literal_beside_a_free_variable_needs_no_dtype(regraft, tmp_path):
    assert run(regraft, tmp_path, "use onnx\nrule a: Neg(x) => Mul(x, -1)", "Neg(x)").stdout == "Mul(x, -1)\n"


def test_a_binary_file_is_one_error(regraft, tmp_path):
    assert (
        check(regraft, tmp_path, "\x08\x00\x01\n" * 50)
        == "my.rules: error: this is a binary file, not a file of rules\n"
    )


def test_a_reused_normal_form_stands_in_one_place_with_or_without_an_observer(regraft, tmp_path):
    text = "rule r: F(x) if normal(H(x)) != normal(Z) => K(G(x), H(x), G(x), H(x))"
    plain, watched = (run(regraft, tmp_path, text, "F(x)", "--to", "graph", *flags) for flags in ([], ["--status"]))
    assert plain.stdout == watched.stdout
    assert plain.stdout.index("G(x)") < plain.stdout.index("H(x)")


def test_identical_subterms_of_any_operator_are_built_once(regraft, tmp_path):
    text = "rule r: Two($f(x)) => H($f(Neg(x)), $f(Neg(x)))"
    assert run(regraft, tmp_path, text, "Two(F(x))", "--to", "graph").stdout.count("F(") == 1


@pytest.mark.parametrize(
    ("head", "draw", "count"),
    [
        ("use onnx", "RandomUniformLike(x)", 2),
        ("use onnx use com.acme 1", "com.acme::Random(x)", 2),
        ("use onnx fn draw(x) = RandomUniformLike(x)", "draw(x)", 2),
        ("", "RandomUniformLike(x)", 0),
        ("fn draw(x) = RandomUniformLike(x)", "draw(x)", 0),
    ],
)
def test_impure_terms_are_built_as_often_as_written_or_not_at_all(regraft, tmp_path, head, draw, count):
    done = run(regraft, tmp_path, f"{head} rule a: Neg(x) => Sub({draw}, {draw})", "use onnx\nNeg(x)", "--to", "graph")
    assert done.stdout.count("Random") == count


def test_no_local_function_comes_to_call_itself(regraft, tmp_path):
    graphs = """
        graph main(x) { return my::Outer(Abs(x)) }
        graph my::Outer(x) { return my::Inner(Abs(x)) }
        graph my::Inner(x) { return Abs(x) }
        graph my::Other(x) { return Abs(x) }
    """
    done = run(regraft, tmp_path, "rule a: Abs(x) => my::Outer(x)", graphs)
    assert ["Abs" in graph for graph in done.stdout.split("graph ")[1:]] == [False, True, True, False]


def test_only_runs_what_no_pipeline_has(regraft, tmp_path):
    text = "pass p { rule a: F(x) => x\n rule b: H(x) => x }\npass q { rule c: G(x) => x }\npipeline default { p }"
    assert run(regraft, tmp_path, text, "H(G(F(x)))", "--only", "a", "--only", "q").stdout == "H(x)\n"


def test_an_axis_that_the_value_lacks_is_refused(regraft, tmp_path):
    text = "use onnx\nrule a: Relu(x) => Softmax(x, axis=5)"
    assert run(regraft, tmp_path, text, "Relu(x: f32[2, 3])").stdout.startswith("Relu(")


@pytest.mark.parametrize("condition", ["value(x) != 0", "not (value(x) == 0)", "value(x) not in [0, 1]"])
def test_a_list_is_neither_equal_nor_unequal_to_a_number(regraft, tmp_path, condition):
    (tmp_path / "my.rules").write_text(f"rule a: F(x) if {condition} => x\nrule b: G(x) if x == 0 or x == [0] => x")
    done = regraft("run", "-r", tmp_path / "my.rules", "-e", "H(F([0, 2]), F(2), G([0]))")
    assert done.stdout == "H(F([0, 2]), 2, [0])\n"
    assert done.stderr.count("a list is compared with a number") == 1


def test_tune_marks_an_option_and_is_still_a_name(regraft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.rules").write_text(
        "option tune=[1]tune[[2],none]\nfn f(tune) = tune [0]\nrule tune: F => G(f(tune))"
    )
    assert regraft("run", "-r", "my.rules", "-e", "F").stdout == "G(1)\n"
    assert "option tune = [1] tune [[2], none]  # my.rules:1\n" in regraft("list", "my.rules").stdout
    regraft("fmt", "my.rules")
    assert (tmp_path / "my.rules").read_text().startswith("option tune = [1] tune [[2], none]\nfn f(tune) = tune[0]\n")


def test_a_constant_skips_what_cannot_change_it(regraft, tmp_path):
    options = "option a = false and 1 / 0 == 1\noption b = true or [][0]\noption c = true and false\n"
    (tmp_path / "my.rules").write_text(options + "rule r: F => G(a, b, c)")
    assert regraft("run", "-r", tmp_path / "my.rules", "-e", "F").stdout == "G(false, true, false)\n"


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("rule a: Rellu(Relu(x)) => x", "Relu"),
        ("rule a: Neg(x) => Sigmod(x)", "Sigmoid"),
        ("rule a: Neg(x) => x if x is Tanhh(_)", "Tanh"),
        ("rule a: Conv(x, w, stride=s) => x", "strides"),
        ("rule a: Neg(x) => Stage(x)\nrule b: Stage(x) => x", None),
        ("op Mine(a)\nrule a: Mine(x) | com.acme::F(x) => x", None),
    ],
)
def test_rules_without_a_dialect_are_checked_against_the_model(regraft, tmp_path, text, meant):
    (tmp_path / "my.rules").write_text(text)
    said = regraft("run", "-r", tmp_path / "my.rules", "-e", "use onnx", "-e", "Relu(x: f32[2])").stderr
    assert re.findall(r"did you mean `(\w+)`", said) == [meant] * bool(meant)
    assert ("warning" in said) == bool(meant)


def test_a_rule_with_many_variables_keeps_them_apart(regraft, tmp_path):
    names = [f"x{i}" for i in range(200)]
    hidden = "[x150 + 1000 for x150 in [x199]][0]"
    (tmp_path / "my.rules").write_text(
        f"rule a: F({', '.join(names)}, x170) => G({hidden}, {', '.join(f'{name} + 1' for name in reversed(names))})"
    )
    numbers = ", ".join(map(str, range(200)))
    done = regraft("run", "-r", tmp_path / "my.rules", "-e", f"F({numbers}, 170)", "-e", f"F({numbers}, 171)")
    assert done.stdout == f"G(1199, {', '.join(map(str, range(200, 0, -1)))})\nF({numbers}, 171)\n"


@pytest.mark.parametrize("flags", [[], ["--status"]])
def test_a_lowering_that_one_pass_cannot_finish_is_tried_in_the_next(regraft, tmp_path, flags):
    (tmp_path / "r.rules").write_text(
        "rule a: A(x) => B(x)\nrule b: B(x) => C(x)\npass first { a }\npass second { a b }\n"
    )
    ran = regraft("run", "-r", tmp_path / "r.rules", "--set", "supported=[C]", "-e", "A(x)", *flags)
    assert ran.stdout == "C(x)\n"
