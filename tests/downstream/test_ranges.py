"""A model loses no more to int8 or float16 after the default pipeline than before it."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnx.parser import parse_model
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.float16 import convert_float_to_float16

RANDOM = np.random.default_rng(0)
UNIT = RANDOM.random((64, 8))
UNITS = np.array([90, 200, 1, 10, 250, 30, 0.2, 100])


def to_int8(path):
    quantize_dynamic(path, path.with_name("next.onnx"))
    return onnx.load(path.with_name("next.onnx"))


def to_float16(path):
    return convert_float_to_float16(onnx.load(path), keep_io_types=True)


# The next tool, the nodes, the input, and further constants.
CASES = {
    "features in different units": (to_int8, "s = Div(x, k)  y = MatMul(s, w)", UNIT * UNITS, {"k": UNITS}),
    "the same before a Gemm": (to_int8, "s = Div(x, k)  y = Gemm(s, w, c)", UNIT * UNITS, {"k": UNITS}),
    "an offset far above the signal": (
        to_int8,
        "s = Sub(x, k)  y = Gemm(s, big, c)",
        3 + UNIT / 20,
        {"k": 3, "c": np.ones(8), "big": RANDOM.standard_normal((8, 8)) * 10},
    ),
    "samples of 16 bits": (to_float16, "s = Div(x, k)  y = MatMul(s, w)", UNIT * 30000, {"k": 32768}),
    "a small factor after a layer": (to_float16, "m = MatMul(x, w)  y = Div(m, k)", UNIT * 10000, {"k": 32768}),
    "two large factors": (to_float16, "a = Mul(x, k)  y = Mul(a, k)", UNIT / 100, {"k": 1000}),
}


def compute(model, x):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x.astype(np.float32)})[0]


@pytest.mark.parametrize("name", CASES)
def test_the_next_tool_loses_no_more(regraft, tmp_path, name):
    tool, body, x, constants = CASES[name]
    model = parse_model(f'<ir_version: 9, opset_import: ["": 18]> g(float[N, 8] x) => (float[N, 8] y) {{ {body} }}')
    weights = {"w": np.random.default_rng(1).standard_normal((8, 8)) / 8, "c": np.full(8, 0.1)} | constants
    model.graph.initializer.extend(numpy_helper.from_array(np.float32(v), k) for k, v in weights.items())
    onnx.save(model, tmp_path / "original.onnx")
    for pipeline in "standard", "compact":
        regraft("run", tmp_path / "original.onnx", "-o", tmp_path / f"{pipeline}.onnx", "--pipeline", pipeline)
    want = compute(model, x)
    original, standard, compact = (
        np.linalg.norm(compute(tool(tmp_path / f"{file}.onnx"), x) - want)
        for file in ["original", "standard", "compact"]
    )
    assert compact > 5 * original, "the case tempts nothing"
    assert standard <= 1.5 * original
