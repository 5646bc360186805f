/* Operators that keep or broadcast the shapes of their inputs. */
#include "dialects/onnx/shape/rules.h"

bool shape_same(OpContext *ctx)
{
    ctx_shape_like(ctx, 0, ctx->in[0]);
    return true;
}

/* Before opset 13 the axis splits the dimensions in two, so it may also stand after the last. */
bool shape_softmax(OpContext *ctx)
{
    int32_t rank = ctx->in[0]->rank;
    int64_t axis = ctx_int(ctx, "axis", -1);
    ctx_need(ctx, rank <= 0 || (axis >= -rank && axis < rank + (ctx->version < 13)));
    return shape_same(ctx);
}

bool shape_dropout(OpContext *ctx)
{
    ctx_shape_like(ctx, 1, ctx->in[0]);
    ctx->out[1].dtype = ctx->version < 10 ? ctx->in[0]->dtype : DTYPE_BOOL;
    return shape_same(ctx);
}

/* The dtype of the inputs from `first` on, which must agree. */
static DType common_dtype(OpContext *ctx, uint32_t first)
{
    DType dtype = DTYPE_UNKNOWN;
    for (uint32_t i = first; i < ctx->input_count; i++) {
        DType own = type_dtype(ctx->in[i]);
        ctx_require(ctx, !dtype || !own || own == dtype);
        if (!dtype)
            dtype = own;
    }
    return dtype;
}

bool shape_alike(OpContext *ctx)
{
    Dim *dims = ctx_shape_like(ctx, 0, ctx->in[0]);
    ctx->out[0].dtype = common_dtype(ctx, 0);
    for (int32_t i = 0; i < ctx->out[0].rank; i++)
        dims[i] = ctx_unify(ctx, dims[i], ctx_dim(ctx, 1, i));
    return ctx_require_rank(ctx, 1, ctx->out[0].rank);
}

bool shape_pow(OpContext *ctx)
{
    int32_t rank = 0;
    if (ctx->version < 7 && ctx->input_count == 2) /* the second input was stretched to fit the first */
        return shape_same(ctx);
    bool knows_ranks = ctx->input_count > 0;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        knows_ranks &= type_rank(ctx->in[i]) != RANK_UNKNOWN;
        rank = MAX(rank, type_rank(ctx->in[i]));
    }
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = 1;
    for (uint32_t i = 0; i < ctx->input_count; i++)
        if (type_rank(ctx->in[i]) != RANK_UNKNOWN) /* the others may already fail to fit */
            ctx_broadcast(ctx, dims, rank, ctx->in[i]->dims, ctx->in[i]->rank);
    return knows_ranks;
}

bool shape_broadcast(OpContext *ctx)
{
    DType dtype = common_dtype(ctx, 0);
    if (!ctx->out[0].dtype)
        ctx->out[0].dtype = dtype;
    return shape_pow(ctx);
}

bool shape_where(OpContext *ctx)
{
    ctx->out[0].dtype = common_dtype(ctx, 1);
    return shape_pow(ctx);
}

bool shape_cast(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_dtype(ctx, "to", DTYPE_UNKNOWN);
    return shape_same(ctx);
}

bool shape_cast_like(OpContext *ctx)
{
    ctx->out[0].dtype = type_dtype(ctx->in[1]);
    return shape_same(ctx);
}

bool shape_like_with_dtype(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_dtype(ctx, "dtype", type_dtype(ctx->in[0]));
    return shape_same(ctx);
}

bool shape_quantize(OpContext *ctx)
{
    if (ctx_has(ctx, 2))
        ctx->out[0].dtype = type_dtype(ctx->in[2]);
    else
        ctx->out[0].dtype = ctx_dtype(ctx, "output_dtype", DTYPE_U8);
    return shape_same(ctx);
}

bool shape_dequantize(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_dtype(ctx, "output_dtype", ctx->version < 19 ? DTYPE_F32 : type_dtype(ctx->in[1]));
    return shape_same(ctx);
}

bool shape_dynamic_quantize(OpContext *ctx)
{
    ctx_shape(ctx, 1, 0, NULL);
    ctx_shape(ctx, 2, 0, NULL);
    return shape_same(ctx);
}

bool shape_string_split(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    if (x->rank == RANK_UNKNOWN)
        return false;
    ctx_shape_like(ctx, 1, x);
    Dim *dims = ctx_shape(ctx, 0, x->rank + 1, NULL);
    for (int32_t i = 0; i < x->rank; i++)
        dims[i] = x->dims[i];
    return true;
}
