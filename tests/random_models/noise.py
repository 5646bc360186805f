"""How far rounding alone can move a model's results, measured on a copy that rounds at random.

The copy shakes each computed float by a few units in its last place, and the terms of each sum of products too.
Inputs and constants are exact, so `(1 - p) + 1e-9` is still 1e-9 at p = 1. Nothing is shaken that leads to a pinned
value: a `Floor` or a guarded `Log` is entitled to the very number that the model computes. Float16 is the exception:
ONNX Runtime computes it in float32, and where it rounds changes when so little as an `Identity` goes.
"""

import copy

import numpy as np
from onnx import helper

from . import sizes
from .builder import F16, F32, F64, code

RUNS = 24
SHAKE = {F16: 2**-10, F32: 2**-22, F64: 2**-51}

# Beyond these a value or its square overflows. In some runs, results are capped there.
CAP = {F16: 65504, F32: 1e18, F64: 1e150}

SUMS = (
    "MatMul",
    "Gemm",
    "Conv",
    "Reduce",
    "Normalization",
    "Pool",
    "Softmax",
    "CumSum",
    "Resize",
    "RNN",
    "GRU",
    "LSTM",
)


def graphs_of(node):
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def leading_to(graph, names):
    """Adds to `names` every value on whose elements they depend."""
    for node in reversed(graph.node):
        needed = not names.isdisjoint(node.output)
        for inner in graphs_of(node):
            names.update(value.name for value in inner.output if needed)
            leading_to(inner, names)
        if needed and node.op_type not in ("Shape", "Size"):
            names.update(node.input)
    return names


def shaking(source, target, dtype):
    """Nodes that compute `target` from `source` and from the inputs `target`_factor and `target`_cap."""
    nodes = []

    def add(op, *inputs, **attributes):
        nodes.append(helper.make_node(op, inputs, [f"{target}_{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    value = add("Mul", add("Cast", source, to=code(F64)), f"{target}_factor")
    value = add("Max", add("Min", value, f"{target}_cap"), add("Neg", f"{target}_cap"))
    value = add("Cast", value, to=code(dtype))
    return [*nodes, helper.make_node("Identity", [value], [target])]


def shake(graph, rounded):
    """Returns the values that are shaken, by their names in the copy."""
    nodes, shaken = [], {}
    for node in graph.node:
        for inner in graphs_of(node):
            shaken |= shake(inner, rounded)
        name, after = node.output[0], []
        if name in rounded:
            shaken[name], operand = rounded[name]
            if any(word in node.op_type for word in SUMS):
                shaken[f"{name}_terms"] = operand
                nodes += shaking(node.input[0], f"{name}_terms", operand.dtype)
                node.input[0] = f"{name}_terms"
            node.output[0] = f"{name}_exact"
            after = shaking(node.output[0], name, shaken[name].dtype)
        nodes += [copy.deepcopy(node), *after]
    del graph.node[:]
    graph.node.extend(nodes)
    return shaken


def spreads(load, case, number, wanted):
    """For each element of each result on one feed, the furthest that the copy strays from it."""
    model, feed, random = copy.deepcopy(case.model), dict(case.feeds[number]), np.random.default_rng(0)
    pinned = leading_to(model.graph, set(case.pinned))
    free = {name: values for name, values in case.rounded.items() if name not in pinned or values[0].dtype == F16}
    shaken = shake(model.graph, free)
    names = [f"{name}_{part}" for name in shaken for part in ("factor", "cap")]
    model.graph.input.extend(helper.make_tensor_value_info(name, code(F64), None) for name in names)
    session = load(model.SerializeToString())
    finite = all(np.isfinite(array).all() for array in feed.values())
    furthest = [np.zeros(want.shape) for want in wanted]
    for run in range(RUNS):
        for name, value in shaken.items():
            error = random.uniform(-1, 1, sizes.in_feed(value.shape, number)) * SHAKE[value.dtype]
            feed[f"{name}_factor"] = np.asarray(1 + error)
            feed[f"{name}_cap"] = np.array(CAP[value.dtype] if finite and run % 4 == 0 else np.inf, F64)
        for so_far, want, got in zip(furthest, wanted, session.run(None, feed), strict=True):
            np.maximum(so_far, distance(want, got), out=so_far)
    return furthest


def distance(want, got):
    """Between elements: 0 where both are NaN or the same infinity, and infinite where only one is."""
    want, got = want.astype(F64), got.astype(F64)
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.nan_to_num(np.abs(want - got), nan=np.inf, posinf=np.inf)
    return np.where((want == got) | (np.isnan(want) & np.isnan(got)), 0, gap)
