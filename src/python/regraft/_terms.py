"""New nodes as Python objects, and handing them and other values to the engine."""

import itertools
import numbers
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Self

from regraft._context import NONE, NOT_KNOWN, Scope, api, array, to_bytes, to_name
from regraft._data import UNKNOWN, Op, Opaque, Symbol, Tensor, Type
from regraft._errors import UsageError
from regraft._values import Attributes, Held

_serials = itertools.count()


class Term:
    """A node to be made: `Term("Shl", x, by=3)`. Terms make a new `Graph`, and the results of callbacks.

    An input is a term, a number or a list of them, a `Tensor` or a NumPy array, or None for one that is left out. In a
    callback it may be a `Value`, and a node's `attrs` among the inputs passes all of them on. A term that is used twice
    is one node.
    """

    __slots__ = ("_attrs", "_further", "_inputs", "_name", "_op", "_serial", "_type")

    def __init__(self, op: str, /, *inputs: object, **attrs: object) -> None:
        self._op, self._inputs, self._attrs = to_name(op), inputs, attrs
        self._serial = next(_serials)  # so it follows those of its inputs
        self._name: bytes | None = None
        self._type: Type | str | None = None
        self._further: int | None = None

    def declare(self, name: str | None = None, type: Type | str | None = None) -> Self:
        """Gives its value a name or a type in a new graph, and returns it. A string is a dtype."""
        if name is not None:
            self._name = to_name(name)
        if type is not None:
            self._type = type
        return self

    def outputs(self, count: int) -> "tuple[Term, ...]":
        """Gives the node that many outputs, and returns them. The first is this term."""
        if self.__class__ is not Term or count < 1 or self._further not in (None, count - 1):
            raise UsageError(f"error: {self!r} cannot have {count} outputs")
        self._further = count - 1
        return self, *(_Output(self, index) for index in range(1, count))

    def __repr__(self) -> str:
        name = "" if self._name is None else f"{self._name.decode(errors='replace')} = "
        return f"<Term {name}{self._op.decode(errors='replace')}>"

    def _make(self, maker: "Maker") -> int:
        context = maker.context
        arguments = [maker.value(given) for given in self._inputs]
        arguments += [api.rg_named(context, to_name(key), maker.value(given)) for key, given in self._attrs.items()]
        node: int
        if self._further is None:
            node = api.rg_node(context, self._op, *array(arguments))
        else:
            node = api.rg_node_with_outputs(context, self._op, *array(arguments), self._further + 1)
        return self._declared(maker, node)

    def _declared(self, maker: "Maker", value: int) -> int:
        if self._name is not None or self._type is not None:
            value = api.rg_declare(maker.context, value, self._name, maker.type(self._type))
        return value


class Input(Term):
    """An input of a new graph."""

    __slots__ = ()

    def __init__(self, name: str, type: Type | str | None = None) -> None:
        super().__init__("input")
        self._name, self._type = to_name(name), type

    def _make(self, maker: "Maker") -> int:
        made: int = api.rg_add_input(maker.context, self._name, maker.type(self._type))
        return made


class Constant(Term):
    """A constant with a dtype of your choice, or one that several nodes share: `Constant(7, "u8")`."""

    __slots__ = ()

    def __init__(self, value: object, dtype: str | None = None) -> None:
        super().__init__("constant", value)
        self._type = dtype

    def _make(self, maker: "Maker") -> int:
        context, value = maker.context, maker.value(self._inputs[0])
        if maker.is_building:
            value = api.rg_declare(context, value, self._name, maker.type(self._type))
        elif self._type is not None:
            value = api.rg_call(context, b"tensor", *array([maker.type(self._type), value]))
        return value


class _Output(Term):
    __slots__ = ("_index",)

    def __init__(self, node: Term, index: int) -> None:
        super().__init__("output", node)
        self._index = index

    def _make(self, maker: "Maker") -> int:
        """The engine may have refused the node."""
        output = api.rg_output(maker.context, maker.value(self._inputs[0]), self._index)
        return self._declared(maker, output or NOT_KNOWN)


def terms_of(roots: Iterable[object]) -> list[Term]:
    """All that the roots need, in the order in which they were created."""
    found = {root for root in roots if isinstance(root, Term)}
    pending = list(found)
    while pending:
        for given in pending.pop()._inputs:
            if isinstance(given, Term) and given not in found:
                found.add(given)
                pending.append(given)
    return sorted(found, key=operator.attrgetter("_serial"))


class Maker:
    """Turns Python objects into handles, within `with scope as context`."""

    def __init__(self, scope: Scope, context: int, is_building: bool = False) -> None:
        self.scope, self.context, self.is_building = scope, context, is_building
        self._made: dict[Term, int] = {}

    def add(self, terms: Iterable[Term]) -> None:
        """Each must come after its inputs."""
        for term in terms:
            if term not in self._made:
                self._made[term] = made = term._make(self)
                if made == NONE:
                    self.scope.check()

    def result(self, given: object) -> int:
        """What a callback has returned: any value, or a list of them."""
        self.add(terms_of(given if isinstance(given, list | tuple) else [given]))
        return self.value(given)

    def type(self, given: object) -> int:
        if given is None:
            return NOT_KNOWN
        if isinstance(given, str):
            given = Type(spelling=given) if isinstance(given, Opaque) else Type(given)
        if not isinstance(given, Type) and given is not UNKNOWN:
            raise TypeError(f"a type is a Type or the name of a dtype, not {given.__class__.__name__}")
        return self.value(given)

    def types(self, given: Iterable[object]) -> int:
        made: int = api.rg_list(self.context, *array([self.type(each) for each in given]))
        return made

    def value(self, given: object) -> int:
        if isinstance(given, Term):
            if given not in self._made:
                raise TypeError(f"{given!r} can be an input or a result, but not an attribute or an item of a constant")
            return self._made[given]
        if isinstance(given, Held):
            return self._held(given)
        if id(given) in self.scope.origins:
            return self.scope.origins[id(given)][1]
        handle: int = self._plain(given)
        return handle

    def _held(self, given: Held) -> int:
        if given._scope is not self.scope:
            raise UsageError("error: a value can be used only in the callback that was given it")
        return given._set(self.context) if isinstance(given, Attributes) else given._handle

    def _plain(self, given: object) -> Any:
        context = self.context
        if given is None:
            return NONE
        if given is UNKNOWN:
            return NOT_KNOWN
        if isinstance(given, bool):
            return api.rg_bool(context, given)
        if isinstance(given, int | numbers.Integral):
            return self._integer(int(given))
        if isinstance(given, float | numbers.Real):
            return api.rg_float(context, float(given))
        if isinstance(given, Op):
            return api.rg_op(context, to_name(given))
        if isinstance(given, Opaque):
            return api.rg_call(context, b"opaque", *array([self.value(str(given))]))
        if isinstance(given, Symbol):
            return api.rg_item(context, api.rg_shape(context, self._type(Type(None, [str(given)]))), 0)
        if isinstance(given, str | bytes):
            text = to_bytes(given) if isinstance(given, str) else given
            return api.rg_text(context, text, len(text))
        if isinstance(given, list | tuple | range):
            return self._list(given)
        if isinstance(given, Type):
            return self._type(given)
        if isinstance(given, Tensor):
            return self._tensor(given)
        return self._array(given)

    def _integer(self, number: int) -> Any:
        if not -(2**63) <= number < 2**64:
            raise OverflowError("the integers of the rule language go from -2**63 to 2**64 - 1")
        return (api.rg_int if number < 0 else api.rg_uint)(self.context, number)

    def _list(self, items: Sequence[object]) -> Any:
        return api.rg_list(self.context, *array([self.value(item) for item in items]))

    def _type(self, given: Type) -> Any:
        if isinstance(given.spelling, Opaque) and not given.dtype:
            return self.value(given.spelling)
        if given.spelling is not None:
            raise UsageError(
                f"error: the type `{given}` can be used only in the callback that has read it\n"
                "help: for an opaque type of compiler IR, write `regraft.Opaque(text)`"
            )
        sizes = UNKNOWN if given.shape is None else [UNKNOWN if size is None else size for size in given.shape]
        return api.rg_type(self.context, None if given.dtype is None else to_name(given.dtype), self.value(sizes))

    def _tensor(self, given: Tensor) -> Any:
        known = self._type(Type(given.dtype, given.shape))
        if isinstance(given.data, tuple):
            return api.rg_call(self.context, b"tensor", *array([known, self._list(given.data)]))
        data = given.data if isinstance(given.data, bytes) else bytes(memoryview(given.data))
        return api.rg_constant(self.context, known, data, len(data))

    def _array(self, given: Any) -> Any:
        try:
            memoryview(given).release()
        except TypeError:
            raise TypeError(f"the rule language has no value for a {given.__class__.__name__}") from None
        tensor = Tensor.of(given)
        if tensor.dtype == "bool" and not tensor.shape:  # NumPy's own True and False, which its comparisons give
            return api.rg_bool(self.context, tensor.tolist()[0])
        return self._tensor(tensor)
