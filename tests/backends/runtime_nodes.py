"""Nodes of ONNX Runtime's own operators and of ai.onnx.ml, with the types that inference must find for them.

Inputs and outputs are written as types, whose sizes may be formulas of N, T and P. `-` leaves an input out, and
`=3` after a type gives all its elements.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

DTYPES = {"f32": "float32", "f16": "float16", "f64": "float64", "i8": "int8", "u8": "uint8", "i32": "int32"}
DTYPES |= {"i64": "int64", "bool": "bool", "string": "object"}


class Node(NamedTuple):
    op: str
    inputs: str
    outputs: str
    attributes: dict[str, Any]

    def __str__(self):
        return f"{self.op}({self.inputs})"


def nodes_of(domain):
    return lambda op, inputs, outputs, **attributes: Node(f"{domain}::{op}", inputs, outputs, attributes)


plain, ms, ml = nodes_of(""), nodes_of("com.microsoft"), nodes_of("ai.onnx.ml")

X, Q = "f32[N,T,8]", "f32[] u8[]"
CACHE, LENGTHS = "f32[N,1,P,8]", "i32[N]=P+T-1 i32[]=P+T"
SKIP_OUTPUTS = f"{X} f32[N,T,1] f32[N,T,1] {X}"
STUMP = {
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_featureids": [0, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_values": [0.5, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
}
VECTORS = {"kernel_type": "RBF", "kernel_params": [0.5, 0.0, 3.0]}


def leaves(kind, *ids):
    return {f"{kind}_treeids": [0, 0], f"{kind}_nodeids": [1, 2], f"{kind}_ids": ids, f"{kind}_weights": [0.2, 0.7]}


def machine(classes, **more):
    """A support vector for each class."""
    return VECTORS | {
        "classlabels_ints": list(range(classes)),
        "vectors_per_class": [1] * classes,
        "support_vectors": [0.5] * (2 * classes),
        "coefficients": [0.5] * (classes * (classes - 1)),
        "rho": [0.1] * (classes * (classes - 1) // 2),
        **more,
    }


NODES = [
    ms("Gelu", X, X),
    ms("BiasGelu", f"{X} f32[8]", X),
    ms("FastGelu", f"{X} f32[8]", X),
    ms("QuickGelu", X, X),
    plain("SimplifiedLayerNormalization", f"{X} f32[8]", f"{X} f32[N,T,1]"),
    plain("LayerNormalization", f"{X} f32[8]", f"{X} f32[N,T,1] f32[N,T,1]"),
    ms("SkipLayerNormalization", f"{X} f32[T,8] f32[8] f32[8] f32[8]", SKIP_OUTPUTS),
    ms("SkipSimplifiedLayerNormalization", f"{X} {X} f32[8]", SKIP_OUTPUTS),
    ms("EmbedLayerNormalization", "i32[N,T] - f32[5,8] f32[9,8] - f32[8] f32[8] i32[N,T]", f"{X} i32[N] {X}"),
    ms(
        "QEmbedLayerNormalization",
        "i32[N,T] - u8[5,8] u8[9,8] - u8[8] u8[8] i32[N,T] f32[] f32[] - f32[] f32[] u8[] u8[] - u8[] u8[]",
        f"{X} i32[N]",
    ),
    ms("FusedConv", "f32[N,2,T] f32[3,2,3]", "f32[N,3,T-2]", activation="Relu"),
    ms("FusedGemm", "f32[8,N] f32[3,8]", "f32[N,3]", activation="Relu", transA=1, transB=1),
    ms("FusedMatMul", f"{X} f32[P,8]", "f32[N,T,P]", transB=1),
    ms("FusedMatMul", "f32[8] f32[N,8,P]", "f32[N,P]", transA=1),
    ms("FusedMatMul", "f32[8,N,2,T] f32[P,1,2,8]", "f32[N,2,T,P]", transA=1, transB=1, transBatchA=1, transBatchB=1),
    ms("TransposeMatMul", "f32[N,8,T] f32[8,P]", "f32[N,T,P]", transA=1),
    ms("Attention", f"{X} f32[8,14] f32[14]", "f32[N,T,6]", num_heads=2, qkv_hidden_sizes=[4, 4, 6]),
    ms("Attention", f"{X} f32[8,12] f32[12] - f32[2,N,2,P,2]", "f32[N,T,4] f32[2,N,2,P+T,2]", num_heads=2),
    ms(
        "QAttention",
        "u8[N,T,8] i8[8,12] f32[12] f32[] f32[] - u8[] i8[] f32[2,N,2,P,2]",
        "f32[N,T,4] f32[2,N,2,P+T,2]",
        num_heads=2,
    ),
    ms("MultiHeadAttention", f"{X} f32[N,P,8] f32[N,P,6]", "f32[N,T,6] f32[N,2,P,4] f32[N,2,P,3]", num_heads=2),
    ms("MultiHeadAttention", f"{X} f32[N,2,P,4] f32[N,2,P,4]", X, num_heads=2),
    ms(
        "MultiHeadAttention",
        f"{X} {X} {X} - - - f32[N,2,P,4] f32[N,2,P,4]",
        f"{X} f32[N,2,T+P,4] f32[N,2,T+P,4]",
        num_heads=2,
    ),
    ms(
        "GroupQueryAttention",
        f"f32[N,T,16] {X} {X} {CACHE} {CACHE} {LENGTHS}",
        "f32[N,T,16] f32[N,1,?,8] f32[N,1,?,8]",
        num_heads=2,
        kv_num_heads=1,
    ),
    ms(
        "GroupQueryAttention",
        "f32[N,T,32] - - - - i32[N]=T-1 i32[]=T",
        "f32[N,T,16] f32[N,1,?,8] f32[N,1,?,8]",
        num_heads=2,
        kv_num_heads=1,
    ),
    ms("RotaryEmbedding", f"{X} i64[N,T] f32[9,2] f32[9,2]", X),
    ms("MoE", f"{X} f32[N*T,2] f32[2,16,8] - f32[2,8,8]", X, k=1, activation_type="swiglu", swiglu_fusion=1),
    ms("DynamicQuantizeMatMul", f"{X} i8[8,3] f32[3]", "f32[N,T,3]"),
    ms("MatMulIntegerToFloat", "u8[N,T,8] i8[8,P] f32[] f32[]", "f32[N,T,P]"),
    ms("MatMulNBits", "f32[N,T,16] u8[3,1,8] f32[3,1]", "f32[N,T,3]", K=16, N=3, bits=4, block_size=16),
    ms("MatMulBnb4", "f32[N,T,16] u8[24] f32[3]", "f32[N,T,3]", K=16, N=3, quant_type=1, block_size=16),
    ms("GatherBlockQuantized", "u8[5,16] i64[N,T] f32[5,2]", "f32[N,T,32]", block_size=16),
    ms("GatherBlockQuantized", "u8[5,16] i64[N] f16[5,1]", "f16[N,16]", block_size=16, bits=8),
    ms(
        "DynamicQuantizeLSTM",
        "f32[T,N,8] i8[1,8,12] i8[1,3,12] - - - - - f32[1] i8[1] f32[1] i8[1]",
        "f32[T,1,N,3] f32[1,N,3] f32[1,N,3]",
        hidden_size=3,
    ),
    ms("QuantizeLinear", f"{X} f32[] i8[]", "i8[N,T,8]"),
    ms("DequantizeLinear", f"u8[N,T,8] {Q}", X),
    ms("QGemm", f"u8[N,8] {Q} u8[3,8] {Q}", "f32[N,3]", transB=1),
    ms("QGemm", f"u8[8,N] {Q} u8[8,3] {Q} i32[3] {Q}", "u8[N,3]", transA=1),
    ms("QLinearAdd", f"u8[N,1,8] {Q} u8[T,1] {Q} {Q}", "u8[N,T,8]"),
    ms("QLinearMul", f"u8[8] {Q} u8[N,T,1] {Q} {Q}", "u8[N,T,8]"),
    ms("QLinearWhere", f"bool[N,1,1] u8[T,1] {Q} u8[8] {Q} {Q}", "u8[N,T,8]"),
    ms("QLinearConcat", f"{Q} u8[2,T] {Q} u8[2,P] {Q}", "u8[2,P+T]", axis=-1),
    ms("QLinearLeakyRelu", f"u8[N,T] {Q} {Q}", "u8[N,T]"),
    ms("QLinearSigmoid", f"u8[N,T] {Q} {Q}", "u8[N,T]"),
    ms("QLinearSoftmax", f"u8[N,8] {Q} {Q}", "u8[N,8]", opset=13),
    ms("QLinearConv", f"u8[N,5,7,2] {Q} u8[3,2,3,1] {Q} {Q}", "u8[N,3,7,3]", channels_last=1),
    ms("QLinearAveragePool", f"u8[N,2,5,7] {Q} {Q}", "u8[N,2,3,4]", kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1),
    ms("QLinearAveragePool", f"u8[N,5,7,2] {Q} {Q}", "u8[N,4,5,2]", kernel_shape=[2, 3], channels_last=1),
    ms("QLinearGlobalAveragePool", f"u8[N,2,T,P] {Q} {Q}", "u8[N,2,1,1]"),
    ms("QLinearGlobalAveragePool", f"u8[N,T,P,2] {Q} {Q}", "u8[N,1,1,2]", channels_last=1),
    ms("NhwcMaxPool", "u8[N,5,7,2]", "u8[N,2,3,2]", kernel_shape=[2, 2], strides=[2, 2]),
    ms("CDist", "f32[N,8] f32[P,8]", "f32[N,P]", metric="euclidean"),
    ms("MurmurHash3", "string[N,T]", "i32[N,T]", positive=0),
    ms("Tokenizer", "string[N]", "string", mark=0, mincharnum=1, pad_value="#", separators=[" "]),
    ml("ArrayFeatureExtractor", f"{X} i64[P,2]", "f32[N,T,2*P]"),
    ml("ArrayFeatureExtractor", "string[3] i64[N]", "string[1,N]"),
    ml("FeatureVectorizer", "i64[N,2] i64[N,4]", "f32[N,5]", inputdimensions=[2, 3]),
    ml("Binarizer", "f32[N,T]", "f32[N,T]"),
    ml("Imputer", "i64[N,2]", "i64[N,2]", imputed_value_int64s=[1, 2]),
    ml("Normalizer", "f64[N,T]", "f32[N,T]", norm="L2"),
    ml("Scaler", "i64[N,2]", "f32[N,2]", scale=[1.0, 2.0], offset=[0.0, 1.0]),
    ml("OneHotEncoder", "string[N,T]", "f32[N,T,3]", cats_strings=["a", "b", "c"]),
    ml("CategoryMapper", "i64[N,T]", "string[N,T]", cats_strings=["a"], cats_int64s=[1]),
    ml("LabelEncoder", "string[N]", "f32[N]", keys_strings=["a"], values_floats=[1.0]),
    ml("LabelEncoder", "i64[N]", "f64[N]", keys_int64s=[1], values_tensor=numpy_helper.from_array(np.ones(1))),
    ml(
        "LinearClassifier",
        "f32[N,2]",
        "i64[N] f32[N,2]",
        classlabels_ints=[0, 1],
        coefficients=[1.0, 2.0],
        intercepts=[0.5],
    ),
    ml(
        "LinearClassifier",
        "f32[2]",
        "string[1] f32[1,3]",
        classlabels_strings=["a", "b", "c"],
        coefficients=[1.0] * 6,
        intercepts=[0.5] * 3,
    ),
    ml("LinearRegressor", "f32[N,2]", "f32[N,3]", coefficients=[1.0] * 6, targets=3),
    ml("SVMClassifier", "f32[N,2]", "i64[N] f32[N,2]", **machine(2)),
    ml("SVMClassifier", "f32[N,2]", "i64[N] f32[N,6]", **machine(4)),
    ml("SVMClassifier", "f32[N,2]", "i64[N] f32[N,4]", **machine(4, prob_a=[1.0] * 6, prob_b=[0.0] * 6)),
    ml(
        "SVMClassifier",
        "f32[N,2]",
        "i64[N] f32[N,4]",
        classlabels_ints=[0, 1, 2, 3],
        coefficients=[1.0] * 8,
        rho=[0.1] * 4,
        kernel_params=[0.0] * 3,
    ),
    ml(
        "SVMRegressor",
        "f32[N,2]",
        "f32[N,1]",
        **VECTORS,
        n_supports=1,
        support_vectors=[1.0, 2.0],
        coefficients=[1.0],
        rho=[0.1],
    ),
    ml(
        "TreeEnsembleClassifier",
        "f32[N,2]",
        "i64[N] f32[N,2]",
        **STUMP,
        **leaves("class", 0, 0),
        classlabels_int64s=[0, 1],
    ),
    ml(
        "TreeEnsembleClassifier",
        "f64[N,2]",
        "string[N] f32[N,3]",
        **STUMP,
        **leaves("class", 0, 2),
        classlabels_strings=["a", "b", "c"],
    ),
    ml("TreeEnsembleRegressor", "f32[N,2]", "f32[N,3]", **STUMP, **leaves("target", 0, 2), n_targets=3),
    ml(
        "TreeEnsemble",
        "f64[N,2]",
        "f64[N,3]",
        n_targets=3,
        tree_roots=[0],
        nodes_featureids=[0],
        nodes_modes=numpy_helper.from_array(np.zeros(1, np.uint8)),
        nodes_splits=numpy_helper.from_array(np.ones(1)),
        nodes_truenodeids=[0],
        nodes_trueleafs=[1],
        nodes_falsenodeids=[1],
        nodes_falseleafs=[1],
        leaf_targetids=[0, 2],
        leaf_weights=numpy_helper.from_array(np.ones(2)),
    ),
]

# The CPU provider has no kernels for these. Their types are those that the runtime's documents give.
ON_A_GPU = [
    ms("GroupNorm", "f16[N,T,P,8] f32[8] f32[8]", "f16[N,T,P,8]", groups=2, activation=1),
    ms("SkipGroupNorm", "f16[N,T,P,8] f32[8] f32[8] f16[N,8]", "f16[N,T,P,8] f16[N,T,P,8]", groups=2, activation=0),
    ms("BiasSplitGelu", f"{X} f32[8]", "f32[N,T,4]"),
    ms("GemmFastGelu", f"{X} f32[8,3]", "f32[N,T,3]"),
    ms("NhwcConv", "f16[N,5,7,2] f16[4,3,1,2]", "f16[N,3,7,4]"),
    ms("RelativePositionBias", "f32[32,2] i64[] i64[]", "f32[1,2,?,?]", max_distance=128),
    ms("RemovePadding", f"{X} i32[N]", "f32[?,8] i32[N,T] i32[N+1] i32[1]"),
    ms("RestorePadding", "f32[P,8] i32[N,T]", X),
    ms("PackedAttention", "f32[P,8] f32[8,12] f32[12] i32[N,T] i32[N+1]", "f32[P,4]", num_heads=2),
    ms("PackedMultiHeadAttention", "f32[P,2,3,4] - - - i32[N,T] i32[N+1]", "f32[P,8]", num_heads=2),
]


class Port(NamedTuple):
    name: str
    dtype: np.dtype
    sizes: list[str]
    fill: str

    def array(self, symbols):
        shape = [eval(size, {}, symbols) for size in self.sizes]
        if self.dtype.kind == "O":
            return np.full(shape, "a", self.dtype)
        return np.full(shape, eval(self.fill or "1", {}, symbols), self.dtype)

    def declared(self, shape):
        return helper.make_tensor_value_info(self.name, helper.np_dtype_to_tensor_dtype(self.dtype), shape)


def ports_of(node):
    found = (re.fullmatch(r"(\w+)\[(.*)\]=?(.*)", text) for text in node.inputs.split())
    return [
        Port(f"x{i}", np.dtype(DTYPES[parts[1]]), parts[2].split(",") if parts[2] else [], parts[3])
        for i, parts in enumerate(found)
        if parts
    ]


def model_of(node, inputs):
    domain, op = node.op.split("::")
    names = ["" if text == "-" else f"x{i}" for i, text in enumerate(node.inputs.split())]
    outputs = [f"y{i}" for i in range(len(node.outputs.split()))]
    only = helper.make_node(op, names, outputs, domain=domain, **node.attributes)
    graph = helper.make_graph([only], "g", inputs, [onnx.ValueInfoProto(name=name) for name in outputs])
    versions = {domain: 1, "": 16, "ai.onnx.ml": 5 if op == "TreeEnsemble" else 4}
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid(*each) for each in versions.items()], ir_version=9
    )
