"""Small models, spelt as PyTorch's exporters spell them."""

import numpy as np
import onnx
from onnx import numpy_helper

WIDTH, HEADS, LAYERS, TOKENS = 32, 4, 2, 50
LOWEST = np.finfo(np.float32).min


class Export:
    """`e.Add(x, 1.0)` adds a node with a name of its own, and returns its output. Numbers become constants."""

    def __init__(self, opset=17, trained=True):
        self.opset, self.trained = opset, trained
        self.graph = onnx.GraphProto(name="main")
        self.random = np.random.default_rng(0)

    def __getattr__(self, operator):
        def add(*operands, name=None, **attributes):
            inputs = [each if isinstance(each, str) else self.constant(each) for each in operands]
            name = name or f"{operator}_{len(self.graph.node)}"
            self.graph.node.append(onnx.helper.make_node(operator, inputs, [f"{name}_output"], name, **attributes))
            return f"{name}_output"

        return add

    def split(self, x, sizes, axis):
        outputs = [f"Split_{len(self.graph.node)}_output_{index}" for index in range(len(sizes))]
        self.graph.node.append(onnx.helper.make_node("Split", [x, self.constant(sizes)], outputs, axis=axis))
        return outputs

    def output(self, x, name):
        """Gives the last node's output, `x`, the name by which a fuser knows it."""
        assert self.graph.node[-1].output == [x]
        self.graph.node[-1].output[0] = name
        self.graph.output.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 4))
        return name

    def constant(self, value):
        array, name = np.asarray(value), f"constant_{len(self.graph.initializer)}"
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def input(self, name, dtype, *shape):
        self.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, shape))
        return name

    def weight(self, *shape):
        return self.random.normal(0, 0.2, shape)

    def near(self, number, count):
        """A bias or a norm's scale, which is exactly that number before training."""
        return number + self.trained * self.weight(count)

    def save(self, path, output, *shape):
        self.graph.output.insert(0, onnx.helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, shape))
        opsets = [onnx.helper.make_opsetid("", self.opset)]
        onnx.save(onnx.helper.make_model(self.graph, opset_imports=opsets, ir_version=8), path)
        return path


def size(e, x, axis):
    return e.Unsqueeze(e.Gather(e.Shape(x), axis), [0])


def reshape(e, x, *last):
    return e.Reshape(x, e.Concat(size(e, x, 0), size(e, x, 1), *([n] for n in last), axis=0))


def linear(e, x, rows=WIDTH, columns=WIDTH, bias=True):
    product = e.MatMul(x, e.weight(rows, columns))
    return e.Add(e.near(0, columns), product) if bias else product


def layer_norm(e, x):
    scale, bias = e.near(1, WIDTH), e.near(0, WIDTH)
    if e.opset >= 17:
        return e.LayerNormalization(x, scale, bias, axis=-1, epsilon=1e-5)
    centred = e.Sub(x, e.ReduceMean(x, axes=[-1]))
    deviation = e.Sqrt(e.Add(e.ReduceMean(e.Pow(centred, 2.0), axes=[-1]), 1e-5))
    return e.Add(e.Mul(e.Div(centred, deviation), scale), bias)


def gelu(e, x):
    return e.Mul(e.Mul(x, e.Add(e.Erf(e.Div(x, 2**0.5)), 1.0)), 0.5)


def feed_forward(e, x):
    return linear(e, gelu(e, linear(e, x, WIDTH, 2 * WIDTH)), 2 * WIDTH, WIDTH)


def heads(e, x, perm=(0, 2, 1, 3)):
    return e.Transpose(reshape(e, x, HEADS, WIDTH // HEADS), perm=perm)


def divided_scores(e, x):
    scores = e.MatMul(heads(e, linear(e, x)), heads(e, linear(e, x), (0, 2, 3, 1)))
    return e.Div(scores, (WIDTH / HEADS) ** 0.5)


def scores_with_a_computed_scale(e, x, key_bias=True):
    q, k = heads(e, linear(e, x)), heads(e, linear(e, x, bias=key_bias), (0, 2, 3, 1))
    head_size = e.Cast(e.Slice(e.Shape(q), [-1], [2**63 - 1]), to=onnx.TensorProto.FLOAT)
    scale = e.Div([1.0], e.Sqrt(head_size))
    return e.MatMul(e.Mul(q, e.Sqrt(scale)), e.Mul(k, e.Sqrt(scale)))


def scores_of_scaled_queries(e, x):
    q = heads(e, e.Mul(linear(e, x), (WIDTH / HEADS) ** -0.5))
    return e.MatMul(q, heads(e, linear(e, x, bias=False), (0, 2, 3, 1)))


def attention(e, x, scores, mask=None):
    weighted = e.Softmax(e.Add(scores(e, x), mask) if mask else scores(e, x), axis=-1)
    context = e.MatMul(weighted, heads(e, linear(e, x)))
    return linear(e, reshape(e, e.Transpose(context, perm=[0, 2, 1, 3]), WIDTH))


def multiplied_mask(e, mask):
    kept = e.Cast(e.Unsqueeze(e.Unsqueeze(mask, [1]), [2]), to=onnx.TensorProto.FLOAT)
    return e.Mul(e.Sub(1.0, kept), LOWEST)


def expanded_mask(e, mask):
    target = e.Concat(size(e, mask, 0), [1], size(e, mask, 1), size(e, mask, 1), axis=0)
    kept = e.Cast(e.Expand(e.Unsqueeze(e.Unsqueeze(mask, [1]), [2]), target), to=onnx.TensorProto.FLOAT)
    hidden = e.Sub(1.0, kept)
    return e.Where(e.Cast(hidden, to=onnx.TensorProto.BOOL), LOWEST, hidden)


def text_encoder(path, scores=divided_scores, masking=multiplied_mask, **options):
    """As BERT: embeddings, a mask, and a norm after each block."""
    e = Export(**options)
    names = ("input_ids", "attention_mask", "token_type_ids")
    ids, mask, kinds = (e.input(name, onnx.TensorProto.INT64, "batch", "length") for name in names)
    positions = e.Slice(np.arange(16)[None], [0], size(e, ids, 1), [1], [1])
    x = e.Add(e.Gather(e.weight(TOKENS, WIDTH), ids), e.Gather(e.weight(2, WIDTH), kinds))
    x = layer_norm(e, e.Add(x, e.Gather(e.weight(16, WIDTH), positions)))
    mask = masking(e, mask)
    for _ in range(LAYERS):
        x = layer_norm(e, e.Add(attention(e, x, scores, mask), x))
        x = layer_norm(e, e.Add(feed_forward(e, x), x))
    return e.save(path, x, "batch", "length", WIDTH)


def signal_encoder(path, scores, **options):
    """As ViT and Whisper: no mask, and a norm before each block."""
    e = Export(**options)
    x = e.input("signal", onnx.TensorProto.FLOAT, "batch", "length", WIDTH)
    x = e.Add(e.Relu(x), e.Sin(x))
    for _ in range(LAYERS):
        x = e.Add(x, attention(e, layer_norm(e, x), scores))
        x = e.Add(x, feed_forward(e, layer_norm(e, x)))
    return e.save(path, layer_norm(e, x), "batch", "length", WIDTH)
