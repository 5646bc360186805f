#include "lang/builtin/integers.h"

bool integers_convert(Call *call, Val *value)
{
    Val scalar = call_scalar(call, *value);
    if (scalar.kind != VAL_UINT && scalar.kind != VAL_WIDE)
        return call_integer(call, value);
    *value = scalar;
    return true;
}

Wide integers_widen(Val integer)
{
    assert(is_integer_value(integer));
    if (integer.kind == VAL_WIDE)
        return *(const Wide *)integer.opaque;
    return wide_of((uint64_t)integer.integer, integer.kind == VAL_INT && integer.integer < 0);
}

uint64_t integers_low_bits(Val integer)
{
    return integer.kind == VAL_WIDE ? wide_low_bits(integers_widen(integer)) : (uint64_t)integer.integer;
}

bool integers_widen_exactly(Call *call, Val integer, Wide *wide)
{
    *wide = integers_widen(integer);
    if (wide->is_truncated)
        call_fail(call, "integer overflow: all bits are needed of a number that may have %d or more", WIDE_BITS - 2);
    return !wide->is_truncated;
}

Val integers_result(Call *call, Wide result, Val a, Val b)
{
    unsigned length = result.is_truncated ? WIDE_BITS : wide_length(result);
    if (length < 64)
        return val_int((int64_t)wide_low_bits(result));
    if (length == 64 && !wide_is_negative(result) && (call->wrapping || a.kind == VAL_UINT || b.kind == VAL_UINT))
        return val_unsigned(wide_low_bits(result));
    if (!call->wrapping)
        return call_fail(call, "integer overflow");
    return (Val){VAL_WIDE, .opaque = arena_copy(call->arena, &result, 1, sizeof result)};
}

static Val divide(Call *call, Binary binary, Val a, Val b)
{
    Wide dividend, divisor, remainder;
    if (b.kind != VAL_WIDE && b.integer == 0)
        return call_fail(call, "division by zero");
    if (!integers_widen_exactly(call, a, &dividend) || !integers_widen_exactly(call, b, &divisor))
        return UNKNOWN;
    Wide quotient = wide_divide(dividend, divisor, &remainder);
    return integers_result(call, binary == BINARY_DIVIDE ? quotient : remainder, a, b);
}

static Val wide_arithmetic(Call *call, Binary binary, Val a, Val b)
{
    Wide left = integers_widen(a), right = integers_widen(b);
    switch (binary) {
    case BINARY_ADD: return integers_result(call, wide_add(left, right), a, b);
    case BINARY_SUBTRACT: return integers_result(call, wide_add(left, wide_negate(right)), a, b);
    case BINARY_MULTIPLY: return integers_result(call, wide_multiply(left, right), a, b);
    default: return divide(call, binary, a, b);
    }
}

Val integers_arithmetic(Call *call, Binary binary, Val a, Val b)
{
    int64_t result;
    if (a.kind == VAL_INT && b.kind == VAL_INT && integers_narrow(binary, a.integer, b.integer, &result))
        return val_int(result);
    return wide_arithmetic(call, binary, a, b);
}

bool integers_compare(Call *call, Val a, Val b, int *order)
{
    if (a.kind != VAL_WIDE && b.kind != VAL_WIDE) {
        *order = val_compare(a, b);
        return true;
    }
    Wide left, right;
    if (!integers_widen_exactly(call, a, &left) || !integers_widen_exactly(call, b, &right))
        return false;
    *order = wide_compare(left, right);
    return true;
}
