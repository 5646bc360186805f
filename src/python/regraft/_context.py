"""The functions of regraft.h that take a context, and how long one may be used."""

import ctypes
import enum
import threading
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any, TypeVar

from regraft._engine import LIBRARY_PATH, Handle, decode
from regraft._errors import UsageError, error_of

_Object = TypeVar("_Object")

# The handles that every context has.
NONE, NOT_KNOWN, MAIN = 0, 1, 2


class Kind(enum.IntEnum):
    """`rg_kind`."""

    NONE = 0
    UNKNOWN = 1
    BOOL = 2
    INT = 3
    FLOAT = 4
    STRING = 5
    LIST = 6
    SYMBOL = 7
    TYPE = 8
    ATTRIBUTES = 9
    OPERATOR = 10
    CONSTANT = 11
    INPUT = 12
    NODE = 13
    GRAPH = 14
    UINT = 15
    BLOCK = 16
    ARGUMENT = 17


_VALUE = c_uint64
_VALUES = (POINTER(_VALUE), c_size_t)

# The result, and then the arguments that follow the context.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "context_status": (c_int, POINTER(c_char_p)),
    "self": (_VALUE,),
    "fail": (None, c_char_p),
    "decline": (_VALUE, c_char_p),
    "bool": (_VALUE, c_int),
    "int": (_VALUE, c_int64),
    "uint": (_VALUE, c_uint64),
    "float": (_VALUE, c_double),
    "text": (_VALUE, c_char_p, c_size_t),
    "op": (_VALUE, c_char_p),
    "list": (_VALUE, *_VALUES),
    "type": (_VALUE, c_char_p, _VALUE),
    "constant": (_VALUE, _VALUE, c_char_p, c_size_t),
    "named": (_VALUE, c_char_p, _VALUE),
    "node": (_VALUE, c_char_p, *_VALUES),
    "node_with_outputs": (_VALUE, c_char_p, *_VALUES, c_size_t),
    "call": (_VALUE, c_char_p, *_VALUES),
    "add_input": (_VALUE, c_char_p, _VALUE),
    "declare": (_VALUE, _VALUE, c_char_p, _VALUE),
    "add_output": (None, _VALUE),
    "kind_of": (c_int, _VALUE),
    "to_int": (c_int, _VALUE, POINTER(c_int64)),
    "to_uint": (c_int, _VALUE, POINTER(c_uint64)),
    "to_float": (c_int, _VALUE, POINTER(c_double)),
    "attribute": (_VALUE, _VALUE, c_char_p),
    **dict.fromkeys(["to_text", "elements"], (c_void_p, _VALUE, POINTER(c_size_t))),
    **dict.fromkeys(["name", "dtype", "operator", "spelling"], (c_char_p, _VALUE)),
    **dict.fromkeys(["shape", "type_of", "attributes", "first", "next"], (_VALUE, _VALUE)),
    **dict.fromkeys(["item_count", "input_count", "output_count"], (c_size_t, _VALUE)),
    **dict.fromkeys(["item", "input", "output"], (_VALUE, _VALUE, c_size_t)),
}


def _load() -> ctypes.PyDLL:
    """These keep the GIL: they are so short that handing it over would take longer."""
    loaded = ctypes.PyDLL(LIBRARY_PATH)
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(loaded, f"rg_{name}")
        function.restype, function.argtypes = result, [c_void_p, *arguments]
    return loaded


api = _load()


def array(handles: list[int]) -> tuple[Any, int]:
    return (_VALUE * len(handles))(*handles), len(handles)


def to_text(text: bytes) -> str:
    """Bytes that are not UTF-8 come back from `to_bytes` as they were."""
    return text.decode(errors="surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def to_name(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a name is a str, not {type(name).__name__}")
    if "\0" in name:
        raise UsageError(f"error: the name {name!r} holds a NUL")
    return to_bytes(name)


class Scope:
    """A context, until whoever made the scope sets that to None under the lock. `with scope as context` is the only
    way to it, and raises if it is gone, or has failed in the block."""

    __slots__ = ("context", "ending", "lock", "memo", "origins", "owner")

    def __init__(self, context: int | None, ending: str, lock: "threading.RLock", owner: Handle | None = None) -> None:
        self.context, self.ending, self.lock, self.owner = context, ending, lock, owner
        self.memo: dict[tuple[int, object], Any] = {}
        """What has been read. The context keeps the memory for each reading until it ends."""
        self.origins: dict[int, tuple[object, int]] = {}
        """The handles behind objects that may say less than their value, by `id`."""

    def __enter__(self) -> int:
        if self.owner and not self.owner.is_alive:
            raise UsageError("error: this value's graph has been freed")
        self.lock.acquire()
        if self.context is None:
            self.lock.release()
            raise UsageError(f"error: this value cannot be used any more: {self.ending}")
        return self.context

    def __exit__(self, *_: object) -> None:
        try:
            self.check()
        finally:
            self.lock.release()

    def __reduce__(self) -> Any:
        raise TypeError("a Graph and its values cannot be copied or pickled; `to_bytes` and `Graph.read` make a copy")

    def check(self) -> None:
        if self.context is not None and api.rg_context_status(self.context, None):
            message = c_char_p()
            status = api.rg_context_status(self.context, byref(message))
            raise error_of(status, [f"error: {decode(message.value or b'')}"])

    def remember(self, made: _Object, handle: int) -> _Object:
        self.origins[id(made)] = made, handle
        return made
