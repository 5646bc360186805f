"""What the tests of groups, schedules and costs share: models from text, random ones, and running them."""

import json
import random

import numpy as np
import onnx
import onnxruntime as ort

UNARY = ("Neg", "Abs", "Tanh", "Sigmoid")
BINARY = ("Add", "Mul", "Sub")


def save(regraft, text, path):
    path.with_suffix(".graph").write_text(text)
    regraft("show", path.with_suffix(".graph"), "-o", path)
    return path


def compiled(regraft, model, *flags, rules="compile"):
    """The path of the result, which ONNX's checker accepts."""
    result = model.with_name("result.onnx")
    regraft("run", "-r", rules, model, "-o", result, "--check-each", *flags)
    onnx.checker.check_model(result, full_check=True)
    return result


def stats(regraft, *arguments):
    return json.loads(regraft("show", "--stats", "--json", *arguments).stdout)


def peak(regraft, *arguments):
    return stats(regraft, *arguments)["total"]["peak_bytes"]


def operators(graph):
    return [node.op_type for node in graph.node if node.op_type != "Constant"]


def assert_same(first, second, **given):
    """Under ONNX Runtime. An input that is not given is random, and 3 long where its size is symbolic."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    sessions = [ort.InferenceSession(path, options) for path in (first, second)]
    rng = np.random.default_rng(0)
    feed = {
        value.name: rng.uniform(-1, 1, [size if isinstance(size, int) else 3 for size in value.shape]).astype("f")
        for value in sessions[0].get_inputs()
    } | given
    for wanted, got in zip(*(session.run(None, feed) for session in sessions), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5)


def random_text(seed, size, rows="4"):
    """Elementwise nodes on values of three widths, among nodes that are not elementwise. Every node is needed."""
    rng = random.Random(seed)
    widths, lines, unread = {"x": 1, "y": 8}, [], set()
    reach = rng.choice([3, 8, size])
    for number in range(size):
        recent = list(widths)[-reach:]
        a, kind = rng.choice(recent), rng.random()
        b, width = a, widths[a]
        if kind < 0.2:
            term = f"{rng.choice(UNARY)}({a})"
        elif kind < 0.7:
            b = rng.choice([name for name in recent if widths[name] in (1, width)])
            term = f"{rng.choice(BINARY)}({a}, {b})"
        elif width == 1:
            width = rng.choice([8, 64])
            term = f"Tile({a}, [1, {width}])"
        else:
            term, width = f"ReduceMax({a}, axes=[1])", 1
        name = f"n{number}"
        widths[name] = width
        unread = unread - {a, b} | {name}
        lines.append(f"{name} = {term}")
    body, outputs = "\n".join(lines), ", ".join(sorted(unread))
    return f"use onnx 17\ngraph main(x: f32[{rows}, 1], y: f32[{rows}, 8]) {{\n{body}\nreturn {outputs}\n}}"
