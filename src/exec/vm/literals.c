/* Literals and repeated variables in patterns. */
#include <math.h>

#include "exec/vm/vm.h"
#include "graph/equal.h"

static bool is_literal(Matcher *matcher, Val value, Val literal, bool near)
{
    if (!val_is_number(value) || !val_is_number(literal))
        return val_same(value, literal);
    return val_numbers_equal(value, literal) || (isnan(val_real(value)) && isnan(val_real(literal))) ||
           (near && call_is_close(&matcher->call, val_real(value), val_real(literal), 1e-3));
}

bool vm_match_literal(Matcher *matcher, Val value, Val literal, Val context, bool near)
{
    const Tensor *tensor = call_tensor(&matcher->call, value);
    if (!tensor) {
        if (context.kind == VAL_INT && value.kind == VAL_INT && literal.kind == VAL_INT &&
            (value.integer < 0) != (literal.integer < 0))
            return MIN(value.integer, literal.integer) + context.integer == MAX(value.integer, literal.integer);
        return is_literal(matcher, value, literal, near);
    }
    if (literal.kind == VAL_INT && literal.integer < 0 && context.kind == VAL_NODE &&
        signature_of(matcher->graph, context.id) && dtype_is_integer(tensor->dtype) &&
        signature_literal_fits(literal, tensor->dtype))
        literal = val_wrapped((uint64_t)literal.integer, tensor->dtype);
    for (size_t i = 0; i < tensor->count; i++)
        if (literal.kind == VAL_DTYPE || !is_literal(matcher, val_of_element(tensor, i), literal, near))
            return false;
    if (!tensor->count || !tensor->rank || value.kind != VAL_NODE || vm_broadcasts_nothing(matcher, value.id, context))
        return tensor->count > 0;
    if (!vm_attempt(matcher)->guards)
        vm_refuse(matcher, "a constant that matches a number might broadcast");
    return false;
}

static bool attrs_within(Val some, Val others)
{
    for (const Attr *attr = some.attrs; attr < some.attrs + some.count; attr++) {
        const Attr *other = others.attrs;
        while (other < others.attrs + others.count && strcmp(other->name, attr->name) != 0)
            other++;
        if (other == others.attrs + others.count || !val_same(attr->value, other->value))
            return false;
    }
    return true;
}

bool vm_same(Matcher *matcher, Val a, Val b)
{
    if (a.kind == VAL_NODE && b.kind == VAL_NODE)
        return a.id == b.id || equal_values(matcher->graph, &matcher->scratch, a.id, b.id, &matcher->call.work);
    if (a.kind == VAL_ATTRS && b.kind == VAL_ATTRS)
        return a.count == b.count && attrs_within(a, b);
    if (a.kind == VAL_TENSOR || b.kind == VAL_TENSOR) {
        const Tensor *left = call_tensor(&matcher->call, a), *right = call_tensor(&matcher->call, b);
        return left && right && tensor_equal(left, right);
    }
    if ((a.kind == VAL_LIST && val_is_number(b)) || (b.kind == VAL_LIST && val_is_number(a)))
        return false;
    if (a.kind != VAL_LIST || b.kind != VAL_LIST)
        return is_true(operators_equal(&matcher->call, a, b));
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
        if (!vm_same(matcher, a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}
