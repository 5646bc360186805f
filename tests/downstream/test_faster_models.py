"""What makes a model faster leaves its results as they were, whatever the sizes and masks of its inputs."""

from collections import Counter
from functools import partial

import decoders
import exports
import numpy as np
import onnx
import onnxruntime as ort
import pytest
from exports import HEADS, LAYERS, TOKENS, WIDTH, signal_encoder, text_encoder
from newer_exports import CACHES, HEAD, SHARED_HEADS, cached_decoder, classifier, vocoder
from onnxruntime.transformers import optimizer

pytestmark = pytest.mark.python_bound

BACK_END = ["-r", "backends/onnxruntime"]
TRANSFORMERS = {
    "a multiplied mask": partial(text_encoder, opset=14),
    "an expanded mask": partial(
        text_encoder, scores=exports.scores_with_a_computed_scale, masking=exports.expanded_mask
    ),
    "no mask": partial(signal_encoder, scores=exports.scores_of_scaled_queries),
    "a position bias": decoders.cross_decoder,
    "a mask from a table": decoders.joint_decoder,
    "sines from a table": decoders.rotary_decoder,
    "a causal mask": decoders.speech_decoder,
    "a classifier": classifier,
    "an infinite mask": partial(classifier, fill=-np.inf),
    "a flattened batch": partial(classifier, flattens=True),
    "a cache": cached_decoder,
}
# Rows of a mask. They are padded on either side or hide everything; one has one token.
MASKS = [[[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0]], [[1]], [[1, 1, 1]]]


def feed(mask, seen=0):
    random, (batch, total) = np.random.default_rng(0), np.shape(mask)
    floats = dict.fromkeys(("signal", "encoded"), (batch, total, WIDTH)) | {"sound": (batch, 32, total)}
    floats |= {f"past_{name}": (batch, SHARED_HEADS, seen, HEAD) for name in CACHES}
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in floats.items()} | {
        "attention_mask": np.array(mask),
        "input_ids": random.integers(TOKENS, size=(batch, total - seen)),
        "token_type_ids": np.zeros((batch, total), np.int64),
        "position_ids": np.array([range(total)] * batch),
    }


def feeds_for(name):
    feeds = [feed(mask) for mask in MASKS]
    if name == "a causal mask":  # its encoder's output is broadcast over the tokens
        return [each | {"encoded": each["encoded"][:1]} for each in feeds]
    if name == "a cache":
        lone_past = {f"past_{name}": np.zeros((1, SHARED_HEADS, 0, HEAD), np.float32) for name in CACHES}
        return [*feeds, feed(MASKS[0], seen=4), feed(MASKS[0], seen=2), feeds[0] | lone_past]
    if name == "a multiplied mask":  # one text under several masks, and one mask for all texts and places
        one_text = {name: feeds[0][name][:1] for name in ("input_ids", "token_type_ids")}
        return [*feeds, feeds[0] | one_text, feeds[0] | {"attention_mask": np.array([[1]])}]
    return feeds


def assert_same(before, after, feeds):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    old, new = (ort.InferenceSession(path, options) for path in (before, after))
    for given in feeds:
        inputs = {each.name: given[each.name] for each in old.get_inputs()}
        for want, got in zip(old.run(None, inputs), new.run(None, inputs), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-4 * np.abs(want).max(initial=0), strict=True)


@pytest.fixture
def rewrite(regraft, tmp_path):
    def run(source, *flags):
        target = source.with_name(f"{source.stem}_.onnx")
        regraft("run", source, "-o", target, *flags)
        return target

    return run


def operators(path):
    return Counter(node.op_type for node in onnx.load(path).graph.node)


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_every_attention_is_fused(rewrite, tmp_path, name):
    before = TRANSFORMERS[name](tmp_path / "in.onnx")
    tidied = rewrite(before).rename(tmp_path / "tidied.onnx")
    assert_same(before, tidied, feeds_for(name))
    for source, flags, fused in (
        (before, BACK_END, "Attention"),
        (tidied, BACK_END, "Attention"),
        (before, [*BACK_END, "--set", "transformer_opset=20"], "MultiHeadAttention"),
        (before, ["--opset", "23", "--pipeline", "compact"], "Attention"),
    ):
        after = rewrite(source, *flags)
        assert (operators(after)[fused], operators(after)["Softmax"]) == (LAYERS, 0)
        assert_same(before, after, feeds_for(name))


def test_a_decoder_keeps_no_loose_parts(rewrite, tmp_path):
    after = rewrite(cached_decoder(tmp_path / "in.onnx"), *BACK_END)
    found = operators(after)
    assert found["RotaryEmbedding"] == 2 * LAYERS and found["RMSNormalization"] >= 2 * LAYERS and not found["Transpose"]
    attentions = [node for node in onnx.load(after).graph.node if node.op_type == "Attention"]
    assert [name for node in attentions for name in node.output[1:]] == [f"present_{name}" for name in CACHES]


def test_shared_heads_are_not_copied_by_default(rewrite, tmp_path):
    before = cached_decoder(tmp_path / "in.onnx")
    assert operators(before)["Expand"] == 2 * LAYERS and operators(rewrite(before))["Expand"] <= 1


def test_a_classifier_computes_its_last_layer_for_one_token(rewrite, tmp_path):
    before = classifier(tmp_path / "in.onnx")
    model = onnx.shape_inference.infer_shapes(onnx.load(rewrite(before)))
    ranks = {value.name: len(value.type.tensor_type.shape.dim) for value in model.graph.value_info}
    layers = [node for node in model.graph.node if node.op_type == "MatMul"]
    assert [ranks[node.output[0]] for node in layers[-3:]] == [2, 2, 2]
    assert [node.name for node in layers] == [
        node.name for node in onnx.load(before).graph.node if node.op_type == "MatMul"
    ]


def test_a_pick_climbs_a_deep_model(regraft, tmp_path):
    e = exports.Export(opset=13)
    x = exports.linear(e, e.input("signal", onnx.TensorProto.FLOAT, "batch", "length", WIDTH))
    for _ in range(9):
        x = e.Add(x, e.Tanh(x))
    for _ in range(100):
        x = e.Add(x, exports.feed_forward(e, exports.layer_norm(e, x)))
    before = e.save(tmp_path / "in.onnx", e.Gather(x, 0, axis=1), "batch", WIDTH)
    assert "warning" not in regraft("run", before, "-o", tmp_path / "out.onnx").stderr
    assert [node.input[0] for node in onnx.load(tmp_path / "out.onnx").graph.node if node.op_type == "Gather"] == [
        "signal"
    ]


def test_a_second_run_adds_nothing(rewrite, tmp_path):
    once = rewrite(classifier(tmp_path / "in.onnx"), *BACK_END)
    assert operators(rewrite(once, *BACK_END)).total() <= operators(once).total()


@pytest.mark.parametrize("flags", [[], BACK_END])
def test_a_vocoder_convolves_images(rewrite, tmp_path, flags):
    before = vocoder(tmp_path / "in.onnx")
    after = rewrite(before, *flags)
    kernels = [tensor.dims for tensor in onnx.load(after).graph.initializer if len(tensor.dims) > 2]
    assert sum(len(dims) == 3 for dims in kernels) == operators(after)["ConvTranspose"] == (0 if flags else 2)
    assert_same(before, after, [*feeds_for("a vocoder"), {"sound": np.zeros((0, 32, 3), np.float32)}])


def test_a_vocoders_convolutions_keep_their_names(rewrite, tmp_path):
    def names(path):
        return [node.name for node in onnx.load(path).graph.node if node.op_type == "Conv"]

    before = vocoder(tmp_path / "in.onnx")
    assert names(rewrite(before)) == names(before)


def test_the_runtimes_own_fusions_pass_through(rewrite, tmp_path):
    tool = optimizer.optimize_by_fusion(onnx.load(text_encoder(tmp_path / "in.onnx")), "bert", HEADS, WIDTH)
    tool.save_model_to_file(str(tmp_path / "fused.onnx"))
    before, after = tmp_path / "fused.onnx", rewrite(tmp_path / "fused.onnx", *BACK_END)
    assert operators(after)["Attention"] == LAYERS
    assert_same(before, after, [feed(MASKS[2])])
