"""Building, compiling and running the small models of these tests."""

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper


def session(path):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return ort.InferenceSession(path, options)


def results(path, feed):
    loaded = session(path)
    return dict(zip([output.name for output in loaded.get_outputs()], loaded.run(None, feed), strict=True))


def weights_of(path):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}


def operators_of(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def normal(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(dtype)


def save(folder, text, weights, opset=17, ir_version=9):
    """`text` is a graph in ONNX's own syntax, which reads `weights` by their names."""
    model = onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}]> main {text}')
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in weights.items())
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def settings(options):
    return [word for name, value in options.items() for word in ("--set", f"{name}={value}")]


def compiled(regraft, source, target, *flags, **options):
    regraft("run", "-r", "compile", source, "-o", target, *settings(options), *flags)
    onnx.checker.check_model(target, full_check=True)
    return target
