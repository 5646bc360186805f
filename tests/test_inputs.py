"""The flags that change a model's inputs before any rule runs."""

import onnx
import pytest

MODEL = """use onnx 18
graph main(x: f32[batch, 3], gain: f32[] = 2.0) {
  return Mul(x, Neg(gain)), Shape(x)
}
"""


@pytest.fixture
def optimise(regraft, tmp_path):
    (tmp_path / "in.graph").write_text(MODEL)
    (tmp_path / "none.rules").write_text("")
    regraft("run", "-r", "none.rules", "in.graph", "-o", "in.onnx", cwd=tmp_path)

    def run(*flags, code=0):
        done = regraft("run", "in.onnx", "-o", "out.onnx", *flags, cwd=tmp_path, code=code)
        if code:
            return None, done.stderr
        onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
        return onnx.load(tmp_path / "out.onnx").graph, done.stderr

    return run


def test_an_overridable_initializer_is_kept_and_named(optimise):
    graph, messages = optimise()
    assert [value.name for value in graph.input] == ["x", "gain"]
    assert "Neg" in [node.op_type for node in graph.node]
    assert "--freeze" in messages


def test_freeze(optimise):
    graph, messages = optimise("--freeze")
    assert [value.name for value in graph.input] == ["x"]
    assert sorted(node.op_type for node in graph.node) == ["Mul", "Shape"]
    assert "--freeze" not in messages


@pytest.mark.parametrize(
    "flags",
    [["--dim", "batch=5"], ["--dim", "batch:5"], ["--dim", "batch=5"] * 2, ["--dim", "batch=5", "--input-shape", "5,3"]]
    + [["--input-shape", shape] for shape in ["x=5,3", "x:5,3", "x:5x3", "x=[5, 3]", "5,3"]],
)
def test_a_fixed_shape_reaches_inputs_outputs_and_rules(optimise, flags):
    graph, _ = optimise(*flags)
    for value in graph.input[0], graph.output[0]:
        assert [dim.dim_value for dim in value.type.tensor_type.shape.dim] == [5, 3]
    assert "Shape" not in [node.op_type for node in graph.node]


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--dim", "bach=5"], 2, "no input has a dimension `bach`"),
        (["--dim", "bach=5"], 2, "did you mean `batch`"),
        (["--dim", "batch=5,n=2"], 2, "a flag of its own"),
        (["--dim", "batch=4", "--input-shape", "x=5,3"], 1, "`batch` cannot be 4"),
        (["--dim", "batch=5", "--dim", "batch=4"], 1, "`batch` cannot be 4"),
        (["--input-shape", "y=5,3"], 2, "there is no input `y`"),
        (["--input-shape", "pixels=5,3"], 2, "`regraft show` prints the inputs"),
        (["--input-shape", "gain=4"], 1, "does not fit its type"),
        (["--input-shape", "x=5"], 1, "does not fit its type"),
    ],
)
def test_a_shape_that_does_not_fit(optimise, flags, code, message):
    assert message in optimise(*flags, code=code)[1]


def test_sizes_that_contradict_each_other(regraft):
    text = "use onnx\ngraph g(x: f32[N, 2], y: f32[M, 2]) { z = Add(x, y)  return z }"
    said = regraft("run", "-e", text, "--dim", "N=3", "--dim", "M=4", code=1).stderr
    assert "the Add that computes `z` cannot run" in said and "f32[3, 2], f32[4, 2]" in said


def test_shapes_of_several_inputs(regraft):
    text = 'use onnx\nAdd(%"in:0": f32[N, 2], y: f32[M])'
    shown = regraft("show", "-e", text, "--types", "--input-shape", "in:0:4,2", "--input-shape", "y:2").stdout
    assert '%"in:0": f32[4, 2], y: f32[2]' in shown
    assert "2 inputs" in regraft("show", "-e", text, "--input-shape", "4,2", code=2).stderr
