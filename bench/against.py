"""Two builds side by side: whether they write the same bytes, and the ratio of their CPU times."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from bench.measure import Case, Run, Setup, limited, run

MAX_RATIO = 1.05
MAX_SECONDS = 30  # of one run
SECONDS = 0.6  # of timed runs for a case, before any second look
MIN_PAIRS = 3
SECOND_LOOKS = 6


def run_case(setup: Setup, program: Path, case: Case) -> Run:
    return run(*limited(MAX_SECONDS), program, *case.arguments, folder=setup.empty_folder(), check=False)


def outputs(setup: Setup, program: Path, case: Case) -> dict[str, bytes] | None:
    """A digest of what was printed and of each file, or None if the run fails. Messages are not compared."""
    done = run_case(setup, program, case)
    if done.status:
        return None
    digests = {"standard output": hashlib.sha1(done.stdout.encode()).digest()}
    for path in (setup.work / "out").rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                digests[str(path)] = hashlib.file_digest(file, "sha1").digest()
    return digests


def timed_pairs(setup: Setup, other: Path, case: Case) -> list[tuple[float, float]]:
    """The two take turns to go first."""
    pairs: list[tuple[float, float]] = []
    programs, order = [setup.regraft, other], [0, 1]
    while len(pairs) < setup.size(MIN_PAIRS, 1) or sum(map(sum, pairs)) < setup.size(SECONDS, 0):
        seconds = {side: run_case(setup, programs[side], case).cpu for side in order}
        pairs.append((seconds[0], seconds[1]))
        order.reverse()
    return pairs


def ratio_of(pairs: list[tuple[float, float]]) -> float:
    return median(ours / theirs for ours, theirs in pairs)


def compare(setup: Setup, other: Path, part: str, cases: Iterable[Case]) -> None:
    """A case that looks slower gets more runs, and is rated by all of them. A quick run compares no times."""
    report, ratios = setup.report, []
    report.table(f"Against {other}: {part}", "Case", "Output", "This, ms", "Other, ms", "Pairs", "Ratio")
    for case in cases:
        ours, theirs = (outputs(setup, program, case) for program in (setup.regraft, other))
        if ours is None or theirs is None:
            report.row(case.name, "FAILS", "", "", "", "")
            report.check(ours is not None, f"{part}, {case.name}: {setup.regraft} fails")
            report.check(theirs is not None, f"{part}, {case.name}: {other} fails")
            continue
        pairs = timed_pairs(setup, other, case)
        for _ in range(setup.size(SECOND_LOOKS, 0)):
            if ratio_of(pairs) > MAX_RATIO:
                pairs += timed_pairs(setup, other, case)
        ratios.append(ratio := ratio_of(pairs))
        times = [1000 * median(side) for side in zip(*pairs, strict=True)]
        report.row(case.name, "same" if ours == theirs else "DIFFERS", *times, len(pairs), ratio)
        report.check(ours == theirs, f"{part}, {case.name}: the outputs differ")
        report.check(setup.quick or ratio <= MAX_RATIO, f"{part}, {case.name}: {ratio - 1:.0%} slower")
    report.summary("CPU, this build over the other", ratios)
