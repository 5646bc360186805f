"""What every part is given, and the one way to run and time a process."""

import resource
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from bench.report import Report

Size = TypeVar("Size")


class Failure(Exception):
    """Ends a part: a program failed, or there is nothing to measure it by."""


@dataclass
class Setup:
    """The command line's choices. `work` is an empty folder, which is removed after the part."""

    regraft: Path
    work: Path
    models: Path
    report: Report
    quick: bool
    only: list[str] | None
    rec: Path | None
    flags: list[str]
    peers: bool

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    def chosen(self, names: Iterable[str], quick: Iterable[str] | None = None) -> list[str]:
        wanted = self.only or self.size(None, quick)
        return [name for name in names if wanted is None or name in wanted]

    def empty_folder(self, name: str = "out") -> Path:
        """Writing over a file costs more than writing a new one, so each timed run starts with this."""
        folder = self.work / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder

    def run(self, *arguments: object, stdin: str = "", memory: bool = False) -> "Run":
        """Runs regraft in an emptied `work / "out"`, which is where relative paths lead."""
        return run(self.regraft, *arguments, folder=self.empty_folder(), stdin=stdin, memory=memory)


class Case(NamedTuple):
    """Arguments of regraft. Inputs have absolute paths, and outputs go to the current folder or are printed."""

    name: str
    arguments: Sequence[object]


class Run(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # the peak resident size, if it was asked for
    status: int
    stdout: str
    stderr: str


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: object, folder: Path | None = None, stdin: str = "", memory: bool = False, check: bool = True) -> Run:
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile() as peak:
        # A direct child would inherit this process's peak, so GNU time stands in between.
        wrapper = ["time", "-q", "-f", "%M", "-o", peak.name] if memory else []
        cpu, wall = children_cpu(), time.monotonic()
        done = subprocess.run(wrapper + words, cwd=folder, input=stdin.encode(), capture_output=True, check=False)
        cpu, wall = children_cpu() - cpu, time.monotonic() - wall
        megabytes = int(peak.read() or 0) / 1024
    stdout, stderr = (stream.decode(errors="backslashreplace") for stream in (done.stdout, done.stderr))
    if check and done.returncode:
        raise Failure(f"{shlex.join(words)} exited with {done.returncode}:\n{stderr[-2000:]}")
    return Run(cpu, wall, megabytes, done.returncode, stdout, stderr)


def limited(seconds: int, gigabytes: int = 12) -> list[str]:
    """The words to put before a command to cap its CPU time and address space."""
    return ["prlimit", f"--cpu={seconds}", f"--as={gigabytes << 30}", "--core=0"]


def in_turns(jobs: Sequence[Callable[[], Run]], rounds: int) -> list[Run]:
    """The fastest run of each job. They take turns, so that a busy moment hits all alike."""
    turns = [[job() for job in jobs] for _ in range(rounds)]
    return [min(runs) for runs in zip(*turns, strict=True)]
