"""A model with a branch that would fail still loads, and still fails there, once its sizes have been folded."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.parser import parse_model

# `seven` and `zero` are vectors that only folding makes constant.
MODEL = """<ir_version: 9, opset_import: ["": 18]>
g(float[N, 4] x, bool safe) => (float[] y) <int64[1] three = {3}, int64[1] last = {-1}> {
    four = Shape<start = 1>(x)  seven = Add(four, three)  zero = Sub(four, four)
    y = If(safe) <then_branch = a() => (float[] p) { p = Relu(x) }, else_branch = b() => (float[] q) { %s }>
}"""
SQUARE = "sizes = Concat<axis = 0>(seven, seven)  z = ConstantOfShape(sizes)"

BRANCHES = {
    "broadcasting": "z = ConstantOfShape(seven)  q = Add(x, z)",
    "a product": f"{SQUARE}  q = MatMul(x, z)",
    "joining": f"{SQUARE}  q = Concat<axis = 0>(x, z)",
    "too many of the largest": "q, places = TopK(x, seven)",
    "an axis that is not there": "q = ReduceSum(x, seven)",
    "a step of zero": "q = Slice(x, last, last, last, zero)",
    "a negative size": "size = Neg(seven)  q = ConstantOfShape(size)",
    "too few repeats": "q = Tile(x, seven)",
    "a negative repeat": "size = Neg(seven)  sizes = Concat<axis = 0>(size, size)  q = Tile(x, sizes)",
    "two sizes to infer": "size = Sub(three, four)  sizes = Concat<axis = 0>(size, size)  q = Reshape(x, sizes)",
    "a choice by a scalar": "z = ConstantOfShape(seven)  q = Where(safe, x, z)",
    "an axis given twice": "axes = Concat<axis = 0>(zero, zero)  q = Unsqueeze(x, axes)",
    "an axis sliced twice": "two = Concat<axis = 0>(zero, zero)  q = Slice(x, two, two, two)",
    "too many channels": "z = ConstantOfShape(seven)  q = BatchNormalization(x, z, z, z, z)",
    "too long a piece": (
        "sizes = Concat<axis = 0>(seven, seven)  s = SplitToSequence<axis = 1>(x, sizes)"
        "  at = Squeeze(zero)  q = SequenceAt(s, at)"
    ),
    "a failure amid other work": "z = ConstantOfShape(seven)  r = Relu(x)  a = Add(r, z)  q = Relu(a)",
    "a division by zero": "size = Div(seven, zero)  q = ConstantOfShape(size)",
    "a remainder by zero": "d = Squeeze(zero)  i = Cast<to = 7>(x)  r = Mod(i, d)  q = Cast<to = 1>(r)",
    "too few pads": "q = Pad(x, seven)",
}


@pytest.mark.parametrize(
    "flags", [[], ["--pipeline", "compact"], ["-r", "backends/onnxruntime"], ["-r", "compile", "--set", "fuse=true"]]
)
@pytest.mark.parametrize("name", BRANCHES)
def test_the_other_branch_still_runs(regraft, tmp_path, name, flags):
    onnx.save(parse_model(MODEL % BRANCHES[name]), tmp_path / "in.onnx")
    regraft("run", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags)
    regraft("run", tmp_path / "out.onnx", "-o", tmp_path / "again.onnx", *flags)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    x = np.float32([[-1, 2, -3, 4], [5, -6, 7, -8]])
    for file in "in.onnx", "out.onnx", "again.onnx":
        session = onnxruntime.InferenceSession(tmp_path / file, options)
        assert np.array_equal(session.run(None, {"x": x, "safe": np.array(True)})[0], np.maximum(x, 0))
        with pytest.raises(Exception, match="while running If"):
            session.run(None, {"x": x, "safe": np.array(False)})
