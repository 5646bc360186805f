/* Operators that pick elements by index or by value. */
#include "dialects/onnx/shape/rules.h"

bool shape_gather_along(OpContext *ctx, const Type *x, int64_t given_axis)
{
    const Type *indices = ctx->in[1];
    int32_t axis = ctx_axis(ctx, given_axis, x->rank);
    if (ctx->failed || indices->rank == RANK_UNKNOWN)
        return false;
    Dim *dims = ctx_shape(ctx, 0, x->rank - 1 + indices->rank, NULL);
    for (int32_t i = 0; i < axis; i++)
        dims[i] = x->dims[i];
    for (int32_t i = 0; i < indices->rank; i++)
        dims[axis + i] = indices->dims[i];
    for (int32_t i = axis + 1; i < x->rank; i++)
        dims[i - 1 + indices->rank] = x->dims[i];
    return true;
}

bool shape_gather(OpContext *ctx)
{
    return shape_gather_along(ctx, ctx->in[0], ctx_int(ctx, "axis", 0));
}

bool shape_gather_elements(OpContext *ctx)
{
    ctx_shape_like(ctx, 0, ctx->in[1]);
    return true;
}

bool shape_gather_nd(OpContext *ctx)
{
    const Type *x = ctx->in[0], *indices = ctx->in[1];
    int64_t batch = ctx_int(ctx, "batch_dims", 0);
    Dim depth = ctx_dim(ctx, 1, -1);
    ctx_need(ctx, x->rank == RANK_UNKNOWN || !dim_is_number(depth) || depth <= x->rank);
    if (batch < 0 || batch >= indices->rank || depth < 1 || depth > x->rank - batch)
        return false;
    int32_t outer = indices->rank - 1, used = (int32_t)(batch + depth);
    Dim *dims = ctx_shape(ctx, 0, outer + x->rank - used, NULL);
    for (int32_t i = 0; i < ctx->out[0].rank; i++)
        dims[i] = i < outer ? indices->dims[i] : x->dims[used + i - outer];
    return true;
}

bool shape_top_k(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", -1), x->rank);
    Dim k = ctx_scalar(ctx, 1, dim_of(ctx_int(ctx, "k", -1)));
    Dim size = ctx_dim(ctx, 0, axis);
    ctx_need(ctx, !dim_is_number(k) || !dim_is_number(size) || k <= size);
    ctx_shape_like(ctx, 0, x)[axis] = k;
    ctx_shape_like(ctx, 1, x)[axis] = k;
    return true;
}

bool shape_non_zero(OpContext *ctx)
{
    /* Runtimes differ on a scalar. */
    ctx_shape_of(ctx, 0, ctx->in[0]->rank > 0 ? ctx->in[0]->rank : DIM_UNKNOWN, DIM_UNKNOWN);
    return true;
}

/* Along an axis that the node names, or else along the flattened input, an unknown number of items is left. */
bool shape_compress(OpContext *ctx)
{
    if (ctx_attr(ctx, "axis").kind == VAL_NONE)
        return ctx_shape(ctx, 0, 1, NULL);
    ctx_shape_like(ctx, 0, ctx->in[0])[ctx_axis(ctx, ctx_int(ctx, "axis", 0), ctx->in[0]->rank)] = DIM_UNKNOWN;
    return true;
}

bool shape_unique(OpContext *ctx)
{
    for (uint32_t i = 1; i < 4; i++)
        ctx_shape(ctx, i, 1, NULL);
    return shape_compress(ctx);
}

bool shape_non_max_suppression(OpContext *ctx)
{
    ctx_shape_of(ctx, 0, DIM_UNKNOWN, 3);
    return true;
}
