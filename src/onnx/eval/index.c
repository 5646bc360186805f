/* Operators that read or write elements by index. */
#include <math.h>

#include "onnx/eval/elements.h"
#include "onnx/eval/kernels.h"
#include "onnx/eval/walk.h"

/* Counts a negative index from the end. One that is out of range fails the call. */
static int64_t checked_index(Call *call, int64_t index, int64_t size)
{
    return call_require(call, index >= -size && index < size) ? (index < 0 ? index + size : index) : 0;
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

bool eval_gather(Call *call)
{
    const Tensor *x = call->tensors[0];
    int32_t axis = call_axis(call, call_int(call, "axis", 0), (int32_t)x->rank);
    int64_t *indices = eval_ints(call, 1), count = (int64_t)call->tensors[1]->count;
    for (int64_t i = 0; i < count; i++)
        indices[i] = checked_index(call, indices[i], x->dims[axis]);
    return !call->failed && eval_take(x, eval_lanes(x, axis, axis + 1), indices, count, call->results[0]);
}

/* Which `count` runs of `length` elements of the first input the indices name. */
typedef struct Runs {
    int64_t *starts, count, length;
} Runs;

static Runs element_runs(Call *call)
{
    const Tensor *x = call->tensors[0], *indices = call->tensors[1];
    int32_t axis = call_axis(call, call_int(call, "axis", 0), (int32_t)x->rank);
    Runs runs = {eval_ints(call, 1), (int64_t)indices->count, 1};
    int64_t strides[MOST_RANK];
    walk_strides(x, strides);
    call_require(call, indices->rank == x->rank);
    for (int32_t i = 0; i < (int32_t)x->rank && !call->failed; i++)
        call_require(call, i == axis || indices->dims[i] <= x->dims[i]);
    for (int64_t n = 0; n < runs.count && !call->failed; n++) {
        int64_t start = checked_index(call, runs.starts[n], x->dims[axis]) * strides[axis], rest = n;
        for (int32_t i = (int32_t)x->rank - 1; i >= 0; rest /= indices->dims[i--])
            start += i == axis ? 0 : rest % indices->dims[i] * strides[i];
        runs.starts[n] = start;
    }
    return runs;
}

static Runs tuple_runs(Call *call, int32_t batch)
{
    const Tensor *x = call->tensors[0], *indices = call->tensors[1];
    int64_t depth = indices->rank ? indices->dims[indices->rank - 1] : 0;
    if (!call_require(call, depth > 0 && depth <= (int64_t)x->rank - batch && x->count))
        return (Runs){0};
    for (int32_t i = 0; i < batch; i++)
        call_require(call, indices->dims[i] == x->dims[i]);
    Lanes lanes = eval_lanes(x, batch, batch + (int32_t)depth);
    Runs runs = {eval_ints(call, 1), (int64_t)indices->count / depth, lanes.inner};
    for (int64_t n = 0; n < runs.count && !call->failed; n++) {
        int64_t start = n / (runs.count / lanes.outer);
        for (int64_t i = 0; i < depth; i++)
            start = start * x->dims[batch + i] + checked_index(call, runs.starts[n * depth + i], x->dims[batch + i]);
        runs.starts[n] = start * lanes.inner;
    }
    return runs;
}

static bool gather_runs(Call *call, Runs runs)
{
    for (int64_t n = 0; n < runs.count && call_require(call, elements_width(call->tensors[0])); n++)
        elements_copy(call->results[0], n * runs.length, call->tensors[0], runs.starts[n], runs.length);
    return true;
}

bool eval_gather_elements(Call *call)
{
    return gather_runs(call, element_runs(call));
}

bool eval_gather_nd(Call *call)
{
    return gather_runs(call, tuple_runs(call, (int32_t)call_int(call, "batch_dims", 0)));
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

static bool scatter_runs(Call *call, Runs runs)
{
    static const Function functions[] = {FN_NONE, FN_ADD, FN_MUL, FN_MAX, FN_MIN};
    Function function = functions[call_choice(call, "reduction", CHOICES("none", "add", "mul", "max", "min"))];
    const Tensor *updates = call->tensors[2];
    Tensor *result = call->results[0];
    if (call->failed || updates->dtype != result->dtype ||
        (double)updates->count != (double)runs.count * (double)runs.length || !eval_expand(call))
        return false;
    /* Without a reduction, the order of two writes to one place is not defined. */
    bool *written = arena_new(call->scratch, bool, result->count / (size_t)runs.length);
    for (int64_t n = 0; n < runs.count && !call->failed; n++) {
        if (function == FN_NONE && call_require(call, !written[runs.starts[n] / runs.length]))
            elements_copy(result, runs.starts[n], updates, n * runs.length, runs.length);
        written[runs.starts[n] / runs.length] = true;
        for (int64_t i = 0; function != FN_NONE && i < runs.length; i++)
            call_require(call, reduce_into(function, result, runs.starts[n] + i, updates, n * runs.length + i));
    }
    return true;
}

bool eval_scatter_elements(Call *call)
{
    const Tensor *indices = call->tensors[1], *updates = call->tensors[2];
    return indices->rank == updates->rank && indices->rank &&
           memcmp(indices->dims, updates->dims, indices->rank * sizeof(int64_t)) == 0 &&
           scatter_runs(call, element_runs(call));
}

bool eval_scatter_nd(Call *call)
{
    return scatter_runs(call, tuple_runs(call, 0));
}

bool eval_tensor_scatter(Call *call)
{
    const Tensor *cache = call->tensors[0], *update = call->tensors[1];
    int32_t axis = call_axis(call, call_int(call, "axis", -2), (int32_t)cache->rank);
    bool circular = call_choice(call, "mode", CHOICES("linear", "circular"));
    Lanes to = eval_lanes(cache, axis, axis + 1), from = eval_lanes(update, axis, axis + 1);
    if (!axis || !eval_same_dtypes(call, 2) || to.outer != from.outer || to.inner != from.inner ||
        from.length > to.length || (call->tensors[2] && call->tensors[2]->count != (size_t)cache->dims[0]) ||
        !eval_expand(call))
        return false;
    const int64_t *starts = eval_ints(call, 2);
    for (int64_t outer = 0; outer < to.outer; outer++) {
        int64_t start = starts ? starts[outer / (to.outer / cache->dims[0])] : 0;
        if (start < 0 || (!circular && start > to.length - from.length))
            return false;
        for (int64_t i = 0; i < from.length; i++)
            elements_copy(call->results[0], (outer * to.length + (start % to.length + i) % to.length) * to.inner,
                          update, (outer * from.length + i) * to.inner, to.inner);
    }
    return true;
}

bool eval_reverse_sequence(Call *call)
{
    const Tensor *x = call->tensors[0];
    int64_t batch_axis = call_int(call, "batch_axis", 1), time_axis = call_int(call, "time_axis", 0);
    if (x->rank < 2 || (batch_axis != 0 && batch_axis != 1) || time_axis != 1 - batch_axis ||
        call->tensors[1]->count != (size_t)x->dims[batch_axis] || !eval_expand(call))
        return false;
    int64_t *lengths = eval_ints(call, 1), inner = eval_lanes(x, 0, 2).inner, strides[] = {x->dims[1] * inner, inner};
    for (int64_t batch = 0; batch < x->dims[batch_axis]; batch++) {
        int64_t length = lengths[batch], base = batch * strides[batch_axis];
        if (length < 0 || length > x->dims[time_axis])
            return false;
        for (int64_t i = 0; i < length; i++)
            elements_copy(call->results[0], base + i * strides[time_axis], x,
                          base + (length - 1 - i) * strides[time_axis], inner);
    }
    return true;
}
