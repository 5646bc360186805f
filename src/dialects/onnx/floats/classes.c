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
     NEVER_ROUNDS},
    {"Identity Reshape Transpose Flatten Squeeze Unsqueeze",
     {USE_MOVED, USE_NONE},
     .formula = FORMULA_REARRANGE,
     NEVER_ROUNDS},
    {"Gather", {USE_MOVED, USE_NONE}, .formula = FORMULA_GATHER, NEVER_ROUNDS},
    {"Concat SequenceConstruct", {USE_MOVED}, .formula = FORMULA_MOVE, NEVER_ROUNDS},
    {"SequenceInsert TensorScatter", {USE_MOVED, USE_MOVED, USE_NONE}, .formula = FORMULA_MOVE, NEVER_ROUNDS},
    {"Where", {USE_NONE, USE_MOVED}, .formula = FORMULA_MOVE, NEVER_ROUNDS},
    {"MaxPool", {USE_MOVED}, .formula = FORMULA_MAX_POOL, NEVER_ROUNDS},
    {"Pad", {USE_MOVED, USE_NONE, USE_MOVED, USE_NONE}, .formula = FORMULA_PAD, NEVER_ROUNDS},
    {"Trilu CenterCropPad MaxUnpool", {USE_MOVED, USE_NONE}, .formula = FORMULA_PAD, NEVER_ROUNDS},
    {"com.microsoft::RemovePadding com.microsoft::RestorePadding com.microsoft::RelativePositionBias "
     "com.microsoft.nchwc::ReorderInput com.microsoft.nchwc::ReorderOutput com.microsoft.nchwc::MaxPool "
     "com.microsoft.nchwc::GlobalMaxPool ai.onnx.ml::ArrayFeatureExtractor ai.onnx.ml::ZipMap "
     "ai.onnx.ml::DictVectorizer",
     {USE_MOVED, USE_NONE},
     .formula = FORMULA_FIXED,
     NEVER_ROUNDS},
    {"OneHot", {USE_STEPS, USE_STEPS, USE_MOVED}, .formula = FORMULA_MOVE, NEVER_ROUNDS},
    {"Dropout", {USE_MOVED, USE_THRESHOLD}, .formula = FORMULA_FIXED, NEVER_ROUNDS},
    {"Scatter ScatterElements ScatterND",
     {USE_SMOOTH, USE_NONE, USE_SMOOTH},
     .formula = FORMULA_FIXED,
     NEVER_ROUNDS | MAY_CANCEL},
    {"If Loop Scan SequenceMap", {USE_MOVED}, .formula = FORMULA_FIXED},
    {"Shape Size SequenceLength OptionalHasElement EyeLike IsNaN", {USE_NONE}, .formula = FORMULA_FIXED, NEVER_ROUNDS},
    {"RandomNormalLike RandomUniformLike", {USE_NONE}, .formula = FORMULA_FIXED},
    {"ConstantOfShape", {USE_NONE}, .formula = FORMULA_FILL, NEVER_ROUNDS},
    {"Cast CastLike", {USE_MOVED, USE_NONE}, .formula = FORMULA_CAST, NEVER_ROUNDS},

    /* Arithmetic */
    {"Add Sum", {USE_ADDEND}, .formula = FORMULA_ADD, ROUNDS_EXACTLY},
    {"Sub", {USE_ADDEND}, .formula = FORMULA_SUB, ROUNDS_EXACTLY},
    {"Mul", {USE_FACTOR}, .formula = FORMULA_MUL, ROUNDS_EXACTLY},
    {"Div", {USE_FACTOR, USE_DIVISOR}, .formula = FORMULA_DIV, ROUNDS_EXACTLY},
    {"Reciprocal", {USE_DIVISOR}, .formula = FORMULA_RECIPROCAL, ROUNDS_EXACTLY},
    {"Neg", {USE_FACTOR}, .formula = FORMULA_NEG, NEVER_ROUNDS},
    {"Abs", {USE_FACTOR}, .formula = FORMULA_ABS, NEVER_ROUNDS},
    {"Relu", {USE_SMOOTH}, .formula = FORMULA_RELU, NEVER_ROUNDS},
    {"Clip", {USE_SMOOTH}, .formula = FORMULA_CLIP, NEVER_ROUNDS},
    {"Max", {USE_SMOOTH}, .formula = FORMULA_MAX, NEVER_ROUNDS},
    {"Min", {USE_SMOOTH}, .formula = FORMULA_MIN, NEVER_ROUNDS},
    {"LeakyRelu PRelu", {USE_SMOOTH}, .formula = FORMULA_SLOPE, NEVER_ROUNDS},
    {"Pow", {USE_SINGULAR, USE_EXPONENT}, .formula = FORMULA_POW},
    {"Sqrt", {USE_SINGULAR}, .formula = FORMULA_SQRT, ROUNDS_EXACTLY},
    {"Mean com.microsoft::BiasAdd", {USE_ADDEND}, .formula = FORMULA_FIXED, MAY_CANCEL},
    {"DequantizeLinear com.microsoft::DequantizeLinear com.microsoft::GatherBlockQuantized",
     {USE_FACTOR},
     .formula = FORMULA_FIXED,
     NEVER_ROUNDS},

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
     "com.microsoft::Gelu com.microsoft::BiasGelu com.microsoft::FastGelu com.microsoft::QuickGelu "
     "com.microsoft::BiasSplitGelu com.microsoft::BiasSoftmax",
     {USE_SMOOTH},
     .formula = FORMULA_FIXED,
     MAY_CANCEL},
    {"Log ReduceLogSum", {USE_SINGULAR}, .formula = FORMULA_FIXED, MAY_CANCEL},
    {"Sin Cos", {USE_SMOOTH}, .formula = FORMULA_WAVE, MAY_CANCEL, .range = {-1, 1}},

    /* Sums */
    {"MatMul Gemm Conv ConvTranspose com.microsoft::FusedMatMul com.microsoft::TransposeMatMul",
     {USE_WEIGHT, USE_WEIGHT, USE_ADDEND},
     .formula = FORMULA_PRODUCT},
    {"com.microsoft::FusedConv com.microsoft::FusedGemm com.microsoft::GemmFastGelu com.microsoft::NhwcConv "
     "com.microsoft.nchwc::Conv",
     {USE_WEIGHT, USE_WEIGHT, USE_ADDEND},
     .formula = FORMULA_FIXED,
     MAY_CANCEL},
    {"com.microsoft::MatMulNBits com.microsoft::MatMulBnb4",
     {USE_WEIGHT, USE_SMOOTH},
     .formula = FORMULA_PACKED_PRODUCT,
     MAY_CANCEL},
    {"com.microsoft::MatMulIntegerToFloat", {USE_SMOOTH}, .formula = FORMULA_FIXED, MAY_CANCEL},
    {"ReduceSum CumSum", {USE_POOLED, USE_NONE}, .formula = FORMULA_SUM},
    {"ReduceMean AveragePool GlobalAveragePool", {USE_POOLED, USE_NONE}, .formula = FORMULA_MEAN},
    {"com.microsoft.nchwc::AveragePool com.microsoft.nchwc::GlobalAveragePool",
     {USE_POOLED},
     .formula = FORMULA_FIXED,
     MAY_CANCEL},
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
    {"RMSNormalization SimplifiedLayerNormalization LpNormalization LRN ai.onnx.ml::Normalizer",
     {USE_SMOOTH, USE_FACTOR},
     .formula = FORMULA_FIXED,
     NORMALISES},
    {"Einsum Det GroupedMatMul CausalConvWithState DeformConv Col2Im MeanVarianceNormalization RNN GRU LSTM Attention "
     "LinearAttention RotaryEmbedding DFT STFT AffineGrid NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss "
     "com.microsoft::SkipLayerNormalization com.microsoft::Attention com.microsoft::MultiHeadAttention "
     "com.microsoft::SkipSimplifiedLayerNormalization com.microsoft::EmbedLayerNormalization com.microsoft::GroupNorm "
     "com.microsoft::SkipGroupNorm com.microsoft::GroupQueryAttention com.microsoft::RotaryEmbedding "
     "com.microsoft::LongformerAttention com.microsoft::PackedAttention com.microsoft::PackedMultiHeadAttention "
     "com.microsoft::QAttention com.microsoft::QEmbedLayerNormalization com.microsoft::CDist ai.onnx.ml::Scaler "
     "ai.onnx.ml::LinearRegressor com.microsoft.nchwc::Upsample",
     {USE_SMOOTH},
     .formula = FORMULA_FIXED,
     MAY_CANCEL},
    {"Resize Upsample GridSample RoiAlign MaxRoiPool", {USE_SMOOTH, USE_STEPS}, .formula = FORMULA_FIXED, MAY_CANCEL},

    /* Jumps. A phase, which models compute with Atan, jumps by a whole turn, and is noise where the amplitude is 0. */
    {"Sign", {USE_THRESHOLD}, .formula = FORMULA_FIXED, NEVER_ROUNDS, .range = {-1, 1}},
    {"Less Greater LessOrEqual GreaterOrEqual IsInf ArgMax ArgMin TopK Hardmax NonMaxSuppression ThresholdedRelu "
     "Shrink NonZero",
     {USE_THRESHOLD},
     .formula = FORMULA_FIXED,
     NEVER_ROUNDS},
    {"Floor Ceil Round Mod Equal Unique Range QuantizeLinear DynamicQuantizeLinear",
     {USE_STEPS},
     .formula = FORMULA_FIXED,
     NEVER_ROUNDS},
    {"BitCast", {USE_BITS}, .formula = FORMULA_FIXED, NEVER_ROUNDS},
    {"Atan Tan com.microsoft::DynamicQuantizeMatMul com.microsoft::DynamicQuantizeLSTM com.microsoft::QuantizeLinear "
     "com.microsoft::QGemm com.microsoft::QLinearConv com.microsoft::QLinearAdd com.microsoft::QLinearMul "
     "com.microsoft::QLinearWhere com.microsoft::QLinearConcat com.microsoft::QLinearLeakyRelu "
     "com.microsoft::QLinearSigmoid com.microsoft::QLinearSoftmax com.microsoft::QLinearAveragePool "
     "com.microsoft::QLinearGlobalAveragePool",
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
