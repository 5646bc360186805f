/* Forward Fourier transforms, by their definition, and their windows. */
#include <math.h>

#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/shape/geometry.h"

/* Complex or real numbers that lie `step` doubles apart. */
typedef struct Signal {
    double *at;
    int64_t count, step, parts;
} Signal;

/* The `length` roots of unity, as cosine and sine. */
static double *roots_of_unity(OpContext *ctx, int64_t length)
{
    double *roots = eval_zeros(ctx, 2 * length);
    for (int64_t i = 0; i < length; i++) {
        double angle = -2 * M_PI * (double)i / (double)length;
        if (4 * i != length && 4 * i != 3 * length) /* else exactly 0 */
            roots[2 * i] = cos(angle);
        if (2 * i != length)
            roots[2 * i + 1] = sin(angle);
    }
    return roots;
}

/* `window` has a weight for each element of the input, or is NULL. */
static void transform(Signal from, Signal to, const double *window, const double *roots, int64_t length)
{
    for (int64_t k = 0; k < to.count; k++) {
        double real = 0, imaginary = 0;
        assert(from.count <= length);
        for (int64_t n = 0, turn = 0; n < from.count; n++, turn = (turn + k) % length) {
            double weight = window ? window[n] : 1;
            double a = weight * from.at[n * from.step], b = from.parts == 2 ? weight * from.at[n * from.step + 1] : 0;
            real += a * roots[2 * turn] - b * roots[2 * turn + 1];
            imaginary += a * roots[2 * turn + 1] + b * roots[2 * turn];
        }
        to.at[k * to.step] = real;
        to.at[k * to.step + 1] = imaginary;
    }
}

bool eval_dft(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *y = ctx->results[0];
    int32_t axis;
    Dim length;
    int64_t parts = x->dims[x->rank - 1];
    if (ctx_flag(ctx, "inverse", 0) || !geometry_dft(ctx, &axis, &length) || length < 1 || !x->count ||
        !eval_all_finite(ctx) || parts > (ctx_flag(ctx, "onesided", 0) ? 1 : 2) ||
        !eval_afford(ctx, 8 * (double)y->count * (double)length))
        return false;
    Lanes from = eval_lanes(x, axis, axis + 1), to = eval_lanes(y, axis, axis + 1);
    double *reals = eval_reals(ctx, 0), *results = eval_zeros(ctx, (int64_t)y->count);
    const double *roots = roots_of_unity(ctx, length);
    for (int64_t lane = 0; lane < from.outer * from.inner / parts; lane++)
        transform((Signal){reals + lane_start(from, lane * parts), MIN(from.length, length), from.inner, parts},
                  (Signal){results + lane_start(to, lane * 2), to.length, to.inner, 2}, NULL, roots, length);
    return eval_store(ctx, 0, results);
}

bool eval_stft(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *y = ctx->results[0];
    int64_t hop = ctx_scalar(ctx, 1, 0), length = ctx_scalar(ctx, 3, ctx_dim(ctx, 2, 0)), parts = ctx_dim(ctx, 0, 2);
    if (x->rank != 3 || !eval_all_finite(ctx) || hop < 1 || length < 1 || length > x->dims[1] ||
        (parts != 1 && (parts != 2 || ctx_flag(ctx, "onesided", 1))) ||
        !eval_afford(ctx, 8 * (double)y->count * (double)length))
        return false;
    double *reals = eval_reals(ctx, 0), *results = eval_zeros(ctx, (int64_t)y->count);
    const double *weights = eval_reals_or(ctx, 2, length, 1), *roots = roots_of_unity(ctx, length);
    for (int64_t frame = 0; frame < y->dims[0] * y->dims[1]; frame++)
        transform((Signal){reals + (frame / y->dims[1] * x->dims[1] + frame % y->dims[1] * hop) * parts, length, parts,
                           parts},
                  (Signal){results + frame * y->dims[2] * 2, y->dims[2], 2, 2}, weights, roots, length);
    return eval_store(ctx, 0, results);
}

bool eval_taper(OpContext *ctx)
{
    double terms[][3] = {
        [TAPER_HANN] = {0.5, 0.5}, [TAPER_HAMMING] = {25.0 / 46, 21.0 / 46}, [TAPER_BLACKMAN] = {0.42, 0.5, 0.08}};
    if (ctx->version >= 29) {
        terms[TAPER_HAMMING][0] = ctx_real(ctx, "alpha", 0.54F);
        terms[TAPER_HAMMING][1] = ctx_real(ctx, "beta", 0.46F);
    }
    int64_t count = (int64_t)ctx->results[0]->count, period = count - !ctx_flag(ctx, "periodic", 1);
    double *results = eval_zeros(ctx, count), *a = terms[ctx->variant];
    for (int64_t i = 0; period && i < count; i++) {
        double angle = 2 * M_PI * (double)i / (double)period;
        results[i] = a[0] - a[1] * cos(angle) + a[2] * cos(2 * angle);
    }
    return period && dtype_is_float(ctx->results[0]->dtype) && eval_store(ctx, 0, results);
}
