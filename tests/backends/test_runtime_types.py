"""Inference through ONNX Runtime's own operators and ai.onnx.ml, held against that runtime."""

import re

import numpy as np
import onnx
import pytest
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from inferred_types import all_values, contradicts, session_with_all_values, show_types
from runtime_nodes import NODES, model_of, ports_of

pytestmark = pytest.mark.python_bound

USUAL = {"N": 1, "T": 3, "P": 5}
OTHERS = [{"N": 2, "T": 1, "P": 7}, USUAL | {"N": 0}, USUAL | {"T": 0}, USUAL | {"P": 0}]
CRASH_ON_AN_EMPTY_BATCH = ("QAttention", "GroupQueryAttention", "DynamicQuantizeLSTM", "FeatureVectorizer")
REFUSALS = (errors.Fail, errors.InvalidArgument, errors.RuntimeException)


def compact(text):
    return re.sub(r"[\" ]|'\d+", "", text)


@pytest.mark.parametrize("node", NODES, ids=str)
def test_types_are_found_and_hold(regraft, tmp_path, node):
    ports = ports_of(node)
    model = model_of(node, [port.declared([int(s) if s.isdigit() else s for s in port.sizes]) for port in ports])
    onnx.save(model, tmp_path / "in.onnx")
    types = show_types(regraft, tmp_path / "in.onnx")
    assert " ".join(compact(types[name]) for name in model.graph.node[0].output) == node.outputs
    session = session_with_all_values(model)
    for symbols in [USUAL, *OTHERS]:
        if not symbols["N"] and node.op.endswith(CRASH_ON_AN_EMPTY_BATCH):
            continue
        try:
            values = all_values(session, {port.name: port.array(symbols) for port in ports})
        except REFUSALS:
            assert symbols != USUAL
            continue
        assert not [name for name, value in values.items() if contradicts(types[name], value, symbols)], symbols
