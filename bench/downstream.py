"""Whether the tools that people run after an optimiser do as well on regraft's output as on the original."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import onnx
import onnxruntime as ort
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from bench import peers, zoo
from bench.measure import Setup
from bench.oracle import abbreviate

Verdict = tuple[bool, str] | None  # None: the original gives the check nothing to compare.

MAX_SIZE_RATIO = 1.01
PRODUCTS = {"MatMul", "Gemm", "Conv"}
ATTENTION = {"Attention", "MultiHeadAttention"}


def quantised_bytes(quantiser: str, path: Path) -> int:
    if quantiser == "4bit":
        tool = MatMulNBitsQuantizer(onnx.load(path), bits=4)
        tool.process()
        return int(tool.model.model.ByteSize())
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch, "model.onnx")
        quantize_dynamic(onnx.load(path), target)  # Given a path, it would write beside it.
        return target.stat().st_size


def size(quantiser: str, model: zoo.Pretrained, rewritten: Path) -> Verdict:
    old, new = (quantised_bytes(quantiser, path) for path in (model.path, rewritten))
    return new <= MAX_SIZE_RATIO * old, f"{new / 1e6:.1f} MB against {old / 1e6:.1f}, ratio {new / old:.3f}"


def fusions(model: zoo.Pretrained, rewritten: Path) -> Verdict:
    def count(path: Path) -> int:
        if not model.model_type:
            return 0
        nodes = peers.fused_transformer(str(path), model.model_type).graph.node
        return sum(node.op_type in ATTENTION and node.domain == "com.microsoft" for node in nodes)

    if not (old := count(model.path)):
        return None
    new = count(rewritten)
    return new >= old, f"{new} attention fusions against {old}, as {model.model_type}"


def weighted_products(graph: onnx.GraphProto) -> Iterator[str]:
    """The names of the products of an activation and a weight, which may be stored or computed from constants."""
    constant = {"", *(tensor.name for tensor in graph.initializer)}
    for node in graph.node:
        if constant.issuperset(node.input):
            constant.update(node.output)
        elif node.op_type in PRODUCTS and node.name and constant.intersection(node.input[:2]):
            yield node.name


def names(model: zoo.Pretrained, rewritten: Path) -> Verdict:
    old, new = (onnx.load(path, load_external_data=False).graph for path in (model.path, rewritten))
    if not (wanted := list(weighted_products(old))):
        return None
    kept = {node.name for node in new.node if node.op_type in PRODUCTS}
    lost = [name for name in wanted if name not in kept]
    return not lost, f"{len(wanted) - len(lost)} of {len(wanted)} kept" + (f", not {lost[0]}" if lost else "")


def check(setup: Setup) -> None:
    logging.disable(logging.WARNING)  # These tools log a great deal.
    ort.set_default_logger_severity(4)
    models = zoo.pretrained(setup)
    setup.report.table("The next tool, after regraft and on the original", "Model", "Check", "Verdict", "Detail")
    for model in models:
        rewritten = zoo.rewritten(setup, model.path)
        checks: dict[str, Callable[[zoo.Pretrained, Path], Verdict]] = {q: partial(size, q) for q in model.quantisers}
        for name, function in (checks | {"fusions": fusions, "names": names}).items():
            try:
                verdict = function(model, rewritten)
            except Exception as error:
                verdict = False, abbreviate(error)
            if verdict:
                passed, detail = verdict
                setup.report.row(model.name, name, "ok" if passed else "FAILS", detail)
                setup.report.check(passed, f"{model.name}, {name}: {detail}")
