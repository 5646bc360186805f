"""Folding, inference and raising give what ONNX Runtime gives, also where that departs from the specification.

$REGRAFT_NODES sets the number of random nodes for each operator.
"""

import os

import numpy as np
import pytest
from model_runs import assert_none, in_runtime, rewrite_all
from random_nodes import MAKERS, random_case

pytestmark = [pytest.mark.slow, pytest.mark.python_bound]

COUNT = int(os.environ.get("REGRAFT_NODES", "6"))


@pytest.fixture(scope="module")
def cases():
    """Those that the runtime runs, with their outputs."""
    found = {}
    for op in MAKERS:
        for seed in range(COUNT):
            case = random_case(op, seed)
            try:
                found[f"{op}_{seed}"] = case, in_runtime(case.model("open"), {"x0": case.inputs[0]})
            except Exception:  # many combinations are invalid
                continue
    assert len(found) > COUNT * len(MAKERS) / 2
    return found


def difference(model, feed, expected):
    try:
        outputs = in_runtime(model, feed)
    except Exception as error:
        return str(error)[:200]
    for found, wanted in zip(outputs, expected, strict=False):
        tolerance = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-4}.get(wanted.dtype.name, 0)
        if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
            return f"{found.dtype}{found.shape} for {wanted.dtype}{wanted.shape}"
        close = np.isclose(found, wanted, rtol=tolerance, atol=tolerance, equal_nan=True)
        if not close.all():
            return f"{found[~close][:4]} for {wanted[~close][:4]}"
    return None


def faults_of(cases, models, is_fed):
    return {
        f"{name} {cases[name][0]}": difference(
            model, {"x0": cases[name][0].inputs[0]} if is_fed else {}, cases[name][1]
        )
        for name, model in models.items()
    }


def test_a_node_of_constants_is_folded_to_what_the_runtime_computes(regraft, tmp_path, cases):
    models, _ = rewrite_all(regraft, tmp_path, {name: case.model() for name, (case, _) in cases.items()})
    folded = {name: model for name, model in models.items() if cases[name][0].op not in str(model.graph.node)}
    assert_none(faults_of(cases, folded, is_fed=False))
    assert len(folded) > 0.8 * len(cases)


@pytest.mark.parametrize("sizes", ["fixed", "open"])
def test_inferred_shapes_are_those_of_the_runtime(regraft, tmp_path, cases, sizes):
    originals = {name: case.model(sizes) for name, (case, _) in cases.items()}
    models, _ = rewrite_all(regraft, tmp_path, originals)
    assert_none(faults_of(cases, {name: m for name, m in models.items() if m != originals[name]}, is_fed=True))


@pytest.mark.parametrize("opset", [12, 18, 21, 28])
def test_a_raised_node_computes_the_same(regraft, tmp_path, cases, opset):
    originals = {name: case.model("open") for name, (case, _) in cases.items() if case.opset < opset}
    models, _ = rewrite_all(regraft, tmp_path, originals, "--opset", opset, "--only", "dce")
    raised = {name: model for name, model in models.items() if not isinstance(model, str)}
    assert_none(faults_of(cases, raised, is_fed=True))
    assert len(raised) > 0.9 * len(originals)
