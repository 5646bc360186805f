"""Each allocation and each write of a whole run fails in turn, in the copy of the program that faults.c is part of."""

import itertools
import os
import subprocess

import pytest

RULES = 'import "part.rules"\npipeline default { fold neg_neg cse dce }'
PART = "use onnx\nrule neg_neg: Neg(Neg(x)) => x if rank(x) == 1"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_allocation_of_json_may_fail(regraft, root, tmp_path):
    command = [regraft.path.with_name("regraft_faults"), "show", root / "tests/stored/version-1-onnx.json"]
    for call in itertools.count(1):
        environment = os.environ | {"FAULT": f"alloc:{call}"}
        done = subprocess.run(
            [*command, "-o", tmp_path / "out.json"], env=environment, capture_output=True, text=True, check=False
        )
        if "fault" not in done.stdout:
            break
        assert done.returncode == 0 or (done.returncode == 1 and "out of memory" in done.stderr), (call, done.stderr)
    assert call > 30 and done.returncode == 0


@pytest.mark.parametrize(
    ("kind", "least", "output"),
    [("alloc", 100, "out.onnx"), ("write", 2, "out.onnx"), ("write", 2, "in.onnx"), ("write", 1, "out.graph")],
)
def test_each_call_may_fail(regraft, save_external, tmp_path, kind, least, output):
    (tmp_path / "in.data").write_bytes(save_external(tmp_path / "in.onnx", "in.data"))
    for name, text in {"my.rules": RULES, "part.rules": PART, "out.onnx": "old", "out.graph": "old"}.items():
        (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    target = ["--in-place"] if output == "in.onnx" else ["-o", output]
    command = [regraft.path.with_name("regraft_faults"), "run", "-r", "my.rules", "in.onnx", *target]

    def attempt(fault):
        for path in tmp_path.iterdir():
            path.unlink()
        for name, data in before.items():
            (tmp_path / name).write_bytes(data)
        environment = os.environ | {"FAULT": fault}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        return done, contents(tmp_path)

    done, finished = attempt("none")
    assert done.returncode == 0, done.stderr
    assert finished[output] != before[output]
    errors = 0
    for call in itertools.count(1):
        done, after = attempt(f"{kind}:{call}")
        if "fault" not in done.stdout:
            break
        if done.returncode == 0 and kind == "alloc":  # the parser tries again for its stack
            assert after == finished
            continue
        assert done.returncode == 1, (call, done.stderr)
        assert ("out of memory" if kind == "alloc" else "cannot write") in done.stderr
        assert after == finished or {name: after[name] for name in before} == before, call
        assert set(after) <= set(finished), call
        errors += 1
    assert errors >= least
