"""Quantises Xenova/all-MiniLM-L6-v2 with regraft and with onnxruntime.quantization, and prints errors and file sizes.

    python tests/bench/quantisation.py FOLDER --regraft build/release/regraft

The model is downloaded into FOLDER, as by published.py. The error is the root mean square of the change in its output,
over that of the output, on seeded random tokens. It fails if regraft's is 10% larger, or its file 2%. The peer cannot
quantise weights alone, so its rival there is its own int8 weights, put back into the model as floats.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from published import prepare


def outputs(path):
    session, rng = ort.InferenceSession(path), np.random.default_rng(0)
    found = []
    for length in range(4, 68, 2):
        ids = np.concatenate([[101], rng.integers(1000, 30000, length), [102]])[None]
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        found.append(session.run(None, feed)[0].ravel())
    return np.concatenate(found)


def with_rounded_weights(original, quantised):
    model = onnx.load(original)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(quantised).graph.initializer}
    for tensor in model.graph.initializer:
        if f"{tensor.name}_quantized" in stored:
            codes, scale, zero = (stored[f"{tensor.name}_{part}"] for part in ("quantized", "scale", "zero_point"))
            tensor.CopyFrom(numpy_helper.from_array((codes.astype(np.float32) - zero) * scale, tensor.name))
    return model.SerializeToString()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--regraft", default="regraft")
    args = parser.parse_args()
    original = prepare("minilm", args.folder)
    ours, theirs = args.folder / "minilm-regraft.onnx", args.folder / "minilm-peer.onnx"
    exact, passed = outputs(original), True
    print("per_channel  dynamic    error  the peer's       bytes  the peer's")
    for per_channel in (True, False):
        operators = ["Conv", "MatMul", "Gemm"]
        quantize_dynamic(original, theirs, operators, per_channel=per_channel, weight_type=QuantType.QInt8)
        for dynamic in (True, False):
            flags = [f"--set={text.lower()}" for text in ("quantize=true", f"{per_channel=}", f"{dynamic=}")]
            subprocess.run([args.regraft, "run", "-q", "-r", "compile", original, "-o", ours, *flags], check=True)
            rival = theirs if dynamic else with_rounded_weights(original, theirs)
            errors = [np.linalg.norm(outputs(model) - exact) / np.linalg.norm(exact) for model in (ours, rival)]
            sizes = [path.stat().st_size for path in (ours, theirs)]
            print(
                f"{per_channel!s:11}  {dynamic!s:7}  {errors[0]:7.4f}  {errors[1]:10.4f}  {sizes[0]:10}  {sizes[1]:10}"
            )
            passed &= bool(errors[0] <= 1.1 * errors[1] and sizes[0] <= 1.02 * sizes[1])
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
