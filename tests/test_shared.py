"""The correctness checks of the benchmarks and models that may lie beside the repository."""

import os
import re
import shlex
import subprocess
import sys

import pytest

MODELS = [
    *("bert", "convnext", "decoder_loop", "efficientnet_b0", "gpt2", "llama_cache", "lstm", "mixer_external"),
    *("mobilenet_v2_qdq", "mobilenet_v3", "poolformer_functions", "resnet18_fp16", "resnet50", "swin", "t5", "unet"),
    *("vit", "whisper"),
]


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
def test_model_stays_the_same(regraft, shared, tmp_path, name):
    model, rewritten = shared / f"onnx/models/{name}.onnx", tmp_path / f"{name}.onnx"
    regraft("run", model, "-o", rewritten)
    assert script(shared / "onnx/same.py", model, rewritten).startswith("same")


def test_traps(regraft, shared):
    tool = f"{shlex.quote(str(regraft.path))} run {{in}} -o {{out}}"
    assert "0 wrong, 0 missed" in script(shared / "onnx/traps/check.py", "--tool", tool, shared / "onnx/traps")


def test_engine_faults(regraft, shared):
    environment = os.environ | {"REGRAFT": str(regraft.path)}
    output = script(shared / "faults/cases.py", shared / "faults/engine.toml", env=environment)
    assert re.search(r"([1-9]\d*)/\1 cases hold", output)


def test_file_faults(regraft, shared):
    assert re.search(r"[1-9]\d* passed, 0 failed", script(shared / "faults/files.py", "--regraft", regraft.path))
