"""Tasks on a Dask cluster, and the command through which `regraft run --dask` reaches one."""

import contextlib
import itertools
import os
import signal
import struct
import sys
import uuid
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from regraft._errors import Error
from regraft._workers import Outcomes, in_order, work

_SIZE = struct.Struct("=Q")


def _distributed() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise Error("error: Dask is not installed\nhelp: install `regraft[dask]`") from error
    return distributed


class _Pending:
    def __init__(self, submit: Callable[[], Any]) -> None:
        self._submit, self._future = submit, submit()

    def result(self) -> bytes | None:
        """Dask blames every task of a worker that dies, so one that it has given up gets a second chance."""
        killed = _distributed().KilledWorker
        with contextlib.suppress(killed):
            return bytes(self._future.result())
        self._future = self._submit()
        with contextlib.suppress(killed):
            return bytes(self._future.result())
        return None

    def cancel(self) -> None:
        self._future.release()


def _on_client(client: Any, config: bytes, tasks: Iterable[bytes]) -> Outcomes:
    # A task, unlike scattered data, can be run again if the workers that held its result die.
    shared = client.submit(bytes, config, key=f"regraft-config-{uuid.uuid4().hex}")
    # Tasks of one name wait in the scheduler, and not behind a large model on some worker.
    keys = zip(itertools.repeat(f"regraft-{uuid.uuid4().hex}"), itertools.count())
    return in_order(lambda task: _Pending(lambda: client.submit(work, shared, task, key=next(keys))), tasks)


def on_dask(cluster: Any, config: bytes, tasks: Iterable[bytes]) -> Outcomes:
    """`cluster` is a client, or what one can be made from."""
    if isinstance(cluster, _distributed().Client):
        yield from _on_client(cluster, config, tasks)
    else:
        with _distributed().Client(cluster, set_as_default=False) as client:
            yield from _on_client(client, config, tasks)


def _read(stream: BinaryIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def _read_size(stream: BinaryIO) -> int:
    return int(_SIZE.unpack(_read(stream, _SIZE.size))[0])


def _bridge(address: str, requests: BinaryIO, answers: BinaryIO) -> None:
    """The other end of src/cli/cluster.c."""
    config, *tasks = (_read(requests, _read_size(requests)) for _ in range(1 + _read_size(requests)))
    with contextlib.closing(on_dask(address, config, tasks)) as outcomes:
        for outcome in outcomes:
            answers.write(_SIZE.pack(len(outcome or b"")) + (outcome or b""))
            answers.flush()


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1].startswith("-") or sys.stdin.isatty():
        sys.exit("error: this is started by `regraft run --dask ADDRESS`")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever Dask prints is no answer
    try:
        _bridge(sys.argv[1], sys.stdin.buffer, answers)
    except EOFError:
        sys.exit(1)
    except Error as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"error: on the cluster: {error}\nhelp: install `regraft[dask]` on every machine")
    except Exception as error:
        sys.exit(f"error: Dask: {error or type(error).__name__}")
