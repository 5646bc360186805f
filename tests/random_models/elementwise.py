"""Arithmetic, casts, logic and reductions. What jumps, such as a comparison, is applied to exact values only."""

import numpy as np

from . import points, sizes
from .builder import BOOL, F16, F32, F64, I8, I32, I64, TOLERANCE, U8, code, need


def is_number(x):
    return x.is_float or x.dtype in (I32, I64)


def is_single(x):
    """ONNX Runtime has most operators for these floats only."""
    return x.dtype in (F32, F16)


def small_shape(b, x):
    """A static shape that broadcasts against x, and now and then enlarges it."""
    axis = b.between(0, x.rank)
    along = [size if i == axis and sizes.is_static(size) else 1 for i, size in enumerate(x.shape)]
    mixed = [b.pick(1, size) if sizes.is_static(size) else 1 for size in x.shape]
    wider = [2 if size == 1 else 1 for size in x.shape]
    return b.pick([], [], [1], along, along[axis:], along[axis:], mixed, mixed[-1:], b.pick(wider, [1, *along]))


def factor(b, x, shape=None):
    """A constant that is safe to divide by."""
    shape = small_shape(b, x) if shape is None else shape
    choices = [0.5, 2, -1, 1.5, 3, -0.7, 1] if x.is_float else [1, 2, 3, -2]
    if x.is_float and b.chance(b.extreme):
        choices = choices[:2] + b.random.sample(points.extreme_factors(x.dtype), 3)
    return b.constant(b.numbers.choice(choices, shape), x.dtype)


def partner(b, x):
    """A second operand for x."""
    way = b.pick("weight", "weight", "neutral", "earlier", "earlier", "input")
    if way == "weight":
        return b.weight(x.dtype, small_shape(b, x))
    if way == "neutral":
        return b.constant(np.full(small_shape(b, x), b.pick(0, 1, 1, -1)).astype(x.dtype), x.dtype)
    if way == "earlier":
        fitting = [v for v in b.scope.values if v.dtype == x.dtype and sizes.broadcast(v.shape, x.shape) is not None]
        return b.among([x, *fitting])
    sometimes_one = [sizes.each(lambda n, keep: n if keep else 1, n, sizes.Size((1, 0, 1, 0))) for n in x.shape]
    shape = [b.pick(size, size, size, 1, other) for size, other in zip(x.shape, sometimes_one, strict=True)]
    return b.input(x.dtype, shape[b.pick(0, 0, 1) :])


def binary(b, x):
    need(is_number(x))
    op = b.pick("Add", "Add", "Mul", "Mul", "Sub", "Div")
    if op == "Div":
        return b.apply(op, x, factor(b, x))
    return b.apply(op, *b.random.sample([x, partner(b, x)], 2))


def affine(b, x):
    need(is_number(x))
    op = b.pick("Add", "Add", "Mul", "Mul", "Sub", "Div")
    constant = factor(b, x)
    return b.apply(op, constant, x) if op != "Div" and b.chance(0.3) else b.apply(op, x, constant)


def unary(b, x):
    need(is_number(x))
    ops = ["Neg", "Abs"] + ["Relu", "Tanh", "Sigmoid"] * x.is_float + ["Erf", "LeakyRelu", "Softplus"] * is_single(x)
    op = b.among(ops)
    y = b.apply(op, x)
    return b.apply(op, y) if b.chance(0.2) else y


def power(b, x):
    need(x.is_float)
    x = b.apply("Tanh", x) if x.tolerance else x
    if b.chance(0.4):
        return b.apply("Pow", x, b.pick(1, 2, 2, 3, 0))
    base = b.apply("Add", b.apply("Abs", x), 0.5) if x.tolerance or b.chance(0.5) else x
    for _ in range(b.pick(1, 1, 2)):
        op = b.pick("Sqrt", "Reciprocal", "Pow", "Div", "Log")
        if op == "Log":
            return b.apply("Exp", b.apply("Log", base))
        operands = {"Pow": [base, b.pick(0.5, -1, 2, -0.5)], "Div": [b.pick(1, 1, 2), base]}
        base = b.apply(op, *operands.get(op, [base]))
    return b.apply("Tanh", b.apply("Mul", x, base))


def clipped(b, x, low, high):
    bounds = {"min": low, "max": high}
    if b.opset < 11:
        need(low is None or high is None or low <= high)
        return b.compute("Clip", [x], x.shape, **{key: float(n) for key, n in bounds.items() if n is not None})
    return b.compute("Clip", [x, *(None if n is None else b.constant(n, x.dtype) for n in bounds.values())], x.shape)


def clamp(b, x):
    need(is_single(x) or (is_number(x) and b.opset >= 13))
    for _ in range(b.between(1, 3)):
        op = b.pick("Clip", "Clip", "Min", "Max", "Relu" if x.is_float else "Max")
        if op == "Clip":
            x = clipped(b, x, b.pick(None, 0, 0, -1, 1), b.pick(None, 6, 1, 0, -1))
        else:
            x = b.apply(op, x, *([] if op == "Relu" else [b.pick(0, 1, -1, partner(b, x))]))
    return x


def variadic(b, x):
    need(is_single(x))
    op = b.pick("Sum", "Sum", "Max", "Min", "Mean")
    return b.apply(op, x, *(partner(b, x) if op != "Mean" else x for _ in range(b.between(0, 2))))


def converted(b, x, dtype):
    if dtype.kind != "f" and x.is_float:
        need(not x.tolerance and dtype.kind != "u")
        b.takes_nan &= dtype == BOOL
    if b.opset >= 15 and b.chance(0.15):
        y = b.move("CastLike", [x, b.constant(0, dtype)], x.shape, dtype)
    else:
        y = b.move("Cast", [x], x.shape, dtype, to=code(dtype))
    if dtype == F16 or y.tolerance:  # ONNX Runtime skips some roundings to float16
        y.tolerance = max(y.tolerance, TOLERANCE.get(dtype, 0))
    return y


def cast(b, x):
    y = x
    for _ in range(b.between(1, 2)):
        y = converted(b, y, b.pick(F32, F32, F64, F16, I32, I64, I64, BOOL, U8, I8, y.dtype))
    return converted(b, y, x.dtype) if b.chance(0.5) else y


def step(b, x):
    need(is_single(x) and not x.tolerance and b.opset >= 11)
    op = b.pick("Floor", "Ceil", "Round", "Sign")
    b.takes_nan &= op != "Sign"
    return b.move(op, [b.move(b.pick(op, "Floor", "Neg"), [x], x.shape)], x.shape)


def condition(b, x):
    """Booleans that broadcast against x."""
    if x.dtype == BOOL:
        return x
    if x.tolerance or not is_number(x) or b.opset < 11 or b.chance(0.3):
        if b.chance(0.5):
            return b.input(BOOL, [b.pick(1, size, size) for size in x.shape])
        shape = small_shape(b, x)
        return b.pick(b.weight(BOOL, shape), b.constant(np.full(shape, b.chance(0.5)), BOOL))
    other = partner(b, x)
    need(not other.tolerance)
    ops = ["Equal", "Less", "Greater"] + ["LessOrEqual", "GreaterOrEqual"] * (b.opset >= 12)
    return b.apply(b.among(ops), *b.random.sample([x, other], 2), dtype=BOOL)


def logic(b, x):
    y = condition(b, x)
    for _ in range(b.between(1, 3)):
        op = b.pick("Not", "Not", "Not", "And", "Or", "Xor")
        y = b.apply(op, y) if op == "Not" else b.apply(op, y, b.pick(partner, condition)(b, y))
    return y


def where(b, x):
    need(x.dtype in (F32, I32, I64))
    return b.apply("Where", b.pick(condition, logic)(b, x), *b.random.sample([x, partner(b, x)], 2))


def reduced(b, x, op, axes, keep=1):
    """`axes` may be None, for all."""
    gone = range(x.rank) if axes is None else axes
    shape = [1 if i in gone else size for i, size in enumerate(x.shape) if keep or i not in gone]
    spelt = axes and [b.spell(axis, x.rank) for axis in axes]
    inputs, attributes = b.operands(13 if op == "ReduceSum" else 18, axes=spelt)
    return b.compute(op, [x, *inputs], shape, **attributes, **(b.maybe(keepdims=1) if keep else {"keepdims": 0}))


def reduce(b, x):
    need(x.rank and x.dtype in (F32, F64, I32) and 0 not in x.shape)
    op = b.pick("ReduceSum", "ReduceMax", "ReduceMin", *["ReduceMean", "ReduceMean"] * x.is_float)
    b.takes_nan &= op in ("ReduceSum", "ReduceMean")
    if x.dtype == F32 and b.chance(0.3):
        x = b.pick(lambda: b.apply("Mul", x, x), lambda: b.apply("Abs", x), lambda: b.apply("Pow", x, 2))()
        return b.apply(b.pick("Sqrt", "Neg"), reduced(b, x, "ReduceSum", b.some(range(x.rank)), b.pick(0, 1)))
    return reduced(b, x, op, None if b.chance(0.1) else b.some(range(x.rank))[:2], b.pick(0, 1))


def along_axis(b, x):
    need(x.rank and x.dtype == F32)
    axis = b.among(range(x.rank))
    op, spelt = b.pick("Softmax", "Softmax", "LogSoftmax", "CumSum", "ArgMax"), b.spell(axis, x.rank)
    b.takes_nan &= op == "CumSum"
    if op == "CumSum":
        need(b.opset >= 11)
        return b.compute(op, [x, b.constant(spelt)], x.shape, **b.maybe(reverse=1))
    if op == "ArgMax":
        need(not x.tolerance and sizes.least(x.shape[axis]))
        return b.move(op, [x], [*x.shape[:axis], 1, *x.shape[axis + 1 :]], I64, axis=spelt)
    y = b.compute(op, [x], x.shape, axis=spelt)
    return b.apply("Log", y) if op == "Softmax" and not x.tolerance and b.chance(0.3) else y


ARITHMETIC = [binary, binary, affine, affine, unary, power, clamp, variadic]
CASTS = [cast, cast, cast, step, logic, where, where]
REDUCTIONS = [reduce, reduce, along_axis]
