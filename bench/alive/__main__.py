"""Converts Alive's pure-integer transformations to rules, proves them, and compares with what Alive expects.

Exits with 1 if one that Alive must reject is proved, or if regraft fails.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.alive.convert import Converter
from bench.alive.parse import NotConverted, Text, parse, split
from bench.alive.widths import MAX_WIDTH, Choice
from bench.options import BUILD

SAMPLE = (*range(1, 9), 13, 16, 31, 32, 33)
# Of the verdicts on a file's rules, the first in this order is that of the transformation.
VERDICTS = ("refuted", "unsupported", "unknown", "proved")
NOT_CONVERTED, FAILED = "not converted", "failed"


@dataclass
class Job:
    place: str
    text: Text

    @property
    def title(self) -> str:
        return f"{self.place} {self.text.name}".strip()


@dataclass
class Outcome:
    job: Job
    verdict: str
    detail: str
    seconds: float = 0

    @property
    def disagrees(self) -> bool:
        return self.verdict == ("proved" if self.job.text.must_reject else "refuted")


def width_list(text: str) -> list[int]:
    widths: set[int] = set()
    for part in text.split(","):
        first, _, last = part.partition("-")
        if not 1 <= int(first) <= int(last or first) <= MAX_WIDTH:
            raise argparse.ArgumentTypeError(f"widths run from 1 to {MAX_WIDTH}")
        widths.update(range(int(first), int(last or first) + 1))
    return sorted(widths)


def describe(widths: list[int]) -> str:
    firsts = [width for width in widths if width - 1 not in widths]
    lasts = [width for width in widths if width + 1 not in widths]
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.alive", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder with .opt files at any depth")
    widths = parser.add_mutually_exclusive_group()
    widths.add_argument(
        "--width",
        type=int,
        default=8,
        choices=range(1, MAX_WIDTH + 1),
        metavar="N",
        help=f"try 1 to N (default 8); where several widths are free, only N and those of {describe(list(SAMPLE))}",
    )
    widths.add_argument("--widths", type=width_list, metavar="LIST", help="try just these, such as 1-8,16,32,64")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each query (default 10)")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), metavar="N", help="prove N at once")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the rule files in this folder")
    parser.add_argument("--only", action="append", metavar="NAME", help="a name, FILE or FILE:LINE; repeatable")
    parser.add_argument("--must-reject", action="store_true", help="only those that Alive must reject")
    parser.add_argument("--regraft", type=Path, default=BUILD / "release/regraft", help="the program")
    args = parser.parse_args()
    if not args.regraft.is_file():
        parser.error(f"there is no program at {args.regraft}: build it, or give --regraft")
    if args.jobs < 1:
        parser.error("-j needs at least 1")
    return args


def find_jobs(args: argparse.Namespace) -> list[Job]:
    jobs = []
    for path in sorted(args.folder.rglob("*.opt")):
        file = path.relative_to(args.folder)
        for text in split(path.read_text()):
            names = {text.name, str(file), file.name, f"{file}:{text.line}", f"{file.name}:{text.line}"}
            is_wanted = (not args.only or names & set(args.only)) and (text.must_reject or not args.must_reject)
            if is_wanted and text.is_pure_integer:
                jobs.append(Job(f"{file}:{text.line}", text))
    return jobs


def prove(job: Job, choice: Choice, folder: Path, args: argparse.Namespace) -> Outcome:
    try:
        rules = Converter(parse(job.text), choice).file()
    except NotConverted as reason:
        return Outcome(job, NOT_CONVERTED, str(reason))
    path = folder / (re.sub(r"[/:]", "_", job.place) + ".rules")
    path.write_text(f"# {job.title}\n\n{rules}")
    start = time.monotonic()
    command = [args.regraft.absolute(), "prove", "-j", "1", "--timeout", str(args.timeout), path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - start
    for verdict in VERDICTS if done.returncode in (0, 1) else ():
        if found := re.search(rf"^{verdict} (\w+).*(\n\s.*)*", done.stdout, re.MULTILINE):
            if verdict == "refuted" and f"\nrule {found[1]}:" not in rules:  # an analysis, so the converter is wrong
                break
            return Outcome(job, verdict, found[0], seconds)
    return Outcome(job, FAILED, (done.stdout + done.stderr).strip() or f"exit code {done.returncode}", seconds)


def report(outcomes: list[Outcome], choice: Choice, timeout: float) -> None:
    for heading, listed in (
        ("No verdict", [each for each in outcomes if each.verdict not in ("proved", "refuted")]),
        ("Disagreements with Alive", [each for each in outcomes if each.disagrees]),
    ):
        print(f"{heading}: {len(listed)}")
        for each in listed:
            print(f"  {each.job.title}: {each.verdict}\n{textwrap.indent(each.detail, '    ')}")
        print()
    print(f"Widths: {describe(list(choice.single))} where one is free", end="; ")
    print(f"{describe(list(choice.several))} in every combination where several are.")
    print("A written width is kept, and a value that fits none of these gets the narrowest that it can have.")
    slowest = max(outcomes, key=lambda each: each.seconds)
    print(f"Time: {timeout:g} s for each query; {sum(each.seconds for each in outcomes):.0f} s in all", end=", ")
    print(f"of which {slowest.seconds:.0f} s for {slowest.job.title}.")
    counts = Counter(each.verdict for each in outcomes)
    print(", ".join(f"{verdict} {counts[verdict]}" for verdict in (*reversed(VERDICTS), NOT_CONVERTED, FAILED)))
    decided = counts["proved"] + counts["refuted"]
    print(f"Verdicts: {decided} of {len(outcomes)} ({decided / len(outcomes):.1%})")
    wrong = Counter(each.verdict for each in outcomes if each.job.text.must_reject)
    print(f"Of {wrong.total()} that Alive must reject: {wrong['proved']} proved, {wrong['refuted']} refuted")


def main() -> int:
    args = arguments()
    jobs = find_jobs(args)
    if not jobs:
        sys.exit(f"found no pure-integer transformation to prove in {args.folder}")
    sample = [*(width for width in SAMPLE if width < args.width), args.width]
    choice = Choice(args.widths or range(1, args.width + 1), args.widths or sample)
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for outcome in pool.map(lambda job: prove(job, choice, folder, args), jobs):
            outcomes.append(outcome)
            progress = f"[{len(outcomes)}/{len(jobs)}] {outcome.verdict} {outcome.job.title}"
            print(f"{progress} ({outcome.seconds:.1f} s)", file=sys.stderr)
    report(outcomes, choice, args.timeout)
    return any(each.verdict == FAILED or (each.disagrees and each.job.text.must_reject) for each in outcomes)


if __name__ == "__main__":
    sys.exit(main())
