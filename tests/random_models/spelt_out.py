"""Norms and activations as exporters spell them, and near misses: each detail is wrong now and then."""

import math

from . import layout, points, sizes
from .builder import BOOL, F32, need
from .elementwise import clipped, factor, is_single, reduced


def about(b, number):
    return number * b.pick(1.05, -1, 2) if b.chance(0.06) else number


def same(b, x):
    return b.input(x.dtype, x.shape) if b.chance(0.04) else x


def either(b, op, x, y):
    return b.apply(op, *b.random.sample([x, y], 2))


def over(b, x, divisor):
    return b.apply("Div", x, about(b, divisor)) if b.chance(0.5) else either(b, "Mul", x, about(b, 1 / divisor))


def square(b, x):
    return b.apply("Pow", x, 2) if b.chance(0.6) else b.apply("Mul", x, x)


def gated(b, x, gate, scale):
    """x * gate * scale, in any grouping."""
    x = same(b, x)
    if b.chance(0.4):
        return over(b, either(b, "Mul", x, gate), 1 / scale)
    first, second = b.random.sample([x, gate], 2)
    return either(b, "Mul", over(b, first, 1 / scale), second)


def gelu(b, x):
    need(is_single(x))
    if b.chance(0.6):
        curve = b.apply("Erf", over(b, x, math.sqrt(2)))
    else:
        cube = b.apply("Pow", x, 3) if b.chance(0.6) else either(b, "Mul", square(b, x), x)
        inner = either(b, "Add", same(b, x), either(b, "Mul", cube, about(b, 0.044715)))
        curve = b.apply("Tanh", either(b, "Mul", inner, about(b, math.sqrt(2 / math.pi))))
    return gated(b, x, either(b, "Add", curve, about(b, 1)), 0.5)


def hard_swish(b, x):
    need(is_single(x))
    if b.chance(0.4):
        gate = b.apply("HardSigmoid", x, alpha=about(b, 1 / 6), **b.maybe(beta=about(b, 0.5)))
        return either(b, "Mul", same(b, x), gate)
    gate = clipped(b, either(b, "Add", x, about(b, 3)), b.pick(*[0] * 9, -1), about(b, 6))
    return gated(b, x, gate, 1 / 6) if b.chance(0.6) else over(b, gate, 6)


def activation(b, x):
    need(x.dtype == F32)
    x = b.apply("Tanh", x) if x.tolerance else x

    def softplus():
        return b.apply("Log", either(b, "Add", b.apply("Exp", x), abs(about(b, 1))))

    def leaky():
        below = either(b, "Mul", same(b, x), b.pick(0.1, 0.1, 2, -0.5, 0))
        if b.chance(0.4) or x.tolerance:
            return either(b, "Max", x, below)
        op = b.pick("Greater", "Less", *["GreaterOrEqual"] * (b.opset >= 12))
        branches = [x, b.pick(below, below, b.constant(0, F32))][:: b.pick(1, -1)]
        return b.apply("Where", b.apply(op, x, b.pick(0, 0, 0, 1), dtype=BOOL), *branches)

    return b.pick(
        softplus,
        leaky,
        lambda: either(b, "Mul", same(b, x), b.apply("Sigmoid", x)),
        lambda: either(b, "Mul", same(b, x), b.apply("Tanh", b.apply("Softplus", x))),
        lambda: b.apply("Div", about(b, 1), either(b, "Add", b.apply("Exp", b.apply("Neg", x)), abs(about(b, 1)))),
        lambda: b.apply("Div", same(b, x), either(b, "Add", b.apply("Abs", x), abs(about(b, 1)))),
        lambda: b.apply("PRelu", x, factor(b, x, b.pick([], [1] * min(x.rank, 1)))),
    )()


def softmax(b, x):
    need(x.dtype == F32 and x.rank and 0 not in x.shape)
    b.takes_nan = False
    axes = [layout.any_axis(b, x)]
    shifted = b.apply("Sub", x, reduced(b, x, "ReduceMax", axes)) if b.chance(0.6) else b.apply("Tanh", x)
    powers = b.apply("Exp", shifted)
    return b.apply("Div", powers, reduced(b, powers, "ReduceSum", axes, int(b.chance(0.95))))


def scale_and_shift(b, x, shape):
    for op in ("Mul", "Add"):
        if sizes.is_static(*shape) and b.chance(0.75):
            x = either(b, op, x, b.weight(x.dtype, b.pick(*[shape] * 6, [], [1, *shape], [*shape[:-1], 1])))
    return x


def norm(b, x):
    """Layer or RMS normalisation."""
    need(x.rank and x.is_float and 0 not in x.shape)
    first = b.pick(x.rank - 1, x.rank - 1, b.among(range(x.rank)))
    axes = list(range(first, x.rank)) if b.chance(0.85) else [first]

    def mean(value):
        return reduced(b, value, "ReduceMean", axes if b.chance(0.95) else [0], int(b.chance(0.97)))

    centred = b.apply("Sub", x, mean(same(b, x))) if b.chance(0.7) else x
    spread = b.apply("Sqrt", either(b, "Add", mean(square(b, centred)), b.pick(0.25, *points.EPSILONS[x.dtype])))
    if b.chance(0.6):
        y = b.apply("Div", same(b, centred), spread)
    else:
        y = either(b, "Mul", centred, b.apply("Reciprocal", spread) if b.chance(0.5) else b.apply("Div", 1, spread))
    return scale_and_shift(b, y, x.shape[first:])


def fused_norm(b, x):
    need(x.rank and is_single(x) and 0 not in x.shape)
    if x.rank >= 3 and b.chance(0.4):  # a group norm
        groups = b.among(n for n in (1, 2, 3) if sizes.is_static(x.shape[1]) and x.shape[1] % n == 0)
        y = layout.reshaped(b, x, [x.shape[0], groups, math.prod(x.shape[1:]) // groups])
        weights = [b.pick(b.constant([n] * groups, x.dtype), b.weight(x.dtype, [groups])) for n in (1, 0)]
        y = layout.reshaped(b, b.compute("InstanceNormalization", [y, *weights], y.shape, epsilon=0.25), x.shape)
        return scale_and_shift(b, y, [x.shape[1]] + [1] * (x.rank - 2))
    need(b.opset >= 17)
    op = "RMSNormalization" if b.opset >= 23 and b.chance(0.4) else "LayerNormalization"
    axis = b.pick(x.rank - 1, x.rank - 1, b.among(range(x.rank)))
    weights = [b.weight(x.dtype, x.shape[axis:]) for _ in range(b.between(1, 2 if op[0] == "L" else 1))]
    y = b.compute(op, [x, *weights], x.shape, axis=b.spell(axis, x.rank), epsilon=0.25)
    return scale_and_shift(b, y, x.shape[axis:]) if b.chance(0.4) else y


ACTIVATIONS = [gelu, gelu, hard_swish, activation, activation, softmax]
NORMS = [norm, norm, fused_norm]
