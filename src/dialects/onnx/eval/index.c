/* Operators that read or write elements by index. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/walk.h"

/* Counts a negative index from the end. One that is out of range fails the site. */
static int64_t checked_index(Site *site, int64_t index, int64_t size)
{
    return site_require(site, index >= -size && index < size) ? (index < 0 ? index + size : index) : 0;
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

bool eval_gather(Site *site)
{
    const Tensor *x = site->tensors[0];
    int32_t axis = site_axis(site, site_int(site, "axis", 0), (int32_t)x->rank);
    int64_t *indices = eval_ints(site, 1), count = (int64_t)site->tensors[1]->count;
    for (int64_t i = 0; i < count; i++)
        indices[i] = checked_index(site, indices[i], x->dims[axis]);
    return !site->failed && eval_take(x, eval_lanes(x, axis, axis + 1), indices, count, site->results[0]);
}

/* Which `count` runs of `length` elements of the first input the indices name. */
typedef struct Runs {
    int64_t *starts, count, length;
} Runs;

static Runs element_runs(Site *site)
{
    const Tensor *x = site->tensors[0], *indices = site->tensors[1];
    int32_t axis = site_axis(site, site_int(site, "axis", 0), (int32_t)x->rank);
    Runs runs = {eval_ints(site, 1), (int64_t)indices->count, 1};
    int64_t strides[MAX_RANK];
    walk_strides(x, strides);
    site_require(site, indices->rank == x->rank);
    for (int32_t i = 0; i < (int32_t)x->rank && !site->failed; i++)
        site_require(site, i == axis || indices->dims[i] <= x->dims[i]);
    for (int64_t n = 0; n < runs.count && !site->failed; n++) {
        int64_t start = checked_index(site, runs.starts[n], x->dims[axis]) * strides[axis], rest = n;
        for (int32_t i = (int32_t)x->rank - 1; i >= 0; rest /= indices->dims[i--])
            start += i == axis ? 0 : rest % indices->dims[i] * strides[i];
        runs.starts[n] = start;
    }
    return runs;
}

static Runs tuple_runs(Site *site, int32_t batch)
{
    const Tensor *x = site->tensors[0], *indices = site->tensors[1];
    int64_t depth = indices->rank ? indices->dims[indices->rank - 1] : 0;
    if (!site_require(site, depth > 0 && depth <= (int64_t)x->rank - batch && x->count))
        return (Runs){0};
    for (int32_t i = 0; i < batch; i++)
        site_require(site, indices->dims[i] == x->dims[i]);
    Lanes lanes = eval_lanes(x, batch, batch + (int32_t)depth);
    Runs runs = {eval_ints(site, 1), (int64_t)indices->count / depth, lanes.inner};
    for (int64_t n = 0; n < runs.count && !site->failed; n++) {
        int64_t start = n / (runs.count / lanes.outer);
        for (int64_t i = 0; i < depth; i++)
            start = start * x->dims[batch + i] + checked_index(site, runs.starts[n * depth + i], x->dims[batch + i]);
        runs.starts[n] = start * lanes.inner;
    }
    return runs;
}

static bool gather_runs(Site *site, Runs runs)
{
    for (int64_t n = 0; n < runs.count && site_require(site, elements_width(site->tensors[0])); n++)
        elements_copy(site->results[0], n * runs.length, site->tensors[0], runs.starts[n], runs.length);
    return true;
}

bool eval_gather_elements(Site *site)
{
    return gather_runs(site, element_runs(site));
}

bool eval_gather_nd(Site *site)
{
    return gather_runs(site, tuple_runs(site, (int32_t)site_int(site, "batch_dims", 0)));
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

static bool scatter_runs(Site *site, Runs runs)
{
    static const Function functions[] = {FN_NONE, FN_ADD, FN_MUL, FN_MAX, FN_MIN};
    Function function = functions[site_choice(site, "reduction", CHOICES("none", "add", "mul", "max", "min"))];
    const Tensor *updates = site->tensors[2];
    Tensor *result = site->results[0];
    if (!runs.length || site->failed || updates->dtype != result->dtype ||
        (double)updates->count != (double)runs.count * (double)runs.length || !eval_expand(site))
        return false;
    /* Without a reduction, the order of two writes to one place is not defined. */
    bool *written = arena_new(site->scratch, bool, result->count / (size_t)runs.length);
    for (int64_t n = 0; n < runs.count && !site->failed; n++) {
        if (function == FN_NONE && site_require(site, !written[runs.starts[n] / runs.length]))
            elements_copy(result, runs.starts[n], updates, n * runs.length, runs.length);
        written[runs.starts[n] / runs.length] = true;
        for (int64_t i = 0; function != FN_NONE && i < runs.length; i++)
            site_require(site, reduce_into(function, result, runs.starts[n] + i, updates, n * runs.length + i));
    }
    return true;
}

bool eval_scatter_elements(Site *site)
{
    const Tensor *indices = site->tensors[1], *updates = site->tensors[2];
    return indices->rank == updates->rank && indices->rank &&
           memcmp(indices->dims, updates->dims, indices->rank * sizeof(int64_t)) == 0 &&
           scatter_runs(site, element_runs(site));
}

bool eval_scatter_nd(Site *site)
{
    return scatter_runs(site, tuple_runs(site, 0));
}

bool eval_tensor_scatter(Site *site)
{
    const Tensor *cache = site->tensors[0], *update = site->tensors[1];
    int32_t axis = site_axis(site, site_int(site, "axis", -2), (int32_t)cache->rank);
    bool circular = site_choice(site, "mode", CHOICES("linear", "circular"));
    Lanes to = eval_lanes(cache, axis, axis + 1), from = eval_lanes(update, axis, axis + 1);
    if (!axis || !eval_same_dtypes(site, 2) || to.outer != from.outer || to.inner != from.inner ||
        from.length > to.length || (site->tensors[2] && site->tensors[2]->count != (size_t)cache->dims[0]) ||
        !eval_expand(site))
        return false;
    const int64_t *starts = eval_ints(site, 2);
    for (int64_t outer = 0; outer < to.outer; outer++) {
        int64_t start = starts ? starts[outer / (to.outer / cache->dims[0])] : 0;
        if (start < 0 || (!circular && start > to.length - from.length))
            return false;
        for (int64_t i = 0; i < from.length; i++)
            elements_copy(site->results[0], (outer * to.length + (start % to.length + i) % to.length) * to.inner,
                          update, (outer * from.length + i) * to.inner, to.inner);
    }
    return true;
}

bool eval_reverse_sequence(Site *site)
{
    const Tensor *x = site->tensors[0];
    int64_t batch_axis = site_int(site, "batch_axis", 1), time_axis = site_int(site, "time_axis", 0);
    if (x->rank < 2 || (batch_axis != 0 && batch_axis != 1) || time_axis != 1 - batch_axis ||
        site->tensors[1]->count != (size_t)x->dims[batch_axis] || !eval_expand(site))
        return false;
    int64_t *lengths = eval_ints(site, 1), inner = eval_lanes(x, 0, 2).inner, strides[] = {x->dims[1] * inner, inner};
    for (int64_t batch = 0; batch < x->dims[batch_axis]; batch++) {
        int64_t length = lengths[batch], base = batch * strides[batch_axis];
        if (length < 0 || length > x->dims[time_axis])
            return false;
        for (int64_t i = 0; i < length; i++)
            elements_copy(site->results[0], base + i * strides[time_axis], x,
                          base + (length - 1 - i) * strides[time_axis], inner);
    }
    return true;
}
