"""generate_models.py FOLDER COUNT: writes the models on which all builds must agree. tests/ must be on the path.

Besides the random ones, there is one for each elementwise operator and dtype. Its inputs are constants on which
processors and C libraries tend to differ, so folding shows any difference.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from random_models.generate import generate

UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish IsInf IsNaN
    Log LogSoftmax Mish Neg Reciprocal ReduceL2 ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
    Relu Round Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Tan Tanh"""
BINARY = "Add Div Equal Less MatMul Max Mean Min Mod Mul Pow PRelu Sub"
SIZES = [0, 1e-45, 1e-7, 0.5, 1, 1.5, 2.5, 3, 128, 256, 65504, 2**31, 2**32, 2**63, 2**64, 3e38, np.inf, np.nan]
FLOATS = ["float16", "float32"]
INTEGERS = ["int8", "uint8", "int32", "int64", "uint64"]


def edges(dtype: str) -> list[np.ndarray]:
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        return [np.array([[n]], dtype) for n in (limits.min, limits.min + 1, max(limits.min, -1), 0, 1, 2, limits.max)]
    with np.errstate(all="ignore"):
        return [np.array([[signed]]).astype(dtype) for size in SIZES for signed in (float(size), -float(size))]


def model_of(op: str, cases: list[list[np.ndarray]], **attributes: Any) -> onnx.ModelProto:
    """A node for each case, so that one which cannot be folded does not keep the others from it."""
    constants = {array.tobytes().hex(): array for case in cases for array in case}
    names = [[array.tobytes().hex() for array in case] for case in cases]
    nodes = [helper.make_node(op, inputs, [f"y{i}"], **attributes) for i, inputs in enumerate(names)]
    outputs = [helper.make_empty_tensor_value_info(node.output[0]) for node in nodes]
    graph = helper.make_graph(nodes, op, [], outputs, [numpy_helper.from_array(a, n) for n, a in constants.items()])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def edge_models() -> Iterator[tuple[str, onnx.ModelProto]]:
    for dtype in FLOATS + INTEGERS:
        singles = [[a] for a in edges(dtype)]
        pairs = [[a, b] for a in edges(dtype) for b in edges(dtype)]
        for op in UNARY.split() if dtype in FLOATS else ["Abs", "Sign"]:
            yield f"{op}-{dtype}", model_of(op, singles)
        for op in BINARY.split():
            yield f"{op}-{dtype}", model_of(op, pairs, **({"fmod": 1} if op == "Mod" else {}))
        for to in [*FLOATS, *INTEGERS, "float64", "bool"]:
            yield f"Cast-{dtype}-{to}", model_of("Cast", singles, to=helper.np_dtype_to_tensor_dtype(np.dtype(to)))


def main() -> None:
    folder, count = Path(sys.argv[1]), int(sys.argv[2])
    for name, model in [*((str(seed), generate(seed).model) for seed in range(count)), *edge_models()]:
        onnx.save(model, folder / f"{name}.onnx")


if __name__ == "__main__":
    main()
