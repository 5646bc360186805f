"""One model."""

import json
import os
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar, Unpack, overload

from regraft._callbacks import calling_back
from regraft._engine import Handle, Log, call, copy, decode, library, take_table
from regraft._errors import Error, UsageError
from regraft._options import Options, StrPath, optional_path
from regraft._results import Result, Table
from regraft._rules import Rules, SomeRules, rules_of


class ModelProto(Protocol):
    """What is used of `onnx.ModelProto`, so that neither running nor checking types needs onnx."""

    def SerializeToString(self) -> bytes: ...

    @classmethod
    def FromString(cls, data: bytes, /) -> Self: ...


Proto = TypeVar("Proto", bound=ModelProto)
Buffer = bytes | bytearray | memoryview
Model = ModelProto | Buffer | StrPath


def counts_of(entry: dict[str, Any]) -> dict[str, Any]:
    """From a file's entry in the report."""
    fired = {name: rule["fired"] for name, rule in entry["rules"].items() if rule["fired"]}
    return {key: entry[key] for key in ("nodes_before", "nodes_after", "rewrites", "seconds")} | {"fired": fired}


def finish(batch: Handle) -> tuple[dict[str, Any], Table]:
    totals, table = c_char_p(), c_void_p()
    call("batch_finish", batch, byref(totals), byref(table))
    return json.loads(totals.value or b""), take_table(table)


def _is_proto(model: object) -> bool:
    """Whoever has one has imported onnx."""
    return "onnx" in sys.modules and isinstance(model, sys.modules["onnx"].ModelProto)


def bytes_of(model: Any) -> bytes | None:
    """None for a path."""
    if isinstance(model, str) and ("\n" in model or model.startswith("{")) and not os.path.exists(model):
        raise UsageError("error: this names no file; give a model's text as bytes, with `text.encode()`")
    if isinstance(model, str | os.PathLike):
        return None
    if isinstance(model, Buffer):
        return bytes(model)
    if not _is_proto(model):
        raise TypeError(f"a model is a path, bytes or an onnx.ModelProto, not {type(model).__name__}")
    try:
        data: bytes = model.SerializeToString()
    except Exception as error:  # its kind depends on the release of protobuf
        raise Error(
            f"<model>: error: protobuf cannot serialise it: {error}\n"
            "help: save a model of over 2 GB with external data, and give its path"
        ) from error
    return data


def _made(batch: Handle, model: Any, output: str | None) -> Any:
    if output is not None:
        return Path(output)
    size = c_size_t()
    data = copy(library.rg_batch_result(batch, byref(size)), size.value)
    return type(model).FromString(data) if _is_proto(model) else data


def _run(model: Model, output: StrPath | None, rules: Rules, options: Options, defaults: Options) -> Result[Any]:
    if _is_proto(model) and output is None and (rules._options | options).get("to") not in (None, "onnx"):
        raise UsageError("error: a ModelProto comes back as one; for another format give bytes, or an output")
    path = optional_path(output)
    if path and path.endswith(".rules") and not (rules._options | options).get("to"):
        raise UsageError(f"error: the second argument is the output, not the rules\nhelp: write `rules={path!r}`")
    data = bytes_of(model)
    keys = {"input": model if data is None else "<model>", "output": path}
    with rules._new_batch(options, keys, defaults) as batch:
        log, text = Log(), c_char_p()
        with calling_back(bool(rules._extensions)):
            status = log.attempt("batch_run_one", batch, data, len(data or b""), byref(text))
        del data
        if text.value is None:
            log.check(status)
        entry = json.loads(decode(text.value or b""))
        table = finish(batch)[1]
        try:
            log.check(status)
        except Error as error:
            error.table = table if table.rows else None
            raise
        return Result(model=_made(batch, model, entry["output"]), table=table, **counts_of(entry))


@overload
def run(model: Model, output: StrPath, *, rules: SomeRules = None, **options: Unpack[Options]) -> Result[Path]: ...
@overload
def run(model: Proto, output: None = None, *, rules: SomeRules = None, **options: Unpack[Options]) -> Result[Proto]: ...
@overload
def run(
    model: Buffer | StrPath, output: None = None, *, rules: SomeRules = None, **options: Unpack[Options]
) -> Result[bytes]: ...
def run(
    model: Model, output: StrPath | None = None, *, rules: SomeRules = None, **options: Unpack[Options]
) -> Result[Any]:
    """Like `optimize`, but the result also has the counts and, unless `status=False`, the status table."""
    return _run(model, output, rules_of(rules), options, {"status": True})


@overload
def optimize(model: Model, output: StrPath, *, rules: SomeRules = None, **options: Unpack[Options]) -> Path: ...
@overload
def optimize(model: Proto, output: None = None, *, rules: SomeRules = None, **options: Unpack[Options]) -> Proto: ...
@overload
def optimize(
    model: Buffer | StrPath, output: None = None, *, rules: SomeRules = None, **options: Unpack[Options]
) -> bytes: ...
def optimize(
    model: Model, output: StrPath | None = None, *, rules: SomeRules = None, **options: Unpack[Options]
) -> Any:
    """Rewrites a model: a path, bytes of ONNX, MLIR or graph text, or an `onnx.ModelProto`, which is left as it was.

    With `output`, it writes that file and returns its path. Otherwise a ModelProto gives a ModelProto, and the others
    give bytes. `rules` are `Rules`, or one or more rule files or built-in sets; by default, the ONNX pipeline.
    """
    return _run(model, output, rules_of(rules), options, {}).model
