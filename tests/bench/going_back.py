"""Compare the debugger's `back` with one plain run, on the largest model of a folder.

`back` runs again from the input, so it is slowest from the end of the run, where it is measured: a session that then
goes back several times, less one that only runs to the end. Times are the least CPU time of several rounds.
Exit status: 1 if `back` takes longer than `regraft run`.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

BACKS = 10


def cpu_seconds(command: list[str], commands: str = "") -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=commands, text=True, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path, help="a folder of .onnx files, or one of them")
    parser.add_argument("--regraft", default="build/release/regraft")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    model = max(options.models.glob("*.onnx"), key=lambda path: path.stat().st_size, default=options.models)
    debug = [options.regraft, "debug", str(model)]
    with tempfile.TemporaryDirectory() as folder:
        run = [options.regraft, "run", str(model), "-o", f"{folder}/out.onnx"]
        rounds = [
            (cpu_seconds(run), cpu_seconds(debug, "continue\n"), cpu_seconds(debug, "continue\n" + "back\n" * BACKS))
            for _ in range(options.rounds)
        ]
    plain, forward, both_ways = map(min, zip(*rounds, strict=True))
    back = (both_ways - forward) / BACKS
    print(f"{model.name}: run {plain * 1e3:.1f} ms, back {back * 1e3:.1f} ms, ratio {back / plain:.2f}")
    return int(back > plain)


if __name__ == "__main__":
    sys.exit(main())
