"""`--opset`, checked against ONNX's checker and backend tests, and ONNX Runtime before and after."""

import re

import numpy as np
import onnx
import pytest
from model_runs import all_backend_cases, assert_none, compute, fault_in, in_runtime, one_node, rewrite_all
from onnx import parser

import backend_cases as backend

ONLY_RAISE = ["--only", "raise_opset"]
X = np.random.default_rng(0).normal(size=(2, 4, 5, 6)).astype(np.float32)


def opset_of(model):
    return next((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), None)


def floats(*numbers):
    return [np.float32(number) for number in numbers]


@pytest.mark.slow
@pytest.mark.python_bound
def test_backend_tests_of_older_opsets_still_pass(regraft, tmp_path):
    cases = {case.name: case for case in all_backend_cases() if (opset_of(case.model) or 21) < 21}
    cases = {name: case for name, case in cases.items() if "_expanded" not in name and case.model.ByteSize() < 1e5}
    results, _ = rewrite_all(regraft, tmp_path, {n: c.model for n, c in cases.items()}, "--opset", 21, *ONLY_RAISE)
    refused = {name for name, result in results.items() if isinstance(result, str)}
    faults = {}
    for name in sorted(results.keys() - refused):
        onnx.checker.check_model(results[name])
        assert opset_of(results[name]) == 21
        fault = fault_in(cases[name], results[name])
        # ONNX Runtime has no kernels before opset 7, so there only the raised model can pass.
        if fault and (opset_of(cases[name].model) < 7 or not fault_in(cases[name], cases[name].model)):
            faults[name] = fault
    assert_none(faults)
    assert all(re.search('the Scan node .* cannot be raised|tf_half_pixel_for_nn"', results[name]) for name in refused)


CHANGED = [
    *((op, [X], 11, attributes) for op in ("Softmax", "LogSoftmax", "Hardmax") for attributes in ({}, {"axis": -2})),
    ("Softmax", [X], 9, {"axis": 3}),
    ("Softmax", [X[0, 0]], 12, {}),
    *(("Upsample", [X, floats(1, 1, 1.7, 2)], 9, {"mode": mode}) for mode in ("nearest", "linear")),
    ("Upsample", [X], 7, {"scales": [1.0, 1.0, 2.5, 3.0]}),
    *(
        ("Resize", [X, floats(1, 1, *scales)], 10, {"mode": mode})
        for mode in ("nearest", "linear")
        for scales in ((1.7, 2.5), (0.7, 0.4), (0.7, 2.5))
    ),
    ("Resize", [X, np.zeros(0, np.float32), np.zeros(0, np.float32), [2, 4, 7, 9]], 11, {}),
    ("Scatter", [X[0, 0], np.array([[1, 0]]), X[0, 0, :1, :2]], 9, {"axis": 1}),
    ("Clip", [X], 10, {"min": -0.5}),
    ("Clip", [X.astype(np.float16)], 10, {"min": -0.1, "max": 1e30}),
    ("Pad", [X], 10, {"pads": [0, 0, 1, 2, 0, 0, 2, 1], "value": 1.5}),
    ("Slice", [X], 9, {"starts": [1], "ends": [3], "axes": [2]}),
    ("TopK", [X], 9, {"k": 2, "outputs": 2}),
    ("Dropout", [X], 10, {"ratio": 0.3}),
    ("Split", [X], 11, {"axis": 1, "outputs": 2}),
    ("Split", [X], 11, {"axis": 1, "split": [1, 3], "outputs": 2}),
    ("Split", [X], 13, {"axis": 3, "outputs": 3}),
    ("Squeeze", [X[:1, :, :1]], 11, {}),
    ("Unsqueeze", [X], 11, {"axes": [-1, 0]}),
    *(
        (op, [X], 11, attributes)
        for op in ("ReduceSum", "ReduceMax")
        for attributes in ({}, {"axes": [1], "keepdims": 0})
    ),
    ("BatchNormalization", [X, *[floats(1, 2, 3, 4)] * 4], 7, {"spatial": 1}),
    ("RoiAlign", [X, np.array([[0, 1, 3, 4]], np.float32), np.array([1])], 10, {"output_height": 2, "output_width": 2}),
    *(
        ("GridSample", [X, X[..., :2] / 2], 16, attributes)
        for attributes in ({}, {"mode": "bicubic"}, {"mode": "bilinear"})
    ),
    ("DFT", [X[..., :2]], 17, {}),
    ("GroupNormalization", [X, floats(1, 2), floats(3, 4)], 18, {"num_groups": 2}),
    ("HammingWindow", [np.array(9)], 17, {}),
]


@pytest.mark.parametrize("target", [11, 13, 21, 29])
def test_operators_that_changed_keep_their_meaning(regraft, target, tmp_path):
    made = {
        f"{op}-{index}": one_node(op, inputs, opset, **attributes)
        for index, (op, inputs, opset, attributes) in enumerate(CHANGED)
        if opset < target
    }
    flags = ["--opset", target, "--set", f"check_kernels={str(target < 29).lower()}", *ONLY_RAISE]
    models = {name: model for name, (model, _) in made.items()}
    results, _ = rewrite_all(regraft, tmp_path, models, *flags)
    (tmp_path / "no_use.rules").write_text("op Mine(x)")
    assert rewrite_all(regraft, tmp_path / "again", models, "-r", tmp_path / "no_use.rules", *flags)[0] == results
    faults = {}
    for name, (model, feed) in made.items():
        if isinstance(results[name], str):
            faults[name] = results[name]
            continue
        onnx.shape_inference.infer_shapes(results[name], check_type=True, strict_mode=True)
        case = backend.Case(name, model, list(feed.values()), compute(model, feed), 1e-4, 1e-5)
        faults[name] = fault_in(case, results[name])
    assert_none(faults)


@pytest.mark.parametrize("flags", [ONLY_RAISE, ()])
@pytest.mark.parametrize("opset", [13, 21])
@pytest.mark.parametrize("has_rank", [True, False])
def test_softmax_is_raised_for_empty_tensors_too(regraft, tmp_path, has_rank, opset, flags):
    model, _ = one_node("Softmax", [X], 11, axis=2)
    if not has_rank:
        model.graph.input[0].type.tensor_type.ClearField("shape")
    raised = rewrite_all(regraft, tmp_path, {"m": model}, "--opset", opset, *flags)[0]["m"]
    for x in (X, X[:0], X[:, :0], X[:, :, :0], X[:, :0, :, :0]):
        np.testing.assert_array_equal(in_runtime(raised, {"x0": x})[0], in_runtime(model, {"x0": x})[0], strict=True)


@pytest.mark.parametrize("flags", [ONLY_RAISE, ()])
@pytest.mark.parametrize("padding", [{}, {"pads": [1, 0, 1, 2]}, {"auto_pad": "VALID"}, {"auto_pad": "SAME_UPPER"}])
@pytest.mark.parametrize("ceil_mode", [0, 1])
def test_a_pool_keeps_its_divisor_where_the_window_exceeds_the_input(regraft, tmp_path, ceil_mode, padding, flags):
    window = {"kernel_shape": [4, 5], "strides": [4, 5], "count_include_pad": 1, "ceil_mode": ceil_mode}
    model, _ = one_node("AveragePool", [X], 11, **window, **padding)
    raised = rewrite_all(regraft, tmp_path, {"m": model}, "--opset", 19, *flags)[0]["m"]
    for sizes in ((1, 1), (3, 9), (9, 2), (4, 5), (9, 11)):
        feed = {"x0": np.ones((1, 2, *sizes), np.float32)}
        np.testing.assert_allclose(in_runtime(raised, feed)[0], in_runtime(model, feed)[0], rtol=1e-6, strict=True)


def test_a_pool_whose_window_is_a_parameter_is_not_raised(regraft, tmp_path):
    model = parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13, "local" : 1]>
        g (float[N, 1, T] x) => (float[N, 1, U] y) { y = local.Pool<k = [3]>(x) }
        <domain: "local", opset_import: ["" : 13]>
        Pool<k>(a) => (b) { b = AveragePool<kernel_shape: ints = @k, strides = [2], count_include_pad = 1>(a) }"""
    )
    assert "cannot be raised" in rewrite_all(regraft, tmp_path, {"m": model}, "--opset", 19, *ONLY_RAISE)[0]["m"]


def test_group_normalization_is_raised_for_an_empty_batch_too(regraft, tmp_path):
    per_group = [np.float32(2), np.float32(3)]
    model, _ = one_node("GroupNormalization", [X, per_group, per_group], 18, num_groups=2)
    raised = rewrite_all(regraft, tmp_path, {"m": model}, "--opset", 21)[0]["m"]
    assert in_runtime(raised, {"x0": X[:0]})[0].shape == X[:0].shape


NESTED = """
<ir_version: 8, opset_import: ["" : 12, "local" : 1]>
main (float[N, 3, 4] x, bool c) => (float[N, 3, 1] y) {
    m = local.Average<axes = [2]>(x)
    y = If<then_branch = yes () => (float[N, 3, 1] a) { s = Softmax(x) a = ReduceSum<axes = [2]>(s) },
           else_branch = no () => (float[N, 3, 1] b) { b = Neg(m) }>(c)
}
<domain: "local", opset_import: ["" : 12]>
Average<axes>(v) => (w) { s = LogSoftmax(v) w = ReduceMean<axes: ints = @axes>(s) }
"""


def test_nested_graphs_and_functions_are_raised(regraft, tmp_path):
    model = parser.parse_model(NESTED)
    raised = rewrite_all(regraft, tmp_path, {"m": model}, "--opset", 21, *ONLY_RAISE)[0]["m"]
    onnx.checker.check_model(raised, full_check=True)
    assert (raised.ir_version, opset_of(raised), [opset_of(function) for function in raised.functions]) == (
        10,
        21,
        [21],
    )
    for condition in (True, False):
        feed = {"x": X[:, :3, 0, :4], "c": np.array(condition)}
        np.testing.assert_allclose(in_runtime(raised, feed)[0], in_runtime(model, feed)[0], rtol=1e-5)


def test_weights_of_ir_version_3_stay_constant(regraft, tmp_path):
    model = parser.parse_model(
        '<ir_version: 3, opset_import: ["" : 8]> '
        "g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"
    )
    raised = rewrite_all(regraft, tmp_path, {"m": model}, "--opset", 13, *ONLY_RAISE)[0]["m"]
    onnx.checker.check_model(raised, full_check=True)
    assert (raised.ir_version, [port.name for port in raised.graph.input]) == (7, ["x"])


@pytest.mark.parametrize(
    ("op", "inputs", "opset", "attributes", "reason"),
    [
        ("Resize", [X, np.ones(4, np.float32)], 10, {}, "how it rounds"),
        ("BatchNormalization", [X, *[floats(1, 2, 3, 4)] * 4], 9, {"outputs": 5}, "further outputs"),
        ("BatchNormalization", [X, *[X[0]] * 4], 7, {"spatial": 0}, "no `spatial`"),
        ("Erf", [np.array([1])], 9, {}, "cannot be i64"),
        ("Gelu", [X], 13, {}, "no such operator"),
    ],
)
def test_a_node_that_cannot_be_raised_is_named(regraft, tmp_path, op, inputs, opset, attributes, reason):
    onnx.save(one_node(op, inputs, opset, **attributes)[0], tmp_path / "m.onnx")
    said = regraft("run", "--opset", 21, tmp_path / "m.onnx", "-o", tmp_path / "out.onnx", code=1).stderr
    assert f"the {op} node `the_node` cannot be raised to opset 21" in said
    assert reason in said
    assert not (tmp_path / "out.onnx").exists()


def test_graphs_for_training_are_not_left_behind(regraft, tmp_path):
    model, _ = one_node("Neg", [X], 13)
    model.training_info.add().algorithm.name = "step"
    assert "graphs for training" in rewrite_all(regraft, tmp_path, {"m": model}, "--opset", 21)[0]["m"]


def test_raising_does_not_change_what_rules_match(regraft, tmp_path):
    (tmp_path / "plain.rules").write_text("rule mul_one: Mul(x, 1) => x")
    (tmp_path / "later.rules").write_text("use onnx")
    plain, later = ["-r", tmp_path / "plain.rules"], ["-r", tmp_path / "later.rules"]
    graph = ["-e", "use onnx 17", "-e", "Neg(Mul(1.0, x: f32[3]))"]
    for raising in [], ["--opset", 18]:
        assert regraft("run", *plain, *graph, *raising).stdout == "Neg(Mul(1.0, x))\n"
        assert regraft("run", *plain, *later, *graph, *raising).stdout == "Neg(x)\n"
    assert "no opset to raise" in regraft("run", *plain, "-e", "Neg(x)", "--opset", 18, code=1).stderr


def test_the_summary_says_what_the_opset_held_back(regraft, tmp_path):
    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 15]> '
        "g (float[N] x) => (float[N] y) { s = Softplus(x) t = Tanh(s) y = Mul(x, t) }"
    )
    onnx.save(model, tmp_path / "m.onnx")
    run = ["run", tmp_path / "m.onnx", "-o", tmp_path / "out.onnx"]
    assert "the rule `mish` needs opset 18; --opset" in regraft(*run).stderr
    assert "needs opset" not in regraft(*run, "--opset", 18).stderr
    assert [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node] == ["Mish"]
    assert "never lowered" in regraft(*run, "--opset", 13).stderr
    assert "a version from 1 to" in regraft(*run, "--opset", 99, code=2).stderr


@pytest.mark.parametrize(
    ("rest", "note"),
    [
        ("if opset() >= 15 => x", "`mine` needs opset 15"),
        ("if opset() >= 15 => Mish(x)", "`mine` needs opset 18"),
        ("if opset() >= 19 => Mish(x)", "`mine` needs opset 19"),
        ("if opset() >= 15 and rank(x) == 2 => x", None),
        ("if opset() < 12 => x", None),
    ],
)
def test_the_summary_names_rules_whose_condition_asks_for_an_opset(regraft, tmp_path, rest, note):
    (tmp_path / "my.rules").write_text(f"use onnx\nrule mine: Relu(x) {rest}")
    onnx.save(one_node("Relu", [X], 13)[0], tmp_path / "m.onnx")
    said = regraft("run", "-r", "my.rules", "m.onnx", "-o", "out.onnx", cwd=tmp_path).stderr
    assert note in said if note else "needs opset" not in said
    assert [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node] == ["Relu"]
