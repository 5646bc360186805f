"""Models on which a search beats the default pipeline. The benchmark builds them too, at a larger width."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

TO_FIRST, TO_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


class Builder:
    def __init__(self):
        self.nodes, self.weights, self.random = [], [], np.random.default_rng(1)

    def __call__(self, op, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, array):
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, *shape, reads=1):
        return self.constant((self.random.standard_normal(shape) / reads**0.5).astype(np.float32))

    def model(self, shape, output, output_shape):
        ends = [
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, s)] for n, s in (("x", shape), (output, output_shape))
        ]
        graph = helper.make_graph(self.nodes, "main", *ends, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def low_rank_adapters(width, rank=4):
    """Three layers, each with an adapter in one of the ways in which they are exported."""
    op, x = Builder(), "x"
    for way in ("beside", "after a bias", "in the weight"):
        weight, scale = op.weight(width, width, reads=width), op.constant(np.float32(0.5))
        down, up = op.weight(width, rank, reads=width), op.weight(rank, width, reads=rank)
        if way == "in the weight":
            x = op("MatMul", x, op("Add", weight, op("Mul", op("MatMul", down, up), scale)))
        else:
            layer = op("MatMul", x, weight)
            layer = layer if way == "beside" else op("Add", layer, op.weight(width))
            x = op("Add", layer, op("Mul", op("MatMul", op("MatMul", x, down), up), scale))
        x = op("Relu", x)
    return op.model([1, 16, width], x, [1, 16, width])


def channels_last(channels, size=16, blocks=4):
    """A residual network with gates, as a converter leaves it: each convolution stands between two Transposes."""
    op = Builder()

    def convolve(x, inputs, kernel):
        weight = op.weight(channels, inputs, kernel, kernel, reads=inputs * kernel * kernel)
        y = op("Conv", op("Transpose", x, perm=TO_FIRST), weight, pads=[kernel // 2] * 4)
        return op("Add", op("Transpose", y, perm=TO_LAST), op.weight(channels))

    x = op("Relu", convolve("x", 3, 3))
    for _ in range(blocks):
        y = convolve(x, channels, 3)
        y = op("Mul", y, op("Sigmoid", y))
        mean = op("ReduceMean", y, op.constant(np.array([1, 2])))
        y = op("Mul", y, op("Sigmoid", convolve(mean, channels, 1)))
        x = op("Relu", op("Add", x, convolve(op("Concat", x, y, axis=3), 2 * channels, 1)))
    return op.model([1, size, size, 3], x, [1, size, size, channels])
