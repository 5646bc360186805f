"""Graph text gives the parameters of local functions no types, and ONNX needs them."""

import numpy as np
import onnx
import onnxruntime
import pytest

LEAK = "graph my::Leak(x, by=none) { return LeakyRelu(x, alpha=$by) }"
BRANCH = "graph() { return my::Leak(x, by=$amount) }"


@pytest.fixture
def written(regraft, tmp_path):
    def write(call, functions):
        text = f"use onnx 18\ngraph main(x: f32[2]) {{\n y = {call}\n return y: f32[2]\n}}\n{functions}\n"
        regraft("show", "-e", text, "-o", tmp_path / "out.onnx")
        model = onnx.load(tmp_path / "out.onnx")
        onnx.checker.check_model(model, full_check=True)
        return model

    return write


@pytest.mark.parametrize(
    ("call", "outer"),
    [
        ("my::Outer(x, amount=2.0)", "graph my::Outer(x, amount=none) { return my::Leak(x, by=$amount) }"),
        ("my::Outer(x, amount=2)", "graph my::Outer(x, amount=none) { return my::Leak(x, by=$amount) }"),
        ("my::Outer(x)", "graph my::Outer(x, amount=2) { return my::Leak(x, by=$amount) }"),
        (
            "my::Top(x, k=2)",
            "graph my::Top(x, k=none) { return my::Outer(x, amount=$k) }\n"
            "graph my::Outer(x, amount=none) { return my::Leak(x, by=$amount) }",
        ),
        (
            "my::Outer(x, amount=2)",
            f"graph my::Outer(x, amount=none) {{ return If(true, then_branch={BRANCH}, else_branch={BRANCH}) }}",
        ),
    ],
)
def test_a_parameter_that_is_handed_on(written, call, outer):
    session = onnxruntime.InferenceSession(written(call, f"{outer}\n{LEAK}").SerializeToString())
    assert session.run(None, {"x": np.float32([-1, 3])})[0].tolist() == [-2, 3]


@pytest.mark.parametrize(("given", "kind"), [(', a="text"', "STRING"), (", a=[1.5]", "FLOATS"), ("", "INT")])
def test_a_parameter_that_no_known_operator_reads(written, given, kind):
    functions = "graph my::F(x, a=none) { return my::G(x, b=$a) }\ngraph my::G(x, b=none) { return Neg(x) }"
    (attribute,) = written(f"my::F(x{given})", functions).functions[0].node[0].attribute
    assert (attribute.ref_attr_name, attribute.type) == ("a", getattr(onnx.AttributeProto, kind))
