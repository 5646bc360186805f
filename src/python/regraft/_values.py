"""Reading a graph, and the values of the rule language."""

from collections.abc import Callable, Iterator, Mapping
from ctypes import byref, c_double, c_int64, c_size_t, c_uint64
from typing import Any, Literal, TypeAlias

from regraft._context import NONE, Kind, Scope, api, array, to_name, to_text
from regraft._data import UNKNOWN, Op, Opaque, Symbol, Tensor, Type
from regraft._engine import copy

ValueKind: TypeAlias = Literal["node", "input", "constant", "argument", "opaque"]
_VALUE_KINDS: dict[int, ValueKind] = {
    Kind.NODE: "node",
    Kind.INPUT: "input",
    Kind.CONSTANT: "constant",
    Kind.ARGUMENT: "argument",
}


class Held:
    """A handle, with the scope that it is good for."""

    __slots__ = ("_handle", "_scope")

    def __init__(self, scope: Scope, handle: int) -> None:
        self._scope, self._handle = scope, handle

    def _once(self, key: object, make: Callable[[int], Any]) -> Any:
        with self._scope as context:
            memo = self._scope.memo
            if (self._handle, key) not in memo:
                made = make(context)
                self._scope.check()
                memo[self._handle, key] = made
            return memo[self._handle, key]

    def _name(self) -> str | None:
        name: str | None = self._once("name", lambda context: _optional(api.rg_name(context, self._handle)))
        return name

    def _builtin(self, function: str) -> Any:
        def call(context: int) -> Any:
            return read(self._scope, context, api.rg_call(context, function.encode(), *array([self._handle])))

        result = self._once(function, call)
        if result is UNKNOWN:
            raise LookupError(f"`{function}` is not known of this value here")
        return result

    def _walk(self, step: Any) -> Iterator[tuple[int, int]]:
        """The handles and kinds in a graph's list, from the one that `step` leads to."""
        scope, handle = self._scope, self._handle
        while True:
            with scope as context:
                handle = step(context, handle)
                kind = api.rg_kind_of(context, handle)
            if handle == NONE:
                return
            yield handle, kind
            step = api.rg_next

    def _ports(self, count: Any, port: Any) -> tuple[Any, ...]:
        scope, owner = self._scope, self._handle
        with scope as context:
            handles = [port(context, owner, index) for index in range(count(context, owner))]
        return tuple([Value(scope, handle) if handle else None for handle in handles])


class _Placed(Held):
    """What has a place in a graph has one handle."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Placed):
            return NotImplemented
        return self._scope is other._scope and self._handle == other._handle

    def __hash__(self) -> int:
        return hash(self._handle)


class Value(_Placed):
    """A value of a graph: an input, a constant, a block's argument, or an output of a node, which stands for its first.

    One that a callback is given lasts until that returns, and one from a `Graph` until that is rewritten. After that
    it raises a `UsageError`. Values can be compared, hashed and matched: `case Value("Neg", [x])`.
    """

    __slots__ = ()
    __match_args__ = ("op", "inputs")

    @property
    def kind(self) -> ValueKind:
        with self._scope as context:
            return _VALUE_KINDS.get(api.rg_kind_of(context, self._handle), "opaque")

    @property
    def op(self) -> str | None:
        """None unless a node computes it."""
        with self._scope as context:
            return _optional(api.rg_operator(context, self._handle))

    @property
    def inputs(self) -> "tuple[Value | Any, ...]":
        """Of its node. An optional input that is left out is None."""
        return self._ports(api.rg_input_count, api.rg_input)

    @property
    def outputs(self) -> "tuple[Value, ...]":
        """All those of its node."""
        return self._ports(api.rg_output_count, api.rg_output)

    @property
    def attrs(self) -> "Attributes":
        return Attributes(self._scope, self._handle)

    @property
    def name(self) -> str | None:
        return self._name()

    @property
    def type(self) -> Type:
        """As far as it is known."""
        known: Type = self._once("type", lambda c: _type(self._scope, c, api.rg_type_of(c, self._handle)))
        return known

    @property
    def value(self) -> Any:
        """The number or the string of a scalar constant; else None."""
        if self.kind != "constant" or self.type.shape != ():
            return None
        return self._builtin("value")

    @property
    def tensor(self) -> Tensor | None:
        """A copy of a constant's contents; else None."""
        if self.kind != "constant":
            return None
        with self._scope as context:
            return _tensor(self._scope, context, self._handle)

    @property
    def users(self) -> "tuple[Value, ...]":
        """The nodes that read it."""
        return tuple(self._builtin("users"))

    @property
    def uses(self) -> int:
        """How often it is read, or is an output of its graph."""
        return int(self._builtin("uses"))

    def __repr__(self) -> str:
        if self._scope.context is None:
            return "<Value that is gone>"
        name, known = self.name, self.type
        return f"<Value {f'{name} = ' if name else ''}{self.op or self.kind}{f': {known}' if known != Type() else ''}>"


class Attributes(Held, Mapping[str, Any]):
    """Those that a node stores. Asking for another by name gives its default, if it has one."""

    __slots__ = ()

    def __getitem__(self, name: str) -> Any:
        def look_up(context: int) -> Any:
            return read(self._scope, context, api.rg_attribute(context, self._handle, to_name(name)), in_attribute=True)

        found = self._once(("attribute", name), look_up)
        if found is None:
            raise KeyError(name)
        return _unshared(found)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __repr__(self) -> str:
        return "<Attributes that are gone>" if self._scope.context is None else repr(dict(self))

    def _set(self, context: int) -> int:
        """The handle is that of a node, or of what `..attrs` has bound."""
        if api.rg_kind_of(context, self._handle) == Kind.ATTRIBUTES:
            return self._handle
        stored: int = api.rg_attributes(context, self._handle)
        return stored

    def _names(self) -> list[str]:
        names: list[str] = self._once("names", lambda c: [to_text(api.rg_name(c, a)) for a in _items(c, self._set(c))])
        return names


class Block(_Placed):
    """A block of compiler IR. Iterating gives its nodes and constants, of which the last is its terminator."""

    __slots__ = ()

    @property
    def name(self) -> str | None:
        return self._name()

    @property
    def arguments(self) -> tuple[Value, ...]:
        """The first block has none but the inputs of its graph."""
        return tuple(self._builtin("arguments"))

    def __iter__(self) -> Iterator[Value]:
        for handle, kind in self._walk(api.rg_next):
            if kind == Kind.BLOCK:
                return
            if kind != Kind.ARGUMENT:
                yield Value(self._scope, handle)

    def __repr__(self) -> str:
        return "<Block that is gone>" if self._scope.context is None else f"<Block ^{self.name or ''}>"


class Subgraph(Held):
    """A graph in an attribute. Iterating gives its nodes and constants, each before its users."""

    __slots__ = ()

    @property
    def name(self) -> str | None:
        return self._name()

    @property
    def inputs(self) -> tuple[Value, ...]:
        return self._ports(api.rg_input_count, api.rg_input)

    @property
    def outputs(self) -> tuple[Value, ...]:
        return self._ports(api.rg_output_count, api.rg_output)

    @property
    def blocks(self) -> tuple[Block, ...]:
        """Empty if it is plain straight-line code."""
        return tuple(Block(self._scope, handle) for handle, kind in self._walk(api.rg_first) if kind == Kind.BLOCK)

    def __iter__(self) -> Iterator[Value]:
        for handle, kind in self._walk(api.rg_first):
            if kind not in (Kind.BLOCK, Kind.ARGUMENT):
                yield Value(self._scope, handle)


def _optional(text: bytes | None) -> str | None:
    return None if text is None else to_text(text)


def _unshared(found: Any) -> Any:
    return [_unshared(item) for item in found] if isinstance(found, list) else found


def _items(context: int, handle: int) -> list[int]:
    return [api.rg_item(context, handle, index) for index in range(api.rg_item_count(context, handle))]


def _number(context: int, handle: int, function: Any, number: Any) -> Any:
    function(context, handle, byref(number))
    return number.value


def _string(context: int, handle: int) -> str:
    size = c_size_t()
    address = api.rg_to_text(context, handle, byref(size))
    return to_text(copy(address, size.value)) if size.value else ""


def _symbol(scope: Scope, context: int, handle: int) -> Any:
    """Two sizes without a name would pass for the same."""
    spelling = _optional(api.rg_name(context, handle) or api.rg_spelling(context, handle))
    return UNKNOWN if spelling in (None, "?") else scope.remember(Symbol(spelling), handle)


def _type(scope: Scope, context: int, handle: int) -> Type:
    dtype, shape = _optional(api.rg_dtype(context, handle)), read(scope, context, api.rg_shape(context, handle))
    sizes = None if shape is UNKNOWN else [None if size is UNKNOWN else size for size in shape]
    spelling: str | None = Opaque(_string(context, handle)) or None
    if not spelling and not dtype and sizes is None:
        spelling = _optional(api.rg_spelling(context, handle))
    return scope.remember(Type(dtype, sizes, spelling=None if spelling == "?" else spelling), handle)


def _tensor(scope: Scope, context: int, handle: int) -> Tensor:
    known: Any = Value(scope, handle).type
    if known.dtype == "string":
        strings = Value(scope, handle)._builtin("value")
        return Tensor(known.dtype, known.shape, tuple(strings) if known.shape else (strings,))
    size = c_size_t()
    address = api.rg_elements(context, handle, byref(size))
    return Tensor(known.dtype, known.shape, copy(address, size.value) if size.value else b"")


def read(scope: Scope, context: int, handle: int, in_attribute: bool = False) -> Any:
    """The Python form of any value. The engine limits how deep lists nest."""
    match kind := api.rg_kind_of(context, handle):
        case Kind.CONSTANT if in_attribute:
            return _tensor(scope, context, handle)
        case _ if kind in _VALUE_KINDS:
            return Value(scope, handle)
        case Kind.NONE:
            return None
        case Kind.INT:
            return _number(context, handle, api.rg_to_int, c_int64())
        case Kind.BOOL:
            return bool(_number(context, handle, api.rg_to_int, c_int64()))
        case Kind.UINT:
            return _number(context, handle, api.rg_to_uint, c_uint64())
        case Kind.FLOAT:
            return _number(context, handle, api.rg_to_float, c_double())
        case Kind.STRING:
            return _string(context, handle)
        case Kind.LIST:
            return [read(scope, context, item, in_attribute) for item in _items(context, handle)]
        case Kind.SYMBOL:
            return _symbol(scope, context, handle)
        case Kind.TYPE:
            known = _type(scope, context, handle)
            return known.spelling if isinstance(known.spelling, Opaque) and not known.dtype else known
        case Kind.BLOCK:
            return Block(scope, handle)
        case Kind.ATTRIBUTES:
            return Attributes(scope, handle)
        case Kind.OPERATOR:
            return Op(to_text(api.rg_name(context, handle)))
        case Kind.GRAPH:
            return Subgraph(scope, handle)
    return UNKNOWN
