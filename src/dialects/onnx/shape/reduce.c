/* Operators that sum up axes: reductions, the statistics of normalisations, and losses. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

static uint32_t axes_from(int32_t first, int32_t rank)
{
    return (1U << rank) - (1U << first);
}

uint32_t geometry_reduced_axes(OpContext *ctx)
{
    Ints axes = ctx_ints(ctx, "axes", 1);
    if (axes.count)
        return ctx_axes(ctx, axes, ctx->in[0]->rank);
    if (ctx_flag(ctx, "noop_with_empty_axes", 0))
        return 0;
    return axes_from(0, ctx->in[0]->rank);
}

static bool reduce(OpContext *ctx, uint32_t output, uint32_t mask, bool keep)
{
    const Type *x = ctx->in[0];
    Dim dims[MAX_RANK];
    int32_t rank = 0;
    for (int32_t i = 0; i < x->rank; i++)
        if (keep || !(mask >> i & 1))
            dims[rank++] = mask >> i & 1 ? 1 : x->dims[i];
    return ctx_shape(ctx, output, rank, dims);
}

bool shape_reduce(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    bool keep = ctx_flag(ctx, "keepdims", 1);
    Ints axes = ctx_ints(ctx, "axes", 1);
    if (x->rank == RANK_UNKNOWN)
        return !keep && !axes.count && !ctx_flag(ctx, "noop_with_empty_axes", 0) && shape_scalar(ctx);
    if (ints_are_numbers(axes))
        return reduce(ctx, 0, geometry_reduced_axes(ctx), keep);
    /* Axes that are not known may repeat, so only a single one tells the rank. */
    return (keep || (axes.count == 1 && x->rank > 0)) && ctx_shape(ctx, 0, x->rank - !keep, NULL);
}

bool shape_arg(OpContext *ctx)
{
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", 0), ctx->in[0]->rank);
    return reduce(ctx, 0, 1U << axis, ctx_flag(ctx, "keepdims", 1));
}

bool shape_global_pool(OpContext *ctx)
{
    return ctx->in[0]->rank >= 2 && reduce(ctx, 0, axes_from(2, ctx->in[0]->rank), true);
}

bool shape_layer_norm(OpContext *ctx)
{
    int32_t rank = ctx->in[0]->rank;
    ctx->out[1].dtype = ctx->out[2].dtype = ctx_dtype(ctx, "stash_type", DTYPE_F32);
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", -1), rank);
    for (uint32_t i = 1; i < MIN(ctx->output_count, 3) && !ctx->failed; i++)
        reduce(ctx, i, axes_from(axis, rank), true);
    return shape_same(ctx);
}

bool shape_batch_norm(OpContext *ctx)
{
    for (uint32_t i = 1; ctx->version >= 9 && ctx->in[0]->rank >= 2 && i < ctx->input_count; i++)
        if (type_rank(ctx->in[i]) == 1)
            ctx_unify(ctx, ctx_dim(ctx, 0, 1), ctx_dim(ctx, i, 0));
    for (uint32_t i = 1; i < ctx->output_count; i++)
        ctx_shape_like(ctx, i, ctx->in[3]);
    return shape_same(ctx);
}

bool shape_loss(OpContext *ctx)
{
    const Type *scores = ctx->in[0];
    bool each = ctx_choice(ctx, "reduction", CHOICES("mean", "sum", "none")) == 2;
    Dim *dims = ctx_shape_like(ctx, 0, ctx->in[1]);
    ctx_shape_like(ctx, 1, scores);
    if (scores->rank != RANK_UNKNOWN && ctx_require(ctx, scores->rank >= 2))
        ctx_require_rank(ctx, 1, scores->rank - 1);
    for (int32_t i = 0; i < ctx->out[0].rank; i++)
        dims[i] = ctx_unify(ctx, dims[i], ctx_dim(ctx, 0, i + (i > 0)));
    return each || shape_scalar(ctx);
}
