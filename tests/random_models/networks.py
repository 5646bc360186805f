"""Longer idioms out of real networks, which short random chains would hardly ever spell."""

import math

import numpy as np

from . import elementwise, layout, linear, shapes, sizes
from .builder import BOOL, F32, I32, I64, need


def unstack(b, x):
    """Query, key and value, taken from one product by a Reshape and a Transpose."""
    need(x.rank == 3 and x.is_float and 0 not in x.shape)
    count, heads, depth = b.between(2, 3), b.between(1, 2), b.between(1, 3)
    y = b.pick(layout.reshaped, shapes.reshaped)(
        b, linear.dense(b, x, count * heads * depth), [*x.shape[:2], count, heads, depth]
    )
    y = layout.permuted(b, y, [2, *b.pick([0, 3, 1, 4], [0, 3, 1, 4], b.random.sample([0, 1, 3, 4], 4))])
    if b.chance(0.5):
        parts = [layout.gathered(b, y, 0, b.spell(i, count) if b.chance(0.9) else 0) for i in range(count)]
    else:
        parts = [layout.squeezed(b, part, [0]) for part in layout.split_along(b, y, 0, [1] * count)]
    return [elementwise.affine(b, part) for part in parts][-1]


def rotary(b, x):
    need(x.is_float and x.rank and sizes.is_static(x.shape[-1]) and x.shape[-1] >= 2)
    last, half = x.rank - 1, b.pick(x.shape[-1] // 2, 1)
    table = b.input(x.dtype, x.shape[b.between(0, last) :])
    for y in (x, b.input(x.dtype, x.shape)):
        low, high = (layout.sliced(b, y, {last: cut}) for cut in [(0, half, 1), (half, layout.END, 1)])
        halves = [b.apply("Neg", high), low] if b.chance(0.9) else [high, b.apply("Neg", low)]
        result = b.apply("Mul", layout.joined(b, halves, last), table)
    return result


def repeat_heads(b, x):
    need(x.rank >= 2 and x.dtype != BOOL)
    axis, times = layout.static_axis(b, x), b.between(1, 3)
    y = layout.unsqueezed(b, x, [new := axis + b.pick(1, 1, 1, 0)])
    shape = layout.replaced(y.shape, new, times)
    y = b.move("Expand", [y, shapes.vector(b, x, shape)], shape)
    return shapes.reshaped(b, y, layout.replaced(x.shape, axis, x.shape[axis] * times))


def windows(b, x):
    """Whole rows of a static tensor, moved about."""
    y = b.input(x.dtype, [*(b.pick(1, 2, 3, 4) for _ in range(b.between(1, 3))), 8])
    for _ in range(b.between(2, 6)):
        way, axis = b.pick("reshape", "reshape", "transpose", "transpose", "cut", "roll"), b.between(0, y.rank - 2)
        if way == "reshape":
            y = layout.reshaped(b, y, [*layout.regrouped(b, y.shape[:-1]), 8])
        elif way == "transpose":
            y = layout.permuted(b, y, [*b.random.sample(range(y.rank - 1), y.rank - 1), y.rank - 1])
        elif way == "cut":
            y = layout.sliced(b, y, {axis: b.pick((0, layout.END, 2), (-1, -layout.END, -1), (-2, layout.END, 1))})
        else:
            cuts = b.pick([(1, 9, 1), (0, 1, 1)], [(0, 9, 3), (2, 9, 3), (1, 9, 3)])
            y = layout.joined(b, [layout.sliced(b, y, {axis: cut}) for cut in cuts], b.pick(axis, y.rank - 1))
    return y


def channels_last(b, x):
    linear.need_image(x)
    need(x.rank == 4)
    y = layout.permuted(b, x, [0, 2, 3, 1])
    y = elementwise.unary(b, linear.bias(b, linear.dense(b, y, b.between(1, 4))))
    return layout.permuted(b, linear.bias(b, linear.dense(b, y, b.between(1, 4))), [0, 3, 1, 2])


def parallel_layers(b, x):
    """Layers that differ in their weights alone."""
    need(x.dtype == F32 and x.rank in (2, 4) and sizes.is_static(x.shape[1]) and 0 not in x.shape)
    flip, results = b.pick(0, 1), []
    for _ in range(b.between(2, 3)):
        width = b.between(1, 3)
        shape = [x.shape[1], width] if x.rank == 2 and not flip else [width, x.shape[1]] + [1] * (x.rank - 2)
        bias = b.weight(F32, [width]) if b.opset < 11 or b.chance(0.8) else None
        op, attributes = ("Gemm", {"transB": flip}) if x.rank == 2 else ("Conv", {})
        inputs = [x, linear.kernel(b, x, shape, x.shape[1]), bias]
        results.append(b.compute(op, inputs, layout.replaced(x.shape, 1, width), **attributes))
    return layout.joined(b, results, 1) if b.chance(0.6) else results[0]


def batched_product(b, x):
    """Heads folded into the batch for a product, and back."""
    need(x.rank == 4 and x.is_float and 0 not in x.shape)
    reshaped, batch = b.pick(layout.reshaped, shapes.reshaped), x.shape[0] * x.shape[1]
    left, right = (reshaped(b, y, [batch, *x.shape[2:]]) for y in (x, b.input(x.dtype, x.shape)))
    right = layout.swap_last(b, right)
    if b.chance(0.5):
        return reshaped(b, right, [*x.shape[:2], x.shape[3], x.shape[2]])
    return reshaped(b, linear.product(b, left, right), [*x.shape[:3], x.shape[2]])


def recurrent(b, x):
    need(x.rank == 3 and x.dtype == F32 and sizes.is_static(x.shape[2]) and 0 not in x.shape)
    need(0 not in sizes.lengths(x.shape[0]))  # after no step, ONNX Runtime leaves the last state unwritten
    b.takes_nan = False
    (op, gates), width = b.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4)), b.between(1, 3)
    weights = [linear.kernel(b, x, [1, gates * width, inner], 4) for inner in (x.shape[2], width)]
    shape = [1, x.shape[1], width]
    states = [
        shapes.filled(b, shapes.vector(b, x, shape), shape, b.pick(0, 0, 0, 1), F32) for _ in range(1 + gates // 4)
    ]
    results = [[x.shape[0], *shape]] + [shape] * len(states)
    return b.several(op, [x, *weights, None, None, *states], results, rounds=True, hidden_size=width)[0]


def halved_sizes(b, x):
    need(x.rank >= 2)
    whole, op = shapes.shape_of(b, x), b.pick("Div", "Mul", "Add", "Sub")
    scalars = [b.apply(op, layout.gathered(b, whole, 0, layout.any_axis(b, x)), b.between(1, 3)) for _ in range(2)]
    return layout.joined(b, [b.constant([1]), *(layout.unsqueezed(b, scalar, [0]) for scalar in scalars)], 0)


def grid(b, x):
    """x[rows, columns] for all of them, or nearly."""
    need(x.rank == 2 and b.opset >= 13)
    counts = [layout.squeezed(b, shapes.measured(b, x, size), [0]) for size in x.shape]
    ranges = [
        b.move("Range", [b.constant(0), count, b.constant(1)], [size])
        for count, size in zip(counts, x.shape, strict=True)
    ]
    order = b.pick([0, 1], [0, 1], [1, 0])
    rows, columns = (layout.unsqueezed(b, each, [1 - axis]) for each, axis in zip(ranges, order, strict=True))
    shape = [x.shape[i] for i in order]
    if b.chance(0.5):
        flat = b.move("Flatten", [x], [math.prod(x.shape), 1], axis=2)
        places = b.apply("Add", b.apply("Mul", rows, counts[1]), columns)
        if b.chance(0.3):
            signs = b.apply("GreaterOrEqual", places, 0, dtype=BOOL)
            return b.apply("And", signs, b.input(BOOL, [b.pick(1, size) for size in shape]))
        return b.move("Gather", [flat, places], [*shape, 1])
    spread = [b.move("Expand", [each, shapes.vector(b, x, shape)], shape) for each in (rows, columns)]
    return b.move("GatherND", [x, layout.joined(b, [layout.unsqueezed(b, each, [2]) for each in spread], 2)], shape)


def dropout(b, x):
    need(x.dtype == F32 and b.opset >= 12)
    ratio, training = b.pick((0, True), (0, False), (0.5, False))
    inputs = [x, b.constant(ratio, F32), b.constant(training, BOOL)]
    y, mask = b.several("Dropout", inputs, [x.shape] * 2)
    mask.dtype, mask.tolerance = BOOL, 0
    return y


def without_rank(b, x):
    """x again, but inference knows neither its shape nor its rank."""
    need(all(0 not in sizes.lengths(size) for size in x.shape))
    target = b.input(I64, [x.rank], [np.array(sizes.in_feed(x.shape, i), I64) for i in range(sizes.FEEDS)])
    b.inputs[-1].type.tensor_type.shape.dim[0].Clear()
    return b.move("Reshape", [x, target], x.shape)


def unranked(b, x):
    y = without_rank(b, x)
    first = b.pick(layout.squeeze, layout.unsqueeze, layout.transpose, layout.slice_, layout.pad, layout.gather)
    return b.pick(first, first, layout.squeeze, elementwise.reduce)(b, first(b, y))


def pads(b, x):
    fill = b.pick(None, 0, 1)
    for _ in range(2):
        amounts = [b.pick(0, 0, 0, 1, 1, 2, -1) for _ in range(2 * x.rank)]
        x = layout.padded(b, x, amounts, b.pick(*["constant"] * 5, "edge", "reflect"), b.pick(fill, fill, fill, 2))
    return x


def masked(b, x):
    """An attention mask, made from integers."""
    need(x.dtype == F32 and x.rank)
    mask = b.input(
        b.pick(I64, I32, BOOL), x.shape[-1:], [b.draw(BOOL, sizes.in_feed(x.shape[-1:], i)) for i in range(sizes.FEEDS)]
    )
    inverted = b.apply("Sub", 1, elementwise.converted(b, layout.unsqueezed(b, mask, [0]), F32))
    if b.chance(0.5):
        return b.apply("Add", x, b.apply("Mul", inverted, -8))
    inverted.tolerance = 0
    return b.apply("Add", x, b.apply("Where", elementwise.converted(b, inverted, BOOL), -8, inverted))


TRANSFORMERS = [unstack, rotary, repeat_heads, batched_product, recurrent, masked]
BLOCKS = [windows, channels_last, parallel_layers, halved_sizes, grid, dropout, unranked, unranked, pads]
