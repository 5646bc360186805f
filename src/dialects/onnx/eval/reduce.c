/* Reductions, and running totals. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/walk.h"
#include "dialects/onnx/shape/geometry.h"

static double log_add_exp(double a, double b)
{
    return a == b ? a + M_LN2 : a > b ? a + log1p(exp(b - a)) : b + log1p(exp(a - b));
}

static double add_real(Function function, double power, double total, double x)
{
    switch (function) {
    case FN_MUL: return total * x;
    case FN_MIN: return x < total ? x : total;
    case FN_MAX: return x > total ? x : total;
    case FN_L1: return total + fabs(x);
    case FN_L2:
    case FN_SUM_SQUARE: return total + x * x;
    case FN_LP: return total + pow(fabs(x), power);
    case FN_LOG_SUM_EXP: return log_add_exp(total, x);
    default: return total + x;
    }
}

static double empty_real(Function function)
{
    return function == FN_MIN                                 ? INFINITY
           : function == FN_MAX || function == FN_LOG_SUM_EXP ? -INFINITY
                                                              : function == FN_MUL;
}

static double finish_real(Function function, double power, double total, double count)
{
    switch (function) {
    case FN_MEAN: return total / count;
    case FN_L2: return sqrt(total);
    case FN_LP: return pow(total, 1 / power);
    case FN_LOG_SUM: return log(total);
    default: return total;
    }
}

static bool reduce_reals(OpContext *ctx, Function function, Walk *walk)
{
    const Tensor *x = ctx->tensors[0];
    int64_t count = (int64_t)ctx->results[0]->count, each = (int64_t)x->count / count;
    double *totals = eval_zeros(ctx, count), chunk[CHUNK], power = ctx_real(ctx, "p", 2);
    /* Runtimes differ on where NaN stands. */
    bool orders = function == FN_MIN || function == FN_MAX || function == FN_LOG_SUM_EXP;
    for (int64_t i = 0; i < count; i++)
        totals[i] = empty_real(function);
    while (walk_next(walk)) {
        for (int64_t done = 0; done < walk->length; done += CHUNK) {
            int64_t length = MIN(walk->length - done, CHUNK);
            elements_load_reals(x, walk->at[0] + done, 1, (size_t)length, chunk);
            for (int64_t i = 0; i < length; i++) {
                double *total = &totals[walk->at[1] + (done + i) * walk->step[1]];
                *total = add_real(function, power, *total, chunk[i]);
                ctx->failed |= orders && isnan(chunk[i]);
            }
        }
    }
    for (int64_t i = 0; i < count; i++)
        totals[i] = finish_real(function, power, totals[i], (double)each);
    return power > 0 && eval_store(ctx, 0, totals);
}

/* False on overflow, where some runtimes wrap and others saturate. */
static bool add_int(Function function, int64_t *total, int64_t x)
{
    switch (function) {
    case FN_MIN: *total = MIN(*total, x); return true;
    case FN_MAX: *total = MAX(*total, x); return true;
    case FN_MUL: return !__builtin_mul_overflow(*total, x, total);
    case FN_L1: return x < 0 ? !__builtin_sub_overflow(*total, x, total) : !__builtin_add_overflow(*total, x, total);
    case FN_SUM_SQUARE: return !__builtin_mul_overflow(x, x, &x) && !__builtin_add_overflow(*total, x, total);
    case FN_ADD:
    case FN_MEAN: return !__builtin_add_overflow(*total, x, total);
    default: return false;
    }
}

static int64_t empty_int(Function function, DType dtype)
{
    bool is_signed = dtype_class(dtype) == CLASS_SIGNED;
    int64_t most = dtype == DTYPE_BOOL ? 1 : INT64_MAX >> (63 - MIN(dtype_bits(dtype) - is_signed, 63));
    return function == FN_MIN ? most : function == FN_MAX ? (is_signed ? -most - 1 : 0) : function == FN_MUL;
}

static bool store_totals(OpContext *ctx, const int64_t *totals)
{
    Tensor *result = ctx->results[0];
    for (size_t i = 0; i < result->count; i++)
        ctx_require(ctx, dtype_holds(result->dtype, totals[i]));
    elements_store_ints(result, 0, result->count, totals);
    return true;
}

static bool reduce_ints(OpContext *ctx, Function function, Walk *walk)
{
    const Tensor *x = ctx->tensors[0];
    int64_t count = (int64_t)ctx->results[0]->count, each = (int64_t)x->count / count;
    int64_t *totals = arena_new(ctx->scratch, int64_t, (size_t)count), *ints = eval_ints(ctx, 0);
    if (!each && (x->dtype == DTYPE_U64 || !add_int(function, &(int64_t){0}, 0)))
        return false;
    for (int64_t i = 0; i < count; i++)
        totals[i] = empty_int(function, x->dtype);
    while (walk_next(walk))
        for (int64_t i = 0; i < walk->length; i++)
            ctx_require(ctx, add_int(function, &totals[walk->at[1] + i * walk->step[1]], ints[walk->at[0] + i]));
    for (int64_t i = 0; function == FN_MEAN && each && i < count; i++)
        totals[i] /= each;
    return store_totals(ctx, totals);
}

static bool reduce(OpContext *ctx, uint32_t mask)
{
    const Tensor *x = ctx->tensors[0];
    Function function = (Function)ctx->variant;
    if (!dtype_is_numeric(x->dtype) || (function == FN_MEAN && !x->count))
        return false;
    Walk walk;
    walk_reduction(&walk, x, mask);
    return (dtype_is_float(x->dtype) ? reduce_reals : reduce_ints)(ctx, function, &walk);
}

bool eval_reduce(OpContext *ctx)
{
    return ints_are_numbers(ctx_ints(ctx, "axes", 1)) && reduce(ctx, geometry_reduced_axes(ctx));
}

bool eval_global_pool(OpContext *ctx)
{
    return reduce(ctx, ~UINT32_C(3));
}

bool eval_cumulate(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Function function = (Function)ctx->variant;
    int32_t axis = ctx_axis(ctx, ctx_scalar(ctx, 1, ctx_int(ctx, "axis", 0)), (int32_t)x->rank);
    bool exclusive = ctx_flag(ctx, "exclusive", 0), reverse = ctx_flag(ctx, "reverse", 0);
    Lanes lanes = eval_lanes(x, axis, axis + 1);
    double *reals = dtype_is_float(x->dtype) ? eval_reals(ctx, 0) : NULL;
    int64_t *ints = reals ? NULL : eval_ints(ctx, 0);
    for (int64_t lane = 0; lane < lanes.outer * lanes.inner && !ctx->failed; lane++) {
        double real = empty_real(function);
        int64_t whole = function == FN_MUL, start = lane_start(lanes, lane);
        for (int64_t i = 0; i < lanes.length; i++) {
            int64_t at = start + (reverse ? lanes.length - 1 - i : i) * lanes.inner, whole_before = whole;
            double real_before = real;
            if (reals) {
                real = add_real(function, 0, real, reals[at]);
                reals[at] = exclusive ? real_before : real;
            } else if (ctx_require(ctx, add_int(function, &whole, ints[at]))) {
                ints[at] = exclusive ? whole_before : whole;
            }
        }
    }
    return !ctx->failed && (reals ? eval_store(ctx, 0, reals) : store_totals(ctx, ints));
}
