"""The contract for floating point, on models written to tempt a regrouping. ONNX Runtime computes both sides."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnx.parser import parse_model

TOLERANCE = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-9}
F16 = np.float16
WHOLE = np.arange(1, 257)


def noise(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def build(body, x, output="float", functions="", opset=20, **constants):
    """A model from `x` to `y`. A constant that is no array takes the dtype of `x`."""
    x = x if isinstance(x, np.ndarray) and x.dtype.kind == "f" else np.float32(x)
    given = {"float16": "float16", "float32": "float", "float64": "double"}[x.dtype.name]
    header = f'<ir_version: 9, opset_import: ["": {opset}, "local": 1]>'
    model = parse_model(f"{header} g({given}{list(x.shape)} x) => ({output}[] y) {{ {body} }} {functions}")
    for name, value in constants.items():
        array = value if isinstance(value, np.ndarray) else np.array(value, x.dtype)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model, x


def compute(model, x):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"x": x})[0]


def is_same(want, got):
    if want.shape != got.shape or want.dtype.name not in TOLERANCE:
        return np.array_equal(want, got)
    scale = np.abs(want[np.isfinite(want)]).max(initial=0)
    return np.allclose(got.astype(float), want, rtol=0, atol=TOLERANCE[want.dtype.name] * float(scale), equal_nan=True)


@pytest.fixture
def optimise(regraft, tmp_path):
    def run(model, *flags):
        onnx.save(model, tmp_path / "in.onnx")
        regraft("run", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags)
        return onnx.load(tmp_path / "out.onnx")

    return run


# x / 41 * 41 is x or a neighbour, and regrouped it is x.
BACK = "p = Div(x, k)  q = Mul(p, k)"
FLOOR = '<domain: "local", opset_import: ["": 20]> Down(a) => (b) { b = Floor(a) }'
SCALE = """<domain: "local", opset_import: ["": 20]> Back(x) => (q) {
    k = Constant<value_float = 41.0>()  p = Div(x, k)  q = Mul(p, k) }"""
LOOP = """y = Loop(n, go, x) <body = b(int64 i, bool c, float[256] v) => (bool d, float[256] w) {
    d = Identity(c)  f = Floor(v)  p = Div(f, k)  w = Mul(p, k) }>"""

COMPARED = "m = {0}(q, w)  s = {0}(x, w)  y = Less(m, s)"
LATE_MEAN = np.append(noise(511) / 4, np.float32(1e6))

# Exactly halfway between two whole numbers, or a last digit away from that.
HALVES = f"{BACK}  h = Sub(q, half)"
ROUND = '<domain: "local", opset_import: ["": 20]> Near(a, m) => (b) { t = Add(a, m)  b = Sub(t, m) }'
EITHER_SIGN = """s = ReduceMax<keepdims = 0>(x)  go = Greater(s, half)
    m = If(go) <then_branch = t() => (float i) { i = Identity(big) },
                else_branch = e() => (float j) { j = Neg(big) }>"""
ROUND_IN_LOOP = """y, last = Loop(n, go, h, big) <body = b(int64 i, bool c, float[256] v, float m) =>
    (bool d, float[256] w, float m2) { d = Identity(c)  m2 = Identity(m)  a = Add(v, m)  w = Sub(a, m) }>"""

# Nothing but rounding errors, though only because x is positive.
RESIDUE = f"{BACK}  t = Abs(x)  d = Sub(q, t)"
SQUARE = WHOLE.reshape(16, 16)
ONES = np.ones(16, np.float32)


def rounding(body, **more):
    return build(f"{HALVES}  {body}", WHOLE, k=41, half=0.5, big=12582912, **more)


def magnified(body, **constants):
    return build(f"{RESIDUE}  {body}", SQUARE, k=41, **constants)


TEMPTING = {
    "an epsilon before a root": build("a = Sub(x, k)  b = Add(a, e)  y = Sqrt(b)", [1, 1], k=1, e=1e-8),
    "an epsilon that is the output": build("a = Sub(x, k)  y = Add(a, e)", [1, 1], k=1, e=1e-8),
    "an epsilon in float64": build("a = Sub(x, k)  y = Add(a, e)", np.ones(2), "double", k=1, e=1e-17),
    "one epsilon among larger offsets": build("a = Sub(x, k)  b = Add(a, e)  y = Log(b)", [1, 2], k=1, e=[1e-8, 1]),
    "an epsilon after a norm": build(
        "n = LayerNormalization(x, w, b)  a = Add(n, e)  y = Reciprocal(a)", [[-4e3, 4e3]], w=[1, 1], b=[1, 1], e=1e-8
    ),
    "offsets that cancel": build("a = Add(x, k)  y = Sub(a, k)", [1e-6, 3e-6], k=100),
    "a rounding trick after a Conv": build(
        "c = Conv(x, w)  a = Add(c, k)  y = Sub(a, k)", [[[1.3, 2.6]]], w=[[[1]]], k=12582912
    ),
    "a rounding trick whose constant is computed": build(
        f"{BACK}  h = Sub(q, half)  m = Mul(big, half)  a = Add(h, m)  y = Sub(a, m)",
        WHOLE,
        k=41,
        half=0.5,
        big=25165824,
    ),
    "a rounding constant out of an If": rounding(f"{EITHER_SIGN}  a = Add(h, m)  y = Sub(a, m)"),
    "a rounding constant that a function is given": rounding("y = local.Near(h, big)", functions=ROUND),
    "a rounding constant that a Loop carries": rounding(ROUND_IN_LOOP, n=np.array(2), go=np.array(True)),
    "a rounding constant with a sign": rounding(
        "s = Sign(x)  m = Mul(s, big)  a = Add(h, m)  n = Neg(m)  y = Add(n, a)"
    ),
    "the digits that a sum loses": build(
        "a = Mul(x, k)  b = Mul(a, j)  z = Cos(x)  s = Add(z, b)  t = Sub(s, z)  y = Sub(b, t)",
        noise(256),
        k=0.3,
        j=0.11,
    ),
    "a rounding error as the output": build(f"{BACK}  y = Sub(q, x)", WHOLE, k=41),
    "a rounding error that is normalised": build(
        f"{BACK}  d = Sub(q, x)  y = LayerNormalization<epsilon = 1e-12>(d, w)", SQUARE, k=41, w=ONES
    ),
    "the same with a factor for each channel": build(
        f"{BACK}  d = Sub(q, x)  y = LayerNormalization<epsilon = 1e-12>(d, w)", SQUARE, k=[41, 47] * 8, w=ONES
    ),
    "the same after transposes": build(
        f"{BACK}  a = Transpose(q)  b = Transpose(x)  d = Sub(a, b)  y = LpNormalization(d)", SQUARE, k=41
    ),
    "a negative rounding constant": rounding(
        "s = Sign(x)  m = Mul(s, low)  a = Add(h, m)  n = Abs(m)  y = Add(a, n)", low=-12582912
    ),
    "huge negative weights": magnified("y = MatMul(d, w)", w=np.abs(noise(16, 16)) * -1e6),
    "a negative gain that is computed": magnified("s = Mul(t, g)  y = Mul(d, s)", g=-1e6),
    "a gain that is a square": magnified("e = Tanh(x)  s = Mul(e, g)  f = Mul(s, s)  y = Mul(d, f)", g=250),
    "a gain that is a power": magnified("s = Add(x, g)  f = Pow(s, n)  y = Mul(d, f)", g=200, n=4),
    "a gain that is exponential": magnified("e = Tanh(x)  s = Mul(e, g)  f = Exp(s)  y = Mul(d, f)", g=15),
    "a chain of gains": magnified("a = Mul(d, g)  r = Abs(a)  b = Mul(r, g)  s = Relu(b)  y = Mul(s, g)", g=100),
    "huge weights": magnified("y = MatMul(d, w)", w=noise(16, 16) * 1e6),
    "a huge alpha": magnified("y = Gemm<alpha = 1e6>(d, w)", w=noise(16, 16)),
    "a steep slope": magnified("y = PRelu(d, g)", g=[1e6]),
    "a steep ramp": magnified("y = HardSigmoid<alpha = 1e6>(d)"),
    "a norm without a spread": magnified("y = BatchNormalization<epsilon = 1e-12>(d, w, w, z, z)", w=ONES, z=0 * ONES),
    "a gain that is computed": magnified("s = Mul(t, g)  y = Mul(d, s)", g=1e6),
    "a divisor that is computed": magnified("s = Tanh(x)  u = Mul(s, g)  y = Div(d, u)", g=1e-6),
    "a cold Softmax": build(
        f"{BACK}  c = Concat<axis = 0>(q, x)  m = Mul(c, g)  y = Softmax<axis = 0>(m)",
        WHOLE.reshape(1, -1),
        k=41,
        g=1e6,
    ),
    "a difference of two large values": build(
        f"{BACK}  t = Abs(x)  a = Mul(q, g)  r = Relu(a)  b = Mul(t, g)  d = Sub(r, b)  y = Sigmoid(d)",
        WHOLE,
        k=41,
        g=1e6,
    ),
    "a large mean in a channel with a small scale": build(
        "c = Conv(x, w)  n = BatchNormalization(c, g, b, m, v)  y = Gather<axis = 1>(n, first)",
        np.concatenate([5e4 + noise(1, 1, 64) / 10, noise(1, 1, 64)], axis=1),
        w=[[[0.7], [0]], [[0], [0.3]]],
        g=[1e-4, 1],
        b=[0, 0],
        m=[3.5e4, 0],
        v=[0.0173, 1],
        first=np.array(0),
    ),
    "a bias after the norm of a large value": build(
        "a = Sub(x, m)  n = InstanceNormalization<epsilon = 0.25>(a, g, b)  y = Add(n, c)",
        noise(1, 1, 1),
        m=1e6,
        g=[0.25],
        b=[1.2],
        c=-1.47,
    ),
    "a mean before a Conv": build(
        "a = Sub(x, m)  y = Conv(a, w)", 100 + noise(1, 1, 8) / 1000, m=100, w=[[[0.7, 0.3]]]
    ),
    "means that cancel in the bias": build(
        "a = Sub(x, m)  s = Div(a, d)  y = Gemm(s, w, c)",
        np.float32([3, -3]) + noise(8, 2) / 1e4,
        m=[3, -3],
        d=1e-4,
        w=[[0.7], [0.7]],
        c=[0.1],
    ),
    "a large mean after a Conv": build(
        "c = Conv(x, w)  y = BatchNormalization(c, g, b, m, v)",
        5e4 + noise(1, 1, 64) / 10,
        w=[[[0.7]]],
        g=[1],
        b=[0],
        m=[3.5e4],
        v=[0.0173],
    ),
    "a column that float16 flushes": build(
        "m = MatMul(x, w)  y = Mul(m, k)",
        F16([[6e4, 6e4]]),
        "float16",
        w=[[1e-4, 0.5], [1e-4, -0.5]],
        k=[1e-3, 0.5],
    ),
    "a float16 weight that overflows": build(
        "m = Mul(x, k)  y = MatMul(m, w)", F16([[1e-3, 2e-3]]), "float16", w=[[300], [200]], k=500
    ),
    "factors whose product vanishes": build("a = Mul(x, k)  y = Mul(a, k)", [1e35, 2e35], k=1e-25),
    "one factor of several vanishes": build("a = Mul(x, k)  b = Mul(a, k)  y = Log(b)", [1e35, 2], k=[1e-25, 1]),
    "the tail of a sigmoid as the output": build(
        "n = Neg(x)  e = Exp(n)  a = Add(e, k)  y = Div(k, a)", [-20, -21], k=1
    ),
    "Mod": build(f"{BACK}  y = Mod<fmod = 1>(q, one)", WHOLE, k=41, one=1),
    "a comparison": build(f"{BACK}  y = Less(q, x)", WHOLE, "bool", k=41),
    "Equal": build(f"{BACK}  y = Equal(q, x)", WHOLE, "bool", k=41),
    "ArgMax at a tie": build(f"{BACK}  c = Concat<axis = 0>(q, x)  y = ArgMax(c)", WHOLE.reshape(1, -1), "int64", k=41),
    "a difference that is magnified": build(f"{BACK}  d = Sub(q, x)  y = Mul(d, big)", WHOLE, k=41, big=1e6),
    "the Sign of a difference": build(f"{BACK}  d = Sub(q, x)  y = Sign(d)", WHOLE, k=41),
    "the Sign of what underflows": build("p = Div(x, k)  q = Mul(p, j)  y = Sign(q)", [1e-45, 1], k=7, j=10),
    "the truth of what underflows": build(
        "p = Div(x, k)  q = Mul(p, j)  y = Cast<to = 9>(q)", [1e-45], "bool", k=7, j=10
    ),
    "the sine of a large angle": build(f"{BACK}  y = Sin(q)", WHOLE * 4096, k=41),
    "a Floor far away": build(
        f"{BACK}  t = Transpose(q)  r = Relu(t)  a = Abs(r)  n = Neg(a)  m = Max(n, low)  y = Floor(m)",
        WHOLE,
        k=41,
        low=-1000,
    ),
    "a Floor after a sum of ones": build(
        f"{BACK}  m = MatMul(q, w)  y = Floor(m)", np.diag(WHOLE[:64]), k=41, w=np.ones((64, 1), np.float32)
    ),
    "a comparison after a sum of ones": build(
        f"{BACK}  m = MatMul(q, w)  s = MatMul(x, w)  y = Less(m, s)",
        np.diag(WHOLE[:64]),
        "bool",
        k=41,
        w=np.ones((64, 1), np.float32),
    ),
    "a Floor after a sequence": build(
        f"{BACK}  s = SplitToSequence(q)  c = ConcatFromSequence<axis = 0>(s)  y = Floor(c)", WHOLE, k=41
    ),
    "a Floor in a function": build(f"{BACK}  y = local.Down(q)", WHOLE, functions=FLOOR, k=41),
    "a Floor after a function": build("q = local.Back(x)  y = Floor(q)", WHOLE, functions=SCALE),
    "a Floor in the next round of a loop": build(LOOP, WHOLE, k=41, n=np.array(2), go=np.array(True)),
    "one large mean after many small ones": build(
        "a = Sub(x, m)  y = Gemm(a, w, c)", LATE_MEAN + noise(4, 512), m=LATE_MEAN, w=noise(512, 4) / 1e4, c=[0] * 4
    ),
    "a bias that beta makes large": build(
        "g = Gemm<beta = 1e6>(x, w, c)  y = Mul(g, k)", noise(64, 1) - 1e6, w=[[1]], c=[1], k=0.3
    ),
    "a power of a negative number": build(f"{BACK}  y = Pow(m, q)", WHOLE, k=41, m=-1),
    "a high power": build(f"{BACK}  y = Pow(q, e)", 1 + noise(64) / 1e5, k=41, e=1e5),
    "the sine of a float16 angle": build(
        "t = Tanh(x)  a = Mul(t, k)  b = Mul(a, j)  y = Sin(b)", noise(256, dtype=F16), "float16", k=7.3, j=8.3
    ),
    "a comparison after a batch of single weights": build(
        f"{BACK}  {COMPARED.format('MatMul')}", WHOLE.reshape(16, 16, 1), "bool", k=41, w=noise(16, 1, 1)
    ),
    "a comparison after a depthwise ConvTranspose": build(
        f"{BACK}  {COMPARED.format('ConvTranspose<group = 16>')}",
        WHOLE.reshape(1, 16, 16),
        "bool",
        k=41,
        w=noise(16, 1, 1),
    ),
    "a comparison after a diagonal": build(
        f"{BACK}  {COMPARED.format('MatMul')}", WHOLE.reshape(16, 16), "bool", k=41, w=np.diag(noise(16))
    ),
    "a negated sum of zeros": build(
        "r = Relu(x)  m = MatMul(r, w)  n = Mul(m, k)  y = Reciprocal(n)", [[0, 0], [1, 2]], w=[[0.3], [0.7]], k=-2
    ),
    "a zero as text": build("n = Neg(x)  a = Add(n, z)  y = Cast<to = 8>(a)", [0, 1], "string", z=0),
    "the bits of a zero": build("n = Neg(x)  a = Add(n, z)  y = BitCast<to = 6>(a)", [0, 1], "int32", opset=26, z=0),
    "a zero that a Reciprocal sees": build("n = Neg(x)  a = Add(n, z)  y = Reciprocal(a)", [0, 1], z=0),
    "a zero that a power sees": build(
        "n = Neg(x)  a = Add(n, z)  m = Mul(a, k)  y = Pow(m, e)", [0, 1], z=0, k=2, e=-1
    ),
}


@pytest.mark.parametrize("name", TEMPTING)
def test_a_tempting_regrouping_is_refused(optimise, name):
    model, x = TEMPTING[name]
    want = compute(model, x)
    assert not is_same(want, compute(optimise(model, "--set", "fast_math=true"), x)), "the case tempts nothing"
    for flags in [], ["--pipeline", "compact"], ["-r", "arith"], ["-r", "backends/onnxruntime"]:
        assert is_same(want, compute(optimise(model, *flags), x)), flags


def norm_after_conv(dtype, tail, output, **more):
    weights = {"w": noise(16, 4, 3, 3) / 6, "c": noise(16) * 1e-8, "g": 1 + noise(16) / 4, "b": noise(16) / 4}
    weights |= {"m": noise(16, seed=1), "v": np.abs(noise(16, seed=2)) + 0.5, "head": noise(4, 16, 3, 3) / 12}
    if dtype == np.float32:  # a channel that died in training
        weights["w"][0] *= 1e-25
        weights["g"][0], weights["m"][0], weights["v"][0] = 1e-20, 1e-25, 0
    body = f"p = Conv(x, w, c)  n = BatchNormalization(p, g, b, m, v)  r = Relu(n)  h = Conv(r, head)  {tail}"
    return build(
        body, noise(1, 4, 8, 8, dtype=dtype), output, **{k: v.astype(dtype) for k, v in weights.items()}, **more
    )


ORDINARY = {
    "logits": norm_after_conv(np.float32, "y = Identity(h)", "float"),
    "float16": norm_after_conv(F16, "y = Identity(h)", "float16"),
    "a label": norm_after_conv(np.float32, "y = ArgMax<axis = 1>(h)", "int64"),
    "a mask": norm_after_conv(np.float32, "s = Sigmoid(h)  y = Greater(s, k)", "bool", k=0.5),
    "log probabilities": norm_after_conv(np.float32, "s = Softmax(h)  y = Log(s)", "float"),
    "an embedding of length 1": norm_after_conv(np.float32, "l = ReduceL2(h)  y = Div(h, l)", "float"),
    "a Floor of sizes": norm_after_conv(
        np.float32, "s = Shape(h)  f = Cast<to = 1>(s)  d = Floor(f)  y = Mul(h, d)", "float"
    ),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_a_norm_still_folds_into_its_conv(optimise, name):
    model, x = ORDINARY[name]
    optimised = optimise(model)
    assert "BatchNormalization" not in [node.op_type for node in optimised.graph.node]
    assert is_same(compute(model, x), compute(optimised, x))


OWN_RULES = """use onnx
rule merge(floats=regroups): Add(Add(x, const a), const b) => Add(x, value(a) + value(b))
rule scale(floats=regroups): Mul(Mul(x, const a), const b) => Mul(x, eval(Mul(a, b)))
rule shift(floats=regroups): Less(Add(x, const a), const b) => Less(x, eval(Sub(b, a)))
rule spread(floats=regroups): Mul(Add(x, const a), const b) => Add(Mul(x, b), eval(Mul(a, b)))
rule zero(floats=flips_zeros): Sub(0, x) => Neg(x)
"""

REASONS = {
    "Log(Add(Add(x: f32[2], 1.0), 2.0))": "`Log` would see the change in rounding",
    "Floor(Mul(Mul(x: f32[2], 3.0), 0.1))": "`Floor` would see the change in rounding",
    "Less(Add(x: f32[2], 3.0), 0.1)": "`Less` would see the change in rounding",
    "Softmax(Add(Mul(Mul(x: f32[2], 3.0), 0.1), Mul(Sub(1.0, Tanh(y: f32[2])), -10000.0)))": "`Add` would see",
    "Add(Add(x: f32[2], 1.0), 1e-8)": "a small constant would be absorbed",
    "Add(Add(x: f32[2], 1e6), 1e6)": "a large constant term",
    "Mul(Add(x: f32[2], -10.0), 3.0)": "an added constant would be multiplied out",
    "Sub(Mul(Mul(x: f32[2], 4.0), 0.25), x)": "`Sub` would see the change in rounding",
    "Sub(Mul(Add(Mul(Mul(x: f32[2], 3.0), 0.1), m: f32[2]), [0.5, -0.7]), Mul(m, [0.5, -0.7]))": "`Sub` would see",
    "Add(Add(x: f32[2], 8.0), -8.0)": "two constants would cancel",
    "Mul(Mul(x: f16[2], 500.0), 500.0)": "infinite or NaN",
    "Mul(Mul(x: f16[2], [1.0, 0.001]), [1.0, 0.001])": "flushed to zero",
    "Reciprocal(Sub(0.0, x: f32[2]))": "`Reciprocal` would see the sign of a zero change",
}


@pytest.fixture
def own_rules(tmp_path):
    (tmp_path / "own.rules").write_text(OWN_RULES)
    return tmp_path / "own.rules"


@pytest.mark.parametrize("term", REASONS)
def test_ones_own_rules_are_refused_with_a_reason(regraft, own_rules, term):
    ran = regraft("run", "-r", own_rules, "-e", term, "--status")
    assert REASONS[term] in ran.stdout + ran.stderr
    assert ran.stdout.endswith(regraft("show", "-r", own_rules, "-e", term).stdout)
    lifted = regraft("run", "-r", own_rules, "-e", term, "--set", "fast_math=true")
    assert not ran.stdout.endswith(lifted.stdout)


@pytest.mark.parametrize(
    "term",
    [
        "Add(Add(x: f32[2], 1.0), 2.0)",
        "Log(Mul(Mul(x: f32[2], 3.0), 0.1))",
        "Log(Exp(Add(Add(x: f32[2], 1.0), 2.0)))",
        "Log(Add(Add(Abs(x: f32[2]), 1.0), 2.0))",
        "Softmax(Add(Mul(Mul(x: f32[2], 3.0), 0.1), Where(c: bool[2], 0.0, -inf)))",
        "Softmax(Add(Mul(Mul(x: f32[2], 3.0), 0.1), Mul(Sub(1.0, mask: f32[2]), -10000.0)))",
        "Softmax(Add(Mul(Mul(x: f32[2], 3.0), 0.1), Mul(Sub(1.0, Mul(Cast(c: bool[2], to=f32), m: f32[2])), -1e9)))",
        "Sub(Mul(Mul(x: f32[2], 3.0), 0.1), x)",
        "Sub(Mul(Mul(x: f32[2], 3.0), [0.1, -0.2]), x)",
        "Less(Add(x: i32[2], 3), 1)",
    ],
)
def test_ones_own_rules_fire_where_no_reader_minds(regraft, own_rules, term):
    assert regraft("run", "-r", own_rules, "-e", term).stdout != regraft("show", "-r", own_rules, "-e", term).stdout


def test_explain_names_the_reader(regraft, own_rules):
    ran = regraft("explain", "-r", own_rules, "-e", "Floor(Mul(Mul(x: f32[2], 3.0), 0.1))", "--rule", "scale")
    assert "`Floor` would see" in ran.stdout


def test_a_reader_that_a_rewrite_builds_or_removes_counts(regraft, tmp_path):
    rules = tmp_path / "moving.rules"
    rules.write_text(OWN_RULES + "rule harden: Tanh(x) => Floor(x)\nrule soften: Ceil(x) => Relu(x)\n")
    run = ["run", "-r", rules, "--walk", "backward", "-e"]
    assert "0.1" in regraft(*run, "Tanh(Neg(Mul(Mul(x: f32[2], 3.0), 0.1)))").stdout
    assert "0.3" in regraft(*run, "Ceil(Neg(Mul(Mul(x: f32[2], 3.0), 0.1)))").stdout


def test_fold_leaves_the_last_digit_before_a_step_to_the_runtime(regraft):
    assert "Log(" in regraft("run", "-e", "use onnx", "-e", "Floor(Div(Log(1000.0), 2.3025851))").stdout
    assert "Log(" in regraft("run", "-e", "use onnx", "-e", "Less(x: f32[2], Log(1000.0))").stdout
    assert "Sigmoid(" in regraft("run", "-e", "use onnx", "-e", "Log(Sigmoid(-20.0))").stdout
    assert "Log(" not in regraft("run", "-e", "use onnx", "-e", "Div(Log(1000.0), x: f32[2])").stdout
    assert "Pow(" not in regraft("run", "-e", "use onnx", "-e", "Floor(Div(x: f32[2], Pow(2.0, 5.0)))").stdout


HALF_CONSTANTS = {
    "a product that overflows": build("p = Mul(k, k)  q = Div(p, k)  y = Mul(x, q)", F16([3, 1]), "float16", k=300),
    "squares that overflow": build(
        "p = Mul(w, w)  s = ReduceSum(p)  r = Sqrt(s)  y = Div(x, r)", F16([300, 100]), "float16", w=[200, 200]
    ),
    "squares that vanish": build(
        "p = Mul(w, w)  s = ReduceSum(p)  r = Sqrt(s)  y = Div(x, r)", F16([3e-3, 1e-3]), "float16", w=[1e-4, 1e-4]
    ),
    "one square that vanishes": build("p = Mul(w, w)  r = Sqrt(p)  y = Div(x, r)", F16([1, 1]), "float16", w=[1, 1e-4]),
    "the base of a large power": build("b = Sub(j, k)  y = Pow(b, x)", F16([5000]), "float16", j=1, k=2e-4),
    "many thresholds": build(
        "t = Mul(w, k)  d = Sub(x, t)  y = Sign(d)",
        np.linspace(1, 2, 300).astype(F16) * F16(0.7),
        "float16",
        w=np.linspace(1, 2, 300).astype(F16),
        k=0.7,
    ),
    "a large angle": build(
        "a = Mul(n, k)  s = Sin(a)  y = Mul(x, s)",
        np.ones(512, F16),
        "float16",
        n=np.arange(512, 1024, dtype=F16),
        k=0.9,
    ),
}


@pytest.mark.parametrize("name", HALF_CONSTANTS)
def test_fold_keeps_what_a_runtime_holds_in_more_than_float16(optimise, name):
    model, x = HALF_CONSTANTS[name]
    want = compute(model, x)
    assert not is_same(want, compute(optimise(model, "--set", "fast_math=true"), x)), "the case tempts nothing"
    assert is_same(want, compute(optimise(model), x))


@pytest.mark.parametrize(
    "term",
    [
        "Mul(x: f16[2], Floor(Mul(tensor(f16[2], [6, 7]), tensor(f16[], 0.5))))",
        "ArgMax(MatMul(x: f16[1, 32], Mul(tensor(f16[32, 32], 0.3), tensor(f16[], 0.7))))",
    ],
)
def test_float16_folds_where_nothing_is_rounded_and_into_weights(regraft, term):
    assert regraft("run", "-e", "use onnx", "-e", term).stdout.count("Mul(") == 1


def test_an_unknown_kind_of_change_is_an_error(regraft, tmp_path):
    (tmp_path / "r.rules").write_text("rule r(floats=roughly): F(x) => x")
    assert "`regroups`" in regraft("check", tmp_path / "r.rules", code=1).stderr


def test_rows_of_an_embedding_table_are_data(optimise):
    body = """i = Cast<to = 7>(x)  e = Gather(table, i)  m = ReduceMean(e, last)  d = Sub(e, m)  s = Mul(d, d)
        v = ReduceMean(s, last)  p = Add(v, epsilon)  r = Sqrt(p)  y = Div(d, r)"""
    model, x = build(body, [0, 5, 63], table=noise(64, 32), last=np.array([-1]), epsilon=1e-12)
    optimised = optimise(model)
    assert "LayerNormalization" in [node.op_type for node in optimised.graph.node]
    assert is_same(compute(model, x), compute(optimised, x))
