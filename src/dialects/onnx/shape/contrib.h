/* Shape rules for the operators of ONNX Runtime. They follow its kernels, which may differ from its documents. Unlike
 * the standard rules they check little, so a kernel must check the inputs that it reads. */
#ifndef DIALECTS_ONNX_SHAPE_CONTRIB_H
#define DIALECTS_ONNX_SHAPE_CONTRIB_H

#include "dialects/onnx/shape/rules.h"

/* The version of the standard operators that these are variations of, whatever the model's is. */
enum { CONTRIB_OPSET = 13 };

/* Places of inputs. Past values follow past keys. */
enum { ATTENTION_PAST = 4, QUANTIZED_ATTENTION_PAST = 8 };
enum { MULTI_HEAD_PAST = 6, MULTI_HEAD_PAST_LENGTH = 8 };
enum { GROUP_QUERY_PAST = 3, GROUP_QUERY_TOTAL = 6 };

/* contrib.c */
/* Opens a context in which a standard operator sees the node's attributes, and this many inputs that are yet to be set.
 */
void contrib_open_part(OpContext *part, const OpContext *ctx, uint32_t input_count);
ShapeRule shape_all_same, shape_split_gelu, shape_quantized_binary, shape_quantized_where, shape_murmur_hash,
    shape_skip_norm, shape_embed_norm, shape_fused_matmul, shape_scaled_matmul, shape_packed_matmul, shape_fused_gemm,
    shape_quantized_gemm, shape_distances, shape_quantized_lstm, shape_quantized_conv, shape_quantized_pool,
    shape_quantized_global_pool, shape_nhwc_conv, shape_nhwc_pool, shape_reorder_input, shape_reorder_output,
    shape_blocked_conv, shape_blocked_upsample, shape_quantized_concat, shape_gather_blocks;
/* contrib_attention.c */
ShapeRule shape_projecting_attention, shape_multi_head_attention, shape_group_query_attention, shape_unpadded_attention,
    shape_unpadded_multi_head_attention, shape_remove_padding, shape_restore_padding, shape_position_bias;

#endif
