/* Operators that read or write elements by index. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/walk.h"

/* Counts a negative index from the end. Fails on one that is out of range. */
static int64_t checked_index(OpContext *ctx, int64_t index, int64_t size)
{
    if (!ctx_need(ctx, index >= -size && index < size))
        return 0;
    return wrap_index(index, size);
}

bool eval_take(const Tensor *from, Lanes lanes, const int64_t *indices, int64_t count, Tensor *result)
{
    if (!elements_width(from))
        return false;
    for (int64_t outer = 0; result->count && outer < lanes.outer; outer++)
        for (int64_t i = 0; i < count; i++)
            elements_copy(result, (outer * count + i) * lanes.inner, from,
                          (outer * lanes.length + indices[i]) * lanes.inner, lanes.inner);
    return true;
}

bool eval_gather(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", 0), (int32_t)x->rank);
    int64_t *indices = eval_ints(ctx, 1), count = (int64_t)ctx->tensors[1]->count;
    for (int64_t i = 0; i < count; i++)
        indices[i] = checked_index(ctx, indices[i], x->dims[axis]);
    return !ctx->failed && eval_take(x, eval_lanes(x, axis, axis + 1), indices, count, ctx->results[0]);
}

/* Which `count` runs of `length` elements of the first input the indices name. */
typedef struct Runs {
    int64_t *starts, count, length;
} Runs;

static Runs element_runs(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *indices = ctx->tensors[1];
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", 0), (int32_t)x->rank);
    Runs runs = {eval_ints(ctx, 1), (int64_t)indices->count, 1};
    int64_t strides[MAX_RANK];
    walk_strides(x, strides);
    ctx_require(ctx, indices->rank == x->rank);
    for (int32_t i = 0; i < (int32_t)x->rank && !ctx->failed; i++)
        ctx_require(ctx, i == axis || indices->dims[i] <= x->dims[i]);
    for (int64_t n = 0; n < runs.count && !ctx->failed; n++) {
        int64_t start = checked_index(ctx, runs.starts[n], x->dims[axis]) * strides[axis], rest = n;
        for (int32_t i = (int32_t)x->rank - 1; i >= 0; rest /= indices->dims[i--])
            if (i != axis)
                start += rest % indices->dims[i] * strides[i];
        runs.starts[n] = start;
    }
    return runs;
}

static Runs tuple_runs(OpContext *ctx, int32_t batch)
{
    const Tensor *x = ctx->tensors[0], *indices = ctx->tensors[1];
    int64_t depth = eval_last_dim(indices);
    if (!ctx_require(ctx, depth > 0 && depth <= (int64_t)x->rank - batch && x->count))
        return (Runs){0};
    for (int32_t i = 0; i < batch; i++)
        ctx_require(ctx, indices->dims[i] == x->dims[i]);
    Lanes lanes = eval_lanes(x, batch, batch + (int32_t)depth);
    Runs runs = {eval_ints(ctx, 1), (int64_t)indices->count / depth, lanes.inner};
    for (int64_t n = 0; n < runs.count && !ctx->failed; n++) {
        int64_t start = n / (runs.count / lanes.outer);
        for (int64_t i = 0; i < depth; i++)
            start = start * x->dims[batch + i] + checked_index(ctx, runs.starts[n * depth + i], x->dims[batch + i]);
        runs.starts[n] = start * lanes.inner;
    }
    return runs;
}

static bool gather_runs(OpContext *ctx, Runs runs)
{
    for (int64_t n = 0; n < runs.count && ctx_require(ctx, elements_width(ctx->tensors[0])); n++)
        elements_copy(ctx->results[0], n * runs.length, ctx->tensors[0], runs.starts[n], runs.length);
    return true;
}

bool eval_gather_elements(OpContext *ctx)
{
    return gather_runs(ctx, element_runs(ctx));
}

bool eval_gather_nd(OpContext *ctx)
{
    return gather_runs(ctx, tuple_runs(ctx, (int32_t)ctx_int(ctx, "batch_dims", 0)));
}

static bool reduce_into(Function function, Tensor *result, int64_t at, const Tensor *updates, int64_t from)
{
    if (dtype_is_exact(result->dtype)) {
        int64_t a = tensor_int(result, (size_t)at), b = tensor_int(updates, (size_t)from);
        eval_combine_ints(function, result->dtype, &a, &b, 1);
        tensor_set_int(result, (size_t)at, a);
        return true;
    }
    double a, b;
    return elements_load_reals(result, at, 1, 1, &a) && elements_load_reals(updates, from, 1, 1, &b) && !isnan(a) &&
           !isnan(b) && eval_combine_reals(function, &a, &b, 1) && elements_store_reals(result, at, 1, &a);
}

static bool scatter_runs(OpContext *ctx, Runs runs)
{
    static const Function functions[] = {FN_NONE, FN_ADD, FN_MUL, FN_MAX, FN_MIN};
    Function function = functions[ctx_choice(ctx, "reduction", CHOICES("none", "add", "mul", "max", "min"))];
    const Tensor *updates = ctx->tensors[2];
    Tensor *result = ctx->results[0];
    if (!runs.length || ctx->failed || updates->dtype != result->dtype ||
        (double)updates->count != (double)runs.count * (double)runs.length || !eval_expand(ctx))
        return false;
    /* Without a reduction, the order of two writes to one place is not defined. */
    bool *written = arena_new(ctx->scratch, bool, result->count / (size_t)runs.length);
    for (int64_t n = 0; n < runs.count && !ctx->failed; n++) {
        if (function == FN_NONE && ctx_require(ctx, !written[runs.starts[n] / runs.length]))
            elements_copy(result, runs.starts[n], updates, n * runs.length, runs.length);
        written[runs.starts[n] / runs.length] = true;
        for (int64_t i = 0; function != FN_NONE && i < runs.length; i++)
            ctx_require(ctx, reduce_into(function, result, runs.starts[n] + i, updates, n * runs.length + i));
    }
    return true;
}

bool eval_scatter_elements(OpContext *ctx)
{
    const Tensor *indices = ctx->tensors[1], *updates = ctx->tensors[2];
    return indices->rank == updates->rank && indices->rank &&
           memcmp(indices->dims, updates->dims, indices->rank * sizeof(int64_t)) == 0 &&
           scatter_runs(ctx, element_runs(ctx));
}

bool eval_scatter_nd(OpContext *ctx)
{
    return scatter_runs(ctx, tuple_runs(ctx, 0));
}

bool eval_tensor_scatter(OpContext *ctx)
{
    const Tensor *cache = ctx->tensors[0], *update = ctx->tensors[1];
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", -2), (int32_t)cache->rank);
    bool circular = ctx_choice(ctx, "mode", CHOICES("linear", "circular"));
    Lanes to = eval_lanes(cache, axis, axis + 1), from = eval_lanes(update, axis, axis + 1);
    if (!axis || !eval_same_dtypes(ctx, 2) || to.outer != from.outer || to.inner != from.inner ||
        from.length > to.length || (ctx->tensors[2] && ctx->tensors[2]->count != (size_t)cache->dims[0]) ||
        !eval_expand(ctx))
        return false;
    const int64_t *starts = eval_ints(ctx, 2);
    for (int64_t outer = 0; outer < to.outer; outer++) {
        int64_t start = starts ? starts[outer / (to.outer / cache->dims[0])] : 0;
        if (start < 0 || (!circular && start > to.length - from.length))
            return false;
        for (int64_t i = 0; i < from.length; i++)
            elements_copy(ctx->results[0], (outer * to.length + (start % to.length + i) % to.length) * to.inner, update,
                          (outer * from.length + i) * to.inner, to.inner);
    }
    return true;
}

bool eval_reverse_sequence(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    int64_t batch_axis = ctx_int(ctx, "batch_axis", 1), time_axis = ctx_int(ctx, "time_axis", 0);
    if (x->rank < 2 || (batch_axis != 0 && batch_axis != 1) || time_axis != 1 - batch_axis ||
        ctx->tensors[1]->count != (size_t)x->dims[batch_axis] || !eval_expand(ctx))
        return false;
    int64_t *lengths = eval_ints(ctx, 1), inner = eval_lanes(x, 0, 2).inner, strides[] = {x->dims[1] * inner, inner};
    for (int64_t batch = 0; batch < x->dims[batch_axis]; batch++) {
        int64_t length = lengths[batch], base = batch * strides[batch_axis];
        if (length < 0 || length > x->dims[time_axis])
            return false;
        for (int64_t i = 0; i < length; i++)
            elements_copy(ctx->results[0], base + i * strides[time_axis], x,
                          base + (length - 1 - i) * strides[time_axis], inner);
    }
    return true;
}
