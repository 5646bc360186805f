"""A graph that stays in the engine while Python builds, rewrites and walks it."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Set
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Self, Unpack

from regraft._callbacks import VISITOR, Callback, calling_back
from regraft._context import MAIN, NONE, Scope, api, to_name
from regraft._engine import Handle, Log, call, copy, decode, encode, library, take_table
from regraft._errors import UsageError
from regraft._options import Options, StrPath, settings_for_graph
from regraft._results import Table
from regraft._rules import Rules, SomeRules, rules_of
from regraft._run import Model, bytes_of
from regraft._terms import Input, Maker, Term, terms_of
from regraft._values import Block, Subgraph, Value

_FORMAT_AUTO, _FORMAT_TEXT = 0, 1
_ELIDE = 1
_NO_MEMORY = 4


class _Build(Callback):
    def __init__(self, outputs: list[object], inputs: Iterable[Input] | None, effects: list[Term]) -> None:
        super().__init__()
        self._outputs, self._terms = outputs, terms_of([*outputs, *effects])
        reached = [term for term in self._terms if isinstance(term, Input)]
        self._inputs = reached if inputs is None else list(inputs)
        listed = set(self._inputs)
        if not all(isinstance(term, Input) for term in listed) or not all(isinstance(term, Term) for term in effects):
            raise TypeError("`inputs` takes Inputs, and `effects` takes Terms")
        if len(listed) < len(self._inputs):
            raise UsageError("error: `inputs` holds one of them twice")
        for term in reached:
            if term not in listed:
                raise UsageError(f"error: the graph reads {term!r}, which is not among its `inputs`")

    def __call__(self, maker: Maker, arguments: list[int]) -> int:
        maker.is_building = True
        with maker.scope as context:
            maker.add(self._inputs)
            maker.add(self._terms)
            for output in self._outputs:
                api.rg_add_output(context, maker.value(output))
        return NONE


def _format(name: str | None) -> int:
    if name is None:
        return _FORMAT_AUTO
    number: int = library.rg_format_named(encode(name))
    if number == _FORMAT_AUTO:
        raise UsageError(f"error: there is no format `{name}`")
    return number


class Graph:
    """A graph in memory, and the rules that may rewrite it. Iterating gives its nodes and constants in order.

    A new one holds the terms that `outputs` and `effects` need, in the order in which they were created. Its inputs are
    `inputs`, or else those that it reads, in the same order. It is in the dialect that `rules` use, if any; by default,
    they are the ONNX pipeline. Threads that share a graph take turns.
    """

    def __init__(
        self,
        outputs: Term | Iterable[object],
        *,
        inputs: Iterable[Input] | None = None,
        effects: Iterable[Term] = (),
        rules: SomeRules = None,
        name: str = "main",
    ) -> None:
        if isinstance(outputs, str | bytes | os.PathLike):
            raise TypeError("`Graph` takes terms; `Graph.read` takes a path or bytes")
        if isinstance(outputs, Mapping | Set):
            raise TypeError("the outputs are a term or a list; `term.declare(name)` names one")
        build = _Build([outputs] if isinstance(outputs, Term) else list(outputs), inputs, list(effects))
        self._open(rules_of(rules), "graph_build", to_name(name), VISITOR, build.key)

    @classmethod
    def read(cls, model: Model, *, rules: SomeRules = None) -> Self:
        """Takes what `optimize` does: a path, bytes or an `onnx.ModelProto`."""
        graph, data = cls.__new__(cls), bytes_of(model)
        if data is None:
            graph._open(rules_of(rules), "graph_read_unmapped", encode(model))  # type: ignore[arg-type]
        else:
            graph._open(rules_of(rules), "graph_parse", b"<model>", data, len(data))
        return graph

    def _open(self, rules: Rules, function: str, *arguments: object) -> None:
        compiled, log, made = rules._handle(), Log(), c_void_p()
        with calling_back():
            status = log.attempt(function, compiled, *arguments, byref(made))
            handle = Handle("graph", made.value, compiled) if made else None
        log.check(status)
        assert handle
        self._rules, self._compiled, self._handle = rules, compiled, handle
        self._lock, self._is_busy = threading.RLock(), False
        self._scope = Scope(None, "", self._lock)

    def __reduce__(self) -> Any:
        return self._scope.__reduce__()

    # Walking

    @property
    def inputs(self) -> tuple[Value, ...]:
        return self._main().inputs

    @property
    def outputs(self) -> tuple[Value, ...]:
        return self._main().outputs

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self._main().blocks

    def __iter__(self) -> Iterator[Value]:
        return iter(self._main())

    @property
    def node_count(self) -> int:
        """Its operators, those of nested graphs included; not its inputs or constants."""
        with self._lock:
            return int(library.rg_graph_node_count(self._handle))

    def _main(self) -> Subgraph:
        with self._lock:
            if self._scope.context is None:
                context = c_void_p()
                self._call("graph_view", self._handle, byref(context))
                self._scope = Scope(context.value, "its graph has been rewritten", self._lock, self._handle)
            return Subgraph(self._scope, MAIN)

    # Rewriting

    def rewrite(self, **options: Unpack[Options]) -> int:
        """Runs its rules on it, and returns the number of rewrites. The values that were read from it end here.

        After an exception the graph is whole, and holds the rewrites made until then.
        """
        with settings_for_graph(self._compiled, self._rules._options | options) as settings, self._lock:
            before = self.fired()
            self._end_view()
            self._call("run", settings, self._handle)
            return self.fired() - before

    def fired(self, rule: str | None = None) -> int:
        """How often that rule, or any, has fired on it."""
        with self._lock:
            return int(library.rg_graph_fired(self._handle, None if rule is None else to_name(rule)))

    @property
    def table(self) -> Table:
        """The status table of all its rewrites with `status=True`."""
        with self._lock:
            self._check_idle()
            made = c_void_p()
            call("table_new", self._handle, byref(made))
            return take_table(made)

    # Writing

    def save(self, path: StrPath, *, to: str | None = None) -> Path:
        """Writes it whole or not at all, in the format `to`, or else in that of the extension."""
        self._call("graph_save", self._handle, encode(path), _format(to), 0)
        return Path(path)

    def to_bytes(self, to: str | None = None) -> bytes:
        """In the format `to`, or else in that which it was read from. A new graph gives graph text."""
        return self._print(_format(to), 0)

    def __str__(self) -> str:
        """Graph text without the long tensors."""
        return decode(self._print(_FORMAT_TEXT, _ELIDE))

    def __repr__(self) -> str:
        return f"<Graph of {self.node_count} node{'s' * (self.node_count != 1)}>"

    def _print(self, number: int, flags: int) -> bytes:
        address, size = c_void_p(), c_size_t()
        with self._lock:
            self._call("graph_print", self._handle, number, flags, byref(address), byref(size))
            return copy(address.value or 0, size.value)

    # Calling the library

    def _check_idle(self) -> None:
        if self._is_busy:
            raise UsageError("error: a callback can reach its graph only through the values that it is given")

    def _end_view(self) -> None:
        self._scope.context = None
        self._scope.memo.clear()

    def _call(self, function: str, *arguments: object) -> None:
        log = Log()
        with self._lock:
            self._check_idle()
            with calling_back(bool(self._rules._extensions)):
                try:
                    self._is_busy = True
                    status = log.attempt(function, *arguments)
                finally:
                    self._is_busy = False
                if status == _NO_MEMORY:
                    self._end_view()
        log.check(status)
