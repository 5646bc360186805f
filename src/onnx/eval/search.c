/* Operators that order elements, or keep some of them. Runtimes differ on where NaN stands, so it is refused. */
#include <math.h>

#include "onnx/eval/elements.h"
#include "onnx/eval/kernels.h"

/* Integers that are in the order of an input's elements. */
static int64_t *ordered_keys(Call *call, uint32_t input)
{
    const Tensor *x = call->tensors[input];
    if (!dtype_is_float(x->dtype))
        return eval_ints(call, input);
    int64_t *keys = arena_new(call->scratch, int64_t, x->count);
    for (size_t i = 0; i < x->count; i++) {
        double real = tensor_float(x, i), size = fabs(real);
        call_require(call, !isnan(real));
        memcpy(&keys[i], &size, sizeof size);
        keys[i] = real < 0 ? -keys[i] : keys[i];
    }
    return keys;
}

/* Items are compared as the slices of `keys` along the middle of `lanes`. */
typedef struct Order {
    const int64_t *keys;
    Lanes lanes;
    int64_t step; /* between the keys of one item and the next */
    bool falling;
} Order;

static int compare(const Order *order, int64_t a, int64_t b)
{
    for (int64_t lane = 0; lane < order->lanes.outer * order->lanes.inner; lane++) {
        const int64_t *keys = order->keys + lane_start(order->lanes, lane);
        int64_t left = keys[a * order->step], right = keys[b * order->step];
        if (left != right)
            return (left < right) != order->falling ? -1 : 1;
    }
    return 0;
}

/* The items in order, equal ones as they stood. `room` holds twice as many, and the result lies in it. */
static int64_t *sort(const Order *order, int64_t *room)
{
    int64_t count = order->lanes.length, *from = room, *to = room + count;
    for (int64_t i = 0; i < count; i++)
        from[i] = i;
    for (int64_t width = 1; width < count; width *= 2) {
        for (int64_t start = 0; start < count; start += 2 * width) {
            int64_t middle = MIN(start + width, count), end = MIN(middle + width, count), i = start, j = middle;
            for (int64_t k = start; k < end; k++)
                to[k] = j == end || (i < middle && compare(order, from[i], from[j]) <= 0) ? from[i++] : from[j++];
        }
        int64_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static int64_t *new_ints(Call *call, int64_t count)
{
    return arena_new(call->scratch, int64_t, (size_t)count);
}

static Lanes lanes_along(Call *call, int64_t default_axis)
{
    int32_t axis = call_axis(call, call_int(call, "axis", default_axis), (int32_t)call->tensors[0]->rank);
    return eval_lanes(call->tensors[0], axis, axis + 1);
}

bool eval_arg(Call *call)
{
    Lanes lanes = lanes_along(call, 0);
    const int64_t *keys = ordered_keys(call, 0);
    bool last = call_int(call, "select_last_index", 0), largest = call->variant == FN_MAX;
    for (int64_t lane = 0; lane < lanes.outer * lanes.inner && call_require(call, lanes.length); lane++) {
        const int64_t *items = keys + lane_start(lanes, lane);
        int64_t best = 0;
        for (int64_t i = 1; i < lanes.length; i++) {
            int64_t item = items[i * lanes.inner], record = items[best * lanes.inner];
            best = (item == record ? last : (item > record) == largest) ? i : best;
        }
        tensor_set_int(call->results[0], (size_t)lane, best);
    }
    return true;
}

bool eval_top_k(Call *call)
{
    Lanes from = lanes_along(call, -1), to = from;
    to.length = call->results[0]->dims[call_axis(call, call_int(call, "axis", -1), call->out[0].rank)];
    if (to.length > from.length || !call_int(call, "sorted", 1))
        return false;
    int64_t *keys = ordered_keys(call, 0), *room = new_ints(call, 2 * from.length);
    Order order = {NULL, {1, from.length, 1}, from.inner, call_int(call, "largest", 1)};
    for (int64_t lane = 0; lane < from.outer * from.inner; lane++) {
        order.keys = keys + lane_start(from, lane);
        const int64_t *places = sort(&order, room);
        for (int64_t i = 0; i < to.length; i++) {
            int64_t at = lane_start(to, lane) + i * to.inner;
            elements_copy(call->results[0], at, call->tensors[0], lane_start(from, lane) + places[i] * from.inner, 1);
            if (call->results[1])
                tensor_set_int(call->results[1], (size_t)at, places[i]);
        }
    }
    return true;
}

/* Makes a result whose one unknown dimension has turned out to be `count`. */
static Tensor *allocate_with(Call *call, uint32_t output, int64_t count)
{
    Dim *dims = call_shape_like(call, output, &call->out[output]);
    for (int32_t i = 0; i < call->out[output].rank; i++)
        dims[i] = dims[i] == DIM_UNKNOWN ? count : dims[i];
    return eval_allocate(call, output);
}

static bool store_list(Call *call, uint32_t output, const int64_t *items, int64_t count)
{
    Tensor *result = allocate_with(call, output, count);
    if (result)
        elements_store_ints(result, 0, result->count, items);
    return !call->failed;
}

bool eval_non_zero(Call *call)
{
    const Tensor *x = call->tensors[0];
    int64_t count = 0, column = 0;
    if (!x->rank || !dtype_is_numeric(x->dtype))
        return false;
    for (size_t i = 0; i < x->count; i++)
        count += tensor_float(x, i) != 0;
    Tensor *result = allocate_with(call, 0, count);
    for (size_t i = 0; result && i < x->count; i++) {
        if (tensor_float(x, i) == 0)
            continue;
        for (int64_t axis = x->rank - 1, rest = (int64_t)i; axis >= 0; rest /= x->dims[axis--])
            tensor_set_int(result, (size_t)(axis * count + column), rest % x->dims[axis]);
        column++;
    }
    return true;
}

/* Along the axis that the node names, or else along all elements. */
static Lanes items_of(Call *call)
{
    return call_attr(call, "axis").kind == VAL_NONE ? (Lanes){1, (int64_t)call->tensors[0]->count, 1}
                                                    : lanes_along(call, 0);
}

static bool keep_items(Call *call, Lanes lanes, const int64_t *places, int64_t count)
{
    return allocate_with(call, 0, count) && eval_take(call->tensors[0], lanes, places, count, call->results[0]);
}

bool eval_compress(Call *call)
{
    Lanes lanes = items_of(call);
    int64_t *places = eval_ints(call, 1), count = 0;
    for (int64_t i = 0; i < (int64_t)call->tensors[1]->count; i++)
        if (places[i] && call_require(call, i < lanes.length))
            places[count++] = i;
    return call->tensors[1]->rank == 1 && keep_items(call, lanes, places, count);
}

bool eval_unique(Call *call)
{
    Lanes lanes = items_of(call);
    if (!call->tensors[0]->count && lanes.length)
        return false;
    Order order = {ordered_keys(call, 0), lanes, lanes.inner, false};
    int64_t length = lanes.length, count = 0, *sorted = sort(&order, new_ints(call, 2 * length));
    int64_t *leader = new_ints(call, length), *firsts = new_ints(call, length);
    int64_t *groups = new_ints(call, length), *counts = new_ints(call, length);
    for (int64_t i = 0; i < length; i++)
        leader[sorted[i]] = i && compare(&order, sorted[i - 1], sorted[i]) == 0 ? leader[sorted[i - 1]] : sorted[i];
    bool in_order = call_int(call, "sorted", 1);
    for (int64_t i = 0; i < length; i++) {
        int64_t item = in_order ? sorted[i] : i;
        if (leader[item] == item)
            firsts[count++] = item;
        groups[item] = leader[item] == item ? count - 1 : groups[leader[item]];
        counts[groups[item]]++;
    }
    return keep_items(call, lanes, firsts, count) && store_list(call, 1, firsts, count) &&
           store_list(call, 2, groups, length) && store_list(call, 3, counts, count);
}

/* Intersection over union, in the precision of the boxes. */
static float overlap(const double *a, const double *b, bool centred)
{
    float common = 1, areas[2] = {1, 1};
    for (int axis = 0; axis < 2; axis++) {
        float low[2], high[2];
        for (int k = 0; k < 2; k++) {
            float p = (float)(k ? b : a)[axis], q = (float)(k ? b : a)[axis + 2];
            low[k] = centred ? p - q / 2 : fminf(p, q);
            high[k] = centred ? p + q / 2 : fmaxf(p, q);
            areas[k] *= high[k] - low[k];
        }
        common *= fmaxf(fminf(high[0], high[1]) - fmaxf(low[0], low[1]), 0);
    }
    return common > 0 ? common / (areas[0] + areas[1] - common) : 0;
}

bool eval_non_max_suppression(Call *call)
{
    const Tensor *boxes = call->tensors[0], *scores = call->tensors[1];
    Dim most = call_scalar(call, 2, 0);
    if (boxes->rank != 3 || scores->rank != 3 || boxes->dims[2] != 4 || boxes->dims[0] != scores->dims[0] ||
        boxes->dims[1] != scores->dims[2] || !scores->count || !dim_is_number(most) ||
        !eval_afford(call, 16 * (double)scores->count * (double)MIN(most, boxes->dims[1])))
        return false;
    int64_t n = boxes->dims[1], classes = scores->dims[1], count = 0, *room = new_ints(call, 2 * n);
    int64_t *keys = ordered_keys(call, 1), *chosen = new_ints(call, 3 * (int64_t)scores->count);
    const double *corners = eval_reals(call, 0), *values = eval_reals(call, 1);
    double most_overlap = *eval_reals_or(call, 3, 1, 0), least_score = *eval_reals_or(call, 4, 1, -INFINITY);
    bool centred = call_int(call, "center_point_box", 0);
    for (int64_t row = 0; row < scores->dims[0] * classes; row++) {
        const int64_t *ranked = sort(&(Order){keys + row * n, {1, n, 1}, 1, true}, room), first = count;
        const double *own = corners + row / classes * n * 4;
        for (int64_t i = 0; i < n && count - first < most && values[row * n + ranked[i]] > least_score; i++) {
            int64_t other = first;
            while (other < count &&
                   overlap(own + ranked[i] * 4, own + chosen[other * 3 + 2] * 4, centred) <= most_overlap)
                other++;
            if (other == count)
                memcpy(chosen + 3 * count++, (int64_t[]){row / classes, row % classes, ranked[i]}, 3 * sizeof *chosen);
        }
    }
    return store_list(call, 0, chosen, count);
}
