"""Quantised models under ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from small_models import compiled, normal, operators_of, results, save, weights_of

PRODUCTS = """(T[N, 5, 16] x, T[N, 16] m, T[N, 4, 6, 6] image) => (
    T[N, 5, 8] batched, T[N, 5] dots, T[N, 8, 16] left, T[N, 8] flipped, T[N, 8] twice, T[N, 6, 3, 3] filtered
) {
    batched = MatMul(x, columns)
    dots = MatMul(x, vector)
    left = MatMul(narrow, x)
    flipped = Gemm<transB = 1, alpha = 0.5, beta = 2.0>(m, rows, bias)
    twice = MatMul(m, columns)
    filtered = Conv<group = 2, strides = [2, 2], pads = [1, 1, 1, 1]>(image, kernel, shift)
}"""
SPREAD = np.array([1, 10, 0.1, 0, 1, 0.01, 3, 1])  # of the output channels; one is all zeros
CHANNEL_AXES = {"batched": 2, "left": 1, "flipped": 1, "twice": 1, "filtered": 1, "dots": None}


def products(folder, opset, dtype):
    weights = {
        "columns": normal(16, 8) * SPREAD,
        "vector": normal(16),
        "narrow": normal(8, 5) * SPREAD[:, None],
        "rows": normal(8, 16) * SPREAD[:, None],
        "bias": SPREAD,
        "kernel": normal(6, 2, 3, 3) * SPREAD[:6, None, None, None],
        "shift": SPREAD[:6],
    }
    text = PRODUCTS.replace("T[", "float[" if dtype == np.float32 else "float16[")
    feed = {"x": normal(9, 5, 16), "m": normal(9, 16), "image": normal(9, 4, 6, 6)}
    path = save(folder, text, {name: value.astype(dtype) for name, value in weights.items()}, opset)
    return path, {name: value.astype(dtype) for name, value in feed.items()}


@pytest.mark.parametrize("dynamic", ["false", "true"])
@pytest.mark.parametrize(
    ("opset", "dtype", "per_channel"),
    [(11, np.float32, True), (13, np.float32, True), (13, np.float32, False), (21, np.float16, True)],
)
def test_each_channel_keeps_its_digits(regraft, tmp_path, opset, dtype, per_channel, dynamic):
    before, feed = products(tmp_path, opset, dtype)
    options = {"quantize": "true", "dynamic": dynamic, "per_channel": str(per_channel).lower()}
    after = compiled(regraft, before, tmp_path / "out.onnx", **options)
    stored = weights_of(after).values()
    assert sorted(value.size for value in stored if value.size >= 16) == [16, 40, 108, 128, 128]
    assert all(value.dtype in (np.int8, np.uint8) for value in stored if value.size >= 16)
    assert ({"MatMulInteger", "ConvInteger"} <= set(operators_of(after))) == (dynamic == "true")
    wanted = results(before, feed)
    for name, found in results(after, feed).items():
        assert found.dtype == dtype
        others = tuple(axis for axis in range(found.ndim) if not per_channel or axis != CHANNEL_AXES[name])
        assert np.all(np.abs(found - wanted[name]).max(others) <= 0.03 * np.abs(wanted[name]).max(others)), name


@pytest.mark.parametrize(
    ("options", "dtype", "zero", "largest"),
    [
        ({}, np.int8, 0, 64),
        ({"reduce_range": "false"}, np.uint8, 128, 127),
        ({"per_channel": "false"}, np.uint8, 128, 127),
        ({"per_channel": "false", "reduce_range": "true"}, np.int8, 0, 64),
    ],
)
def test_integer_products_cannot_saturate(regraft, tmp_path, options, dtype, zero, largest):
    """x86 without VNNI adds two products of uint8 and int8 in 16 bits."""
    before, feed = products(tmp_path, 13, np.float32)
    after = compiled(regraft, before, tmp_path / "out.onnx", dynamic="true", **options)
    nodes = [node for node in onnx.load(after).graph.node if node.op_type.endswith("Integer")]
    codes = [weights_of(after)[node.input[1]] for node in nodes]
    assert [(weight.dtype, np.abs(weight.astype(int) - zero).max()) for weight in codes] == [(dtype, largest)] * 5
    wanted = results(before, feed)
    for name, found in ort_results(after, feed).items():
        np.testing.assert_allclose(found, wanted[name], atol=0.03 * np.abs(wanted[name]).max())


def ort_results(path, feed):
    """With the runtime's own optimisations, which fuse the integer products."""
    session = ort.InferenceSession(path)
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, feed), strict=True))


def test_other_readers_and_weights_that_are_not_finite_keep_their_floats(regraft, tmp_path):
    text = """(int64[N] ids, float[N, 4] x) => (float[N, 4] rows, float[N, 4] tied, float[N, 4] wild) {
        rows = Gather(table, ids)
        tied = MatMul(x, table)
        wild = MatMul(rows, broken)
    }"""
    before = save(tmp_path, text, {"table": normal(4, 4), "broken": np.where(np.eye(4), np.nan, normal(4, 4))})
    after = compiled(regraft, before, tmp_path / "out.onnx", quantize="true")
    assert operators_of(after).count("DequantizeLinear") == 1
    np.testing.assert_equal({name: weights_of(after)[name] for name in ("table", "broken")}, weights_of(before))


def test_a_second_run_changes_nothing(regraft, tmp_path):
    once = compiled(regraft, products(tmp_path, 11, np.float32)[0], tmp_path / "once.onnx", quantize="true")
    assert compiled(regraft, once, tmp_path / "twice.onnx", quantize="true").read_bytes() == once.read_bytes()


def test_only_frozen_weights_are_quantised_beside_gradients(regraft, tmp_path):
    text = "(float[N, 4] x) => (float[N, 4] y) { h = MatMul(x, trained) t = Tanh(h) y = MatMul(t, frozen) }"
    before = save(tmp_path, text, {"trained": normal(4, 4), "frozen": normal(4, 4, seed=1)})
    exact = compiled(regraft, before, tmp_path / "exact.onnx", loss="y", wrt="trained")
    after = compiled(regraft, before, tmp_path / "out.onnx", loss="y", wrt="trained", quantize="true")
    assert [name for name, value in weights_of(after).items() if value.dtype == "f" and value.size == 16] == ["trained"]
    found, wanted = (results(path, {"x": normal(3, 4)})["grad_trained"] for path in (after, exact))
    np.testing.assert_allclose(found, wanted, atol=0.03 * np.abs(wanted).max())


BRANCHES = """(float[N, 16] x, bool c) => (float[N, 16] y) {
    h = MatMul(x, w)
    y = If<then_branch = yes () => (float[N, 16] a) { a = MatMul(h, w) },
           else_branch = no () => (float[N, 16] b) { r = Relu(h) b = MatMul(r, w) }>(c)
}"""


@pytest.mark.parametrize("per_channel", ["true", "false"])
def test_nested_graphs_load_with_the_runtimes_own_optimisations(regraft, tmp_path, per_channel):
    """Also after the default rules have run on what was quantised."""
    path, once, twice = save(tmp_path, BRANCHES, {"w": normal(16, 16)}, 21), tmp_path / "1.onnx", tmp_path / "2.onnx"
    regraft("run", "-r", "compile", path, "-o", once, "--set", "quantize=true", "--set", f"per_channel={per_channel}")
    regraft("run", once, "-o", twice)
    feed = {"x": normal(3, 16, seed=1), "c": np.array(False)}
    expected = results(path, feed)["y"]
    for model in (once, twice):
        assert {weight.dtype for weight in weights_of(model).values() if weight.ndim == 2} == {np.dtype(np.int8)}
        found = ort.InferenceSession(model).run(None, feed)[0]
        np.testing.assert_allclose(found, expected, atol=0.05 * np.abs(expected).max())
