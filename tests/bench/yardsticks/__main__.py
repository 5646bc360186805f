"""Prints the tables of docs/performance.md, and draws its plot."""

import argparse
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

from yardsticks import graphs, models, terms
from yardsticks.measure import Setup

PARTS = {
    "terms": terms.beside_maude,
    "graphs": graphs.beside_mlir,
    "growth": graphs.growth,
    "models": models.beside_optimisers,
    "full": models.full_size,
    "start-up": models.start_up,
    "observers": graphs.watched,
}


def table(head, rows):
    rule = ["---"] + ["--:"] * (len(head) - 1)
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *rows])


def verdict_row(verdict):
    measured = f"{verdict.measured:.3g}"
    return [
        verdict.yardstick,
        f"{verdict.target:.3g}",
        measured,
        "met" if verdict.measured <= verdict.target else "missed",
    ]


def plot(sections, path):
    """A dot for each case, at how many times as fast as its peer regraft is."""
    figure = Figure(figsize=(8, 0.55 * len(sections) + 1), layout="constrained")
    axes = figure.subplots()
    for row, section in enumerate(sections):
        speeds = [1 / ratio for ratio in section.ratios.values()]
        axes.scatter(speeds, [row] * len(speeds), alpha=0.6)
    axes.axvline(1, color="grey")
    axes.set_xscale("log")
    axes.set_xticks([1, 2, 3, 5, 10, 20, 50], ["1", "2", "3", "5", "10", "20", "50"])
    axes.set_yticks(range(len(sections)), [section.title for section in sections])
    axes.set(ylim=(len(sections) - 0.5, -0.5), xlabel="times as fast as the fastest peer; a dot for each case")
    axes.grid(axis="x", alpha=0.3)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--regraft", type=Path, required=True)
    parser.add_argument("--shared", type=Path, required=True, help="the yardsticks")
    parser.add_argument("--full", type=Path, required=True, help="the full-size models")
    parser.add_argument("--plot", type=Path, required=True)
    parser.add_argument("--repeat", type=int, default=5, help="short runs count as the fastest of this many")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    sections = []
    with tempfile.TemporaryDirectory() as work:
        setup = Setup(args.regraft.resolve(), args.shared.resolve(), Path(work), args.full.resolve(), args.repeat)
        for part in args.parts or PARTS:
            print(f"measuring {part}", file=sys.stderr)
            sections.append(section := PARTS[part](setup))
            if section.rows:
                print(f"{section.title}\n\n{table(section.head, section.rows)}", flush=True)
    verdicts = [verdict_row(verdict) for section in sections for verdict in section.verdicts]
    print(table(["Yardstick", "At most", "Measured", ""], verdicts), end="")
    if compared := [section for section in sections if section.ratios]:
        plot(compared, args.plot)
        print(f"the plot is {args.plot}", file=sys.stderr)


main()
