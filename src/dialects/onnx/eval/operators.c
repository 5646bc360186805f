#include "dialects/onnx/eval/operators.h"

#include "dialects/onnx/schema/schema.h"

static const Operator operators[] = {
    /* Shapes and their arithmetic */
    {"Identity", "0", shape_identity, eval_reshape, 1, 0, FOLLOW_OWN},
    {"Reshape", "0", shape_reshape, eval_reshape, 1, 0, FOLLOW_OWN},
    {"Flatten", "0", shape_flatten, eval_reshape, 1, 0, FOLLOW_OWN},
    {"Squeeze", "0", shape_squeeze, eval_reshape, 1, 0, FOLLOW_OWN},
    {"Unsqueeze", "0", shape_unsqueeze, eval_reshape, 1, 0, FOLLOW_OWN},
    {"Shape", "l", shape_shape, eval_known, 1, 0, FOLLOW_OWN},
    {"Size", "l", shape_size, eval_known, 1, 0, FOLLOW_OWN},
    {"Constant", "?", shape_constant, NULL, 0, 0, FOLLOW_NONE},
    {"ConstantOfShape", "?", shape_constant_of_shape, eval_constant_of_shape, 1, 0, FOLLOW_NONE},
    {"Range", "0", shape_range, eval_range, 3, 0, FOLLOW_RANGE},
    {"EyeLike", "?", shape_like_with_dtype, eval_eye_like, 1, 0, FOLLOW_NONE},
    {"OneHot", "2", shape_one_hot, eval_one_hot, 3, 0, FOLLOW_NONE},
    {"Cast", "?", shape_cast, eval_cast, 1, 0, FOLLOW_CAST},
    {"CastLike", "1", shape_cast_like, eval_cast, 1, 0, FOLLOW_CAST},
    {"BitCast", "?", shape_cast, eval_bit_cast, 1, 0, FOLLOW_OWN},

    /* Moving elements */
    {"Concat", "0", shape_concat, eval_concat, 1, 0, FOLLOW_JOIN},
    {"Gather", "0", shape_gather, eval_gather, 2, 0, FOLLOW_MOVE},
    {"GatherElements", "0", shape_gather_elements, eval_gather_elements, 2, 0, FOLLOW_MOVE},
    {"GatherND", "0", shape_gather_nd, eval_gather_nd, 2, 0, FOLLOW_MOVE},
    {"Slice", "0", shape_slice, eval_slice, 1, 0, FOLLOW_MOVE},
    {"Split", "0", shape_split, eval_split, 1, 0, FOLLOW_MOVE},
    {"Transpose", "0", shape_transpose, eval_transpose, 1, 0, FOLLOW_MOVE},
    {"Expand", "0", shape_expand, eval_expand, 2, 0, FOLLOW_MOVE},
    {"Tile", "0", shape_tile, eval_tile, 2, 0, FOLLOW_MOVE},
    {"DepthToSpace", "0", shape_depth_to_space, eval_depth_to_space, 1, 0, FOLLOW_NONE},
    {"SpaceToDepth", "0", shape_space_to_depth, eval_space_to_depth, 1, 0, FOLLOW_NONE},
    {"Pad", "0", shape_pad, eval_pad, 1, 0, FOLLOW_NONE},
    {"CenterCropPad", "0", shape_center_crop_pad, eval_center_crop_pad, 2, 0, FOLLOW_NONE},
    {"Trilu", "0", shape_same, eval_trilu, 1, 0, FOLLOW_NONE},
    {"Scatter", "0", shape_same, eval_scatter_elements, 3, 0, FOLLOW_NONE},
    {"ScatterElements", "0", shape_same, eval_scatter_elements, 3, 0, FOLLOW_NONE},
    {"ScatterND", "0", shape_same, eval_scatter_nd, 3, 0, FOLLOW_NONE},
    {"TensorScatter", "0", shape_same, eval_tensor_scatter, 2, 0, FOLLOW_NONE},
    {"ReverseSequence", "0", shape_same, eval_reverse_sequence, 2, 0, FOLLOW_NONE},
    {"Dropout", "0?", shape_dropout, eval_dropout, 1, 0, FOLLOW_OWN},

    /* Elementwise, with broadcasting */
    {"Add", "0", shape_broadcast, eval_binary, 2, FN_ADD, FOLLOW_BINARY},
    {"Sub", "0", shape_broadcast, eval_binary, 2, FN_SUB, FOLLOW_BINARY},
    {"Mul", "0", shape_broadcast, eval_binary, 2, FN_MUL, FOLLOW_BINARY},
    {"Div", "0", shape_broadcast, eval_binary, 2, FN_DIV, FOLLOW_BINARY},
    {"Mod", "0", shape_broadcast, eval_binary, 2, FN_MOD, FOLLOW_BINARY},
    {"Pow", "0", shape_pow, eval_binary, 2, FN_POW, FOLLOW_BINARY},
    {"Min", "0", shape_broadcast, eval_binary, 1, FN_MIN, FOLLOW_BINARY},
    {"Max", "0", shape_broadcast, eval_binary, 1, FN_MAX, FOLLOW_BINARY},
    {"Sum", "0", shape_broadcast, eval_binary, 1, FN_ADD, FOLLOW_NONE},
    {"Mean", "0", shape_broadcast, eval_binary, 1, FN_MEAN, FOLLOW_NONE},
    {"PRelu", "0", shape_broadcast, eval_binary, 2, FN_PRELU, FOLLOW_NONE},
    {"Equal", "b", shape_broadcast, eval_binary, 2, FN_EQUAL, FOLLOW_BINARY},
    {"Less", "b", shape_broadcast, eval_binary, 2, FN_LESS, FOLLOW_BINARY},
    {"Greater", "b", shape_broadcast, eval_binary, 2, FN_GREATER, FOLLOW_BINARY},
    {"LessOrEqual", "b", shape_broadcast, eval_binary, 2, FN_LESS_OR_EQUAL, FOLLOW_BINARY},
    {"GreaterOrEqual", "b", shape_broadcast, eval_binary, 2, FN_GREATER_OR_EQUAL, FOLLOW_BINARY},
    {"And", "b", shape_broadcast, eval_binary, 2, FN_AND, FOLLOW_BINARY},
    {"Or", "b", shape_broadcast, eval_binary, 2, FN_OR, FOLLOW_BINARY},
    {"Xor", "b", shape_broadcast, eval_binary, 2, FN_XOR, FOLLOW_BINARY},
    {"BitwiseAnd", "0", shape_broadcast, eval_binary, 2, FN_AND, FOLLOW_NONE},
    {"BitwiseOr", "0", shape_broadcast, eval_binary, 2, FN_OR, FOLLOW_NONE},
    {"BitwiseXor", "0", shape_broadcast, eval_binary, 2, FN_XOR, FOLLOW_NONE},
    {"BitShift", "0", shape_broadcast, eval_binary, 2, FN_SHIFT_LEFT, FOLLOW_NONE},
    {"Where", "1", shape_where, eval_where, 3, 0, FOLLOW_WHERE},
    {"Clip", "0", shape_same, eval_clip, 1, 0, FOLLOW_NONE},

    /* Elementwise, of one input */
    {"Not", "b", shape_same, eval_unary, 1, FN_NOT, FOLLOW_UNARY},
    {"Neg", "0", shape_same, eval_unary, 1, FN_NEG, FOLLOW_UNARY},
    {"Abs", "0", shape_same, eval_unary, 1, FN_ABS, FOLLOW_UNARY},
    {"Relu", "0", shape_same, eval_unary, 1, FN_RELU, FOLLOW_UNARY},
    {"BitwiseNot", "0", shape_same, eval_unary, 1, FN_NOT, FOLLOW_NONE},
    {"IsNaN", "b", shape_same, eval_unary, 1, FN_IS_NAN, FOLLOW_NONE},
    {"IsInf", "b", shape_same, eval_unary, 1, FN_IS_INF, FOLLOW_NONE},
    {"Sign", "0", shape_same, eval_unary, 1, FN_SIGN, FOLLOW_NONE},
    {"Ceil", "0", shape_same, eval_unary, 1, FN_CEIL, FOLLOW_NONE},
    {"Floor", "0", shape_same, eval_unary, 1, FN_FLOOR, FOLLOW_NONE},
    {"Round", "0", shape_same, eval_unary, 1, FN_ROUND, FOLLOW_NONE},
    {"Reciprocal", "0", shape_same, eval_unary, 1, FN_RECIPROCAL, FOLLOW_NONE},
    {"Sqrt", "0", shape_same, eval_unary, 1, FN_SQRT, FOLLOW_NONE},
    {"Exp", "0", shape_same, eval_unary, 1, FN_EXP, FOLLOW_NONE},
    {"Expm1", "0", shape_same, eval_unary, 1, FN_EXPM1, FOLLOW_NONE},
    {"Log", "0", shape_same, eval_unary, 1, FN_LOG, FOLLOW_NONE},
    {"Log1p", "0", shape_same, eval_unary, 1, FN_LOG1P, FOLLOW_NONE},
    {"Erf", "0", shape_same, eval_unary, 1, FN_ERF, FOLLOW_NONE},
    {"Sin", "0", shape_same, eval_unary, 1, FN_SIN, FOLLOW_NONE},
    {"Cos", "0", shape_same, eval_unary, 1, FN_COS, FOLLOW_NONE},
    {"Tan", "0", shape_same, eval_unary, 1, FN_TAN, FOLLOW_NONE},
    {"Asin", "0", shape_same, eval_unary, 1, FN_ASIN, FOLLOW_NONE},
    {"Acos", "0", shape_same, eval_unary, 1, FN_ACOS, FOLLOW_NONE},
    {"Atan", "0", shape_same, eval_unary, 1, FN_ATAN, FOLLOW_NONE},
    {"Sinh", "0", shape_same, eval_unary, 1, FN_SINH, FOLLOW_NONE},
    {"Cosh", "0", shape_same, eval_unary, 1, FN_COSH, FOLLOW_NONE},
    {"Tanh", "0", shape_same, eval_unary, 1, FN_TANH, FOLLOW_NONE},
    {"Asinh", "0", shape_same, eval_unary, 1, FN_ASINH, FOLLOW_NONE},
    {"Acosh", "0", shape_same, eval_unary, 1, FN_ACOSH, FOLLOW_NONE},
    {"Atanh", "0", shape_same, eval_unary, 1, FN_ATANH, FOLLOW_NONE},
    {"Sigmoid", "0", shape_same, eval_unary, 1, FN_SIGMOID, FOLLOW_NONE},
    {"Softplus", "0", shape_same, eval_unary, 1, FN_SOFTPLUS, FOLLOW_NONE},
    {"Softsign", "0", shape_same, eval_unary, 1, FN_SOFTSIGN, FOLLOW_NONE},
    {"Mish", "0", shape_same, eval_unary, 1, FN_MISH, FOLLOW_NONE},
    {"Swish", "0", shape_same, eval_unary, 1, FN_SWISH, FOLLOW_NONE},
    {"Gelu", "0", shape_same, eval_unary, 1, FN_GELU, FOLLOW_NONE},
    {"HardSigmoid", "0", shape_same, eval_unary, 1, FN_HARD_SIGMOID, FOLLOW_NONE},
    {"HardSwish", "0", shape_same, eval_unary, 1, FN_HARD_SWISH, FOLLOW_NONE},
    {"LeakyRelu", "0", shape_same, eval_unary, 1, FN_LEAKY_RELU, FOLLOW_NONE},
    {"ThresholdedRelu", "0", shape_same, eval_unary, 1, FN_THRESHOLDED_RELU, FOLLOW_NONE},
    {"Elu", "0", shape_same, eval_unary, 1, FN_ELU, FOLLOW_NONE},
    {"Celu", "0", shape_same, eval_unary, 1, FN_CELU, FOLLOW_NONE},
    {"Selu", "0", shape_same, eval_unary, 1, FN_SELU, FOLLOW_NONE},
    {"Shrink", "0", shape_same, eval_unary, 1, FN_SHRINK, FOLLOW_NONE},
    {"GeGLU", "0", shape_alike, eval_gated, 2, FN_GELU, FOLLOW_NONE},
    {"SwiGLU", "0", shape_alike, eval_gated, 2, FN_SWISH, FOLLOW_NONE},

    /* Reductions */
    {"ReduceSum", "0", shape_reduce, eval_reduce, 1, FN_ADD, FOLLOW_REDUCE},
    {"ReduceProd", "0", shape_reduce, eval_reduce, 1, FN_MUL, FOLLOW_REDUCE},
    {"ReduceMin", "0", shape_reduce, eval_reduce, 1, FN_MIN, FOLLOW_REDUCE},
    {"ReduceMax", "0", shape_reduce, eval_reduce, 1, FN_MAX, FOLLOW_REDUCE},
    {"ReduceMean", "0", shape_reduce, eval_reduce, 1, FN_MEAN, FOLLOW_NONE},
    {"ReduceL1", "0", shape_reduce, eval_reduce, 1, FN_L1, FOLLOW_NONE},
    {"ReduceL2", "0", shape_reduce, eval_reduce, 1, FN_L2, FOLLOW_NONE},
    {"ReduceSumSquare", "0", shape_reduce, eval_reduce, 1, FN_SUM_SQUARE, FOLLOW_NONE},
    {"ReduceLogSum", "0", shape_reduce, eval_reduce, 1, FN_LOG_SUM, FOLLOW_NONE},
    {"ReduceLogSumExp", "0", shape_reduce, eval_reduce, 1, FN_LOG_SUM_EXP, FOLLOW_NONE},
    {"CumSum", "0", shape_same, eval_cumulate, 2, FN_ADD, FOLLOW_NONE},
    {"CumProd", "0", shape_same, eval_cumulate, 2, FN_MUL, FOLLOW_NONE},
    {"LogCumSumExp", "0", shape_same, eval_cumulate, 1, FN_LOG_SUM_EXP, FOLLOW_NONE},

    /* Searching and sorting */
    {"ArgMax", "l", shape_arg, eval_arg, 1, FN_MAX, FOLLOW_NONE},
    {"ArgMin", "l", shape_arg, eval_arg, 1, FN_MIN, FOLLOW_NONE},
    {"TopK", "0l", shape_top_k, eval_top_k, 1, 0, FOLLOW_NONE},
    {"NonZero", "l", shape_non_zero, eval_non_zero, 1, 0, FOLLOW_OWN},
    {"Compress", "0", shape_compress, eval_compress, 2, 0, FOLLOW_OWN},
    {"Unique", "0l", shape_unique, eval_unique, 1, 0, FOLLOW_OWN},
    {"NonMaxSuppression", "l", shape_non_max_suppression, eval_non_max_suppression, 2, 0, FOLLOW_OWN},

    /* Products */
    {"MatMul", "0", shape_matmul, eval_matmul, 2, PRODUCT_PLAIN, FOLLOW_NONE},
    {"MatMulInteger", "i", shape_matmul, eval_matmul, 2, PRODUCT_INTEGER, FOLLOW_NONE},
    {"QLinearMatMul", "7", shape_matmul, eval_matmul, 8, PRODUCT_QUANTIZED, FOLLOW_NONE},
    {"Gemm", "0", shape_gemm, eval_gemm, 2, 0, FOLLOW_NONE},
    {"GroupedMatMul", "0", shape_grouped_matmul, eval_grouped_matmul, 3, 0, FOLLOW_NONE},
    {"Einsum", "0", shape_einsum, eval_einsum, 1, 0, FOLLOW_NONE},
    {"Det", "0", shape_det, eval_det, 1, 0, FOLLOW_NONE},

    /* Windows */
    {"Conv", "0", shape_conv, eval_conv, 2, PRODUCT_PLAIN, FOLLOW_NONE},
    {"ConvInteger", "i", shape_conv, eval_conv, 2, PRODUCT_INTEGER, FOLLOW_NONE},
    {"QLinearConv", "7", shape_conv, eval_conv, 8, PRODUCT_QUANTIZED, FOLLOW_NONE},
    {"DeformConv", "0", shape_conv, NULL, 0, 0, FOLLOW_NONE},
    {"ConvTranspose", "0", shape_conv_transpose, eval_conv_transpose, 2, 0, FOLLOW_NONE},
    {"CausalConvWithState", "0", shape_causal_conv, eval_causal_conv, 2, 0, FOLLOW_NONE},
    {"MaxPool", "0l", shape_pool, eval_pool, 1, FN_MAX, FOLLOW_NONE},
    {"AveragePool", "0", shape_pool, eval_pool, 1, FN_MEAN, FOLLOW_NONE},
    {"LpPool", "0", shape_pool, eval_pool, 1, FN_LP, FOLLOW_NONE},
    {"GlobalMaxPool", "0", shape_global_pool, eval_global_pool, 1, FN_MAX, FOLLOW_NONE},
    {"GlobalAveragePool", "0", shape_global_pool, eval_global_pool, 1, FN_MEAN, FOLLOW_NONE},
    {"GlobalLpPool", "0", shape_global_pool, eval_global_pool, 1, FN_LP, FOLLOW_NONE},
    {"MaxUnpool", "0", shape_max_unpool, eval_max_unpool, 2, 0, FOLLOW_NONE},
    {"Col2Im", "0", shape_col2im, eval_col2im, 3, 0, FOLLOW_NONE},

    /* Sampling */
    {"Resize", "0", shape_resize, eval_resize, 1, 0, FOLLOW_NONE},
    {"Upsample", "0", shape_resize, eval_resize, 1, 0, FOLLOW_NONE},
    {"GridSample", "0", shape_grid_sample, eval_grid_sample, 2, 0, FOLLOW_NONE},
    {"AffineGrid", "0", shape_affine_grid, eval_affine_grid, 2, 0, FOLLOW_NONE},
    {"RoiAlign", "0", shape_roi_align, NULL, 0, 0, FOLLOW_NONE},
    {"MaxRoiPool", "0", shape_max_roi_pool, NULL, 0, 0, FOLLOW_NONE},

    /* Normalisations and losses */
    {"Softmax", "0", shape_softmax, eval_softmax, 1, FN_SOFTMAX, FOLLOW_NONE},
    {"LogSoftmax", "0", shape_softmax, eval_softmax, 1, FN_LOG_SOFTMAX, FOLLOW_NONE},
    {"Hardmax", "0", shape_softmax, eval_softmax, 1, FN_HARDMAX, FOLLOW_NONE},
    {"BatchNormalization", "03", shape_batch_norm, eval_batch_norm, 5, 0, FOLLOW_NONE},
    {"InstanceNormalization", "0", shape_same, eval_group_norm, 3, 0, FOLLOW_NONE},
    {"GroupNormalization", "0", shape_same, eval_group_norm, 3, 0, FOLLOW_NONE},
    {"LayerNormalization", "0?", shape_layer_norm, eval_layer_norm, 2, FN_MEAN, FOLLOW_NONE},
    {"RMSNormalization", "1", shape_same, eval_layer_norm, 2, 0, FOLLOW_NONE},
    {"MeanVarianceNormalization", "0", shape_same, eval_mean_variance_norm, 1, 0, FOLLOW_NONE},
    {"LpNormalization", "0", shape_same, eval_lp_norm, 1, 0, FOLLOW_NONE},
    {"LRN", "0", shape_same, eval_lrn, 1, 0, FOLLOW_NONE},
    {"NegativeLogLikelihoodLoss", "0", shape_loss, eval_loss, 2, 0, FOLLOW_NONE},
    {"SoftmaxCrossEntropyLoss", "0", shape_loss, eval_loss, 2, FN_LOG_SOFTMAX, FOLLOW_NONE},

    /* Recurrence and attention */
    {"RNN", "0", shape_recurrent, eval_recurrent, 3, CELL_RNN, FOLLOW_NONE},
    {"GRU", "0", shape_recurrent, eval_recurrent, 3, CELL_GRU, FOLLOW_NONE},
    {"LSTM", "0", shape_recurrent, eval_recurrent, 3, CELL_LSTM, FOLLOW_NONE},
    {"Attention", "0020", shape_attention, eval_attention, 3, 0, FOLLOW_NONE},
    {"LinearAttention", "0?", shape_linear_attention, eval_linear_attention, 3, 0, FOLLOW_NONE},
    {"RotaryEmbedding", "0", shape_same, eval_rotary_embedding, 3, 0, FOLLOW_NONE},

    /* Quantisation */
    {"QuantizeLinear", "?", shape_quantize, eval_quantize, 2, 0, FOLLOW_NONE},
    {"DequantizeLinear", "?", shape_dequantize, eval_dequantize, 2, 0, FOLLOW_NONE},
    {"DynamicQuantizeLinear", "ufu", shape_dynamic_quantize, eval_dynamic_quantize, 1, 0, FOLLOW_NONE},
    {"Pack", "?", shape_pack, eval_pack, 1, false, FOLLOW_NONE},
    {"Unpack", "u", shape_unpack, eval_pack, 2, true, FOLLOW_NONE},
    {"DequantizePacked", "?", shape_dequantize_packed, NULL, 0, 0, FOLLOW_NONE},

    /* Signals */
    {"DFT", "0", shape_dft, eval_dft, 1, 0, FOLLOW_NONE},
    {"STFT", "0", shape_stft, eval_stft, 2, 0, FOLLOW_NONE},
    {"HannWindow", "?", shape_taper, eval_taper, 1, TAPER_HANN, FOLLOW_NONE},
    {"HammingWindow", "?", shape_taper, eval_taper, 1, TAPER_HAMMING, FOLLOW_NONE},
    {"BlackmanWindow", "?", shape_taper, eval_taper, 1, TAPER_BLACKMAN, FOLLOW_NONE},
    {"MelWeightMatrix", "?", shape_mel_weights, NULL, 0, 0, FOLLOW_NONE},

    /* Random numbers */
    {"RandomNormal", "?", shape_random, NULL, 0, 0, FOLLOW_NONE},
    {"RandomNormalLike", "?", shape_like_with_dtype, NULL, 0, 0, FOLLOW_NONE},
    {"RandomUniform", "?", shape_random, NULL, 0, 0, FOLLOW_NONE},
    {"RandomUniformLike", "?", shape_like_with_dtype, NULL, 0, 0, FOLLOW_NONE},
    {"Bernoulli", "?", shape_like_with_dtype, NULL, 0, 0, FOLLOW_NONE},
    {"Multinomial", "?", shape_multinomial, NULL, 0, 0, FOLLOW_NONE},

    /* Text and images */
    {"StringConcat", "s", shape_broadcast, NULL, 0, 0, FOLLOW_NONE},
    {"StringSplit", "sl", shape_string_split, NULL, 0, 0, FOLLOW_NONE},
    {"StringNormalizer", "s", shape_unknown, NULL, 0, 0, FOLLOW_NONE},
    {"RegexFullMatch", "b", shape_same, NULL, 0, 0, FOLLOW_NONE},
    {"TfIdfVectorizer", "f", shape_unknown, NULL, 0, 0, FOLLOW_NONE},
    {"ImageDecoder", "u", shape_image, NULL, 0, 0, FOLLOW_NONE},

    /* Sequences and optionals */
    {"SequenceEmpty", "?", shape_sequence_empty, NULL, 0, 0, FOLLOW_NONE},
    {"SequenceConstruct", "?", shape_sequence_construct, NULL, 0, 0, FOLLOW_NONE},
    {"SequenceInsert", "?", shape_sequence_insert, NULL, 0, 0, FOLLOW_NONE},
    {"SequenceAt", "?", shape_sequence_at, NULL, 0, 0, FOLLOW_NONE},
    {"SplitToSequence", "?", shape_split_to_sequence, NULL, 0, 0, FOLLOW_NONE},
    {"ConcatFromSequence", "?", shape_concat_from_sequence, NULL, 0, 0, FOLLOW_NONE},
    {"Optional", "?", shape_optional, NULL, 0, 0, FOLLOW_NONE},
    {"SequenceErase", "?", shape_identity, NULL, 0, 0, FOLLOW_NONE},
    {"SequenceLength", "l", shape_scalar, NULL, 0, 0, FOLLOW_NONE},
    {"OptionalHasElement", "b", shape_scalar, NULL, 0, 0, FOLLOW_NONE},
    {"OptionalGetElement", "?", shape_optional_element, NULL, 0, 0, FOLLOW_NONE},

    /* Bodies */
    {"If", "?", NULL, NULL, 0, FLOW_IF, FOLLOW_NONE},
    {"Loop", "?", NULL, NULL, 0, FLOW_LOOP, FOLLOW_NONE},
    {"Scan", "?", NULL, NULL, 0, FLOW_SCAN, FOLLOW_NONE},
    {"SequenceMap", "?", NULL, NULL, 0, FLOW_MAP, FOLLOW_NONE},
};

const Operator *operator_named(const char *name)
{
    for (const Operator *standard = operators; standard < operators + COUNT_OF(operators); standard++)
        if (standard->name[0] == name[0] && strcmp(standard->name, name) == 0)
            return standard;
    return NULL;
}

const Operator *operator_find(const Graph *graph, OpId id)
{
    return schema_of(graph, id) ? operator_named(graph->ops.ops.items[id].name.data) : NULL;
}
