"""The options of `regraft run`, as keywords. The library checks their values."""

import difflib
import json
import os
from collections.abc import Iterable, Mapping, Sequence, Set
from ctypes import byref, c_void_p
from numbers import Real
from typing import Literal, TypeAlias, TypedDict, TypeGuard

from regraft._engine import Handle, call, create, encode
from regraft._errors import UsageError

StrPath: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = "bool | int | float | str | Sequence[Value] | None"


class Options(TypedDict, total=False):
    """Each is the flag of `regraft run` with that name. None is the same as leaving one out."""

    order: Literal["node-first", "rule-first", "saturate"] | None
    walk: Literal["forward", "backward"] | None
    once: bool
    pipeline: str | None
    set: Mapping[str, Value] | None
    disable: str | Sequence[str] | None
    only: str | Sequence[str] | None
    max_rewrites: int | None
    cost: str | None
    max_nodes: int | None
    max_rounds: int | None
    max_seconds: float | None
    input_shape: Mapping[str, Sequence[int | str]] | None
    dim: Mapping[str, int] | None
    input_names: str | Sequence[str] | None
    output_names: str | Sequence[str] | None
    rename: Mapping[str, str] | None
    dtype: Literal["f16", "f32"] | None
    external_data: bool | Literal["yes", "no"] | None
    opset: int | None
    freeze: bool
    trust_shapes: bool
    discard_shapes: Literal["all", "outputs"] | None
    no_inference: bool
    verify: bool
    check_each: bool
    to: Literal["graph", "term", "dot", "onnx", "mlir", "json"] | None
    status: bool
    profile: bool
    require_fired: str | Sequence[str] | None
    trace: StrPath | None
    dump_dir: StrPath | None
    report: StrPath | None


# These are keys of an rg_batch, and the others of its rg_settings.
_OF_BATCH = {"to", "status", "profile", "require_fired", "trace", "dump_dir", "report"}
_OF_FILES = _OF_BATCH - {"status", "profile"}

# `inputs` is what `run_batch` calls its files.
_FLAGS = {"input_names": "inputs", "output_names": "outputs"}


def _is_many(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _word(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Real):
        return str(value)
    raise TypeError(f"an option cannot be a {type(value).__name__}")


def _literal(value: object) -> str:
    """As the rule language spells it."""
    if _is_many(value):
        return f"[{', '.join(map(_literal, value))}]"
    return (
        "none" if value is None else json.dumps(value, ensure_ascii=False) if isinstance(value, str) else _word(value)
    )


def _spell_entry(key: str, value: object) -> str:
    if key == "set":
        return value if isinstance(value, str) else _literal(value)
    return ",".join(map(_word, value)) if _is_many(value) else _word(value)


def _spell(key: str, value: object) -> Iterable[str]:
    """The values of the flag, as they would be typed. `resume` goes by those, so a switch that is off has none."""
    if key == "external_data" and isinstance(value, bool):
        return ["yes" if value else "no"]
    if isinstance(value, Mapping):
        return [f"{name}={_spell_entry(key, entry)}" for name, entry in value.items()]
    if isinstance(value, Set):
        return sorted(map(_word, value))
    if _is_many(value):
        return map(_word, value)
    return [] if value is None or value is False else [_word(value)]


def optional_path(path: StrPath | None) -> str | None:
    """Raises a TypeError for anything else, such as rules that were not given by keyword."""
    return None if path is None else os.fsdecode(path)


def apply(function: str, handle: Handle, values: Mapping[str, object]) -> None:
    for key, value in values.items():
        for spelt in _spell(key, value):
            call(function, handle, encode(_FLAGS.get(key, key).replace("_", "-")), encode(spelt))


def _check_names(options: Options) -> None:
    for key in options.keys() - Options.__optional_keys__:
        near = difflib.get_close_matches(key, Options.__optional_keys__, 1)
        raise TypeError(f"there is no option `{key}`" + (f"; did you mean `{near[0]}`?" if near else ""))


def _new_settings(compiled: Handle, options: Options, left_out: Set[str]) -> Handle:
    _check_names(options)
    settings = create("settings", compiled)
    apply("settings_set", settings, {key: value for key, value in options.items() if key not in left_out})
    return settings


def settings_for_graph(compiled: Handle, options: Options) -> Handle:
    for key, value in options.items():
        if key in _OF_FILES and value is not None:
            raise UsageError(f"error: the option `{key}` is for `run` and `optimize`, not for a Graph")
    return _new_settings(compiled, options, _OF_FILES)


def new_batch(compiled: Handle, options: Options) -> Handle:
    settings, made = _new_settings(compiled, options, _OF_BATCH), c_void_p()
    call("batch_new_local", settings, byref(made))
    batch = Handle("batch", made.value, settings)
    apply("batch_set", batch, {key: value for key, value in options.items() if key in _OF_BATCH})
    return batch
