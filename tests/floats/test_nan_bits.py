"""x86 makes negative NaNs and Arm positive ones, but a folded constant must be the same on both."""

import re

import numpy as np
import onnx
import pytest
from onnx import numpy_helper


def folded_bits(regraft, tmp_path, term):
    regraft("run", "-e", f"use onnx 21 graph g() {{ return {term} }}", "-o", tmp_path / "out.onnx")
    graph = onnx.load(tmp_path / "out.onnx").graph
    (tensor,) = [*graph.initializer, *(node.attribute[0].t for node in graph.node if node.op_type == "Constant")]
    return numpy_helper.to_array(tensor).tobytes()


@pytest.mark.parametrize(("dtype", "numpy_dtype"), [("f16", np.float16), ("f32", np.float32), ("f64", np.float64)])
@pytest.mark.parametrize("term", ["Div(0, 0)", "Sqrt(-1)", "Log(-1)", "MatMul(0, inf)"])
def test_arithmetic_gives_the_positive_nan(regraft, tmp_path, term, dtype, numpy_dtype):
    typed = re.sub(r"0|-1|inf", rf"tensor({dtype}[1], [\g<0>])", term)
    assert folded_bits(regraft, tmp_path, typed) == numpy_dtype(np.nan).tobytes()


def test_neg_and_cast_keep_the_sign_that_they_are_given(regraft, tmp_path):
    term = "Cast(Neg(tensor(f32[1], [nan])), to=f64)"
    assert folded_bits(regraft, tmp_path, term) == np.float64(-np.nan).tobytes()
