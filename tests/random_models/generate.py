"""A model is a few idioms, from a few families, each applied to the last value or an earlier one."""

import random

from . import claims, control, elementwise, extremes, layout, linear, networks, pairs, shapes, sizes, spelt_out
from .builder import BOOL, F16, F32, F64, I32, I64, U8, Builder, Unfit

STEPS = 6

# Each with the ranks that suit it.
FAMILIES = [
    (layout.RESHAPES, [0, 1, 2, 3, 4]),
    (layout.CUTS, [1, 2, 3]),
    (shapes.SHAPES, [1, 2, 3, 4]),
    (elementwise.ARITHMETIC, [0, 1, 2, 3]),
    (elementwise.CASTS, [1, 2]),
    (elementwise.REDUCTIONS, [2, 3, 4]),
    (linear.CONVOLUTIONS, [3, 4, 4]),
    (linear.PRODUCTS, [1, 2, 2, 3, 3, 3, 4]),
    (spelt_out.ACTIVATIONS, [1, 2, 3]),
    (spelt_out.NORMS, [2, 3, 4]),
    (control.CONTROL, [1, 2, 3]),
    (control.SANDWICHES, [2, 3, 4]),
    (networks.TRANSFORMERS, [3, 3, 4]),
    (networks.BLOCKS, [2, 2, 4]),
    (pairs.PAIRS, [1, 2, 3, 4]),
    *[(extremes.CONSTANTS, [1, 2, 2, 3, 4])] * 3,
    *[(extremes.READERS, [1, 2, 2, 3, 4])] * 2,
    (claims.CLAIMS, [2, 2, 3, 4]),
]


def first_input(b, rank):
    shape = [b.pick(1, 2, 2, 3, 3, 4, 4, 6) if b.chance(0.985) else 0 for _ in range(rank)]
    if b.chance(0.65):
        for axis, likelihood in enumerate([0.8, 0.4 if rank < 4 else 0.1, 0.25, 0.2][:rank]):
            shape[axis] = b.among(sizes.DYNAMIC) if b.chance(likelihood) else shape[axis]
    return b.input(b.pick(*[F32] * 14, F16, F16, F16, F16, F64, I32, I64, I64, U8, BOOL), shape)


def attempt(b, idiom, x):
    """An idiom that turns out unfit leaves no node behind."""
    lists = [b.scope.nodes, b.scope.initializers, b.scope.values, b.constants, b.points, b.stale, b.inputs]
    counts, read, symbols = [len(items) for items in lists], set(b.read), dict(b.symbols)
    try:
        return idiom(b, x)
    except Unfit:
        for unwanted in b.inputs[counts[-1] :]:
            for feed in b.feeds:
                del feed[unwanted.name]
        for items, count in zip(lists, counts, strict=True):
            del items[count:]
        b.read, b.symbols = read, symbols
        return None


def generate(seed, skipped=(), finite=False):
    """Each step has its own random numbers, so that a model can be shrunk by skipping steps."""
    b = Builder(seed, random.Random(f"{seed} opset").randint(9, 26))
    b.takes_nan = not finite
    b.extreme, b.one_name, b.traced_feed = b.pick(0, 0, 0.2, 0.6), b.chance(0.2), b.pick(0, 1, 1)
    families = [b.among(FAMILIES) for _ in range(b.between(1, 3))]
    last = first = first_input(b, b.among(families[0][1]))
    for step in range(b.between(2, STEPS)):
        b.reseed(f"{seed} {step}")
        for _ in range(0 if step in skipped else 12):
            x = last if b.chance(0.8) else b.among([first, *b.scope.values])
            if result := attempt(b, b.among(b.among(families if b.chance(0.9) else FAMILIES)[0]), x):
                last = result
                break
    b.reseed(f"{seed} outputs")
    shown = b.pick(0, 0, 0.05, 0.2)
    outputs = [v for v in b.scope.values if v is last or b.chance(shown if v.name in b.read else 0.9)]
    return b.finish(outputs or [layout.identity(b, last)])
