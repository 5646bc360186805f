"""The other optimisers, at their defaults.

`python -m bench.peers NAME IN OUT` loads, optimises and saves with one, and prints the CPU seconds, imports excluded.
"""

import importlib
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import onnx


def slimmed(source: str) -> Any:
    import onnxslim

    return onnxslim.slim(onnx.load(source))


def fused_transformer(source: str, model_type: str) -> Any:
    """By ONNX Runtime's optimiser of transformers, which imports torch."""
    from onnxruntime.transformers import optimizer

    return optimizer.optimize_model(source, model_type).model


def onnxslim(_: Any, source: str, target: str) -> None:
    onnx.save(slimmed(source), target)


def onnxscript(tool: Any, source: str, target: str) -> None:
    ir = sys.modules["onnx_ir"]
    ir.save(tool.optimize(ir.external_data.load_to_model(ir.load(source))), target)


def ort_basic(tool: Any, source: str, target: str) -> None:
    options = tool.SessionOptions()
    options.graph_optimization_level = tool.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.optimized_model_filepath = target
    if os.path.exists(f"{source}.data"):  # Left alone, the output would point at the input's data.
        data = f"{os.path.basename(target)}.data"
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", data)
    tool.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def onnxsim(tool: Any, source: str, target: str) -> None:
    onnx.save(tool.simplify(onnx.load(source))[0], target)


def onnxoptimizer(tool: Any, source: str, target: str) -> None:
    onnx.save(tool.optimize(onnx.load(source)), target)


# Each peer's runner and what it imports, its own module first. The rest are modules
# it would import lazily, loaded up front so that they stay out of the inner time.
PEERS: dict[str, tuple[Callable[[Any, str, str], None], list[str]]] = {
    "onnxslim": (onnxslim, ["onnxslim", "onnxslim.core", "onnxslim.utils", "onnxruntime"]),
    "onnxscript": (onnxscript, ["onnxscript.optimizer", "onnx_ir", "onnx.reference.ops"]),
    "ort-basic": (ort_basic, ["onnxruntime"]),
    "onnxsim": (onnxsim, ["onnxsim", "onnxruntime"]),
    "onnxoptimizer": (onnxoptimizer, ["onnxoptimizer"]),
}


def main() -> None:
    name, source, target = sys.argv[1:]
    runner, imports = PEERS[name]
    modules = [importlib.import_module(module) for module in imports]
    start = time.process_time()
    runner(modules[0], source, target)
    print(f"\n{time.process_time() - start}")


if __name__ == "__main__":
    main()
