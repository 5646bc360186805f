"""Builds a model node by node, knowing each value's dtype, shape and precision."""

import random
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import helper, numpy_helper

from . import points, sizes

F16, F32, F64, I32, I64, U8, I8, BOOL = map(np.dtype, ["f2", "f4", "f8", "i4", "i8", "u1", "i1", "?"])

# The error that rounding may cause, as a fraction of a result's scale.
TOLERANCE = {F16: 1e-2, F32: 1e-4, F64: 1e-9}


class Unfit(Exception):
    """The idiom does not apply to this value, or at this opset."""


def need(condition):
    if not condition:
        raise Unfit


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(dtype)


@dataclass(eq=False)
class Value:
    name: str
    dtype: np.dtype
    shape: list
    tolerance: float = 0  # 0 where no rewrite has an excuse to change a bit

    @property
    def rank(self):
        return len(self.shape)

    @property
    def is_float(self):
        return self.dtype.kind == "f"


@dataclass
class Case:
    """A model, the inputs to run it on, and its outputs."""

    model: onnx.ModelProto
    feeds: dict  # by number
    outputs: list
    rounded: dict = field(default_factory=dict)  # each float that is computed, and its first operand, by name
    pinned: set = field(default_factory=set)  # names: what leads to these has no excuse to round otherwise
    stale: list = field(default_factory=list)  # values whose declared shape is false


@dataclass
class Scope:
    """A graph under construction."""

    nodes: list = field(default_factory=list)
    initializers: list = field(default_factory=list)
    values: list = field(default_factory=list)


class Builder:
    def __init__(self, seed, opset):
        self.opset = opset
        self.scope = Scope()
        self.inputs, self.feeds = [], [{} for _ in range(sizes.FEEDS)]
        self.read, self.constants, self.symbols = set(), [], {}
        self.functions = []
        self.names = 0
        self.takes_nan = True  # cleared by operators whose result for NaN or infinity is not specified
        self.takes_empty = True
        self.rounded, self.pinned, self.stale = {}, set(), []
        self.points = []  # the floats at which the model is tried as well
        self.extreme = 0  # how often an ordinary idiom takes an extreme constant
        self.one_name = False  # for all dynamic axes, whatever their sizes
        self.traced_feed = 1  # the one whose sizes stale declarations give
        self.reseed(seed)

    def reseed(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(self.random.getrandbits(64))

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def among(self, choices):
        choices = list(choices)
        need(choices)
        return self.random.choice(choices)

    def between(self, low, high):
        need(low <= high)
        return self.random.randint(low, high)

    def some(self, choices):
        """At least one of them, in any order."""
        choices = list(choices)
        return self.random.sample(choices, self.between(1, len(choices)))

    def maybe(self, **attributes):
        """Each attribute, or its default."""
        return {key: value for key, value in attributes.items() if self.chance(0.5)}

    def spell(self, axis, rank):
        """The axis, perhaps counted from the end."""
        return axis - rank if self.opset >= 11 and self.chance(0.4) else axis

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def draw(self, dtype, shape, scale=1.0):
        if dtype.kind == "f":
            return np.asarray(self.numbers.uniform(-2, 2, shape) * scale, dtype)
        low, high = {"b": (0, 2), "u": (0, 256), "i": (-9, 10)}[dtype.kind]
        return np.asarray(self.numbers.integers(low, high, shape), dtype)

    def declare(self, value, shape):
        """Equal dynamic sizes share a symbol, or now and then have none."""

        def spelt(size):
            if not isinstance(size, sizes.Size):
                return size
            name = "dynamic" if self.one_name else f"n{len(self.symbols)}"
            return None if self.chance(0.1) else self.symbols.setdefault(size, name)

        return helper.make_tensor_value_info(value.name, code(value.dtype), [spelt(size) for size in shape])

    def declare_result(self, value):
        told = self.chance(0.4)
        known = [size if told and (sizes.is_static(size) or size in self.symbols) else None for size in value.shape]
        return self.declare(value, known)

    def declare_stale(self, value, shape):
        self.stale.append((value, self.declare(value, shape)))

    def pin(self, value):
        self.pinned.add(value.name)
        return value

    def input(self, dtype, shape, arrays=None):
        need(sizes.largest_count(shape) <= 4000)
        value = Value(self.name(), dtype, list(shape))
        self.inputs.append(self.declare(value, shape))
        for i, feed in enumerate(self.feeds):
            feed[value.name] = np.asarray(arrays[i], dtype) if arrays else self.draw(dtype, sizes.in_feed(shape, i))
        return value

    def constant(self, data, dtype=I64):
        array = np.asarray(data, dtype)
        value = Value(self.name(), dtype, list(array.shape))
        tensor = numpy_helper.from_array(array, value.name)
        if value.is_float and array.size:
            self.points.append(float(array.flat[0]))
        if self.chance(0.15):
            self.scope.nodes.append(helper.make_node("Constant", [], [value.name], value=tensor))
        else:
            self.scope.initializers.append(tensor)
        return value

    def weight(self, dtype, shape, scale=1.0):
        """A random constant; now and then one that is already in use, or an input."""
        need(sizes.is_static(*shape) and sizes.largest_count(shape) <= 4000)
        if self.chance(0.04):
            return self.input(dtype, shape, [self.draw(dtype, shape, scale)] * sizes.FEEDS)
        key = self.scope, dtype, list(shape), scale
        used = [value for other, value in self.constants if other[0] is key[0] and other[1:] == key[1:]]
        if used and self.chance(0.2):
            return self.among(used)
        self.constants.append((key, self.constant(self.draw(dtype, shape, scale), dtype)))
        return self.constants[-1][1]

    def emit(self, op, inputs, outputs, **attributes):
        names = [value.name if value else "" for value in inputs]
        while names and not names[-1]:
            names.pop()
        self.read.update(names)
        self.scope.nodes.append(helper.make_node(op, names, [value.name for value in outputs], **attributes))

    def several(self, op, inputs, shapes, dtype=None, rounds=False, **attributes):
        """The outputs of a new node. `rounds` says that it computes floats, and does not only move them."""
        need(all(sizes.largest_count(shape) <= 4000 and len(shape) <= 6 for shape in shapes))
        need(all(min(sizes.lengths(size)) >= 0 for shape in shapes for size in shape))
        dtype = inputs[0].dtype if dtype is None else dtype
        tolerance = max([value.tolerance for value in inputs if value] + [TOLERANCE.get(dtype, 0) * rounds])
        outputs = [Value(self.name(), dtype, list(shape), tolerance) for shape in shapes]
        self.emit(op, inputs, outputs, **attributes)
        self.scope.values += outputs
        if dtype.kind == "f" and (rounds or (dtype == F16 and op in ("Cast", "CastLike"))):
            self.rounded[outputs[0].name] = outputs[0], inputs[0]
        return outputs

    def move(self, op, inputs, shape, dtype=None, **attributes):
        return self.several(op, inputs, [shape], dtype, **attributes)[0]

    def compute(self, op, inputs, shape, dtype=None, **attributes):
        return self.several(op, inputs, [shape], dtype, True, **attributes)[0]

    def apply(self, op, *operands, dtype=None, **attributes):
        """An elementwise operator. Numbers become constants."""
        like = next(operand for operand in reversed(operands) if isinstance(operand, Value))
        values = [each if isinstance(each, Value) else self.constant(each, like.dtype) for each in operands]
        shape = sizes.broadcast(*(value.shape for value in values))
        need(shape is not None)
        return self.compute(op, values, shape, like.dtype if dtype is None else dtype, **attributes)

    def operands(self, since, **lists):
        """Lists of integers as (inputs, attributes): inputs from opset `since` on. None is left out."""
        if self.opset >= since:
            return [None if items is None else self.constant(items) for items in lists.values()], {}
        need(all(items is None or len(items) for items in lists.values()))
        return [], {key: items for key, items in lists.items() if items is not None}

    def nested(self, build, inputs=()):
        """A graph whose outputs are what `build()` returns, and those values."""
        outer, self.scope = self.scope, Scope()
        try:
            results = [self.move("Identity", [v], v.shape) if v not in self.scope.values else v for v in build()]
            declared = [[self.declare(v, [None] * v.rank) for v in values] for values in (inputs, results)]
            return helper.make_graph(self.scope.nodes, self.name(), *declared, self.scope.initializers), results
        finally:
            self.scope = outer

    def spoil(self, feed):
        for name, array in feed.items():
            if array.dtype.kind == "f" and array.size and self.chance(0.7):
                feed[name] = array = array.copy()
                for _ in range(self.between(1, 3)):
                    array.flat[self.random.randrange(array.size)] = self.pick(np.nan, np.inf, -np.inf, 0)

    def at_points(self, feed):
        chosen = [0, 1, *self.points]
        return {
            name: points.near(self.numbers, chosen, array.dtype, array.shape) if array.dtype.kind == "f" else array
            for name, array in feed.items()
        }

    def finish(self, outputs):
        declared = [self.declare_result(value) for value in outputs]
        stale = {value: info for value, info in self.stale if value not in outputs}
        told = [v for v in self.scope.values if v not in outputs and v not in stale] if self.chance(0.1) else []
        inner = [*map(self.declare_result, told), *stale.values()]
        graph = helper.make_graph(self.scope.nodes, "g", self.inputs, declared, self.scope.initializers, None, inner)
        opsets = [helper.make_opsetid("", self.opset)]
        version = max(helper.find_min_ir_version_for(opsets), 8 if self.functions else 4)
        opsets += [helper.make_opsetid("local", 1)] * bool(self.functions)
        opsets += [helper.make_opsetid("com.microsoft", 1)] * any(n.domain == "com.microsoft" for n in graph.node)
        at_points = {i: self.at_points(self.feeds[i % sizes.FEEDS]) for i in sizes.POINT_FEEDS}
        if self.takes_nan:
            self.spoil(self.feeds[-1])
        model = helper.make_model(graph, opset_imports=opsets, ir_version=version, functions=self.functions)
        feeds = {i: feed for i, feed in enumerate(self.feeds) if self.takes_empty or i != sizes.EMPTY_FEED}
        return Case(model, feeds | at_points, outputs, self.rounded, self.pinned, list(stale))
