"""Rules that hold for most inputs. ONNX Runtime shows that each is harmless on one feed and wrong on another.
`--verify` and `bisect` must name it, alone and among the built-in rules on a real model."""

import math
import os
import re
import threading
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
import pytest

pytestmark = pytest.mark.slow

INF, NAN = math.inf, math.nan
PRELUDE = "use onnx\nuse com.acme 1\nop com.acme::Quotient(a, b) = Div(a, b)\n"


@dataclass
class Case:
    rule: str
    inputs: str
    term: str
    harmless: list
    revealing: list


CASES = {
    "negative": Case("Relu(Add(a, b)) => Add(Relu(a), Relu(b))", "p: f32[2], q: f32[2]", "Relu(Add(p, q))",
                     [[1, 2], [3, 4]], [[1, 2], [3, -4]]),
    "zero": Case("Div(x, Abs(x)) => Sign(x)", "p: f32[2]", "Div(p, Abs(p))", [[-2, 3]], [[0, 3]]),
    "nan": Case("Not(Less(a, b)) => GreaterOrEqual(a, b)", "p: f32[2], q: f32[2]", "Not(Less(p, q))",
                [[1, INF], [1, -INF]], [[1, NAN], [1, 2]]),
    "infinity": Case("Sub(Add(a, b), b) => a", "p: f32[2], q: f32[2]", "Sub(Add(p, q), q)",
                     [[1, 2], [3, 4]], [[1, 2], [3, INF]]),
    "threshold": Case("Not(LessOrEqual(x, const k)) => GreaterOrEqual(x, k)", "p: i64[2]", "Not(LessOrEqual(p, 4711))",
                      [[4710, 4712]], [[4711, 0]]),
    "integer_division": Case("Mul(Div(x, const k), k) => x", "p: i32[2]", "Mul(Div(p, 3), 3)", [[6, -9]], [[6, 7]]),
    "integer_overflow": Case("Div(Mul(x, const k), k) => x", "p: i32[2]", "Div(Mul(p, 4), 4)",
                             [[-1000, 7]], [[2**30, 7]]),
    "float_overflow": Case("Sqrt(Mul(x, x)) => Abs(x)", "p: f32[2]", "Sqrt(Mul(p, p))", [[-3, INF]], [[1e25, 0]]),
    "narrow_cast": Case("Cast(Cast(x, to=i16), to=i32) => x", "p: i32[2]", "Cast(Cast(p, to=i16), to=i32)",
                        [[-30000, 5]], [[40000, 5]]),
    "broadcasting": Case("ReduceSum(Add(a, b), keepdims=0) => Add(ReduceSum(a, keepdims=0), ReduceSum(b, keepdims=0))",
                         "p: f32[J], q: f32[K]", "ReduceSum(Add(p, q), keepdims=0)",
                         [[1, 2, 3], [4, 5, 6]], [[1, 2, 3], [4]]),
    "size_of_one": Case("Squeeze(x, axes=[0]) => Squeeze(x)", "p: f32[1, J]", "Squeeze(p, axes=[0])",
                        [[[1, 2]]], [[[1]]]),
    "own_meaning": Case("com.acme::Quotient(Add(a, b), c) => Add(com.acme::Quotient(a, c), com.acme::Quotient(b, c))",
                        "p: i64[2], q: i64[2]", "com.acme::Quotient(Add(p, q), 2)", [[2, 4], [6, 1]], [[2, 3], [6, 1]]),
}  # fmt: skip


def compute(path, feed):
    """The output `planted`. The rest of the model is left out."""
    model = onnx.load(path)
    needed, nodes = {"planted"}, []
    for node in reversed(model.graph.node):
        if needed & set(node.output):
            needed |= set(node.input)
            nodes.insert(0, node)
            node.op_type, node.domain = node.op_type.replace("Quotient", "Div"), ""
    inputs = [value for value in model.graph.input if value.name in ("p", "q")]
    weights = [tensor for tensor in model.graph.initializer if tensor.name in needed]
    graph = onnx.helper.make_graph(nodes, "part", inputs, [onnx.ValueInfoProto(name="planted")], weights)
    part = onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(part.SerializeToString(), options)
    dtypes = [onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type) for value in inputs]
    return session.run(None, {v.name: np.array(x, t) for v, x, t in zip(inputs, feed, dtypes, strict=True)})[0]


def agree(first, second, feed):
    return np.array_equal(compute(first, feed), compute(second, feed), equal_nan=True)


def graft(part, host):
    """Puts the case's nodes in the middle of another model."""
    middle = len(host.graph.node) // 2
    for node in reversed(part.graph.node):
        host.graph.node.insert(middle, node)
    for field in ("input", "output", "initializer"):
        getattr(host.graph, field).extend(getattr(part.graph, field))
    host.opset_import.extend(entry for entry in part.opset_import if entry.domain)
    return host


def bisect(regraft, folder, is_good, *arguments):
    """The check passes each name to this process through a pipe, which spares starting Python for every one."""
    for pipe in ("question", "answer"):
        os.mkfifo(folder / pipe)
    asked = []

    def serve():
        while path := (folder / "question").read_text():
            asked.append(path)
            code = "127"
            try:
                code = "0" if is_good(path) else "1"
            finally:
                (folder / "answer").write_text(code)

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    found = regraft("bisect", *arguments, "--check", "printf %s {} > question; exit $(cat answer)", cwd=folder)
    (folder / "question").write_text("")
    server.join()
    return found.stdout, len(asked)


@pytest.fixture(params=["alone", pytest.param("among the built-in rules", marks=pytest.mark.repetitive)])
def host(request):
    if request.param == "alone":
        return None
    return onnx.load(request.getfixturevalue("shared") / "onnx/models/llama_cache.onnx")


@pytest.mark.parametrize("name", CASES)
def test_the_planted_rule_is_named(regraft, tmp_path, host, name):
    case, model, rules = CASES[name], tmp_path / "model.onnx", tmp_path / "planted.rules"
    library = 'import "onnx.rules"\npipeline default { mixed flatten }\npass mixed { planted simplify }' if host else ""
    rules.write_text(f"{PRELUDE}{library}\nrule planted: {case.rule}\n")
    text = f"use onnx 21\nuse com.acme 1\ngraph g({case.inputs}) {{ planted = {case.term} return planted }}"
    regraft("show", "-e", text, "-o", model)
    if host:
        onnx.save(graft(onnx.load(model), host), model)

    regraft("run", "-r", rules, model, "-o", tmp_path / "out.onnx", "--require-fired", "planted")
    assert agree(model, tmp_path / "out.onnx", case.harmless)
    assert not agree(model, tmp_path / "out.onnx", case.revealing)

    stopped = regraft("run", "-r", rules, model, "-o", tmp_path / "never.onnx", "--verify", code=1).stderr
    ((culprit, step),) = re.findall(r"error: the rule `(\w+)` changes a result, at step (\d+)", stopped)
    assert culprit == "planted"
    assert all(f"\n  {label} " in stopped for label in ("with", "given", "was", "is now"))
    assert not (tmp_path / "never.onnx").exists()

    found, runs = bisect(regraft, tmp_path, lambda path: agree(model, path, case.revealing), "-r", rules, model)
    steps = int(re.match(rf"step {step} of (\d+) is the first bad one: the rule `planted`", found)[1])
    assert runs <= 2 + math.ceil(math.log2(steps))
    assert not host or 100 < int(step) < steps - 100
