"""`--verify` computes the operators of com.microsoft as ONNX Runtime does."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import helper, numpy_helper

TOKENS = (2, 3, 4)
KEYS = (2, 5, 4)
FLAGS = np.array([[1, 1, 1, 0, 0], [1, 0, 1, 1, 1]], np.int32)
PAST = (2, 2, 2, 2)
HIDING = np.where(FLAGS, 0, -np.inf).astype(np.float32).reshape(2, 1, 1, 5).repeat(3, axis=2)
POSITIONS = np.array([[4, 0, 2], [1, 1, 3]])
BYTES = np.arange(24, dtype=np.uint8).reshape(TOKENS)
WEIGHT = np.arange(-4, 4, dtype=np.int8).reshape(4, 2)
TABLES = [(9, 8), (9, 8)]


def grouped(batch, tokens, room, lasts, *more, **attributes):
    """Four heads of queries and two of keys, with a past that has `room` for so many tokens."""
    fresh, past = (batch, tokens, 32), None if room is None else (batch, 2, room, 16)
    lengths = [np.array(lasts, np.int32), np.array(max(lasts) + 1, np.int32)]
    inputs = [(batch, tokens, 64), fresh, fresh, past, past, *lengths, *more]
    return "GroupQueryAttention", inputs, {"num_heads": 4, "kv_num_heads": 2, "outputs": 3, **attributes}


# Inputs are shapes to fill at random, arrays, or None. `outputs` is no attribute, but their number.
NODES = [
    ("Gelu", [TOKENS], {}),
    ("BiasGelu", [TOKENS, (4,)], {}),
    ("FastGelu", [TOKENS, (4,)], {}),
    ("QuickGelu", [TOKENS], {}),
    ("QuickGelu", [TOKENS], {"alpha": 1.0}),
    ("FusedMatMul", [TOKENS, KEYS], {"transB": 1, "alpha": 0.5}),
    ("FusedMatMul", [TOKENS, (3, 2)], {"transA": 1}),
    ("FusedGemm", [(3, 4), (2, 4), (2,)], {"transB": 1, "activation": "Tanh"}),
    ("FusedGemm", [(3, 4), (4, 2)], {"activation": "LeakyRelu", "activation_alpha": 0.2}),
    ("FusedConv", [(2, 2, 6), (3, 2, 2)], {"strides": [2], "activation": "Clip", "activation_params": [-0.5, 0.5]}),
    ("FusedConv", [(1, 2, 3, 3), (2, 2, 1, 1), (2,), (1, 2, 3, 3)], {"activation": "Relu"}),
    ("FusedConv", [(1, 2, 4), (2, 2, 1)], {"activation": "HardSigmoid", "activation_params": [0.2, 0.4]}),
    ("SkipLayerNormalization", [TOKENS, TOKENS, (4,), (4,), (4,)], {"epsilon": 0.1}),
    ("SkipLayerNormalization", [TOKENS, (1, 3, 4), (4,)], {}),
    ("SkipSimplifiedLayerNormalization", [TOKENS, TOKENS, (4,), (4,)], {"epsilon": 0.1}),
    ("MultiHeadAttention", [TOKENS, KEYS, (2, 5, 6), (14,)], {"num_heads": 2}),
    ("MultiHeadAttention", [TOKENS, KEYS, KEYS, None, FLAGS], {"num_heads": 2, "mask_filter_value": -2.0}),
    ("MultiHeadAttention", [TOKENS, KEYS, KEYS, None, np.array([2, 5], np.int32)], {"num_heads": 1}),
    ("MultiHeadAttention", [TOKENS, KEYS, KEYS, None, None, (1, 2, 3, 5)], {"num_heads": 2, "scale": 0.3}),
    ("MultiHeadAttention", [TOKENS, TOKENS, TOKENS], {"num_heads": 2, "unidirectional": 1}),
    ("Attention", [KEYS, (4, 12), (12,), FLAGS], {"num_heads": 2}),
    ("Attention", [TOKENS, (4, 10), (10,), None, None, (2, 2, 3, 3)], {"num_heads": 2, "qkv_hidden_sizes": [2, 2, 6]}),
    ("SimplifiedLayerNormalization", [TOKENS, (4,)], {"epsilon": 0.1, "outputs": 2}),
    ("SimplifiedLayerNormalization", [TOKENS, (3, 4)], {"axis": 1}),
    ("SkipLayerNormalization", [TOKENS, TOKENS, (4,), None, (4,)], {"outputs": 4}),
    ("SkipSimplifiedLayerNormalization", [TOKENS, (3, 4), (4,), (4,)], {"outputs": 4}),
    ("MatMulIntegerToFloat", [BYTES, WEIGHT, (), (2,), np.array(7, np.uint8), np.array([1, -2], np.int8), (2,)], {}),
    ("DynamicQuantizeMatMul", [TOKENS, WEIGHT, (), None, (2,)], {}),
    ("MultiHeadAttention", [TOKENS, KEYS, KEYS, None, None, HIDING], {"num_heads": 2}),
    ("MultiHeadAttention", [TOKENS, KEYS, (2, 5, 6), (14,)], {"num_heads": 2, "outputs": 3}),
    ("MultiHeadAttention", [TOKENS, (2, 2, 5, 2), (2, 2, 5, 2), (12,), FLAGS], {"num_heads": 2}),
    ("MultiHeadAttention", [*[TOKENS] * 3, (12,), FLAGS, (2, 1, 3, 5), PAST, PAST], {"num_heads": 2, "outputs": 3}),
    (
        "MultiHeadAttention",
        [*[TOKENS] * 3, *[None] * 3, PAST, PAST],
        {"num_heads": 2, "unidirectional": 1, "outputs": 3},
    ),
    ("MultiHeadAttention", [*[TOKENS] * 3, *[None] * 3, *[(2, 2, 0, 2)] * 2], {"num_heads": 2, "outputs": 3}),
    ("RotaryEmbedding", [(2, 3, 8), POSITIONS, (5, 2), (5, 2)], {}),
    ("RotaryEmbedding", [(2, 2, 3, 4), np.array([2]), (5, 2), (5, 2)], {"interleaved": 1}),
    ("RotaryEmbedding", [(2, 3, 12), POSITIONS, (5, 2), (5, 2)], {"num_heads": 2, "rotary_embedding_dim": 4}),
    ("RotaryEmbedding", [(2, 2, 3, 6), POSITIONS, (5, 2), (5, 2)], {"num_heads": 2, "rotary_embedding_dim": 4}),
    grouped(2, 3, None, [2, 2], scale=0.3),
    grouped(2, 3, 0, [2, 2], causal=0),
    grouped(1, 3, 2, [4], softcap=0.5),
    grouped(2, 1, 4, [4, 2], *TABLES, do_rotary=1),
    grouped(1, 2, 6, [3], *TABLES, do_rotary=1, rotary_interleaved=1),
    grouped(1, 3, 2, [4], *TABLES, POSITIONS[:1], do_rotary=1),
    grouped(2, 3, None, [2, 2], *TABLES, POSITIONS, do_rotary=1),
    grouped(1, 3, 2, [4], local_window_size=2, smooth_softmax=1),
    grouped(1, 3, 2, [4], None, None, None, (1, 1, 3, 5), (4,), softcap=0.5),
    grouped(2, 1, 4, [4, 2], None, None, None, (2, 4, 1, 5)),
    (
        "GroupQueryAttention",
        [(1, 3, 32), *[None] * 4, np.array([2], np.int32), np.array(3, np.int32)],
        {"num_heads": 2, "kv_num_heads": 1, "outputs": 3},
    ),
]


def constant_model(op, inputs, outputs=1, **attributes):
    """One node, all of whose inputs are initializers. The model's one output has the elements of all the node's."""
    random = np.random.default_rng(0)
    arrays = [random.uniform(-1, 1, each).astype(np.float32) if isinstance(each, tuple) else each for each in inputs]
    names = ["" if array is None else f"in{i}" for i, array in enumerate(arrays)]
    results = [f"out{i}" for i in range(outputs)]
    domain = "" if op == "SimplifiedLayerNormalization" else "com.microsoft"
    graph = helper.make_graph(
        [
            helper.make_node(op, names, results, domain=domain, **attributes),
            *(helper.make_node("Flatten", [name], [f"flat_{name}"], axis=0) for name in results),
            helper.make_node("Concat", [f"flat_{name}" for name in results], ["y"], axis=1),
        ],
        "g",
        [],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for array, name in zip(arrays, names, strict=True) if name],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


@pytest.mark.parametrize(("op", "inputs", "attributes"), NODES)
def test_the_result_is_the_runtimes(regraft, tmp_path, op, inputs, attributes):
    model = constant_model(op, inputs, **attributes)
    onnx.save(model, tmp_path / "in.onnx")
    (result,) = ort.InferenceSession(model.SerializeToString()).run(None, {})
    further = "".join(f"Flatten($f(_..., ..).{i}, ..), " for i in range(1, attributes.get("outputs", 1)))

    def replace_by(array, code):
        constant = f"tensor(f32{list(array.shape)}, {array.ravel().tolist()})"
        rule = f"rule known(approximate=1e-5): Concat(Flatten($f(_..., ..), ..), {further}..) => {constant}"
        (tmp_path / "my.rules").write_text(f"use onnx\n{rule}")
        return regraft("run", "-r", "my.rules", "in.onnx", "-o", "out.onnx", "--verify", code=code, cwd=tmp_path).stderr

    assert "verified 1 of 1 rewrite" in replace_by(result, 0)
    result.flat[-1] += 0.01
    assert "`known` changes a result" in replace_by(result, 1)


ATTENTION = """
use onnx
use com.microsoft 1
pattern heads(x) = Transpose(Reshape(x, shape=[0, 0, 12, 32]), perm=[0, 2, 1, 3])
rule fuse:
    Reshape(Transpose(MatMul(Softmax(Mul(MatMul(heads(q), Transpose(heads(k), perm=[0, 1, 3, 2])), const s)), heads(v)),
                      perm=[0, 2, 1, 3]), shape=[0, 0, 384])
    => com.microsoft::MultiHeadAttention({})
"""

EXPORTED = """
use onnx 18
graph g(x: f32[N, T, 384], y: f32[N, T, 384], z: f32[N, T, 384]) {
  q = Transpose(Reshape(x, [0, 0, 12, 32]), perm=[0, 2, 1, 3])
  k = Transpose(Reshape(y, [0, 0, 12, 32]), perm=[0, 2, 1, 3])
  v = Transpose(Reshape(z, [0, 0, 12, 32]), perm=[0, 2, 1, 3])
  weights = Softmax(Mul(MatMul(q, Transpose(k, perm=[0, 1, 3, 2])), 0.125))
  return Reshape(Transpose(MatMul(weights, v), perm=[0, 2, 1, 3]), [0, 0, 384])
}
"""


def test_a_fused_attention_is_verified(verify):
    right = "q, k, v, num_heads=12, scale=uniform(s)"
    said = verify(ATTENTION.format(right), EXPORTED, "--trust-shapes")
    assert said == "verified 1 of 1 rewrite, assuming that the declared shapes hold\n"
    for wrong in ["q, k, v, num_heads=12", right.replace("12", "6"), right.replace("q, k", "k, q")]:
        assert "`fuse` changes a result" in verify(ATTENTION.format(wrong), EXPORTED, "--trust-shapes", code=1)
