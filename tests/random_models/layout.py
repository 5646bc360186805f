"""Idioms that move elements. An idiom takes the builder and a value, and returns a value or raises Unfit."""

import math

from . import sizes
from .builder import BOOL, F16, F32, F64, I32, I64, need

END = 2**63 - 1


def any_axis(b, x):
    return b.among(range(x.rank))


def static_axis(b, x, least=1):
    return b.among(i for i, size in enumerate(x.shape) if sizes.is_static(size) and size >= least)


def replaced(shape, axis, *new):
    return [*shape[:axis], *new, *shape[axis + 1 :]]


def permuted(b, x, perm):
    return b.move("Transpose", [x], [x.shape[i] for i in perm], perm=perm)


def transpose(b, x):
    need(x.rank)
    if b.chance(0.1):
        return b.move("Transpose", [x], x.shape[::-1])
    return permuted(b, x, b.random.sample(range(x.rank), x.rank))


def swap_last(b, x):
    need(x.rank >= 2)
    return permuted(b, x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


def regrouped(b, shape):
    """Another shape with as many elements."""
    shape = list(shape)
    for _ in range(b.between(0, 2)):
        at, move = b.between(0, len(shape)), b.pick("merge", "merge", "split", "split", "one", "swap")
        if move == "one":
            shape.insert(at, 1)
        elif move == "split" and at < len(shape) and sizes.is_static(shape[at]) and shape[at]:
            part = b.among(n for n in range(1, shape[at] + 1) if shape[at] % n == 0)
            shape[at : at + 1] = [part, shape[at] // part]
        elif at + 1 < len(shape):
            shape[at : at + 2] = [shape[at + 1], shape[at]] if move == "swap" else [shape[at] * shape[at + 1]]
    return shape


def reshaped(b, x, shape):
    """With a constant target."""
    literal = b.opset >= 14 and b.chance(0.15)
    target = []
    for i, size in enumerate(shape):
        if not literal and i < x.rank and x.shape[i] == size and (not sizes.is_static(size) or b.chance(0.3)):
            target.append(0)
        else:
            need(literal or size != 0)
            target.append(size if sizes.is_static(size) else -1)
    if target and -1 not in target and b.chance(0.3):
        target[b.among(range(len(target)))] = -1
    need(target.count(-1) <= 1 and not (-1 in target and 0 in shape))
    return b.move("Reshape", [x, b.constant(target)], shape, **({"allowzero": 1} if literal else {}))


def reshape(b, x):
    return reshaped(b, x, regrouped(b, x.shape))


def flatten(b, x):
    need(x.rank)
    axis = b.between(0, x.rank)
    shape = [math.prod(x.shape[:axis]), math.prod(x.shape[axis:])]
    return b.move("Flatten", [x], shape, axis=b.spell(axis, x.rank) if axis < x.rank else axis)


def unsqueezed(b, x, axes):
    rank, rest = x.rank + len(axes), iter(x.shape)
    inputs, attributes = b.operands(13, axes=[b.spell(axis, rank) for axis in axes])
    return b.move("Unsqueeze", [x, *inputs], [1 if i in axes else next(rest) for i in range(rank)], **attributes)


def unsqueeze(b, x):
    count = b.pick(1, 1, 2)
    return unsqueezed(b, x, b.random.sample(range(x.rank + count), count))


def squeezed(b, x, axes):
    inputs, attributes = b.operands(13, axes=[b.spell(axis, x.rank) for axis in axes])
    return b.move("Squeeze", [x, *inputs], [size for i, size in enumerate(x.shape) if i not in axes], **attributes)


def squeeze(b, x):
    if b.chance(0.2) and all(size == 1 or 1 not in sizes.lengths(size) for size in x.shape):
        return b.move("Squeeze", [x], [size for size in x.shape if size != 1])
    return squeezed(b, x, b.some(i for i, size in enumerate(x.shape) if size == 1))


def slice_length(length, start, end, step):
    start, end = (bound + length if bound < 0 else bound for bound in (start, end))
    if step > 0:
        return len(range(min(max(start, 0), length), min(max(end, 0), length), step))
    return len(range(min(max(start, 0), length - 1), min(max(end, -1), length - 1), step))


def sliced(b, x, cuts):
    """`cuts` maps axes to (start, end, step)."""
    shape = list(x.shape)
    for axis, cut in cuts.items():
        shape[axis] = sizes.each(slice_length, shape[axis], *cut)
    starts, ends, steps = map(list, zip(*cuts.values(), strict=True))
    axes = None if list(cuts) == list(range(len(cuts))) and b.chance(0.3) else [b.spell(a, x.rank) for a in cuts]
    plain = set(steps) == {1} and (b.opset < 10 or b.chance(0.5))
    need(plain or b.opset >= 10)
    inputs, attributes = b.operands(10, starts=starts, ends=ends, axes=axes, steps=None if plain else steps)
    return b.move("Slice", [x, *inputs], shape, **attributes)


def slice_(b, x):
    def cut(size):
        length = sizes.lengths(size)[0]
        if b.chance(0.15):
            return b.pick(-1, -1, -2, length, 1), b.pick(-END - 1, -END, -length - 1, 0), b.pick(-1, -1, -2)
        return b.pick(0, 0, 0, 1, 1, 2, -1, -2, -length), b.pick(END, END, 99, length, -1, 2, 3), b.pick(1, 1, 1, 2)

    return sliced(b, x, {axis: cut(x.shape[axis]) for axis in b.some(range(x.rank))[: b.pick(1, 1, 2)]})


def parts_of(b, total):
    edges = sorted(b.between(0 if b.chance(0.1) else 1, total - 1) for _ in range(b.pick(1, 1, 2)))
    edges = edges if b.chance(0.1) else sorted(set(edges))
    return [end - start for start, end in zip([0, *edges], [*edges, total], strict=True)]


def split_along(b, x, axis, parts):
    if len(set(parts)) == 1 and b.chance(0.5):
        inputs, attributes = [], {"num_outputs": len(parts)} if b.opset >= 18 else {}
    else:
        inputs, attributes = b.operands(13, split=parts)
    shapes = [replaced(x.shape, axis, part) for part in parts]
    return b.several("Split", [x, *inputs], shapes, axis=b.spell(axis, x.rank), **attributes)


def pieces(b, x):
    """The axis, and the parts of x along it: by Split, Slices or Gathers, which may overlap or leave gaps."""
    axis = static_axis(b, x)
    total, way = x.shape[axis], b.pick("split", "split", "slice", "slice", "gather")
    if way == "gather" and total <= 4:
        if b.chance(0.5):
            return axis, [gathered(b, x, axis, [i]) for i in range(total)]
        return axis, [unsqueezed(b, gathered(b, x, axis, i), [axis]) for i in range(total)]
    parts = [1] * total if total <= 4 and b.chance(0.3) else parts_of(b, total)
    if way == "split":
        return axis, split_along(b, x, axis, parts)
    edges = [sum(parts[:i]) for i in range(len(parts))] + [b.pick(total, END)]
    return axis, [sliced(b, x, {axis: (edges[i] + b.chance(0.05), edges[i + 1], 1)}) for i in range(len(parts))]


def split(b, x):
    return b.among(pieces(b, x)[1])


def joined(b, values, axis):
    shape = values[0].shape
    need(all(v.dtype == values[0].dtype and replaced(v.shape, axis) == replaced(shape, axis) for v in values))
    need(all(v.rank == len(shape) > axis for v in values))
    total = sum(value.shape[axis] for value in values)
    return b.move("Concat", values, replaced(shape, axis, total), axis=b.spell(axis, len(shape)))


def rejoin(b, x):
    axis, parts = pieces(b, x)
    return joined(b, b.pick(parts, parts, parts[::-1], parts[1:] or parts, [*parts, x]), axis)


def companion(b, x, axis):
    shape = replaced(x.shape, axis, b.pick(0, 1, 1, 2, 3, x.shape[axis]))
    if b.chance(0.25):
        return x
    return b.weight(x.dtype, shape) if sizes.is_static(*shape) and b.chance(0.6) else b.input(x.dtype, shape)


def concat(b, x):
    axis = any_axis(b, x)
    values = [x] + [companion(b, x, axis) for _ in range(b.pick(0, 1, 1, 2, 3))]
    b.random.shuffle(values)
    return joined(b, values, axis)


def take_apart(b, x):
    axis = static_axis(b, x)
    values = [x, companion(b, x, axis), companion(b, x, axis)][: b.between(2, 3)]
    whole, parts = joined(b, values, axis), [value.shape[axis] for value in values]
    if b.chance(0.5):
        return b.among(split_along(b, whole, axis, b.pick(parts, parts, parts[::-1])))
    return sliced(b, whole, {axis: b.pick((0, parts[0], 1), (parts[0], END, 1), (parts[0], sum(parts[:2]), 1))})


def gathered(b, x, axis, indices):
    index = b.constant(indices, b.pick(I64, I64, I32))
    return b.move("Gather", [x, index], replaced(x.shape, axis, *index.shape), axis=b.spell(axis, x.rank))


def gather(b, x):
    axis = any_axis(b, x)
    length = sizes.least(x.shape[axis])
    one, two = (b.between(-length if b.opset >= 11 else 0, length - 1) for _ in range(2))
    runs = list(range(length)), list(range(one, length))
    return gathered(b, x, axis, b.pick(one, one, [one], [one, two], [[one], [two]], *runs))


def lookup(b, x):
    """An embedding."""
    need(x.rank)
    rows, shape = b.between(1, 4), x.shape[:-1]
    arrays = [b.numbers.integers(0, rows, sizes.in_feed(shape, i)) for i in range(sizes.FEEDS)]
    return b.move("Gather", [b.weight(x.dtype, [rows, x.shape[-1]]), b.input(I64, shape, arrays)], x.shape)


def padded(b, x, pads, mode="constant", fill=None):
    need(x.rank and x.dtype in ((F32, F64, F16, I32, I64) if b.opset >= 11 else (F32,)))
    need(all(sizes.least(size) + min(pads[i], 0) + min(pads[i + x.rank], 0) > 0 for i, size in enumerate(x.shape)))
    need(mode == "constant" or min(pads) >= 0)
    need(mode != "reflect" or all(sizes.least(x.shape[i % x.rank]) > pad for i, pad in enumerate(pads)))
    shape = [size + pads[i] + pads[i + x.rank] for i, size in enumerate(x.shape)]
    if b.opset < 11:
        return b.move("Pad", [x], shape, pads=pads, mode=mode, **({} if fill is None else {"value": float(fill)}))
    axes = b.opset >= 18 and b.chance(0.3) and [i for i in range(x.rank) if pads[i] or pads[i + x.rank]][::-1]
    amounts = b.constant([pads[i + side] for side in (0, x.rank) for i in axes] if axes else pads)
    value = None if fill is None else b.constant(fill, x.dtype)
    return b.move("Pad", [x, amounts, value, b.constant(axes) if axes else None], shape, mode=mode)


def pad(b, x):
    pads = [b.pick(0, 0, 0, 0, 0, 1, 1, 2, -1) for _ in range(2 * x.rank)]
    return padded(b, x, pads, b.pick(*["constant"] * 4, "edge", "reflect"), b.pick(None, None, 0, 1))


def expand(b, x):
    need(x.dtype != BOOL or b.opset >= 13)
    target = [b.pick(1, 2, 3) if size == 1 else b.pick(1, size if sizes.is_static(size) else 1) for size in x.shape]
    target = b.pick(target, target, target[1:], [b.pick(1, 2), *target])
    return b.move("Expand", [x, b.constant(target)], sizes.broadcast(x.shape, target))


def tile(b, x):
    need(x.rank and x.dtype != F16)
    repeats = [b.pick(1, 1, 1, 2) for _ in x.shape]
    return b.move("Tile", [x, b.constant(repeats)], [size * n for size, n in zip(x.shape, repeats, strict=True)])


def depth_to_space(b, x):
    """Spelt out, in either mode or in neither."""
    need(x.rank == 4 and sizes.is_static(*x.shape[1:]) and x.shape[1] % 4 == 0)
    n, c, h, w = x.shape
    blocks, perm = b.pick(([2, 2, c // 4], [0, 3, 4, 1, 5, 2]), ([c // 4, 2, 2], [0, 1, 4, 2, 5, 3]))
    perm = b.pick(perm, perm, [0, 1, 4, 3, 5, 2])
    return reshaped(b, permuted(b, reshaped(b, x, [n, *blocks, h, w]), perm), [n, c // 4, h * 2, w * 2])


def identity(b, x):
    return b.move(b.pick("Identity", "Dropout") if x.dtype == F32 else "Identity", [x], x.shape)


RESHAPES = [reshape, reshape, flatten, squeeze, squeeze, unsqueeze, expand, tile, identity, transpose, depth_to_space]
CUTS = [slice_, slice_, split, rejoin, concat, concat, take_apart, gather, gather, lookup, pad, pad]
