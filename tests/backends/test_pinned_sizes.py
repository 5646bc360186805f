"""Fixing an input's sizes does not fix other axes that only share their names."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.parser import parse_model

HEADER = '<ir_version: 9, opset_import: ["": 18]>'

# An exporter declares a loop's variable with the names of its first value, although it grows.
GROWING = """g(float[b, t] x) => (float[b, t] y, float[b, t] z) <int64[1] first = {0}, int64 n = {3}, bool go = {1}> {
    y = Loop(n, go, x) <body = body(int64 i, bool c, float[b, t] v) => (bool d, float[b, t] w) {
        d = Identity(c)  size = Shape<start = 1>(v)  real = Cast<to = 1>(size)  row = Unsqueeze(real, first)
        w = Concat<axis = 1>(v, row)
    }>
    z = Relu(x)
}"""


@pytest.mark.parametrize("flags", [["--input-shape", "x=1,3"], ["--dim", "b=1", "--dim", "t=3"]])
def test_a_value_that_grows_in_a_loop_keeps_its_open_axis(regraft, tmp_path, flags):
    onnx.save(parse_model(HEADER + GROWING), tmp_path / "in.onnx")
    regraft("run", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags)
    y, _ = onnxruntime.InferenceSession(tmp_path / "out.onnx").run(None, {"x": np.zeros((1, 3), np.float32)})
    assert y.tolist() == [[0, 0, 0, 3, 4, 5]]
    grown, same = (output.type.tensor_type.shape.dim for output in onnx.load(tmp_path / "out.onnx").graph.output)
    assert [dim.dim_value for dim in same] == [1, 3]
    assert grown[1].dim_value != 3


def test_a_scalar_input_is_trusted_only_for_the_declared_shapes(regraft):
    text = "use onnx\ngraph g(x: f32[N, 3], k: f32[]) { y = Mul(x, k)  return y: f32[N, 3], Shape(y) }"
    written = regraft("run", "-e", text, "--dim", "N=5").stdout
    assert "y: f32[5, 3]" in written and "Shape(y)" in written


def test_nor_does_one_that_inference_cannot_follow(regraft, tmp_path):
    body = "j = Concat<axis = 1>(x, x)  u = com.microsoft.SampleOp(j)  y = Identity(u)  z = Shape(u)"
    header = '<ir_version: 9, opset_import: ["": 18, "com.microsoft": 1]>'
    model = parse_model(f"{header} g(float[b, t] x) => (float[b, t] y, int64[2] z) {{ {body} }}")
    onnx.save(model, tmp_path / "in.onnx")
    regraft("run", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--input-shape", "x=1,3")
    _, z = onnxruntime.InferenceSession(tmp_path / "out.onnx").run(None, {"x": np.zeros((1, 3), np.float32)})
    assert z.tolist() == [1, 6]
    assert onnx.load(tmp_path / "out.onnx").graph.output[0].type.tensor_type.shape.dim[1].dim_value != 3
