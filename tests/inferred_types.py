"""Reads the types that `regraft show --types` prints, and holds them against real arrays."""

import re

import onnx
import onnxruntime

NAME = r'(?:%"[^"]*"|\w+)'
TYPED = re.compile(rf"({NAME}): ([\w?]+(?:\[[^\]]*\]|\(\S.*?\)(?= =|, |$))?)")
DTYPES = {"float": "f", "bfloat": "bf", "int": "i", "uint": "u"}
FUNCTIONS = {
    "floordiv": lambda a, b: a // b,
    "div": lambda a, b: int(a / b),
    "broadcast": lambda a, b: b if a == 1 else a,
}


def show_types(regraft, path, *flags):
    """From the name of each value to its type as text."""
    types = {}
    for line in regraft("show", "--types", path, *flags).stdout.splitlines():
        for name, text in TYPED.findall(line.split(" = ")[0]):
            types.setdefault(name.removeprefix("%").strip('"'), text)
    return types


def dimensions(text, symbols):
    """None for an unknown rank, and for each unknown size. `symbols` gives the value of each name."""
    if not text.endswith("]"):
        return None
    sizes = re.sub(r"'\d+", "", text[text.index("[") :])  # the axes of one name are fed one size
    return eval(sizes.replace('"', "").replace("?", "None"), FUNCTIONS | symbols)


def contradicts(text, array, symbols):
    usual = re.fullmatch(r"(float|bfloat|int|uint)(8|16|32|64)", array.dtype.name)
    if usual and text.split("[")[0] not in ("?", DTYPES[usual[1]] + usual[2]):
        return True
    sizes = dimensions(text, symbols)
    if sizes is None:
        return False
    return len(sizes) != array.ndim or any(s not in (None, real) for s, real in zip(sizes, array.shape, strict=True))


def is_complete(text):
    return text.endswith("]") and "?" not in text


def symbol_values(model, feed):
    return {
        dim.dim_param: size
        for port in model.graph.input
        for dim, size in zip(port.type.tensor_type.shape.dim, feed[port.name].shape, strict=True)
        if dim.dim_param
    }


def session_with_all_values(model):
    """An ONNX Runtime session that returns every value of the main graph."""
    model = onnx.ModelProto.FromString(model.SerializeToString())
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for n in model.graph.node for name in n.output if name)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def all_values(session, feed):
    values = zip(session.get_outputs(), session.run(None, feed), strict=True)
    return {port.name: value for port, value in values if hasattr(value, "shape")}
