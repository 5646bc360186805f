"""Fusion groups, and the back ends that own them."""

import numpy as np
import onnx
import pytest
from graphs import BINARY, UNARY, assert_same, compiled, operators, random_text, save, stats

GATHER = ("--pipeline", "gather")


@pytest.fixture
def fuse(regraft, tmp_path):
    """From text to the fused model, which is shown to compute the same."""

    def run(text, *flags, rules="compile", **inputs):
        model = save(regraft, text, tmp_path / "model.onnx")
        result = compiled(regraft, model, *flags, rules=rules)
        assert_same(model, result, **inputs)
        return onnx.load(result)

    return run


def bodies(model):
    return [operators(function) for function in model.functions]


def joinable_edges(graph):
    """By brute force: the edges between elementwise nodes or groups beside which no longer path runs."""
    nodes = list(graph.node)
    producers = {name: i for i, node in enumerate(nodes) for name in node.output}
    inputs = [{producers[name] for name in node.input if name in producers} for node in nodes]
    ancestors = []
    for direct in inputs:
        ancestors.append(direct.union(*(ancestors[i] for i in direct)))
    fusible = [node.op_type in UNARY + BINARY or bool(node.domain) for node in nodes]
    return [
        (a, b)
        for b, direct in enumerate(inputs)
        for a in direct
        if fusible[a] and fusible[b] and not any(a in ancestors[other] for other in direct)
    ]


@pytest.mark.parametrize("seed", range(30))
def test_random_groups_are_maximal_and_compute_the_same(fuse, seed):
    model = fuse(random_text(seed, 120), *GATHER)
    assert model.functions
    assert not joinable_edges(model.graph)
    assert all(len(body) > 1 and set(body) <= {*UNARY, *BINARY} for body in bodies(model))


def test_a_path_around_keeps_two_groups_apart(fuse):
    text = "use onnx 18 graph main(x: f32[4]) { a = Exp(Neg(x)) return Tanh(Add(a, Softmax(a))) }"
    assert bodies(fuse(text, "--set", "fuse=true")) == [["Neg", "Exp"], ["Add", "Tanh"]]


def test_a_path_beside_does_not(fuse):
    text = "use onnx 18 graph main(x: f32[4]) { a = Exp(x) b = Softmax(x) return Add(a, b) }"
    model = fuse(text, "--set", "fuse=true")
    assert (operators(model.graph), bodies(model)) == (["Softmax", "Group1"], [["Exp", "Add"]])


def test_a_node_that_could_go_either_way_goes_with_its_reader(fuse):
    """In the first group, Abs would leave a second value to keep while Softmax runs."""
    text = "use onnx 18 graph main(x: f32[4]) { a = Sin(Neg(x)) return Mul(Abs(a), Softmax(a)) }"
    assert bodies(fuse(text, *GATHER)) == [["Neg", "Sin"], ["Abs", "Mul"]]


def test_effects_keep_their_order_and_stay_outside(regraft, tmp_path):
    """Joining Neg and Add would need the Load before the Store."""
    rules = tmp_path / "effects.rules"
    rules.write_text("op Store(p, v) effect\nop Load(p) impure\npass all { gather_groups }")
    text = "graph main(p, x) { a = Neg(Abs(x)) _ = Store(p, a) b = Load(p) return Neg(Add(a, b)) }"
    result = regraft("run", "-r", rules, "-e", text, "--check-each").stdout
    places = [result.index(word) for word in ("Group1(", "Store(", "Load(", "graph regraft.host::Group1")]
    assert places == sorted(places)
    assert result.count("graph regraft.host::") == 2


def test_nested_graphs_have_groups_of_their_own(fuse):
    text = """use onnx 18 graph main(x: f32[4], c: bool[]) {
        a = Exp(Neg(x))
        y = If(c, then_branch=graph() { return Tanh(Mul(a, [1.0, 2.0, 3.0, 4.0])) },
               else_branch=graph() { return Abs(a) })
        z = Loop(3, true, y, body=graph(i: i64[], go: bool[], v: f32[4]) { return Identity(go), Sin(Add(v, a)) })
        return z: f32[4]
    }"""
    for taken in (True, False):
        model = fuse(text, "--set", "fuse=true", c=np.array(taken))
    assert sorted(bodies(model)) == [["Add", "Sin"], ["Mul", "Tanh"], ["Neg", "Exp"]]


def test_a_parameter_of_a_function_stays_in_that_function(fuse):
    text = """use onnx 18 graph main(x: f32[4]) { y = my::F(x, alpha=0.5) return y: f32[4] }
    graph my::F(x, alpha=0.1) { return LeakyRelu(Neg(Exp(x)), alpha=$alpha) }"""
    model = fuse(text, *GATHER)
    assert bodies(model) == [["Group1", "LeakyRelu"], ["Exp", "Neg"]]


def test_a_large_constant_is_never_stored_twice(fuse):
    text = f"""use onnx 18 graph main(x: f32[64]) {{
        shared = tensor(f32[64], {list(range(64))})
        own = tensor(f32[64], {list(range(1, 65))})
        return Div(Add(Sub(x, 2.0), shared), own), Concat(x, shared, axis=0)
    }}"""
    model = fuse(text, *GATHER)
    assert list(model.functions[0].input) == ["x", "shared"]
    assert [tensor.name for tensor in model.graph.initializer] == ["shared"]


@pytest.mark.parametrize(("opset", "ir_version"), [(7, 3), (8, 3), (11, 6), (21, 10)])
def test_an_old_model_gets_the_ir_version_of_functions(regraft, tmp_path, opset, ir_version):
    text = f"""use onnx {opset} graph main(x: f32[2, 2]) {{
        return Cast(Add(Cast(MatMul(x, [[5.0, 6.0], [7.0, 8.0]]), to=i64), [1, 2]), to=f32)
    }}"""
    path = save(regraft, text, tmp_path / "model.onnx")
    model = onnx.load(path)
    model.ir_version = ir_version
    for tensor in model.graph.initializer if ir_version == 3 else ():
        model.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
    onnx.save(model, path)
    result = compiled(regraft, path, *GATHER)
    assert_same(path, result)
    model = onnx.load(result)
    assert model.ir_version == max(ir_version, 8)
    assert [value.name for value in model.graph.input] == ["x"]
    assert {entry.domain: entry.version for entry in model.opset_import} == {"": opset, "regraft.host": 1}
    assert [(entry.domain, entry.version) for entry in model.functions[0].opset_import] == [("", opset)]


def test_what_lowering_leaves_is_fused_too(fuse):
    text = "use onnx 18 graph main(x: f32[4]) { return Mish(x) }"
    model = fuse(text, "--set", "fuse=true", "--set", "supported=[Mul, Tanh, Softplus]")
    assert bodies(model) == [["Softplus", "Tanh", "Mul"]]


TWO_BACK_ENDS = """import "compile.rules"
rule outer_abs: Abs(x) => Max(x, Neg(x))
pipeline npu { offload(backend="npu", fusible=[Mish, Abs, Exp], supported=[%s]) }
pipeline default { compile(fuse=true, groups=npu, fusible=[], supported=[%s], after=outer_abs) }
"""


def test_each_back_end_has_its_own_operators(fuse, tmp_path):
    rules = tmp_path / "two.rules"
    rules.write_text(TWO_BACK_ENDS % ("Abs, Mul, Tanh, Softplus", "Sin, Max, Neg"))
    model = fuse("use onnx 18 graph main(x: f32[4]) { return Sin(Abs(Mish(x))) }", rules=rules)
    assert (operators(model.graph), bodies(model)) == (["Group1", "Sin"], [["Softplus", "Tanh", "Mul", "Abs"]])
    assert model.functions[0].domain == "regraft.npu"


@pytest.mark.parametrize(("inner", "outer", "lacking"), [("Sin", "Sin, Exp", "Exp"), ("Sin, Exp", "Exp", "Sin")])
def test_neither_can_use_those_of_the_other(regraft, tmp_path, inner, outer, lacking):
    rules = tmp_path / "two.rules"
    rules.write_text(TWO_BACK_ENDS % (inner, outer))
    done = regraft("run", "-r", rules, "-e", "Sin(Exp(x: f32[4]))", code=1)
    assert f"lacks this operator, at the {lacking} node" in done.stderr


def test_the_example_rewrites_only_inside_its_groups(fuse, root, tmp_path):
    rules = tmp_path / "picky.rules"
    rules.write_text(f"""import "{root}/rules/backends/accelerator.rules"
        pass wide(where=operator(self) in fusible and size(self) > 1) {{ gather_groups }}
        pipeline picky {{ npu(gather=wide) }}
        pipeline default {{ compile(fuse=true, groups=picky, fusible=[]) }}""")
    text = "use onnx 18 graph main(x: f32[4]) { return Relu(ReduceSum(Sin(Relu(x)))) }"
    model = fuse(text, rules=rules)
    assert (operators(model.graph), bodies(model)) == (["Group1", "Sin", "ReduceSum", "Relu"], [["Max"]])


@pytest.mark.parametrize("setting", ["backend=a::b", 'backend=""', "least_group=0"])
def test_unfit_options_are_refused(regraft, setting):
    done = regraft("run", "-r", "compile", "-e", "Neg(x)", "--set", setting, code=2)
    assert f"the option `{setting.split('=')[0]}` is a n" in done.stderr


def test_fusing_keeps_the_flops(regraft, tmp_path):
    model = save(regraft, random_text(0, 60), tmp_path / "model.onnx")
    before, after = stats(regraft, model), stats(regraft, compiled(regraft, model, *GATHER))
    assert after["total"]["flops"] == before["total"]["flops"] > 0
    assert after["operators"]["regraft.host::*"]["nodes"] > 1


def test_a_file_that_hides_offload_is_warned(regraft, root, tmp_path):
    rules = tmp_path / "offload.rules"
    rules.write_text((root / "rules/backends/accelerator.rules").read_text())
    assert "hides the pipeline `offload`" in regraft("run", "-r", rules, "-e", "Neg(x)").stderr
