"""Runs the chosen parts. One that fails does not stop the others."""

import pkgutil
import sys
import tempfile
from pathlib import Path

from bench import against, options
from bench.measure import Failure, Setup
from bench.report import Report


def main() -> int:
    args, report = options.parse(), Report()
    regraft = args.regraft or options.BUILD / "release/regraft"
    for name in args.parts:
        part = options.PARTS[name]
        with tempfile.TemporaryDirectory() as work:
            chosen = {key: getattr(args, key) for key in ("quick", "only", "rec", "flags", "peers")}
            setup = Setup(regraft, Path(work), args.models.absolute(), report, **chosen)
            try:
                if args.against:
                    against.compare(setup, args.against, name, pkgutil.resolve_name(f"bench.{part.cases}")(setup))
                else:
                    pkgutil.resolve_name(f"bench.{part.function}")(setup)
            except Failure as failure:
                report.faults.append(f"{name}: {failure}")
    report.check(report.rows > 0, "nothing was measured")
    if args.plot and report.ratios:
        report.plot(args.plot)
    for fault in report.faults:
        print(f"error: {fault}", file=sys.stderr)
    return int(bool(report.faults))


sys.exit(main())
