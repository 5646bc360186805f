/* The operators of ONNX Runtime, besides attention. Most are a standard one with its inputs or axes elsewhere. */
#include "dialects/onnx/shape/contrib.h"

void contrib_open_part(OpContext *part, const OpContext *ctx, uint32_t input_count)
{
    ctx_open(part, ctx->graph, ctx->scratch, ctx->node);
    part->caller = ctx->caller;
    part->version = CONTRIB_OPSET;
    part->input_count = input_count;
}

/* Applies a standard rule as if the node had these inputs. */
static bool shape_from(OpContext *ctx, ShapeRule *rule, const Type *const *inputs, uint32_t count)
{
    OpContext part;
    contrib_open_part(&part, ctx, count);
    part.out = ctx->out;
    for (uint32_t i = 0; i < count; i++)
        ctx_set_input(&part, i, inputs[i], NULL);
    bool is_shaped = rule(&part) && !part.failed;
    ctx->enforced = part.enforced;
    ctx->is_impossible |= part.is_impossible && !ctx->failed;
    ctx->has_unknown_attrs |= part.has_unknown_attrs;
    return ctx_require(ctx, is_shaped);
}

#define SHAPE_FROM(ctx, rule, ...) \
    shape_from(ctx, rule, (const Type *const[]){__VA_ARGS__}, COUNT_OF(((const Type *const[]){__VA_ARGS__})))

/* Takes one axis out and puts it in at another place. Both count from the end if negative. */
static const Type *with_axis_moved(OpContext *ctx, const Type *type, int32_t from, int32_t to)
{
    int32_t rank = type_rank(type);
    if (rank < 2)
        return type;
    from = (int32_t)wrap_index(from, rank);
    to = (int32_t)wrap_index(to, rank);
    Dim dims[MAX_RANK];
    for (int32_t i = 0, next = 0; i < rank; i++) {
        next += next == from;
        if (i == to)
            dims[i] = type->dims[from];
        else
            dims[i] = type->dims[next++];
    }
    return type_tensor(ctx->scratch, type->dtype, rank, dims);
}

static const Type *with_size(OpContext *ctx, const Type *type, int32_t axis, Dim size)
{
    int32_t rank = type_rank(type);
    if (axis < -rank || axis >= rank)
        return type;
    Dim *dims = arena_copy(ctx->scratch, type->dims, (size_t)rank, sizeof *dims);
    dims[wrap_index(axis, rank)] = size;
    return type_tensor(ctx->scratch, type->dtype, rank, dims);
}

static bool like_input_with_last(OpContext *ctx, Dim size)
{
    return ctx_shape_like(ctx, 0, with_size(ctx, ctx->in[0], -1, size));
}

/* Elementwise */

bool shape_all_same(OpContext *ctx)
{
    for (uint32_t i = 0; i < ctx->output_count; i++)
        ctx_shape_like(ctx, i, ctx->in[0]);
    return true;
}

bool shape_split_gelu(OpContext *ctx)
{
    return like_input_with_last(ctx, dim_floor_div(ctx->dims, ctx_dim(ctx, 0, -1), 2));
}

bool shape_quantized_binary(OpContext *ctx)
{
    return SHAPE_FROM(ctx, shape_pow, ctx->in[0], ctx->in[3]);
}

bool shape_quantized_where(OpContext *ctx)
{
    return SHAPE_FROM(ctx, shape_pow, ctx->in[0], ctx->in[1], ctx->in[4]);
}

bool shape_murmur_hash(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_flag(ctx, "positive", true) ? DTYPE_U32 : DTYPE_I32;
    return shape_same(ctx);
}

/* Norms and embeddings */

bool shape_skip_norm(OpContext *ctx)
{
    const Type *statistics = with_size(ctx, ctx->in[0], -1, 1);
    ctx_shape_like(ctx, 1, statistics);
    ctx_shape_like(ctx, 2, statistics);
    ctx_shape_like(ctx, 3, ctx->in[0]);
    return shape_same(ctx);
}

bool shape_embed_norm(OpContext *ctx)
{
    Dim batch = ctx_dim(ctx, 0, 0);
    ctx_shape_of(ctx, 0, batch, ctx_dim(ctx, 0, 1), ctx_dim(ctx, 2, 1));
    ctx_shape_of(ctx, 1, batch);
    ctx_shape_like(ctx, 2, &ctx->out[0]);
    return ctx_require_rank(ctx, 0, 2) && ctx_require_rank(ctx, 2, 2);
}

/* Products */

static const Type *fused_factor(OpContext *ctx, uint32_t input, const char *flips_batch, const char *flips)
{
    const Type *type = ctx->in[input];
    if (ctx_flag(ctx, flips_batch, false))
        type = with_axis_moved(ctx, type, 0, -2);
    if (ctx_flag(ctx, flips, false))
        type = with_axis_moved(ctx, type, -1, -2);
    return type;
}

bool shape_fused_matmul(OpContext *ctx)
{
    const Type *a = fused_factor(ctx, 0, "transBatchA", "transA"), *b = fused_factor(ctx, 1, "transBatchB", "transB");
    return SHAPE_FROM(ctx, shape_matmul, a, b);
}

bool shape_scaled_matmul(OpContext *ctx)
{
    DType dtype = ctx->out[0].dtype; /* the factors do not tell it */
    bool is_shaped = shape_matmul(ctx);
    ctx->out[0].dtype = dtype;
    return is_shaped;
}

bool shape_packed_matmul(OpContext *ctx)
{
    const char *columns = ctx_flag(ctx, "transB", true) ? "N" : "K";
    return like_input_with_last(ctx, dim_of(ctx_int(ctx, columns, DIM_UNKNOWN)));
}

/* The runtime takes a vector for one row. */
static bool gemm_with(OpContext *ctx, const Type *b)
{
    return type_rank(ctx->in[0]) != 1 && SHAPE_FROM(ctx, shape_gemm, ctx->in[0], b);
}

bool shape_fused_gemm(OpContext *ctx)
{
    return gemm_with(ctx, ctx->in[1]);
}

bool shape_quantized_gemm(OpContext *ctx)
{
    bool is_shaped = gemm_with(ctx, ctx->in[3]);
    if (ctx_has(ctx, 8))
        ctx->out[0].dtype = type_dtype(ctx->in[8]);
    return is_shaped;
}

bool shape_distances(OpContext *ctx)
{
    ctx_shape_of(ctx, 0, ctx_dim(ctx, 0, 0), ctx_dim(ctx, 1, 0));
    return ctx_require_rank(ctx, 0, 2) && ctx_require_rank(ctx, 1, 2);
}

/* Its weights are transposed. */
bool shape_quantized_lstm(OpContext *ctx)
{
    return SHAPE_FROM(ctx, shape_recurrent, ctx->in[0]);
}

/* Images */

static bool shape_image_from(OpContext *ctx, ShapeRule *rule, const Type *weights, bool has_channels_last)
{
    if (!has_channels_last)
        return SHAPE_FROM(ctx, rule, ctx->in[0], weights);
    return SHAPE_FROM(ctx, rule, with_axis_moved(ctx, ctx->in[0], -1, 1), weights) &&
           ctx_shape_like(ctx, 0, with_axis_moved(ctx, &ctx->out[0], 1, -1));
}

bool shape_quantized_conv(OpContext *ctx)
{
    bool is_shaped = shape_image_from(ctx, shape_conv, ctx->in[3], ctx_flag(ctx, "channels_last", false));
    ctx->out[0].dtype = type_dtype(ctx->in[7]);
    return is_shaped;
}

bool shape_quantized_pool(OpContext *ctx)
{
    return shape_image_from(ctx, shape_pool, NULL, ctx_flag(ctx, "channels_last", false));
}

bool shape_quantized_global_pool(OpContext *ctx)
{
    return shape_image_from(ctx, shape_global_pool, NULL, ctx_flag(ctx, "channels_last", false));
}

bool shape_nhwc_conv(OpContext *ctx)
{
    return shape_image_from(ctx, shape_conv, with_axis_moved(ctx, ctx->in[1], -1, 1), true);
}

/* Unlike MaxPool, it keeps a last window that starts in the padding. */
bool shape_nhwc_pool(OpContext *ctx)
{
    return !ctx_flag(ctx, "ceil_mode", false) && shape_image_from(ctx, shape_pool, NULL, true);
}

/* The channels are padded to a block size that depends on the processor. */
bool shape_reorder_input(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    if (ctx_flag(ctx, "channels_last", false))
        x = with_axis_moved(ctx, x, -1, 1);
    return ctx_shape_like(ctx, 0, with_size(ctx, x, 1, DIM_UNKNOWN));
}

bool shape_reorder_output(OpContext *ctx)
{
    const Type *y = with_size(ctx, ctx->in[0], 1, dim_of(ctx_int(ctx, "channels", DIM_UNKNOWN)));
    if (ctx_flag(ctx, "channels_last", false))
        y = with_axis_moved(ctx, y, 1, -1);
    return ctx_shape_like(ctx, 0, y);
}

bool shape_blocked_conv(OpContext *ctx)
{
    return SHAPE_FROM(ctx, shape_conv, with_size(ctx, ctx->in[0], 1, DIM_UNKNOWN), ctx->in[1]);
}

bool shape_blocked_upsample(OpContext *ctx)
{
    Ints scales = ctx_attr_ints(ctx, "scales");
    if (scales.count != 4 || !ctx_require_rank(ctx, 0, 4))
        return false;
    Dim *dims = ctx_shape(ctx, 0, 4, NULL);
    for (int32_t i = 0; i < 4; i++)
        dims[i] = dim_mul(ctx->dims, ctx_dim(ctx, 0, i), scales.items[i]);
    return true;
}

/* Moving elements */

/* After the scale and zero point of the result, each part comes with its own. */
bool shape_quantized_concat(OpContext *ctx)
{
    uint32_t count = 0;
    const Type **parts = arena_new(ctx->scratch, const Type *, ctx->input_count);
    for (uint32_t i = 2; i < ctx->input_count; i += 3)
        parts[count++] = ctx->in[i];
    return count && shape_from(ctx, shape_concat, parts, count);
}

/* A u8 holds several elements of the last axis. */
bool shape_gather_blocks(OpContext *ctx)
{
    const Type *data = ctx->in[0];
    int64_t bits = ctx_int(ctx, "bits", 4);
    Dim last = ctx_dim(ctx, 0, -1);
    if (!type_dtype(data) || bits < 1 || bits > 8)
        last = DIM_UNKNOWN;
    else if (data->dtype == DTYPE_U8)
        last = dim_mul(ctx->dims, last, 8 / bits);
    return shape_gather_along(ctx, with_size(ctx, data, -1, last), ctx_int(ctx, "gather_axis", 0));
}
