"""The limits of docs/limits.md whose edge takes gigabytes, or too long for the tests. Each run has a cap on CPU time
and on address space. Large files are sparse.

Exit status: 1 if what is at a limit is refused, or what is past it is not.
"""

import argparse
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

GIB = 1 << 30
SECONDS, BYTES = 120, 12 * GIB
NOTHING = "rule a: Never(x) => x"

Maker = Callable[[Path, int], str]  # writes a graph of a size, and returns the rules


def long_text(path: Path, size: int) -> str:
    """The zeros are no text, so that the reader stops at once, with another error, if it takes the size."""
    with path.open("wb") as file:
        file.write(b"F(x)\n" * 1000)
        file.truncate(size)
    return NOTHING


def one_constant(path: Path, size: int) -> str:
    path.write_text(f"F(k=size(tensor(u8[{size}], 0)))")
    return NOTHING


def operators(path: Path, count: int) -> str:
    path.write_text("\n".join(f"F{i}" for i in range(count)))
    return NOTHING


def inlined_nodes(path: Path, calls: int) -> str:
    """Of a function of 2,048 nodes."""
    main, function = "d::F(" * calls + "x" + ")" * calls, "Sin(" * 2048 + "a" + ")" * 2048
    path.write_text(f"use onnx graph g(x) {{ return {main} }} graph d::F(a) {{ return {function} }}")
    return "pipeline default { inline_functions }"


def steps(path: Path, side: int) -> str:
    path.write_text("F(x)")
    return f"rule a: F(x) => x if [a for r in [range({side})] for a in r for b in r if false] == []"


# A size that is taken, one that is not, and what the message then says.
EDGES: dict[str, tuple[Maker, int, int, str]] = {
    "a text file": (long_text, 4 * GIB - 2, 4 * GIB - 1, "4 GiB"),
    "a constant": (one_constant, GIB, GIB + 1, "at most 1073741824 bytes"),
    "operators": (operators, 65527, 65528, "operators"),
    "inlined nodes": (inlined_nodes, 2040, 2056, "more than 4194304 nodes"),
    "steps": (steps, 5700, 5800, "33554432 steps"),
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))


def attempt(program: Path, make: Maker, size: int) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "my.rules").write_text(make(folder / "in.graph", size))
        command = [str(program), "run", "-q", "-r", "my.rules", "in.graph"]
        return subprocess.run(
            command, cwd=folder, preexec_fn=cap, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regraft", type=Path)
    program = parser.parse_args().regraft.resolve()
    failures = 0
    for name, (make, within, past, message) in EDGES.items():
        for size in (within, past):
            done = attempt(program, make, size)
            if size == past:
                is_right = done.returncode in (0, 1) and message in done.stderr
            else:
                is_right = done.returncode == (1 if make is long_text else 0) and message not in done.stderr
            failures += not is_right
            said = done.stderr.partition("\n")[0][:100]
            print(f"{'ok' if is_right else 'WRONG':5} {name}, {size}: exit {done.returncode} {said}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
