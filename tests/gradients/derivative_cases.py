"""Expressions whose gradients are compared with finite differences.

A line is `FIRST OPSET+ | INPUTS | EXPRESSION`; statements may stand before the expression, each ended by `;`. The
values of an input whose name starts with `p` are positive. A letter in a shape is a symbol in one run, and the number
in SIZES in another.
"""

SIZES = {"N": 2, "V": 2, "M": 3, "H": 7, "W": 6, "U": 1}

UNARY = "Neg Abs Exp Sin Cos Erf Floor Ceil Round Sign Relu Sigmoid Tanh Softplus HardSigmoid Selu Identity"
REDUCTIONS = "Sum Mean L1 L2 SumSquare LogSumExp Max Min"

CASES = [f"11+ | x[N,M] | {op}(x)" for op in UNARY.split()]
CASES += [f"11+ | p[N,M] | {op}(p)" for op in ("Sqrt", "Log", "Reciprocal")]
CASES += [
    f"11+ | x[N,M,4] | Reduce{op}(x{operands})"
    for op in REDUCTIONS.split()
    for operands in ("", ", axes=[-1]", ", axes=[2, 0], keepdims=0")
]
CASES += [
    f"11+ | x[{left}] p[{right}] | {op}(x, p)"
    for op in ("Add", "Sub", "Mul", "Div", "Max", "Min")
    for left, right in (("N,M", "M"), ("N,1", "4,1,M"), ("N,U", "V,M"), ("", "N"))
]
CASES += [
    f"11+ | a[{left}] b[{right}] | MatMul(a, b)"
    for left, right in (
        *(("N,3", "3,4"), ("N,M,3", "3,4"), ("M,N", "4,V,3"), ("N,U,3,2", "M,2,4")),
        *(("M", "M"), ("M", "N,M,2"), ("4,N,M", "M")),
    )
]
CASES += """
11+ | x[N,M] | Mul(x, x)
11+ | x[N,M] | Max(x, x)
11+ | x[N,M] | Add(x, Floor(Exp(Mul(x, 0.1))))
11+ | x[N,M] | Exp(Mul(Floor(x), 0.1))
11+ | x[N,M] | Cast(Neg(Cast(x, to=f64)), to=f32)
15+ | x[N,M] y[1] | Cast(CastLike(x, Cast(y, to=f64)), to=f32)
11+ | a[N,M] b[M] c[] | Sum(a, b, c)
11+ | a[N,M] b[N,M] c[N,M] | Mean(a, b, c)
11+ | p[N,M] e[M] | Pow(p, Mul(e, 0.5))
11+ | x[N,M] | Pow(x, 2.0)
12+ | x[N,M] | Pow(Mul(x, 0.5), tensor(i64[], 3))
11+ | c[N,M] a[M] b[N,1] | Where(Greater(c, 0), a, b)
11+ | x[N,4,M] a[] b[] | Clip(x, Sub(Mul(a, 0.01), 1), Add(Mul(b, 0.01), 1))
11+ | x[N,M] | Clip(x, none, 0.5)
11+ | x[N,M] | LeakyRelu(x, alpha=0.2)
11+ | x[N,M] | Elu(x, alpha=0.7)
11+ | x[N,4,M] s[4,1] | PRelu(x, s)
14+ | x[N,4,M] | HardSwish(Mul(x, 2))
18+ | x[N,M] | Mish(x)
20+ | x[N,M] | Gelu(x)
20+ | x[N,M] | Gelu(x, approximate="tanh")
11+ | x[N,M,4] | Softmax(x, axis=1)
11+ | x[N,M,4] | LogSoftmax(x, axis=-2)
11+ | x[N,M] | Dropout(x)
12+ | x[N,M] r[] | y, mask = Dropout(x, Relu(Sub(r, 9)), true); y
11+ | x[N,3,H,W] | GlobalAveragePool(x)
11+ | x[N,3,H] | GlobalMaxPool(x)
11+ | x[N,M] | CumSum(x, 1, exclusive=1)
13+ | x[N,M] | ReduceSum(x, noop_with_empty_axes=1, keepdims=0)
18+ | x[N,M] | ReduceMean(x, noop_with_empty_axes=1)
11+ | x[N,4,M] | Softmax(Reshape(x, shape=[0, -1, 2]))
11+ | x[N,4,M] | Flatten(x, axis=2)
11+ | x[N,1,M] | Unsqueeze(Neg(Squeeze(x, axes=[1])), axes=[0])
11+ | x[N,4,M] | Transpose(x, perm=[1, 2, 0])
11+ | x[U,1,M] y[N,4,1] | Expand(x, Shape(y))
11+ | x[N,M] | Tile(x, [2, 3])
14+ | x[M,4] | Trilu(x, 1, upper=0)
11+ | a[N,M] b[V,2] c[N,H] | Concat(a, b, c, axis=-1)
11+ | x[N,5] | a, b, c = Split(x, split=[2, 1, 2], axis=1); Mul(a, Exp(c))
11+ | x[W,N] | a, b = Split(x, num_outputs=2); Mul(a, Exp(b))
11+ | x[N,5,6] | Slice(x, [-4, 1], [99, -2], [2, 1])
11+ | x[N,H] | Slice(x, [2], [5], [1])
11+ | x[N,H] | Slice(x, [-1], [0], [-1], [-2])
11+ | x[H,4] y[N] | Slice(x, Shape(y), [6])
11+ | x[N,H] v[] | Pad(x, [1, -1, 0, 2], v)
18+ | x[N,H] | Pad(x, [1, 2], none, [-1])
16+ | x[N,H] | Pad(x, [0, 2, 0, 3], mode="reflect")
11+ | x[H,M] | Gather(x, tensor(i64[2, 3], [1, 1, -1, 0, 6, 1]))
11+ | x[N,H,M] | Gather(x, tensor(i32[], -2), axis=1)
11+ | x[N,H] | Gather(x, [3, 3, 0], axis=-1)
16+ | x[N,H] | GatherElements(x, tensor(i64[2, 2], [1, 1, -1, 0]), axis=1)
16+ | x[N,H,M] | GatherND(x, tensor(i64[3, 2], [1, 1, 0, 4, 1, 1]))
13+ | x[N,2,M,V] | Resize(x, none, [1.0, 1.0, 2.0, 1.5])
11+ | x[N,2,M,W] | Resize(x, tensor(f32[0], []), [1.0, 1.0, 2.0, 0.5], mode="linear")
11+ | x[2,1,M,W] | Resize(x, tensor(f32[0], []), tensor(f32[0], []), [2, 1, 5, 4], mode="cubic")
13+ | x[N,2,M,V] r[8] | Resize(x, r, [1, 1, 2, 3], mode="linear", coordinate_transformation_mode="align_corners")
18+ | x[N,2,M,W] | Resize(x, none, [0.7, 2.0], axes=[3, 2], mode="linear", antialias=1)
11+ | s[] | DequantizeLinear(tensor(i8[3], [1, -2, 3]), s, tensor(i8[], 1))
13+ | s[2] | DequantizeLinear(tensor(i8[2, 2], [1, -2, 3, 0]), s, axis=0)
11+ | a[M] b[3,4] | MatMul(a, b)
13+ | x[N,1,3] w[3,4] b[4] c[N,1] | ReduceMean(Sin(Mul(Add(MatMul(Squeeze(x), w), b), c)), keepdims=0)
11+ | a[N,3] b[3,4] c[4] | Gemm(a, b, c, alpha=0.5, beta=2.0)
11+ | a[3,N] b[3,4] c[N,1] | Gemm(a, b, c, transA=1)
11+ | a[N,3] b[4,3] | Gemm(a, b, transB=1)
11+ | a[3,N] b[4,3] c[] | Gemm(a, b, c, transA=1, transB=1, alpha=-0.5)
11+ | x[N,2,H,W] w[3,2,3,3] b[3] | Conv(x, w, b, pads=[1, 1, 1, 1])
11+ | x[N,2,H,W] w[3,2,3,2] | Conv(x, w, strides=[2, 3], pads=[1, 0, 2, 1])
11+ | x[N,2,H,W] w[2,2,1,1] | Conv(x, w, strides=[2, 2])
11+ | x[N,4,H,W] w[6,2,2,2] | Conv(x, w, group=2, dilations=[2, 3], strides=[2, 1])
11+ | x[N,3,H] w[3,1,3] b[3] | Conv(x, w, b, group=3, strides=[3], auto_pad="VALID")
11+ | x[N,1,M,W,4] w[2,1,2,2,2] | Conv(x, w, strides=[1, 2, 2])
11+ | x[N,2,H,W] w[2,2,2,4] | Conv(x, w, auto_pad="SAME_LOWER")
11+ | x[N,2,7,6] w[2,2,2,3] | Conv(x, w, auto_pad="SAME_UPPER", strides=[2, 2])
11+ | x[N,4,M] w[4,3,3] b[6] | ConvTranspose(x, w, b, group=2, strides=[2], pads=[1, 0], output_padding=[1])
11+ | x[N,2,M,V] w[2,3,3,2] | ConvTranspose(x, w, strides=[2, 1], dilations=[1, 2])
11+ | x[N,2,H,W] | MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
11+ | x[N,2,H,W] | MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
11+ | x[N,2,H,W] | MaxPool(x, kernel_shape=[2, 3], strides=[1, 2], dilations=[2, 1], ceil_mode=1)
11+ | x[N,2,H] | MaxPool(x, kernel_shape=[3], auto_pad="SAME_UPPER")
11+ | x[N,2,H,W] | AveragePool(x, kernel_shape=[2, 2], strides=[2, 2])
11+ | x[N,2,H,W] | AveragePool(x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], count_include_pad=1)
11+ | x[N,2,H,W] | AveragePool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1)
19+ | x[N,2,W] | AveragePool(x, kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=1)
19+ | x[N,2,H] | AveragePool(x, kernel_shape=[2], dilations=[2])
11+ | x[N,3,H] s[3] b[3] m[3] p[3] | BatchNormalization(x, s, b, m, p, epsilon=0.1)
11+ | x[N,3] s[3] b[3] m[3] p[3] | BatchNormalization(x, s, b, m, p)
14+ | x[N,3,H] s[3] b[3] m[3] p[3] | y, mean, variance = BatchNormalization(x, s, b, m, p, training_mode=1); y
11+ | x[N,3,H] s[3] b[3] | InstanceNormalization(x, s, b, epsilon=0.1)
17+ | x[N,M,4] s[4] b[4] | LayerNormalization(x, s, b)
17+ | x[N,3,4] s[3,4] | LayerNormalization(x, s, axis=1, epsilon=0.1)
23+ | x[N,3,4] s[3,4] | RMSNormalization(x, s, axis=1, epsilon=0.1)
12+ | x[4,M] | NegativeLogLikelihoodLoss(x, [0, 2, 2, 1], reduction="sum")
12+ | x[4,3] p[3] | NegativeLogLikelihoodLoss(x, [0, 2, 2, 1], p, ignore_index=1)
12+ | x[4,M] | SoftmaxCrossEntropyLoss(x, [0, 2, -100, 1], ignore_index=-100)
12+ | x[2,3,2] p[3] | SoftmaxCrossEntropyLoss(x, tensor(i64[2, 2], [0, 2, 2, 1]), p, reduction="none")
12+ | x[4,3] p[3] | y, logs = SoftmaxCrossEntropyLoss(x, [0, 2, 2, 1], p); Add(y, logs)
""".strip().splitlines()
