/* Shape rules: from the types of a node's inputs to those of its outputs.
 *
 * A rule finds the outputs' dtypes filled in as the operator table says. It returns false, or sets `ctx->failed`, if
 * the node is invalid or nothing is known. Kernels lean on this: when every input is a constant, a rule that succeeds
 * has checked the ranks and sizes that it looks at. */
#ifndef DIALECTS_ONNX_SHAPE_RULES_H
#define DIALECTS_ONNX_SHAPE_RULES_H

#include "dialects/onnx/shape/context.h"

typedef bool ShapeRule(OpContext *ctx);

/* elementwise.c */
ShapeRule shape_same, shape_softmax, shape_alike, shape_broadcast, shape_pow, shape_where, shape_cast, shape_cast_like,
    shape_dropout, shape_like_with_dtype, shape_quantize, shape_dequantize, shape_dynamic_quantize, shape_string_split;
/* create.c */
ShapeRule shape_constant, shape_constant_of_shape, shape_range, shape_shape, shape_size, shape_random,
    shape_multinomial, shape_one_hot, shape_scalar, shape_unknown, shape_image, shape_dequantize_packed;
/* reshape.c */
ShapeRule shape_identity, shape_reshape, shape_flatten, shape_squeeze, shape_unsqueeze;
/* layout.c */
ShapeRule shape_transpose, shape_expand, shape_tile, shape_concat, shape_split, shape_depth_to_space,
    shape_space_to_depth, shape_pack, shape_unpack;
/* slice.c */
ShapeRule shape_slice, shape_pad, shape_center_crop_pad;
/* index.c */
ShapeRule shape_gather, shape_gather_elements, shape_gather_nd, shape_top_k, shape_non_zero, shape_compress,
    shape_unique, shape_non_max_suppression;
/* The second input has the indices. */
bool shape_gather_along(OpContext *ctx, const Type *x, int64_t given_axis);
/* reduce.c */
ShapeRule shape_reduce, shape_arg, shape_global_pool, shape_layer_norm, shape_batch_norm, shape_loss;
/* linear.c */
ShapeRule shape_matmul, shape_gemm, shape_einsum, shape_det, shape_grouped_matmul;
/* window.c */
ShapeRule shape_conv, shape_conv_transpose, shape_pool, shape_max_unpool, shape_col2im;
/* sample.c */
ShapeRule shape_resize, shape_grid_sample, shape_affine_grid, shape_roi_align, shape_max_roi_pool;
/* recurrent.c */
ShapeRule shape_recurrent, shape_attention, shape_linear_attention, shape_causal_conv;
/* signal.c */
ShapeRule shape_dft, shape_stft, shape_taper, shape_mel_weights;
/* sequence.c */
ShapeRule shape_sequence_empty, shape_sequence_construct, shape_sequence_insert, shape_sequence_at,
    shape_split_to_sequence, shape_concat_from_sequence, shape_optional, shape_optional_element;
/* ml.c */
ShapeRule shape_feature_extractor, shape_feature_vectorizer, shape_one_hot_encoder, shape_category_mapper,
    shape_label_encoder, shape_cast_map, shape_dict_vectorizer, shape_zip_map, shape_linear_classifier,
    shape_svm_classifier, shape_tree_classifier, shape_linear_regressor, shape_svm_regressor, shape_tree_regressor;

/* The variant of a convolution or a matrix product. */
typedef enum Product { PRODUCT_PLAIN, PRODUCT_INTEGER, PRODUCT_QUANTIZED } Product;

/* Which input is the second factor. */
static inline uint32_t shape_second_factor(const OpContext *ctx)
{
    return ctx->variant == PRODUCT_QUANTIZED ? 3 : 1;
}

#endif
