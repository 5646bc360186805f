/* Operators that cut or extend the ends of axes. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

/* Where an index lies on an axis, clamped to [low, size + slack]; unknown if its sign is. Exporters write "to the end"
 * as a huge number, which a symbolic size is taken not to reach. */
static Dim clamp_index(DimTable *table, Dim index, Dim size, int64_t low, int64_t slack)
{
    Dim high = dim_add(table, size, slack);
    if (dim_is_number(index) && !dim_is_number(size) && (index >= INT32_MAX || index <= -INT32_MAX))
        return index > 0 ? high : dim_min(table, low, high);
    if (index == DIM_UNKNOWN || dim_at_most(table, 0, index))
        return dim_min(table, index, high);
    if (!dim_at_most(table, index, -1))
        return DIM_UNKNOWN;
    Dim counted = dim_max(table, dim_add(table, index, size), low);
    if (low > slack)
        return dim_min(table, counted, high);
    return counted;
}

static Stretch slice_forward(DimTable *table, Dim size, Dim start, Dim end, int64_t step)
{
    Dim first = clamp_index(table, start, size, 0, 0), last = clamp_index(table, end, size, 0, 0), span;
    bool to_the_end = dim_same(last, size);
    if (start == 0)
        span = last;
    else if (to_the_end && first != DIM_UNKNOWN && start > -INT32_MAX && start < 0)
        span = dim_min(table, -start, size);
    else if (dim_at_most(table, 0, start) && !(dim_is_number(start) && start >= INT32_MAX))
        span = dim_max(table, dim_sub(table, last, start), 0);
    else
        span = dim_max(table, dim_sub(table, last, first), 0);
    return (Stretch){first, dim_ceil_div(table, span, step), step};
}

static Stretch slice_backward(DimTable *table, Dim size, Dim start, Dim end, int64_t step)
{
    /* ONNX Runtime reads these two ends as "to the front", and the specification as "to the back". */
    if (end == INT32_MAX || end == INT64_MAX || step == INT64_MIN)
        return (Stretch){0, DIM_UNKNOWN, step};
    Dim first = clamp_index(table, start, size, 0, -1), last = clamp_index(table, end, size, -1, -1);
    return (Stretch){first, dim_ceil_div(table, dim_max(table, dim_sub(table, first, last), 0), -step), step};
}

static int32_t ints_count(Ints ints, int32_t otherwise)
{
    return ints.given ? ints.count : otherwise;
}

/* The axis at `place` in a list, which names all axes in order if it is not given. */
static int32_t listed_axis(OpContext *ctx, Ints axes, int32_t place)
{
    return ctx_axis(ctx, ints_item(axes, place, place), ctx->in[0]->rank);
}

bool geometry_slice(OpContext *ctx, Stretch spans[MAX_RANK])
{
    const Type *x = ctx->in[0];
    Ints starts = ctx_ints(ctx, "starts", 1), ends = ctx_ints(ctx, "ends", 2);
    Ints axes = ctx_ints(ctx, "axes", 3), steps = ctx_input_ints(ctx, 4);
    int32_t count = ints_count(axes, starts.count);
    bool placed = count >= 0 && ints_are_numbers(axes);
    for (int32_t i = 0; i < x->rank; i++)
        spans[i] = (Stretch){0, placed ? x->dims[i] : DIM_UNKNOWN, 1};
    if (!ctx_require(ctx, starts.given && ends.given && count <= x->rank) || !placed)
        return !ctx->failed;
    ctx_distinct_axes(ctx, axes, x->rank);
    bool complete = starts.count == count && ends.count == count && (!steps.given || steps.count == count);
    for (int32_t i = 0; i < count && !ctx->failed; i++) {
        int32_t axis = listed_axis(ctx, axes, i);
        Dim step = complete ? ints_item(steps, i, 1) : DIM_UNKNOWN;
        if (!dim_is_number(step))
            spans[axis].length = DIM_UNKNOWN;
        else if (!ctx_need(ctx, step != 0))
            break;
        else if (step > 0)
            spans[axis] = slice_forward(ctx->dims, x->dims[axis], starts.items[i], ends.items[i], step);
        else
            spans[axis] = slice_backward(ctx->dims, x->dims[axis], starts.items[i], ends.items[i], step);
    }
    return !ctx->failed;
}

bool shape_slice(OpContext *ctx)
{
    int32_t rank = ctx->in[0]->rank;
    Stretch spans[MAX_RANK];
    if (rank == RANK_UNKNOWN || !geometry_slice(ctx, spans))
        return false;
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = spans[i].length;
    return true;
}

bool geometry_pad(OpContext *ctx, Padding pads[MAX_RANK])
{
    int32_t rank = ctx->in[0]->rank;
    Ints amounts = ctx_ints(ctx, "pads", 1), axes = ctx_input_ints(ctx, 3);
    if (!ints_are_numbers(axes)) {
        for (int32_t i = 0; i < rank; i++)
            pads[i] = (Padding){DIM_UNKNOWN, DIM_UNKNOWN};
        return ctx_require(ctx, amounts.given);
    }
    int32_t count = ints_count(axes, rank);
    for (int32_t i = 0; i < rank; i++)
        pads[i] = (Padding){0, 0};
    ctx_axes(ctx, axes, rank);
    ctx_need(ctx, amounts.given && (amounts.count < 0 || amounts.count == 2 * count));
    for (int32_t i = 0; i < count && !ctx->failed; i++)
        pads[listed_axis(ctx, axes, i)] = (Padding){ints_item(amounts, i, 0), ints_item(amounts, count + i, 0)};
    return !ctx->failed;
}

bool shape_pad(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    Padding pads[MAX_RANK];
    if (x->rank == RANK_UNKNOWN || !geometry_pad(ctx, pads))
        return false;
    Dim *dims = ctx_shape_like(ctx, 0, x);
    for (int32_t i = 0; i < x->rank; i++)
        dims[i] = dim_add(ctx->dims, dims[i], dim_add(ctx->dims, pads[i].before, pads[i].after));
    return true;
}

bool shape_center_crop_pad(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    Ints sizes = ctx_input_ints(ctx, 1), axes = ctx_attr_ints(ctx, "axes");
    int32_t count = ints_count(axes, x->rank);
    ctx_axes(ctx, axes, x->rank);
    if (x->rank == RANK_UNKNOWN || !ctx_require(ctx, sizes.count < 0 || sizes.count == count))
        return false;
    Dim *dims = ctx_shape_like(ctx, 0, x);
    for (int32_t i = 0; i < count; i++)
        dims[listed_axis(ctx, axes, i)] = ints_item(sizes, i, DIM_UNKNOWN);
    return true;
}
