"""Models in ONNX's own text syntax, and the check that a rewritten one can stand in for its original."""

import numpy as np
import onnx
import onnx.parser
from model_runs import in_runtime


def parse(graph, opset=18, functions=""):
    ir_version = max(onnx.helper.find_min_ir_version_for([onnx.helper.make_opsetid("", opset)]), 4)
    imports = f'"": {opset}, "com.microsoft": 1, "my": 1'
    return onnx.parser.parse_model(
        f"<ir_version: {max(ir_version, 8 * bool(functions))}, opset_import: [{imports}]> g {graph} {functions}"
    )


def counting(*shape, dtype=np.float32):
    return (np.arange(np.prod(shape, dtype=int)).reshape(shape) % 7 - 2).astype(dtype)


def rewritten(regraft, folder, model, *flags):
    onnx.save(model, folder / "in.onnx")
    regraft("run", "-q", folder / "in.onnx", "-o", folder / "out.onnx", *flags)
    return onnx.load(folder / "out.onnx")


def operators(graph):
    found = []
    for node in graph.node:
        found += [node.op_type] * (node.op_type != "Constant")
        found += [op for attribute in node.attribute for op in operators(attribute.g)]
    return found


def is_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def assert_stands_in(original, model, feed, tolerance=1e-5):
    if is_valid(original):
        onnx.checker.check_model(model, full_check=True)
    for found, wanted in zip(in_runtime(model, feed), in_runtime(original, feed), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance, strict=True)
