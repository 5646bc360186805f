"""The default pipeline keeps what random models compute. `python -m random_models` runs more seeds."""

import json

import numpy as np
import pytest
from onnx.parser import parse_model

from .builder import F32, TOLERANCE, Case, Value
from .generate import generate
from .oracle import check_cases

pytestmark = [pytest.mark.slow, pytest.mark.python_bound]

BATCH = 100


def cases(first):
    return {f"seed-{seed}": generate(seed) for seed in range(first, first + BATCH)}


@pytest.mark.parametrize("first", range(0, 4 * BATCH, BATCH))
def test_results_stay(regraft, tmp_path, first):
    pipeline = ["default", "compact"][first // BATCH % 2]
    verdict = check_cases([regraft.path, "run", "--pipeline", pipeline], cases(first), tmp_path)
    assert not verdict.faults
    assert len(verdict.invalid) <= 3, verdict.invalid
    assert verdict.fired.total() > BATCH


def test_a_seed_gives_one_model():
    assert generate(7).model == generate(7).model != generate(8).model


@pytest.mark.parametrize(
    "rule",
    [
        "Sub(a, b) => Add(a, b)",
        "Mul(x, const k) => Div(x, eval(Div(1.001, k))) if dtype(x) == f32",
        "Slice(x, bounds..., ..) => x",
    ],
)
def test_a_wrong_rule_is_caught(regraft, tmp_path, rule):
    rules = tmp_path / "wrong.rules"
    rules.write_text(f"use onnx\nrule wrong: {rule}\n")
    faults = check_cases([regraft.path, "run", "-r", rules], cases(0), tmp_path).faults
    assert any(fault.startswith("feed") for fault in faults.values()), faults


def differences(regraft, tmp_path, rules, text, feed, pinned=()):
    """The faults that these rules cause in a model of one output, `y`, all of whose nodes round."""
    model = parse_model(f'<ir_version: 10, opset_import: ["": 18]> g(float[1] x) => (float[1] y) {text}')
    values = {node.output[0]: Value(node.output[0], F32, [1], TOLERANCE[F32]) for node in model.graph.node}
    rounded = {name: (value, value) for name, value in values.items()}
    case = Case(model, {0: {"x": np.array([feed], F32)}}, [values["y"]], rounded, set(pinned))
    (tmp_path / "my.rules").write_text(f"use onnx\n{rules}\n")
    verdict = check_cases([regraft.path, "run", "-r", tmp_path / "my.rules"], {"model": case}, tmp_path / "models")
    assert verdict.fired
    assert not verdict.invalid
    return verdict.faults


BY_RECIPROCAL = "rule r: Div(x, const k) => Mul(x, eval(Reciprocal(k)))"


def test_a_lost_epsilon_is_a_fault(regraft, tmp_path):
    rule = "rule r: Add(Add(x, const a), const b) => Add(x, eval(Add(a, b)))"
    text = "<float one = {1}, float e = {1e-8}> { a = Add(x, one)  b = Add(a, e)  y = Log(b) }"
    assert "became -inf" in differences(regraft, tmp_path, rule, text, -1)["model"]


def test_a_flipped_step_is_a_fault(regraft, tmp_path):
    text = "<float k = {41}> { q = Div(x, k)  y = Floor(q) }"
    assert "1.0 became 0.0" in differences(regraft, tmp_path, BY_RECIPROCAL, text, 41, pinned=["y"])["model"]


def test_rounding_that_the_original_amplifies_is_none(regraft, tmp_path):
    text = "<float k = {41}, float one = {1}, float m = {1e9}> { q = Div(x, k)  d = Sub(q, one)  y = Mul(d, m) }"
    assert not differences(regraft, tmp_path, BY_RECIPROCAL, text, 41)


def test_verifying_raises_no_alarm_and_changes_nothing(regraft, tmp_path):
    (tmp_path / "in").mkdir()
    for name, case in cases(0).items():
        (tmp_path / f"in/{name}.onnx").write_bytes(case.model.SerializeToString())
    regraft("run", "in", "-o", "plain", cwd=tmp_path)
    done = regraft("run", "in", "-o", "verified", "--verify", "--report", "-", code=None, cwd=tmp_path)
    errors = [file["error"] for file in json.loads(done.stdout)["files"] if not file["ok"]]
    assert all("no rewrite could be verified" in error for error in errors), errors
    written = list((tmp_path / "verified").glob("*.onnx"))
    assert len(written) >= 0.9 * BATCH
    assert all(file.read_bytes() == (tmp_path / "plain" / file.name).read_bytes() for file in written)
