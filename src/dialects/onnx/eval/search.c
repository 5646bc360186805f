/* Operators that order elements, or keep some of them. Runtimes differ on where NaN stands, so it is refused. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"

/* Integers that are in the order of an input's elements. */
static int64_t *ordered_keys(OpContext *ctx, uint32_t input)
{
    const Tensor *x = ctx->tensors[input];
    if (!dtype_is_float(x->dtype))
        return eval_ints(ctx, input);
    int64_t *keys = arena_new(ctx->scratch, int64_t, x->count);
    for (size_t i = 0; i < x->count; i++) {
        double real = tensor_float(x, i), size = fabs(real);
        ctx_require(ctx, !isnan(real));
        memcpy(&keys[i], &size, sizeof size);
        if (real < 0)
            keys[i] = -keys[i];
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
            for (int64_t k = start; k < end; k++) {
                if (j == end || (i < middle && compare(order, from[i], from[j]) <= 0))
                    to[k] = from[i++];
                else
                    to[k] = from[j++];
            }
        }
        int64_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static int64_t *new_ints(OpContext *ctx, int64_t count)
{
    return arena_new(ctx->scratch, int64_t, (size_t)count);
}

static Lanes lanes_along(OpContext *ctx, int64_t default_axis)
{
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", default_axis), (int32_t)ctx->tensors[0]->rank);
    return eval_lanes(ctx->tensors[0], axis, axis + 1);
}

bool eval_arg(OpContext *ctx)
{
    Lanes lanes = lanes_along(ctx, 0);
    const int64_t *keys = ordered_keys(ctx, 0);
    bool last = ctx_flag(ctx, "select_last_index", 0), largest = ctx->variant == FN_MAX;
    for (int64_t lane = 0; lane < lanes.outer * lanes.inner && ctx_require(ctx, lanes.length); lane++) {
        const int64_t *items = keys + lane_start(lanes, lane);
        int64_t best = 0;
        for (int64_t i = 1; i < lanes.length; i++) {
            int64_t item = items[i * lanes.inner], record = items[best * lanes.inner];
            if (item == record ? last : (item > record) == largest)
                best = i;
        }
        tensor_set_int(ctx->results[0], (size_t)lane, best);
    }
    return true;
}

bool eval_top_k(OpContext *ctx)
{
    Lanes from = lanes_along(ctx, -1), to = from;
    to.length = ctx->results[0]->dims[ctx_axis(ctx, ctx_int(ctx, "axis", -1), ctx->out[0].rank)];
    if (to.length > from.length || !ctx_flag(ctx, "sorted", 1))
        return false;
    int64_t *keys = ordered_keys(ctx, 0), *room = new_ints(ctx, 2 * from.length);
    Order order = {NULL, {1, from.length, 1}, from.inner, ctx_flag(ctx, "largest", 1)};
    for (int64_t lane = 0; lane < from.outer * from.inner; lane++) {
        order.keys = keys + lane_start(from, lane);
        const int64_t *places = sort(&order, room);
        for (int64_t i = 0; i < to.length; i++) {
            int64_t at = lane_start(to, lane) + i * to.inner;
            elements_copy(ctx->results[0], at, ctx->tensors[0], lane_start(from, lane) + places[i] * from.inner, 1);
            if (ctx->results[1])
                tensor_set_int(ctx->results[1], (size_t)at, places[i]);
        }
    }
    return true;
}

/* Makes a result whose one unknown dimension has turned out to be `count`. */
static Tensor *allocate_with(OpContext *ctx, uint32_t output, int64_t count)
{
    Dim *dims = ctx_shape_like(ctx, output, &ctx->out[output]);
    for (int32_t i = 0; i < ctx->out[output].rank; i++)
        if (dims[i] == DIM_UNKNOWN)
            dims[i] = count;
    return eval_allocate(ctx, output);
}

static bool store_list(OpContext *ctx, uint32_t output, const int64_t *items, int64_t count)
{
    Tensor *result = allocate_with(ctx, output, count);
    if (result)
        elements_store_ints(result, 0, result->count, items);
    return !ctx->failed;
}

bool eval_non_zero(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    int64_t count = 0, column = 0;
    if (!x->rank || !dtype_is_numeric(x->dtype))
        return false;
    for (size_t i = 0; i < x->count; i++)
        count += tensor_float(x, i) != 0;
    Tensor *result = allocate_with(ctx, 0, count);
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
static Lanes items_of(OpContext *ctx)
{
    if (ctx_attr(ctx, "axis").kind == VAL_NONE)
        return (Lanes){1, (int64_t)ctx->tensors[0]->count, 1};
    return lanes_along(ctx, 0);
}

static bool keep_items(OpContext *ctx, Lanes lanes, const int64_t *places, int64_t count)
{
    return allocate_with(ctx, 0, count) && eval_take(ctx->tensors[0], lanes, places, count, ctx->results[0]);
}

bool eval_compress(OpContext *ctx)
{
    Lanes lanes = items_of(ctx);
    int64_t *places = eval_ints(ctx, 1), count = 0;
    for (int64_t i = 0; i < (int64_t)ctx->tensors[1]->count; i++)
        if (places[i] && ctx_require(ctx, i < lanes.length))
            places[count++] = i;
    return ctx->tensors[1]->rank == 1 && keep_items(ctx, lanes, places, count);
}

bool eval_unique(OpContext *ctx)
{
    Lanes lanes = items_of(ctx);
    if (!ctx->tensors[0]->count && lanes.length)
        return false;
    Order order = {ordered_keys(ctx, 0), lanes, lanes.inner, false};
    int64_t length = lanes.length, count = 0, *sorted = sort(&order, new_ints(ctx, 2 * length));
    int64_t *leader = new_ints(ctx, length), *firsts = new_ints(ctx, length);
    int64_t *groups = new_ints(ctx, length), *counts = new_ints(ctx, length);
    for (int64_t i = 0; i < length; i++) {
        leader[sorted[i]] = sorted[i];
        if (i && compare(&order, sorted[i - 1], sorted[i]) == 0)
            leader[sorted[i]] = leader[sorted[i - 1]];
    }
    bool in_order = ctx_flag(ctx, "sorted", 1);
    for (int64_t i = 0; i < length; i++) {
        int64_t item = in_order ? sorted[i] : i;
        if (leader[item] == item) {
            groups[item] = count;
            firsts[count++] = item;
        }
        groups[item] = groups[leader[item]];
        counts[groups[item]]++;
    }
    return keep_items(ctx, lanes, firsts, count) && store_list(ctx, 1, firsts, count) &&
           store_list(ctx, 2, groups, length) && store_list(ctx, 3, counts, count);
}

typedef struct Extent {
    float low, high;
} Extent;

/* A box is two corners, or its centre and its sizes. */
static Extent box_extent(const double *box, int axis, bool centred)
{
    float p = (float)box[axis], q = (float)box[axis + 2];
    if (centred)
        return (Extent){p - q / 2, p + q / 2};
    return (Extent){fminf(p, q), fmaxf(p, q)};
}

/* Intersection over union, in the precision of the boxes. */
static float overlap(const double *a, const double *b, bool centred)
{
    float common = 1, areas[2] = {1, 1};
    for (int axis = 0; axis < 2; axis++) {
        Extent first = box_extent(a, axis, centred), second = box_extent(b, axis, centred);
        areas[0] *= first.high - first.low;
        areas[1] *= second.high - second.low;
        common *= fmaxf(fminf(first.high, second.high) - fmaxf(first.low, second.low), 0);
    }
    return common > 0 ? common / (areas[0] + areas[1] - common) : 0;
}

bool eval_non_max_suppression(OpContext *ctx)
{
    const Tensor *boxes = ctx->tensors[0], *scores = ctx->tensors[1];
    Dim max = ctx_scalar(ctx, 2, 0);
    if (boxes->rank != 3 || scores->rank != 3 || boxes->dims[2] != 4 || boxes->dims[0] != scores->dims[0] ||
        boxes->dims[1] != scores->dims[2] || !scores->count || !eval_all_finite(ctx) || !dim_is_number(max) ||
        !eval_afford(ctx, 16 * (double)scores->count * (double)MIN(max, boxes->dims[1])))
        return false;
    int64_t n = boxes->dims[1], classes = scores->dims[1], count = 0, *room = new_ints(ctx, 2 * n);
    int64_t *keys = ordered_keys(ctx, 1), *chosen = new_ints(ctx, 3 * (int64_t)scores->count);
    const double *corners = eval_reals(ctx, 0), *values = eval_reals(ctx, 1);
    double max_overlap = *eval_reals_or(ctx, 3, 1, 0), min_score = *eval_reals_or(ctx, 4, 1, -INFINITY);
    bool centred = ctx_flag(ctx, "center_point_box", 0);
    for (int64_t row = 0; row < scores->dims[0] * classes; row++) {
        const int64_t *ranked = sort(&(Order){keys + row * n, {1, n, 1}, 1, true}, room), first = count;
        const double *own = corners + row / classes * n * 4;
        for (int64_t i = 0; i < n && count - first < max && values[row * n + ranked[i]] > min_score; i++) {
            int64_t other = first;
            while (other < count &&
                   overlap(own + ranked[i] * 4, own + chosen[other * 3 + 2] * 4, centred) <= max_overlap)
                other++;
            if (other == count)
                memcpy(chosen + 3 * count++, (int64_t[]){row / classes, row % classes, ranked[i]}, 3 * sizeof *chosen);
        }
    }
    return store_list(ctx, 0, chosen, count);
}
