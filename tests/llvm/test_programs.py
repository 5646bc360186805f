"""C programs print the same after the set `llvm` has rewritten them."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
UNOPTIMISED = ("-O0", "-Xclang", "-disable-O0-optnone")
CORNERS = ROOT / "tests/llvm/corners.c"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (shutil.which("clang-22") and shutil.which("mlir-opt-22")), reason="there is no LLVM 22"),
]


def pipe(text, *command):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False, timeout=300)
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout


def size_and_output(module, program):
    code = pipe(module, "mlir-translate-22", "--mlir-to-llvmir")
    pipe(code, "clang++-22", "-w", "-O1", "-x", "ir", "-", "-o", program)
    return len(re.findall(r"(?m)^  [%a-z]", code)), pipe("", program)


@pytest.mark.parametrize(
    ("source", "flags", "share"),
    [
        (CORNERS, UNOPTIMISED, 0.85),
        (CORNERS, (*UNOPTIMISED, "-g"), 0.85),
        (CORNERS, ("-O2",), 1),
        pytest.param(ROOT / "bench/programs/llvm/hashes.c", UNOPTIMISED, 0.95, marks=pytest.mark.repetitive),
        pytest.param(ROOT / "bench/programs/llvm/containers.cpp", UNOPTIMISED, 0.9, marks=pytest.mark.repetitive),
    ],
    ids=["corners", "corners -g", "corners -O2", "hashes", "containers"],
)
def test_a_program_shrinks_and_prints_the_same(regraft, tmp_path, source, flags, share):
    code = pipe("", "clang-22", "-w", *flags, "-S", "-emit-llvm", source, "-o", "-")
    custom = pipe(code, "mlir-translate-22", "--import-llvm", "--mlir-print-debuginfo")
    module = pipe(custom, "mlir-opt-22", "--sroa", "--mem2reg", "--mlir-print-op-generic", "--mlir-print-debuginfo")
    done = regraft("run", "-q", "-r", "llvm", "-", input=module)
    size, output = size_and_output(module, tmp_path / "before")
    new_size, new_output = size_and_output(done.stdout, tmp_path / "after")
    assert output
    assert (new_output, done.stderr) == (output, "")
    assert new_size <= share * size
    assert regraft("run", "-q", "-r", "llvm", "-", input=done.stdout).stdout == done.stdout
