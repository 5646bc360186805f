/* Kernels, and what they are written with.
 *
 * A kernel runs after its shape rule has succeeded, and only if a result has elements. It finds its results zeroed. It
 * returns false, or sets `failed`, where the result is undefined or where runtimes disagree with the specification. */
#ifndef DIALECTS_ONNX_EVAL_KERNELS_H
#define DIALECTS_ONNX_EVAL_KERNELS_H

#include "dialects/onnx/shape/context.h"

typedef bool Kernel(OpContext *ctx);

/* The variant of an elementwise operator, a reduction or a pool. */
typedef enum Function {
    FN_NONE,
    // clang-format off
    FN_ADD, FN_SUB, FN_MUL, FN_DIV, FN_MOD, FN_FMOD, FN_POW, FN_MIN, FN_MAX, FN_MEAN, FN_PRELU,
    FN_EQUAL, FN_LESS, FN_GREATER, FN_LESS_OR_EQUAL, FN_GREATER_OR_EQUAL,
    FN_AND, FN_OR, FN_XOR, FN_SHIFT_LEFT, FN_SHIFT_RIGHT,
    FN_NOT, FN_NEG, FN_ABS, FN_SIGN, FN_RELU, FN_CEIL, FN_FLOOR, FN_ROUND, FN_RECIPROCAL, FN_SQRT, FN_IS_NAN, FN_IS_INF,
    FN_EXP, FN_EXPM1, FN_LOG, FN_LOG1P, FN_ERF,
    FN_SIN, FN_COS, FN_TAN, FN_ASIN, FN_ACOS, FN_ATAN, FN_SINH, FN_COSH, FN_TANH, FN_ASINH, FN_ACOSH, FN_ATANH,
    FN_SIGMOID, FN_SOFTPLUS, FN_SOFTSIGN, FN_MISH, FN_SWISH, FN_GELU, FN_GELU_TANH, FN_HARD_SIGMOID, FN_HARD_SWISH,
    FN_LEAKY_RELU, FN_THRESHOLDED_RELU, FN_ELU, FN_CELU, FN_SELU, FN_SHRINK,
    FN_L1, FN_L2, FN_LP, FN_SUM_SQUARE, FN_LOG_SUM, FN_LOG_SUM_EXP, FN_SOFTMAX, FN_LOG_SOFTMAX, FN_HARDMAX,
    // clang-format on
} Function;

/* Other variants. A cell's is its number of gates. */
typedef enum CellKind { CELL_RNN = 1, CELL_GRU = 3, CELL_LSTM = 4 } CellKind;
typedef enum Taper { TAPER_HANN, TAPER_HAMMING, TAPER_BLACKMAN } Taper;

/* unary.c, binary.c, cast.c */
Kernel eval_unary, eval_gated, eval_binary, eval_clip, eval_where, eval_cast, eval_bit_cast;
/* create.c */
Kernel eval_known, eval_constant_of_shape, eval_range, eval_eye_like, eval_one_hot;
/* layout.c */
Kernel eval_reshape, eval_dropout, eval_transpose, eval_expand, eval_tile, eval_slice, eval_concat, eval_split,
    eval_depth_to_space, eval_space_to_depth, eval_pad, eval_center_crop_pad, eval_trilu;
/* index.c */
Kernel eval_gather, eval_gather_elements, eval_gather_nd, eval_scatter_elements, eval_scatter_nd, eval_tensor_scatter,
    eval_reverse_sequence;
/* reduce.c */
Kernel eval_reduce, eval_global_pool, eval_cumulate;
/* search.c */
Kernel eval_arg, eval_top_k, eval_non_zero, eval_compress, eval_unique, eval_non_max_suppression;
/* window.c */
Kernel eval_conv, eval_conv_transpose, eval_col2im, eval_pool, eval_max_unpool, eval_causal_conv;
/* norm.c */
Kernel eval_softmax, eval_layer_norm, eval_batch_norm, eval_group_norm, eval_mean_variance_norm, eval_lp_norm, eval_lrn,
    eval_loss;
/* sample.c */
Kernel eval_resize, eval_grid_sample, eval_affine_grid;
/* recurrent.c, attention.c, signal.c */
Kernel eval_recurrent, eval_attention, eval_linear_attention, eval_rotary_embedding, eval_dft, eval_stft, eval_taper;
/* quantize.c */
Kernel eval_quantize, eval_dequantize, eval_dynamic_quantize, eval_pack;
/* linear.c */
Kernel eval_matmul, eval_gemm, eval_grouped_matmul, eval_einsum, eval_det;

/* Makes the result that `ctx->out` describes. Fails, and gives NULL, if it is not all known or is too large. */
Tensor *eval_allocate(OpContext *ctx, uint32_t output);
/* The same, with the elements of `tensor` and without a copy. */
bool eval_share(OpContext *ctx, uint32_t output, Tensor *tensor);
/* Fails if so many multiplications would take more than seconds, or are more than `steps_left`. */
bool eval_afford(OpContext *ctx, double steps);

/* A copy of an input's elements; NULL if it is omitted. Fails on elements that this type cannot hold exactly. */
double *eval_reals(OpContext *ctx, uint32_t input);
int64_t *eval_ints(OpContext *ctx, uint32_t input);
/* The same for an input that must have `count` elements, or one to be repeated; an omitted one is all `otherwise`. */
double *eval_reals_or(OpContext *ctx, uint32_t input, int64_t count, double otherwise);
/* The same for one that must have `count` elements; an omitted one is all 0. */
double *eval_reals_exactly(OpContext *ctx, uint32_t input, int64_t count);
double *eval_zeros(OpContext *ctx, int64_t count);
/* Rounds `reals` into a result, if the node has it. */
bool eval_store(OpContext *ctx, uint32_t output, const double *reals);
/* Whether no input holds NaN or an infinity: in a long formula, what becomes of those depends on how it is arranged. */
bool eval_all_finite(const OpContext *ctx);
/* Whether the first `count` inputs, where given, have the dtype of the first. */
bool eval_same_dtypes(const OpContext *ctx, uint32_t count);

/* A tensor seen as [outer, length, inner]. */
typedef struct Lanes {
    int64_t outer, length, inner;
} Lanes;

/* The axes from `first` up to `end` make the middle. */
Lanes eval_lanes(const Tensor *tensor, int32_t first, int32_t end);

/* 0 for a scalar. */
static inline int64_t eval_last_dim(const Tensor *tensor)
{
    return tensor->rank ? tensor->dims[tensor->rank - 1] : 0;
}

/* Where one of the outer * inner lanes starts. Its elements lie `inner` apart. */
static inline int64_t lane_start(Lanes lanes, int64_t lane)
{
    assert(lanes.inner > 0);
    return lane / lanes.inner * lanes.length * lanes.inner + lane % lanes.inner;
}

static inline double eval_dot(const double *a, const double *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* What one family of kernels does for another */

/* `alpha` and `beta` are the function's attributes. False if it is not a function of one real number. */
bool eval_map_reals(Function function, double alpha, double beta, double *numbers, size_t count);
/* a[i] = function(a[i], b[i]) */
bool eval_combine_reals(Function function, double *a, const double *b, size_t count);
bool eval_combine_ints(Function function, DType dtype, int64_t *a, const int64_t *b, size_t count);
/* Broadcasts `a` and `b` to the shape of `result`, which may be `a`. */
bool eval_combine(Function function, const Tensor *a, const Tensor *b, Tensor *result);
/* Softmax, LogSoftmax or Hardmax of at least one element, in place. As in their definitions, the terms of the sum have
 * `dtype`. */
void eval_softmax_lane(Function function, DType dtype, double *lane, int64_t length, int64_t step);
typedef struct Moments {
    double mean, inverse_deviation;
} Moments;

/* Divides a row by its deviation, in place. Unless it `centres`, the mean counts as 0. */
Moments eval_standardize(double *row, int64_t length, bool centres, double epsilon);
/* Gathers `count` indices, which are in range, along the middle of `lanes`. */
bool eval_take(const Tensor *from, Lanes lanes, const int64_t *indices, int64_t count, Tensor *result);
/* Element i of each axis of the first result is element maps[axis][i] of the first input, or `fill` for -1. */
bool eval_remap(OpContext *ctx, int64_t *const *maps, const void *fill);

#endif
