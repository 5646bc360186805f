"""CPU time of fusing, scheduling and counting graphs of growing size, in shapes that tempt each to be quadratic."""

import random
from collections.abc import Callable, Iterator

from bench.measure import Case, Setup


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


def jobs(setup: Setup, shape: Callable[[int], Iterator[str]], size: int) -> list[Case]:
    model, fused = setup.work / "in.onnx", setup.work / "fused.onnx"
    compiling = ["run", "-r", "compile", model, "--pipeline"]
    setup.run("show", "-", "-o", model, stdin=graph_text(list(shape(size))))
    setup.run(*compiling, "gather", "-o", fused)
    return [
        Case(f"{shape.__name__}, fusing", [*compiling, "gather", "-o", "out.onnx"]),
        Case(f"{shape.__name__}, scheduling", [*compiling, "scheduling", "-o", "out.onnx"]),
        Case(f"{shape.__name__}, counting", ["show", fused, "--stats", "--dim", "N=1"]),
    ]


def cases(setup: Setup) -> Iterator[Case]:
    for shape in (mirror, tangle):
        yield from jobs(setup, shape, setup.size(10_000, 500))


def times(setup: Setup) -> None:
    setup.report.table("Groups", "Shape", "Nodes", "Fusing, s", "Scheduling, s", "--stats, s")
    for shape in SHAPES:
        for size in setup.size([10_000, 100_000], [500]):
            setup.report.row(shape.__name__, size, *(setup.run(*job.arguments).cpu for job in jobs(setup, shape, size)))
