"""Known bits on a graph of a million nodes, each read twice, beside a plain pass that makes the same rewrites.

The plain pass spells out the one idle mask that the graph has. The other finds it from the facts, which it needs of
every value. A run that does nothing shows what reading and writing cost.
"""

import random
from collections.abc import Iterator
from functools import partial

from bench.measure import Case, Setup, in_turns

MAX_RATIO = 2
WINDOW = 50  # how far back a node's second operand may lie

OPERATORS = """
type t = u8 | u16 | u32 | u64
op Add(a: t, b: t) -> t commutative = a + b
op And(a: t, b: t) -> t commutative = bit_and(a, b)
op Or(a: t, b: t) -> t commutative = bit_or(a, b)
op Xor(a: t, b: t) -> t commutative = bit_xor(a, b)
op Shl(a: t, n: t) -> t = if n < bits(t) then shl(a, n) else poison
"""
ANALYSIS = """
analysis zeros(v: t, clear: t): bit_and(v, clear) == 0 {
    case const c              => bit_not(c)
    case And(a, b)            => bit_or(zeros(a), zeros(b))
    case Or(a, b) | Xor(a, b) => bit_and(zeros(a), zeros(b))
    case Add(a, b)            => mask(trailing_zeros(bits(t), bit_not(bit_and(zeros(a), zeros(b)))))
    case Shl(a, const n)      => bit_or(shl(zeros(a), n), mask(n))
    case _                    => 0
}
"""
RULES = {
    "no rules": "pass nothing {}",
    "plain pass": "rule idle: And(x @ Shl(_, const n), const c) if bit_or(mask(n), c) == mask(bits(x)) => x",
    "known bits": ANALYSIS + "rule idle: And(x, const c) if bit_or(zeros(x), c) == mask(bits(x)) => x",
}


def graph(nodes: int) -> str:
    """Of each ten nodes, one is a mask that changes nothing. Only a shift's low bits are ever known."""
    choose, lines, readable = random.Random(1), [], ["v0"]
    for i in range(1, nodes + 1):
        if i % 10 == 7:
            term = f"Shl(v{i - 1}, 8)"
        elif i % 10 == 8:
            term = f"And(v{i - 1}, 0xFFFFFF00)"
        else:
            term = f"{choose.choice(['Add', 'Or', 'Xor'])}(v{i - 1}, {choose.choice(readable[-WINDOW:])})"
            readable.append(f"v{i}")
        lines.append(f"v{i} = {term}\n")
    return f"graph g(v0: u32) {{\n{''.join(lines)}return v{nodes}\n}}\n"


def cases(setup: Setup) -> Iterator[Case]:
    source = setup.work / "in.graph"
    source.write_text(graph(setup.size(1_000_000, 1000)))
    for number, (name, rules) in enumerate(RULES.items()):
        path = setup.work / f"{number}.rules"
        path.write_text(f"{OPERATORS}{rules}\n")
        yield Case(name, ["run", "-r", path, source])


def known_bits(setup: Setup) -> None:
    report = setup.report
    jobs = [partial(setup.run, *case.arguments, memory=True) for case in cases(setup)]
    idle, plain, known = runs = in_turns(jobs, setup.size(5, 1))
    report.table("Analyses", "Run", "CPU, s", "Beyond no rules", "MB", "To a plain pass")
    for name, done in zip(RULES, runs, strict=True):
        report.row(name, done.cpu, done.cpu - idle.cpu, done.megabytes, done.cpu / plain.cpu)
    report.check(known.stdout == plain.stdout, "the two passes give different graphs")
    report.check("And(" in idle.stdout and "And(" not in known.stdout, "an idle mask is left")
    report.check(setup.quick or known.cpu <= MAX_RATIO * plain.cpu, f"known bits cost over {MAX_RATIO} plain passes")
