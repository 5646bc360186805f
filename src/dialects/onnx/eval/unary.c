/* Functions of one element. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"

#define EACH(Number, result)             \
    for (size_t i = 0; i < count; i++) { \
        Number x = numbers[i];           \
        numbers[i] = (result);           \
    }                                    \
    return true

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double softplus(double x)
{
    if (x > 0)
        return x + log1p(exp(-x));
    return log1p(exp(x));
}

static double unit_clamp(double x)
{
    if (x < 0)
        return 0;
    if (x > 1)
        return 1;
    return x;
}

static double shrink(double x, double threshold, double bias)
{
    if (x < -threshold)
        return x + bias;
    if (x > threshold)
        return x - bias;
    return 0;
}

static double sign(double x)
{
    if (isnan(x))
        return x;
    return (x > 0) - (x < 0);
}

static bool activate(Function function, double alpha, double beta, double *numbers, size_t count)
{
    switch (function) {
    case FN_RELU: EACH(double, x < 0 ? 0 : x);
    case FN_SIGMOID: EACH(double, sigmoid(x));
    case FN_SOFTPLUS: EACH(double, softplus(x));
    case FN_SOFTSIGN: EACH(double, x / (1 + fabs(x)));
    case FN_MISH: EACH(double, tanh(softplus(x)) * x);
    case FN_SWISH: EACH(double, sigmoid(alpha * x) * x);
    case FN_GELU: EACH(double, 0.5 * x * erfc(-x * M_SQRT1_2));
    case FN_GELU_TANH: EACH(double, 0.5 * x * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x))));
    case FN_HARD_SIGMOID: EACH(double, unit_clamp(alpha * x + beta));
    case FN_HARD_SWISH: EACH(double, unit_clamp(x / 6 + 0.5) * x);
    case FN_LEAKY_RELU: EACH(double, x < 0 ? alpha * x : x);
    case FN_THRESHOLDED_RELU: EACH(double, x > alpha ? x : 0);
    case FN_ELU: EACH(double, x < 0 ? alpha * expm1(x) : x);
    case FN_CELU: EACH(double, x < 0 ? alpha * expm1(x / alpha) : x);
    case FN_SELU: EACH(double, (x > 0 ? x : alpha * expm1(x)) * beta);
    case FN_SHRINK: EACH(double, shrink(x, alpha, beta));
    default: return false;
    }
}

bool eval_map_reals(Function function, double alpha, double beta, double *numbers, size_t count)
{
    switch (function) {
    case FN_NEG: EACH(double, -x);
    case FN_ABS: EACH(double, fabs(x));
    case FN_SIGN: EACH(double, sign(x));
    case FN_CEIL: EACH(double, ceil(x));
    case FN_FLOOR: EACH(double, floor(x));
    case FN_ROUND: EACH(double, nearbyint(x));
    case FN_RECIPROCAL: EACH(double, 1 / x);
    case FN_SQRT: EACH(double, sqrt(x));
    case FN_IS_NAN: EACH(double, isnan(x) != 0);
    case FN_IS_INF: EACH(double, (x == -INFINITY && alpha != 0) || (x == INFINITY && beta != 0));
    case FN_EXP: EACH(double, exp(x));
    case FN_EXPM1: EACH(double, expm1(x));
    case FN_LOG: EACH(double, log(x));
    case FN_LOG1P: EACH(double, log1p(x));
    case FN_ERF: EACH(double, erf(x));
    case FN_SIN: EACH(double, sin(x));
    case FN_COS: EACH(double, cos(x));
    case FN_TAN: EACH(double, tan(x));
    case FN_ASIN: EACH(double, asin(x));
    case FN_ACOS: EACH(double, acos(x));
    case FN_ATAN: EACH(double, atan(x));
    case FN_SINH: EACH(double, sinh(x));
    case FN_COSH: EACH(double, cosh(x));
    case FN_TANH: EACH(double, tanh(x));
    case FN_ASINH: EACH(double, asinh(x));
    case FN_ACOSH: EACH(double, acosh(x));
    case FN_ATANH: EACH(double, atanh(x));
    default: return activate(function, alpha, beta, numbers, count);
    }
}

static int64_t negated(int64_t number)
{
    return (int64_t)(0 - (uint64_t)number);
}

static bool map_ints(Function function, DType dtype, int64_t *numbers, size_t count)
{
    bool is_signed = dtype_class(dtype) == CLASS_SIGNED;
    switch (function) {
    case FN_NOT: EACH(int64_t, dtype == DTYPE_BOOL ? !x : ~x);
    case FN_NEG: EACH(int64_t, negated(x));
    case FN_ABS: EACH(int64_t, is_signed && x < 0 ? negated(x) : x);
    case FN_SIGN: EACH(int64_t, is_signed && x < 0 ? -1 : x != 0);
    case FN_RELU: EACH(int64_t, is_signed && x < 0 ? 0 : x);
    default: return false;
    }
}

typedef struct Mapping {
    Function function;
    double alpha, beta;
} Mapping;

static Mapping mapping_of(OpContext *ctx)
{
    static const struct {
        Function function;
        const char *alpha, *beta;
        double defaults[2];
    } attributes[] = {
        {FN_IS_INF, "detect_negative", "detect_positive", {1, 1}},
        {FN_SWISH, "alpha", "", {1}},
        {FN_HARD_SIGMOID, "alpha", "beta", {0.2F, 0.5}},
        {FN_LEAKY_RELU, "alpha", "", {0.01F}},
        {FN_THRESHOLDED_RELU, "alpha", "", {1}},
        {FN_ELU, "alpha", "", {1}},
        {FN_CELU, "alpha", "", {1}},
        {FN_SELU, "alpha", "gamma", {1.67326319F, 1.05070102F}},
        {FN_SHRINK, "lambd", "bias", {0.5, 0}},
    };
    Mapping mapping = {.function = (Function)ctx->variant};
    if (mapping.function == FN_GELU && ctx_choice(ctx, "approximate", CHOICES("none", "tanh")))
        mapping.function = FN_GELU_TANH;
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        if (attributes[i].function == mapping.function) {
            mapping.alpha = ctx_real(ctx, attributes[i].alpha, attributes[i].defaults[0]);
            mapping.beta = ctx_real(ctx, attributes[i].beta, attributes[i].defaults[1]);
        }
    }
    if (mapping.function == FN_SIGN && ctx->tensors[0]->dtype != DTYPE_F32 && ctx->tensors[0]->dtype != DTYPE_F64)
        ctx_require(ctx, eval_all_finite(ctx)); /* ONNX Runtime gives 0 for a narrow NaN */
    return mapping;
}

bool eval_unary(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Tensor *y = ctx->results[0];
    Mapping map = mapping_of(ctx);
    for (int64_t done = 0; done < (int64_t)x->count && !ctx->failed; done += CHUNK) {
        size_t count = MIN(x->count - (size_t)done, CHUNK);
        if (dtype_is_exact(x->dtype)) {
            int64_t ints[CHUNK];
            elements_load_ints(x, done, 1, count, ints);
            ctx_require(ctx, map_ints(map.function, x->dtype, ints, count));
            elements_store_ints(y, done, count, ints);
        } else {
            double reals[CHUNK];
            ctx_require(ctx, elements_load_reals(x, done, 1, count, reals) &&
                                 eval_map_reals(map.function, map.alpha, map.beta, reals, count));
            if (map.function == FN_NEG) /* which IEEE 754 defines for a NaN too */
                ctx_require(ctx, !ctx->failed && elements_store_as_given(y, done, count, reals));
            else
                ctx_require(ctx, !ctx->failed && elements_store_reals(y, done, count, reals));
        }
    }
    return true;
}

bool eval_gated(OpContext *ctx)
{
    Mapping map = mapping_of(ctx);
    size_t count = ctx->results[0]->count;
    double *gates = eval_reals(ctx, 0);
    return eval_map_reals(map.function, map.alpha, map.beta, gates, count) &&
           eval_combine_reals(FN_MUL, gates, eval_reals(ctx, 1), count) && eval_store(ctx, 0, gates);
}
