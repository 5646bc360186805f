"""Checks regraft on a range of seeds. From tests/: python -m random_models ../build/test/regraft 0 20000

Further flags go to `regraft run`. With `--set fast_math=true`, all inputs are finite.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from .generate import STEPS, generate
from .oracle import check_cases

BATCH = 250


def verdict_on(command, cases):
    with tempfile.TemporaryDirectory() as folder:
        return check_cases(command, cases, Path(folder))


def case(command, seed, skipped=()):
    return generate(seed, skipped, finite="fast_math=true" in command)


def explain(command, seed, folder):
    """Shrinks a failing model, keeps it in `folder`, and prints it with the rules that the fault needs."""
    skipped = set()
    for step in reversed(range(STEPS)):
        if verdict_on(command, {"model": case(command, seed, skipped | {step})}).faults:
            skipped.add(step)
    cases = {"model": case(command, seed, skipped)}
    verdict = check_cases(command, cases, folder)
    needed = [rule for rule in verdict.fired if not verdict_on([*command, "--disable", rule], cases).faults]
    print(f"  shrunk: {verdict.faults['model']}\n  needs: {' '.join(needed)}\n  kept in {folder}", flush=True)
    for file in sorted(folder.glob("[io]*/model.onnx")):
        subprocess.run([command[0], "show", file], check=False)


def rule_names(command):
    rules = command[command.index("-r") + 1]
    listing = subprocess.run([command[0], "list", "-r", rules], capture_output=True, text=True, check=True).stdout
    passes = "".join(re.findall(r"^pass .*\n(?:  .*\n)*", listing, re.MULTILINE))
    return set(re.findall(r"^  (\w+)", passes, re.MULTILINE)) - set(re.findall(r"^pass (\w+)", passes, re.MULTILINE))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regraft")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1)
    parser.add_argument("-r", "--rules", default="onnx")
    parser.add_argument("--explain", action="store_true", help="shrink and print each model that fails")
    args, flags = parser.parse_known_args()
    command, end = [args.regraft, "run", "-r", args.rules, *flags], args.first + args.count
    fired, totals = Counter(), Counter()
    for start in range(args.first, end, BATCH):
        verdict = verdict_on(
            command, {str(seed): case(command, seed) for seed in range(start, min(start + BATCH, end))}
        )
        fired += verdict.fired
        totals.update(faults=len(verdict.faults), invalid=len(verdict.invalid), feeds=verdict.feeds)
        for seed, reason in verdict.invalid.items():
            print(f"seed {seed} is not checked: {reason}", file=sys.stderr)
        for seed, reason in verdict.faults.items():
            print(f"seed {seed}: {reason}", flush=True)
            if args.explain:
                explain(command, int(seed), Path(tempfile.mkdtemp(prefix=f"seed-{seed}-")))
    print(f"never fired: {' '.join(sorted(rule_names(command) - set(fired))) or '-'}")
    print(
        f"{args.count - totals['invalid']} models checked on {totals['feeds']} feeds, {totals['invalid']} not checked"
    )
    print(f"{fired.total()} rewrites by {len(fired)} rules, {totals['faults']} faults")
    return int(totals["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main())
