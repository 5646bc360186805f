"""ONNX Runtime's quantisers find the same products after the default pipeline as before it, under the same names."""

import exports
import onnx
import pytest
from exports import Export, linear, text_encoder
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

FLOAT = onnx.TensorProto.FLOAT


def perceptron(path):
    e = Export()
    x = e.input("x", FLOAT, "batch", exports.WIDTH)
    gates = [e.Sigmoid(e.Mul(linear(e, x), 0.5)) for _ in range(3)]
    return e.save(path, linear(e, e.Sum(*gates)), "batch", exports.WIDTH)


def channels_last(path):
    e = Export()
    x = linear(e, e.Relu(linear(e, e.input("x", FLOAT, 1, 5, 5, exports.WIDTH))))
    return e.save(path, e.Transpose(x, perm=[0, 3, 1, 2]), 1, exports.WIDTH, 5, 5)


def names_of(model, *operators):
    return sorted(node.name for node in model.graph.node if node.op_type in operators)


def four_bits(path, excluded):
    tool = MatMulNBitsQuantizer(onnx.load(path), bits=4, block_size=16, nodes_to_exclude=excluded)
    tool.process()
    return names_of(tool.model.model, "MatMulNBits")


def eight_bits(path, excluded):
    quantize_dynamic(path, path.with_name("int8.onnx"), nodes_to_exclude=excluded)
    return names_of(onnx.load(path.with_name("int8.onnx")), "MatMulInteger")


@pytest.mark.parametrize("quantiser", [four_bits, eight_bits])
@pytest.mark.parametrize("write", [text_encoder, perceptron, channels_last])
def test_the_same_products_are_quantised(regraft, tmp_path, write, quantiser):
    before, after = write(tmp_path / "in.onnx"), tmp_path / "out.onnx"
    regraft("run", before, "-o", after)
    excluded = names_of(onnx.load(before), "MatMul")[:1]
    wanted = quantiser(before, excluded)
    assert wanted
    assert quantiser(after, excluded) == wanted
