"""Run the example back ends and `--opset 21` on the shared models, and judge each result with same.py.

backends.py REGRAFT SHARED [MODE...]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

MODES = {
    "minimal": ["-r", "backends/minimal"],
    "onnxruntime": ["-r", "backends/onnxruntime"],
    "raised": ["--opset", "21", "--only", "raise_opset"],
    "raised-and-simplified": ["--opset", "21"],
}


def verdict(regraft: str, shared: Path, model: Path, flags: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / model.name
        run = subprocess.run([regraft, "run", "-q", *flags, model, "-o", output], capture_output=True, text=True)
        lacking = re.findall(r"lacks this operator, at (?:the|\d+) (\S+) node", run.stderr)
        if run.returncode:
            return f"refused: {' '.join(lacking)}" if lacking else f"FAILED: {run.stderr[:300]}"
        same = subprocess.run([sys.executable, shared / "onnx/same.py", model, output], capture_output=True, text=True)
        return f"DIFFERENT: {same.stdout}{same.stderr}".strip() if same.returncode else "same"


def main() -> int:
    regraft, shared, failures = sys.argv[1], Path(sys.argv[2]), 0
    for mode in sys.argv[3:] or MODES:
        for model in sorted(shared.glob("onnx/models/*.onnx")):
            found = verdict(regraft, shared, model, MODES[mode])
            failures += not found.startswith(("same", "refused"))
            print(f"{mode:22} {model.stem:22} {found}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
