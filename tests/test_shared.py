"""The correctness checks of the benchmarks and models that may lie beside the repository."""

import importlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

MODELS = [
    *("bert", "convnext", "decoder_loop", "efficientnet_b0", "gpt2", "llama_cache", "lstm", "mixer_external"),
    *("mobilenet_v2_qdq", "mobilenet_v3", "poolformer_functions", "resnet18_fp16", "resnet50", "swin", "t5", "unet"),
    *("vit", "whisper"),
]
STALE_RANK = "stale_declared_rank.onnx"


def script(path, *arguments, **options):
    done = subprocess.run([sys.executable, path, *arguments], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_rec_normal_forms(regraft, shared):
    output = script(shared / "rec/run.py", "--regraft", regraft.path, "--no-maude", "--seconds", "120")
    assert re.search(r"regraft correct ([1-9]\d*)/\1;", output)


@pytest.mark.parametrize("order", ["node-first", "rule-first"])
def test_scale_counts(regraft, shared, order):
    arguments = ["--regraft", regraft.path, "--order", order, "--nodes", "1000", "10000", "--peers"]
    assert re.search(r"regraft correct ([1-9]\d*)/\1;", script(shared / "scale/run.py", *arguments))


@pytest.mark.parametrize("name", MODELS)
def test_model_stays_the_same(regraft, shared, same, tmp_path, name):
    model, rewritten = shared / f"onnx/models/{name}.onnx", tmp_path / f"{name}.onnx"
    regraft("run", model, "-o", rewritten)
    same.Reference(model).check(rewritten)


@pytest.mark.parametrize(("folder", "rules"), [("onnx/traps", ""), ("faults/traps", ""), ("onnx/traps", "-r search")])
def test_traps(regraft, shared, same, tmp_path, monkeypatch, subtests, folder, rules):
    monkeypatch.syspath_prepend(shared / "onnx/traps")
    check = importlib.import_module("check")
    start = check.execute

    def execute(command):
        if command[:2] != [sys.executable, str(check.SAME)]:
            return start(command)
        original, rewritten = map(Path, command[2:])
        same.Reference(original).check(rewritten)
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(check, "execute", execute)
    tool = f"{shlex.quote(str(regraft.path))} run {rules} {{in}} -o {{out}}"
    traps = sorted(path for path in (shared / folder).glob("*.onnx") if path.name != STALE_RANK)
    assert len(traps) >= 25
    for trap in traps:
        (tmp_path / trap.stem).mkdir()
        with subtests.test(trap.stem):
            check.judge(tool, trap, tmp_path / trap.stem / trap.name)


def test_a_stale_rank_is_corrected(regraft, shared, same, tmp_path):
    """The oracle for the traps lets no output change its rank, but ONNX's checker rejects the stale one."""
    model, rewritten = shared / "faults/traps" / STALE_RANK, tmp_path / STALE_RANK
    regraft("run", model, "-o", rewritten)
    onnx.checker.check_model(rewritten, full_check=True)
    assert len(onnx.load(rewritten).graph.node) <= 2
    reference = same.Reference(model)
    for wanted, found in zip(reference.results, same.run(rewritten, reference.feeds), strict=True):
        for output, want, got in zip(reference.model.graph.output, wanted, found, strict=True):
            same.compare_values(output.name, want, got)


@pytest.mark.parametrize("cases", ["engine.toml", "checking.toml"])
def test_engine_faults(regraft, shared, cases):
    environment = os.environ | {"REGRAFT": str(regraft.path)}
    output = script(shared / "faults/cases.py", shared / "faults" / cases, env=environment)
    assert re.search(r"([1-9]\d*)/\1 cases hold", output)


def test_file_faults(regraft, shared):
    assert re.search(r"[1-9]\d* passed, 0 failed", script(shared / "faults/files.py", "--regraft", regraft.path))
