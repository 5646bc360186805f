"""Generated graphs beside MLIR, how the cost grows, and what watching costs."""

import json
import sys
from itertools import product
from statistics import geometric_mean
from typing import NamedTuple

from yardsticks.measure import Section, Verdict, cpu_of, least_cpu, output_of

SHAPES, FEW, MANY, LARGE, HUGE = ["dag", "chain"], 20, 1000, 100_000, 1_000_000
ORDERS = NODE_FIRST, RULE_FIRST = "node-first", "rule-first"


class Run(NamedTuple):
    cpu: float
    rewriting: float
    megabytes: float


def beside_mlir(setup):
    section = Section("Graphs", ["Shape", "Rules", "Nodes", "MLIR", "regraft", "Ratio", "MLIR, MB", "regraft, MB"])
    script = [sys.executable, setup.shared / "scale/run.py", "--regraft", setup.regraft, "--seconds", 120]
    lines, memory = [line.split() for line in output_of(*script, "--peers", "mlir").splitlines()[1:-1]], []
    for pair in zip(lines[::2], lines[1::2], strict=True):
        shape, rules, nodes = pair[0][0], int(pair[0][1]), int(pair[0][2])
        theirs, ours = (Run(*map(float, line[6:9])) for line in pair)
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


def generated(setup, shape, rules, nodes):
    """A folder with the rules, the graph, and the counts that a run must report."""
    folder = setup.work / f"{shape}-{rules}-{nodes}"
    if not folder.exists():
        folder.mkdir()
        script = [sys.executable, setup.shared / "scale/generate.py", folder, "--engines", "regraft"]
        (folder / "counts").write_text(output_of(*script, "--shape", shape, "--nodes", nodes, "--rules", rules))
    return folder


def arguments_for(folder, order):
    return ["-r", folder / "work.rules", folder / "work.graph", "--order", order, "--max-rewrites", 0]


def run_once(setup, folder, order):
    peak, report, written = (setup.work / name for name in ["peak", "report.json", "out.graph"])
    written.unlink(missing_ok=True)
    command = [setup.regraft, "run", *arguments_for(folder, order), "-o", written, "--report", report]
    cpu = cpu_of("time", "-f", "%M", "-o", peak, *command)
    [entry] = json.loads(report.read_text())["files"]
    if not json.loads((folder / "counts").read_text()).items() <= entry.items():
        sys.exit(f"wrong counts for {folder.name}, {order}")
    return Run(cpu, entry["seconds"]["rewrite"], int(peak.read_text()) / 1024)


def growth(setup):
    """The cases take turns, since a machine's speed drifts by more than what is looked for here."""
    section = Section("Growth", ["Order", "Shape", "Rules", "Nodes", "CPU", "Rewriting", "MB"])
    cases = [
        *product([NODE_FIRST], SHAPES, [FEW, MANY], [LARGE, HUGE]),
        *product([RULE_FIRST], SHAPES, [FEW, MANY], [HUGE]),
    ]
    rounds = [[run_once(setup, generated(setup, *case), order) for order, *case in cases] for _ in range(setup.repeat)]
    best = {case: Run(*map(min, zip(*runs, strict=True))) for case, *runs in zip(cases, *rounds, strict=True)}
    for (order, shape, rules, nodes), run in best.items():
        figures = [f"{run.cpu:.3f}", f"{run.rewriting:.3f}", f"{run.megabytes:.0f}"]
        section.rows.append([order, shape, f"{rules:,}", f"{nodes:,}", *figures])
    for order, target in [(NODE_FIRST, 1.3), (RULE_FIRST, 3)]:
        ratios = [
            best[order, shape, MANY, HUGE].rewriting / best[order, shape, FEW, HUGE].rewriting for shape in SHAPES
        ]
        section.verdicts.append(Verdict(f"1,000 rules over 20, rewriting {order} (worst)", target, max(ratios)))
    pairs = [(best[NODE_FIRST, *case, HUGE], best[NODE_FIRST, *case, LARGE]) for case in product(SHAPES, [FEW, MANY])]
    section.verdicts += [
        Verdict("A million nodes over 100,000, CPU (worst)", 12, max(a.cpu / b.cpu for a, b in pairs)),
        Verdict("A million nodes over 100,000, memory (worst)", 12, max(a.megabytes / b.megabytes for a, b in pairs)),
    ]
    return section


def watched(setup):
    section = Section("Observers", ["Input", "Plain", "With `--status`", "Ratio"])
    cases = {
        f"{shape}, {order}": (arguments_for(generated(setup, shape, MANY, LARGE), order), setup.work / "out.graph")
        for shape, order in product(SHAPES, ORDERS)
    }
    for name in ["bert", "resnet50"]:
        cases[name] = [setup.shared / f"onnx/models/{name}.onnx"], setup.work / "out.onnx"
    ratios = []
    for name, (arguments, output) in cases.items():
        command = [setup.regraft, "run", *arguments, "-o", output]
        plain, status = least_cpu([command, [*command, "--status"]], 4 * setup.repeat, output)
        ratios.append(status / plain)
        section.rows.append([name, f"{plain:.3f}", f"{status:.3f}", f"{status / plain:.2f}"])
    section.verdicts = [Verdict("`--status`, CPU over a plain run's (worst)", 1.25, max(ratios))]
    return section
