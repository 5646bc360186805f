"""ONNX's backend tests: those that the `onnx` package makes, and those of Debian's libonnx-testdata."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

TEST_DATA = Path("/usr/share/libonnx-testdata/data")
RANDOM = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list
    outputs: list
    rtol: float = 1e-3
    atol: float = 1e-7

    def fed_inputs(self):
        """The graph's inputs that have no initializer, each with its array."""
        weights = {weight.name for weight in self.model.graph.initializer}
        return zip([port for port in self.model.graph.input if port.name not in weights], self.inputs, strict=True)

    def is_deterministic(self):
        return "training_dropout" not in self.name and not any(n.op_type in RANDOM for n in self.model.graph.node)


def has_only_tensors(model):
    return all(port.type.HasField("tensor_type") for port in [*model.graph.input, *model.graph.output])


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def package_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases

        made = collect_testcases(None)
    for case in made:
        if has_only_tensors(case.model):
            inputs, outputs = ([as_array(value) for value in values] for values in case.data_sets[0])
            yield Case(case.name, case.model, inputs, outputs, case.rtol, case.atol)


def read_arrays(folder, prefix, ports):
    paths = sorted(folder.glob(f"{prefix}_*.pb"), key=lambda path: (len(path.name), path.name))
    for path, port in zip(paths, ports, strict=False):
        tensor = onnx.load_tensor(path)
        if tensor.data_type == onnx.TensorProto.UINT16:  # how these files store bfloat16
            tensor.data_type = port.type.tensor_type.elem_type
        yield numpy_helper.to_array(tensor)


def debian_cases():
    for path in sorted(TEST_DATA.glob("*/*/model.onnx")):
        model = onnx.load(path)
        if has_only_tensors(model):
            folder = path.parent / "test_data_set_0"
            inputs = list(read_arrays(folder, "input", model.graph.input))
            outputs = list(read_arrays(folder, "output", model.graph.output))
            yield Case(f"debian_{path.parent.name}", model, inputs, outputs)


def with_constants(case, is_constant=lambda array: True):
    """A copy of the model, in which the chosen inputs are initializers that no caller can override."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    model.ir_version = max(model.ir_version, 4)
    del model.graph.input[:]
    for port, array in case.fed_inputs():
        if is_constant(array):
            model.graph.initializer.append(numpy_helper.from_array(array, port.name))
        else:
            model.graph.input.append(port)
    return model


def folded_outputs(model):
    """The arrays that the model returns, or None if it still computes one."""
    constants = {weight.name: weight for weight in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = node.attribute[0].t
        elif node.op_type == "Identity" and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
    if all(port.name in constants for port in model.graph.output):
        return [numpy_helper.to_array(constants[port.name]) for port in model.graph.output]
    return None


def difference(case, found, expected):
    """What is wrong with a result, or None."""
    if expected.dtype.kind in "OU":
        return None if found.tolist() == expected.tolist() else "other strings"
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return f"{found.dtype}{found.shape} for {expected.dtype}{expected.shape}"
    if "float" not in expected.dtype.name:
        return None if np.array_equal(found, expected) else "other integers"
    rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol  # as in ONNX's own runner
    found, expected = found.astype(np.float64), expected.astype(np.float64)
    close = np.isclose(found, expected, rtol, case.atol, equal_nan=True)
    return None if close.all() else f"{found[~close][:3]} for {expected[~close][:3]}"
