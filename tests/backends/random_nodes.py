"""Single nodes with random attributes, dtypes and values, for comparing regraft with ONNX Runtime."""

import random
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import helper, numpy_helper

NEWEST_OPSET = 28
FLOATS = (np.float32, np.float32, np.float32, np.float64, np.float16)
NUMBERS = (*FLOATS, np.int32, np.int64, np.int64, np.int8, np.uint8)
EXTREMES = (0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.5, 30.0, -30.0, 100.0, -100.0, np.inf, -np.inf, np.nan)
MAKERS = {}


@dataclass
class Case:
    op: str
    opset: int
    inputs: list
    attributes: dict = field(default_factory=dict)
    outputs: int = 1

    def __str__(self):
        def abbreviate(x):
            return x if x is None else f"{x.dtype}{list(x.shape)}{x.ravel().tolist() if x.size < 9 else ''}"

        return f"{self.op}-{self.opset}({', '.join(str(abbreviate(x)) for x in self.inputs)}) {self.attributes}"

    def model(self, fed=None):
        """`fed` says which sizes the first input declares, "fixed" or "open" ones. Otherwise it is a constant."""
        names = ["" if x is None else f"x{index}" for index, x in enumerate(self.inputs)]
        while not names[-1]:
            names.pop()
        weights = [numpy_helper.from_array(x, name) for name, x in zip(names, self.inputs, strict=False) if name]
        results = [f"y{index}" for index in range(self.outputs)]
        nodes, ports = [helper.make_node(self.op, names, results, **self.attributes)], []
        if fed:
            first = weights.pop(0)
            sizes = [size if fed == "fixed" else f"n{axis}" for axis, size in enumerate(first.dims)]
            ports.append(helper.make_tensor_value_info("x0", first.data_type, sizes))
            nodes.append(helper.make_node("Shape", ["y0"], ["sizes"]))
            results.append("sizes")
        graph = helper.make_graph(nodes, "g", ports, [onnx.ValueInfoProto(name=name) for name in results], weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)


class Dice(random.Random):
    def pick(self, *choices):
        return self.choice(choices)

    def ints(self, count, low, high):
        return [self.randint(low, high) for _ in range(count)]

    def shape(self, least=1, most=3):
        return [self.pick(0, *[1, 2, 3, 4] * 5) for _ in range(self.randint(least, most))]

    def array(self, shape, dtype=np.float32, extremes=False):
        count = int(np.prod(shape, dtype=int))
        if np.issubdtype(dtype, np.floating):
            wild = extremes and self.random() < 0.4
            items = [self.choice(EXTREMES) if wild else self.randint(-24, 24) / 8 for _ in range(count)]
        else:
            items = self.ints(count, -9 * np.issubdtype(dtype, np.signedinteger), 1 if dtype == np.bool_ else 9)
        return np.array(items, dtype).reshape(shape)

    def indices(self, shape, low, high):
        return np.array(self.ints(int(np.prod(shape, dtype=int)), low, high), np.int64).reshape(shape)

    def maybe(self, value):
        return self.pick(value, None)

    def axis(self, rank):
        return self.randrange(-rank, rank)


def makes(ops):
    def register(maker):
        MAKERS.update(dict.fromkeys(ops.split(), maker))
        return maker

    return register


def random_case(op, seed):
    """A maker gives inputs by position and named operands. Each of these goes where the opset has it, if it does."""
    dice = Dice(f"{op} {seed}")
    first = next(opset for opset in range(7, NEWEST_OPSET + 1) if onnx.defs.has(op, opset))
    opset = dice.randint(first, NEWEST_OPSET)
    schema = onnx.defs.get_schema(op, opset)
    inputs, named = MAKERS[op](dice, op)
    outputs = min(named.pop("outputs", 1), schema.max_output)
    places = [port.name for port in schema.inputs]
    for name, value in named.items():
        if name in places and value is not None:
            inputs += [None] * (places.index(name) + 1 - len(inputs))
            inputs[places.index(name)] = np.asarray(value, np.int64 if isinstance(value, list) else None)
    attributes = {
        name: np.asarray(value).tolist()
        for name, value in named.items()
        if name in schema.attributes and value is not None and np.size(value)
    }
    return Case(op, opset, [x if x is None else np.asarray(x) for x in inputs], attributes, outputs)


@makes(
    """Abs Neg Relu Sign Ceil Floor Round Reciprocal Sqrt Exp Log Erf Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh
    Acosh Atanh Sigmoid Softplus Softsign Mish Gelu HardSigmoid HardSwish LeakyRelu ThresholdedRelu Elu Celu Selu Shrink
    IsNaN IsInf Swish NonZero"""
)
def unary(dice, op):
    named = {name: dice.maybe(dice.pick(-1.5, 0.25, 2.0)) for name in ("alpha", "beta", "gamma", "bias", "lambd")}
    named |= {"approximate": dice.maybe("tanh"), "detect_negative": dice.maybe(0)}
    return [dice.array(dice.shape(0, 2), dice.choice(NUMBERS), extremes=True)], named


@makes("Add Sub Mul Div Mod Pow Min Max Sum Mean PRelu Equal Less GreaterOrEqual BitShift BitwiseAnd")
def binary(dice, op):
    dtype, shape = dice.choice(NUMBERS), dice.shape(0, 2)
    other = dice.array(dice.pick(shape, shape[1:], []), dice.choice(NUMBERS) if op == "Pow" else dtype, extremes=True)
    if op in ("Div", "Mod") and other.dtype.kind != "f":
        other = np.where(other == 0, other + 2, other)
    named = {"fmod": dice.maybe(1), "direction": dice.pick("LEFT", "RIGHT")}
    return [dice.array(shape, dtype, extremes=True), other], named


@makes("Clip")
def clip(dice, op):
    dtype = dice.choice(NUMBERS)
    bounds = {name: dice.maybe(dice.array([], dtype, extremes=True)) for name in ("min", "max")}
    return [dice.array([6], dtype, extremes=True)], bounds


@makes("Cast")
def cast(dice, op):
    to = helper.np_dtype_to_tensor_dtype(np.dtype(dice.pick(*NUMBERS, np.bool_)))
    return [dice.array([5], dice.pick(*NUMBERS, np.bool_), extremes=True)], {"to": to}


@makes(
    """ReduceSum ReduceProd ReduceMin ReduceMax ReduceMean ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum
    ReduceLogSumExp ArgMax ArgMin Softmax LogSoftmax Hardmax CumSum CumProd LpNormalization Flatten TopK"""
)
def along_axes(dice, op):
    shape = dice.shape()
    axes = dice.sample(range(len(shape)), dice.randint(0, len(shape)))
    flags = "keepdims noop_with_empty_axes select_last_index exclusive reverse largest"
    named = {name: dice.pick(None, 0, 1) for name in flags.split()}
    named |= {"axes": dice.maybe(axes), "axis": dice.axis(len(shape)), "p": dice.maybe(1), "k": 1, "K": [min(shape)]}
    return [dice.array(shape, dice.choice(NUMBERS), extremes=True)], named | {"outputs": 2}


@makes("Unique")
def unique(dice, op):
    x = dice.array(dice.ints(2, 1, 4), dice.pick(np.float32, np.int64)) // 3
    return [x], {"axis": dice.maybe(dice.axis(2)), "sorted": dice.maybe(0), "outputs": 4}


def window(dice, rank):
    auto_pad = dice.pick(None, None, "VALID", "SAME_UPPER", "SAME_LOWER")
    return {
        "kernel_shape": dice.ints(rank, 1, 3),
        "strides": dice.maybe(dice.ints(rank, 1, 4)),
        "dilations": dice.pick(None, None, dice.ints(rank, 1, 3)),
        "auto_pad": auto_pad,
        "pads": None if auto_pad else dice.maybe(dice.ints(2 * rank, 0, 2)),
    }


@makes("MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool")
def pool(dice, op):
    rank = dice.randint(1, 2)
    named = {name: dice.maybe(1) for name in ("ceil_mode", "count_include_pad", "storage_order")}
    named |= window(dice, rank) | {"p": dice.pick(None, 1, 3), "outputs": dice.randint(1, 2)}
    return [dice.array([1, 2, *dice.ints(rank, 1, 8)], dice.choice(FLOATS))], named


@makes("Conv ConvTranspose ConvInteger")
def convolution(dice, op):
    rank, group, dtype = dice.randint(1, 2), dice.randint(1, 2), np.uint8 if op == "ConvInteger" else np.float32
    named, sizes = window(dice, rank), dice.ints(rank, 1, 7)
    filters = [2, 2 // group, *named["kernel_shape"]]
    named |= {"group": group, "B": dice.maybe(dice.array([2])), "output_padding": dice.maybe(dice.ints(rank, 0, 1))}
    strides = named["strides"] or [1] * rank
    named["output_shape"] = dice.pick(
        None, None, [n * s + dice.randint(-1, 2) for n, s in zip(sizes, strides, strict=True)]
    )
    named["x_zero_point"] = dice.maybe(np.uint8(3))
    return [dice.array([1, 2, *sizes], dtype), dice.array(filters, dtype)], named


@makes("QLinearConv QLinearMatMul")
def quantized_product(dice, op):
    dtype, named = dice.pick(np.uint8, np.int8), window(dice, 1)
    shapes = ([1, 2, dice.randint(1, 7)], [2, 2, *named["kernel_shape"]]) if op == "QLinearConv" else ([3, 2], [2, 3])
    scales = [np.float32(dice.pick(0.5, 0.1, 0.3, 1)) for _ in range(3)]
    x, w, *zeros = (dice.array(shape, dtype) for shape in (*shapes, [], [], []))
    return [x, scales[0], zeros[0], w, scales[1], zeros[1], scales[2], zeros[2]], named


@makes("MaxUnpool")
def unpool(dice, op):
    named = {"kernel_shape": [2], "strides": [dice.randint(1, 3)], "pads": dice.maybe([0, 1])}
    return [dice.array([1, 2, 3]), dice.indices([1, 2, 3], 0, 5)], named


@makes("Col2Im")
def col2im(dice, op):
    size, block, stride, pads = dice.randint(3, 6), dice.randint(1, 3), dice.randint(1, 3), dice.ints(2, 0, 2)
    columns = dice.array([1, 2 * block, (size + sum(pads) - block) // stride + 1])
    return [columns], {"image_shape": [size], "block_shape": [block], "strides": [stride], "pads": pads}


@makes("AffineGrid")
def affine_grid(dice, op):
    return [dice.array([1, 2, 3])], {"size": [1, 1, *dice.ints(2, 1, 3)], "align_corners": dice.maybe(1)}


@makes("Resize")
def resize(dice, op):
    shape = [1, 1, *dice.ints(2, 1, 6)]
    transforms = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
    named = {
        "mode": dice.pick("nearest", "linear", "cubic"),
        "coordinate_transformation_mode": dice.choice(transforms.split()),
        "nearest_mode": dice.pick(None, "round_prefer_ceil", "floor", "ceil"),
        "antialias": dice.pick(None, None, 1),
        "exclude_outside": dice.pick(None, None, 1),
        "cubic_coeff_a": dice.maybe(-0.5),
        "extrapolation_value": dice.maybe(7.0),
        "roi": np.float32([0, 0, dice.pick(0, 0.25, -0.5), 0, 1, 1, dice.pick(1, 0.75), dice.pick(1, 1.5)]),
        "scales": np.float32([1, 1, *(dice.pick(0.3, 0.5, 0.75, 1, 1.25, 1.5, 2, 3) for _ in range(2))]),
    }
    if dice.random() < 0.4:
        named |= {"scales": np.float32([]), "sizes": [1, 1, *dice.ints(2, 1, 8)]}
    if "sizes" in named and dice.random() < 0.3:
        named |= {"axes": [2, 3], "sizes": named["sizes"][2:], "roi": named["roi"][[2, 3, 6, 7]]}
        named["keep_aspect_ratio_policy"] = dice.pick("stretch", "not_larger", "not_smaller")
    return [dice.array(shape, dice.pick(np.float32, np.float32, np.uint8))], named


@makes("GridSample")
def grid_sample(dice, op):
    named = {"mode": dice.pick(None, "nearest", "cubic", "bicubic"), "align_corners": dice.maybe(1)}
    named["padding_mode"] = dice.pick("zeros", "border", "reflection")
    return [dice.array([1, 1, *dice.ints(2, 1, 4)]), dice.array([1, 2, 2, 2]) / dice.pick(1, 2, 3)], named


@makes("RoiAlign")
def roi_align(dice, op):
    named = {"sampling_ratio": dice.maybe(2), "output_height": 2}
    named["coordinate_transformation_mode"] = dice.maybe("output_half_pixel")
    return [dice.array([1, 1, 5, 5]), np.float32([[0, 1, dice.pick(0.2, 3), 4]]), np.int64([0])], named


@makes("Pad")
def pad(dice, op):
    shape, dtype = dice.shape(1, 2), dice.choice(NUMBERS)
    named = {"pads": dice.ints(2 * len(shape), -1, 4), "mode": dice.pick("constant", "reflect", "edge", "wrap")}
    return [dice.array(shape, dtype)], named | {"value": 1.5, "constant_value": dice.maybe(dice.array([], dtype))}


@makes("Slice Split Trilu Tile Expand Squeeze CenterCropPad EyeLike")
def cut(dice, op):
    shape = dice.shape(1, 2)
    bounds = [*range(-6, 7), 2**63 - 1, -(2**63), 2**31 - 1]
    named = {"starts": [dice.choice(bounds)], "ends": [dice.choice(bounds)], "steps": [dice.pick(1, 2, -1, -2)]}
    named |= {"axes": [dice.axis(len(shape))], "axis": dice.axis(len(shape)), "upper": dice.maybe(0)}
    named |= {"k": np.int64(dice.randint(-3, 3)), "repeats": dice.ints(len(shape), 0, 2)}
    named |= {"outputs": dice.randint(1, 3), "shape": dice.ints(1, 0, 4)}
    return [dice.array(shape, dice.choice(NUMBERS))], named | {"num_outputs": named["outputs"]}


@makes("Gather GatherElements ScatterElements")
def elements(dice, op):
    x = dice.array([3, 3], dice.choice(NUMBERS), extremes=True)
    named = {"axis": dice.axis(2), "reduction": dice.pick(None, "add", "mul", "max", "min")}
    return [x, dice.indices([2, 2], -3, 2)], named | {"updates": dice.array([2, 2], x.dtype, extremes=True)}


@makes("GatherND ScatterND")
def by_tuples(dice, op):
    x, depth = dice.array([2, 3, 2], dice.choice(NUMBERS), extremes=True), dice.randint(1, 2)
    named = {"batch_dims": dice.maybe(1), "reduction": dice.pick(None, "add", "mul", "max", "min")}
    return [x, dice.indices([2, depth], -2, 1)], named | {"updates": dice.array([2, *x.shape[depth:]], x.dtype, True)}


@makes("OneHot")
def one_hot(dice, op):
    indices = dice.pick(dice.indices([4], -5, 5), dice.array([4]))
    return [indices, dice.pick(np.int64(3), np.float32(3.5)), np.float32([2, 5])], {"axis": dice.axis(2)}


@makes("Range")
def counting(dice, op):
    dtype = dice.pick(np.float32, np.float64, np.int32, np.int64)
    return [np.array(dice.pick(0, 1, -3.3), dtype), dice.array([], dtype), np.array(dice.pick(1, -2, 1.1), dtype)], {}


@makes("Compress ReverseSequence DepthToSpace SpaceToDepth Dropout Det")
def rearranging(dice, op):
    named = {"condition": dice.array([dice.randint(1, 4)], np.bool_), "axis": dice.maybe(1), "blocksize": 2}
    named |= {"sequence_lens": dice.ints(4, 0, 4), "mode": dice.maybe("CRD"), "outputs": 2}
    return [dice.array([4, 4, 2, 2], dice.choice(FLOATS))], named


@makes("MatMul Gemm Einsum")
def product(dice, op):
    dtype, (rows, inner, columns) = dice.choice(NUMBERS), dice.shape(3, 3)
    named = {"alpha": dice.pick(None, 0.0, 0.5), "beta": dice.pick(None, 0.0, 2.0)}
    named |= {"C": dice.array([columns], dtype, extremes=True), "equation": dice.pick("ij,jk", "ij,jk->ki", "ij,jk->j")}
    return [dice.array([rows, inner], dtype, extremes=True), dice.array([inner, columns], dtype)], named


@makes(
    """BatchNormalization InstanceNormalization GroupNormalization LayerNormalization RMSNormalization LRN
    MeanVarianceNormalization"""
)
def normalization(dice, op):
    dtype = dice.choice(FLOATS)
    x = dice.array([2, 4, dice.randint(1, 2), 4], dtype) * dtype(dice.pick(1, 1, 0))
    count = {"BatchNormalization": 4, "RMSNormalization": 1, "LRN": 0, "MeanVarianceNormalization": 0}.get(op, 2)
    named = {"epsilon": dice.maybe(0.1), "axis": dice.pick(-1, 1, 2), "num_groups": dice.pick(2, 4)}
    named |= {"size": dice.randint(1, 5), "alpha": 0.5, "axes": dice.maybe([1, 2])}
    named["outputs"] = dice.pick(1, 3) if op == "LayerNormalization" else 1
    return [x, *(abs(dice.array([dice.pick(4, 4, 4, 2)], dtype)) for _ in range(count))], named


@makes("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(dice, op):
    named = {
        "reduction": dice.pick("none", "sum", "mean"),
        "ignore_index": dice.maybe(1),
        "outputs": dice.randint(1, 2),
    }
    return [dice.array([2, 3]), dice.indices([2], 0, 2), dice.maybe(abs(dice.array([3])))], named


@makes("RNN GRU LSTM")
def recurrent(dice, op):
    gates, direction = {"RNN": 1, "GRU": 3, "LSTM": 4}[op], dice.pick("forward", "reverse", "bidirectional")
    ways = 1 + (direction == "bidirectional")
    functions = ["Tanh", "Relu", "Sigmoid", "LeakyRelu", "HardSigmoid", "Elu", "Softsign", "ThresholdedRelu", "Affine"]
    named = {"hidden_size": 2, "direction": direction, "clip": dice.maybe(0.5), "outputs": dice.randint(1, 3)}
    named |= {"linear_before_reset": dice.maybe(1), "input_forget": dice.maybe(1)}
    named |= {"activations": dice.maybe(dice.choices(functions, k=ways * (gates - (gates > 1))))}
    named |= {"B": dice.maybe(dice.array([ways, 4 * gates])), "sequence_lens": dice.maybe(np.int32(dice.ints(2, 0, 3)))}
    named |= {name: dice.maybe(dice.array([ways, 2, 2])) for name in ("initial_h", "initial_c")}
    named["P"] = dice.maybe(dice.array([ways, 6]))
    return [dice.array([3, 2, 2]), dice.array([ways, 2 * gates, 2]) / 4, dice.array([ways, 2 * gates, 2]) / 4], named


@makes("Attention")
def attention(dice, op):
    queries, keys, past, heads = dice.randint(1, 3), dice.randint(1, 3), dice.pick(0, 0, 1, 2), dice.randint(1, 2)
    named = {"is_causal": dice.maybe(1), "softcap": dice.maybe(1.5), "scale": dice.maybe(0.3)}
    named |= {"qk_matmul_output_mode": dice.randint(0, 3), "outputs": dice.pick(3, 4) if past else 1}
    named |= {"left_window_size": dice.pick(None, None, 0, 1), "right_window_size": dice.pick(None, None, 0, 1)}
    mask = [dice.pick(queries, 1), keys + past - dice.pick(0, 0, 0, 1) or 1]
    named["attn_mask"] = dice.maybe(dice.array(mask, dice.pick(np.float32, np.bool_)))
    if past:
        named |= {name: dice.array([1, heads, past, 2]) for name in ("past_key", "past_value")}
    else:
        named["nonpad_kv_seqlen"] = dice.maybe([dice.randint(0, keys)])
    return [dice.array([1, 2, queries, 2]), dice.array([1, heads, keys, 2]), dice.array([1, heads, keys, 2])], named


@makes("RotaryEmbedding")
def rotary_embedding(dice, op):
    width = dice.pick(2, 4)
    named = {"interleaved": dice.maybe(1), "rotary_embedding_dim": width, "position_ids": dice.indices([1, 3], 0, 4)}
    return [dice.array([1, 2, 3, 4]), dice.array([5, width // 2]), dice.array([5, width // 2])], named


@makes("QuantizeLinear DequantizeLinear DynamicQuantizeLinear")
def quantization(dice, op):
    narrow, shape = dice.pick(np.uint8, np.int8, np.int16), dice.pick([], [], [1], [4])
    scale = np.full(shape, dice.pick(0.25, 0.1, 0.003, -0.5), dice.pick(np.float32, np.float32, np.float16))
    x = dice.array([2, 4], narrow if op == "DequantizeLinear" else scale.dtype, extremes=True)
    if op == "DynamicQuantizeLinear":
        return [x * dice.pick(1, 1, 0)], {"outputs": 3}
    return [x, scale, dice.maybe(dice.array(shape, narrow))], {}


@makes("NonMaxSuppression")
def suppression(dice, op):
    named = {"center_point_box": dice.maybe(1), "max_output_boxes_per_class": dice.maybe([3])}
    named |= {name: dice.maybe(np.float32([dice.pick(0, 0.25, 1)])) for name in ("iou_threshold", "score_threshold")}
    return [dice.array([1, 4, 4]).round(), dice.array([1, 2, 4]).round()], named


@makes("DFT")
def fourier(dice, op):
    named = {"dft_length": dice.maybe(np.int64(dice.randint(1, 6))), "onesided": dice.maybe(1)}
    named["axis"] = dice.maybe(np.int64(dice.pick(1, 2, -2)))
    return [dice.array([1, dice.randint(1, 5), 4, 1 if named["onesided"] else 2])], named


@makes("STFT")
def short_fourier(dice, op):
    length = dice.randint(2, 5)
    named = {"window": dice.maybe(dice.array([length])), "frame_length": np.int64(length), "onesided": dice.maybe(0)}
    return [
        dice.array([dice.randint(1, 2), 8, 2 if named["onesided"] == 0 else 1]),
        np.int64(dice.randint(1, 3)),
    ], named


@makes("HannWindow HammingWindow BlackmanWindow")
def taper(dice, op):
    return [np.int64(dice.randint(1, 6))], {"periodic": dice.maybe(0), "output_datatype": dice.maybe(11)}
