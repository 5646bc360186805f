#include "dialects/onnx/floats/classes.h"

#include "dialects/onnx/schema/facts.h"

#define NOT_NEGATIVE .range = {0, INFINITY}

const FloatClass float_classes[] = {
    /* Any other operator may compare its inputs. */
    {"", {USE_THRESHOLD}, .formula = FORMULA_FIXED, MAY_CANCEL},

    /* Moving and picking */
    {"Slice Split Expand Tile GatherElements GatherND "
     "DepthToSpace SpaceToDepth ReverseSequence Compress ReduceMax ReduceMin GlobalMaxPool SequenceAt SequenceErase "
     "SplitToSequence ConcatFromSequence Optional OptionalGetElement",
     {USE_MOVED, USE_NONE},
     .formula = FORMULA_MOVE,
     IS_EXACT},
    {"Identity Reshape Transpose Flatten Squeeze Unsqueeze",
     {USE_MOVED, USE_NONE},
     .formula = FORMULA_REARRANGE,
     IS_EXACT},
    {"Gather", {USE_MOVED, USE_NONE}, .formula = FORMULA_GATHER, IS_EXACT},
    {"Concat SequenceConstruct", {USE_MOVED}, .formula = FORMULA_MOVE, IS_EXACT},
    {"SequenceInsert TensorScatter", {USE_MOVED, USE_MOVED, USE_NONE}, .formula = FORMULA_MOVE, IS_EXACT},
    {"Where", {USE_NONE, USE_MOVED}, .formula = FORMULA_MOVE, IS_EXACT},
    {"MaxPool", {USE_MOVED}, .formula = FORMULA_MAX_POOL, IS_EXACT},
    {"Pad", {USE_MOVED, USE_NONE, USE_MOVED, USE_NONE}, .formula = FORMULA_PAD, IS_EXACT},
    {"Trilu CenterCropPad MaxUnpool", {USE_MOVED, USE_NONE}, .formula = FORMULA_PAD, IS_EXACT},
    {"OneHot", {USE_STEPS, USE_STEPS, USE_MOVED}, .formula = FORMULA_MOVE, IS_EXACT},
    {"Dropout", {USE_MOVED, USE_THRESHOLD}, .formula = FORMULA_FIXED, IS_EXACT},
    {"Scatter ScatterElements ScatterND",
     {USE_SMOOTH, USE_NONE, USE_SMOOTH},
     .formula = FORMULA_FIXED,
     IS_EXACT | MAY_CANCEL},
    {"If Loop Scan SequenceMap", {USE_MOVED}, .formula = FORMULA_FIXED},
    {"Shape Size SequenceLength OptionalHasElement EyeLike IsNaN", {USE_NONE}, .formula = FORMULA_FIXED, IS_EXACT},
    {"RandomNormalLike RandomUniformLike", {USE_NONE}, .formula = FORMULA_FIXED},
    {"ConstantOfShape", {USE_NONE}, .formula = FORMULA_FILL, IS_EXACT},
    {"Cast CastLike", {USE_MOVED, USE_NONE}, .formula = FORMULA_CAST, IS_EXACT},

    /* Arithmetic */
    {"Add Sum", {USE_ADDEND}, .formula = FORMULA_ADD, IS_EXACT},
    {"Sub", {USE_ADDEND}, .formula = FORMULA_SUB, IS_EXACT},
    {"Mul", {USE_FACTOR}, .formula = FORMULA_MUL, IS_EXACT},
    {"Div", {USE_FACTOR, USE_DIVISOR}, .formula = FORMULA_DIV, IS_EXACT},
    {"Reciprocal", {USE_DIVISOR}, .formula = FORMULA_RECIPROCAL, IS_EXACT},
    {"Neg", {USE_FACTOR}, .formula = FORMULA_NEG, IS_EXACT},
    {"Abs", {USE_FACTOR}, .formula = FORMULA_ABS, IS_EXACT},
    {"Relu", {USE_SMOOTH}, .formula = FORMULA_RELU, IS_EXACT},
    {"Clip", {USE_SMOOTH}, .formula = FORMULA_CLIP, IS_EXACT},
    {"Max", {USE_SMOOTH}, .formula = FORMULA_MAX, IS_EXACT},
    {"Min", {USE_SMOOTH}, .formula = FORMULA_MIN, IS_EXACT},
    {"LeakyRelu PRelu", {USE_SMOOTH}, .formula = FORMULA_SLOPE, IS_EXACT},
    {"Pow", {USE_SINGULAR, USE_EXPONENT}, .formula = FORMULA_POW},
    {"Sqrt", {USE_SINGULAR}, .formula = FORMULA_SQRT, IS_EXACT},
    {"Mean", {USE_ADDEND}, .formula = FORMULA_FIXED, MAY_CANCEL},
    {"DequantizeLinear", {USE_FACTOR}, .formula = FORMULA_FIXED, IS_EXACT},

    /* Functions. Runtimes compute the tails of most to an absolute error only, as if by a difference. */
    {"Exp", {USE_EXPONENT}, .formula = FORMULA_EXP},
    {"Softmax", {USE_EXPONENT}, .formula = FORMULA_FIXED, .range = {0, 1}},
    {"Sigmoid", {USE_EXPONENT}, .formula = FORMULA_SIGMOID, MAY_CANCEL},
    {"Softplus", {USE_SMOOTH}, .formula = FORMULA_FIXED, MAY_CANCEL, NOT_NEGATIVE},
    {"HardSigmoid", {USE_SMOOTH}, .formula = FORMULA_SLOPE, MAY_CANCEL, .range = {0, 1}},
    {"Tanh Erf Softsign", {USE_SMOOTH}, .formula = FORMULA_FIXED, .range = {-1, 1}},
    {"Cosh", {USE_SMOOTH}, .formula = FORMULA_FIXED, .range = {1, INFINITY}},
    {"Sinh Asinh Expm1 ReduceProd CumProd", {USE_SMOOTH}, .formula = FORMULA_FIXED},
    {"Gelu Swish HardSwish Mish Elu Selu Celu GeGLU SwiGLU LogSoftmax ReduceLogSumExp LogCumSumExp "
     "com.microsoft::Gelu com.microsoft::BiasGelu com.microsoft::FastGelu com.microsoft::QuickGelu",
     {USE_SMOOTH},
     .formula = FORMULA_FIXED,
     MAY_CANCEL},
    {"Log ReduceLogSum", {USE_SINGULAR}, .formula = FORMULA_FIXED, MAY_CANCEL},
    {"Sin Cos", {USE_SMOOTH}, .formula = FORMULA_WAVE, MAY_CANCEL, .range = {-1, 1}},

    /* Sums */
    {"MatMul Gemm Conv ConvTranspose com.microsoft::FusedMatMul",
     {USE_WEIGHT, USE_WEIGHT, USE_ADDEND},
     .formula = FORMULA_PRODUCT},
    {"com.microsoft::FusedConv com.microsoft::FusedGemm",
     {USE_WEIGHT, USE_WEIGHT, USE_ADDEND},
     .formula = FORMULA_FIXED,
     MAY_CANCEL},
    {"ReduceSum CumSum", {USE_POOLED, USE_NONE}, .formula = FORMULA_SUM},
    {"ReduceMean AveragePool GlobalAveragePool", {USE_POOLED, USE_NONE}, .formula = FORMULA_MEAN},
    {"ReduceL1 ReduceL2 ReduceSumSquare LpPool GlobalLpPool",
     {USE_POOLED, USE_NONE},
     .formula = FORMULA_LENGTH,
     NOT_NEGATIVE},
    {"BatchNormalization",
     {USE_SMOOTH, USE_FACTOR, USE_ADDEND, USE_SMOOTH},
     .formula = FORMULA_BATCH_NORM,
     MAY_CANCEL | NORMALISES},
    {"LayerNormalization InstanceNormalization GroupNormalization",
     {USE_POOLED, USE_FACTOR, USE_ADDEND},
     .formula = FORMULA_CENTRING_NORM,
     MAY_CANCEL | NORMALISES},
    {"RMSNormalization LpNormalization LRN", {USE_SMOOTH, USE_FACTOR}, .formula = FORMULA_FIXED, NORMALISES},
    {"Einsum Det GroupedMatMul CausalConvWithState DeformConv Col2Im MeanVarianceNormalization RNN GRU LSTM Attention "
     "LinearAttention RotaryEmbedding DFT STFT AffineGrid NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss "
     "com.microsoft::SkipLayerNormalization com.microsoft::Attention com.microsoft::MultiHeadAttention",
     {USE_SMOOTH},
     .formula = FORMULA_FIXED,
     MAY_CANCEL},
    {"Resize Upsample GridSample RoiAlign MaxRoiPool", {USE_SMOOTH, USE_STEPS}, .formula = FORMULA_FIXED, MAY_CANCEL},

    /* Jumps. A phase, which models compute with Atan, jumps by a whole turn, and is noise where the amplitude is 0. */
    {"Sign", {USE_THRESHOLD}, .formula = FORMULA_FIXED, IS_EXACT, .range = {-1, 1}},
    {"Less Greater LessOrEqual GreaterOrEqual IsInf ArgMax ArgMin TopK Hardmax NonMaxSuppression ThresholdedRelu "
     "Shrink NonZero",
     {USE_THRESHOLD},
     .formula = FORMULA_FIXED,
     IS_EXACT},
    {"Floor Ceil Round Mod Equal Unique Range QuantizeLinear DynamicQuantizeLinear",
     {USE_STEPS},
     .formula = FORMULA_FIXED,
     IS_EXACT},
    {"BitCast", {USE_BITS}, .formula = FORMULA_FIXED, IS_EXACT},
    {"Atan Tan com.microsoft::DynamicQuantizeMatMul com.microsoft::DynamicQuantizeLSTM com.microsoft::QuantizeLinear",
     {USE_STEPS},
     .formula = FORMULA_FIXED},
};

uint32_t onnx_float_class(const Op *op)
{
    for (uint32_t i = 1; i < COUNT_OF(float_classes); i++)
        if (facts_is_among(op->name, float_classes[i].ops))
            return i;
    return 0;
}
