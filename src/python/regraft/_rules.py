"""Compiled rules, with options."""

import copy
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack, cast

from regraft._callbacks import Callables, Extensions, Operator
from regraft._engine import Handle, Log, call_for_bytes, create, encode
from regraft._errors import UsageError
from regraft._options import Options, StrPath, apply, new_batch


class Rules:
    """Rules that are compiled once, to be run any number of times and from any thread.

    `files` are rule files, or built-in sets such as "onnx". They run in that order, and then `text` does. With neither,
    this is the built-in ONNX pipeline. Imports are also looked for in the folders `include`. The options hold for every
    run that does not give its own. A pickle holds every file that was read, so it can be loaded where they are not.

    Rule files can call the Python `functions`, run the Python `rewrites` as rules, and `use` the dialects of
    `operators`. A function or a rewrite goes by its own name, or by its key if they are given as a mapping.
    """

    def __init__(
        self,
        *files: StrPath,
        text: str | None = None,
        include: StrPath | Sequence[StrPath] = (),
        functions: Callables = (),
        rewrites: Callables = (),
        operators: Iterable[Operator] = (),
        **options: Unpack[Options],
    ) -> None:
        self._are_implied = not files and text is None
        self._names = ["onnx"] if self._are_implied else [os.fspath(file) for file in files]
        folders = [include] if isinstance(include, str | os.PathLike) else include
        self._extensions = Extensions(functions, rewrites, operators)
        compiled = _compile(self._extensions, self._names, text, folders)
        self._has_text = text is not None
        self._options = copy.deepcopy(options)
        self._packed = call_for_bytes("rules_pack", compiled)
        self._compiled: Handle | None = compiled
        with self._new_batch({}, {}):
            pass  # a wrong option is reported here, and not at the first run

    def __repr__(self) -> str:
        options = [f"{key}={value!r}" for key, value in self._options.items()]
        return f"Rules({', '.join([*map(repr, self._names), *['text=...'] * self._has_text, *options])})"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_compiled": None}

    def _handle(self) -> Handle:
        if self._compiled is None:
            self._compiled = _unpack(self._extensions, self._packed)
        return self._compiled

    def _new_batch(self, options: Options, keys: Mapping[str, object], defaults: Options | None = None) -> Handle:
        options = cast(Options, {**(defaults or {}), **self._options, **options})
        batch = new_batch(self._handle(), options)
        apply("batch_set", batch, {"implied": self._are_implied, **keys})
        return batch


def _compile(extensions: Extensions, files: Sequence[str], text: str | None, folders: Sequence[StrPath]) -> Handle:
    """Whatever fails on the way makes the compilation fail, which may have more to report."""
    rules, log = create("rules"), Log()
    extensions.add_to(rules)
    for folder in folders:
        log.attempt("rules_include", rules, encode(folder))
    for file in files:
        if "=>" in file and not os.path.exists(file):
            raise UsageError("error: this names no file; rules as text go in `Rules(text=...)`")
        log.attempt("rules_load", rules, encode(file))
    if text is not None:
        encoded = text.encode()
        log.attempt("rules_parse", rules, b"<text>", encoded, len(encoded))
    log.check(log.attempt("rules_compile", rules))
    return rules


def _unpack(extensions: Extensions, packed: bytes) -> Handle:
    rules, log = create("rules"), Log()
    extensions.add_to(rules)
    if status := log.attempt("rules_unpack", rules, packed, len(packed)) or log.attempt("rules_compile", rules):
        log.check(status)  # its warnings were given when the files were read
    return rules


@functools.cache
def _default() -> Rules:
    return Rules()


SomeRules = Rules | StrPath | Sequence[StrPath] | None


def rules_of(rules: SomeRules) -> Rules:
    if rules is None:
        return _default()
    if isinstance(rules, Rules):
        return rules
    return Rules(rules) if isinstance(rules, str | os.PathLike) else Rules(*rules)
