"""The other end of runtime.c, which holds this text and starts it. It needs only NumPy and ONNX Runtime.

A request is the name of a method of `Server`, and then its arguments. An answer is an error text, and if that is empty
the result.
"""

import importlib
import itertools
import math
import os
import signal
import struct
import sys
import time
import zipfile
from typing import Any, BinaryIO

NUMBER = struct.Struct("=Q")
# By ONNX's numbers.
DTYPES = ["", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "object", "bool", "float16", "float64"]
DTYPES += ["uint32", "uint64"]
STRING = DTYPES.index("object")
TENSOR, SEQUENCE, NOTHING = 1, 2, 3  # DatumKind
SHORTEST_TIMING = 0.005  # a model that takes fewer seconds is run several times


def module(name: str) -> Any:
    return importlib.import_module(name)


def pack_text(text: str | bytes) -> bytes:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return NUMBER.pack(len(data)) + data


def pack_tensor(name: str, value: Any) -> list[bytes]:
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    array = module("numpy").asarray(value)
    if array.dtype.kind in "OSU":
        dtype, elements = STRING, [pack_text(item) for item in array.flat]
    elif array.dtype.name in DTYPES:
        dtype, elements = DTYPES.index(array.dtype.name), [array.astype(array.dtype.name, copy=False).tobytes()]
    else:
        raise TypeError(f"`{name}` is of {array.dtype}, which is not supported")
    return [*map(NUMBER.pack, (dtype, array.ndim, *array.shape)), *elements]


def pack_values(values: dict[str, Any]) -> list[bytes]:
    parts = [NUMBER.pack(len(values))]
    for name, value in values.items():
        kind, items = TENSOR, [value]
        if value is None:
            kind, items = NOTHING, []
        elif isinstance(value, list):
            kind, items = SEQUENCE, value
        parts += [pack_text(name), NUMBER.pack(kind), NUMBER.pack(len(items))]
        parts += [part for item in items for part in pack_tensor(name, item)]
    return parts


class Requests:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream

    def read(self, size: int) -> bytes:
        data = self.stream.read(size)
        if len(data) < size:
            sys.exit(0)
        return data

    def number(self) -> int:
        return int(NUMBER.unpack(self.read(NUMBER.size))[0])

    def text(self) -> str:
        return self.read(self.number()).decode(errors="surrogateescape")

    def tensor(self) -> Any:
        numpy = module("numpy")
        dtype = numpy.dtype(DTYPES[self.number()])
        shape = [self.number() for _ in range(self.number())]
        if dtype.kind == "O":
            return numpy.array([self.text() for _ in range(math.prod(shape))], dtype).reshape(shape)
        return numpy.frombuffer(self.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


class Server:
    """Each request reads all its arguments before it can fail."""

    def __init__(self, requests: Requests) -> None:
        self.requests = requests
        self.threads = 0
        self.seeds = itertools.count(1 << 16, 1 << 16)
        self.feeds: list[dict[str, Any]] = []
        self.sessions: dict[str, Any] = {}

    def start(self) -> list[bytes]:
        """The release of ONNX Runtime, or an empty text."""
        self.threads = self.requests.number()
        try:
            return [pack_text(module("onnxruntime").__version__)]
        except ImportError:
            return [pack_text("")]

    def read(self) -> list[bytes]:
        path = self.requests.text()
        with open(path, "rb") as file:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is no .npz file")
        with module("numpy").load(path, allow_pickle=False) as arrays:
            return pack_values(dict(arrays))

    def feed(self) -> list[bytes]:
        self.feeds.append({self.requests.text(): self.requests.tensor() for _ in range(self.requests.number())})
        return []

    def run(self) -> list[bytes]:
        path, feed = self.requests.text(), self.feeds[self.requests.number()]
        session = self._session(path)
        names = [output.name for output in session.get_outputs()]
        return pack_values(dict(zip(names, session.run(None, self._inputs(session, feed)), strict=True)))

    def time(self) -> list[bytes]:
        """The nanoseconds that all the feeds take together."""
        session = self._session(self.requests.text())
        feeds = [self._inputs(session, feed) for feed in self.feeds]
        start, elapsed, count = time.perf_counter(), 0.0, 0
        while elapsed < SHORTEST_TIMING:
            for feed in feeds:
                session.run(None, feed)
            elapsed, count = time.perf_counter() - start, count + 1
        return [NUMBER.pack(math.ceil(elapsed / count * 1e9))]

    def unload(self) -> list[bytes]:
        self.sessions.pop(self.requests.text(), None)
        return []

    def _session(self, path: str) -> Any:
        if path not in self.sessions:
            runtime = module("onnxruntime")
            runtime.set_default_logger_severity(4)
            runtime.set_seed(next(self.seeds))  # or a random model that is loaded again would seem not to be one
            options = runtime.SessionOptions()
            options.log_severity_level = 4
            options.intra_op_num_threads = self.threads
            # Or the idle threads of one session would take the cores from the next.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            options.add_session_config_entry("session.load_model_format", "ONNX")
            self.sessions[path] = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return self.sessions[path]

    @staticmethod
    def _inputs(session: Any, feed: dict[str, Any]) -> dict[str, Any]:
        names = {port.name for port in (*session.get_inputs(), *session.get_overridable_initializers())}
        return {name: value for name, value in feed.items() if name in names}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a library prints is no answer
    requests = Requests(sys.stdin.buffer)
    server = Server(requests)
    while True:
        method = getattr(server, requests.text())
        try:
            parts = [pack_text(""), *method()]
        except Exception as error:
            said = getattr(error, "strerror", None) or " ".join(str(error).split())
            parts = [pack_text(said or type(error).__name__)]
        answers.writelines(parts)
        answers.flush()


if __name__ == "__main__":
    main()
