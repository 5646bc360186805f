"""Constants stay where quantisers and ONNX's checker look for them."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.parser import parse_model

HEADER = '<ir_version: 9, opset_import: ["": 18]>'


def constant(name, *shape):
    return numpy_helper.from_array(np.linspace(-1, 1, np.prod(shape), dtype=np.float32).reshape(shape), name)


@pytest.fixture
def optimise(regraft, tmp_path):
    def run(model):
        onnx.save(model, tmp_path / "in.onnx")
        regraft("run", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
        return onnx.load(tmp_path / "out.onnx")

    return run


@pytest.mark.parametrize("second", ["c", "copy"])
@pytest.mark.parametrize("width", [8, 5000])
def test_each_layer_keeps_its_own_bias(optimise, second, width):
    body = f"copy = Identity(b)  h = Gemm(x, w, b)  r = Relu(x)  y = Gemm(r, w, {second})"
    model = parse_model(f"{HEADER} g(float[N, 8] x) => (float[N, M] h, float[N, M] y) {{ {body} }}")
    model.graph.initializer.extend([constant("w", 8, width), constant("b", width), constant("c", width)])
    graph = optimise(model).graph
    biases = {node.input[2] for node in graph.node if node.op_type == "Gemm"}
    assert len(biases) == 2 and biases <= {tensor.name for tensor in graph.initializer}


def test_only_large_weights_leave_their_branches(optimise):
    branches = (
        f"{side}_branch = g() => (float[N, 300] {side}) {{ {side} = Gemm(x, w, b) }}" for side in ["then", "else"]
    )
    model = parse_model(
        f"{HEADER} g(bool c, float[N, 8] x) => (float[N, 300] y) {{ y = If(c) <{', '.join(branches)}> }}"
    )
    for scale, branch in enumerate(model.graph.node[0].attribute, 1):
        branch.g.initializer.extend([constant("w", 8, 300), constant("b", 300)])
        branch.g.node[0].attribute.append(onnx.helper.make_attribute("alpha", float(scale)))
    graph = optimise(model).graph
    assert [list(tensor.dims) for tensor in graph.initializer] == [[8, 300]]
    for branch in graph.node[0].attribute:
        assert [list(tensor.dims) for tensor in branch.g.initializer] == [[300]]
