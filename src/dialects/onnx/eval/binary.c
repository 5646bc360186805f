/* Functions of elements that broadcast against each other. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/walk.h"

#define EACH(Number, result)                       \
    for (size_t i = 0; i < count; i++) {           \
        Number x = (Number)a[i], y = (Number)b[i]; \
        a[i] = (__typeof__(*a))(result);           \
    }                                              \
    return true

static double floored_remainder(double x, double y)
{
    double rest = fmod(x, y);
    if (rest == 0)
        return copysign(0, y);
    if ((rest < 0) != (y < 0))
        return rest + y;
    return rest;
}

bool eval_combine_reals(Function function, double *a, const double *b, size_t count)
{
    switch (function) {
    case FN_ADD: EACH(double, x + y);
    case FN_SUB: EACH(double, x - y);
    case FN_MUL: EACH(double, (x * y));
    case FN_DIV: EACH(double, x / y);
    case FN_MOD: EACH(double, floored_remainder(x, y));
    case FN_FMOD: EACH(double, fmod(x, y));
    case FN_POW: EACH(double, pow(x, y));
    case FN_MIN: EACH(double, y < x || isnan(y) ? y : x);
    case FN_MAX: EACH(double, y > x || isnan(y) ? y : x);
    case FN_PRELU: EACH(double, x < 0 ? x * y : x);
    case FN_EQUAL: EACH(double, x == y);
    case FN_LESS: EACH(double, x < y);
    case FN_GREATER: EACH(double, x > y);
    case FN_LESS_OR_EQUAL: EACH(double, x <= y);
    case FN_GREATER_OR_EQUAL: EACH(double, x >= y);
    default: return false;
    }
}

static bool divide_ints(Function function, DType dtype, int64_t *a, const int64_t *b, size_t count)
{
    bool is_signed = dtype_class(dtype) == CLASS_SIGNED;
    for (size_t i = 0; i < count; i++)
        if (b[i] == 0 || (is_signed && b[i] == -1 && (a[i] == INT64_MIN || !dtype_holds(dtype, -a[i]))))
            return false;
    if (!is_signed && function == FN_DIV) {
        EACH(uint64_t, x / y);
    }
    if (!is_signed) {
        EACH(uint64_t, x % y);
    }
    switch (function) {
    case FN_DIV: EACH(int64_t, x / y);
    case FN_FMOD: EACH(int64_t, x % y);
    default: EACH(int64_t, x % y && (x < 0) != (y < 0) ? x % y + y : x % y);
    }
}

/* A negative number is filled with ones. */
static uint64_t shift_right(uint64_t x, uint64_t by, uint64_t bits, bool is_negative)
{
    uint64_t fill = is_negative ? UINT64_MAX : 0;
    if (by >= bits)
        return fill;
    return fill ^ ((x ^ fill) >> by);
}

bool eval_combine_ints(Function function, DType dtype, int64_t *a, const int64_t *b, size_t count)
{
    /* With the top bit flipped, signed numbers are in the order of their bits. */
    uint64_t flip = dtype_class(dtype) == CLASS_SIGNED ? UINT64_C(1) << 63 : 0, bits = dtype_bits(dtype);
    switch (function) {
    case FN_ADD: EACH(uint64_t, x + y);
    case FN_SUB: EACH(uint64_t, x - y);
    case FN_MUL: EACH(uint64_t, (x * y));
    case FN_DIV:
    case FN_MOD:
    case FN_FMOD: return divide_ints(function, dtype, a, b, count);
    case FN_MIN: EACH(uint64_t, MIN(x ^ flip, y ^ flip) ^ flip);
    case FN_MAX: EACH(uint64_t, MAX(x ^ flip, y ^ flip) ^ flip);
    case FN_PRELU: EACH(uint64_t, (x & flip) ? x * y : x);
    case FN_EQUAL: EACH(uint64_t, x == y);
    case FN_LESS: EACH(uint64_t, (x ^ flip) < (y ^ flip));
    case FN_GREATER: EACH(uint64_t, (x ^ flip) > (y ^ flip));
    case FN_LESS_OR_EQUAL: EACH(uint64_t, (x ^ flip) <= (y ^ flip));
    case FN_GREATER_OR_EQUAL: EACH(uint64_t, (x ^ flip) >= (y ^ flip));
    case FN_AND: EACH(uint64_t, (x & y));
    case FN_OR: EACH(uint64_t, x | y);
    case FN_XOR: EACH(uint64_t, x ^ y);
    case FN_SHIFT_LEFT: EACH(uint64_t, y < bits ? x << y : 0);
    case FN_SHIFT_RIGHT: EACH(uint64_t, shift_right(x, y, bits, (x & flip) != 0));
    default: return false;
    }
}

/* Runtimes raise integers to powers in doubles, so only results that are whole and exact there are agreed. */
static bool all_whole(const double *reals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs(reals[i]) < 0x1p53) || reals[i] != trunc(reals[i]))
            return false;
    return true;
}

#define EACH_FLOAT(operator)                          \
    for (int64_t i = 0; i < length; i++) {            \
        float x, y;                                   \
        memcpy(&x, left + i * left_step, sizeof x);   \
        memcpy(&y, right + i * right_step, sizeof y); \
        float z = x operator y;                       \
        out[i] = isnan(z) ? NAN : z;                  \
    }                                                 \
    return true

ALWAYS_INLINE static inline bool combine_strided(Function function, const Tensor *a, const Tensor *b, Tensor *result,
                                                 const Walk *walk, int64_t left_stride, int64_t right_stride)
{
    const int64_t width = sizeof(float), left_step = left_stride * width, right_step = right_stride * width;
    const char *left = (const char *)a->data + walk->at[1] * width,
               *right = (const char *)b->data + walk->at[2] * width;
    float *out = (float *)result->data + walk->at[0];
    int64_t length = walk->length;
    switch (function) {
    case FN_ADD: EACH_FLOAT(+);
    case FN_SUB: EACH_FLOAT(-);
    case FN_MUL: EACH_FLOAT(*);
    case FN_DIV: EACH_FLOAT(/);
    default: return false;
    }
}

/* Scaling and shifting f32 weights is most of all the work, so it skips the detour through doubles. With constant
 * strides the loops are vectorised. */
static bool combine_floats(Function function, const Tensor *a, const Tensor *b, Tensor *result, const Walk *walk)
{
    if (walk->step[1] == 1 && walk->step[2] == 0)
        return combine_strided(function, a, b, result, walk, 1, 0);
    if (walk->step[1] == 1 && walk->step[2] == 1)
        return combine_strided(function, a, b, result, walk, 1, 1);
    return combine_strided(function, a, b, result, walk, walk->step[1], walk->step[2]);
}

static bool combine_chunk(Function function, const Tensor *a, const Tensor *b, Tensor *result, const int64_t *at,
                          const int64_t *step, size_t count)
{
    assert(count <= CHUNK);
    if (a->dtype == DTYPE_STRING) {
        for (int64_t i = 0; i < (int64_t)count && function == FN_EQUAL; i++)
            tensor_set_int(result, (size_t)(at[0] + i),
                           str_equal(tensor_string(a, (size_t)(at[1] + i * step[1])),
                                     tensor_string(b, (size_t)(at[2] + i * step[2]))));
        return function == FN_EQUAL;
    }
    if (dtype_is_exact(a->dtype) && function != FN_POW) {
        int64_t left[CHUNK], right[CHUNK];
        elements_load_ints(a, at[1], step[1], count, left);
        elements_load_ints(b, at[2], step[2], count, right);
        bool defined = eval_combine_ints(function, a->dtype, left, right, count);
        elements_store_ints(result, at[0], count, left);
        return defined;
    }
    double left[CHUNK], right[CHUNK];
    return elements_load_reals(a, at[1], step[1], count, left) &&
           elements_load_reals(b, at[2], step[2], count, right) && eval_combine_reals(function, left, right, count) &&
           (!dtype_is_exact(a->dtype) || all_whole(left, count)) && elements_store_reals(result, at[0], count, left);
}

bool eval_combine(Function function, const Tensor *a, const Tensor *b, Tensor *result)
{
    Walk walk;
    if ((a->dtype != b->dtype && (function != FN_POW || a->dtype == DTYPE_STRING)) ||
        !walk_broadcast(&walk, 3, (const Tensor *[]){result, a, b}))
        return false;
    while (walk_next(&walk)) {
        if (result->dtype == DTYPE_F32 && combine_floats(function, a, b, result, &walk))
            continue;
        for (int64_t done = 0; done < walk.length; done += CHUNK) {
            int64_t at[] = {walk.at[0] + done, walk.at[1] + done * walk.step[1], walk.at[2] + done * walk.step[2]};
            if (!combine_chunk(function, a, b, result, at, walk.step, (size_t)MIN(walk.length - done, CHUNK)))
                return false;
        }
    }
    return true;
}

/* result = function(result, number), for a float dtype. */
static bool combine_with(Function function, double number, Tensor *result)
{
    double storage;
    Tensor scalar = {result->dtype, .count = 1, .size = sizeof storage, .data = &storage};
    return dtype_is_float(result->dtype) && elements_store_reals(&scalar, 0, 1, &number) &&
           eval_combine(function, result, &scalar, result);
}

static Function function_of(OpContext *ctx)
{
    if (ctx->variant == FN_MEAN)
        return FN_ADD;
    if (ctx->variant == FN_MOD && ctx_flag(ctx, "fmod", 0))
        return FN_FMOD;
    if (ctx->variant == FN_SHIFT_LEFT && ctx_choice(ctx, "direction", CHOICES("LEFT", "RIGHT")))
        return FN_SHIFT_RIGHT;
    return (Function)ctx->variant;
}

/* Before version 7, the second input lines up with the first from some axis on, and not always from the right. */
static Tensor *aligned_second(OpContext *ctx)
{
    const Tensor *a = ctx->tensors[0];
    Tensor *b = arena_copy(ctx->scratch, ctx->tensors[1], 1, sizeof *b);
    int64_t from_right = (int64_t)a->rank - b->rank;
    int64_t usual = from_right;
    if (ctx->variant == FN_PRELU && b->rank == 1 && a->rank > 1) /* a slope for each channel */
        usual = 1;
    int64_t axis = ctx_int(ctx, "axis", usual);
    if (!ctx_require(ctx, axis >= 0 && axis <= from_right))
        return b;
    int64_t *dims = arena_new(ctx->scratch, int64_t, a->rank);
    for (int64_t i = 0; i < a->rank; i++)
        dims[i] = 1;
    for (int64_t i = 0; i < b->rank; i++)
        dims[axis + i] = b->dims[i];
    b->rank = a->rank;
    b->dims = dims;
    return b;
}

bool eval_binary(OpContext *ctx)
{
    Function function = function_of(ctx);
    Tensor *result = ctx->results[0];
    if (ctx->input_count == 1)
        return eval_expand(ctx);
    if (!ctx->tensors[1])
        return false;
    const Tensor *second = ctx->tensors[1];
    if (ctx->version < 7)
        second = aligned_second(ctx);
    bool done = eval_combine(function, ctx->tensors[0], second, result);
    for (uint32_t i = 2; i < ctx->input_count && done; i++)
        done = eval_combine(function, result, ctx->tensors[i], result);
    return done && (ctx->variant != FN_MEAN || combine_with(FN_DIV, ctx->input_count, result));
}

/* An omitted bound is the largest finite number to some runtimes, and none at all to others. */
static bool is_unbounded(const Tensor *x, double infinity)
{
    for (size_t i = 0; dtype_is_float(x->dtype) && i < x->count; i++)
        if (tensor_float(x, i) == infinity)
            return true;
    return false;
}

static bool clip_side(OpContext *ctx, Function function, const char *name, const Tensor *bound, double infinity)
{
    Tensor *result = ctx->results[0];
    if (bound)
        return bound->count == 1 && dtype_is_numeric(bound->dtype) && !isnan(tensor_float(bound, 0)) &&
               eval_combine(function, result, bound, result);
    if (ctx_attr(ctx, name).kind == VAL_NONE)
        return !is_unbounded(result, infinity);
    return combine_with(function, ctx_real(ctx, name, 0), result);
}

bool eval_clip(OpContext *ctx)
{
    return eval_expand(ctx) && clip_side(ctx, FN_MAX, "min", ctx->tensors[1], -INFINITY) &&
           clip_side(ctx, FN_MIN, "max", ctx->tensors[2], INFINITY);
}

bool eval_where(OpContext *ctx)
{
    Tensor *const *in = ctx->tensors, *result = ctx->results[0];
    Walk walk;
    if (in[0]->dtype != DTYPE_BOOL || !elements_width(result) ||
        !walk_broadcast(&walk, 4, (const Tensor *[]){result, in[0], in[1], in[2]}))
        return false;
    const uint8_t *conditions = in[0]->data;
    while (walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            int side = conditions[walk.at[1] + i * walk.step[1]] ? 1 : 2;
            elements_copy(result, walk.at[0] + i, in[side], walk.at[side + 1] + i * walk.step[side + 1], 1);
        }
    }
    return true;
}
