"""ONNX Runtime's optimiser of transformers does as well after the default pipeline as before it."""

from collections import Counter
from functools import partial

import decoders
import diffusion
import exports
import numpy as np
import onnx
import onnxruntime as ort
import pytest
from exports import signal_encoder, text_encoder
from onnxruntime.transformers import optimizer

MODELS = {
    "divided scores": ("bert", text_encoder),
    "spelled-out norms": ("bert", partial(text_encoder, opset=14)),
    "before training": ("bert", partial(text_encoder, opset=14, trained=False)),
    "a computed scale": (
        "bert",
        partial(text_encoder, scores=exports.scores_with_a_computed_scale, masking=exports.expanded_mask),
    ),
    "no mask": ("vit", partial(signal_encoder, scores=exports.divided_scores)),
    "scaled queries": ("bart", partial(signal_encoder, scores=exports.scores_of_scaled_queries)),
}
# Those whose fusers read more of the sizes, with what the optimiser must find in each.
FUSSIER_MODELS = {
    "a position bias": ("t5", decoders.cross_decoder, {"MultiHeadAttention": 2}),
    "a mask from a table": ("gpt2", decoders.joint_decoder, {"Attention": 2, "FastGelu": 2}),
    "rotary embeddings": ("gpt_neox", decoders.rotary_decoder, {"RotaryEmbedding": 4}),
    "an expanded mask": ("bart", decoders.speech_decoder, {"Attention": 2}),
    "a Gelu by Tanh": ("gpt2", decoders.flat_layers, {"FastGelu": 2}),
    "a Gelu between Gemms": ("gpt2", partial(decoders.flat_layers, spelled_out=False), {"SkipLayerNormalization": 1}),
    "diffusion": ("unet", diffusion.denoiser, {"GroupNorm": 2, "BiasSplitGelu": 1}),
}
FEED = {
    "position_ids": np.array([range(7)] * 2),
    "encoded": np.random.default_rng(1).normal(size=(2, 7, exports.WIDTH)),
    "image": np.random.default_rng(2).normal(size=(2, exports.WIDTH, 3, 2)),
    "input_ids": np.arange(14).reshape(2, 7),
    "attention_mask": np.array([[1] * 7, [1] * 4 + [0] * 3]),
    "token_type_ids": np.array([[0] * 3 + [1] * 4] * 2),
    "signal": np.random.default_rng(0).normal(size=(2, 7, exports.WIDTH)),
}
DTYPES = {"tensor(float)": np.float32, "tensor(int32)": np.int32, "tensor(int64)": np.int64}


def result(model):
    session = ort.InferenceSession(model.SerializeToString())
    return session.run(None, {each.name: FEED[each.name].astype(DTYPES[each.type]) for each in session.get_inputs()})[0]


def fused(path, kind, *sizes):
    """The two steps of `optimize_model`, which itself needs PyTorch."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path.with_name("basic.onnx"))
    if optimizer.MODEL_TYPES[kind][2] and kind != "unet":  # ONNX Runtime's scripts for diffusion skip this step too
        ort.InferenceSession(path, options, disabled_optimizers=["ConstantSharing"])
        path = options.optimized_model_filepath
    tool = optimizer.optimize_by_fusion(onnx.load(path), kind, *sizes)
    tool.topological_sort()
    return tool.model


def fusions(model):
    counts = Counter(node.op_type for node in model.graph.node)
    return {name: counts[name] for name in ("Attention", "EmbedLayerNormalization", "SkipLayerNormalization")}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.python_bound
def test_as_much_is_fused_and_rightly(regraft, tmp_path, name):
    kind, write = MODELS[name]
    before, after = write(tmp_path / "in.onnx"), tmp_path / "out.onnx"
    regraft("run", before, "-o", after)
    assert len(onnx.load(after).graph.node) < 0.7 * len(onnx.load(before).graph.node)
    wanted, found = fusions(fused(before, kind)), fused(after, kind)
    assert wanted["Attention"] == exports.LAYERS
    assert fusions(found) == wanted
    np.testing.assert_allclose(result(found), result(onnx.load(before)), atol=1e-4)


@pytest.mark.python_bound
def test_embeddings_are_fused_at_fixed_sizes_too(regraft, tmp_path):
    before, after = text_encoder(tmp_path / "in.onnx"), tmp_path / "out.onnx"
    regraft("run", before, "-o", after, "--dim", "batch=2", "--dim", "length=7")
    tool = optimizer.optimize_by_fusion(onnx.load(after), "bert", exports.HEADS, exports.WIDTH)
    assert fusions(tool.model)["EmbedLayerNormalization"] == 1


@pytest.mark.parametrize("name", FUSSIER_MODELS)
@pytest.mark.python_bound
def test_fusers_that_read_sizes_find_them(regraft, tmp_path, name):
    kind, write, wanted = FUSSIER_MODELS[name]
    before, after, again = write(tmp_path / "in.onnx"), tmp_path / "out.onnx", tmp_path / "again.onnx"
    regraft("run", before, "-o", after)
    regraft("run", after, "-o", again)
    assert again.read_bytes() == after.read_bytes()
    assert len(onnx.load(after).graph.node) < len(onnx.load(before).graph.node)
    np.testing.assert_allclose(result(onnx.load(after)), result(onnx.load(before)), atol=1e-4)
    old, new = (fused(path, kind, exports.HEADS, exports.WIDTH).graph.node for path in (before, after))
    old, new = (Counter(node.op_type for node in nodes if node.domain) for nodes in (old, new))
    assert old >= Counter(wanted)
    assert new >= old


def test_a_second_run_changes_nothing(regraft, tmp_path):
    once, twice = tmp_path / "once.onnx", tmp_path / "twice.onnx"
    regraft("run", MODELS["a computed scale"][1](tmp_path / "in.onnx"), "-o", once)
    regraft("run", once, "-o", twice)
    assert twice.read_bytes() == once.read_bytes()


def test_compact_rewrites_an_attention_too(regraft, tmp_path):
    before, after = text_encoder(tmp_path / "in.onnx"), tmp_path / "out.onnx"
    regraft("run", before, "-o", after, "--pipeline", "compact")
    operators = [node.op_type for node in onnx.load(after).graph.node]
    assert operators.count("Split") == exports.LAYERS
    assert operators.count("MatMul") + operators.count("Gemm") == 6 * exports.LAYERS
    np.testing.assert_allclose(result(onnx.load(after)), result(onnx.load(before)), atol=1e-4)
