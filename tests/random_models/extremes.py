"""Arithmetic that depends on its grouping, and the readers that notice: epsilons, means, steps and signed zeros."""

import numpy as np

from . import control, elementwise, layout, linear, shapes, sizes, spelt_out
from .builder import BOOL, F16, F32, F64, I32, I64, TOLERANCE, Value, code, need
from .elementwise import is_single
from .points import EPSILONS, MASKS, MEANS, ROUNDERS, SCALES, UNEVEN
from .spelt_out import either


def at(b, x, points):
    """x, or an input like it. Either way, some feed holds these numbers."""
    b.points += points
    if b.chance(0.3):
        return x
    arrays = [b.numbers.choice(points, sizes.in_feed(x.shape, i)) for i in range(sizes.FEEDS)]
    return b.input(x.dtype, x.shape, arrays)


def need_strict_rounding(x):
    """ONNX Runtime computes float16 in float32, and where it rounds depends on which nodes lie side by side."""
    need(x.dtype in (F32, F64))


def layer(b, x, scale, shift):
    """x * scale + shift, by an operator that takes in the constants around it."""
    way = b.pick("plain", "plain", "MatMul", "Gemm", "Conv", "BatchNormalization")
    if way == "plain":
        if scale == -1 and b.chance(0.7):
            return b.apply("Sub", shift, x)
        y = x if scale == 1 else either(b, "Mul", x, scale)
        return either(b, "Add", y, shift) if shift else y
    need(x.rank >= 2)
    width = x.shape[-1 if way == "MatMul" else 1]
    need(sizes.is_static(width) and width)
    diagonal, shifts = np.eye(width) * scale, b.constant([shift] * width, x.dtype)
    if way == "MatMul":
        y = linear.product(b, x, b.constant(diagonal, x.dtype))
        return b.apply("Add", y, shifts) if shift else y
    if way == "Gemm":
        need(x.rank == 2)
        return b.compute(way, [x, b.constant(diagonal, x.dtype), shifts], x.shape)
    linear.need_image(x)
    if way == "Conv":
        weight = b.constant(diagonal.reshape(diagonal.shape + (1,) * (x.rank - 2)), x.dtype)
        return b.compute(way, [x, weight, shifts], x.shape)
    scales, mean, variance = (b.constant([n] * width, x.dtype) for n in (scale, 0, 0.75))
    return b.compute(way, [x, scales, shifts, mean, variance], x.shape, epsilon=0.25)


def any_layer(b, x):
    need(x.rank and 0 not in x.shape)
    return b.pick(linear.plain_matmul, linear.gemm, linear.plain_conv, linear.batch_norm, spelt_out.fused_norm)(b, x)


def hidden(b, x, reader):
    """Applies `reader`, perhaps behind nodes that only move x, or inside a branch or a loop."""
    for _ in range(b.pick(0, 0, 1, 2)):
        x = b.pick(layout.identity, layout.reshape, layout.transpose, layout.concat, layout.unsqueeze)(b, x)
    way = b.pick(*["plain"] * 6, "If", "Loop")
    if way == "If":
        seed = b.random.random()

        def body():
            b.reseed(seed)
            return [reader(b, x)]

        return control.choice(b, x, body)
    if way == "Loop":
        need(b.opset >= 11 and x.rank < 5)
        turn, going = Value(b.name(), I64, []), Value(b.name(), BOOL, [])
        graph, (_, each) = b.nested(lambda: [going, reader(b, x)], [turn, going])
        (result,) = control.results_like(b, [each])
        result.shape = [2, *each.shape]
        b.emit("Loop", [b.constant(2), b.constant(True, BOOL)], [result], body=graph)
        return result
    return reader(b, x)


def step(b, x):
    """A reader that jumps."""
    op = b.pick("Floor", "Floor", "Ceil", "Round", "Cast", "Cast", "Mod", "Sign", "compare", "compare", "Where")
    need(b.opset >= 11 and (x.dtype == F32 or op not in ("Floor", "Ceil", "Where")))
    b.takes_nan &= op not in ("Cast", "Sign")
    if op == "Cast":
        dtype = b.pick(I64, I32, BOOL)
        y = b.move(op, [x], x.shape, dtype, to=code(dtype))
    elif op == "Mod":
        return b.pin(b.apply(op, x, b.pick(1, 2), fmod=1))
    elif op in ("compare", "Where"):
        ops = ["Equal", "Less", "Greater"] + ["LessOrEqual", "GreaterOrEqual"] * (b.opset >= 12)
        y = b.apply(b.among(ops), x, b.pick(0, 1, 1, 2), dtype=BOOL)
        y = b.move("Where", [y, b.constant(3, F32), b.constant(5, F32)], x.shape, F32) if op == "Where" else y
    else:
        y = b.apply(op, x)
    return shapes.exact(b.pin(y))


def pole(b, x):
    """A reader that is steep near 0."""
    op = b.pick("Log", "Log", "Sqrt", "Reciprocal", "Div", "Pow")
    if op == "Sqrt":
        return b.pin(b.apply("Div", 1, b.apply(op, x)))
    operands = {"Div": [b.pick(1, 3), x], "Pow": [x, b.pick(-0.5, -1)]}
    return b.pin(b.apply(op, *operands.get(op, [x])))


def guarded(b, x):
    """An epsilon keeps a difference away from 0."""
    need_strict_rounding(x)
    scale, shift = b.pick((-1, 1), (-1, 1), (1, 1), (2, 1), (-1, 255), (0.5, 3))
    root = -shift / scale
    y = layer(b, at(b, x, [root, root, root + scale / 4, root + scale]), scale, shift)
    y = either(b, "Add", y, b.among(EPSILONS[x.dtype]))
    return hidden(b, y, b.pick(pole, pole, pole, step))


def standardised(b, x):
    """Data with a large mean and a small spread."""
    need(x.is_float)
    mean = b.among(MEANS[x.dtype])
    spread = abs(mean) * float(np.finfo(x.dtype).eps) * b.pick(8, 64, 1024)
    x = at(b, x, [mean + spread * n for n in (-1, -0.5, 0, 0.25, 1)])
    y = b.apply("Sub", x, mean) if b.chance(0.7) else either(b, "Add", x, -mean)
    y = b.pick(lambda: y, lambda: b.apply("Div", y, spread), lambda: either(b, "Mul", y, 1 / spread))()
    return b.pick(any_layer, any_layer, elementwise.affine)(b, y)


def rounded_by_adding(b, x):
    need_strict_rounding(x)
    y, large = b.pick(any_layer, any_layer, elementwise.affine, layout.identity)(b, x), ROUNDERS[x.dtype]
    y = either(b, "Add", y, large)
    return b.pin(b.apply("Sub", y, large) if b.chance(0.6) else b.apply("Add", y, -large))


def rescaled(b, x):
    """Each value is in range, but the product of two factors is not."""
    need(x.is_float)
    large = b.among(SCALES[x.dtype])
    factor = b.pick(large, 1 / large)

    def scaled(y, by):
        return either(b, "Mul", y, by) if b.chance(0.6) else b.apply("Div", y, 1 / by)

    y = scaled(at(b, x, [n / factor for n in (1, -1, 0.5, 0.75)]), factor)
    way = b.pick("factor", "layer", "weights", "inputs")
    if way == "inputs":
        need(y.rank >= 2)
        other = b.input(x.dtype, [*y.shape[:-2], y.shape[-1], 2])
        y = scaled(linear.product(b, y, b.pick(layout.identity, elementwise.affine)(b, other)), factor)
    elif way == "weights":
        need(y.rank)
        y = linear.product(b, y, b.weight(x.dtype, [y.shape[-1], 2], factor / 8))
    else:
        y = scaled(y, factor) if way == "factor" else layer(b, y, factor, 0)
    y = b.apply("Relu", y) if b.chance(0.3) else y
    return scaled(y, 1 / factor) if b.chance(0.7) else y


def stepped(b, x):
    """Whole results, which the least change would leave just short."""
    need_strict_rounding(x)
    divisor, times = b.among(UNEVEN), b.pick(1, 1, 3, 10, b.among(UNEVEN))
    x = at(b, x, [divisor * n / b.pick(1, times) for n in range(-2, 8)])
    steps = [lambda y: b.apply("Div", y, divisor), lambda y: layer(b, y, times, b.pick(0, 0, 1, 0.1))]
    if b.chance(0.3):
        steps.append(lambda y: b.apply("Sub", y, b.pick(1, 0.1, 0.5)))
    for each in b.random.sample(steps, len(steps)):
        x = each(x)
    return hidden(b, x, step)


def sensitive(b, x):
    """Whatever came before, and a reader that jumps."""
    need_strict_rounding(x)
    need(x.tolerance <= TOLERANCE[F32])
    return hidden(b, x, step)


def phase(b, x):
    """The sign of a zero decides between +inf and -inf."""
    need(is_single(x))
    y = at(b, x, [0.0, -0.0, 1, -1])
    for _ in range(b.between(1, 3)):
        y = b.pick(
            lambda y: b.apply("Neg", y),
            lambda y: either(b, "Add", y, b.pick(0.0, 0.0, -0.0)),
            lambda y: b.apply("Sub", b.pick(0.0, 1), y),
            lambda y: b.apply("Sub", y, b.pick(0.0, -0.0, 1)),
            lambda y: either(b, "Mul", y, b.pick(-1, 1, 2)),
        )(y)

    def angle(b, y):
        quotient = b.apply("Reciprocal", y) if b.chance(0.3) else b.apply("Div", b.pick(1, -2), y)
        return b.pin(b.apply(b.pick("Atan", "Atan", "Tanh", "Identity"), quotient))

    return hidden(b, y, angle)


def tail(b, x):
    """A curve far from 0, where a fused operator gives up, and a reader of its small values."""
    need(x.dtype == F32)
    x = at(b, x, [-20, -21, -22, -17, -40, -80])
    y = b.pick(
        lambda: b.apply("Div", 1, either(b, "Add", b.apply("Exp", b.apply("Neg", x)), 1)),
        lambda: b.apply("Reciprocal", either(b, "Add", b.apply("Exp", b.apply("Neg", x)), 1)),
        lambda: b.apply("Div", powers := b.apply("Exp", x), either(b, "Add", powers, 1)),
        lambda: spelt_out.softmax(b, x),
    )()
    if y.rank and b.chance(0.4):
        return b.apply("Div", y, elementwise.reduced(b, y, "ReduceSum", [y.rank - 1]))
    return hidden(b, y, lambda b, y: b.apply("Log", y))


def masked_scores(b, x):
    need(is_single(x) and x.rank and 0 not in x.shape)
    b.takes_nan = False
    keep, fill = at(b, x, [0, 1, 1]), b.among(MASKS[x.dtype])
    mask = either(b, "Mul", b.apply("Sub", 1, keep), fill)
    y = either(b, "Add", x, mask)
    y = elementwise.affine(b, y) if b.chance(0.4) else y
    return b.compute("Softmax", [y], y.shape, axis=y.rank - 1)


def scaled_sizes(b, x):
    """Sizes that are computed in floats and truncated."""
    need(x.rank and x.dtype == F32 and b.opset >= 13 and 0 not in x.shape)
    divisor = np.float32(b.among(UNEVEN))
    times = divisor * np.float32(b.pick(1, 2, 3, 1.5))
    axis = layout.any_axis(b, x)
    length = b.move("Cast", [shapes.axis_length(b, x, axis)], [1], F32, to=code(F32))
    length = b.apply("Mul", b.apply("Div", length, divisor), times)
    size = sizes.each(lambda n: int(np.float32(n) / divisor * times), x.shape[axis])
    need(sizes.least(size) > 0)
    others = [b.move("Cast", [shapes.axis_length(b, x, i)], [1], F32, to=code(F32)) for i in range(x.rank)]
    target = layout.joined(b, layout.replaced(others, axis, length), 0)
    target = shapes.exact(b.pin(b.move("Cast", [target], target.shape, I64, to=code(I64))))
    b.takes_empty = False
    return b.move("Resize", [x, None, None, target], layout.replaced(x.shape, axis, size))


def half(b, x):
    """Part of a model in float16."""
    need(x.dtype == F32)
    y = b.pick(rescaled, rescaled, standardised, any_layer)(b, elementwise.converted(b, x, F16))
    return elementwise.converted(b, y, F32) if b.chance(0.5) else y


CONSTANTS = [guarded, guarded, standardised, standardised, rounded_by_adding, rescaled, rescaled, masked_scores, half]
READERS = [stepped, stepped, stepped, sensitive, sensitive, phase, phase, tail, scaled_sizes]
