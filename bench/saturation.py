"""Equality saturation beside egglog: the same rules on the same terms, until nothing is left to add.

Both must end with as many e-nodes, and extract a term of the same size.
`$REGRAFT_EGGLOG_PYTHON` is a Python with egglog.
"""

import json
import os
import random
import re
import sys
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path

from bench.measure import Failure, Setup, in_turns, run

ARITIES = {"Add": 2, "Mul": 2, "Sub": 2, "Neg": 1, "Zero": 0}

# Only saturating and extracting are timed, and the memory of Python and the import is taken off.
PEER = """
import re, resource, sys, time
from egglog.bindings import EGraph
idle = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
graph = EGraph(num_threads=1)
*setup, saturate, extract = graph.parse_program(open(sys.argv[1]).read())
graph.run_program(*setup)
start = time.process_time()
_, best = graph.run_program(saturate, extract)
seconds, kilobytes = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - idle
nodes = sum(size for _, size in graph.parse_and_run_program("(print-size)")[0].sizes)
print(seconds, kilobytes / 1024, nodes, best.termdag.to_string(best.term).count("("))
"""


def commutes(op: str) -> list[str]:
    return [f"{op}(a, b) => {op}(b, a)"]


def associates(op: str) -> list[str]:
    return [f"{op}({op}(a, b), c) => {op}(a, {op}(b, c))"]


def both_ways(left: str, right: str) -> list[str]:
    return [f"{left} => {right}", f"{right} => {left}"]


def chain(op: str, terms: list[str]) -> str:
    return reduce(lambda left, right: f"{op}({left}, {right})", terms)


def leaves(count: int) -> list[str]:
    return [f"x{i}" for i in range(count)]


def multiplied_out(count: int) -> str:
    return chain("Add", [f"Mul({a}, {b})" for a in ("p", "q") for b in leaves(count)])


def random_tree(count: int) -> str:
    choose = random.Random(count)
    terms = [f"x{choose.randrange(500)}" for _ in range(count)]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        joined = [choose.choice(["Add({}, {})", "Sub({}, {})", "Mul({}, Neg({}))"]).format(*pair) for pair in pairs]
        terms = joined + terms[2 * len(joined) :]
    return terms[0]


SUMS = commutes("Add") + associates("Add")
RING = SUMS + commutes("Mul") + associates("Mul") + both_ways("Mul(a, Add(b, c))", "Add(Mul(a, b), Mul(a, c))")
SIGNS = [
    *commutes("Add"),
    *commutes("Mul"),
    *both_ways("Sub(a, b)", "Add(a, Neg(b))"),
    *both_ways("Neg(Sub(a, b))", "Sub(b, a)"),
    *both_ways("Mul(a, Neg(b))", "Neg(Mul(a, b))"),
    "Neg(Neg(a)) => a",
    "Sub(a, a) => Zero",
    "Add(a, Zero) => a",
]
# The rules, the term of a size, and the full and the quick size.
WORKLOADS: dict[str, tuple[list[str], Callable[[int], str], int, int]] = {
    "a sum in any order": (SUMS, lambda n: chain("Add", leaves(n)), 11, 7),
    "a product in any grouping": (
        both_ways("Mul(Mul(a, b), c)", "Mul(a, Mul(b, c))"),
        lambda n: chain("Mul", leaves(n)),
        70,
        20,
    ),
    "a polynomial": (RING, multiplied_out, 5, 3),
    "signs in a large term": (SIGNS, random_tree, 30000, 1000),
}


def for_egglog(rules: list[str], term: str) -> str:
    def lisp(text: str) -> str:
        return re.sub(r"(\w+)\(", r"(\1 ", text).replace(",", "").replace("Zero", "(Zero)").replace(" =>", "")

    start = re.sub(r"\b[a-z]\w*", r'(Leaf "\g<0>")', lisp(term))
    operators = " ".join(f"({op}{' Term' * arity})" for op, arity in ARITIES.items())
    lines = [f"(datatype Term (Leaf String :cost 0) {operators})", *(f"(rewrite {lisp(rule)})" for rule in rules)]
    return "\n".join([*lines, f"(let $term {start})", "(run 1000)", "(extract $term)"])


def write_files(folder: Path, rules: list[str], term: str) -> None:
    (folder / "my.rules").write_text("".join(f"rule r{i}: {rule}\n" for i, rule in enumerate(rules)))
    (folder / "in.graph").write_text(term)
    (folder / "in.egg").write_text(for_egglog(rules, term))


def beside_egglog(setup: Setup) -> None:
    python, work, report = os.environ.get("REGRAFT_EGGLOG_PYTHON", sys.executable), setup.work, setup.report
    if run(python, "-c", "import egglog", check=False).status:
        raise Failure(f"{python} has no egglog; set REGRAFT_EGGLOG_PYTHON")
    report.table("Saturation", "Case", "E-nodes", "regraft, s", "egglog, s", "Ratio", "regraft, MB", "egglog, MB")
    ratios = []
    for name in setup.chosen(WORKLOADS):
        rules, make, full, quick = WORKLOADS[name]
        write_files(work, rules, make(setup.size(full, quick)))
        words = ["run", "-r", work / "my.rules", work / "in.graph", "--order", "saturate", "--cost", "tree"]
        words += ["--max-nodes", 10**7, "--to", "term", "--report", work / "report.json"]
        # Without `memory`, the peer would start from the peak of this process.
        peer = partial(run, python, "-c", PEER, work / "in.egg", memory=True)
        jobs = [partial(setup.run, *words, memory=True), peer]
        ours, theirs = in_turns(jobs, setup.size(3, 1))
        seconds, megabytes, nodes, size = map(float, theirs.stdout.split())
        found = json.loads((work / "report.json").read_text())["files"][0]["saturation"]
        report.check(found["saturated"] and found["e_nodes"] == nodes, f"{name}: {found}, but egglog has {nodes:.0f}")
        report.check(len(re.findall(r"\w+", ours.stdout)) == size, f"{name}: egglog's best term has size {size:.0f}")
        report.check(setup.quick or ours.cpu <= seconds, f"{name}: egglog is faster")
        ratios.append(ours.cpu / seconds)
        report.row(name, found["e_nodes"], ours.cpu, seconds, ratios[-1], ours.megabytes, megabytes)
    report.summary("regraft over egglog", ratios, plotted=True)
