"""Rules that are wrong only at a few inputs, or only for some readers. `--verify` finds each."""

import pytest

MERGE = "Add(Add(x, const a), const b) => Add(x, eval(Add(a, b)))"
FACTORS = "Mul(Mul(x, const a), const b) => Mul(x, eval(Mul(a, b)))"
RECIPROCAL = "Div(x, const k) => Mul(x, eval(Reciprocal(k)))"
INTO_WEIGHT = "Div(MatMul(x, const w), const k) => MatMul(x, eval(Div(w, k)))"
PLUS_ZERO = "Add(x, 0) => x"
CENTRED = "MatMul(Sub(x, const m), const w) => Sub(MatMul(x, w), eval(MatMul(m, w)))"
INTO_BIAS = "Add(Conv(x, w, const b), const k) => Conv(x, w, eval(Add(b, k)))"
SCALED_FIRST = "Mul(MatMul(a, b), const k) => MatMul(Mul(a, k), b)"
NORM_FIRST = (
    "Conv(BatchNormalization(x, 1, 0, const m, 1, epsilon=0.0), const w)"
    " => Conv(x, w, eval(Neg(Mul(m, ReduceSum(w, keepdims=0)))))"
)
NORMED = (
    "Conv(BatchNormalization(x: f32[1, 1, 8], [1.0], [0.0], [{}], [1.0], epsilon=0.0),"
    " tensor(f32[1, 1, 2], [0.7, 0.3]))"
).format
SIGMOID = "Div(1, Add(Exp(Neg(x)), 1)) => Sigmoid(x)"

WRONG = {
    "a lost epsilon": (MERGE, "Log(Add(Add(x: f32[2], 1.0), 1e-8))"),
    "one that nothing reads": (MERGE, "Add(Add(x: f32[N], 255.0), 1e-6)"),
    "one in a double": (MERGE, "Sqrt(Add(Add(x: f64[N], 1.0), 1e-20))"),
    "one that loses only digits": (MERGE, "Log(Add(Add(x: f32[N], 1.0), 1e-6))"),
    "one in a bias": (INTO_BIAS, "Log(Add(Conv(x: f32[1, 1, 2], tensor(f32[1, 1, 1], [-2.0]), [3.0]), 1e-8))"),
    "rounding by adding": (MERGE, "Add(Add(x: f32[N], 12582912.0), -12582912.0)"),
    "a large mean": (CENTRED, "MatMul(Sub(x: f32[N, 2], [47606.2, -122332.1]), tensor(f32[2, 1], [0.7, 0.3]))"),
    "one that only a runtime's sum loses": (
        "Gemm(Sub(x, const m), const w) => Gemm(x, w, eval(Neg(MatMul(m, w))))",
        "Gemm(Sub(x: f32[N, 2], [47.6062, -122.3321]), tensor(f32[2, 1], [699.99994, 300.0]))",
    ),
    "one in a normalisation": (NORM_FIRST, NORMED(101325.0)),
    "the tail of a function": (SIGMOID, "Log(Div(1.0, Add(Exp(Neg(x: f32[N])), 1.0)))"),
    "a layout of float8": ("Transpose(x) => x", "Cast(Transpose(x: f8e4m3fn[3, 3]), to=f32)"),
    "an epsilon after one": (
        "Add(BatchNormalization(x, s, const b, m, v, ..rest), const k)"
        " => BatchNormalization(x, s, eval(Add(b, k)), m, v, ..rest)",
        "Log(Add(BatchNormalization(x: f32[N, 1, 4], [-1.0], [255.0], [0.0], [0.75], epsilon=0.25), 1e-12))",
    ),
    "a step after one": (
        "Div(BatchNormalization(x, const s, 0, m, v, ..rest), const k)"
        " => BatchNormalization(x, eval(Div(s, k)), [0.0], m, v, ..rest)",
        "Floor(Div(BatchNormalization(x: f32[N, 1, 4], [10.0], [0.0], [0.0], [0.75], epsilon=0.25), 55.0))",
    ),
    "an empty axis": ("Greater(Size(_), 0) => true", "Not(Greater(Size(x: f32[N, M]), 0))"),
    "a factor that overflows": (FACTORS, "Mul(Mul(x: f32[N], 1e20), 1e20)"),
    "one that vanishes": (FACTORS, "Mul(Mul(x: f32[N], 1e-25), 1e-25)"),
    "one that does in float16": (FACTORS, "Mul(Mul(x: f16[N], 0.0002), 0.0001)"),
    "an operand that overflows": (SCALED_FIRST, "Mul(MatMul(a: f16[2, 2], b: f16[2, 3]), 32.0)"),
    "a step": (RECIPROCAL, "Floor(Div(x: f32[N], 41.0))"),
    "one behind a move": (RECIPROCAL, "Cast(Concat(Div(x: f32[2], 41.0), y: f32[2], axis=0), to=i64)"),
    "one behind a product": (INTO_WEIGHT, "Floor(Div(MatMul(x: f32[N, 1], tensor(f32[1, 1], [1.0])), 41.0))"),
    "a comparison": (RECIPROCAL, "Less(Div(x: f32[N], 41.0), 1.0)"),
    "a step within the rule": (
        "Floor(Div(x, const k)) => Floor(Mul(x, eval(Reciprocal(k))))",
        "Floor(Div(x: f32[N], 41.0))",
    ),
    "the sign of a zero": (PLUS_ZERO, "Atan(Div(y: f32[2], Add(x: f32[2], 0.0)))"),
    "a small result": ("Mul(x, const k) => Mul(x, eval(Mul(k, 2.0)))", "Mul(x: f32[N], 1e-10)"),
    "a threshold": ("Less(x, const k) => LessOrEqual(x, k)", "Less(x: f32[N], 123456.7)"),
    "one in an attribute": (
        "ThresholdedRelu(x, alpha=a) => Where(GreaterOrEqual(x, a), x, 0)",
        "ThresholdedRelu(x: f32[N], alpha=0.37)",
    ),
    "a bound that is far out": ("Min(x, const k) => x if uniform(k) > 1e6", "Min(x: f32[N, 2], [1e9, 1e9])"),
    "a sum of integers": ("Less(Sub(x, 650), 26) => Less(x, 677)", "Less(Sub(x: i32[], 650), 26)"),
    "a large u64": ("Cast(Cast(x, to=i64), to=f64) => Cast(x, to=f64)", "Cast(Cast(x: u64[4], to=i64), to=f64)"),
    "a rank that is unknown": ("Flatten(x) => x", "Flatten(x: f32)"),
    "an axis of size 1": (
        "ReduceSum(Add(x, Sub(y, y))) => ReduceSum(x)",
        "ReduceSum(Add(x: i32[N], Sub(y: i32[M], y)))",
    ),
}

# The same rules, where they do no harm.
HARMLESS = [
    (MERGE, "Add(Add(x: f32[N], 1.0), 0.001)"),
    (MERGE, "Tanh(Add(Add(x: f32[N], 0.3), -0.3))"),
    (MERGE, "Sign(Add(Add(x: i32[N], 1), 2))"),
    (FACTORS, "Log(Mul(Mul(x: f32[N], 0.1), 70.0))"),
    (FACTORS, "Mul(Mul(x: f16[N], 0.3), 0.7)"),
    (RECIPROCAL, "Floor(Div(x: f32[N], 8.0))"),
    (INTO_WEIGHT, "Div(MatMul(x: f32[N, 2], tensor(f32[2, 1], [0.7, -0.3])), 41.0)"),
    (CENTRED, "MatMul(Sub(x: f32[N, 2], [0.485, 0.456]), tensor(f32[2, 1], [0.7, 0.3]))"),
    (NORM_FIRST, NORMED(0.485)),
    (
        "BatchNormalization(x, 1, 0, const m, 1, epsilon=0.0) => Sub(x, eval(Unsqueeze(m, axes=[1])))",
        NORMED(101325.3),
    ),
    (SIGMOID, "Tanh(Div(1.0, Add(Exp(Neg(x: f32[N])), 1.0)))"),
    ("Transpose(Transpose(x)) => x", "Cast(Transpose(Transpose(x: f8e4m3fn[3, 3])), to=f32)"),
    (PLUS_ZERO, "Tanh(Add(x: f32[2], 0.0))"),
    ("Sub(1, Sigmoid(x)) => Sigmoid(Neg(x))", "Sub(1.0, Sigmoid(x: f32[N]))"),
]


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rule_is_found(verify, name):
    rule, term = WRONG[name]
    assert "the rule `mine` changes a result" in verify(f"use onnx\nrule mine: {rule}", term, code=1)


@pytest.mark.parametrize(("rule", "term"), HARMLESS)
def test_a_harmless_change_passes(verify, rule, term):
    assert verify(f"use onnx\nrule mine: {rule}", term) == "verified 1 of 1 rewrite\n"


@pytest.mark.parametrize(
    ("term", "flags"),
    [
        ("Div(Mul(x: f16[N], 255.0), 255.0)", []),
        ("Mul(Div(x: f16[N], 1024.0), 1024.0)", []),
        ("Sub(Add(x: f32[N, 2], 0.5), [0.5, 1e-25])", []),
        ("Sub(Add(Mul(x: f32[N, 1], 1e6), 0.5), [0.5, 1e-25])", []),
        ("Sub(Add(x: f32[N], 0.7), 0.3)", ["--set", "fast_math=true"]),
    ],
)
def test_what_the_contract_allows_passes(regraft, term, flags):
    said = regraft("run", "--verify", "-e", f"use onnx\n{term}", *flags).stderr
    assert said.startswith("verified ") and not said.startswith("verified 0")


@pytest.mark.parametrize(
    "term",
    [
        "Sub(Add(x: f32[N], 12582912.0), 12582912.0)",
        "Log(Add(Add(x: f32[N], 1.0), 1e-8))",
        "Floor(Div(MatMul(x: f32[N, 1], tensor(f32[1, 1], [1.0])), 41.0))",
    ],
)
def test_what_only_fast_math_allows_passes_with_a_warning(regraft, term):
    said = regraft("run", "--verify", "-e", f"use onnx\n{term}", "--set", "fast_math=true").stderr
    assert "warning: the rule" in said and "\n  is now  " in said
    assert "\n  1 changed a result, as `fast_math` allows\n" in said


def test_trusted_shapes_are_named_as_an_assumption(verify):
    said = verify("use onnx\nrule mine: Neg(Neg(x)) => x", "Neg(Neg(x: f32[N, N]))", "--trust-shapes")
    assert said == "verified 1 of 1 rewrite, assuming that the declared shapes hold\n"


def test_the_reader_is_named_and_the_advice_works(verify):
    said = verify(f"use onnx\nrule mine: {RECIPROCAL}", "Floor(Div(x: f32[N], 41.0))", code=1)
    assert "  seen by Floor\n" in said and "`rule mine(floats=regroups)`" in said
    said = verify(f"use onnx\nrule mine(floats=regroups): {RECIPROCAL}", "Floor(Div(x: f32[N], 41.0))\nDiv(x, 7.0)")
    assert said == "verified 1 of 1 rewrite\n"


@pytest.mark.parametrize(
    ("operators", "rule", "term"),
    [
        ("op Low(a) = wrap(16, a)\nop Wide(a) = wrap(32, a)", "Wide(Low(x)) => x", "Wide(Low(x: u32[]))"),
        ("op Top(a) = wrap(64, shr(a, 63))", "Top(x) => 0", "Top(x)"),
        ("op Top(a) = wrap(64, shr(a, 63))", "Top(x) => 0", "Top(x: u64[])"),
        (
            "op Short(a) = signed(16, a)\nop Add(a, b) = signed(64, a + b)\nop Less(a, b) = if a < b then 1 else 0",
            "Less(Add(x, -1), x) => 1",
            "Less(Add(x: i64[], -1), x)",
        ),
        (
            "op Sub(a, b) = wrap(32, a - b)\nop Less(a, b) = if a < b then 1 else 0",
            "Less(Sub(x, 4800), 1000) => Less(Sub(x, 4800), 1001)",
            "Less(Sub(x, 4800), 1000)",
        ),
    ],
)
def test_a_wrong_rule_on_words_is_found(verify, operators, rule, term):
    assert "the rule `mine` changes a result" in verify(f"{operators}\nrule mine: {rule}", term, code=1)


@pytest.mark.parametrize("result", ["wrap(32, a + b)", "wrap(64, a + b)", "signed(64, a + b)"])
def test_a_rule_need_only_hold_for_words(verify, result):
    assert verify(f"op Add(a, b) = {result}\nrule mine: Add(x, 0) => x", "Add(x, 0)") == "verified 1 of 1 rewrite\n"
