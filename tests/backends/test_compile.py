"""The `compile` pipeline and the example back ends, as a user meets them."""

import re

import onnx
import pytest


def operators(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


def test_every_unsupported_node_is_listed(regraft):
    chain = " ".join(f"v{i + 1} = Atan(v{i})" for i in range(300))
    text = f"""graph g(v0: f32[2], c: bool[]) {{ {chain}
        y = If(c, then_branch=graph () {{ inner = Asin(v300) return inner }},
               else_branch=graph () {{ return Neg(v300) }})
        return y }}"""
    said = regraft("run", "-r", "compile", "--set", "supported=[If, Mul]", "-e", text, code=1).stderr
    assert re.findall(r"`(v\d+|inner|y)`", said) == [f"v{i + 1}" for i in range(300)] + ["inner"]


def test_the_list_may_name_any_operator_but_no_misspelt_one(regraft):
    run = ["run", "-r", "compile", "-e", "Det(x: f32[2, 2])", "--set"]
    assert regraft(*run, "supported=[Det, StringSplit, com.acme::Own]").stdout == "Det(x)\n"
    assert "did you mean `MatMul`" in regraft(*run, "supported=[Matmul]", code=2).stderr
    assert "a list of operators" in regraft(*run, "supported=[1]", code=2).stderr


def test_the_status_says_what_is_lacking(regraft):
    run = ["run", "-r", "compile", "--set", "supported=[Mul, Tanh, Softplus]", "--status"]
    assert "the back end lacks `Mish`" in regraft(*run, "-e", "Mul(x: f32[N], Tanh(Softplus(x)))").stderr


def test_a_lowering_of_ones_own_goes_on_through_the_librarys(regraft, tmp_path):
    (tmp_path / "mine.rules").write_text("""import "compile.rules"
        rule cosh: Cosh(x) => Mean(Exp(x), Exp(Neg(x))) if not is_supported(self)
        pass mine { cosh lowering }
        pipeline default { compile(supported=[Add, Mul, Exp], lowering=mine) }""")
    found = regraft("run", "-r", tmp_path / "mine.rules", "-e", "Cosh(x: f32[N])").stdout
    assert found == "Mul(Add(Exp(x), Exp(Mul(x, -1.0))), 0.5)\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("suported=[Add]", "did you mean `supported`?"),
        ("before=3", "the name of a rule, pass or pipeline"),
        ("before=default", "a cycle: default -> default"),
        ("supported=3", "a list of operators"),
        ("fast_math=[]", "the option `fast_math` is a boolean"),
        ("Add", "`NAME=VALUE`"),
    ],
)
def test_mistakes_in_settings(regraft, tmp_path, settings, message):
    (tmp_path / "mine.rules").write_text(f'import "compile.rules"\npipeline default {{ compile({settings}) }}\n')
    said = regraft("run", "-r", tmp_path / "mine.rules", "-e", "Neg(x)", code=1).stderr
    assert "mine.rules:2:" in said
    assert message in said


@pytest.mark.parametrize(("backend", "name"), [("minimal", "convnext"), ("onnxruntime", "mobilenet_v3")])
def test_example_back_ends_on_real_models(regraft, root, shared, same, tmp_path, backend, name):
    model, output = shared / f"onnx/models/{name}.onnx", tmp_path / "out.onnx"
    regraft("run", "-r", f"backends/{backend}", model, "-o", output)
    same.Reference(model).check(output)
    found = set(operators(onnx.load(output).graph)) - {"Constant"}
    if backend == "minimal":
        listed = re.search(r"supported=\[(.*?)\]", (root / "rules/backends/minimal.rules").read_text(), re.DOTALL)[1]
        assert found <= set(re.findall(r"\w+", listed))
        assert len(re.findall(r"\w+", listed)) <= 40
    else:
        assert "FusedConv" in found


def test_a_boolean_spelt_as_in_python_is_named(regraft):
    said = regraft("run", "-r", "compile", "--set", "quantize=True", "-e", "Relu(x)", code=2).stderr
    assert "`quantize` is `true` or `false`, not `True`" in said
