"""Lowerings, checked against ONNX's backend tests, and ONNX Runtime at old opsets, open shapes and extreme values."""

import re
from collections import defaultdict

import numpy as np
import onnx
import pytest
from model_runs import all_backend_cases, assert_none, compute, fault_in, one_node, rewrite_all

import backend_cases as backend

pytestmark = [pytest.mark.slow, pytest.mark.python_bound]

BASE_TEXT = """Add Sub Mul Div Pow Max Min Sqrt Exp Log Erf Tanh Sin Cos Floor Round Equal Less Not And Where Cast
    MatMul ReduceSum ReduceMax Reshape Transpose Concat Slice Gather Pad Expand Shape Range"""
BASE = BASE_TEXT.split()
# What stands in for an operator of the base when that is the one to be lowered.
INSTEAD = {"Less": ["Greater"], "And": ["Or"], "MatMul": ["Gemm"], "Div": ["Reciprocal"]}
# Backend tests that a lowering leaves alone, since it covers only a part of its operator.
LEFT = r"""(?x)^(debian_)?test_(
    pow | div_u?int | sub_uint | matmul_[134]d | matmul_bcast | reduce_min_.*(bool|int)
  | (de)?quantizelinear_(blocked|e4m3|e5m2|float[46]|u?int[24])
)"""


def is_rare_attention(node):
    is_windowed = any("window" in attribute.name and attribute.i >= 0 for attribute in node.attribute)
    return node.op_type == "Attention" and (len(node.input) > 6 or len(node.output) > 3 or is_windowed)


def with_constant_axes(case):
    """Where an input decides the rank of the result or the number of copies, a lowering has to know it."""
    needs_constants = case.model.graph.node[0].op_type in ("Squeeze", "Unsqueeze", "Tile")
    return backend.with_constants(case, lambda array: needs_constants and array.dtype == np.int64)


def flags_for(op):
    supported = [other for other in BASE if other != op] + INSTEAD.get(op, [])
    return [
        "-r",
        "compile",
        "--set",
        f"supported=[{', '.join(supported)}]",
        "--set",
        f"fast_math={op == 'Div'}".lower(),
    ]


def lower_all(regraft, folder, models, *flags):
    """`models` maps a name to a model of one node, which the back end then lacks."""
    batches, results, fired = defaultdict(dict), {}, set()
    for name, model in models.items():
        op = model.graph.node[0].op_type
        batches[op if op in BASE else "composite"][name] = model
    for op, batch in batches.items():
        lowered, rules = rewrite_all(regraft, folder / op, batch, *flags_for(op), *flags)
        results |= lowered
        fired |= rules
    return results, fired


@pytest.fixture(scope="module")
def lowerings(root):
    """The operator of each rule."""
    text = "".join(path.read_text() for path in (root / "rules/compile/lower").glob("*.rules"))
    return dict(re.findall(r"rule (\w+)(?:\(.*?\))?:\s+(\w+)\(", text))


def zeros_as_divisors():
    """No backend test has a reader that sees the sign of a zero."""
    x = np.array([-2, -0.0, 0, 3], np.float32)
    for op in ("Abs", "Sign"):
        model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18]>
            g(float[4] x) => (float[4] y) <float one = {{1}}> {{ d = {op}(x)  y = Div(one, d) }}""")
        yield backend.Case(f"{op}_as_divisor", model, [x], compute(model, {"x": x}))


def narrow_leaky_relu():
    """No backend test has one of 16 bits."""
    x = np.array([-2, -0.5, 0, 3], np.float16)
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        g(float16[4] x) => (float16[4] y) { y = LeakyRelu<alpha = 0.25>(x) }""")
    return backend.Case("leakyrelu_float16", model, [x], compute(model, {"x": x}))


def test_lowerings_pass_the_backend_tests(regraft, lowerings, tmp_path):
    cases = {
        case.name: case
        for case in all_backend_cases()
        if len(case.model.graph.node) == 1
        and case.model.graph.node[0].op_type in lowerings.values()
        and case.model.opset_import[0].version >= 7
        and "STRING" not in case.name  # ONNX Runtime spells numbers in its own way
    } | {case.name: case for case in [*zeros_as_divisors(), narrow_leaky_relu()]}
    models = {name: with_constant_axes(case) for name, case in cases.items()}
    only = ["--only", "assume_scalars", "--only", "lowering", "--only", "check_supported"]
    results, fired = lower_all(regraft, tmp_path, models, *only)

    faults = {}
    for name, result in results.items():
        if isinstance(result, str):
            faults[name] = (
                None if re.match(LEFT, name) or is_rare_attention(cases[name].model.graph.node[0]) else result
            )
        else:
            onnx.checker.check_model(result, full_check=True)
            faults[name] = fault_in(cases[name], result)
    assert_none(faults)
    assert set(lowerings) - fired <= {"lower_pow"}  # no backend test has a constant exponent; see below


EXTREMES = np.array([-6e4, -1000, -90, -20, -3, -1e-3, -1e-6, 0, 1e-6, 1e-3, 0.5, 3, 20, 90, 1000, 6e4])
ACTIVATIONS = "Relu LeakyRelu Elu Selu Celu HardSigmoid HardSwish Mish Gelu Softplus Softsign Sigmoid Tanh Abs Sign"


def samples(dtype):
    """Operators with inputs and attributes; `axes` and `split` are given as attributes."""
    rng = np.random.default_rng(0)
    x, wild = rng.normal(size=(2, 4, 3, 6)).astype(dtype), EXTREMES.reshape(2, 2, 4).astype(dtype)
    masked = np.array([[-np.inf, 1, 2], [-np.inf] * 3, [1000, 1000, -1000]], dtype)
    channels, last = ([*rng.uniform(0.5, 2, n).astype(dtype)] for n in (4, 6))
    yield from ((op, [wild], {}) for op in ACTIVATIONS.split())
    yield from ((op, [wild], {"axis": axis}) for op in ("Softmax", "LogSoftmax") for axis in (1, -1))
    yield from ((op, [data], {"axes": [1], "keepdims": 0}) for op in ["ReduceLogSumExp"] for data in (wild, masked))
    for op in ("ReduceMean", "ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceMin"):
        yield from ((op, [x], attributes) for attributes in ({}, {"axes": [0, -1]}, {"axes": [2], "keepdims": 0}))
    yield "ReduceMean", [np.full((2, 300), 6e4, dtype)], {"axes": [1]}
    yield from ((op, [x], {}) for op in ("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool", "Size", "Trilu"))
    yield "LayerNormalization", [x * 300, last, last], {}
    yield "InstanceNormalization", [x * 300, channels, channels], {}
    yield "BatchNormalization", [x, channels, channels, channels, channels], {}
    yield "LpNormalization", [np.array([[0, 0], [3, 4]], dtype)], {}
    yield "Gemm", [x[0, 0], x[0, 1], [dtype(2)]], {"transB": 1, "alpha": 0.5, "beta": 3.0}
    yield "Pow", [x, dtype(3)], {}
    yield from ((op, [x, x[0], x[0, 0]], {}) for op in ("Sum", "Mean", "Max", "Min"))
    yield from (("Flatten", [data], {"axis": axis}) for axis in (0, 2, -1) for data in (x, x[:, :0], x[..., :0]))
    yield from (("Unsqueeze", [data], {"axes": [0, 3]}) for data in (x, x[:, :0], (x,)))
    yield from (("Squeeze", [data], {"axes": [1]}) for data in (x[:, :1], x[:, :1, :0]))
    for data in (x[:, :, :2], x[:0, :, :2], x[:, :, :0], x[:, :, :2, :0], (x[:0, :, :2],)):
        yield "DepthToSpace", [data], {"blocksize": 2, "mode": "CRD"}
        yield "SpaceToDepth", [data], {"blocksize": 2}
    yield "Split", [x], {"axis": -1, "outputs": 3}
    yield "Split", [x], {"axis": 1, "outputs": 2, "split": [1, 3]}
    yield "PRelu", [x, last], {}
    yield "GroupNormalization", [x, channels, channels], {"num_groups": 2}
    yield "Tile", [x, [1, 2, 1, 3]], {}


def at_opset(op, inputs, attributes, opset):
    schema, attributes = onnx.defs.get_schema(op, opset), dict(attributes)
    inputs = inputs + [attributes.pop(key) for key in ("axes", "split") if key in attributes.keys() - schema.attributes]
    if "num_outputs" in schema.attributes and len(inputs) == 1:
        attributes["num_outputs"] = attributes["outputs"]
    return one_node(op, inputs, opset, **attributes)


def is_defined(op, opset, dtype):
    tensor = f"tensor({ {np.float16: 'float16', np.float32: 'float'}[dtype] })"
    return onnx.defs.has(op, opset) and tensor in onnx.defs.get_schema(op, opset).type_constraints[0].allowed_type_strs


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_lowerings_at_each_opset_with_open_shapes_and_extreme_values(regraft, dtype, tmp_path):
    made = {
        f"{op}-{index}-{opset}": at_opset(op, inputs, attributes, opset)
        for index, (op, inputs, attributes) in enumerate(samples(dtype))
        for opset in (11, 13, 17, 21)
        if is_defined(op, opset, dtype)
    }
    results, _ = lower_all(regraft, tmp_path, {name: model for name, (model, _) in made.items()})
    rtol, atol = (2e-5, 2e-6) if dtype == np.float32 else (2e-3, 2e-3)
    faults = {}
    for name, (model, feed) in made.items():
        if isinstance(results[name], str):
            faults[name] = results[name]
            continue
        case = backend.Case(name, model, list(feed.values()), compute(model, feed), rtol, atol)
        faults[name] = fault_in(case, results[name])
    assert_none(faults)


def test_group_normalization_of_empty_tensors(regraft, tmp_path):
    x, channels = np.ones((2, 4, 3), np.float32), [np.float32(1)] * 4
    models = {
        name: one_node("GroupNormalization", [data, channels, channels], 21, num_groups=2)[0]
        for name, data in {"open": x, "open_batch": (x,)}.items()
    }
    lowered = lower_all(regraft, tmp_path, models)[0]
    for name, empty in (("open", x[:0]), ("open", x[..., :0]), ("open_batch", x[:0])):
        assert compute(lowered[name], {"x0": empty})[0].shape == empty.shape


def test_softplus_keeps_its_digits_far_below_zero(regraft, tmp_path):
    x = np.linspace(-80, 80, 641, dtype=np.float32)
    model, feed = one_node("Softplus", [x], 13)
    lowered = lower_all(regraft, tmp_path, {"softplus": model})[0]["softplus"]
    np.testing.assert_allclose(compute(lowered, feed)[0], np.logaddexp(0, x.astype(np.float64)), rtol=2e-5)
