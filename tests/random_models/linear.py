"""Convolutions, pools and matrix products, with what gets folded into them."""

import math

from . import layout, points, shapes, sizes
from .builder import F16, F32, I8, I32, U8, need
from .elementwise import affine, factor, is_single, small_shape, unary


def kernel(b, x, shape, terms):
    """Weights that keep a sum of so many terms as large as one."""
    return b.weight(x.dtype, shape, 1 / math.sqrt(max(terms, 1)))


def need_image(x):
    need(is_single(x) and x.rank in (3, 4) and sizes.is_static(x.shape[1]) and 0 not in x.shape)


def window(b, x, dilates):
    """The attributes of a sliding window, and the spatial shape that it gives."""
    count = x.rank - 2
    extent, strides = [b.pick(1, 1, 2, 3) for _ in range(count)], [b.pick(1, 1, 1, 2) for _ in range(count)]
    if b.chance(0.1):
        mode = b.pick("SAME_UPPER", "SAME_LOWER")
        need(all(k >= s for k, s in zip(extent, strides, strict=True)))
        shape = [(size + stride - 1) // stride for size, stride in zip(x.shape[2:], strides, strict=True)]
        return {"kernel_shape": extent, "strides": strides, "auto_pad": mode}, shape
    dilations = [b.pick(1, 1, 1, 2) if dilates else 1 for _ in range(count)]
    pads = [b.between(0, k - 1) for k in extent * 2] if b.chance(0.5) else [0] * 2 * count
    room = [x.shape[2 + i] + pads[i] + pads[i + count] - (extent[i] - 1) * dilations[i] - 1 for i in range(count)]
    need(all(sizes.least(size) >= 0 for size in room))
    attributes = {"kernel_shape": extent, "strides": strides, **({"dilations": dilations} if dilates else {})}
    attributes |= {"pads": pads} if any(pads) else b.pick({}, {}, {"pads": pads}, {"auto_pad": "VALID"})
    return attributes, [size // stride + 1 for size, stride in zip(room, strides, strict=True)]


def channel_op(b, x):
    need(x.is_float and x.rank >= 2 and sizes.is_static(x.shape[1]))
    shape = [x.shape[1]] + [1] * (x.rank - 2)
    return b.apply(b.pick("Mul", "Add", "Sub", "Div"), x, factor(b, x, b.pick(shape, [1, *shape])))


def batch_norm(b, x):
    need(is_single(x) and x.rank >= 2 and sizes.is_static(x.shape[1]) and x.shape[1])
    scale, bias, mean = (b.weight(x.dtype, x.shape[1:2]) for _ in range(3))
    variance = b.constant(b.numbers.uniform(0.5, 2, x.shape[1]), x.dtype)
    if b.chance(b.extreme):
        mean = b.constant(b.numbers.choice([0, *points.MEANS[x.dtype]], x.shape[1]), x.dtype)
        variance = b.constant(b.numbers.choice([0, 1, 1e4, *points.EPSILONS[x.dtype]], x.shape[1]), x.dtype)
    return b.compute("BatchNormalization", [x, scale, bias, mean, variance], x.shape, **b.maybe(epsilon=0.1))


def spatial_pad(b, x):
    pads = [0 if i % x.rank < 2 and b.chance(0.97) else b.pick(0, 1, 1, 2) for i in range(2 * x.rank)]
    return layout.padded(b, x, pads, b.pick(*["constant"] * 6, "edge"), b.pick(None, None, 0, 0, 1))


def around(b, x, before, middle, after):
    x = b.among(before)(b, x) if b.chance(0.5) else x
    x = middle(b, x)
    for _ in range(b.between(0, 2)):
        x = b.among(after)(b, x)
    return x


def plain_conv(b, x):
    need_image(x)
    group = b.pick(1, 1, b.among(n for n in range(1, x.shape[1] + 1) if x.shape[1] % n == 0))
    attributes, spatial = window(b, x, True)
    maps, each = group * b.between(1, 3), [x.shape[1] // group, *attributes["kernel_shape"]]
    if b.chance(0.3):
        del attributes["kernel_shape"]
    inputs = [x, kernel(b, x, [maps, *each], math.prod(each)), b.weight(x.dtype, [maps]) if b.chance(0.5) else None]
    return b.compute("Conv", inputs, [x.shape[0], maps, *spatial], group=group, **attributes)


def plain_conv_transpose(b, x):
    need_image(x)
    channels, count = x.shape[1], x.rank - 2
    group, maps = b.among(n for n in range(1, channels + 1) if channels % n == 0), b.between(1, 3)
    extent, stride, pad = b.between(1, 3), b.between(1, 2), b.pick(0, 0, 1)
    spatial = [(size - 1) * stride + extent - pad for size in x.shape[2:]]
    need(all(sizes.least(size) > 0 for size in spatial))
    weight = kernel(b, x, [channels, maps] + [extent] * count, channels * extent)
    inputs = [x, weight, b.weight(x.dtype, [maps * group]) if b.chance(0.5) else None]
    attributes = {"group": group, "strides": [stride] * count, "pads": [pad] * count + [0] * count}
    return b.compute("ConvTranspose", inputs, [x.shape[0], maps * group, *spatial], **attributes)


def conv(b, x):
    need_image(x)
    folded = [batch_norm, channel_op, channel_op, affine]
    middle = b.pick(plain_conv, plain_conv, plain_conv_transpose)
    return around(b, x, [*folded, spatial_pad, spatial_pad], middle, folded)


def plain_pool(b, x):
    op = b.pick("MaxPool", "AveragePool", "AveragePool", "GlobalAveragePool")
    if op == "GlobalAveragePool":
        return b.compute(op, [x], x.shape[:2] + [1] * (x.rank - 2))
    attributes, spatial = window(b, x, False)
    b.takes_nan &= op != "MaxPool"
    attributes |= b.maybe(count_include_pad=1) if op == "AveragePool" else {}
    return b.compute(op, [x], x.shape[:2] + spatial, **attributes)


def pool(b, x):
    need_image(x)
    return around(b, x, [spatial_pad, lambda b, x: spatial_pad(b, b.apply("Relu", x))], plain_pool, [affine, unary])


def resize(b, x):
    need(x.dtype == F32 and x.rank == 4 and b.opset >= 13 and 0 not in x.shape)
    scales = [1, 1, b.pick(1, 1, 2), b.pick(1, 1, 2)]
    shape, mode = [size * scale for size, scale in zip(x.shape, scales, strict=True)], b.pick("nearest", "linear")
    b.takes_nan &= mode == "nearest"
    inputs = [b.constant(scales, F32)] if b.chance(0.5) else [None, shapes.vector(b, x, shape)]
    return b.compute("Resize", [x, None, *inputs], shape, mode=mode)


def product(b, x, y):
    batch = sizes.broadcast(x.shape[:-2], y.shape[:-2])
    need(batch is not None and x.rank and y.rank and x.shape[-1] == y.shape[-2 if y.rank > 1 else 0])
    return b.compute("MatMul", [x, y], batch + x.shape[-2:-1] + (y.shape[-1:] if y.rank > 1 else []))


def dense(b, x, width):
    return product(b, x, kernel(b, x, [x.shape[-1], width], sizes.lengths(x.shape[-1])[0]))


def bias(b, x):
    return b.apply("Add", *b.random.sample([x, b.weight(x.dtype, x.shape[-1:])], 2))


def plain_matmul(b, x):
    need(x.rank)
    way, inner, width = b.pick(*["dense"] * 5, "vector", "batch", "left", "input"), x.shape[-1], b.pick(1, 2, 3, 4, 6)
    if way == "input" or not sizes.is_static(inner):
        y = b.input(x.dtype, [*b.pick([], x.shape[:-2]), width, inner])
        return product(b, x, layout.swap_last(b, affine(b, y) if b.chance(0.3) else y))
    if way == "left":
        return product(b, kernel(b, x, [width, x.shape[-2:][0]], 4), x)
    shape = {"dense": [inner, width], "vector": [inner], "batch": [1, inner, width]}[way]
    return product(b, x, kernel(b, x, shape, inner))


def gemm(b, x):
    need(x.rank == 2 and x.is_float)
    flip_a, flip_b, width = b.chance(0.25), b.chance(0.5), b.between(1, 4)
    rows, inner = x.shape[::-1] if flip_a else x.shape
    weight = kernel(b, x, [width, inner] if flip_b else [inner, width], sizes.lengths(inner)[0])
    shape = b.pick([width], [width], [1, width], [], [rows, 1], [rows, width])
    addend = b.weight(x.dtype, shape) if sizes.is_static(*shape) else b.input(x.dtype, shape)
    inputs = [x, weight, None if b.opset >= 11 and b.chance(0.3) else addend]
    scales = b.maybe(alpha=b.pick(0.5, 1.0, -2.0), beta=b.pick(0.5, 1.0, 2.0)) if b.chance(0.5) else {}
    return b.compute("Gemm", inputs, [rows, width], transA=int(flip_a), transB=int(flip_b), **scales)


def residual(b, x):
    return b.apply("Add", x, b.input(x.dtype, b.pick(x.shape, x.shape, small_shape(b, x), [2, *x.shape])))


def matmul(b, x):
    need(x.rank and (x.is_float or x.dtype == I32) and 0 not in x.shape)
    middle = gemm if x.rank == 2 and b.chance(0.5) else plain_matmul
    after = [bias, bias, affine, affine, residual, batch_norm, layout.transpose, plain_matmul]
    return around(b, x, [affine, affine, layout.swap_last, layout.flatten], middle, after)


def siblings(b, x):
    need(x.rank and x.is_float and 0 not in x.shape)
    middle = b.pick(lambda b, x: dense(b, x, b.pick(2, 4, 4)), plain_matmul, gemm, plain_conv)
    after = b.pick(bias, bias, affine, layout.identity)
    return b.among([after(b, middle(b, x)) if b.chance(0.9) else middle(b, x) for _ in range(b.between(2, 3))])


def attention(b, x):
    need(x.rank == 3 and x.dtype in (F32, F16) and 0 not in x.shape)
    b.takes_nan = False
    heads, depth, biased = b.between(1, 3), b.between(1, 3), b.chance(0.7)
    reshaped = shapes.reshaped if b.chance(0.6) or not sizes.is_static(*x.shape[1:]) else layout.reshaped

    def projected(value, width):
        return bias(b, dense(b, value, width)) if biased else dense(b, value, width)

    if b.chance(0.3):
        parts = layout.split_along(b, projected(x, 3 * heads * depth), 2, [heads * depth] * 3)
    else:
        parts = [projected(x, heads * depth) for _ in range(3)]
    q, k, v = (reshaped(b, part, [*x.shape[:2], heads, depth]) for part in parts)
    q, v = (layout.permuted(b, each, [0, 2, 1, 3]) for each in (q, v))
    k = (
        layout.permuted(b, k, [0, 2, 3, 1])
        if b.chance(0.5)
        else layout.swap_last(b, layout.permuted(b, k, [0, 2, 1, 3]))
    )
    if b.chance(0.5):
        scores = product(b, b.apply("Mul", q, 0.5), b.apply("Mul", k, 0.5))
    else:
        scores = b.apply("Div", product(b, q, k), 4)
    mixed = product(b, b.compute("Softmax", [scores], scores.shape, axis=3), v)
    merged = reshaped(b, layout.permuted(b, mixed, [0, 2, 1, 3]), [*x.shape[:2], heads * depth])
    return projected(merged, x.shape[2])


def quantize(b, x):
    need(x.dtype == F32 and not x.tolerance and b.opset >= 10)
    b.takes_nan = False
    dtype = b.pick(U8, I8)
    for _ in range(b.between(1, 2)):
        scaling = [b.constant(b.pick(0.125, 0.25), F32), b.constant(b.pick(0, 3), dtype)]
        x = b.move(
            "DequantizeLinear", [b.move("QuantizeLinear", [x, *scaling], x.shape, dtype), *scaling], x.shape, F32
        )
    return x


CONVOLUTIONS = [conv, conv, conv, conv, pool, pool, batch_norm, channel_op, resize, quantize]
PRODUCTS = [matmul, matmul, matmul, siblings, attention]
