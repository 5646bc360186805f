/* Reductions, and running totals. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/walk.h"
#include "dialects/onnx/shape/geometry.h"

static double log_add_exp(double a, double b)
{
    if (a == b)
        return a + M_LN2;
    if (a > b)
        return a + log1p(exp(b - a));
    return b + log1p(exp(a - b));
}

static double add_real(Function function, double power, double total, double x)
{
    switch (function) {
    case FN_MUL: return total * x;
    case FN_MIN: return MIN(x, total);
    case FN_MAX: return MAX(x, total);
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
    switch (function) {
    case FN_MIN: return INFINITY;
    case FN_MAX:
    case FN_LOG_SUM_EXP: return -INFINITY;
    case FN_MUL: return 1;
    default: return 0;
    }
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
    case FN_MUL: return !MUL_OVERFLOWS(*total, x, total);
    case FN_L1:
        if (x < 0)
            return !SUB_OVERFLOWS(*total, x, total);
        return !ADD_OVERFLOWS(*total, x, total);
    case FN_SUM_SQUARE: return !MUL_OVERFLOWS(x, x, &x) && !ADD_OVERFLOWS(*total, x, total);
    case FN_ADD:
    case FN_MEAN: return !ADD_OVERFLOWS(*total, x, total);
    default: return false;
    }
}

static int64_t empty_int(Function function, DType dtype)
{
    bool is_signed = dtype_class(dtype) == CLASS_SIGNED;
    if (dtype == DTYPE_BOOL)
        return function == FN_MIN || function == FN_MUL;
    int64_t max = INT64_MAX >> (63 - MIN(dtype_bits(dtype) - is_signed, 63));
    if (function == FN_MIN)
        return max;
    if (function == FN_MAX && is_signed)
        return -max - 1;
    return function == FN_MUL;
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
    assert(ctx->results[0]->count > 0);
    if (dtype_is_float(x->dtype))
        return reduce_reals(ctx, function, &walk);
    return reduce_ints(ctx, function, &walk);
}

bool eval_reduce(OpContext *ctx)
{
    return ints_are_numbers(ctx_ints(ctx, "axes", 1)) && reduce(ctx, geometry_reduced_axes(ctx));
}

bool eval_global_pool(OpContext *ctx)
{
    return reduce(ctx, ~UINT32_C(3));
}

/* One lane of a running total: `count` elements from `first` on, `step` apart. */
typedef struct Run {
    int64_t first, step, count;
    bool exclusive;
} Run;

static void cumulate_reals(Function function, Run run, double *reals)
{
    double total = empty_real(function);
    for (int64_t i = 0, at = run.first; i < run.count; i++, at += run.step) {
        double before = total;
        total = add_real(function, 0, total, reals[at]);
        reals[at] = run.exclusive ? before : total;
    }
}

/* False on overflow. */
static bool cumulate_ints(Function function, Run run, int64_t *ints)
{
    int64_t total = function == FN_MUL;
    for (int64_t i = 0, at = run.first; i < run.count; i++, at += run.step) {
        int64_t before = total;
        if (!add_int(function, &total, ints[at]))
            return false;
        ints[at] = run.exclusive ? before : total;
    }
    return true;
}

bool eval_cumulate(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Function function = (Function)ctx->variant;
    int32_t axis = ctx_axis(ctx, ctx_scalar(ctx, 1, ctx_int(ctx, "axis", 0)), (int32_t)x->rank);
    bool exclusive = ctx_flag(ctx, "exclusive", 0), reverse = ctx_flag(ctx, "reverse", 0);
    Lanes lanes = eval_lanes(x, axis, axis + 1);
    double *reals = NULL;
    int64_t *ints = NULL;
    bool is_float = dtype_is_float(x->dtype);
    if (is_float)
        reals = eval_reals(ctx, 0);
    else
        ints = eval_ints(ctx, 0);
    for (int64_t lane = 0; lane < lanes.outer * lanes.inner && !ctx->failed; lane++) {
        Run run = {lane_start(lanes, lane), lanes.inner, lanes.length, exclusive};
        if (reverse) {
            run.first += (run.count - 1) * run.step;
            run.step = -run.step;
        }
        if (is_float)
            cumulate_reals(function, run, reals);
        else
            ctx_require(ctx, cumulate_ints(function, run, ints));
    }
    if (ctx->failed)
        return false;
    if (is_float)
        return eval_store(ctx, 0, reals);
    return store_totals(ctx, ints);
}
