"""The default pipeline keeps what random models compute. `python -m random_models` runs more seeds."""

import pytest

from .generate import generate
from .judge import judge

BATCH = 100


def cases(first):
    return {f"seed-{seed}": generate(seed) for seed in range(first, first + BATCH)}


@pytest.mark.parametrize("first", range(0, 4 * BATCH, BATCH))
def test_results_stay(regraft, tmp_path, first):
    verdict = judge([regraft.path, "run"], cases(first), tmp_path)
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
    faults = judge([regraft.path, "run", "-r", rules], cases(0), tmp_path).faults
    assert any(fault.startswith("feed") for fault in faults.values()), faults


def test_an_inlined_branch_gets_the_symbols_of_what_it_reads(regraft, tmp_path):
    verdict = judge([regraft.path, "run"], {"model": generate(1980)}, tmp_path)
    assert verdict.fired["constant_if"] >= 2, "this seed no longer gives one If that reads another"
    assert not verdict.faults
