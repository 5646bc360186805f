/* Integers of any kind: signed, unsigned, and the wide ones inside `wrap`. A result is exact, or else a fault. */
#ifndef LANG_BUILTIN_INTEGERS_H
#define LANG_BUILTIN_INTEGERS_H

#include "lang/builtin/call.h"
#include "lang/builtin/wide.h"
#include "syntax/ast.h"

static inline bool is_integer_value(Val value)
{
    return value.kind == VAL_INT || value.kind == VAL_BOOL || value.kind == VAL_UINT || value.kind == VAL_WIDE;
}

/* As `call_integer`, but for any kind. */
bool integers_convert(Call *call, Val *value);
Wide integers_widen(Val integer);
uint64_t integers_low_bits(Val integer);
/* The same, for what needs the high bits too. False, after a fault, if those are lost. */
bool integers_widen_exactly(Call *call, Val integer, Wide *wide);
/* A result of `a` and `b` as a value. Outside `wrap` it must be signed, or unsigned like one of them. */
Val integers_result(Call *call, Wide result, Val a, Val b);

/* For + - * / and %. */
Val integers_arithmetic(Call *call, Binary binary, Val a, Val b);
/* Sets `*order` as `strcmp` would. False after a fault. */
bool integers_compare(Call *call, Val a, Val b, int *order);

/* False if that takes more than 64 signed bits, or may not be defined. */
static inline bool integers_narrow(Binary binary, int64_t a, int64_t b, int64_t *result)
{
    switch (binary) {
    case BINARY_ADD: return !ADD_OVERFLOWS(a, b, result);
    case BINARY_SUBTRACT: return !SUB_OVERFLOWS(a, b, result);
    case BINARY_MULTIPLY: return !MUL_OVERFLOWS(a, b, result);
    default:
        if (b == 0 || b == -1)
            return false;
        *result = binary == BINARY_DIVIDE ? a / b : a % b;
        return true;
    }
}

#endif
