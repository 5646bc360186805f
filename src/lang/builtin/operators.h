/* The operators of expressions. Unknown spreads through all of them. */
#ifndef LANG_BUILTIN_OPERATORS_H
#define LANG_BUILTIN_OPERATORS_H

#include "lang/builtin/call.h"
#include "syntax/ast.h"

Val operators_binary(Call *call, Binary binary, Val a, Val b);
Val operators_negate(Call *call, Val a);
Val operators_equal(Call *call, Val a, Val b);
Val operators_index(Call *call, Val list, Val index);
Val operators_slice(Call *call, Val list, Val start, Val end, Val step);

/* On booleans and unknown. */

static inline bool is_true(Val truth)
{
    return truth.kind == VAL_BOOL && truth.integer;
}

static inline bool is_false(Val truth)
{
    return truth.kind == VAL_BOOL && !truth.integer;
}

static inline Val operators_not(Val truth)
{
    return truth.kind == VAL_BOOL ? val_bool(!truth.integer) : truth;
}

static inline Val operators_and(Val a, Val b)
{
    return is_true(a) || is_false(b) ? b : a;
}

static inline Val operators_or(Val a, Val b)
{
    return is_false(a) || is_true(b) ? b : a;
}

#endif
