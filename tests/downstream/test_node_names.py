"""The node that does a replaced node's work takes its name."""

import onnx
import pytest
from exports import Export

FLOAT = onnx.TensorProto.FLOAT


@pytest.fixture
def nodes_after(regraft, tmp_path):
    def run(e, output, *flags, rules=None):
        if rules:
            (tmp_path / "my.rules").write_text(f"use onnx\n{rules}")
            flags = (*flags, "-r", tmp_path / "my.rules")
        e.graph.output.append(onnx.helper.make_empty_tensor_value_info(output))
        onnx.save(
            onnx.helper.make_model(e.graph, opset_imports=[onnx.helper.make_opsetid("", 17)]), tmp_path / "in.onnx"
        )
        regraft("run", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags)
        return [(node.op_type, node.name) for node in onnx.load(tmp_path / "out.onnx").graph.node]

    return run


def test_a_conv_keeps_its_name_whatever_it_absorbs(nodes_after):
    e = Export()
    x = e.Pad(e.Mul(e.input("x", FLOAT, 1, 2, 6), 2.0), [0, 0, 1, 0, 0, 1])
    x = e.Conv(x, e.weight(3, 2, 3), name="conv")
    x = e.BatchNormalization(x, e.near(1, 3), e.near(0, 3), e.near(0, 3), e.near(1, 3))
    assert nodes_after(e, e.Relu(e.Mul(x, 0.5), name="relu")) == [("Conv", "conv"), ("Relu", "relu")]


def test_so_does_each_node_that_a_scale_passes(nodes_after):
    e = Export()
    x = e.Add(e.MatMul(e.input("x", FLOAT, 2, 8), e.weight(8, 8), name="product"), e.weight(8), name="bias")
    x = e.Mul(e.Transpose(x, perm=[1, 0], name="turn"), 0.5)
    assert nodes_after(e, x) == [("MatMul", "product"), ("Add", "bias"), ("Transpose", "turn")]


@pytest.mark.parametrize(
    ("flags", "operator"),
    [(["--pipeline=compact"], "Gemm"), (["-r", "compile", "--set=dynamic=true"], "MatMulInteger")],
)
def test_one_product_does_the_work_of_another(nodes_after, flags, operator):
    e = Export()
    x = e.Add(e.MatMul(e.input("x", FLOAT, 2, 8), e.weight(8, 8), name="product"), e.weight(8))
    assert [node for node in nodes_after(e, x, *flags) if "product" in node[1]] == [(operator, "product")]


def test_a_node_that_stays_keeps_its_name(nodes_after):
    e = Export()
    shared = e.Exp(e.input("x", FLOAT, 2), name="shared")
    x = e.Add(e.Reciprocal(shared, name="inverse"), shared, name="sum")
    found = nodes_after(e, x, rules="rule r: Reciprocal(Exp(x)) => Exp(Neg(x))")
    assert found == [("Exp", "shared"), ("Neg", ""), ("Exp", "inverse"), ("Add", "sum")]


def test_nodes_of_one_kind_pair_up_in_order(nodes_after):
    e = Export()
    a, b = e.Neg(e.input("x", FLOAT, 2), name="first"), e.Neg(e.input("y", FLOAT, 2), name="second")
    x = e.Relu(e.Max(a, b, name="larger"), name="relu")
    found = nodes_after(e, x, rules="rule r: Relu(Max(Neg(x), Neg(y))) => Max(Neg(Min(x, 0)), Neg(Min(y, 0)))")
    assert [node for node in found if node[1]] == [("Neg", "first"), ("Neg", "second"), ("Max", "larger")]
