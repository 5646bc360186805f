"""What the tests of lowering and raising share: small models, batches of them, and running them."""

import json
import warnings

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import backend_cases as backend


def one_node(op, inputs, opset, outputs=1, **attributes):
    """A model of one node, and its feed. An input is an array, whose sizes are left open but for those after the
    first where it is in a tuple; a list or a NumPy scalar, for a constant; or None."""
    names, ports, weights, feed = [], [], [], {}
    for index, given in enumerate(inputs):
        name = "" if given is None else f"x{index}"
        names.append(name)
        if isinstance(given, list | np.generic):
            weights.append(numpy_helper.from_array(np.array(given), name))
        elif given is not None:
            array = feed[name] = given[0] if isinstance(given, tuple) else given
            sizes = [n if axis and isinstance(given, tuple) else f"{name}_{axis}" for axis, n in enumerate(array.shape)]
            ports.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), sizes))
    results = [f"y{index}" for index in range(outputs)]
    node = helper.make_node(op, names, results, "the_node", **attributes)
    graph = helper.make_graph([node], op, ports, [onnx.ValueInfoProto(name=name) for name in results], weights)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)])
    model.ir_version = max(model.ir_version, 4)
    return model, feed


def in_runtime(model, feed):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"]).run(None, feed)


def compute(model, feed):
    """By ONNX Runtime; by ONNX's own evaluator where that lacks the opset or a kernel for the dtype."""
    try:
        return in_runtime(model, feed)
    except Exception as error:
        excuses = ("NOT_IMPLEMENTED", "Unsupported model IR version", "under development", "Numpy_type", "bfloat16")
        if not any(excuse in str(error) for excuse in excuses):
            raise
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ReferenceEvaluator(model).run(None, feed)


def rewrite_all(regraft, folder, models, *flags):
    """Gives for each name the rewritten model or the headline of its error, and then the rules that fired."""
    (folder / "in").mkdir(parents=True)
    for name, model in models.items():
        onnx.save(model, folder / "in" / f"{name}.onnx")
    regraft("run", "-q", *flags, folder / "in", "-o", folder / "out", "--report", folder / "report.json", code=None)
    results, fired = {}, set()
    for file in json.loads((folder / "report.json").read_text())["files"]:
        name = file["input"].rsplit("/", 1)[1].removesuffix(".onnx")
        results[name] = onnx.load(file["output"]) if file["ok"] else file["error"]
        fired |= {rule for rule, counts in file["rules"].items() if counts["fired"] and file["ok"]}
    return results, fired


def all_backend_cases():
    cases = [*backend.package_cases(), *backend.debian_cases()]
    return [case for case in cases if case.is_deterministic()]


def fault_in(case, model):
    """What is wrong with the model's outputs for a backend test's inputs, or None."""
    wanted = {port.name for port in model.graph.input}
    try:
        found = compute(model, {port.name: array for port, array in case.fed_inputs() if port.name in wanted})
    except Exception as error:
        return " ".join(str(error).split())[:300]
    pairs = zip(found, case.outputs, strict=True)
    return next(filter(None, (backend.difference(case, np.asarray(a), b) for a, b in pairs)), None)


def assert_none(faults):
    lines = [f"{name}: {fault}" for name, fault in faults.items() if fault]
    assert not lines, "\n".join(lines)
