"""Markdown tables, printed row by row as they are measured, the checks that failed, and the plot."""

import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

NAME_WIDTH, CELL_WIDTH = 32, 7


def cell_text(cell: object) -> str:
    if isinstance(cell, float) and abs(cell) < 100:
        return f"{cell:#.3g}"
    if isinstance(cell, int | float):
        return f"{cell:,.0f}"
    return str(cell)


class Report:
    def __init__(self) -> None:
        self.faults: list[str] = []
        self.ratios: dict[str, list[float]] = {}  # by table: each case's time over its fastest peer's
        self.rows = 0
        self._title = ""
        self._widths: list[int] = []

    def table(self, title: str, *head: str) -> None:
        self._title = title
        self._widths = [NAME_WIDTH, *(max(len(name), CELL_WIDTH) for name in head[1:])]
        print(f"\n## {title}\n")
        self._line(head)
        self._line(["-" * NAME_WIDTH, *("-" * (width - 1) + ":" for width in self._widths[1:])])

    def row(self, *cells: object) -> None:
        self.rows += 1
        self._line([cell_text(cell) for cell in cells])

    def _line(self, cells: Sequence[str]) -> None:
        rest = (cell.rjust(width) for cell, width in zip(cells[1:], self._widths[1:], strict=True))
        print("|", " | ".join([cells[0].ljust(NAME_WIDTH), *rest]), "|", flush=True)

    def summary(self, what: str, ratios: Sequence[float], *, plotted: bool = False) -> None:
        if not ratios:
            return
        print(f"\n{what}: geometric mean {geometric_mean(ratios):.3f}, worst {max(ratios):.3f}.", flush=True)
        if plotted:
            self.ratios[self._title] = list(ratios)

    def note(self, text: str) -> None:
        """For what is no fault of regraft's, such as a peer's wrong result. It stays out of the tables."""
        print(f"note: {text}", file=sys.stderr)

    def check(self, holds: bool, fault: str) -> None:
        if not holds:
            self.faults.append(fault)

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(8, 0.55 * len(self.ratios) + 1), layout="constrained")
        axes = figure.subplots()
        for row, ratios in enumerate(self.ratios.values()):
            axes.scatter([1 / ratio for ratio in ratios], [row] * len(ratios), alpha=0.6)
        axes.axvline(1, color="grey")
        axes.set_xscale("log")
        axes.set_xticks([1, 2, 3, 5, 10, 20, 50], ["1", "2", "3", "5", "10", "20", "50"])
        axes.set_yticks(range(len(self.ratios)), list(self.ratios))
        axes.set(ylim=(len(self.ratios) - 0.5, -0.5), xlabel="times as fast as the fastest peer; a dot for each case")
        axes.grid(axis="x", alpha=0.3)
        figure.savefig(path, dpi=110)
