"""Decides whether a rewritten ONNX model can stand in for its original.

ONNX's checker must pass, inputs and outputs must be kept, and results under ONNX Runtime must agree.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

Feed = dict[str, np.ndarray]
Shape = list[int | str | None]

# Largest accepted error as a fraction of the output's scale. Other dtypes are exact.
TOLERANCE = {"float64": 1e-9, "float32": 1e-4, "float16": 1e-2}
# Magnitudes from here up are mask fill values and do not set an output's scale.
MASK_FILL = {"float64": 1e8, "float32": 1e8, "float16": 6e4}


class Different(Exception):
    """The rewritten model cannot stand in for the original."""


def declared_shape(value: onnx.ValueInfoProto) -> Shape | None:
    """Sizes, symbols, and None for unknown axes; None when even the rank is unknown."""
    tensor = value.type.tensor_type
    if not tensor.HasField("shape"):
        return None
    return [
        d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else d.dim_param or None for d in tensor.shape.dim
    ]


def make_tensor(spec: dict[str, Any], dtype: np.dtype, rng: np.random.Generator) -> np.ndarray:
    """One entry of NAME.json: literal values, or uniform draws from [low, high)."""
    if "values" in spec:
        return np.array(spec["values"], dtype)
    shape, low, high = spec["shape"], spec["low"], spec["high"]
    if low == high:
        return np.full(shape, low, dtype)
    if dtype.kind == "b":
        return np.asarray(rng.integers(0, 2, shape), dtype)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(int(low), int(high), shape), dtype)
    return np.asarray(rng.uniform(low, high, shape), dtype)


def draw_feeds(specs: list[dict[str, Any]], graph: onnx.GraphProto) -> list[Feed]:
    dtypes = {v.name: onnx.helper.tensor_dtype_to_np_dtype(v.type.tensor_type.elem_type) for v in graph.input}
    rng = np.random.default_rng(0)
    return [{name: make_tensor(spec, dtypes[name], rng) for name, spec in feed.items()} for feed in specs]


def load_feeds(path: Path) -> list[Feed]:
    """A model's input sets: those stored beside it as feedK.npz, or else those that NAME.json describes."""
    if stored := sorted(path.parent.glob("feed*.npz")):
        return [dict(np.load(file)) for file in stored]
    specs = json.loads(path.with_suffix(".json").read_text())["feeds"]
    return draw_feeds(specs, onnx.load(path, load_external_data=False).graph)


def open_session(path: Path, optimise: bool) -> ort.InferenceSession:
    """On one thread, with the runtime's own optimisations at their default or off."""
    options = ort.SessionOptions()
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    ort.set_seed(0)
    return ort.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def run(path: Path, feeds: list[Feed], optimise: bool = False) -> list[list[Any]]:
    session = open_session(path, optimise)
    return [session.run(None, feed) for feed in feeds]


def checker_error(path: Path, full: bool) -> str | None:
    try:
        onnx.checker.check_model(str(path), full_check=full)
    except Exception as error:
        return abbreviate(error)
    return None


def abbreviate(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__


def bare_type(proto: onnx.TypeProto) -> tuple[Any, ...]:
    """A type without its shapes."""
    kind = proto.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        return kind, bare_type(getattr(proto, kind).elem_type)
    if kind == "map_type":
        return kind, proto.map_type.key_type, bare_type(proto.map_type.value_type)
    return kind, kind and getattr(proto, kind).elem_type


def compare_interface(old: onnx.ModelProto, new: onnx.ModelProto) -> None:
    """Names, order and types are kept, and no declared shape is narrowed.

    An output axis that no input names may be refined; `Reference.check` holds
    the refinement against the shapes that really come out.
    """

    def inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
        # Before IR version 4 every initializer is listed as an input, yet is a constant.
        constants = {t.name for t in graph.initializer} if old.ir_version < 4 else set()
        return [v for v in graph.input if v.name not in constants]

    symbols = {d for v in inputs(old.graph) for d in declared_shape(v) or [] if isinstance(d, str)}
    meaning: dict[str, object] = {}
    sides = ("input", inputs(old.graph), inputs(new.graph)), ("output", old.graph.output, new.graph.output)
    for side, before, after in sides:
        old_names, new_names = [v.name for v in before], [v.name for v in after]
        if old_names != new_names:
            raise Different(f"{side}s {old_names} became {new_names}")
        for a, b in zip(before, after, strict=True):
            if bare_type(a.type) != bare_type(b.type):
                raise Different(f"{side} {a.name} changed type")
            was, now = declared_shape(a), declared_shape(b)
            if now is None or (was is None and side == "output"):
                continue
            narrowed = Different(f"{side} {a.name}: shape {was} became {now}")
            if was is None or len(was) != len(now):
                raise narrowed
            for axis, (x, y) in enumerate(zip(was, now, strict=True)):
                if isinstance(y, int) and x != y and (side == "input" or isinstance(x, int) or x in symbols):
                    raise narrowed
                origin = (a.name, axis) if x is None else x
                if isinstance(y, str) and side == "input" and meaning.setdefault(y, origin) != origin:
                    raise narrowed  # Two independent axes now share one symbol.


def admits(value: onnx.ValueInfoProto, result: Any) -> bool:
    shape = declared_shape(value)
    if shape is None:
        return True
    return len(shape) == result.ndim and all(
        d == n for d, n in zip(shape, result.shape, strict=True) if isinstance(d, int)
    )


def compare_values(name: str, want: Any, got: Any) -> None:
    """Raises Different if the error is above the tolerance."""
    if isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        for w, g in zip(want, got, strict=True):
            compare_values(name, w, g)
        return
    if not (isinstance(want, np.ndarray) and isinstance(got, np.ndarray)):
        if type(want) is not type(got) or isinstance(want, list) or want != got:
            raise Different(f"output {name} differs")
        return
    if (want.dtype, want.shape) != (got.dtype, got.shape):
        raise Different(f"output {name}: {want.dtype}{list(want.shape)} became {got.dtype}{list(got.shape)}")
    dtype = want.dtype.name
    if dtype not in TOLERANCE:
        if not np.array_equal(want, got):
            raise Different(f"output {name}: {np.sum(want != got)} of {want.size} values differ")
        return
    finite = np.isfinite(want)
    if np.any(finite != np.isfinite(got)) or not np.array_equal(want[~finite], got[~finite], equal_nan=True):
        raise Different(f"output {name}: NaN or infinity differs")
    a, b = want[finite].astype(np.float64), got[finite].astype(np.float64)
    size = np.abs(a)
    scale = size.max(where=size < MASK_FILL[dtype], initial=float(np.finfo(want.dtype).tiny))
    with np.errstate(over="ignore"):
        error = float((np.abs(a - b) / np.maximum(size, scale)).max(initial=0.0))
    if error > TOLERANCE[dtype]:
        raise Different(f"output {name}: error {error:.2g} of its scale, limit {TOLERANCE[dtype]:g}")


class Reference:
    """An original model, run once, against which rewrites are checked."""

    def __init__(self, path: Path) -> None:
        self.model = onnx.load(path, load_external_data=False)
        self.feeds = load_feeds(path)
        self.results = run(path, self.feeds)
        self.full_check = next((full for full in (True, False) if not checker_error(path, full)), None)

    def check(self, path: Path) -> None:
        """Raises Different on any mismatch."""
        if self.full_check is not None and (problem := checker_error(path, self.full_check)):
            raise Different(f"checker: {problem}")
        try:
            model = onnx.load(path, load_external_data=False)
            compare_interface(self.model, model)
            results = run(path, self.feeds)
        except Different:
            raise
        except Exception as error:
            raise Different(f"does not run: {abbreviate(error)}") from error
        for wanted, found in zip(self.results, results, strict=True):
            for old, new, want, got in zip(self.model.graph.output, model.graph.output, wanted, found, strict=True):
                compare_values(old.name, want, got)
                if admits(old, want) and not admits(new, got):
                    raise Different(f"output {new.name}: declared {declared_shape(new)}, is {list(got.shape)}")


def count_nodes(path: Path) -> int:
    """Every node but Constant, in nested graphs too. A call of a local function counts as its body."""
    model = onnx.load(path, load_external_data=False)
    functions = {(f.domain, f.name, f.overload): f for f in model.functions}

    def count(nodes: Iterable[onnx.NodeProto]) -> int:
        total = 0
        for node in nodes:
            if function := functions.get((node.domain, node.op_type, node.overload)):
                total += count(function.node)
            elif node.op_type != "Constant":
                total += 1
            total += sum(count(graph.node) for a in node.attribute for graph in [a.g, *a.graphs])
        return total

    return count(model.graph.node)
