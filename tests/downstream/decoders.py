"""Small decoders, spelt as PyTorch exports those of transformers 4."""

import numpy as np
import onnx
from exports import (
    HEADS,
    LAYERS,
    LOWEST,
    WIDTH,
    Export,
    feed_forward,
    heads,
    layer_norm,
    linear,
    multiplied_mask,
    reshape,
    scores_with_a_computed_scale,
    size,
)

FLOAT, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
HEAD, POSITIONS, END = WIDTH // HEADS, 16, 2**63 - 1
SEQUENCE = ("batch", "length", WIDTH)


def embedded(e):
    x = e.input("signal", FLOAT, *SEQUENCE)
    return e.Add(e.Relu(x), e.Sin(x))


def joined(e, context, like):
    target = e.Concat(size(e, like, 0), size(e, like, 1), [WIDTH], axis=0)
    return e.Reshape(e.Transpose(context, perm=[0, 2, 1, 3]), target)


def cross_decoder(path):
    """As T5: no scale, and a bias of zeros where the keys are the encoder's."""
    e = Export()
    x, encoded = embedded(e), e.input("encoded", FLOAT, "batch", "source", WIDTH)
    mask = multiplied_mask(e, e.input("attention_mask", INT64, "batch", "source"))
    bias = e.Add(e.ConstantOfShape(e.Concat([1], [HEADS], size(e, x, 1), size(e, encoded, 1), axis=0)), mask)
    for layer in range(LAYERS):
        normed = layer_norm(e, x)
        keys = reshape(e, linear(e, encoded, bias=False), HEADS, HEAD)
        e.output(e.Transpose(keys, perm=[0, 2, 1, 3]), f"present_key_cross_{layer}")
        values = e.output(heads(e, linear(e, encoded, bias=False)), f"present_value_cross_{layer}")
        scores = e.MatMul(heads(e, linear(e, normed, bias=False)), e.Transpose(keys, perm=[0, 2, 3, 1]))
        context = e.MatMul(e.Softmax(e.Add(scores, bias), axis=-1), values)
        x = e.Add(x, linear(e, joined(e, context, normed), bias=False))
    return e.save(path, x, *SEQUENCE)


def flat_linear(e, x, rows=WIDTH, columns=WIDTH):
    product = e.Gemm(e.Reshape(x, [-1, rows]), e.weight(rows, columns), e.weight(columns))
    return e.Reshape(product, e.Concat(size(e, "signal", 0), size(e, "signal", 1), [columns], axis=0))


def tanh_gelu(e, x):
    inner = e.Mul(e.Add(x, e.Mul(e.Pow(x, 3.0), 0.044715)), (2 / np.pi) ** 0.5)
    return e.Mul(e.Mul(x, 0.5), e.Add(e.Tanh(inner), 1.0))


def flat_feed_forward(e, x, spelled_out=True):
    wide = flat_linear(e, layer_norm(e, x), WIDTH, 2 * WIDTH)
    gelu = tanh_gelu(e, wide) if spelled_out else e.Gelu(wide)
    return e.Add(x, flat_linear(e, gelu, 2 * WIDTH, WIDTH))


def flat_layers(path, spelled_out=True):
    """GPT-2's layers between the attentions, at an opset that has Gelu."""
    e = Export(opset=20)
    x = embedded(e)
    for _ in range(LAYERS):
        x = flat_feed_forward(e, x, spelled_out)
    return e.save(path, x, *SEQUENCE)


def cut_mask(e, scores):
    rows, columns = (e.Squeeze(e.Slice(e.Shape(scores), [axis], [axis + 1]), [0]) for axis in (2, 3))
    table = np.tril(np.ones((1, 1, POSITIONS, POSITIONS), bool))
    band = e.Slice(table, e.Unsqueeze(e.Sub(columns, rows), [0]), e.Unsqueeze(columns, [0]), [2])
    return e.Slice(band, [0], e.Unsqueeze(columns, [0]), [3])


def joint_decoder(path):
    """As GPT-2: one projection for queries, keys and values."""
    e = Export()
    x = embedded(e)
    for _ in range(LAYERS):
        q, k, v = e.split(flat_linear(e, layer_norm(e, x), WIDTH, 3 * WIDTH), [WIDTH] * 3, axis=2)
        scores = e.Div(e.MatMul(heads(e, q), heads(e, k, (0, 2, 3, 1))), HEAD**0.5)
        context = e.MatMul(e.Softmax(e.Where(cut_mask(e, scores), scores, LOWEST), axis=-1), heads(e, v))
        x = flat_feed_forward(e, e.Add(x, flat_linear(e, reshape(e, e.Transpose(context, perm=[0, 2, 1, 3]), WIDTH))))
    return e.save(path, x, *SEQUENCE)


def rotated(e, x, cosines, sines):
    middle = e.Unsqueeze(e.Div(e.Gather(e.Shape(x), 3), 2), [0])
    turned = e.Concat(e.Neg(e.Slice(x, middle, [END], [3])), e.Slice(x, [0], middle, [3]), axis=-1)
    return e.Add(e.Mul(x, cosines), e.Mul(turned, sines))


def rotary_decoder(path):
    """As Llama, with tables of sines and cosines."""
    e = Export()
    x, positions = embedded(e), e.input("position_ids", INT64, "batch", "length")
    angles = np.tile(np.outer(range(POSITIONS), 0.5 ** np.arange(HEAD // 2)), 2)
    for _ in range(LAYERS):
        normed = layer_norm(e, x)
        q, k, v = (heads(e, linear(e, normed, bias=False)) for _ in range(3))
        length = size(e, k, 2)
        tables = (e.Constant(value=onnx.numpy_helper.from_array(f(angles, dtype=np.float32))) for f in (np.cos, np.sin))
        waves = [e.Unsqueeze(e.Gather(e.Slice(table, [0], length, [0]), positions), [1]) for table in tables]
        scores = e.MatMul(rotated(e, q, *waves), e.Transpose(rotated(e, k, *waves), perm=[0, 1, 3, 2]))
        context = e.MatMul(e.Softmax(e.Div(scores, HEAD**0.5), axis=-1), v)
        x = e.Add(x, linear(e, joined(e, context, normed), bias=False))
    return e.save(path, x, *SEQUENCE)


def expanded_causal_mask(e, x):
    """PyTorch's `expand(batch, 1, -1, -1)` replaces each -1 by a Where."""
    lowest = onnx.numpy_helper.from_array(np.array([LOWEST]))
    square = e.Trilu(e.ConstantOfShape(e.Concat(size(e, x, 1), size(e, x, 1), axis=0), value=lowest), 1)
    target = e.Concat(size(e, x, 0), [1], [-1], [-1], axis=0)
    return e.Expand(e.Unsqueeze(square, [0, 1]), e.Where(e.Equal(target, [-1] * 4), [1] * 4, target))


def speech_decoder(path):
    """As Whisper. After the encoder's output has joined, only a computation knows the size of the batch."""
    e = Export()
    x, encoded = embedded(e), e.ReduceMean(e.input("encoded", FLOAT, "sources", "source", WIDTH), axes=[1])
    mask = expanded_causal_mask(e, x)
    for _ in range(LAYERS):
        normed = layer_norm(e, x)
        cut = e.Slice(mask, [0], size(e, "signal", 1), [3])
        scores = e.Add(scores_with_a_computed_scale(e, normed, key_bias=False), cut)
        context = e.MatMul(e.Softmax(scores, axis=-1), heads(e, linear(e, normed)))
        x = e.Add(x, linear(e, joined(e, context, normed)))
        normed = layer_norm(e, x)
        x = e.Add(x, e.Div(e.Mul(normed, encoded), e.Cast(size(e, normed, 0), to=FLOAT)))
        x = e.Add(x, feed_forward(e, layer_norm(e, x)))
    return e.save(path, layer_norm(e, x), *SEQUENCE)
