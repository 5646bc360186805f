"""Inference through ONNX Runtime's own operators and ai.onnx.ml, held against that runtime."""

import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from parsed_models import parse
from runtime_nodes import NODES, ON_A_GPU, model_of, ports_of

from inferred_types import all_values, contradicts, is_complete, session_with_all_values, show_types

pytestmark = pytest.mark.python_bound

USUAL = {"N": 1, "T": 3, "P": 5}
OTHERS = [{"N": 2, "T": 1, "P": 7}, USUAL | {"N": 0}, USUAL | {"T": 0}, USUAL | {"P": 0}]
CRASH_ON_AN_EMPTY_BATCH = ("QAttention", "GroupQueryAttention", "DynamicQuantizeLSTM", "FeatureVectorizer")
REFUSALS = (errors.Fail, errors.InvalidArgument, errors.RuntimeException)


def compact(text):
    return re.sub(r"[\" ]|'\d+", "", text)


def inferred(regraft, tmp_path, model):
    onnx.save(model, tmp_path / "in.onnx")
    return show_types(regraft, tmp_path / "in.onnx")


@pytest.mark.parametrize("node", NODES + ON_A_GPU, ids=str)
def test_types_are_found_and_hold(regraft, tmp_path, node):
    ports = ports_of(node)
    model = model_of(node, [port.declared([int(s) if s.isdigit() else s for s in port.sizes]) for port in ports])
    types = inferred(regraft, tmp_path, model)
    assert " ".join(compact(types[name]) for name in model.graph.node[0].output) == node.outputs
    if node in ON_A_GPU:
        return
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


@pytest.mark.parametrize("room", [2, 9])
def test_the_present_is_as_long_as_all_keys_or_as_the_room_in_the_past(regraft, tmp_path, room):
    model = parse(
        f"""(float[1, 3, 8] x, float[1, 1, {room}, 8] past) => (y) <int32[1] last = {{4}}, int32 total = {{5}}> {{
        y, k, v = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>(x, x, x, past, past, last, total)
        }}"""
    )
    feed = {"x": np.ones((1, 3, 8), np.float32), "past": np.ones((1, 1, room, 8), np.float32)}
    present = all_values(session_with_all_values(model), feed)["k"]
    assert inferred(regraft, tmp_path, model)["k"] == f"f32{list(present.shape)}"


def test_maps(regraft, tmp_path):
    model = parse(
        """(map(int64, float) m) => (dense, sparse, row, zipped) {
        dense = ai.onnx.ml.CastMap<cast_to = "TO_INT64">(m)
        sparse = ai.onnx.ml.CastMap<map_form = "SPARSE", max_map = 4>(m)
        row = ai.onnx.ml.DictVectorizer<int64_vocabulary = [1, 2, 3]>(m)
        zipped = ai.onnx.ml.ZipMap<classlabels_strings = ["a", "b", "c"]>(row) }"""
    )
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 3))
    types = inferred(regraft, tmp_path, model)
    assert [types[name] for name in ("dense", "sparse", "row")] == ["i64[1, ?]", "f32[1, 4]", "f32[1, 3]"]
    assert "zipped: sequence(map(string, f32))" in regraft("show", "--types", tmp_path / "in.onnx").stdout
    values = all_values(session_with_all_values(model), {"m": {1: 0.5, 3: 2.0}})
    assert len(values) == 3 and not [name for name, value in values.items() if contradicts(types[name], value, {})]


def test_a_network_that_the_runtime_has_optimised_for_this_processor(regraft, tmp_path):
    model = parse(
        """(float[N, 16, 9, 7] x) => (float[N, 32, ?, ?] y, float[N, 32, 1, 1] z) <float[4] s = {1, 1, 2, 3}> {
        c = Conv<pads = [1, 1, 1, 1]>(x, w) r = Relu(c) m = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r)
        a = AveragePool<kernel_shape = [2, 1]>(m) y = Resize<coordinate_transformation_mode = "asymmetric",
        nearest_mode = "floor">(a, , s) z = GlobalAveragePool(m) }"""
    )
    model.graph.initializer.append(numpy_helper.from_array(np.ones((32, 16, 3, 3), np.float32), "w"))
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    options.log_severity_level = 3
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    fused = onnx.load(tmp_path / "fused.onnx")
    types = inferred(regraft, tmp_path, fused)
    assert is_complete(types["y"]) and is_complete(types["z"])
    values = all_values(session_with_all_values(fused), {"x": np.ones((2, 16, 9, 7), np.float32)})
    assert not [name for name, value in values.items() if contradicts(types[name], value, {"N": 2})]


@pytest.mark.parametrize(
    ("version", "node"),
    [(1, "y = com.microsoft.FusedMatMul<transposed_output = 1>(x, x)"), (2, "y = com.microsoft.Gelu(x)")],
)
def test_nothing_is_claimed_of_what_a_later_runtime_may_add(regraft, tmp_path, version, node):
    model = parse(f"(float[2, 2] x) => (y) {{ {node} }}")
    (domain,) = (each for each in model.opset_import if each.domain == "com.microsoft")
    domain.version = version
    assert inferred(regraft, tmp_path, model).get("y", "?") == "?"


def test_a_local_function_of_the_same_name_keeps_its_meaning(regraft, tmp_path):
    model = parse("(float[2] x) => (y) { y = com.microsoft.Gelu(x) }")
    header = '<domain: "com.microsoft", opset_import: ["": 18]>'
    model.functions.append(onnx.parser.parse_function(header + "Gelu(a) => (b) { b = Concat<axis = 0>(a, a) }"))
    assert inferred(regraft, tmp_path, model)["y"] == "f32[4]"
