"""Quantises Xenova/all-MiniLM-L6-v2 with regraft and with onnxruntime.quantization.

The error is the root mean square of the change in the output, over that of the output, on seeded random tokens. The
peer cannot quantise weights alone, so its rival there is its own int8 weights, put back into the model as floats.
"""

import logging
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from bench import oracle
from bench.measure import Setup
from bench.published import download

MAX_ERROR_RATIO, MAX_SIZE_RATIO = 1.1, 1.02


def outputs(path: Path, sequences: int) -> np.ndarray:
    session, rng = oracle.open_session(path, optimise=True), np.random.default_rng(0)
    found = []
    for length in range(4, 4 + 2 * sequences, 2):
        ids = np.concatenate([[101], rng.integers(1000, 30000, length), [102]])[None]
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        found.append(session.run(None, feed)[0].ravel())
    return np.concatenate(found)


def with_rounded_weights(original: Path, quantised: Path, target: Path) -> Path:
    model = onnx.load(original)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(quantised).graph.initializer}
    for tensor in model.graph.initializer:
        if f"{tensor.name}_quantized" in stored:
            codes, scale, zero = (stored[f"{tensor.name}_{part}"] for part in ("quantized", "scale", "zero_point"))
            tensor.CopyFrom(numpy_helper.from_array((codes.astype(np.float32) - zero) * scale, tensor.name))
    onnx.save(model, target)
    return target


def compare(setup: Setup) -> None:
    logging.disable(logging.WARNING)
    report, original, sequences = setup.report, download("minilm", setup.models / "published"), setup.size(32, 4)
    ours, theirs, rounded = (setup.work / f"{name}.onnx" for name in ("ours", "theirs", "rounded"))
    exact = outputs(original, sequences)
    report.table("Quantisation", "Options", "Error", "The peer's", "Bytes", "The peer's")
    for per_channel in setup.size([True, False], [True]):
        operators = ["Conv", "MatMul", "Gemm"]
        quantize_dynamic(onnx.load(original), theirs, operators, per_channel=per_channel, weight_type=QuantType.QInt8)
        for dynamic in (True, False):
            options = [f"{per_channel=}".lower(), f"{dynamic=}".lower()]
            flags = [f"--set={option}" for option in ("quantize=true", *options)]
            setup.run("run", "-r", "compile", original, "-o", ours, *flags)
            rival = theirs if dynamic else with_rounded_weights(original, theirs, rounded)
            errors = [
                float(np.linalg.norm(outputs(m, sequences) - exact) / np.linalg.norm(exact)) for m in (ours, rival)
            ]
            sizes, name = [path.stat().st_size for path in (ours, theirs)], ", ".join(options)
            report.row(name, *errors, *sizes)
            report.check(errors[0] <= MAX_ERROR_RATIO * errors[1], f"{name}: the error is larger than the peer's")
            report.check(sizes[0] <= MAX_SIZE_RATIO * sizes[1], f"{name}: the file is larger than the peer's")
