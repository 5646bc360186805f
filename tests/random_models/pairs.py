"""Two steps of which the second undoes or repeats the first, or nearly."""

from . import elementwise, layout, linear, shapes, sizes
from .builder import BOOL, F32, I32, I64, need


def pad_and_crop(b, x):
    pads = [b.pick(0, 0, 1, 2) for _ in range(2 * x.rank)]
    y = layout.padded(b, x, pads, b.pick("constant", "edge"))

    def end(axis):
        ends = [-pads[axis + x.rank] or layout.END] * 3 + [layout.END]
        return b.among(ends + [pads[axis] + x.shape[axis]] * 3 if sizes.is_static(x.shape[axis]) else ends)

    return layout.sliced(b, y, {axis: (pads[axis] + b.chance(0.05), end(axis), 1) for axis in range(x.rank)})


def expand_twice(b, x):
    expand = b.pick(layout.expand, shapes.expand)
    return expand(b, expand(b, layout.unsqueeze(b, x)))


def split_twice(b, x):
    axis = layout.static_axis(b, x, 3)
    part = b.among(layout.split_along(b, x, axis, layout.parts_of(b, x.shape[axis])))
    return b.among(layout.split_along(b, part, axis, layout.parts_of(b, part.shape[axis])))


def where_twice(b, x):
    need(x.dtype in (F32, I32, I64))
    flags = elementwise.condition(b, x)
    for _ in range(2):
        x = b.apply("Where", flags, *b.random.sample([x, elementwise.partner(b, x)], 2))
    return x


def truth_as_number(b, x):
    need(b.opset >= 11)
    number = elementwise.converted(b, elementwise.condition(b, x), b.pick(F32, I32, I64))
    number.tolerance = 0
    return b.apply(b.pick("Equal", "Equal", "Greater"), number, b.pick(0, 1, 2), dtype=BOOL)


def on_filled(b, x):
    need(x.rank and x.dtype.itemsize >= 4)
    y = shapes.filled(b, shapes.shape_of(b, x), x.shape, b.pick(0, 1, 2), x.dtype)
    return b.pick(elementwise.affine, elementwise.unary, elementwise.cast, elementwise.binary)(b, y)


def pooled_features(b, x):
    linear.need_image(x)
    y = b.compute("GlobalAveragePool", [x], x.shape[:2] + [1] * (x.rank - 2))
    return b.move("Flatten", [y], x.shape[:2]) if b.chance(0.5) else layout.squeezed(b, y, range(2, x.rank))


def scaled_embedding(b, x):
    return elementwise.affine(b, layout.lookup(b, x))


PAIRS = [
    pad_and_crop,
    expand_twice,
    split_twice,
    where_twice,
    truth_as_number,
    on_filled,
    pooled_features,
    scaled_embedding,
]
