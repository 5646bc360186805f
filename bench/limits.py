"""The limits of docs/limits.md whose edge takes gigabytes, or too long for the tests. Large files are sparse."""

from collections.abc import Callable
from pathlib import Path

from bench.measure import Setup, limited, run

GIB = 1 << 30
MAX_SECONDS = 120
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
    return "rule a: F0(x) => x"  # an operator that only a rule names would count too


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


def check(setup: Setup) -> None:
    """What is at a limit must be taken, and what is past it refused."""
    setup.report.table("Limits", "Limit", "Size", "Exit status", "CPU, s", "Verdict")
    for name in setup.size(list(EDGES), ["operators"]):
        make, within, past, message = EDGES[name]
        for size in (within, past):
            folder = setup.empty_folder()
            (folder / "my.rules").write_text(make(folder / "in.graph", size))
            command = [*limited(MAX_SECONDS), setup.regraft, "run", "-q", "-r", "my.rules", "in.graph"]
            done = run("sh", "-c", 'exec "$@" >/dev/null', "-", *command, folder=folder, check=False)
            if size == past:
                is_right = done.status in (0, 1) and message in done.stderr
            else:
                is_right = done.status == int(make is long_text) and message not in done.stderr
            setup.report.row(name, size, done.status, done.cpu, "ok" if is_right else "WRONG")
            setup.report.check(is_right, f"{name}, {size}: {done.stderr[:200]}")
