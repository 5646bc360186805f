"""Tasks on an executor: what runs there, and how outcomes come back in order."""

import functools
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor
from ctypes import byref, c_void_p
from typing import Protocol, TypeAlias

from regraft._engine import Handle, Log, call_for_bytes

# An outcome is None if the workers that had its task died.
Outcomes: TypeAlias = Generator[bytes | None, None, None]

_MAX_PENDING = 2048
_compiling = threading.Lock()


class Pending(Protocol):
    def result(self) -> bytes | None: ...
    def cancel(self) -> object: ...


@functools.lru_cache(maxsize=4)
def _worker(config: bytes) -> Handle:
    log, made = Log(), c_void_p()
    if status := log.attempt("worker_new", config, len(config), byref(made)):
        log.check(status)  # the sender has given the warnings
    return Handle("worker", made.value)


def work(config: bytes, task: bytes) -> bytes:
    """Runs wherever the executor likes. Each process compiles a config once."""
    with _compiling:
        worker = _worker(config)
    return call_for_bytes("worker_run", worker, task, len(task))


def in_order(submit: Callable[[bytes], Pending], tasks: Iterable[bytes]) -> Outcomes:
    """Closing it cancels the tasks that have not begun."""
    pending: deque[Pending] = deque()
    try:
        for task in tasks:
            pending.append(submit(task))
            if len(pending) >= _MAX_PENDING:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def on_executor(executor: Executor, config: bytes, tasks: Iterable[bytes]) -> Outcomes:
    return in_order(lambda task: executor.submit(work, config, task), tasks)
