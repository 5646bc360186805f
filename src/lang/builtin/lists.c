/* Built-in functions on lists. */
#include <math.h>
#include <stdlib.h>

#include "lang/builtin/builtin.h"

static Val length(Call *call)
{
    Val list = call_text(call, call->args[0]);
    if (list.kind != VAL_STRING && list.kind != VAL_ATTRS && !call_list(call, &list))
        return UNKNOWN;
    return val_int(list.count);
}

static Val range(Call *call)
{
    Val bounds[] = {val_int(0), val_int(0), val_int(1)};
    for (uint32_t i = 0; i < call->count; i++) {
        Val *bound = &bounds[i + (call->count == 1)];
        *bound = call->args[i];
        if (!call_integer(call, bound))
            return UNKNOWN;
    }
    uint64_t start = (uint64_t)bounds[0].integer, end = (uint64_t)bounds[1].integer, step = (uint64_t)bounds[2].integer;
    if (step == 0)
        return call_fail(call, "a range has a step of zero");
    size_t count = 0;
    if (bounds[2].integer > 0 && bounds[0].integer < bounds[1].integer)
        count = (end - start - 1) / step + 1;
    if (bounds[2].integer < 0 && bounds[0].integer > bounds[1].integer)
        count = (start - end - 1) / -step + 1;
    Val *items, list = call_new_list(call, count, &items);
    for (uint32_t i = 0; i < list.count; i++)
        items[i] = val_int((int64_t)(start + i * step));
    return list;
}

static Val zip(Call *call)
{
    Val *lists = arena_copy(call->arena, call->args, call->count, sizeof(Val));
    uint32_t count = UINT32_MAX;
    for (uint32_t i = 0; i < call->count; i++) {
        if (!call_list(call, &lists[i]))
            return UNKNOWN;
        count = MIN(count, lists[i].count);
    }
    Val *rows = call_items(call, (size_t)count * (call->count + 1));
    if (!rows)
        return UNKNOWN;
    for (uint32_t row = 0; row < count; row++) {
        Val *items = rows + count + (size_t)row * call->count;
        for (uint32_t i = 0; i < call->count; i++)
            items[i] = lists[i].items[row];
        rows[row] = val_list(items, call->count);
    }
    return val_list(rows, count);
}

static Val extreme(Call *call, Binary is_no_worse)
{
    Val list = call->count == 1 ? call->args[0] : val_list(call->args, call->count);
    if (!call_list(call, &list))
        return UNKNOWN;
    if (!list.count)
        return call_fail(call, "an empty list has no least or greatest item");
    Val best = call_scalar(call, list.items[0]);
    for (uint32_t i = 1; i < list.count; i++) {
        Val item = call_scalar(call, list.items[i]);
        if (is_true(operators_binary(call, is_no_worse, best, item)))
            continue;
        if (!is_true(operators_binary(call, is_no_worse, item, best)))
            return UNKNOWN;
        best = item;
    }
    return best;
}

static Val minimum(Call *call)
{
    return extreme(call, BINARY_LESS_EQUAL);
}

static Val maximum(Call *call)
{
    return extreme(call, BINARY_GREATER_EQUAL);
}

static Val accumulate(Call *call, Binary binary, Val total)
{
    Val list = call->args[0];
    if (!call_list(call, &list))
        return UNKNOWN;
    for (uint32_t i = 0; i < list.count; i++)
        total = operators_binary(call, binary, total, list.items[i]);
    return total;
}

static Val sum(Call *call)
{
    return accumulate(call, BINARY_ADD, val_int(0));
}

static Val product(Call *call)
{
    return accumulate(call, BINARY_MULTIPLY, val_int(1));
}

static Val quantify(Call *call, Val (*combine)(Val, Val), Val truth)
{
    Val list = call->args[0];
    if (!call_list(call, &list))
        return UNKNOWN;
    for (uint32_t i = 0; i < list.count; i++)
        truth = combine(truth, call_truth(call, list.items[i]));
    return truth;
}

static Val all(Call *call)
{
    return quantify(call, operators_and, val_bool(true));
}

static Val any(Call *call)
{
    return quantify(call, operators_or, val_bool(false));
}

typedef struct Ranked {
    Val key;
    uint32_t index;
} Ranked;

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    int order = val_compare(a->key, b->key);
    if (order)
        return order;
    return a->index < b->index ? -1 : 1;
}

/* By the items themselves, or by a second list of as many keys. Ties keep their order. */
static Val sorted(Call *call)
{
    Val list = call->args[0], keys = call->args[call->count - 1];
    if (!call_list(call, &list) || !call_list(call, &keys))
        return UNKNOWN;
    if (list.count != keys.count)
        return call_fail(call, "`sorted` needs one key for each item");
    Ranked *ranked = arena_new(call->arena, Ranked, list.count);
    for (uint32_t i = 0; i < list.count; i++) {
        ranked[i] = (Ranked){keys.items[i], i};
        if (!call_number(call, &ranked[i].key) || ranked[i].key.kind == VAL_DIM || isnan(val_real(ranked[i].key)))
            return UNKNOWN;
    }
    qsort(ranked, list.count, sizeof *ranked, compare_ranked);
    Val *items, result = call_new_list(call, list.count, &items);
    for (uint32_t i = 0; i < result.count; i++)
        items[i] = list.items[ranked[i].index];
    return result;
}

static Val reversed(Call *call)
{
    return operators_slice(call, call->args[0], NONE, NONE, val_int(-1));
}

static Val index_of(Call *call)
{
    Val list = call->args[0];
    if (!call_list(call, &list))
        return UNKNOWN;
    for (uint32_t i = 0; i < list.count; i++) {
        Val equal = operators_equal(call, list.items[i], call->args[1]);
        if (is_true(equal))
            return val_int(i);
        if (!is_false(equal))
            return UNKNOWN;
    }
    return call_fail(call, "the item is not in the list");
}

const Builtin builtin_lists[] = {
    {"all", all, 1, 1, 0},
    {"any", any, 1, 1, 0},
    {"index_of", index_of, 2, 2, 0},
    {"len", length, 1, 1, 0},
    {"max", maximum, 1, ANY_COUNT, 0},
    {"min", minimum, 1, ANY_COUNT, 0},
    {"product", product, 1, 1, 0},
    {"range", range, 1, 3, 0},
    {"reversed", reversed, 1, 1, 0},
    {"sorted", sorted, 1, 2, 0},
    {"sum", sum, 1, 1, 0},
    {"zip", zip, 2, ANY_COUNT, 0},
    {0},
};
