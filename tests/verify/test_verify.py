"""`--verify`: what it lets pass, what it counts, and what it says. tests/conflicts has the planted faults."""

import random
import re

import pytest

WORDS = """
fn word(n) = wrap(8, n)
op Add(a, b) commutative = word(a + b)
op Mul(a, b) commutative = word(a * b)
op Shr(a, n) = shr(a, n)
op Less(a, b) = if a < b then 1 else 0
"""


@pytest.mark.parametrize(
    ("rule", "term"),
    [
        ("Abs(x) if x is Relu(_) => x", "Abs(Relu(x: f32[4]))"),
        ("Abs(x) if operator(x) == Exp => x", "Abs(Exp(x: f32[4]))"),
        ("Max(x, x) => x", "Max(Sin(Cos(x: f32[4])), Sin(Cos(x)))"),
        ("Add(x, Neg(y)) => Sub(x, y)", "Add(Neg(x: f32[4]), Neg(x))"),
        ("Mul(Mul(x, const a), const b) => Mul(x, eval(Mul(a, b)))", "Mul(Mul(x: f32[N], 1e20), 1e-20)"),
        ("Add(Add(x, const a), const b) => Add(x, eval(Add(a, b)))", "Add(Add(x: f32[N], 100.3), -100.1)"),
        ("Div(x, ~1.41421) => Mul(x, sqrt(0.5))", "Div(x: f32[N], 1.415)"),
        ("Div(x, const k) => Mul(x, eval(Reciprocal(k)))", "Div(x: f16[N], 3.0)"),
        ("Gather(Neg(x), i) => Neg(Gather(x, i))", "Gather(Neg(x: f32[1, 3]), i: i64[N])"),
        ("Reshape(x, s) if value(s) == shape(x) => x", "Reshape(x: f32[N, M], Shape(Neg(x)))"),
        ("Neg(Neg(x)) => x", "Neg(Neg(x))"),
    ],
)
def test_a_sound_rule_passes(verify, rule, term):
    assert verify(f"use onnx\nrule sound: {rule}", term) == "verified 1 of 1 rewrite\n"


def test_what_computes_an_input_does_not_excuse_a_rule(verify):
    assert "`absolute` changes" in verify("use onnx\nrule absolute: Abs(x) => x", "Abs(Exp(x: f32[4]))", code=1)


def test_a_small_error_is_found(verify):
    assert "`sloppy` changes" in verify(
        "use onnx\nrule sloppy: Div(x, 3) => Mul(x, 0.333)", "Div(x: f32[4], 3.0)", code=1
    )


@pytest.mark.parametrize(("epsilon", "other"), [(1e-12, 0.0), (1e-5, 1e-6)])
def test_a_wrong_epsilon_is_found(verify, epsilon, other):
    norm = "LayerNormalization({}, epsilon={})".format
    rules = f"use onnx\nrule careless: {norm('x, s', epsilon)} => {norm('x, s', other)}"
    assert "`careless` changes" in verify(rules, norm("x: f32[N, 64], s: f32[64]", epsilon), code=1)


def test_a_size_beyond_a_rules_limit_is_found(verify):
    rules = "use onnx\nrule whole: ReduceSum(Slice(x, starts=[0], ends=[100], axes=[0])) => ReduceSum(x)"
    assert "given   N = 600" in verify(rules, "ReduceSum(Slice(x: f32[N], starts=[0], ends=[100], axes=[0]))", code=1)


def test_the_counterexample_is_one(verify):
    said = verify("use onnx\nrule halves: Mul(Div(x, 2), 2) => x", "Mul(Div(x: i32[N], 2), 2)", code=1)
    x, was, now = (int(re.search(rf"{start} +all (-?\d+)\n", said)[1]) for start in (r"x: i32\[2\] =", "was", "is now"))
    assert (was, now) == (int(x / 2) * 2, x) and was != now
    assert said.startswith("my.rules:2:6: error: the rule `halves` changes a result, at step 1 of -e\n")


def test_own_operators_work_on_their_words(verify):
    assert verify(WORDS + "rule zero: Add(x, 0) => x", "Add(x, 0)") == "verified 1 of 1 rewrite\n"
    said = verify(WORDS + "rule back: Shr(Mul(x, 2), 1) => x", "Shr(Mul(x, 2), 1)", code=1)
    assert 128 <= int(re.search(r"given +x = (\d+)", said)[1]) <= 255
    assert "x = 255\n" in verify(WORDS + "rule grows: Less(x, Add(x, 1)) => 1", "Less(x, Add(x, 1))", code=1)


def test_computing_meanings_leaves_the_result_alone(regraft, root):
    generator = random.Random(1)

    def term(depth):
        if not depth:
            return generator.choice(["x", "y", "0", "1", "8", "0xFFFFFFFF"])
        operator = generator.choice(["Add", "Sub", "Mul", "And", "Or", "Xor", "Shl", "Shr", "UDiv", "URem", "Eq"])
        return f"{operator}({term(depth - 1)}, {term(generator.randrange(depth))})"

    words = ["run", "-r", root / "rules/examples/peephole.rules", "--to", "graph"]
    words += ["-e", "\n".join(term(4) for _ in range(150))]
    verified = regraft(*words, "--verify")
    assert verified.stdout == regraft(*words).stdout
    assert int(re.match(r"verified (\d+) of", verified.stderr)[1]) > 300


def test_fast_math_lets_only_nan_and_infinity_change(verify):
    rules = "use onnx\noption fast_math = false\nrule log_exp: Log(Exp(x)) => x\nrule exp_neg: Exp(Neg(x)) => Exp(x)"
    assert "was     all " in verify(rules, "Log(Exp(x: f32[4]))", code=1)
    verify(rules, "Log(Exp(x: f32[4]))", "--set", "fast_math=true")
    verify(rules, "Exp(Neg(x: f32[4]))", "--set", "fast_math=true", code=1)


@pytest.mark.parametrize(
    "form",
    [
        "rule rough(approximate={}): {}",
        "pass all(approximate={}) {{ rule rough: {} }}",
        "pipeline default {{ outer }} pass outer {{ inner }} pass inner(approximate={}) {{ rule rough: {} }}",
    ],
)
def test_an_approximate_rule_is_loosened_or_counted(verify, form):
    def run(tolerance, code):
        return verify(
            "use onnx\n" + form.format(tolerance, "Div(x, 3) => Mul(x, 0.3)"), "Div(x: f32[4], 3.0)", code=code
        )

    assert run("0.2", 0) == "verified 1 of 1 rewrite, 1 of them to a declared tolerance\n"
    assert "no rewrite could be verified: for the rule `rough`, the rule is approximate" in run("true", 1)
    assert "`rough` changes" in run("0.01", 1)
    assert "takes `true`, or a tolerance" in run("much", 1)


def test_what_cannot_be_checked_is_counted(verify):
    rules = "op Rand(x) impure = x\nop Same(x) = x\nrule f: F(x) => x\nrule r: Rand(x) => x\nrule s: Same(x) => x"
    assert verify(rules, "F(Rand(F(Same(x))))").splitlines() == [
        "verified 1 of 4 rewrites",
        "  2 not checked: `F` has no meaning (rule `f`)",
        "  1 not checked: `Rand` is impure (rule `r`)",
    ]


def test_checking_nothing_is_a_failure(verify, tmp_path):
    said = verify("rule f: F(x) => x", "F(x)", "-o", "out.graph", code=1)
    assert "no rewrite could be verified: for the rule `f`, `F` has no meaning" in said
    assert "help: add `use onnx`, or write `op F(x) = ...`\n" in said
    assert not (tmp_path / "out.graph").exists()
    assert verify("rule f: F(x) => x", "G(x)") == "verified 0 of 0 rewrites\n"


def test_dropping_a_node_needs_no_check(verify):
    said = verify("use onnx\npipeline default { dce }", "graph g(x: f32[2]) { unused = Neg(x)  return Abs(x) }")
    assert said.splitlines() == [
        "verified 0 of 1 rewrite",
        "  1 with nothing to check: nodes are only dropped or moved",
    ]


def test_raising_the_opset_is_verified(regraft):
    text = "use onnx 11\nSoftmax(Unsqueeze(x: f32[N, 2], axes=[0]), axis=1)"
    said = regraft("run", "--verify", "--opset", 18, "-e", text).stderr
    assert re.fullmatch(r"verified (\d+) of \1 rewrites?\n", said) and "0 of 0" not in said


def test_a_step_that_raising_completes_for_empty_tensors_is_no_error(regraft):
    said = regraft("run", "--verify", "--opset", 18, "-e", "use onnx 11\nSoftmax(x: f32[N, 3, T], axis=0)").stderr
    assert "1 not checked: it fails on an empty tensor before the opset is raised (rule `flatten_softmax`)" in said


def test_fast_math_counts_where_a_step_sets_it(verify):
    rules = "use onnx\noption fast_math = false\npass p { rule log_exp: Log(Exp(x)) => x }\npipeline default "
    verify(rules + "{ p(fast_math=true) }", "Log(Exp(x: f32[4]))")
    verify(rules + "{ p }", "Log(Exp(x: f32[4]))", code=1)


def test_a_test_that_asks_for_verification_must_get_it(regraft, tmp_path):
    rules = tmp_path / "my.rules"
    rules.write_text('rule f: F(x) => x\ntest "plain": F(x) => x\ntest "insists"(verify=true): F(x) => x')
    done = regraft("test", rules, code=1)
    assert done.stdout == "1 passed, 1 failed\n"
    assert '"insists" failed' in done.stderr and "no rewrite could be verified" in done.stderr


def test_tests_verify_their_rewrites(regraft, tmp_path):
    rules = tmp_path / "my.rules"
    rules.write_text("""use onnx
        rule absolute: Abs(x) => x
        test "checked": Abs(x: f32[4]) => x
        test "not checked"(verify=false): Abs(x: f32[4]) => x""")
    done = regraft("test", rules, code=1)
    assert done.stdout == "1 passed, 1 failed\n"
    assert '"checked" failed' in done.stderr and "the rule `absolute` changes a result" in done.stderr
    assert regraft("test", rules, "--no-verify").stdout == "2 passed, 0 failed\n"


@pytest.mark.parametrize(("setting", "warnings"), [("", 1), ("(floats=regroups)", 0)])
def test_a_rule_that_regroups_without_saying_so_is_told_once(regraft, tmp_path, setting, warnings):
    rules = tmp_path / "my.rules"
    rules.write_text(f"""use onnx
        rule factors{setting}: Mul(Mul(x, const a), const b) => Mul(x, eval(Mul(a, b)))
        rule minus: Add(x, Neg(y)) => Sub(x, y)
        test "one": Mul(Mul(x: f32[4], 3.0), 7.0) => Mul(x, 21.0)
        test "two": Mul(Mul(x: f32[4], 3.0), 5.0) => Mul(x, 15.0)
        test "exact": Add(x: f32[4], Neg(y: f32[4])) => Sub(x, y)""")
    done = regraft("test", rules)
    assert done.stdout == "3 passed, 0 failed\n"
    assert done.stderr.count("warning:") == done.stderr.count("`rule factors(floats=regroups)`") == warnings


@pytest.mark.parametrize(
    ("rule", "term", "given"),
    [
        ("Neg(Neg(x)) => Reshape(Reshape(x, [1000, 7]), Shape(x))", "Neg(Neg(x: f32[N, M]))", "N = 2"),
        ("Neg(x) => Neg(Gather(x, [0, 1, 5]))", "Neg(x: f32[3])", "x: f32[3]"),
        ("Neg(x) => SequenceAt(SequenceConstruct(Neg(x)), 1)", "Neg(x: f32[3])", "x: f32[3]"),
        (
            "ReduceSum(Slice(x, starts=[0], ends=[1], axes=[0]), keepdims=0) => Gather(x, 0)",
            "ReduceSum(Slice(x: i32[N], starts=[0], ends=[1], axes=[0]), keepdims=0)",
            "N = 0",
        ),
    ],
)
def test_a_new_node_that_is_invalid_is_a_wrong_rewrite(verify, rule, term, given):
    said = verify(f"use onnx\nrule mine: {rule}", term, code=1)
    assert "the rule `mine` changes a result" in said and "is now  an error: the new " in said
    assert f"given   {given}" in said


def test_in_a_batch_only_the_broken_file_fails(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("use onnx\nrule absolute: Abs(x) => x")
    (tmp_path / "zoo").mkdir()
    for name, dtype in (("signed", "i8"), ("unsigned", "u8")):
        (tmp_path / f"zoo/{name}.graph").write_text(f"Abs(x: {dtype}[4])")
    said = regraft("run", "-r", "my.rules", "zoo", "-o", "out", "-j", 2, "--verify", code=1, cwd=tmp_path).stderr
    assert "at step 1 of zoo/signed.graph" in said and "verified 1 of 1 rewrite\n" in said
    assert [path.name for path in (tmp_path / "out").glob("*.graph")] == ["unsigned.graph"]


@pytest.mark.repetitive
def test_real_models_raise_no_alarm_and_end_as_in_a_plain_run(regraft, shared, tmp_path):
    """`tools/bench observers` does the same on all of them."""
    names = ("convnext", "decoder_loop", "llama_cache", "lstm", "mobilenet_v2_qdq", "poolformer_functions", "unet")
    models = [shared / f"onnx/models/{name}.onnx" for name in names]
    regraft("run", *models, "-o", tmp_path / "plain")
    said = regraft("run", *models, "-o", tmp_path / "watched", "--verify", "--trace", tmp_path / "run.jsonl").stderr
    counts = re.findall(r"verified (\d+) of (\d+).*\n(?:  (\d+) with nothing to check)?", said)
    assert len(counts) == len(models)
    assert all(int(checked) >= 0.7 * (int(made) - int(dropped or 0)) for checked, made, dropped in counts)
    for model in models:
        assert (tmp_path / "plain" / model.name).read_bytes() == (tmp_path / "watched" / model.name).read_bytes()
