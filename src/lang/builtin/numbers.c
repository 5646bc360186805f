/* Built-in functions on numbers and strings. */
#include <math.h>

#include "lang/builtin/builtin.h"

static bool two_integers(Call *call, int64_t *a, int64_t *b)
{
    Val first = call->args[0], second = call->args[1];
    if (!call_integer(call, &first) || !call_integer(call, &second))
        return false;
    *a = first.integer;
    *b = second.integer;
    return true;
}

static bool real_argument(Call *call, uint32_t index, double *real)
{
    Val number = call->args[index];
    if (!call_number(call, &number) || number.kind == VAL_DIM)
        return false;
    *real = val_real(number);
    return true;
}

static Val bit_and(Call *call)
{
    int64_t a, b;
    return two_integers(call, &a, &b) ? val_int(a & b) : UNKNOWN;
}

static Val bit_or(Call *call)
{
    int64_t a, b;
    return two_integers(call, &a, &b) ? val_int(a | b) : UNKNOWN;
}

static Val bit_xor(Call *call)
{
    int64_t a, b;
    return two_integers(call, &a, &b) ? val_int(a ^ b) : UNKNOWN;
}

static Val bit_not(Call *call)
{
    Val a = call->args[0];
    return call_integer(call, &a) ? val_int(~a.integer) : UNKNOWN;
}

static Val shift_left(Call *call)
{
    int64_t a, by;
    if (!two_integers(call, &a, &by))
        return UNKNOWN;
    if (by < 0)
        return call_fail(call, "a shift is negative");
    int64_t shifted = by < 64 ? (int64_t)((uint64_t)a << by) : 0;
    return call->wrapping || shifted >> MIN(by, 63) == a ? val_int(shifted) : call_fail(call, "integer overflow");
}

static Val shift_right(Call *call)
{
    int64_t a, by;
    if (!two_integers(call, &a, &by))
        return UNKNOWN;
    return by < 0 ? call_fail(call, "a shift is negative") : val_int(a >> MIN(by, 63));
}

static Val low_bits(Call *call, bool is_signed)
{
    int64_t bits, a;
    if (!two_integers(call, &bits, &a))
        return UNKNOWN;
    if (bits < 1 || bits > 64)
        return call_fail(call, "a width must be from 1 to 64 bits");
    uint64_t high = (uint64_t)a << (64 - bits);
    return val_int(is_signed ? (int64_t)high >> (64 - bits) : (int64_t)(high >> (64 - bits)));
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
    Val a = call->args[0];
    if (!call_number(call, &a) || a.kind == VAL_DIM)
        return UNKNOWN;
    if (!(val_real(a) > 0))
        return call_fail(call, "the logarithm of a number that is not positive");
    return a.kind == VAL_INT ? val_int(63 - __builtin_clzll((uint64_t)a.integer)) : val_float(log2(a.real));
}

static Val absolute(Call *call)
{
    Val negative = operators_binary(call, BINARY_LESS, call->args[0], val_int(0));
    if (negative.kind != VAL_BOOL)
        return UNKNOWN;
    return negative.integer ? operators_negate(call, call->args[0]) : call_scalar(call, call->args[0]);
}

static Val square_root(Call *call)
{
    double a;
    if (!real_argument(call, 0, &a))
        return UNKNOWN;
    return a < 0 ? call_fail(call, "the square root of a negative number") : val_float(sqrt(a));
}

static Val power(Call *call)
{
    double base, exponent;
    if (!real_argument(call, 0, &base) || !real_argument(call, 1, &exponent))
        return UNKNOWN;
    double result = pow(base, exponent);
    return isfinite(result) ? val_float(result) : call_fail(call, "a power is not a finite number");
}

static Val to_float(Call *call)
{
    double a;
    return real_argument(call, 0, &a) ? val_float(a) : UNKNOWN;
}

static Val to_integer(Call *call)
{
    Val a = call->args[0];
    if (!call_number(call, &a))
        return UNKNOWN;
    if (a.kind != VAL_FLOAT)
        return a;
    return fabs(a.real) < 0x1p63 ? val_int((int64_t)a.real) : call_fail(call, "integer overflow");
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
    return call_string(call, &text) && call_string(call, &part) ? val_bool(test(val_text(text), val_text(part)))
                                                                : UNKNOWN;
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
    {"abs", absolute, 1, 1, 0},        {"bit_and", bit_and, 2, 2, 0},
    {"bit_not", bit_not, 1, 1, 0},     {"bit_or", bit_or, 2, 2, 0},
    {"bit_xor", bit_xor, 2, 2, 0},     {"close", close_to, 2, 3, 0},
    {"ends_with", ends_with, 2, 2, 0}, {"float", to_float, 1, 1, 0},
    {"int", to_integer, 1, 1, 0},      {"log2", binary_logarithm, 1, 1, 0},
    {"pow", power, 2, 2, 0},           {"shl", shift_left, 2, 2, 0},
    {"shr", shift_right, 2, 2, 0},     {"signed", wrap_signed, 2, 2, WRAPS},
    {"sqrt", square_root, 1, 1, 0},    {"starts_with", starts_with, 2, 2, 0},
    {"wrap", wrap, 2, 2, WRAPS},       {0},
};
