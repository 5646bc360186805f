"""A small diffusion model, spelt as PyTorch exports those of diffusers."""

import numpy as np
import onnx
from exports import WIDTH, Export, attention, divided_scores, gelu, layer_norm, linear, size

GROUPS = 8


def group_norm(e, x):
    normed = e.InstanceNormalization(e.Reshape(x, [0, GROUPS, -1]), np.ones(GROUPS), np.zeros(GROUPS))
    return e.Add(e.Mul(e.Reshape(normed, e.Shape(x)), 1 + e.weight(WIDTH, 1, 1)), e.weight(WIDTH, 1, 1))


def convolved(e, x):
    return e.Conv(x, e.weight(WIDTH, WIDTH, 1, 1), e.weight(WIDTH))


def gated_feed_forward(e, x):
    wide = linear(e, x, WIDTH, 4 * WIDTH)
    half = e.Div(e.Add(e.Gather(e.Shape(wide), [-1]), [1]), [2])
    middle, end = e.Mul(half, [1]), e.Mul(half, [2])
    gated = e.Mul(e.Slice(wide, [0], middle, [-1]), gelu(e, e.Slice(wide, middle, end, [-1])))
    return linear(e, gated, 2 * WIDTH, WIDTH)


def denoiser(path):
    e = Export()
    x = convolved(e, e.input("image", onnx.TensorProto.FLOAT, "batch", WIDTH, "height", "width"))
    normed = group_norm(e, x)
    x = convolved(e, e.Mul(normed, e.Sigmoid(normed)))
    pixels = e.Transpose(convolved(e, group_norm(e, x)), perm=[0, 2, 3, 1])
    x = e.Reshape(pixels, e.Concat(size(e, x, 0), [-1], [WIDTH], axis=0))
    x = e.Add(attention(e, layer_norm(e, x), divided_scores), x)
    x = e.Add(gated_feed_forward(e, layer_norm(e, x)), x)
    return e.save(path, x, "batch", "pixels", WIDTH)
