"""Each model runs on several feeds. A dynamic axis is a `Size`: its length in each of them. A static one is an int."""

import math
import operator

FEEDS = 4  # ordinary, with axes of length 1, with an empty axis, and with NaN and infinities
EMPTY_FEED = 2
POINT_FEEDS = (4, 7)  # with floats at the model's own constants, and the sizes of feeds 0 and 3


def lengths(size):
    return size.lengths if isinstance(size, Size) else (size,) * FEEDS


def each(function, *sizes):
    """The size that `function` gives, feed by feed."""
    results = tuple(map(function, *map(lengths, sizes)))
    return results[0] if len(set(results)) == 1 else Size(results)


def lifted(function):
    return lambda a, b: each(function, a, b)


class Size:
    def __init__(self, values):
        self.lengths = values

    def __eq__(self, other):
        return self.lengths == lengths(other)

    def __hash__(self):
        return hash(self.lengths)

    __add__ = __radd__ = lifted(operator.add)
    __mul__ = __rmul__ = lifted(operator.mul)
    __sub__ = lifted(operator.sub)
    __floordiv__ = lifted(operator.floordiv)


DYNAMIC = [Size((2, 1, 0, 3)), Size((3, 1, 2, 4)), Size((4, 5, 0, 1)), Size((5, 3, 4, 6))]


def is_static(*sizes):
    return not any(isinstance(size, Size) for size in sizes)


def least(size):
    """The least length outside the feed with empty axes, on which a model is allowed to fail."""
    return min(length for feed, length in enumerate(lengths(size)) if feed != EMPTY_FEED)


def largest_count(shape):
    return max(lengths(math.prod(shape)))


def in_feed(shape, feed):
    return tuple(lengths(size)[feed % FEEDS] for size in shape)


def broadcast(*shapes):
    """None if they do not broadcast in every feed."""
    rank = max(map(len, shapes))
    result = []
    for sizes in zip(*([1] * (rank - len(shape)) + list(shape) for shape in shapes), strict=True):
        if any(len(set(feed) - {1}) > 1 for feed in zip(*map(lengths, sizes), strict=True)):
            return None
        result.append(each(lambda *feed: next((n for n in feed if n != 1), 1), *sizes))
    return result
