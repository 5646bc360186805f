/* Linear quantisation, and packing. */
#include "dialects/onnx/eval/quantize.h"

#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/narrow.h"
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

/* Adds the zero point, rounding and saturating as the dtype asks. */
static bool store_quantized(Tensor *y, size_t index, double number, double zero, bool saturate)
{
    double min, max;
    if (dtype_is_integer(y->dtype)) {
        max = ldexp(1, (int)dtype_bits(y->dtype) - (dtype_class(y->dtype) == CLASS_SIGNED)) - 1;
        min = dtype_class(y->dtype) == CLASS_SIGNED ? -max - 1 : 0;
    } else if (!narrow_integer_range(y->dtype, &min, &max)) {
        return zero == 0 && narrow_is_known(y->dtype) && narrow_store(y, index, number, saturate);
    }
    double code = fmin(fmax(nearbyint(number) + zero, min), max);
    if (isnan(number))
        return false;
    if (dtype_is_integer(y->dtype))
        return elements_store_reals(y, (int64_t)index, 1, &code);
    return narrow_store(y, index, code, true);
}

/* Which scale and zero point each element has: one for all, one for each place on an axis, or one for each block. */
typedef struct Scales {
    Lanes lanes;
    int64_t block, blocks; /* 0 unless there are blocks */
    const double *scales, *zeros;
} Scales;

static Scales scales_of(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *scale = ctx->tensors[1];
    Scales s = {{1, 1, (int64_t)x->count},
                .scales = eval_reals(ctx, 1),
                .zeros = eval_reals_or(ctx, 2, (int64_t)scale->count, 0)};
    if (scale->count == 1)
        return s;
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", 1), (int32_t)x->rank);
    s.lanes = eval_lanes(x, axis, axis + 1);
    s.block = ctx_int(ctx, "block_size", 0);
    if (s.block <= 0) {
        ctx_require(ctx, scale->rank == 1 && scale->dims[0] == s.lanes.length);
        return s;
    }
    s.blocks = (s.lanes.length - 1) / s.block + 1;
    Lanes given = eval_lanes(scale, axis, axis + 1);
    ctx_require(ctx, given.outer == s.lanes.outer && given.length == s.blocks && given.inner == s.lanes.inner);
    return s;
}

static int64_t scale_index(const Scales *s, int64_t index)
{
    int64_t inner = s->lanes.inner, place = index / inner % s->lanes.length;
    if (!s->blocks)
        return place;
    return (index / inner / s->lanes.length * s->blocks + place / s->block) * inner + index % inner;
}

bool eval_quantize(OpContext *ctx)
{
    Scales s = scales_of(ctx);
    Tensor *y = ctx->results[0];
    DType scale_dtype = ctx->tensors[1]->dtype;
    DType precision = ctx_dtype(ctx, "precision", dtype_is_float(scale_dtype) ? scale_dtype : DTYPE_F32);
    bool saturate = ctx_flag(ctx, "saturate", 1);
    const double *x = eval_reals(ctx, 0);
    for (size_t i = 0; i < y->count && !ctx->failed; i++) {
        int64_t at = scale_index(&s, (int64_t)i);
        double quotient = dtype_round(precision, dtype_round(precision, x[i]) / dtype_round(precision, s.scales[at]));
        /* ONNX Runtime divides 16-bit floats in f32, which may land on the other side of a tie. */
        bool agreed = dtype_bits(precision) > 16 || nearbyint(quotient) == nearbyintf((float)(x[i] / s.scales[at]));
        ctx_require(ctx, agreed && store_quantized(y, i, quotient, s.zeros[at], saturate));
    }
    return true;
}

bool eval_dequantize(OpContext *ctx)
{
    Scales s = scales_of(ctx);
    double *x = eval_reals(ctx, 0);
    for (size_t i = 0; i < ctx->results[0]->count && !ctx->failed; i++) {
        int64_t at = scale_index(&s, (int64_t)i);
        x[i] = (x[i] - s.zeros[at]) * s.scales[at];
    }
    return eval_store(ctx, 0, x);
}

bool eval_dynamic_quantize(OpContext *ctx)
{
    size_t count = ctx->tensors[0]->count;
    const double *x = eval_reals(ctx, 0);
    float min = 0, max = 0;
    for (size_t i = 0; i < count; i++) {
        min = fminf(min, (float)x[i]);
        max = fmaxf(max, (float)x[i]);
    }
    float scale = (max - min) / 255;
    if (ctx->tensors[0]->dtype != DTYPE_F32 || !isnormal(scale))
        return false;
    double zero = fmin(nearbyintf(-min / scale), 255);
    for (size_t i = 0; i < count; i++)
        ctx_require(ctx, store_quantized(ctx->results[0], i, (float)x[i] / scale, zero, true));
    return eval_store(ctx, 1, &(double){scale}) && eval_store(ctx, 2, &zero);
}

double *quantize_factor(OpContext *ctx, uint32_t which, int32_t axis)
{
    uint32_t input = which ? shape_second_factor(ctx) : 0;
    const Tensor *x = ctx->tensors[input];
    double *reals = eval_reals(ctx, input);
    if (ctx->variant == PRODUCT_PLAIN || !x->count)
        return reals;
    Lanes lanes = eval_lanes(x, axis, axis + 1);
    const double *zeros = eval_reals_or(ctx, input + 2, lanes.length, 0);
    ctx_require(ctx, x->dtype == DTYPE_I8 || x->dtype == DTYPE_U8);
    for (int64_t i = 0; i < (int64_t)x->count; i++)
        reals[i] -= zeros[i / lanes.inner % lanes.length];
    return reals;
}

bool quantize_store_product(OpContext *ctx, double *sums, Lanes lanes)
{
    if (ctx->variant != PRODUCT_QUANTIZED)
        return eval_store(ctx, 0, sums);
    const double *scales = eval_reals_or(ctx, 4, lanes.length, 1), zero = *eval_reals_or(ctx, 7, 1, 0);
    float first = (float)*eval_reals_or(ctx, 1, 1, 1), last = (float)*eval_reals_or(ctx, 6, 1, 1);
    for (int64_t i = 0; i < (int64_t)ctx->results[0]->count && !ctx->failed; i++) {
        float factor = first * (float)scales[i / lanes.inner % lanes.length] / last;
        ctx_require(ctx, store_quantized(ctx->results[0], (size_t)i, (float)sums[i] * factor, zero, true));
    }
    return true;
}

/* Packing */

/* `words` starts at the lane, whose elements lie `step` apart. */
static void write_code(int64_t *words, int64_t step, int64_t word_bits, int64_t first, int64_t width, int64_t code)
{
    for (int64_t bit = 0; bit < width; bit++)
        words[(first + bit) / word_bits * step] |= (code >> bit & 1) << (first + bit) % word_bits;
}

static int64_t read_code(const int64_t *words, int64_t step, int64_t word_bits, int64_t first, int64_t width)
{
    int64_t code = 0;
    for (int64_t bit = 0; bit < width; bit++)
        code |= (words[(first + bit) / word_bits * step] >> (first + bit) % word_bits & 1) << bit;
    return code;
}

/* The variant says whether it unpacks. */
bool eval_pack(OpContext *ctx)
{
    Packing p;
    Tensor *y = ctx->results[0];
    const Tensor *plain = ctx->tensors[0], *packed = y;
    if (ctx->variant) {
        plain = y;
        packed = ctx->tensors[0];
    }
    if (!geometry_packing(ctx, &p) || plain->dtype != DTYPE_U8 ||
        (packed->dtype != DTYPE_U8 && packed->dtype != DTYPE_U32))
        return false;
    Lanes digits = eval_lanes(plain, p.axis, p.axis + 1), words = eval_lanes(packed, p.axis, p.axis + 1);
    int64_t *in = eval_ints(ctx, 0), *out = arena_new(ctx->scratch, int64_t, y->count), step = digits.inner;
    for (int64_t lane = 0; lane < digits.outer * step; lane++) {
        for (int64_t first = 0; first < digits.length; first += p.group) {
            int64_t count = MIN(p.group, digits.length - first), at = lane_start(digits, lane) + first * step;
            int64_t bit = first / p.group * p.width, code = 0;
            if (ctx->variant) {
                code = read_code(in + lane_start(words, lane), step, dtype_bits(packed->dtype), bit, p.width);
                for (int64_t i = 0; i < count; i++, code /= p.radix)
                    out[at + i * step] = code % p.radix;
                ctx_require(ctx, code == 0 || count < p.group);
                continue;
            }
            for (int64_t i = count - 1; i >= 0 && ctx_require(ctx, in[at + i * step] < p.radix); i--)
                code = code * p.radix + in[at + i * step];
            write_code(out + lane_start(words, lane), step, dtype_bits(packed->dtype), bit, p.width, code);
        }
    }
    elements_store_ints(y, 0, y->count, out);
    return true;
}
