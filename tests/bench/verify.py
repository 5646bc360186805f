"""What `--verify` and `--trace` cost on real models, and how quick the page is.

    python tests/bench/verify.py BUILD/regraft ../shared/onnx/models [FLAG OF RUN...]

Exits with 1 if a model raises an alarm, or if watching changes its result.
"""

import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "verify"))
from browser import Browser

STEPS = 50_000
KEYS = 20


def run(program, *words):
    """The process, and its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([program, "run", *map(str, words)], capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_model(program, model, flags, folder):
    results, seconds = [], []
    for watching in ([], ["--trace", folder / "run.html"], ["--verify"]):
        done, spent = run(program, model, "-o", folder / "out.onnx", *flags, *watching)
        if done.returncode:
            print(done.stderr)
            return False
        results.append((folder / "out.onnx").read_bytes())
        seconds.append(f"{spent:8.2f}")
    checked, made = re.search(r"verified (\d+) of (\d+)", done.stderr).groups()
    is_same = len(set(results)) == 1
    print(f"{model.stem:22}{made:>9}{checked:>9}", *seconds, "" if is_same else "another result")
    return is_same


def page_seconds(browser):
    """The CPU time so far of the thread that runs the page."""
    return next(
        one["value"] for one in browser.call("Performance.getMetrics")["metrics"] if one["name"] == "ThreadTime"
    )


def measure_page(program, folder):
    lines = "".join(f"  v{i + 1} = Sub(v{i}, {i})\n" for i in range(STEPS))
    (folder / "long.graph").write_text(f"graph main(v0) {{\n{lines}  return v{STEPS}\n}}")
    (folder / "long.rules").write_text("rule sub_to_add: Sub(x, const k) => Add(x, -k)")
    run(program, "-r", folder / "long.rules", folder / "long.graph", "--trace", folder / "long.html")
    browser = Browser(shutil.which("chromium"), folder / "profile")
    try:
        browser.call("Performance.enable")
        browser.open(folder / "long.html")
        opened = page_seconds(browser)
        browser.press(*["PageDown"] * KEYS)
        walked = page_seconds(browser)
        browser.press("/", "v")
        print(f"a page of {STEPS} rewrites, in CPU time: {opened:.2f} s to open,", end=" ")
        print(f"{(walked - opened) / KEYS:.3f} s for a key, {page_seconds(browser) - walked:.2f} s for a filter")
    finally:
        browser.close()


def main():
    program, models, *flags = sys.argv[1:]
    print(f"{'CPU seconds':22}{'rewrites':>9}{'verified':>9}{'plain':>9}{'--trace':>9}{'--verify':>9}")
    with tempfile.TemporaryDirectory() as folder:
        fine = [measure_model(program, model, flags, Path(folder)) for model in sorted(Path(models).glob("*.onnx"))]
        measure_page(program, Path(folder))
    return 0 if all(fine) else 1


if __name__ == "__main__":
    sys.exit(main())
