"""The rule set `search`, beside the default pipeline."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest
from search_models import channels_last, low_rank_adapters


def operators_after(regraft, folder, model, rules):
    onnx.save(model, folder / "in.onnx")
    regraft("run", "-r", rules, "in.onnx", "-o", "out.onnx", cwd=folder)
    shape = [size.dim_value for size in model.graph.input[0].type.tensor_type.shape.dim]
    feed = {"x": np.random.default_rng(0).standard_normal(shape).astype(np.float32)}
    before, after = (onnxruntime.InferenceSession(folder / name).run(None, feed)[0] for name in ("in.onnx", "out.onnx"))
    np.testing.assert_allclose(after, before, atol=1e-4 * np.abs(before).max())
    return Counter(node.op_type for node in onnx.load(folder / "out.onnx").graph.node)


def test_adapters_join_their_weights(regraft, tmp_path):
    """At this width, the product of an adapter's two factors is too large to be folded."""
    default, found = (operators_after(regraft, tmp_path, low_rank_adapters(384), rules) for rules in ("onnx", "search"))
    assert found == {"MatMul": 3, "Add": 1, "Relu": 3}
    assert default["MatMul"] >= 8


def test_a_channels_last_network_keeps_only_the_transposes_at_its_ends(regraft, tmp_path):
    default, found = (operators_after(regraft, tmp_path, channels_last(4, 8), rules) for rules in ("onnx", "search"))
    assert found["Transpose"] == 2 < default["Transpose"]
    assert found.total() < default.total()


@pytest.mark.parametrize("name", ["convnext", "swin"])
def test_a_model_stays_the_same(regraft, shared, same, tmp_path, name):
    model = shared / f"onnx/models/{name}.onnx"
    regraft("run", "-r", "search", model, "-o", tmp_path / "out.onnx")
    same.Reference(model).check(tmp_path / "out.onnx")


def test_rounding_in_a_long_sum_is_no_fault_of_a_rule(regraft, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]> g (float[N, 256] x) => (float[N, 256] y) {
            base = MatMul(x, w)  xa = MatMul(x, a)  xab = MatMul(xa, b)  xc = MatMul(x, c)  xcd = MatMul(xc, d)
            adapters = Add(xab, xcd)  y = Add(base, adapters)
        }""")
    random = np.random.default_rng(2)
    for name, shape in {"w": (256, 256), "a": (256, 8), "b": (8, 256), "c": (256, 8), "d": (8, 256)}.items():
        weight = random.standard_normal(shape).astype(np.float32) / 20
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    onnx.save(model, tmp_path / "in.onnx")
    done = regraft("run", "-r", "search", "in.onnx", "-o", "out.onnx", "--verify", cwd=tmp_path)
    assert "verified" in done.stderr
