"""A large mixed batch: the same bytes at -j 1 and -j 8, each broken file named, and the speed of -j 2.

With --same-only nothing is timed. That suits a program built with `-Db_sanitize=thread`, whose reports fail the run.
Exit status: 1 if a check fails, or -j 2 is less than 1.7 times as fast as -j 1.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "batch"))
from zoo import contents, make_zoo

from random_models.generate import generate

LEAST_SPEED_UP = 1.7


def run(program: Path, zoo: Path, out: Path, *flags: str) -> tuple[str, float, float]:
    """The messages, the wall time and the CPU time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run([program, "run", zoo, "-o", out, *flags], capture_output=True, text=True)
    wall, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 1 or "Sanitizer" in done.stderr:
        sys.exit(f"{done.stderr}exit status {done.returncode}")
    return done.stderr, wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def check_same(program: Path, folder: Path, broken: list[Path], count: int) -> None:
    for threads in "1", "8":
        flags = "-j", threads, "--status", "--report", str(folder / "report.json")
        messages, _, _ = run(program, folder / "zoo", folder / threads, *flags)
        assert all(f"{path}: error: " in messages for path in broken), "a broken file is not named"
        assert messages.endswith(f"{count - len(broken)} written, {len(broken)} failed\n"), messages[-200:]
    assert contents(folder / "1") == contents(folder / "8"), "the outputs differ"
    messages, _, _ = run(program, folder / "zoo", folder / "8", "-j", "8", "--resume")
    assert messages.endswith(f"\n0 written, {count - len(broken)} skipped, {len(broken)} failed\n"), messages[-200:]
    print(f"{count} files, {len(broken)} broken and named; the same bytes at -j 1 and -j 8; exit status 1")


def speed_up(program: Path, folder: Path, repeats: int) -> float:
    """Each run has a new folder, and none is deleted meanwhile, since ext4 is slow to reuse fresh inodes."""
    times: dict[str, list[tuple[float, float]]] = {"1": [], "2": []}
    for repeat in range(repeats):
        for threads, taken in times.items():
            os.sync()
            taken.append(run(program, folder / "zoo", folder / f"timed-{threads}-{repeat}", "-j", threads)[1:])
    for threads, taken in times.items():
        print("-j {}: {:.3f} s, of CPU {:.3f} s".format(threads, *min(taken)))
    return min(times["1"])[0] / min(times["2"])[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regraft", type=Path)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--same-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, program = Path(name), Path(shutil.which(options.regraft) or options.regraft).resolve()
        broken = make_zoo(folder / "zoo", options.files, most_layers=40)
        sound = sorted(set((folder / "zoo").rglob("*0.onnx")) - set(broken))
        for seed, path in enumerate(sound):  # a tenth is small and varied, so that many rules run
            path.write_bytes(generate(seed).model.SerializeToString())
        check_same(program, folder, broken, options.files)
        if options.same_only:
            return 0
        ratio = speed_up(program, folder, options.repeats)
    print(f"-j 2 is {ratio:.2f} times as fast as -j 1")
    return ratio < LEAST_SPEED_UP


if __name__ == "__main__":
    sys.exit(main())
