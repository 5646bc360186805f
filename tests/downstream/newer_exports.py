"""Small models as PyTorch's newer exporter spells them: each size is read from some input, and heads are left as -1."""

import numpy as np
import onnx
from exports import HEADS, LAYERS, LOWEST, TOKENS, WIDTH, Export, feed_forward, layer_norm, linear

FLOAT, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
HEAD, SHARED_HEADS, END = WIDTH // HEADS, 2, 2**63 - 1
CACHES = [f"{part}_{layer}" for layer in range(LAYERS) for part in ("key", "value")]


def extent(e, x, axis):
    return e.Shape(x, start=axis, end=axis + 1)


def cut(e, x, batch, length, count):
    target = e.Concat(batch, length, [-1], [HEAD], axis=0)
    return e.Transpose(e.Reshape(linear(e, x, WIDTH, count * HEAD), target, allowzero=1), perm=[0, 2, 1, 3])


def attended(e, q, k, v, mask, batch, length):
    """scaled_dot_product_attention, and the layer after it."""
    sizes = e.Shape(k)
    flat = e.Reshape(k, e.Concat([-1], e.Slice(sizes, [2], [4]), axis=0))
    keys = e.Reshape(e.Transpose(flat, perm=[0, 2, 1]), e.Gather(sizes, [0, 1, 3, 2]))
    weights = e.Softmax(e.Add(e.MatMul(e.Mul(q, HEAD**-0.25), e.Mul(keys, HEAD**-0.25)), mask), axis=-1)
    context = e.Transpose(e.MatMul(e.Where(e.IsNaN(weights), 0.0, weights), v), perm=[0, 2, 1, 3])
    return linear(e, e.Reshape(context, e.Concat(batch, length, [-1], axis=0), allowzero=1))


def visible(e, mask):
    return e.Unsqueeze(e.Cast(mask, to=onnx.TensorProto.BOOL), [1, 2])


def classifier(path, fill=LOWEST, flattens=False):
    """As BERT with a head that reads the first token."""
    e = Export(opset=20)
    ids, mask = (e.input(name, INT64, "batch", "length") for name in ("input_ids", "attention_mask"))
    batch, length = extent(e, ids, 0), extent(e, mask, 1)
    if flattens:
        ids = e.Reshape(ids, e.Concat([-1], length, axis=0), allowzero=1)
    x, bias = layer_norm(e, e.Gather(e.weight(TOKENS, WIDTH), ids)), e.Where(visible(e, mask), 0.0, fill)
    for _ in range(LAYERS):
        q, k, v = (cut(e, x, batch, length, HEADS) for _ in range(3))
        x = layer_norm(e, e.Add(attended(e, q, k, v, bias, batch, length), x))
        x = layer_norm(e, e.Add(feed_forward(e, x), x))
    return e.save(path, linear(e, e.Gather(x, 0, axis=1), WIDTH, 3), "batch", 3)


def rms_norm(e, x):
    mean = e.ReduceMean(e.Pow(x, 2.0), [-1])
    return e.Mul(e.near(1, WIDTH), e.Mul(x, e.Reciprocal(e.Sqrt(e.Add(mean, 1e-5)))))


def rotated(e, x, cosines, sines):
    turned = e.Concat(e.Neg(e.Slice(x, [HEAD // 2], [END], [3])), e.Slice(x, [0], [HEAD // 2], [3]), axis=-1)
    return e.Add(e.Mul(x, cosines), e.Mul(turned, sines))


def repeated(e, x, batch, count):
    spread = e.Expand(
        e.Unsqueeze(x, [2]), e.Concat(batch, [SHARED_HEADS, HEADS // SHARED_HEADS], count, [HEAD], axis=0)
    )
    return e.Reshape(spread, e.Concat(batch, [HEADS], count, [HEAD], axis=0), allowzero=1)


def cached_decoder(path):
    """As Llama, with grouped heads and a cache."""
    e = Export(opset=20)
    ids, mask = e.input("input_ids", INT64, "batch", "length"), e.input("attention_mask", INT64, "batch", "total")
    past = {name: e.input(f"past_{name}", FLOAT, "batch", SHARED_HEADS, "past", HEAD) for name in CACHES}
    batch, length, seen = extent(e, mask, 0), extent(e, ids, 1), extent(e, past["key_0"], 2)
    places = e.Add(e.Range(0, e.Squeeze(length), 1), e.Squeeze(seen))
    causal = e.LessOrEqual(e.Range(0, e.Squeeze(e.Add(seen, length)), 1), e.Unsqueeze(places, [1]))
    known = e.Gather(visible(e, mask), e.Range(0, e.Squeeze(e.Add(seen, length)), 1), axis=3)
    bias = e.Where(e.And(causal, known), 0.0, LOWEST)
    angles = e.Mul(e.Cast(e.Unsqueeze(places, [0, 1, 3]), to=FLOAT), 0.5 ** np.arange(HEAD // 2))
    waves = [wave(e.Concat(angles, angles, axis=-1)) for wave in (e.Cos, e.Sin)]
    x = e.Gather(e.weight(TOKENS, WIDTH), ids)
    for layer in range(LAYERS):
        normed = rms_norm(e, x)
        q, k, v = (cut(e, normed, batch, length, count) for count in (HEADS, SHARED_HEADS, SHARED_HEADS))
        q, caches = rotated(e, q, *waves), []
        for name, new in (f"key_{layer}", rotated(e, k, *waves)), (f"value_{layer}", v):
            present = e.output(e.Concat(past[name], new, axis=-2), f"present_{name}")
            caches.append(repeated(e, present, batch, e.Add(extent(e, past[name], 2), length)))
        x = e.Add(x, attended(e, q, *caches, bias, batch, length))
        gate, up = (linear(e, rms_norm(e, x), bias=False) for _ in range(2))
        x = e.Add(x, linear(e, e.Mul(e.Mul(gate, e.Sigmoid(gate)), up), bias=False))
    return e.save(path, x, "batch", "length", WIDTH)


def vocoder(path, channels=32):
    """As HiFi-GAN: it upsamples, and takes the mean of two blocks of dilated convolutions."""
    e = Export()

    def conv(x, kernel, dilation):
        weight, pads = e.weight(channels, channels, kernel) / 4, [dilation * (kernel // 2)] * 2
        return e.Conv(e.LeakyRelu(x, alpha=0.1), weight, e.weight(channels), dilations=[dilation], pads=pads)

    x = e.input("sound", FLOAT, "batch", channels, "time")
    for kernel, stride, pads in (8, 4, [2, 2]), (7, 2, [4, 1]):
        weight = e.weight(channels, channels, kernel) / 4
        x = e.ConvTranspose(e.LeakyRelu(x, alpha=0.1), weight, e.weight(channels), strides=[stride], pads=pads)
        blocks = [e.Add(conv(conv(x, kernel, 1), kernel, 2), x) for kernel in (3, 5)]
        x = e.Div(e.Add(*blocks), 2.0)
    return e.save(path, x, "batch", channels, "samples")
