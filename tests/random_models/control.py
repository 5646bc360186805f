"""Idioms that hold other idioms: branches, loops, sequences, repeats and Transposes around them."""

import numpy as np
from onnx import helper

from . import elementwise, layout, shapes, sizes
from .builder import BOOL, I64, Value, code, need


def alike(b, x):
    """A value of the type and shape of x."""
    y = x
    for _ in range(b.between(0, 2)):
        y = b.pick(elementwise.affine, elementwise.unary, elementwise.binary, layout.identity, shapes.reshape_back)(
            b, y
        )
    need(y.shape == x.shape)
    return y


def truth(b, x):
    way = b.pick("constant", "input", "shape")
    if way == "shape" and x.rank and b.opset >= 11:
        length = shapes.axis_length(b, x, layout.any_axis(b, x))
        return b.apply(b.pick("Equal", "Greater"), length, b.pick(0, 1, 2), dtype=BOOL)
    flag = b.input(BOOL, []) if way == "input" else b.constant(b.chance(0.5), BOOL)
    return b.apply("Not", flag) if b.chance(0.3) else flag


def results_like(b, *bodies):
    """Outputs for a node whose graphs give these values."""
    groups = zip(*bodies, strict=True)
    results = [Value(b.name(), each[0].dtype, each[0].shape, max(v.tolerance for v in each)) for each in groups]
    b.scope.values += results
    return results


def branch(b, x, depth=0):
    count = b.pick(1, 1, 2)

    def body():
        return [branch(b, x, depth + 1) if not depth and b.chance(0.1) else alike(b, x) for _ in range(count)]

    return choice(b, x, body)


def choice(b, x, body):
    """An If, each of whose branches is what `body()` builds."""
    flag, (then, first), (otherwise, second) = truth(b, x), b.nested(body), b.nested(body)
    results = results_like(b, first, second)
    b.emit("If", [flag], results, then_branch=then, else_branch=otherwise)
    return results[0]


def loop(b, x):
    need(b.opset >= 11)
    turn, going = Value(b.name(), I64, []), Value(b.name(), BOOL, [])
    state = Value(b.name(), x.dtype, x.shape, x.tolerance)

    def body():
        y = alike(b, b.pick(state, state, x))
        y = b.apply("Add", y, alike(b, x)) if b.chance(0.5) else y
        more = going if b.chance(0.7) else b.apply("Less", turn, 9, dtype=BOOL)
        return [more, b.apply("Tanh", y) if y.is_float else y] + [alike(b, state)] * scans

    need(x.dtype.itemsize >= 4)
    turns, starts = b.between(0, 3), b.chance(0.9)
    scans = turns > 0 and starts and x.rank < 5 and b.chance(0.3)
    graph, (_, *carried) = b.nested(body, [turn, going, state])
    results = results_like(b, carried, carried[:1] * len(carried), [x] * len(carried))
    for scanned in results[1:]:
        scanned.shape = [turns, *x.shape]
    b.emit("Loop", [b.constant(turns), b.constant(starts, BOOL), x], results, body=graph)
    return results[0]


def sequence(b, x):
    need(b.opset >= 11 and x.rank)
    whole = Value(b.name(), x.dtype, [])
    if b.chance(0.5):
        items = [alike(b, x) for _ in range(b.between(1, 3))]
        b.emit("SequenceConstruct", items, [whole])
        if len(items) > 1 and b.chance(0.3):
            before, whole, at = whole, Value(b.name(), x.dtype, []), b.pick(None, 0, -2)
            del items[-1 if at is None else at]
            b.emit("SequenceErase", [before, None if at is None else b.constant(at)], [whole])
        if b.chance(0.4):
            before, whole, at = whole, Value(b.name(), x.dtype, []), b.pick(None, 0, -1)
            items.insert(len(items) if at is None else at, x)
            b.emit("SequenceInsert", [before, x, None if at is None else b.constant(at)], [whole])
        parts, whole.tolerance = [x.shape] * len(items), max(item.tolerance for item in items)
    else:
        need(x.dtype.itemsize >= 4)
        axis, whole.tolerance = layout.static_axis(b, x), x.tolerance
        total, keep = x.shape[axis], b.pick(0, 1)
        split = b.pick(None, b.between(1, total), layout.parts_of(b, total))
        lengths = split if np.ndim(split) else [min(split or 1, total - i) for i in range(0, total, split or 1)]
        parts = [layout.replaced(x.shape, axis, *([n] if keep or split else [])) for n in lengths]
        attributes = {"axis": b.spell(axis, x.rank)} | ({} if split else {"keepdims": keep})
        b.emit("SplitToSequence", [x, split and b.constant(split)], [whole], **attributes)
    if b.chance(0.1):
        return shapes.exact(b.move("SequenceLength", [whole], [], I64))
    if parts[0] and parts.count(parts[0]) == len(parts) and b.chance(0.4):
        axis, stack = b.among(range(len(parts[0]))), b.pick(0, 1)
        size = parts[0][axis]
        shape = layout.replaced(parts[0], axis, *([len(parts), size] if stack else [size * len(parts)]))
        return b.move("ConcatFromSequence", [whole], shape, axis=b.spell(axis, len(shape)), new_axis=stack)
    taken = [
        b.move("SequenceAt", [whole, b.constant(b.spell(i, len(parts)))], parts[i]) for i in b.some(range(len(parts)))
    ]
    return taken[0]


def appended(b, x):
    need(b.opset >= 11 and x.rank)
    whole, items = Value(b.name(), x.dtype, []), [alike(b, x) for _ in range(b.between(1, 3))]
    b.emit("SequenceEmpty", [], [whole], dtype=code(x.dtype))
    for item in items:
        before, whole = whole, Value(b.name(), x.dtype, [], max(whole.tolerance, item.tolerance))
        b.emit("SequenceInsert", [before, item], [whole])
    return b.move("ConcatFromSequence", [whole], [x.shape[0] * len(items), *x.shape[1:]], axis=0)


def optional(b, x):
    need(b.opset >= 15)
    wrapped = Value(b.name(), x.dtype, [], x.tolerance)
    b.emit("Optional", [x], [wrapped])
    if b.chance(0.5):
        return shapes.exact(b.move("OptionalHasElement", [wrapped], [], BOOL))
    return b.move("OptionalGetElement", [wrapped], x.shape)


def function(b, x):
    need(b.opset >= 13 and elementwise.is_number(x))
    nodes = [helper.make_node("Identity", ["a"], ["t"]), helper.make_node(b.pick("Add", "Sub"), ["t", "b"], ["c"])]
    name, other = b.name().upper(), elementwise.partner(b, x)
    opsets = [helper.make_opsetid("", b.opset)]
    result = b.apply(name, x, other, domain="local")
    b.functions.append(helper.make_function("local", name, ["a", "b"], ["c"], nodes, opsets))
    return result


def between_transposes(b, x):
    need(x.rank >= 2)
    perm = b.random.sample(range(x.rank), x.rank)

    def with_another(b, y):
        other = layout.permuted(b, b.input(x.dtype, x.shape), perm)
        need(elementwise.is_number(y) and y.dtype == x.dtype)
        return b.apply("Add", y, other) if b.chance(0.6) else layout.joined(b, [y, other], layout.any_axis(b, y))

    y = layout.permuted(b, x, perm)
    for _ in range(b.between(0, 2)):
        family = b.pick(elementwise.ARITHMETIC, elementwise.REDUCTIONS, elementwise.CASTS, layout.CUTS, [with_another])
        y = b.among(family)(b, y)
    return layout.permuted(b, y, [perm.index(i) for i in range(x.rank)]) if y.rank == x.rank else layout.transpose(b, y)


def between_reshapes(b, x):
    y = b.pick(layout.reshape, layout.unsqueeze, layout.flatten, shapes.reshape)(b, x)
    z = b.among(elementwise.ARITHMETIC + elementwise.CASTS)(b, y)
    need(z.shape == y.shape)
    return b.pick(layout.reshaped, shapes.reshaped)(b, z, x.shape)


def on_each_piece(b, x):
    """The same idiom, with the same choices, on every part of x."""
    axis, parts = layout.pieces(b, x)
    idiom = b.among([*layout.RESHAPES, layout.squeeze, layout.transpose, elementwise.unary, elementwise.affine])
    seed, results = b.random.random(), []
    for part in parts:
        b.reseed(seed)
        results.append(idiom(b, part))
    return layout.joined(b, results, axis) if b.chance(0.5) else results[0]


def twice(b, x):
    """Equal subgraphs."""
    idiom, seed = b.among(layout.RESHAPES + layout.CUTS + elementwise.ARITHMETIC), b.random.random()
    for _ in range(2):
        b.reseed(seed)
        y = idiom(b, x)
    return y


def on_constants(b, x):
    """Something to fold."""
    y = b.weight(x.dtype, [sizes.lengths(size)[0] for size in x.shape])
    for _ in range(b.between(1, 3)):
        y = b.among(layout.RESHAPES + layout.CUTS + elementwise.ARITHMETIC + elementwise.CASTS)(b, y)
    return y


CONTROL = [branch, branch, loop, sequence, sequence, appended, optional, function, twice, on_constants]
SANDWICHES = [between_transposes, between_transposes, between_reshapes, on_each_piece, layout.transpose]
