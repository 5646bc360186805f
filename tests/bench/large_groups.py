"""CPU time of fusing, scheduling and counting graphs of growing size, in shapes that tempt each to be quadratic."""

import argparse
import random
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path


def chain(size: int) -> Iterator[str]:
    """One group."""
    yield from (f"Tanh(v{i})" for i in range(size))


def blocks(size: int) -> Iterator[str]:
    """As many groups as there can be."""
    yield from (f"{('Neg', 'Exp', 'Softmax')[i % 3]}(v{i})" for i in range(size))


def mirror(size: int) -> Iterator[str]:
    """The second half reads the first backwards, as gradients do."""
    for i in range(size):
        yield f"Softmax(v{i})" if i % 2 else f"Tanh(v{i})" if i < size // 2 else f"Mul(v{i}, v{size - i - 1})"


def fan(size: int) -> Iterator[str]:
    """One value that all read, and a long sum of them."""
    half = size // 2
    yield "Tanh(v0)"
    yield from ("Softmax(v1)" if i % 2 else "Exp(v1)" for i in range(half))
    yield from (f"Add(v{half + 1 + i}, v{2 + i})" for i in range(half))


def tangle(size: int) -> Iterator[str]:
    """Each node reads a recent value and any other."""
    rng = random.Random(0)
    for i in range(size):
        yield f"{rng.choice(('Add', 'Mul', 'MatMul'))}(v{max(i - rng.randrange(8), 0)}, v{rng.randrange(i + 1)})"


SHAPES: list[Callable[[int], Iterator[str]]] = [chain, blocks, mirror, fan, tangle]


def graph_text(terms: list[str]) -> str:
    read = {word for term in terms for word in term[term.index("(") + 1 : -1].split(", ")}
    names = [f"v{i + 1}" for i in range(len(terms))]
    body = "\n".join(f"{name} = {term}" for name, term in zip(names, terms, strict=True))
    outputs = ", ".join(name for name in names if name not in read)
    return f"use onnx 18\ngraph main(v0: f32[N, 8, 8]) {{\n{body}\nreturn {outputs}\n}}\n"


def seconds(*command: str | Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regraft", type=Path)
    parser.add_argument("--nodes", type=int, nargs="+", default=[10_000, 100_000])
    args = parser.parse_args()
    print(f"{'shape':8}{'nodes':>8}{'fuse':>8}{'schedule':>10}{'stats':>8}")
    with tempfile.TemporaryDirectory() as folder:
        text, model, fused = (Path(folder, name) for name in ("in.graph", "in.onnx", "fused.onnx"))
        for shape in SHAPES:
            for size in args.nodes:
                text.write_text(graph_text(list(shape(size))))
                seconds(args.regraft, "show", text, "-o", model)
                run = (args.regraft, "run", "-r", "compile", model, "-o", fused, "--pipeline")
                schedule, fuse = seconds(*run, "scheduling"), seconds(*run, "gather")
                stats = seconds(args.regraft, "show", fused, "--stats", "--dim", "N=1")
                print(f"{shape.__name__:8}{size:8}{fuse:8.2f}{schedule:10.2f}{stats:8.2f}", flush=True)


if __name__ == "__main__":
    main()
