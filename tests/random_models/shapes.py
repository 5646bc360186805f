"""Idioms that compute shapes while the model runs, as exporters write them."""

import math

import numpy as np
from onnx import numpy_helper

from . import layout, sizes
from .builder import BOOL, F32, I32, I64, need
from .elementwise import converted


def shape_of(b, x):
    return exact(b.move("Shape", [x], [x.rank], I64))


def exact(value):
    value.tolerance = 0
    return value


def axis_length(b, x, axis):
    """As a vector of one element."""
    way = b.pick("scalar", "scalar", "gather", "slice", "range")
    if way == "range" and b.opset >= 15:
        return exact(b.move("Shape", [x], [1], I64, start=b.spell(axis, x.rank), end=axis + 1))
    if way == "slice":
        return layout.sliced(b, shape_of(b, x), {0: (axis, axis + 1, 1)})
    if way == "gather":
        return layout.gathered(b, shape_of(b, x), 0, [b.spell(axis, x.rank)])
    return layout.unsqueezed(b, layout.gathered(b, shape_of(b, x), 0, b.spell(axis, x.rank)), [0])


def measured(b, x, size):
    """A vector that holds `size`, read from the shape of x or of another value."""
    if sizes.is_static(size) and (size not in x.shape or b.chance(0.6)):
        return b.constant([size])
    holders = [value for value in b.scope.values if size in value.shape]
    source = b.among(holders) if holders and (size not in x.shape or b.chance(0.3)) else x
    if size not in source.shape:
        i, j = b.among((i, j) for j in range(x.rank) for i in range(j) if x.shape[i] * x.shape[j] == size)
        return b.apply("Mul", axis_length(b, x, i), axis_length(b, x, j))
    length = axis_length(b, source, source.shape.index(size))
    detour = b.pick(*[None] * 8, "cast", "product", "sum")
    if detour == "cast":
        return converted(b, converted(b, length, b.pick(I32, F32, I64)), I64)
    if detour == "product":
        return b.apply("Div", b.apply("Mul", length, 2), 2)
    return b.apply("Sub", b.apply("Add", length, 3), 3) if detour == "sum" else length


def vector(b, x, shape, free=None):
    need(shape)
    items = [b.constant([-1]) if i == free else measured(b, x, size) for i, size in enumerate(shape)]
    return layout.joined(b, items, 0)


def reshaped(b, x, shape):
    need(0 not in shape)
    free = b.among(range(len(shape))) if b.chance(0.4) else None
    attributes = b.maybe(allowzero=1) if b.opset >= 14 else {}
    if attributes and free is not None and any(0 in sizes.lengths(n) for n in layout.replaced(shape, free)):
        b.takes_empty = False  # ONNX forbids 0 beside -1 here, and ONNX Runtime makes a size up
    return b.move("Reshape", [x, vector(b, x, shape, free)], shape, **attributes)


def reshape(b, x):
    return reshaped(b, x, layout.regrouped(b, x.shape))


def reshape_back(b, x):
    need(0 not in x.shape)
    flat = b.pick(layout.flatten, layout.reshape, reshape)(b, x)
    return b.move("Reshape", [b.apply("Abs", flat) if x.is_float else flat, shape_of(b, x)], x.shape)


def filled(b, target, shape, fill, dtype):
    return b.move("ConstantOfShape", [target], shape, dtype, value=numpy_helper.from_array(np.array([fill], dtype)))


def expand(b, x):
    need(x.dtype != BOOL)
    shape = [b.pick(1, size) if size != 1 else b.pick(1, 2, *x.shape) for size in x.shape]
    keep = b.among(range(x.rank)) if b.opset >= 11 and b.chance(0.4) else None
    target = vector(b, x, shape, keep)
    if keep is not None:  # -1 keeps an axis
        shape[keep] = 1
        ones = filled(b, shape_of(b, target), target.shape, 1, I64)
        target = b.apply("Where", b.apply("Equal", target, b.apply("Mul", ones, -1), dtype=BOOL), ones, target)
    return b.move("Expand", [x, target], sizes.broadcast(x.shape, shape))


def broadcast_operand(b, x):
    """An operand that is made as large as x, or larger, before it is used."""
    need(x.dtype.itemsize >= 4 and x.rank)
    shape = b.pick(x.shape, x.shape, [2, *x.shape], x.shape[1:] or [1])
    target = shape_of(b, x) if shape == x.shape and b.chance(0.7) else vector(b, x, shape)
    if b.chance(0.5):
        other = filled(b, target, shape, b.pick(0, 1, 2), x.dtype)
    else:
        small = b.input(x.dtype, [b.pick(1, size) for size in shape])
        other = b.move("Expand", [small, target], shape)
    return b.apply(b.pick("Add", "Mul", "Sub"), *b.random.sample([x, other], 2))


def slice_(b, x):
    need(b.opset >= 10)
    axis = layout.any_axis(b, x)
    size, start, less = b.pick(x.shape[axis], x.shape[axis], *x.shape), b.pick(0, 0, 1), b.pick(0, 0, 1, 2)
    end = b.apply("Sub", measured(b, x, size), less) if less else measured(b, x, size)
    shape = layout.replaced(x.shape, axis, sizes.each(layout.slice_length, x.shape[axis], start, size - less, 1))
    return b.move("Slice", [x, b.constant([start]), end, b.constant([axis])], shape)


def positions(b, x):
    """Range over an axis, added to x or gathering from it."""
    need(b.opset >= 11 and x.dtype.itemsize >= 4)
    axis, start, step = layout.any_axis(b, x), b.pick(0, 0, 0, 1), b.pick(1, 1, 1, 2)
    limit = layout.squeezed(b, measured(b, x, x.shape[axis]), [0])
    count = sizes.each(lambda n: len(range(start, n, step)), x.shape[axis])
    indices = b.move("Range", [b.constant(start), limit, b.constant(step)], [count])
    if b.chance(0.5):
        return b.move("Gather", [x, indices], layout.replaced(x.shape, axis, count), axis=axis)
    return b.apply("Add", x, converted(b, indices, x.dtype))


def arithmetic(b, x):
    """Integer arithmetic on a shape, where truncation and signs matter."""
    need(x.rank)
    value = b.pick(shape_of, lambda b, x: exact(b.move("Size", [x], [], I64)))(b, x)
    for _ in range(b.between(1, 4)):
        op = b.pick("Add", "Sub", "Mul", "Div", "Div", *(["Mod", "Min", "Max"] if b.opset >= 13 else []))
        if op in ("Div", "Mod") or b.chance(0.6):
            value = b.apply(op, value, b.pick(1, 2, 2, 3, -2))
        else:
            value = b.apply(op, value, axis_length(b, x, layout.any_axis(b, x)))
    if b.opset >= 11 and b.chance(0.4):
        return b.apply(b.pick("Equal", "Less", "Greater"), value, b.pick(0, 1, -1, 2), dtype=BOOL)
    return value


def flat_count(b, x):
    need(x.rank >= 2 and b.opset >= 11 and 0 not in x.shape)
    leading = layout.sliced(b, shape_of(b, x), {0: (0, -1, 1)})
    target = layout.joined(b, [b.move("ReduceProd", [leading], [1]), axis_length(b, x, x.rank - 1)], 0)
    return b.move("Reshape", [x, target], [math.prod(x.shape[:-1]), x.shape[-1]])


SHAPES = [reshape, reshape, reshape, reshape_back, expand, broadcast_operand, slice_, positions, arithmetic, flat_count]
