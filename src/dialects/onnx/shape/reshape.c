/* Operators that keep the elements and their order. */
#include "dialects/onnx/shape/rules.h"

static bool keep_contents(OpContext *ctx)
{
    int64_t count = type_count(&ctx->out[0]);
    if (count > 0 && count <= MAX_CONTENTS && dtype_is_exact(ctx->in[0]->dtype) && count == type_count(ctx->in[0]))
        ctx->out[0].contents = ctx_input_ints(ctx, 0).items;
    return true;
}

bool shape_identity(OpContext *ctx)
{
    ctx->out[0] = *ctx->in[0];
    return keep_contents(ctx);
}

static bool is_size(OpContext *ctx, Dim entry)
{
    const Type *x = ctx->in[0];
    for (int32_t i = 0; i < x->rank; i++)
        if (dim_same(entry, x->dims[i]))
            return true;
    return entry != DIM_UNKNOWN && dim_at_most(ctx->dims, 0, entry);
}

/* The size that an entry of the target stands for, or unknown if it may be -1 or may copy something else.
 *
 * An entry that is 0 at run time copies the input's dimension. So a symbolic entry stands for itself
 * only if it cannot be 0, or that dimension is then 0 too. */
static Dim target_size(OpContext *ctx, Dim entry, int32_t axis, bool allow_zero)
{
    int32_t rank = ctx->in[0]->rank;
    if (dim_is_number(entry)) {
        ctx_need(ctx, entry >= -1 && (entry || allow_zero || rank == RANK_UNKNOWN || axis < rank));
        if (entry == 0 && !allow_zero)
            return ctx_dim(ctx, 0, axis);
        return entry < 0 ? DIM_UNKNOWN : entry;
    }
    if (!is_size(ctx, entry))
        return DIM_UNKNOWN;
    bool stands = allow_zero || (rank != RANK_UNKNOWN && axis >= rank) ||
                  dim_zero_implies(ctx->dims, entry, ctx_dim(ctx, 0, axis));
    return stands ? entry : DIM_UNKNOWN;
}

/* Beside a 0 that stands for itself, ONNX Runtime solves for the -1 with each 0 of both shapes taken as 1. Sizes that
 * both shapes have cancel either way. Where others may be 0 the formula is long, and only the batch is worth one. */
static Dim remaining_beside_zeros(OpContext *ctx, const Dim *dims, int32_t count, int32_t hole)
{
    const Type *x = ctx->in[0];
    bool cancels[MAX_RANK] = {false}, is_plain = true;
    Dim doubtful = 1, total = 1, rest = 1;
    for (int32_t i = 0; i < count; i++) {
        if (i == hole)
            continue;
        if (!dim_at_most(ctx->dims, 1, dims[i]))
            doubtful = dim_mul(ctx->dims, doubtful, dims[i]);
        int32_t axis = 0;
        while (axis < x->rank && (cancels[axis] || !dim_same(x->dims[axis], dims[i])))
            axis++;
        if (axis < x->rank) {
            cancels[axis] = true;
            continue;
        }
        rest = dim_mul(ctx->dims, rest, dim_max(ctx->dims, dims[i], 1));
        is_plain &= dim_at_most(ctx->dims, 1, dims[i]);
    }
    Dim least = dim_sub(ctx->dims, 1, doubtful);
    for (int32_t axis = 0; axis < x->rank; axis++) {
        if (cancels[axis])
            continue;
        total = dim_mul(ctx->dims, total, dim_max(ctx->dims, x->dims[axis], least));
        is_plain &= dim_at_most(ctx->dims, least, x->dims[axis]);
    }
    if (!is_plain && hole > 0)
        return DIM_UNKNOWN;
    return dim_div(ctx->dims, total, rest);
}

/* Dimensions that the target copies cancel even if they are unknown. */
static Dim remaining_size(OpContext *ctx, Ints target, const Dim *dims, int32_t hole, bool allow_zero)
{
    const Type *x = ctx->in[0];
    for (int32_t i = 0; i < target.count && target.items[hole] != -1; i++)
        if (i != hole && !dim_at_most(ctx->dims, 1, dims[i]))
            return DIM_UNKNOWN;
    if (allow_zero)
        return remaining_beside_zeros(ctx, dims, target.count, hole);

    Dim total = 1, rest = 1;
    for (int32_t i = 0; i < MAX(x->rank, target.count); i++) {
        bool is_other = i < target.count && i != hole;
        if (is_other && i < x->rank && dims[i] == DIM_UNKNOWN && target.items[i] == 0)
            continue;
        if (i < x->rank)
            total = dim_mul(ctx->dims, total, x->dims[i]);
        if (is_other)
            rest = dim_mul(ctx->dims, rest, dims[i]);
    }
    return dim_div(ctx->dims, total, rest);
}

bool shape_reshape(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    Ints target = ctx_ints(ctx, "shape", 1);
    if (!target.given || target.count < 0 || target.count > MAX_RANK || !ctx_require_rank(ctx, 1, 1))
        return false;
    bool allow_zero = ctx_flag(ctx, "allowzero", 0);
    Dim total = x->rank == RANK_UNKNOWN ? DIM_UNKNOWN : ctx_product(ctx, x->dims, x->rank);
    Dim *dims = ctx_shape(ctx, 0, target.count, NULL);
    int32_t hole = -1;
    for (int32_t i = 0; i < target.count; i++) {
        dims[i] = target_size(ctx, target.items[i], i, allow_zero);
        ctx_need(ctx, target.items[i] != -1 || hole < 0 || target.items[hole] != -1);
        if (dims[i] == DIM_UNKNOWN && (hole < 0 || target.items[i] == -1))
            hole = i;
    }
    if (hole >= 0 && x->rank != RANK_UNKNOWN)
        dims[hole] = remaining_size(ctx, target, dims, hole, allow_zero);
    if (dim_is_number(total))
        ctx_unify(ctx, total, ctx_product(ctx, dims, target.count));
    return keep_contents(ctx);
}

bool shape_flatten(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    int64_t axis = ctx_int(ctx, "axis", 1);
    if (x->rank == RANK_UNKNOWN) {
        ctx_shape_of(ctx, 0, axis ? DIM_UNKNOWN : 1, DIM_UNKNOWN);
        return true;
    }
    int32_t split = axis == x->rank ? x->rank : ctx_axis(ctx, axis, x->rank);
    ctx_shape_of(ctx, 0, ctx_product(ctx, x->dims, split), ctx_product(ctx, x->dims + split, x->rank - split));
    return keep_contents(ctx);
}

bool shape_squeeze(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    Ints axes = ctx_ints(ctx, "axes", 1);
    if (x->rank == RANK_UNKNOWN || axes.count < 0 || axes.count > x->rank)
        return false;
    if (!ints_are_numbers(axes))
        return ctx_shape(ctx, 0, x->rank - axes.count, NULL);
    uint32_t mask = ctx_axes(ctx, axes, x->rank);
    Dim dims[MAX_RANK];
    int32_t rank = 0;
    for (int32_t i = 0; i < x->rank; i++) {
        bool goes = mask >> i & 1;
        if (!axes.count) {
            goes = x->dims[i] == 1;
            if (goes && axes.given) /* runtimes differ on whether an empty list removes nothing or all that it can */
                return false;
            if (!goes && x->dims[i] != 0 && !dim_at_most(ctx->dims, 2, x->dims[i]))
                return false;
        }
        if (goes)
            ctx_unify(ctx, x->dims[i], 1);
        else
            dims[rank++] = x->dims[i];
    }
    ctx_shape(ctx, 0, rank, dims);
    return keep_contents(ctx);
}

bool shape_unsqueeze(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    Ints axes = ctx_ints(ctx, "axes", 1);
    if (x->rank == RANK_UNKNOWN || !axes.given || axes.count < 0 || x->rank + axes.count > MAX_RANK)
        return false;
    int32_t rank = x->rank + axes.count;
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    if (!ints_are_numbers(axes))
        return true;
    uint32_t mask = ctx_distinct_axes(ctx, axes, rank);
    for (int32_t i = 0, from = 0; i < rank && !ctx->failed; i++)
        dims[i] = mask >> i & 1 ? 1 : x->dims[from++];
    return keep_contents(ctx);
}
