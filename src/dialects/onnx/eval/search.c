/* Operators that order elements, or keep some of them. Runtimes differ on where NaN stands, so it is refused. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"

/* Integers that are in the order of an input's elements. */
static int64_t *ordered_keys(Site *site, uint32_t input)
{
    const Tensor *x = site->tensors[input];
    if (!dtype_is_float(x->dtype))
        return eval_ints(site, input);
    int64_t *keys = arena_new(site->scratch, int64_t, x->count);
    for (size_t i = 0; i < x->count; i++) {
        double real = tensor_float(x, i), size = fabs(real);
        site_require(site, !isnan(real));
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

static int64_t *new_ints(Site *site, int64_t count)
{
    return arena_new(site->scratch, int64_t, (size_t)count);
}

static Lanes lanes_along(Site *site, int64_t default_axis)
{
    int32_t axis = site_axis(site, site_int(site, "axis", default_axis), (int32_t)site->tensors[0]->rank);
    return eval_lanes(site->tensors[0], axis, axis + 1);
}

bool eval_arg(Site *site)
{
    Lanes lanes = lanes_along(site, 0);
    const int64_t *keys = ordered_keys(site, 0);
    bool last = site_flag(site, "select_last_index", 0), largest = site->variant == FN_MAX;
    for (int64_t lane = 0; lane < lanes.outer * lanes.inner && site_require(site, lanes.length); lane++) {
        const int64_t *items = keys + lane_start(lanes, lane);
        int64_t best = 0;
        for (int64_t i = 1; i < lanes.length; i++) {
            int64_t item = items[i * lanes.inner], record = items[best * lanes.inner];
            best = (item == record ? last : (item > record) == largest) ? i : best;
        }
        tensor_set_int(site->results[0], (size_t)lane, best);
    }
    return true;
}

bool eval_top_k(Site *site)
{
    Lanes from = lanes_along(site, -1), to = from;
    to.length = site->results[0]->dims[site_axis(site, site_int(site, "axis", -1), site->out[0].rank)];
    if (to.length > from.length || !site_flag(site, "sorted", 1))
        return false;
    int64_t *keys = ordered_keys(site, 0), *room = new_ints(site, 2 * from.length);
    Order order = {NULL, {1, from.length, 1}, from.inner, site_flag(site, "largest", 1)};
    for (int64_t lane = 0; lane < from.outer * from.inner; lane++) {
        order.keys = keys + lane_start(from, lane);
        const int64_t *places = sort(&order, room);
        for (int64_t i = 0; i < to.length; i++) {
            int64_t at = lane_start(to, lane) + i * to.inner;
            elements_copy(site->results[0], at, site->tensors[0], lane_start(from, lane) + places[i] * from.inner, 1);
            if (site->results[1])
                tensor_set_int(site->results[1], (size_t)at, places[i]);
        }
    }
    return true;
}

/* Makes a result whose one unknown dimension has turned out to be `count`. */
static Tensor *allocate_with(Site *site, uint32_t output, int64_t count)
{
    Dim *dims = site_shape_like(site, output, &site->out[output]);
    for (int32_t i = 0; i < site->out[output].rank; i++)
        dims[i] = dims[i] == DIM_UNKNOWN ? count : dims[i];
    return eval_allocate(site, output);
}

static bool store_list(Site *site, uint32_t output, const int64_t *items, int64_t count)
{
    Tensor *result = allocate_with(site, output, count);
    if (result)
        elements_store_ints(result, 0, result->count, items);
    return !site->failed;
}

bool eval_non_zero(Site *site)
{
    const Tensor *x = site->tensors[0];
    int64_t count = 0, column = 0;
    if (!x->rank || !dtype_is_numeric(x->dtype))
        return false;
    for (size_t i = 0; i < x->count; i++)
        count += tensor_float(x, i) != 0;
    Tensor *result = allocate_with(site, 0, count);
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
static Lanes items_of(Site *site)
{
    return site_attr(site, "axis").kind == VAL_NONE ? (Lanes){1, (int64_t)site->tensors[0]->count, 1}
                                                    : lanes_along(site, 0);
}

static bool keep_items(Site *site, Lanes lanes, const int64_t *places, int64_t count)
{
    return allocate_with(site, 0, count) && eval_take(site->tensors[0], lanes, places, count, site->results[0]);
}

bool eval_compress(Site *site)
{
    Lanes lanes = items_of(site);
    int64_t *places = eval_ints(site, 1), count = 0;
    for (int64_t i = 0; i < (int64_t)site->tensors[1]->count; i++)
        if (places[i] && site_require(site, i < lanes.length))
            places[count++] = i;
    return site->tensors[1]->rank == 1 && keep_items(site, lanes, places, count);
}

bool eval_unique(Site *site)
{
    Lanes lanes = items_of(site);
    if (!site->tensors[0]->count && lanes.length)
        return false;
    Order order = {ordered_keys(site, 0), lanes, lanes.inner, false};
    int64_t length = lanes.length, count = 0, *sorted = sort(&order, new_ints(site, 2 * length));
    int64_t *leader = new_ints(site, length), *firsts = new_ints(site, length);
    int64_t *groups = new_ints(site, length), *counts = new_ints(site, length);
    for (int64_t i = 0; i < length; i++)
        leader[sorted[i]] = i && compare(&order, sorted[i - 1], sorted[i]) == 0 ? leader[sorted[i - 1]] : sorted[i];
    bool in_order = site_flag(site, "sorted", 1);
    for (int64_t i = 0; i < length; i++) {
        int64_t item = in_order ? sorted[i] : i;
        if (leader[item] == item)
            firsts[count++] = item;
        groups[item] = leader[item] == item ? count - 1 : groups[leader[item]];
        counts[groups[item]]++;
    }
    return keep_items(site, lanes, firsts, count) && store_list(site, 1, firsts, count) &&
           store_list(site, 2, groups, length) && store_list(site, 3, counts, count);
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

bool eval_non_max_suppression(Site *site)
{
    const Tensor *boxes = site->tensors[0], *scores = site->tensors[1];
    Dim most = site_scalar(site, 2, 0);
    if (boxes->rank != 3 || scores->rank != 3 || boxes->dims[2] != 4 || boxes->dims[0] != scores->dims[0] ||
        boxes->dims[1] != scores->dims[2] || !scores->count || !eval_all_finite(site) || !dim_is_number(most) ||
        !eval_afford(site, 16 * (double)scores->count * (double)MIN(most, boxes->dims[1])))
        return false;
    int64_t n = boxes->dims[1], classes = scores->dims[1], count = 0, *room = new_ints(site, 2 * n);
    int64_t *keys = ordered_keys(site, 1), *chosen = new_ints(site, 3 * (int64_t)scores->count);
    const double *corners = eval_reals(site, 0), *values = eval_reals(site, 1);
    double max_overlap = *eval_reals_or(site, 3, 1, 0), min_score = *eval_reals_or(site, 4, 1, -INFINITY);
    bool centred = site_flag(site, "center_point_box", 0);
    for (int64_t row = 0; row < scores->dims[0] * classes; row++) {
        const int64_t *ranked = sort(&(Order){keys + row * n, {1, n, 1}, 1, true}, room), first = count;
        const double *own = corners + row / classes * n * 4;
        for (int64_t i = 0; i < n && count - first < most && values[row * n + ranked[i]] > min_score; i++) {
            int64_t other = first;
            while (other < count &&
                   overlap(own + ranked[i] * 4, own + chosen[other * 3 + 2] * 4, centred) <= max_overlap)
                other++;
            if (other == count)
                memcpy(chosen + 3 * count++, (int64_t[]){row / classes, row % classes, ranked[i]}, 3 * sizeof *chosen);
        }
    }
    return store_list(site, 0, chosen, count);
}
