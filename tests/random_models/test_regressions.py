"""Models on which the default pipeline once went wrong, shrunk from those of the generator."""

import numpy as np
import pytest
from onnx import helper
from onnx.parser import parse_model

from . import sizes
from .builder import TOLERANCE, Builder, Case, Value
from .judge import judge


SYMBOLS = dict(zip("NMKL", sizes.DYNAMIC, strict=True))

# Each with its opset.
MODELS = {
    "one constant is two outputs": (13, "g(float[6] x) => (int64[1] a, int64[1] b) { a = Shape(x)  b = Shape(x) }"),
    "one shape is two outputs": (13, "g(float[N] x) => (int64[1] a, int64[1] b) { a = Shape(x)  b = Shape(x) }"),
    "an old Squeeze needs sorted axes": (
        10,
        "g(float[1, 3, 1] x) => (float[3] y) { y = ReduceSum<axes=[2, 0], keepdims=0>(x) }",
    ),
    "a vaguely declared output holds sizes": (
        21,
        """g(float[N, 1, 2] x, int64[2] given) => (int64[?] one, float[?, ?, ?] y) <int64[2] all = {1, 1}> {
            one = Shape<start=1, end=2>(x)
            kept = Max(all, given)
            sizes = Concat<axis=0>(one, kept)
            y = Resize(x, , , sizes)
        }""",
    ),
}


def value_of(info):
    tensor = info.type.tensor_type
    dtype = np.dtype(helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    shape = [SYMBOLS.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
    return Value(info.name, dtype, shape, TOLERANCE.get(dtype, 0))


@pytest.mark.parametrize("name", MODELS)
def test_results_stay(regraft, tmp_path, name):
    opset, text = MODELS[name]
    model = parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {text}')
    b, inputs = Builder(0, opset), [value_of(info) for info in model.graph.input]
    feeds = [{v.name: b.draw(v.dtype, sizes.in_feed(v.shape, i)) for v in inputs} for i in range(sizes.FEEDS)]
    b.spoil(feeds[-1])
    outputs = [value_of(info) for info in model.graph.output]
    for value in outputs:
        value.shape = None
    verdict = judge([regraft.path, "run"], {"model": Case(model, feeds, outputs)}, tmp_path)
    assert not verdict.invalid
    assert not verdict.faults
