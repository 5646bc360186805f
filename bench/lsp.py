"""The language server: how soon diagnostics follow an edit, and its memory over many edits."""

import json
import re
import subprocess
import time
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from bench.measure import Failure, Setup

MAX_MILLISECONDS, MAX_GROWTH = 50, 1.05
HEADS = {"no dialect": "", "use onnx": "use onnx\n", "importing the set onnx": 'import "onnx.rules"\n'}
UNARY = ["Abs", "Neg", "Relu", "Exp", "Log", "Sqrt", "Tanh", "Sin", "Cos", "Erf"]


def rule_file(head: str, count: int) -> str:
    """Each rule has a comment, a condition and a test."""
    parts = [head]
    for number in range(count):
        a, b, c = (UNARY[number // 10**digit % 10] for digit in range(3))
        parts.append(
            f"\n# Rule {number}.\n"
            f"rule r{number}: Add({a}({b}(x)), Mul({c}(y), const k)) => Sub(x, y) if k == {number} and rank(x) > 1\n"
            f'test "r{number}": Add({a}({b}(x)), Mul({c}(y), 0.5)) => unchanged\n'
        )
    return "".join(parts)


class Server:
    """With one open document."""

    def __init__(self, setup: Setup, text: str) -> None:
        self.process = subprocess.Popen([setup.regraft, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.uri, self.version = (setup.work / "many.rules").as_uri(), 0
        self.send("initialize", {"capabilities": {}}, id=1)
        self.receive()
        document = {"uri": self.uri, "languageId": "regraft", "version": 0, "text": text}
        self.send("textDocument/didOpen", {"textDocument": document})
        if found := self.receive()["params"]["diagnostics"]:
            raise Failure(found[0]["message"])

    def send(self, method: str, params: object, **more: object) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        if not (header := self.process.stdout.readline()):
            raise Failure("the server has ended")
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(int(header.split(b":")[1])))

    def edit(self, line: int, start: int, end: int, text: str) -> tuple[float, int]:
        """The milliseconds until the diagnostics have arrived, and how many there are."""
        self.version += 1
        place = {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}
        document = {"uri": self.uri, "version": self.version}
        began = time.perf_counter()
        self.send(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [{"range": place, "text": text}]}
        )
        found = self.receive()["params"]["diagnostics"]
        return 1000 * (time.perf_counter() - began), len(found)

    def megabytes(self) -> float:
        """The most that has been resident so far."""
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        assert peak
        return int(peak[1]) * 1024 / 1e6


def edits(setup: Setup) -> None:
    """In one rule after another, they make a syntax error, mend it, unbind a variable and mend that."""
    report, count = setup.report, setup.size(10_000, 200)
    head = ["Median, ms", "99%, ms", "Peak MB after a tenth", "After all"]
    report.table(f"Diagnostics after each of {count:,} edits of 1,000 rules", "File", *head)
    for name in setup.chosen(HEADS):
        text = rule_file(HEADS[name], 1000)
        places = [(number, line.index("Sub(x") + 4) for number, line in enumerate(text.splitlines()) if "Sub(x" in line]
        server, times, early = Server(setup, text), [], 0.0
        with server.process:
            for number in range(count):
                line, column = places[number // 4 * 7 % len(places)]
                milliseconds, found = server.edit(line, column, column + 1, "=xzx"[number % 4])
                if found != 1 - number % 2:
                    raise Failure(f"{name}: {found} diagnostics after edit {number}")
                times.append(milliseconds)
                if number == count // 10:
                    early = server.megabytes()
            late, slow = server.megabytes(), quantiles(times, n=100)[-1]
        report.row(name, median(times), slow, early, late)
        report.check(setup.quick or slow <= MAX_MILLISECONDS, f"{name}: one edit in 100 takes {slow:.0f} ms")
        report.check(setup.quick or late <= MAX_GROWTH * early, f"{name}: memory grows from {early} to {late} MB")
