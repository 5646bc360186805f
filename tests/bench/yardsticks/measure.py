"""Running a process, and what the measurements come to."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Setup:
    regraft: Path
    shared: Path
    work: Path
    full: Path
    repeat: int


@dataclass
class Verdict:
    yardstick: str
    target: float
    measured: float


@dataclass
class Section:
    """A table of cases, the verdicts drawn from it, and for the plot each case's time over its peer's."""

    title: str
    head: list[str]
    rows: list[list[str]] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    ratios: dict[str, float] = field(default_factory=dict)


def output_of(*command, stream="stdout", **options):
    """A failure, which includes a wrong result, ends the benchmark."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return getattr(done, stream)


def cpu_of(*command):
    child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{child.args} failed")
    return usage.ru_utime + usage.ru_stime


def least_cpu(commands, repeat, written):
    """The commands take turns, so that a busy moment hits all alike. Each starts without the file that they write."""
    best = [float("inf")] * len(commands)
    for _ in range(repeat):
        for i, command in enumerate(commands):
            written.unlink(missing_ok=True)
            best[i] = min(best[i], cpu_of(*command))
    return best


def instructions_of(setup, *arguments):
    counter = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={setup.work / 'callgrind'}"]
    return int(re.search(r"Collected : (\d+)", output_of(*counter, setup.regraft, *arguments, stream="stderr"))[1])


def heap_megabytes_of(*command):
    """The peak of what was allocated, as glibc's libmemusage sees it."""
    text = output_of(*command, stream="stderr", env=os.environ | {"LD_PRELOAD": "libmemusage.so"})
    return int(re.search(r"heap peak: (\d+)", text)[1]) / 1e6
