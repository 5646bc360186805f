"""`--verify` computes the operators of com.microsoft as ONNX Runtime does."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import helper, numpy_helper

TOKENS = (2, 3, 4)
KEYS = (2, 5, 4)
FLAGS = np.array([[1, 1, 1, 0, 0], [1, 0, 1, 1, 1]], np.int32)

# Inputs are shapes to fill at random, arrays, or None.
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
]


def constant_model(op, inputs, attributes):
    """One node, all of whose inputs are initializers."""
    random = np.random.default_rng(0)
    arrays = [random.uniform(-1, 1, each).astype(np.float32) if isinstance(each, tuple) else each for each in inputs]
    names = ["" if array is None else f"in{i}" for i, array in enumerate(arrays)]
    graph = helper.make_graph(
        [helper.make_node(op, names, ["y"], domain="com.microsoft", **attributes)],
        "g",
        [],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for array, name in zip(arrays, names, strict=True) if name],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


@pytest.mark.parametrize(("op", "inputs", "attributes"), NODES)
def test_the_result_is_the_runtimes(regraft, tmp_path, op, inputs, attributes):
    model = constant_model(op, inputs, attributes)
    onnx.save(model, tmp_path / "in.onnx")
    (result,) = ort.InferenceSession(model.SerializeToString()).run(None, {})

    def replace_by(array, code):
        constant = f"tensor(f32{list(array.shape)}, {array.ravel().tolist()})"
        rule = f"rule known(approximate=1e-5): com.microsoft::{op}(_..., ..) => {constant}"
        (tmp_path / "my.rules").write_text(f"use onnx\nuse com.microsoft 1\n{rule}")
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
