"""Generated graphs beside MLIR, how the cost grows, and what watching costs."""

import sys
from itertools import product
from statistics import geometric_mean
from typing import NamedTuple

from yardsticks.measure import Section, Verdict, least_cpu, output_of

SHAPES, FEW, MANY, LARGE, HUGE = ["dag", "chain"], 20, 1000, 100_000, 1_000_000


class Run(NamedTuple):
    cpu: float
    rewriting: float
    megabytes: float


def runs_of(setup, *options):
    """By engine, shape, rules and nodes."""
    script = [sys.executable, setup.shared / "scale/run.py", "--regraft", setup.regraft, "--seconds", 120]
    runs = {}
    for line in output_of(*script, *options).splitlines()[1:-1]:
        shape, rules, nodes, _, _, engine, *figures, _ = line.split()
        runs[engine, shape, int(rules), int(nodes)] = Run(*map(float, figures))
    return runs


def worst_growth(runs, figure, pairs):
    return max(
        getattr(runs["regraft", *big], figure) / getattr(runs["regraft", *small], figure) for big, small in pairs
    )


def beside_mlir(setup):
    section = Section("Graphs", ["Shape", "Rules", "Nodes", "MLIR", "regraft", "Ratio", "MLIR, MB", "regraft, MB"])
    runs, memory = runs_of(setup, "--peers", "mlir"), []
    for engine, shape, rules, nodes in runs:
        theirs, ours = runs["mlir", shape, rules, nodes], runs["regraft", shape, rules, nodes]
        if engine == "regraft":
            ratio = section.ratios[f"{shape}, {rules} rules, {nodes:,}"] = ours.cpu / theirs.cpu
            memory += [ours.megabytes / theirs.megabytes] * (nodes == HUGE)
            figures = [f"{theirs.cpu:.2f}", f"{ours.cpu:.3f}", f"{ratio:.2f}"]
            sizes = [f"{theirs.megabytes:.0f}", f"{ours.megabytes:.0f}"]
            section.rows.append([shape, f"{rules:,}", f"{nodes:,}", *figures, *sizes])
    section.verdicts = [
        Verdict("Graphs, CPU over MLIR's (geometric mean)", 0.10, geometric_mean(section.ratios.values())),
        Verdict("A million nodes, memory over MLIR's (worst)", 1 / 3, max(memory)),
    ]
    return section


def growth(setup):
    section = Section("Growth", ["Order", "Shape", "Rules", "Nodes", "CPU", "Rewriting", "MB"])
    alone = ["--peers", "--repeat", setup.repeat, "--nodes"]
    node_first = runs_of(setup, *alone, LARGE, HUGE)
    rule_first = runs_of(setup, *alone, HUGE, "--order", "rule-first")
    for order, runs in [("node-first", node_first), ("rule-first", rule_first)]:
        for (_, shape, rules, nodes), run in runs.items():
            figures = [f"{run.cpu:.3f}", f"{run.rewriting:.3f}", f"{run.megabytes:.0f}"]
            section.rows.append([order, shape, f"{rules:,}", f"{nodes:,}", *figures])
    rules = [((shape, MANY, HUGE), (shape, FEW, HUGE)) for shape in SHAPES]
    nodes = [((*case, HUGE), (*case, LARGE)) for case in product(SHAPES, [FEW, MANY])]
    section.verdicts = [
        Verdict("1,000 rules over 20, rewriting node-first (worst)", 1.3, worst_growth(node_first, "rewriting", rules)),
        Verdict("1,000 rules over 20, rewriting rule-first (worst)", 3, worst_growth(rule_first, "rewriting", rules)),
        Verdict("A million nodes over 100,000, CPU (worst)", 12, worst_growth(node_first, "cpu", nodes)),
        Verdict("A million nodes over 100,000, memory (worst)", 12, worst_growth(node_first, "megabytes", nodes)),
    ]
    return section


def watched(setup):
    section = Section("Observers", ["Input", "Plain", "With --status", "Ratio"])
    written, cases = setup.work / "out.graph", {}
    for shape, order in product(SHAPES, ["node-first", "rule-first"]):
        folder = setup.work / shape
        folder.mkdir(exist_ok=True)
        generate = [sys.executable, setup.shared / "scale/generate.py", folder, "--engines", "regraft"]
        output_of(*generate, "--shape", shape, "--nodes", LARGE, "--rules", MANY)
        cases[f"{shape}, {order}"] = ["-r", folder / "work.rules", folder / "work.graph", "--order", order], written
    for name in ["bert", "resnet50"]:
        cases[name] = [setup.shared / f"onnx/models/{name}.onnx"], written.with_suffix(".onnx")
    ratios = []
    for name, (arguments, output) in cases.items():
        command = [setup.regraft, "run", *arguments, "-o", output]
        plain, status = least_cpu([command, [*command, "--status"]], 3 * setup.repeat, output)
        ratios.append(status / plain)
        section.rows.append([name, f"{plain:.3f}", f"{status:.3f}", f"{status / plain:.2f}"])
    section.verdicts = [Verdict("`--status`, CPU over a plain run's (worst)", 1.25, max(ratios))]
    return section
