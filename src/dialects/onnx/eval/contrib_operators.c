#include "dialects/onnx/eval/contrib.h"
#include "dialects/onnx/shape/contrib.h"
#include "dialects/onnx/source.h"

#define MS "com.microsoft::"
#define BLOCKED "com.microsoft.nchwc::"

static const Operator operators[] = {
    /* Activations */
    {MS "Gelu", "0", shape_same, eval_gelu, 1, FN_GELU, FOLLOW_NONE},
    {MS "BiasGelu", "0", shape_same, eval_gelu, 2, FN_GELU, FOLLOW_NONE},
    {MS "FastGelu", "0", shape_same, eval_gelu, 1, FN_GELU_TANH, FOLLOW_NONE},
    {MS "QuickGelu", "0", shape_same, eval_gelu, 1, FN_SWISH, FOLLOW_NONE},
    {MS "BiasSplitGelu", "0", shape_split_gelu, NULL, 0, 0, FOLLOW_NONE},
    {MS "BiasAdd", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},
    {MS "BiasSoftmax", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},

    /* Norms */
    {MS "SkipLayerNormalization", "0ff0", shape_skip_norm, eval_skip_norm, 3, FN_MEAN, FOLLOW_NONE},
    {MS "SkipSimplifiedLayerNormalization", "0ff0", shape_skip_norm, eval_skip_norm, 3, 0, FOLLOW_NONE},
    {MS "EmbedLayerNormalization", "2i2", shape_embed_norm, NULL, 0, 0, FOLLOW_NONE},
    {MS "GroupNorm", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},
    {MS "SkipGroupNorm", "0", shape_all_same, NULL, 0, 0, FOLLOW_NONE},

    /* Products */
    {MS "FusedConv", "0", shape_conv, eval_fused_conv, 2, 0, FOLLOW_OWN},
    {MS "FusedGemm", "0", shape_fused_gemm, eval_fused_gemm, 2, 0, FOLLOW_OWN},
    {MS "FusedMatMul", "0", shape_fused_matmul, eval_fused_matmul, 2, 0, FOLLOW_OWN},
    {MS "TransposeMatMul", "0", shape_fused_matmul, eval_fused_matmul, 2, 0, FOLLOW_OWN},
    {MS "GemmFastGelu", "0", shape_matmul, NULL, 0, 0, FOLLOW_NONE},
    {MS "NhwcConv", "0", shape_nhwc_conv, NULL, 0, 0, FOLLOW_NONE},
    {MS "MoE", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},

    /* Attention */
    {MS "Attention", "0", shape_projecting_attention, eval_projecting_attention, 2, ATTENTION_PAST, FOLLOW_OWN},
    {MS "MultiHeadAttention", "000?", shape_multi_head_attention, eval_multi_head_attention, 3, 0, FOLLOW_OWN},
    {MS "GroupQueryAttention", "0??0", shape_group_query_attention, eval_group_query_attention, 1, 0, FOLLOW_OWN},
    {MS "RotaryEmbedding", "0", shape_same, eval_runtime_rotary, 4, 0, FOLLOW_OWN},
    {MS "LongformerAttention", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},
    {MS "RelativePositionBias", "0", shape_position_bias, NULL, 0, 0, FOLLOW_NONE},
    {MS "PackedAttention", "0", shape_unpadded_attention, NULL, 0, 0, FOLLOW_NONE},
    {MS "PackedMultiHeadAttention", "0", shape_unpadded_multi_head_attention, NULL, 0, 0, FOLLOW_NONE},
    {MS "RemovePadding", "0i", shape_remove_padding, NULL, 0, 0, FOLLOW_NONE},
    {MS "RestorePadding", "0", shape_restore_padding, NULL, 0, 0, FOLLOW_NONE},

    /* Quantised weights, between floats */
    {MS "DynamicQuantizeMatMul", "0", shape_scaled_matmul, eval_dynamic_matmul, 3, 0, FOLLOW_NONE},
    {MS "DynamicQuantizeLSTM", "0", shape_quantized_lstm, NULL, 0, 0, FOLLOW_NONE},
    {MS "MatMulIntegerToFloat", "2", shape_scaled_matmul, eval_integer_matmul, 4, 0, FOLLOW_NONE},
    {MS "MatMulNBits", "0", shape_packed_matmul, NULL, 0, 0, FOLLOW_NONE},
    {MS "MatMulBnb4", "0", shape_packed_matmul, NULL, 0, 0, FOLLOW_NONE},
    {MS "GatherBlockQuantized", "2", shape_gather_blocks, NULL, 0, 0, FOLLOW_NONE},
    {MS "QAttention", "2", shape_projecting_attention, NULL, 0, QUANTIZED_ATTENTION_PAST, FOLLOW_NONE},
    {MS "QEmbedLayerNormalization", "fi", shape_embed_norm, NULL, 0, 0, FOLLOW_NONE},
    {MS "QMoE", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},

    /* Quantised values */
    {MS "QuantizeLinear", "?", shape_quantize, NULL, 0, 0, FOLLOW_NONE},
    {MS "DequantizeLinear", "1", shape_same, NULL, 0, 0, FOLLOW_NONE},
    {MS "QGemm", "f", shape_quantized_gemm, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearConv", "7", shape_quantized_conv, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearAdd", "0", shape_quantized_binary, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearMul", "0", shape_quantized_binary, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearWhere", "1", shape_quantized_where, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearConcat", "1", shape_quantized_concat, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearLeakyRelu", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearSigmoid", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearSoftmax", "0", shape_same, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearAveragePool", "0", shape_quantized_pool, NULL, 0, 0, FOLLOW_NONE},
    {MS "QLinearGlobalAveragePool", "0", shape_quantized_global_pool, NULL, 0, 0, FOLLOW_NONE},
    {MS "NhwcMaxPool", "0", shape_nhwc_pool, NULL, 0, 0, FOLLOW_NONE},

    /* Images with their channels in blocks */
    {BLOCKED "ReorderInput", "0", shape_reorder_input, NULL, 0, 0, FOLLOW_NONE},
    {BLOCKED "ReorderOutput", "0", shape_reorder_output, NULL, 0, 0, FOLLOW_NONE},
    {BLOCKED "Conv", "0", shape_blocked_conv, NULL, 0, 0, FOLLOW_NONE},
    {BLOCKED "MaxPool", "0", shape_pool, NULL, 0, 0, FOLLOW_NONE},
    {BLOCKED "AveragePool", "0", shape_pool, NULL, 0, 0, FOLLOW_NONE},
    {BLOCKED "GlobalMaxPool", "0", shape_global_pool, NULL, 0, 0, FOLLOW_NONE},
    {BLOCKED "GlobalAveragePool", "0", shape_global_pool, NULL, 0, 0, FOLLOW_NONE},
    {BLOCKED "Upsample", "0", shape_blocked_upsample, NULL, 0, 0, FOLLOW_NONE},

    /* For scikit-learn */
    {MS "CDist", "0", shape_distances, NULL, 0, 0, FOLLOW_NONE},
    {MS "MurmurHash3", "?", shape_murmur_hash, NULL, 0, 0, FOLLOW_NONE},
    {MS "Tokenizer", "s", shape_unknown, NULL, 0, 0, FOLLOW_NONE},
};

/* Until ONNX had this operator, the runtime kept its own in the default domain. */
enum { FIRST_WITH_LAYER_NORM = 17 };
static const Operator early_layer_norm = {"LayerNormalization", "1?", shape_layer_norm, eval_layer_norm, 2, FN_MEAN,
                                          FOLLOW_NONE};

const Operator *contrib_find(const Graph *graph, OpId id)
{
    Str name = graph->ops.ops.items[id].name;
    const OpSource *source = source_of_op(graph, id);
    if (source && source->function)
        return NULL;
    if (str_is(name, early_layer_norm.name) && graph_version(graph) < FIRST_WITH_LAYER_NORM)
        return &early_layer_norm;
    if (!str_starts_with(name, str_of("com.microsoft")) || graph_domain_version(graph, op_domain(name)) > 1)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (str_is(name, operators[i].name))
            return &operators[i];
    return NULL;
}
