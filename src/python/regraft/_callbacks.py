"""Python that the engine calls. An exception ends the engine's work, and is raised again when that has returned."""

import abc
import contextlib
import inspect
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from types import FrameType
from typing import Any, TypeAlias, TypeVar

from regraft._context import NONE, NOT_KNOWN, Scope, api, to_bytes, to_name
from regraft._data import UNKNOWN, Tensor
from regraft._engine import Handle, call
from regraft._terms import Maker
from regraft._values import Value, read

Callables: TypeAlias = Iterable[Callable[..., object]] | Mapping[str, Callable[..., object]]
_Rewrite = TypeVar("_Rewrite", bound=Callable[[Value], object])


class Decline(Exception):
    """Raise it in a callback to give up only this try or this node. The status table shows its text as the reason."""


def rule(*operators: str) -> Callable[[_Rewrite], _Rewrite]:
    """`@rule("Add", "Sub")` has a function of `Rules(rewrites=...)` tried only on the nodes of these operators."""
    if not all(isinstance(operator, str) for operator in operators):
        raise TypeError('`rule` takes the names of operators, as in `@rule("Add")`')

    def mark(rewrite: _Rewrite) -> _Rewrite:
        vars(rewrite)["_regraft_operators"] = operators
        return rewrite

    return mark


@dataclass(frozen=True)
class Operator:
    """An operator of the dialect that `use DIALECT` selects. `signature` is what would follow `op` in a rule file.

    `infer(node)` gives the node's `Type`, or None. `evaluate(node, *inputs)` is given a `Tensor` for each input, and
    gives a tensor, an array or a number. For several outputs each gives a list.
    """

    dialect: str
    signature: str
    infer: Callable[[Value], object] | None = None
    evaluate: Callable[..., object] | None = None


# From the engine to Python


class Callback(abc.ABC):
    """Its `key` is the `data` of a C callback. It must be kept for as long as that may be called."""

    def __init__(self) -> None:
        self.key = id(self)
        _callbacks[self.key] = self

    @abc.abstractmethod
    def __call__(self, maker: Maker, arguments: list[int]) -> int:
        """Both the arguments and the result are handles."""


class _Thread(threading.local):
    error: BaseException | None = None


_callbacks: "weakref.WeakValueDictionary[int, Callback]" = weakref.WeakValueDictionary()
_thread = _Thread()


def _entry(method: str) -> Callable[..., int]:
    def enter(context: int, *rest: Any) -> int:
        """No exception may leave it: ctypes would drop that, and hand the engine an arbitrary result."""
        scope = None
        try:
            if _thread.error is None:
                scope = Scope(context, "the callback that was given it has returned", threading.RLock())
                arguments = rest[0][: rest[1]] if len(rest) > 1 and rest[1] else []
                try:
                    result: int = getattr(_callbacks[rest[-1]], method)(Maker(scope, context), arguments)
                except Decline as reason:
                    with scope:
                        result = api.rg_decline(context, to_bytes(str(reason) or "it declined"))
                return result
        except BaseException as error:
            if _thread.error is None:
                _thread.error = error
        finally:
            if scope is not None:
                with scope.lock:
                    scope.context = None
                    scope.memo.clear()
        api.rg_fail(context, b"Python has raised an exception")
        return NONE

    return enter


_ENTER = _entry("__call__")
_FUNCTION_TYPE = CFUNCTYPE(c_uint64, c_void_p, POINTER(c_uint64), c_size_t, c_void_p)
_FUNCTION, _EVALUATE = _FUNCTION_TYPE(_ENTER), _FUNCTION_TYPE(_entry("evaluate"))
VISITOR = CFUNCTYPE(None, c_void_p, c_void_p)(_ENTER)


def _held_back(handler: Callable[[int, FrameType | None], object]) -> Callable[[int, FrameType | None], None]:
    """A signal that arrives while the engine works is handled at the start of `enter`, before its `try`."""

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as error:
            if frame is None or frame.f_code is not _ENTER.__code__:
                raise
            _thread.error = error

    return handle


_HELD_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGALRM") if hasattr(signal, name)]


@contextlib.contextmanager
def calling_back(may_call: bool = True) -> Iterator[None]:
    """Goes around a call into the library that may call back."""
    handlers = {}
    if may_call and threading.current_thread() is threading.main_thread():
        handlers = {number: signal.getsignal(number) for number in _HELD_SIGNALS}
    wrappers = {number: _held_back(handler) for number, handler in handlers.items() if callable(handler)}
    try:
        for number, wrapper in wrappers.items():
            signal.signal(number, wrapper)
        yield
    finally:
        error, _thread.error = _thread.error, None
        for number, wrapper in wrappers.items():
            if signal.getsignal(number) is wrapper:
                signal.signal(number, handlers[number])
    if error is not None:
        try:
            raise error
        finally:
            del error  # its traceback holds this frame


# The kinds of callbacks


def _is_known(argument: object) -> bool:
    return all(map(_is_known, argument)) if isinstance(argument, list) else argument is not UNKNOWN


def _as_annotated(argument: Any, annotation: object) -> object:
    """UNKNOWN if the parameter asks for a scalar or a tensor, and the argument is none such."""
    name = annotation.__name__ if isinstance(annotation, type) else annotation
    if name in ("Tensor", "regraft.Tensor"):
        return (isinstance(argument, Value) and argument.tensor) or UNKNOWN
    if name not in ("bool", "int", "float", "str"):
        return argument
    scalar = argument.value if isinstance(argument, Value) else argument
    if name == "float" and isinstance(scalar, int):
        return float(scalar)
    return scalar if type(scalar).__name__ == name or (name, type(scalar)) == ("int", bool) else UNKNOWN


class _Function(Callback):
    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__()
        self._function = function
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # some functions in C have none
            parameters = [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)]
        fixed = [each for each in parameters if each.kind < each.VAR_POSITIONAL]
        rest = [each for each in parameters if each.kind == each.VAR_POSITIONAL]
        self.min = sum(each.default is each.empty for each in fixed)
        self.max = sys.maxsize if rest else len(fixed)
        self._annotations = [each.annotation for each in fixed + rest]

    def __call__(self, maker: Maker, arguments: list[int]) -> int:
        with maker.scope as context:
            given = [read(maker.scope, context, handle) for handle in arguments]
        last = len(self._annotations) - 1
        given = [_as_annotated(argument, self._annotations[min(index, last)]) for index, argument in enumerate(given)]
        return _answer(maker, self._function(*given)) if _is_known(given) else NOT_KNOWN


def _answer(maker: Maker, result: object) -> int:
    with maker.scope:
        return maker.result(result)


def _node(maker: Maker) -> Value:
    return Value(maker.scope, api.rg_self(maker.context))


class _Rule(Callback):
    def __init__(self, rewrite: Callable[..., object]) -> None:
        super().__init__()
        self._rewrite = rewrite

    def __call__(self, maker: Maker, arguments: list[int]) -> int:
        return _answer(maker, self._rewrite(_node(maker)))


class _Meaning(Callback):
    def __init__(self, operator: Operator) -> None:
        super().__init__()
        self._infer: Any = operator.infer
        self._evaluate: Any = operator.evaluate

    def __call__(self, maker: Maker, arguments: list[int]) -> int:
        types = self._infer(_node(maker))
        with maker.scope:
            return maker.types(types) if isinstance(types, list | tuple) else maker.type(types)

    def evaluate(self, maker: Maker, arguments: list[int]) -> int:
        """The second entry, since an operator's two callbacks have one `data`."""
        inputs: list[Tensor | None] = [Value(maker.scope, handle).tensor if handle else None for handle in arguments]
        return _answer(maker, self._evaluate(_node(maker), *inputs))


def _by_name(callables: Callables, keyword: str) -> list[tuple[str, Callable[..., object]]]:
    if callable(callables):
        raise TypeError(f"`{keyword}` takes a list of functions, or a mapping from their names")
    if isinstance(callables, Mapping):
        named = list(callables.items())
    else:
        named = [(getattr(each, "__name__", "<unnamed>"), each) for each in callables]
    for name, each in named:
        if not callable(each):
            raise TypeError(f"`{keyword}` takes functions, not a {type(each).__name__}")
        if name in ("<lambda>", "<unnamed>"):
            raise TypeError(f'a function without a name needs a mapping: `{keyword}={{"name": function}}`')
    return named


class Extensions:
    """What a `Rules` has in Python. It keeps the callbacks of every handle that it has been added to."""

    def __init__(self, functions: Callables, rewrites: Callables, operators: Iterable[Operator]) -> None:
        self._functions, self._rewrites = _by_name(functions, "functions"), _by_name(rewrites, "rewrites")
        self._operators = list(operators)
        self._kept: list[Callback] = []

    def __bool__(self) -> bool:
        return bool(self._functions or self._rewrites or self._operators)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_kept": []}

    def add_to(self, rules: Handle) -> None:
        for operator in self._operators:
            names = to_name(operator.dialect), to_name(operator.signature)
            entries = None if operator.infer is None else _FUNCTION, None if operator.evaluate is None else _EVALUATE
            call("rules_add_operator", rules, *names, *entries, self._keep(_Meaning(operator)))
        for name, function in self._functions:
            added = _Function(function)
            call("rules_add_function", rules, to_name(name), added.min, added.max, _FUNCTION, self._keep(added))
        for name, rewrite in self._rewrites:
            operators: Sequence[str] = getattr(rewrite, "_regraft_operators", ())
            listed = (c_char_p * (len(operators) + 1))(*map(to_name, operators)) if operators else None
            call("rules_add_rule", rules, to_name(name), listed, None, _FUNCTION, self._keep(_Rule(rewrite)))

    def _keep(self, callback: Callback) -> int:
        self._kept.append(callback)
        return callback.key
