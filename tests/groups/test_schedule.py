"""The order of nodes in the written file, and the peak of memory that it needs."""

import math

import numpy as np
import onnx
import pytest
from graphs import assert_same, compiled, operators, peak, random_text, save

SCHEDULE = ("--pipeline", "scheduling")


def plain_peak(path):
    """The simulation again, from the file alone, for f32 models of fixed sizes without nested graphs."""
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True).graph
    values = [*graph.input, *graph.value_info, *graph.output]
    sizes = {v.name: 4 * math.prod(dim.dim_value for dim in v.type.tensor_type.shape.dim) for v in values}
    born = {v.name: -1 for v in graph.input} | {name: i for i, node in enumerate(graph.node) for name in node.output}
    last = born | {name: i for i, node in enumerate(graph.node) for name in node.input}
    last |= {value.name: len(graph.node) for value in graph.output}
    return max(sum(sizes[name] for name in born if born[name] <= i <= last[name]) for i in range(-1, len(graph.node)))


def fan(count, source="x"):
    """Each branch makes a large value and reduces it, but all the large ones are written first."""
    wide = [f"w{i} = Tile({source}, [1, {100 + i}])" for i in range(count)]
    narrow = [f"r{i} = ReduceMax(w{i}, axes=[1])" for i in range(count)]
    return "\n".join([*wide, *narrow, f"total = Sum({', '.join(f'r{i}' for i in range(count))})"])


def test_the_peak_of_random_models_never_rises_and_mostly_falls(regraft, tmp_path):
    fallen = 0
    for seed in range(20):
        model = save(regraft, random_text(seed, 60), tmp_path / "model.onnx")
        result = compiled(regraft, model, *SCHEDULE)
        assert_same(model, result)
        before, after = peak(regraft, model), peak(regraft, result)
        assert (before, after) == (plain_peak(model), plain_peak(result))
        assert after <= before
        fallen += after < before
    assert fallen > 10


@pytest.mark.parametrize("seed", range(10))
def test_nor_with_a_symbolic_size(regraft, tmp_path, seed):
    model = save(regraft, random_text(seed, 60, rows="N"), tmp_path / "model.onnx")
    result = compiled(regraft, model, *SCHEDULE)
    for flags in ((), ("--dim", "N=1"), ("--dim", "N=300")):
        assert peak(regraft, result, *flags) <= peak(regraft, model, *flags)


@pytest.mark.parametrize("rows", ["2", "N", "?"])
def test_each_branch_ends_before_the_next_begins(regraft, tmp_path, rows):
    text = f"use onnx 17 graph main(x: f32[{rows}, 1]) {{ {fan(4)} return total }}"
    result = compiled(regraft, save(regraft, text, tmp_path / "model.onnx"), "--set", "schedule=true")
    assert operators(onnx.load(result).graph) == ["Tile", "ReduceMax"] * 4 + ["Sum"]
    assert "0 rewrites" in regraft("run", "-r", "compile", result, "-o", tmp_path / "again.onnx", *SCHEDULE).stderr


def test_nested_graphs_and_functions_with_one_call_are_ordered_too(regraft, tmp_path):
    text = f"""use onnx 17 graph main(x: f32[2, 1], c: bool[]) {{
        y = If(c, then_branch=graph() {{ {fan(4)} return total }}, else_branch=graph() {{ return Neg(x) }})
        z = my::Fan(y)
        return z: f32[2, 1]
    }}
    graph my::Fan(v) {{ {fan(4, "v")} return total }}"""
    model = save(regraft, text, tmp_path / "model.onnx")
    result = compiled(regraft, model, *SCHEDULE)
    assert_same(model, result, c=np.array(True))
    assert peak(regraft, result) < peak(regraft, model) / 3


def test_a_weight_is_expanded_just_before_its_reader(regraft, tmp_path):
    weights = "\n".join(f"w{i} = DequantizeLinear(tensor(i8[32, 32], {i + 1}), 0.01)" for i in range(3))
    text = f"use onnx 17 graph main(x: f32[1, 32]) {{ {weights} return MatMul(MatMul(MatMul(x, w0), w1), w2) }}"
    result = compiled(regraft, save(regraft, text, tmp_path / "model.onnx"), *SCHEDULE)
    assert operators(onnx.load(result).graph) == ["DequantizeLinear", "MatMul"] * 3


def test_impure_nodes_keep_their_order(regraft, tmp_path):
    text = f"""use onnx 17 graph main(x: f32[2, 1]) {{
        first = RandomUniform(shape=[2, 150], seed=1.0)
        second = RandomNormal(shape=[2, 1], seed=2.0)
        {fan(4, "second")}
        return Add(first, Add(total, x))
    }}"""
    model = save(regraft, text, tmp_path / "model.onnx")
    result = compiled(regraft, model, *SCHEDULE)
    assert operators(onnx.load(result).graph)[:2] == ["RandomUniform", "RandomNormal"]
    assert peak(regraft, result) < peak(regraft, model)


def test_recomputed_nodes_stay_late(regraft, tmp_path):
    layers = "\n".join(f"w{i} = tensor(f32[8, 8], 0.{i + 10}) h{i + 1} = Tanh(MatMul(h{i}, w{i}))" for i in range(64))
    text = f"use onnx 18 graph main(h0: f32[256, 8]) {{ {layers} loss = ReduceSum(h64, keepdims=0) return loss }}"
    model = save(regraft, text, tmp_path / "model.onnx")
    kept = peak(regraft, compiled(regraft, model, "--set", "loss=loss"))
    flags = ("--set", "loss=loss", "--set", "recompute=true", "--set", "schedule=true")
    assert peak(regraft, compiled(regraft, model, *flags)) < kept / 3
    assert peak(regraft, compiled(regraft, model, *flags, "--set", "fuse=true")) < kept / 3
