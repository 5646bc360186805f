"""regraft.h through ctypes, which releases the GIL for every call."""

import ctypes
import os
import weakref
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

from regraft._errors import UsageError, error_of, warn
from regraft._results import Row, Table

_HANDLE, _NEW, _SIZE_OUT, _TEXT_OUT = c_void_p, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_char_p)
_BYTES = (c_char_p, c_size_t)
_OWNED = ("log", "rules", "settings", "graph", "batch", "worker", "bytes", "table")
LIBRARY_PATH = str(Path(__file__).with_name("libengine.so"))

# The arguments of the functions that return a status, but for the log, which comes last.
_FALLIBLE: dict[str, tuple[Any, ...]] = {
    "rules_new": (_NEW,),
    "rules_include": (_HANDLE, c_char_p),
    "rules_load": (_HANDLE, c_char_p),
    "rules_parse": (_HANDLE, c_char_p, *_BYTES),
    "rules_compile": (_HANDLE,),
    "rules_pack": (_HANDLE, _NEW),
    "rules_unpack": (_HANDLE, *_BYTES),
    "rules_add_function": (_HANDLE, c_char_p, c_size_t, c_size_t, c_void_p, c_void_p),
    "rules_add_rule": (_HANDLE, c_char_p, _TEXT_OUT, c_void_p, c_void_p, c_void_p),
    "rules_add_operator": (_HANDLE, c_char_p, c_char_p, c_void_p, c_void_p, c_void_p),
    "graph_build": (_HANDLE, c_char_p, c_void_p, c_void_p, _NEW),
    "graph_read_unmapped": (_HANDLE, c_char_p, _NEW),
    "graph_parse": (_HANDLE, c_char_p, *_BYTES, _NEW),
    "graph_view": (_HANDLE, _NEW),
    "graph_save": (_HANDLE, c_char_p, c_int, c_uint),
    "graph_print": (_HANDLE, c_int, c_uint, _NEW, _SIZE_OUT),
    "run": (_HANDLE, _HANDLE),
    "table_new": (_HANDLE, _NEW),
    "settings_new": (_HANDLE, _NEW),
    "settings_set": (_HANDLE, c_char_p, c_char_p),
    "batch_new": (_HANDLE, _NEW),
    "batch_new_local": (_HANDLE, _NEW),
    "batch_set": (_HANDLE, c_char_p, c_char_p),
    "batch_plan": (_HANDLE, _SIZE_OUT),
    "batch_recipe": (_HANDLE, _NEW),
    "batch_task": (_HANDLE, c_size_t, _NEW),
    "batch_add": (_HANDLE, *_BYTES, _TEXT_OUT),
    "batch_finish": (_HANDLE, _TEXT_OUT, _NEW),
    "batch_run_one": (_HANDLE, *_BYTES, _TEXT_OUT),
    "worker_new": (*_BYTES, _NEW),
    "worker_run": (_HANDLE, *_BYTES, _NEW),
}
# The result, and then the arguments, of the others.
_PLAIN: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "log_new": (_HANDLE,),
    "log_count": (c_size_t, _HANDLE),
    "log_message": (c_char_p, _HANDLE, c_size_t, POINTER(c_int)),
    "bytes_data": (c_void_p, _HANDLE),
    "bytes_size": (c_size_t, _HANDLE),
    "batch_result": (c_void_p, _HANDLE, _SIZE_OUT),
    "format_named": (c_int, c_char_p),
    "graph_node_count": (c_size_t, _HANDLE),
    "graph_fired": (c_uint64, _HANDLE, c_char_p),
    "table_text": (c_char_p, _HANDLE),
    "table_row_count": (c_size_t, _HANDLE),
    "table_pass": (c_char_p, _HANDLE, c_size_t),
    "table_rule": (c_char_p, _HANDLE, c_size_t),
    "table_cell": (c_uint64, _HANDLE, c_size_t, c_int),
    **{f"{kind}_free": (None, _HANDLE) for kind in _OWNED},
}
_COLUMNS = 4


def _load() -> ctypes.CDLL:
    loaded = ctypes.CDLL(LIBRARY_PATH)
    signatures = _PLAIN | {name: (c_int, *arguments, _HANDLE) for name, arguments in _FALLIBLE.items()}
    for name, (result, *arguments) in signatures.items():
        function = getattr(loaded, f"rg_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()


def version() -> str:
    return decode(library.rg_version())


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise UsageError(f"error: {text!r} holds a NUL")
    return encoded


def copy(address: int, size: int) -> bytes:
    """`ctypes.string_at` stops at 2 GiB."""
    return bytes((ctypes.c_char * size).from_address(address))


class Handle:
    """Owns an object of the library, and keeps alive the one that it was made from."""

    def __init__(self, kind: str, address: int | None, parent: "Handle | None" = None) -> None:
        if not address:
            raise MemoryError
        self._address = c_void_p(address)
        self._free = weakref.finalize(self, Handle._release, getattr(library, f"rg_{kind}_free"), address, parent)
        self._free.atexit = False  # a thread may still be using it

    @property
    def is_alive(self) -> bool:
        """The collector frees it before it runs the `__del__` of other objects in the same cycle."""
        return self._free.alive

    @property
    def _as_parameter_(self) -> c_void_p:
        if not self.is_alive:
            raise UsageError("error: this object has been freed")
        return self._address

    @staticmethod
    def _release(free: Any, address: int, _parent: "Handle | None") -> None:
        free(address)

    def __enter__(self) -> "Handle":
        return self

    def __exit__(self, *_: object) -> None:
        self._free()


class Message(NamedTuple):
    text: str
    is_error: bool


class Log:
    """Calls functions of the library, and collects what they say."""

    def __init__(self) -> None:
        self._handle = Handle("log", library.rg_log_new())

    def attempt(self, function: str, *arguments: object) -> int:
        status: int = getattr(library, f"rg_{function}")(*arguments, self._handle)
        return status

    def messages(self) -> list[Message]:
        severity = c_int()
        texts = (
            library.rg_log_message(self._handle, index, byref(severity))
            for index in range(library.rg_log_count(self._handle))
        )
        return [Message(decode(text).rstrip("\n"), bool(severity.value)) for text in texts]

    def check(self, status: int) -> None:
        """Raises with all messages if the status is a failure. Otherwise they are warnings."""
        texts = [message.text for message in self.messages()]
        if status:
            raise error_of(status, texts)
        warn(texts)


def call(function: str, *arguments: object) -> None:
    log = Log()
    log.check(log.attempt(function, *arguments))


def create(kind: str, parent: Handle | None = None, *arguments: object) -> Handle:
    made = c_void_p()
    call(f"{kind}_new", *([parent] if parent else []), *arguments, byref(made))
    return Handle(kind, made.value, parent)


def take_bytes(made: c_void_p) -> bytes:
    with Handle("bytes", made.value) as held:
        return copy(library.rg_bytes_data(held), library.rg_bytes_size(held))


def call_for_bytes(function: str, *arguments: object) -> bytes:
    made = c_void_p()
    call(function, *arguments, byref(made))
    return take_bytes(made)


def take_table(made: c_void_p) -> Table:
    with Handle("table", made.value) as table:
        rows = (
            Row(
                decode(library.rg_table_pass(table, row)),
                decode(library.rg_table_rule(table, row)),
                *(library.rg_table_cell(table, row, column) for column in range(_COLUMNS)),
            )
            for row in range(library.rg_table_row_count(table))
        )
        return Table(tuple(rows), decode(library.rg_table_text(table)))
