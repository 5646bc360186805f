"""What ONNX Runtime ran before a run of regraft, it runs after."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from model_runs import assert_none, in_runtime, rewrite_all
from onnx import TensorProto
from parsed_models import assert_stands_in, counting, operators, parse, rewritten

X = {"x": counting(2, 4)}
DOUBLES = {"x": counting(2, 4, dtype=np.float64)}
FLOAT8, INT4 = TensorProto.FLOAT8E4M3FN, TensorProto.INT4
SQUEEZE_TWICE = "r = Reshape(q, a) s = Reshape(r, b)"
QUANTIZED = "float k = {0.5}, int4 z = {0}"

# Each tempts a rule to bring in a node that does not load, or that cannot be written.
TEMPTING = {
    "Swish at opset 26": ("(float[2, 4] x) => (float[2, 4] y) { s = Sigmoid(x) y = Mul(s, x) }", 26, X),
    "Swish in a branch": (
        """(float[2, 4] x, bool c) => (float[2, 4] y) {
            y = If<then_branch = t () => (float[2, 4] u) { s = Sigmoid(x) u = Mul(x, s) },
                   else_branch = e () => (float[2, 4] v) { v = Neg(x) }>(c) }""",
        25,
        X | {"c": np.array(True)},
    ),
    "Swish of a value of unknown dtype": (
        "(float[2, 4] x) => (float[2, 4] y) { g = com.microsoft.SampleOp(x) s = Sigmoid(g) y = Mul(g, s) }",
        25,
        X,
    ),
    "Unsqueeze of float8": (
        f"""(float[2, 4] x) => (float[1, 2, 4] y) <int64[1] a = {{8}}, int64[3] b = {{1, 2, 4}}> {{
            q = Cast<to = {FLOAT8}>(x) {SQUEEZE_TWICE} y = Cast<to = 1>(s) }}""",
        21,
        X,
    ),
    "Flatten of float8": (
        f"""(float[N, 2, M] x) => (float[A, B] y) <int64[3] a = {{0, 1, -1}}, int64[2] b = {{0, -1}}> {{
            q = Cast<to = {FLOAT8}>(x) {SQUEEZE_TWICE} y = Cast<to = 1>(s) }}""",
        23,
        {"x": counting(2, 2, 3)},
    ),
    "Shape of int4": (
        f"""(float[N, 4] x) => (float[M, 4] y, int64[1] s) <{QUANTIZED}, float l = {{2}}> {{ t = Concat<axis = 0>(x, x)
            q = QuantizeLinear(t, k, z) y = DequantizeLinear(q, k, z) d = DequantizeLinear(q, l, z)
            s = Shape<end = 1>(d) }}""",
        23,
        X,
    ),
    "Shape of int4 that inference does not know": (
        f"""(float[N, 4] x) => (float[N, 4] y, int64[2] s) <{QUANTIZED}, float l = {{2}}> {{
            q = com.microsoft.QuantizeLinear(x, k, z) y = DequantizeLinear(q, k, z) d = DequantizeLinear(q, l, z)
            s = Shape(d) }}""",
        21,
        X,
    ),
    "Relu of int64": (
        "(int64[2, 4] x) => (int64[2, 4] y) <int64 z = {0}> { y = Max(x, z) }",
        21,
        {"x": counting(2, 4, dtype=np.int64)},
    ),
    "LeakyRelu of float64": (
        """(double[2, 4] x) => (double[2, 4] y) <double z = {0}, double a = {0.25}> {
            c = Greater(x, z) m = Mul(x, a) y = Where(c, x, m) }""",
        21,
        DOUBLES,
    ),
    "two equal sequences as outputs of a loop": (
        """(float[2, 4] x, int64 n) => (float[A, 4] y) { e = SequenceConstruct(x)
            s, t = Loop<body = l (int64 i, bool go, seq(float[2, 4]) a, seq(float[2, 4]) b)
                => (bool on, seq(float[2, 4]) c, seq(float[2, 4]) d) {
                    on = Identity(go) c = SequenceInsert(a, x) d = SequenceInsert(a, x) }>(n, "", e, e)
            p = ConcatFromSequence<axis = 0>(s) q = ConcatFromSequence<axis = 0>(t) y = Add(p, q) }""",
        13,
        X | {"n": np.array(2)},
    ),
    "two equal sequences as outputs of the model": (
        """(float[2, 4] x) => (seq(float[2, 4]) s, seq(float[2, 4]) t) {
            s = SequenceConstruct(x) t = SequenceConstruct(x) }""",
        12,
        X,
    ),
    "sizes that are an output of a vague shape, at opset 8": (
        "(float[2, 4] x) => (float[2, 4] y, int64[A] s) { s = Shape(x) n = Flatten<axis = 0>(x) y = Reshape(n, s) }",
        8,
        X,
    ),
    "a pool of an axis that is only padding": (
        """(float[1, 1, H, 3] x) => (float[1, 1, A, B] y) <int64[8] p = {0, 0, 1, 1, 0, 0, 1, 1}> {
            a = Pad(x, p) y = AveragePool<kernel_shape = [2, 2]>(a) }""",
        19,
        {"x": counting(1, 1, 0, 3)},
    ),
    "a convolution of an axis that is only padding": (
        """(float[1, 1, T] x) => (float[1, 1, A] y)
            <int64[6] p = {0, 0, 2, 0, 0, 2}, float[1, 1, 3] w = {1, 2, 3}, float[1] b = {5}> {
            a = Pad(x, p) y = Conv(a, w, b) }""",
        13,
        {"x": counting(1, 1, 0)},
    ),
    "a ConvInteger whose stride skips elements": (
        """(int32[1] x) => (int32[1, 1, 1] y) <uint8[1, 1, 4] c = {1, 2, 3, 4}, uint8[1, 1, 1] w = {2}> {
            p = ConvInteger<strides = [4], auto_pad = "SAME_UPPER">(c, w) y = Add(x, p) }""",
        13,
        {"x": counting(1, dtype=np.int32)},
    ),
    "an LpPool whose stride skips elements": (
        """(float[1] x) => (float[1, 1, 1] y) <float[1, 1, 5] c = {1, 2, 3, 4, 5}> {
            p = LpPool<kernel_shape = [1], strides = [5], auto_pad = "SAME_LOWER">(c) y = Add(x, p) }""",
        18,
        {"x": counting(1)},
    ),
    "one causal query and two new keys": (
        """(float[1] x) => (float[1, 1, 1, 1] y) <float[1, 1, 1, 1] q = {1}, float[1, 1, 2, 1] k = {1, 2}> {
            a, m, n = Attention<is_causal = 1>(q, k, k, "", k, k) y = Add(x, a) }""",
        24,
        {"x": counting(1)},
    ),
}


@pytest.mark.parametrize("name", TEMPTING)
def test_the_default_pipeline_keeps_a_model_running(regraft, tmp_path, name):
    graph, opset, feed = TEMPTING[name]
    original = parse(graph, opset)
    assert_stands_in(original, rewritten(regraft, tmp_path, original), feed)


def test_a_branch_of_an_old_model_gets_no_integer_constant(regraft, tmp_path):
    original = parse(
        """(float[2, 4] x, bool c) => (int64[2] y) {
            y = If<then_branch = t () => (int64[2] u) { u = Shape(x) },
                   else_branch = e () => (int64[2] v) { n = Transpose(x) v = Shape(n) }>(c) }""",
        opset=8,
    )
    original.ir_version = 3
    assert_stands_in(original, rewritten(regraft, tmp_path, original), X | {"c": np.array(False)})


def test_scales_that_are_an_output_of_a_vague_shape_can_still_be_read(regraft, tmp_path):
    original = parse(
        """(float[2, 4] x) => (float[A, B] y, float[C] s) <float[2] k = {-1, -2}> {
            s = Neg(k) y = Resize(x, "", s) }"""
    )
    assert_stands_in(original, rewritten(regraft, tmp_path, original), X)


SWISH = TEMPTING["Swish at opset 26"][0]


@pytest.mark.parametrize(
    ("opset", "flags", "merges"),
    [
        (24, [], True),
        (25, [], False),
        (25, ["--set", "check_kernels=false"], True),
        (25, ["-r", "compile", "--set", "supported=[Swish, Mul, Sigmoid]"], True),
        (25, ["-r", "backends/onnxruntime"], False),
    ],
)
def test_the_check_is_for_onnx_runtime_only(regraft, tmp_path, opset, flags, merges):
    assert ("Swish" in operators(rewritten(regraft, tmp_path, parse(SWISH, opset), *flags).graph)) == merges


def test_what_did_not_run_before_is_still_simplified(regraft):
    done = regraft("run", "-e", "use onnx 21", "-e", "Add(x: bf16[N], Neg(y: bf16[N]))")
    assert done.stdout.strip() == "Sub(x, y)"


@pytest.mark.parametrize(
    ("nodes", "rule", "fires"),
    [
        ("y = Relu(g)", "Relu(x) => Softplus(x)", False),
        ("y = Softplus(g)", "Softplus(x) => Relu(x)", True),
        ("y = Add(g, x)", "Add(a, _) => Softplus(a)", True),
    ],
)
def test_a_value_of_unknown_dtype_may_have_any_that_its_readers_take(regraft, tmp_path, nodes, rule, fires):
    (tmp_path / "my.rules").write_text(f"use onnx\nrule mine: {rule}")
    original = parse(f"(float[2] x) => (y) {{ g = com.microsoft.SampleOp(x) {nodes} }}")
    assert (rewritten(regraft, tmp_path, original, "-r", tmp_path / "my.rules") != original) == fires


def test_a_rule_builds_no_attribute_that_cannot_be_written(regraft, tmp_path):
    (tmp_path / "my.rules").write_text("use onnx\nuse my 1\nrule mine: Relu(x) => my::Op(x, nested=[[1]])")
    original = parse("(float[2] x) => (float[2] y) { y = Relu(x) }")
    assert rewritten(regraft, tmp_path, original, "-r", tmp_path / "my.rules") == original


def test_explain_names_the_missing_kernel(regraft):
    done = regraft("explain", "--rule", "swish", "-e", "use onnx 25", "-e", "Mul(x: f32[N], Sigmoid(x))")
    assert "ONNX Runtime has no kernel for `Swish` of f32 at this opset" in done.stdout


ROI_ALIGN = """(float[1, 1, 4, 4] x) => (float[1, 1, 1, 1] y) <float[1, 4] r = {0, 0, 2, 2}, int64[1] b = {0}> {
    y = RoiAlign(x, r, b) }"""
QUANTIZE = "(float[2, 4] x) => (uint8[2, 4] y) <float k = {0.5}> { y = QuantizeLinear(x, k) }"


@pytest.mark.parametrize(
    ("graph", "old", "new"),
    [
        (ROI_ALIGN, 16, 22),
        (QUANTIZE, 13, 28),
        ("(float[2, 4] x) => (float[2, 4] y) { y = Swish(x) }", 24, 25),
        ("(double[2, 4] x) => (double[2, 4] y) { y = LeakyRelu(x) }", 18, 19),
        ("(float[2, 4] x) => (float[2, 4] y) { y = RandomNormalLike(x) }", 13, 22),
        ("(float[2, 4] x) => (float[2, 4] y) { y = Neg(x) }", 13, 29),
    ],
)
def test_an_opset_that_the_runtime_cannot_run_is_refused(regraft, tmp_path, graph, old, new):
    onnx.save(parse(graph, old), tmp_path / "in.onnx")
    command = ["run", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--opset", new]
    assert "ONNX Runtime could not run it" in regraft(*command, code=1).stderr
    assert not (tmp_path / "out.onnx").exists()
    regraft(*command, "--set", "check_kernels=false")
    with pytest.raises(Exception, match=r"NOT_IMPLEMENTED|[Oo]pset 29|IR version"):
        in_runtime(onnx.load(tmp_path / "out.onnx"), {})


def test_a_mask_that_is_read_is_not_raised(regraft, tmp_path):
    onnx.save(parse("(float[2] x) => (float[2] y, bool[2] m) { y, m = Dropout(x) }", 10), tmp_path / "in.onnx")
    done = regraft("run", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--opset", 12, code=1)
    assert "change their meaning at opset 12" in done.stderr


RAISED = {
    "GroupNormalization of float64": (
        """(double[N, 4, 2] x) => (double[N, 4, 2] y) <double[2] s = {2, 3}, double[2] b = {-1, 1}> {
            y = GroupNormalization<num_groups = 2>(x, s, b) }""",
        18,
        {"x": counting(2, 4, 2, dtype=np.float64)},
    ),
    "QuantizeLinear of float16": (
        """(float16[N] x) => (int16[N] y) <float f = {0.003}, int16 z = {0}> {
            k = Cast<to = 10>(f) y = QuantizeLinear(x, k, z) }""",
        21,
        {"x": np.arange(-24, 24, dtype=np.float16) / 8},
    ),
    "a mask that nothing reads": ("(float[2, 4] x) => (float[2, 4] y) { d, m = Dropout(x) y = Neg(d) }", 10, X),
}


@pytest.mark.parametrize("name", RAISED)
def test_raising_keeps_a_model_running(regraft, tmp_path, name):
    graph, opset, feed = RAISED[name]
    original = parse(graph, opset)
    assert_stands_in(original, rewritten(regraft, tmp_path, original, "--opset", 23), feed)


DTYPES = ["float", "double", "float16", "bfloat16", "int8", "int16", "int64", "uint8", "uint32", "bool", "float8e5m2"]
BUILT = """Relu(x) Neg(x) Erf(x) Sqrt(x) Softplus(x) Gelu(x) Swish(x) Mish(x) HardSwish(x) HardSigmoid(x) Softmax(x)
    LeakyRelu(x) Clip(x) Add(x,x) Pow(x,x) Max(x,x) Equal(x,x) LessOrEqual(x,x) MatMul(x,x) Gemm(x,x) PRelu(x,x)
    Flatten(x) Transpose(x) Shape(x) ReduceMean(x) ReduceL2(x) LayerNormalization(x,x) RMSNormalization(x,x)"""


def loads(model):
    try:
        in_runtime(model, {})
    except ValueError:  # only the feed is missing
        return True
    except Exception:
        return False
    raise AssertionError("it ran without an input")


@pytest.mark.parametrize("opset", [14, 18, 23, 25])
@pytest.mark.python_bound
def test_a_rule_fires_exactly_where_its_result_loads(regraft, tmp_path, opset):
    terms = [term for term in BUILT.split() if onnx.defs.has(term.partition("(")[0], opset)]
    rules = [
        f"rule r{number}: com.microsoft::ScaledSiLU(Cast(x, to=f32), alpha={number}.0) => {term}"
        for number, term in enumerate(terms)
    ]
    (tmp_path / "build.rules").write_text("\n".join(["use onnx", "use com.microsoft 1", *rules]))
    originals, expected = {}, {}
    for number, term in enumerate(terms):
        for dtype in DTYPES:
            head, name = f"({dtype}[2, 2] x) => (y)", f"{term.partition('(')[0]}_{dtype}"
            body = f"f = Cast<to = 1>(x) y = com.microsoft.ScaledSiLU<alpha = {number}.0>(f)"
            if dtype != "float8e5m2" or opset >= 19:
                originals[name] = parse(f"{head} {{ {body} }}", opset)
                expected[name] = loads(parse(f"{head} {{ y = {term} }}", opset))
    models, _ = rewrite_all(regraft, tmp_path, originals, "-r", tmp_path / "build.rules")
    fired = {name: "ScaledSiLU" not in operators(model.graph) for name, model in models.items()}
    assert_none({name: fired[name] != expected[name] and f"it loads: {expected[name]}" for name in models})
    assert 0.2 < sum(fired.values()) / len(fired) < 0.8


@pytest.mark.slow
def test_the_table_is_that_of_the_installed_runtime(root):
    tool = root / "tools/generate_runtime_kernels.py"
    table = subprocess.run([sys.executable, "-B", tool], capture_output=True, text=True, check=True).stdout
    assert table == (root / "src/dialects/onnx/runtime/table.c").read_text()
