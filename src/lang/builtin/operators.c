#include "lang/builtin/operators.h"

#include <math.h>

#include "graph/equal.h"
#include "lang/builtin/integers.h"

static Val float_arithmetic(Call *call, Binary binary, double a, double b)
{
    if (b == 0 && (binary == BINARY_DIVIDE || binary == BINARY_REMAINDER) && !call->follows_ieee)
        return call_fail(call, "division by zero");
    double result;
    switch (binary) {
    case BINARY_ADD: result = a + b; break;
    case BINARY_SUBTRACT: result = a - b; break;
    case BINARY_MULTIPLY: result = a * b; break;
    case BINARY_DIVIDE: result = a / b; break;
    default: result = fmod(a, b); break;
    }
    if (isinf(result) && isfinite(a) && isfinite(b) && !call->follows_ieee)
        return call_fail(call, "float overflow");
    if (isnan(result)) /* whose sign depends on the processor */
        result = NAN;
    return val_float(result);
}

static Dim as_dim(Val number)
{
    if (number.kind == VAL_DIM)
        return number.integer;
    return number.kind == VAL_INT ? dim_of(number.integer) : DIM_UNKNOWN;
}

static Val dim_arithmetic(Call *call, Binary binary, Dim a, Dim b)
{
    DimTable *table = call->graph->dims;
    if (b == 0 && (binary == BINARY_DIVIDE || binary == BINARY_REMAINDER))
        return call_fail(call, "division by zero");
    switch (binary) {
    case BINARY_ADD: return val_dim(dim_add(table, a, b));
    case BINARY_SUBTRACT: return val_dim(dim_sub(table, a, b));
    case BINARY_MULTIPLY: return val_dim(dim_mul(table, a, b));
    case BINARY_DIVIDE: return val_dim(dim_div(table, a, b));
    default: return val_dim(dim_sub(table, a, dim_mul(table, dim_div(table, a, b), b)));
    }
}

static Val join_strings(Call *call, Val a, Val b)
{
    if (!call_string(call, &b) || !call_items(call, ((size_t)a.count + b.count) / sizeof(Val)))
        return UNKNOWN;
    char *text = arena_new(call->arena, char, (size_t)a.count + b.count);
    if (a.count)
        memcpy(text, a.text, a.count);
    if (b.count)
        memcpy(text + a.count, b.text, b.count);
    return val_string((Str){text, a.count + b.count});
}

static Val join_lists(Call *call, Val a, Val b)
{
    if (!call_list(call, &a) || !call_list(call, &b))
        return UNKNOWN;
    Val *items, list = call_new_list(call, (size_t)a.count + b.count, &items);
    for (uint32_t i = 0; i < list.count; i++)
        items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
    return list;
}

static Val repeat(Call *call, Val list, Val times)
{
    if (!call_integer(call, &times))
        return UNKNOWN;
    uint64_t count = list.count * (uint64_t)MIN(MAX(times.integer, 0), MAX_LIST_ITEMS + 1);
    Val *items, result = call_new_list(call, count, &items);
    for (uint32_t i = 0; i < result.count; i++)
        items[i] = list.items[i % list.count];
    return result;
}

/* A wide integer goes only with another integer. */
static bool two_numbers(Call *call, Val *a, Val *b)
{
    if (a->kind != VAL_WIDE && b->kind != VAL_WIDE)
        return call_number(call, a) && call_number(call, b);
    *a = call_scalar(call, *a);
    *b = call_scalar(call, *b);
    return (is_integer_value(*a) && is_integer_value(*b)) || (call_number(call, a) && call_number(call, b));
}

static Val arithmetic(Call *call, Binary binary, Val a, Val b)
{
    a = call_scalar(call, a);
    b = call_scalar(call, b);
    if (a.kind == VAL_INT && b.kind == VAL_INT)
        return integers_arithmetic(call, binary, a, b);
    if (binary == BINARY_ADD && a.kind == VAL_STRING)
        return join_strings(call, a, b);
    if (binary == BINARY_ADD && (a.kind == VAL_LIST || b.kind == VAL_LIST))
        return join_lists(call, a, b);
    if (binary == BINARY_MULTIPLY && a.kind == VAL_LIST)
        return repeat(call, a, b);
    if (binary == BINARY_MULTIPLY && b.kind == VAL_LIST)
        return repeat(call, b, a);
    if (!two_numbers(call, &a, &b))
        return UNKNOWN;
    if (a.kind == VAL_DIM || b.kind == VAL_DIM)
        return dim_arithmetic(call, binary, as_dim(a), as_dim(b));
    if (a.kind != VAL_FLOAT && b.kind != VAL_FLOAT)
        return integers_arithmetic(call, binary, a, b);
    return float_arithmetic(call, binary, val_real(a), val_real(b));
}

static void bound_difference(const Call *call, Val a, Val b, int64_t *min, int64_t *max)
{
    Dim difference = dim_sub(call->graph->dims, as_dim(a), as_dim(b));
    *min = INT64_MIN;
    *max = INT64_MAX;
    if (difference != DIM_UNKNOWN)
        dim_bounds(call->graph->dims, difference, min, max);
}

/* Whether a < b for all values of the symbols, or for none. */
static Val dim_less(const Call *call, Val a, Val b)
{
    int64_t min, max;
    bound_difference(call, b, a, &min, &max);
    if (min > 0)
        return val_bool(true);
    if (max <= 0)
        return val_bool(false);
    return UNKNOWN;
}

static Val dim_equal(const Call *call, Val a, Val b)
{
    int64_t min, max;
    bound_difference(call, a, b, &min, &max);
    if (min > 0 || max < 0)
        return val_bool(false);
    if (min == max)
        return val_bool(true);
    return UNKNOWN;
}

static Val less(Call *call, Val a, Val b, bool or_equal)
{
    if (!two_numbers(call, &a, &b))
        return UNKNOWN;
    if (a.kind == VAL_DIM || b.kind == VAL_DIM)
        return or_equal ? operators_not(dim_less(call, b, a)) : dim_less(call, a, b);
    if (a.kind == VAL_FLOAT || b.kind == VAL_FLOAT) {
        if (val_numbers_equal(a, b))
            return val_bool(or_equal);
        return val_bool(val_real(a) < val_real(b));
    }
    int order;
    if (!integers_compare(call, a, b, &order))
        return UNKNOWN;
    return val_bool(order < 0 || (or_equal && order == 0));
}

static Val wide_equal(Call *call, Val a, Val b)
{
    int order;
    if (!two_numbers(call, &a, &b) || !integers_compare(call, a, b, &order))
        return UNKNOWN;
    return val_bool(order == 0);
}

static Val lists_equal(Call *call, Val a, Val b, unsigned depth);

/* An operator that stands where a value should is a term without operands. */
static bool is_nullary(const Graph *graph, NodeId node, OpId op)
{
    return graph_op(graph, node) == op && !equal_arity(graph, node) && !graph_has(graph, node, NODE_ATTRS);
}

static bool is_scalar_constant(const Call *call, Val value)
{
    return call_tensor(call, value) && !call_tensor(call, value)->rank && call_scalar(call, value).kind != VAL_UNKNOWN;
}

/* A later merge may join two classes, unless both are constants. */
static Val values_equal(const Call *call, bool are_equal, Val a, Val b)
{
    if (!are_equal && call->on_classes && !(call_tensor(call, a) && call_tensor(call, b)))
        return UNKNOWN;
    return val_bool(are_equal);
}

static Val equal_at(Call *call, Val a, Val b, unsigned depth)
{
    if (a.kind == b.kind && (a.kind == VAL_INT || a.kind == VAL_DTYPE))
        return val_bool(a.integer == b.integer);
    if (a.kind == VAL_OP && b.kind == VAL_OP)
        return val_bool(a.id == b.id);
    if ((a.kind == VAL_DIM || a.kind == VAL_INT) && (b.kind == VAL_DIM || b.kind == VAL_INT))
        return dim_equal(call, a, b);
    if (a.kind == VAL_UNKNOWN || b.kind == VAL_UNKNOWN)
        return UNKNOWN;
    if (a.kind == VAL_NONE || b.kind == VAL_NONE)
        return val_bool(a.kind == b.kind);
    if (a.kind == VAL_WIDE || b.kind == VAL_WIDE)
        return wide_equal(call, a, b);
    if (b.kind == VAL_NODE && a.kind != VAL_NODE)
        return equal_at(call, b, a, depth);
    if (a.kind == VAL_NODE && b.kind == VAL_OP)
        return values_equal(call, is_nullary(call->graph, a.id, b.id), a, b);
    if (a.kind == VAL_NODE && b.kind == VAL_NODE && !(is_scalar_constant(call, a) && is_scalar_constant(call, b)))
        return values_equal(call, equal_values(call->graph, call->arena, a.id, b.id, &call->work), a, b);
    a = call_scalar(call, a);
    b = call_scalar(call, b);
    if (a.kind == VAL_UNKNOWN || b.kind == VAL_UNKNOWN)
        return UNKNOWN;
    if (call_tensor(call, a) && call_tensor(call, b))
        return val_bool(tensor_equal(call_tensor(call, a), call_tensor(call, b)));
    if (a.kind == VAL_LIST || b.kind == VAL_LIST)
        return lists_equal(call, a, b, depth + 1);
    if (call_tensor(call, a) || call_tensor(call, b))
        return UNKNOWN; /* neither `c == 0` nor `c != 0` says anything of a constant with many elements */
    if (a.kind == VAL_DIM || b.kind == VAL_DIM)
        return dim_equal(call, a, b);
    if (val_is_number(a) && val_is_number(b))
        return val_bool(val_numbers_equal(a, b));
    return val_bool(val_same(a, b));
}

static bool is_listlike(const Call *call, Val value)
{
    return value.kind == VAL_LIST || (call_tensor(call, value) && call_tensor(call, value)->rank == 1);
}

static Val lists_equal(Call *call, Val a, Val b, unsigned depth)
{
    if (depth > MAX_LIST_NESTING)
        return call_fail(call, "lists are nested more than %d deep", MAX_LIST_NESTING);
    if (val_is_number(a) || val_is_number(b) || a.kind == VAL_DIM || b.kind == VAL_DIM) {
        call->has_mixed_kinds = true;
        return UNKNOWN;
    }
    if (!is_listlike(call, a) || !is_listlike(call, b))
        return call_tensor(call, a) || call_tensor(call, b) ? UNKNOWN : val_bool(false);
    if (!call_list(call, &a) || !call_list(call, &b))
        return UNKNOWN;
    Val equal = val_bool(a.count == b.count);
    for (uint32_t i = 0; i < a.count && !is_false(equal); i++)
        equal = operators_and(equal, equal_at(call, a.items[i], b.items[i], depth));
    return equal;
}

Val operators_equal(Call *call, Val a, Val b)
{
    return equal_at(call, a, b, 0);
}

static Val contains(Call *call, Val item, Val list)
{
    list = call_text(call, list);
    if (list.kind == VAL_STRING) {
        if (!call_string(call, &item))
            return UNKNOWN;
        for (uint32_t at = 0; at <= list.count; at++)
            if (str_starts_with((Str){list.text + at, list.count - at}, val_text(item)))
                return val_bool(true);
        return val_bool(false);
    }
    if (!call_list(call, &list))
        return UNKNOWN;
    Val found = val_bool(false);
    for (uint32_t i = 0; i < list.count && !is_true(found); i++)
        if (item.kind != VAL_OP || list.items[i].kind != VAL_OP || item.id == list.items[i].id)
            found = operators_or(found, operators_equal(call, item, list.items[i]));
    call->work += list.count;
    return found;
}

Val operators_binary(Call *call, Binary binary, Val a, Val b)
{
    switch (binary) {
    case BINARY_EQUAL: return operators_equal(call, a, b);
    case BINARY_UNEQUAL: return operators_not(operators_equal(call, a, b));
    case BINARY_LESS: return less(call, a, b, false);
    case BINARY_LESS_EQUAL: return less(call, a, b, true);
    case BINARY_GREATER: return less(call, b, a, false);
    case BINARY_GREATER_EQUAL: return less(call, b, a, true);
    case BINARY_IN: return contains(call, a, b);
    default: return arithmetic(call, binary, a, b);
    }
}

Val operators_negate(Call *call, Val a)
{
    if (a.kind != VAL_WIDE && !call_number(call, &a))
        return UNKNOWN;
    if (a.kind == VAL_FLOAT)
        return val_stored_float(-a.real, (DType)a.count);
    return arithmetic(call, BINARY_SUBTRACT, val_int(0), a);
}

Val operators_index(Call *call, Val list, Val index)
{
    if (!call_list(call, &list) || !call_integer(call, &index))
        return UNKNOWN;
    int64_t at = index.integer < 0 ? index.integer + list.count : index.integer;
    if (at < 0 || at >= list.count)
        return call_fail(call, "an index is out of range");
    return list.items[at];
}

static bool slice_bound(Call *call, Val bound, int64_t count, int64_t min, int64_t *at)
{
    if (bound.kind == VAL_NONE)
        return true;
    if (!call_integer(call, &bound))
        return false;
    if (bound.integer < 0)
        *at = MAX(bound.integer + count, min);
    else
        *at = MIN(bound.integer, count + min);
    return true;
}

Val operators_slice(Call *call, Val list, Val start, Val end, Val step)
{
    if (step.kind == VAL_NONE)
        step = val_int(1);
    if (!call_list(call, &list) || !call_integer(call, &step))
        return UNKNOWN;
    if (step.integer == 0)
        return call_fail(call, "a slice has a step of zero");
    int64_t count = list.count, stride = MAX(MIN(step.integer, count + 1), -count - 1);
    int64_t from = 0, to = count, direction = 1;
    if (stride < 0) {
        from = count - 1;
        to = -1;
        direction = -1;
    }
    int64_t min = MIN(direction, 0);
    if (!slice_bound(call, start, count, min, &from) || !slice_bound(call, end, count, min, &to))
        return UNKNOWN;
    int64_t length = MAX((to - from + stride - direction) / stride, 0);
    if (length == 0)
        return val_list(NULL, 0);
    if (stride == 1)
        return val_list(list.items + from, (size_t)length);
    Val *items, result = call_new_list(call, (size_t)length, &items);
    for (int64_t i = 0; i < result.count; i++)
        items[i] = list.items[from + i * stride];
    return result;
}
