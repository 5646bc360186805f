"""Generated graphs: beside MLIR's PDL bytecode, and how the cost follows the number of nodes and of rules."""

import json
from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path

from bench.measure import Case, Failure, Run, Setup, in_turns, run
from bench.random_graphs import SHAPES, generate

RULE_COUNTS = FEW, MANY = 20, 1000
ORDERS = NODE_FIRST, RULE_FIRST = "node-first", "rule-first"
MLIR = [
    *("mlir-opt-16", "--mlir-disable-threading", "--verify-each=0", "--mlir-print-assume-verified"),
    *("--strip-debuginfo", "--test-pdl-bytecode-pass"),
]


@cache
def generated(work: Path, shape: str, rules: int, nodes: int) -> tuple[Path, dict[str, int]]:
    """A folder with the rules and the graph, and the counts that a run must report."""
    folder = work / f"{shape}-{rules}-{nodes}"
    return folder, generate(shape, nodes, rules, folder)


def arguments_for(folder: Path, order: str) -> list[object]:
    inputs = ["-r", folder / "work.rules", folder / "work.graph"]
    return ["run", *inputs, "--order", order, "--max-rewrites", 0, "-o", "out.graph"]


def cases(setup: Setup) -> Iterator[Case]:
    for shape, rules, order in product(SHAPES, setup.size(RULE_COUNTS, (FEW,)), ORDERS):
        folder, _ = generated(setup.work, shape, rules, setup.size(100_000, 2000))
        yield Case(f"{shape}, {rules} rules, {order}", arguments_for(folder, order))


def run_regraft(setup: Setup, order: str, shape: str, rules: int, nodes: int) -> tuple[Run, float]:
    """The run, and the seconds that it spent rewriting."""
    folder, counts = generated(setup.work, shape, rules, nodes)
    done = setup.run(*arguments_for(folder, order), "--report", "report.json", memory=True)
    [entry] = json.loads((setup.work / "out/report.json").read_text())["files"]
    if not counts.items() <= entry.items():
        raise Failure(f"wrong counts for {folder.name}, {order}")
    return done, entry["seconds"]["rewrite"]


def run_mlir(setup: Setup, shape: str, rules: int, nodes: int) -> Run:
    folder, counts = generated(setup.work, shape, rules, nodes)
    output = setup.empty_folder() / "out.mlir"
    done = run(*MLIR, folder / "work.mlir", "-o", output, memory=True)
    with output.open() as lines:
        if sum("llvm." in line and "mlir.constant" not in line for line in lines) != counts["nodes_after"]:
            raise Failure(f"MLIR leaves another number of nodes for {folder.name}")
    return done


def beside_mlir(setup: Setup) -> None:
    report, times, memory = setup.report, [], []
    report.table("Graphs", "Shape", "Rules", "Nodes", "MLIR, s", "regraft, s", "Ratio", "MLIR, MB", "regraft, MB")
    sizes = setup.size([10_000, 100_000, 1_000_000], [2000])
    for shape, rules, nodes in product(SHAPES, RULE_COUNTS, sizes):
        theirs, (ours, _) = run_mlir(setup, shape, rules, nodes), run_regraft(setup, NODE_FIRST, shape, rules, nodes)
        times.append(ours.cpu / theirs.cpu)
        if nodes == sizes[-1]:
            memory.append(ours.megabytes / theirs.megabytes)
        report.row(shape, rules, nodes, theirs.cpu, ours.cpu, times[-1], theirs.megabytes, ours.megabytes)
    report.summary("CPU over MLIR's", times, plotted=True)
    report.summary(f"Memory over MLIR's, at {sizes[-1]:,} nodes", memory)


def scaling(setup: Setup) -> None:
    report, (small, large) = setup.report, setup.size((100_000, 1_000_000), (500, 5000))
    report.table("Scaling", "Order", "Shape", "Rules", "Nodes", "CPU, s", "Rewriting, s", "MB")
    keys = [
        *product([NODE_FIRST], SHAPES, RULE_COUNTS, [small, large]),
        *product([RULE_FIRST], SHAPES, RULE_COUNTS, [large]),
    ]
    rewriting: dict[tuple[str, str, int, int], float] = {}

    def job(key: tuple[str, str, int, int]) -> Run:
        done, seconds = run_regraft(setup, *key)
        rewriting[key] = min(seconds, rewriting.get(key, seconds))
        return done

    best = dict(zip(keys, in_turns([partial(job, key) for key in keys], setup.size(5, 1)), strict=True))
    for key, done in best.items():
        report.row(*key, done.cpu, rewriting[key], done.megabytes)
    for order in ORDERS:
        ratios = [rewriting[order, shape, MANY, large] / rewriting[order, shape, FEW, large] for shape in SHAPES]
        report.summary(f"Rewriting {order}, {MANY:,} rules over {FEW}", ratios)
    pairs = [(best[NODE_FIRST, s, r, large], best[NODE_FIRST, s, r, small]) for s, r in product(SHAPES, RULE_COUNTS)]
    report.summary("CPU at ten times the nodes", [a.cpu / b.cpu for a, b in pairs])
    report.summary("Memory at ten times the nodes", [a.megabytes / b.megabytes for a, b in pairs])
