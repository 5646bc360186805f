/* Built-in functions on numbers and strings. */
#include <float.h>
#include <math.h>

#include "lang/builtin/builtin.h"
#include "lang/builtin/integers.h"

static bool are_signed(Val a, Val b)
{
    return a.kind == VAL_INT && b.kind == VAL_INT;
}

static bool two_integers(Call *call, Val *a, Val *b)
{
    *a = call_scalar(call, call->args[0]);
    *b = call_scalar(call, call->args[1]);
    if (are_signed(*a, *b))
        return true;
    *a = call->args[0];
    *b = call->args[1];
    return integers_convert(call, a) && integers_convert(call, b);
}

static bool real_argument(Call *call, uint32_t index, double *real)
{
    Val number = call->args[index];
    if (!call_number(call, &number) || number.kind == VAL_DIM)
        return false;
    *real = val_real(number);
    return true;
}

static Val bitwise(Call *call, Wide (*combine)(Wide, Wide), Val a, Val b)
{
    return integers_result(call, combine(integers_widen(a), integers_widen(b)), a, b);
}

static Val bit_and(Call *call)
{
    Val a, b;
    if (!two_integers(call, &a, &b))
        return UNKNOWN;
    return are_signed(a, b) ? val_int(a.integer & b.integer) : bitwise(call, wide_and, a, b);
}

static Val bit_or(Call *call)
{
    Val a, b;
    if (!two_integers(call, &a, &b))
        return UNKNOWN;
    return are_signed(a, b) ? val_int(a.integer | b.integer) : bitwise(call, wide_or, a, b);
}

static Val bit_xor(Call *call)
{
    Val a, b;
    if (!two_integers(call, &a, &b))
        return UNKNOWN;
    return are_signed(a, b) ? val_int(a.integer ^ b.integer) : bitwise(call, wide_xor, a, b);
}

static Val bit_not(Call *call)
{
    Val a = call->args[0];
    if (!integers_convert(call, &a))
        return UNKNOWN;
    return integers_result(call, wide_not(integers_widen(a)), a, a);
}

/* A count beyond 64 bits does what the largest within them does. */
static bool shift_arguments(Call *call, Val *a, uint64_t *by)
{
    Val count;
    int order;
    if (!two_integers(call, a, &count) || !integers_compare(call, count, val_int(0), &order))
        return false;
    if (order < 0)
        call_fail(call, "a shift is negative");
    *by = count.kind == VAL_WIDE ? UINT64_MAX : (uint64_t)count.integer;
    return order >= 0;
}

static Val shift_left(Call *call)
{
    Val a;
    uint64_t by;
    if (!shift_arguments(call, &a, &by))
        return UNKNOWN;
    if (a.kind == VAL_INT && by < 64 && (int64_t)((uint64_t)a.integer << by) >> by == a.integer)
        return val_int((int64_t)((uint64_t)a.integer << by));
    return integers_result(call, wide_shift_left(integers_widen(a), by), a, a);
}

static Val shift_right(Call *call)
{
    Val a;
    uint64_t by;
    Wide wide;
    if (!shift_arguments(call, &a, &by))
        return UNKNOWN;
    if (a.kind == VAL_INT)
        return val_int(a.integer >> MIN(by, 63));
    if (!integers_widen_exactly(call, a, &wide))
        return UNKNOWN;
    return integers_result(call, wide_shift_right(wide, by), a, a);
}

static Val low_bits(Call *call, bool is_signed)
{
    Val bits, a;
    if (!two_integers(call, &bits, &a))
        return UNKNOWN;
    if (bits.kind != VAL_INT || bits.integer < 1 || bits.integer > 64)
        return call_fail(call, "a width must be from 1 to 64 bits");
    int64_t spare = 64 - bits.integer;
    uint64_t high = integers_low_bits(a) << spare;
    if (is_signed)
        return val_int((int64_t)high >> spare);
    return val_unsigned(high >> spare);
}

static Val wrap(Call *call)
{
    return low_bits(call, false);
}

static Val wrap_signed(Call *call)
{
    return low_bits(call, true);
}

static Val binary_logarithm(Call *call)
{
    Val a = call_scalar(call, call->args[0]), is_positive = operators_binary(call, BINARY_GREATER, a, val_int(0));
    if (is_positive.kind != VAL_BOOL || a.kind == VAL_DIM)
        return UNKNOWN;
    if (!is_positive.integer)
        return call_fail(call, "the logarithm of a number that is not positive");
    if (a.kind == VAL_FLOAT)
        return val_float(log2(a.real));
    return val_int(wide_length(integers_widen(a)) - 1);
}

static Val absolute(Call *call)
{
    if (call->follows_ieee && call_scalar(call, call->args[0]).kind == VAL_FLOAT)
        return val_float(fabs(call_scalar(call, call->args[0]).real));
    Val negative = operators_binary(call, BINARY_LESS, call->args[0], val_int(0));
    if (negative.kind != VAL_BOOL)
        return UNKNOWN;
    if (negative.integer)
        return operators_negate(call, call->args[0]);
    return call_scalar(call, call->args[0]);
}

static Val sign_bit(Call *call)
{
    double a;
    return real_argument(call, 0, &a) ? val_bool(signbit(a) && !isnan(a)) : UNKNOWN;
}

static Val square_root(Call *call)
{
    double a;
    if (!real_argument(call, 0, &a))
        return UNKNOWN;
    if (a < 0 && !call->follows_ieee)
        return call_fail(call, "the square root of a negative number");
    return val_float(a < 0 ? NAN : sqrt(a));
}

static Val power(Call *call)
{
    double base, exponent;
    if (!real_argument(call, 0, &base) || !real_argument(call, 1, &exponent))
        return UNKNOWN;
    double result = pow(base, exponent);
    if (!isfinite(result))
        return call_fail(call, "a power is not a finite number");
    return val_float(result);
}

static Val to_float(Call *call)
{
    double a;
    return real_argument(call, 0, &a) ? val_float(a) : UNKNOWN;
}

static Val to_integer(Call *call)
{
    Val a = call->args[0];
    if (a.kind != VAL_WIDE && !call_number(call, &a))
        return UNKNOWN;
    if (a.kind != VAL_FLOAT)
        return a;
    if (fabs(a.real) < 0x1p63)
        return val_int((int64_t)a.real);
    if (!isfinite(a.real))
        return call_fail(call, "integer overflow");
    int exponent;
    int64_t digits = (int64_t)ldexp(frexp(a.real, &exponent), DBL_MANT_DIG);
    Wide whole = wide_shift_left(integers_widen(val_int(digits)), (uint64_t)(exponent - DBL_MANT_DIG));
    return integers_result(call, whole, a, a);
}

static Val round_with(Call *call, double (*to_whole)(double))
{
    Val a = call->args[0];
    if (a.kind != VAL_WIDE && !call_number(call, &a))
        return UNKNOWN;
    return a.kind == VAL_FLOAT ? val_float(to_whole(a.real)) : a;
}

static Val round_down(Call *call)
{
    return round_with(call, floor);
}

static Val round_up(Call *call)
{
    return round_with(call, ceil);
}

static Val round_to_even(Call *call)
{
    return round_with(call, nearbyint);
}

static Val close_to(Call *call)
{
    double a, b, tolerance = 1e-3;
    if (!real_argument(call, 0, &a) || !real_argument(call, 1, &b) ||
        (call->count > 2 && !real_argument(call, 2, &tolerance)))
        return UNKNOWN;
    return val_bool(call_is_close(call, a, b, tolerance));
}

static Val affix(Call *call, bool (*test)(Str, Str))
{
    Val text = call->args[0], part = call->args[1];
    if (!call_string(call, &text) || !call_string(call, &part))
        return UNKNOWN;
    return val_bool(test(val_text(text), val_text(part)));
}

static Val starts_with(Call *call)
{
    return affix(call, str_starts_with);
}

static Val ends_with(Call *call)
{
    return affix(call, str_ends_with);
}

const Builtin builtin_numbers[] = {
    {"abs", absolute, 1, 1, 0},
    {"bit_and", bit_and, 2, 2, 0},
    {"bit_not", bit_not, 1, 1, 0},
    {"bit_or", bit_or, 2, 2, 0},
    {"bit_xor", bit_xor, 2, 2, 0},
    {"close", close_to, 2, 3, 0},
    {"ends_with", ends_with, 2, 2, 0},
    {"float", to_float, 1, 1, 0},
    {"int", to_integer, 1, 1, 0},
    {"log2", binary_logarithm, 1, 1, 0},
    {"pow", power, 2, 2, 0},
    {"shl", shift_left, 2, 2, 0},
    {"shr", shift_right, 2, 2, 0},
    {"sign_bit", sign_bit, 1, 1, 0},
    {"signed", wrap_signed, 2, 2, WRAPS},
    {"sqrt", square_root, 1, 1, 0},
    {"starts_with", starts_with, 2, 2, 0},
    {"ceil", round_up, 1, 1, 0},
    {"floor", round_down, 1, 1, 0},
    {"round", round_to_even, 1, 1, 0},
    {"wrap", wrap, 2, 2, WRAPS},
    {0},
};
