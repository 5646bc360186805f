"""Shapes that a model declares but no run enforces, and readers that would go wrong by believing them."""

from . import elementwise, layout, linear, networks, shapes, sizes
from .builder import F32, need

DOMAIN = "com.microsoft"


def foreign(b, x):
    """An operator that ONNX Runtime knows and ONNX does not. Nor does inference know SampleOp."""
    need(x.dtype == F32)
    b.takes_nan = False
    op = b.pick("Gelu", "SampleOp", "QuickGelu", "BiasGelu", "FusedMatMul")
    if op in ("Gelu", "SampleOp", "QuickGelu"):
        return b.compute(op, [x], x.shape, domain=DOMAIN)
    need(x.rank >= 2 and 0 not in x.shape)
    if op == "BiasGelu":
        return b.compute(op, [x, b.weight(F32, x.shape[-1:])], x.shape, domain=DOMAIN)
    width = b.between(1, 3)
    weight = linear.kernel(b, x, [x.shape[-1], width], 4)
    return b.compute(op, [x, weight], [*x.shape[:-1], width], domain=DOMAIN, **b.maybe(alpha=0.5))


def reader_of_sizes(b, x):
    readers = [elementwise.reduce, layout.slice_, layout.reshape, layout.gather, shapes.shape_of, elementwise.binary]
    return b.among(readers + shapes.SHAPES)(b, x)


def after_foreign(b, x):
    return b.pick(reader_of_sizes, elementwise.affine, layout.transpose)(b, foreign(b, x))


def traced(b, x):
    """The sizes that an exporter saw on its one input, before the model's axes were made dynamic."""
    need(not sizes.is_static(*x.shape))
    y = b.pick(foreign, foreign, networks.without_rank)(b, x)
    b.declare_stale(y, sizes.in_feed(y.shape, b.traced_feed))
    return reader_of_sizes(b, b.apply("Abs", y) if y.is_float and b.chance(0.3) else y)


def of_another_rank(b, x):
    y = networks.without_rank(b, x)
    b.declare_stale(y, [None] * b.among(rank for rank in range(1, 5) if rank != y.rank))
    b.scope.values.remove(y)  # other readers would fail ONNX's checker
    size = shapes.shape_of(b, y)
    b.scope.values.remove(size)
    return b.pick(shapes.shape_of, lambda b, size: b.move("Size", [size], []))(b, size)


CLAIMS = [after_foreign, traced, traced, traced, of_another_rank]
