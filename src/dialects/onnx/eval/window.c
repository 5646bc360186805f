/* Convolutions and pools, in any number of dimensions. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/quantize.h"
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

enum { IN_PADDING = -1, PAST_PADDING = -2, MAX_TAPS = 1 << 24 };

/* A window over planes of `area` elements. At each of its places, `taps` says which of them lie under it. */
typedef struct Slider {
    Window window;
    int64_t area, places, tap_count, *taps;
} Slider;

/* `work` is how often each tap is used at each place. */
static bool open_slider(OpContext *ctx, Slider *slider, WindowKind kind, const Tensor *image, const int64_t *kernel,
                        double work)
{
    if (!geometry_window(ctx, kind, (int32_t)image->rank - 2, image->dims + 2, kernel, &slider->window))
        return false;
    double area = 1, places = 1, taps = 1;
    for (const WindowAxis *axis = slider->window.axes; axis < slider->window.axes + slider->window.rank; axis++) {
        ctx_require(ctx, axis->size > 0 && axis->places > 0 && axis->kernel > 0 && axis->before >= 0);
        area *= (double)axis->size;
        places *= (double)axis->places;
        taps *= (double)axis->kernel;
    }
    if (!ctx_require(ctx, taps <= MAX_TAPS && area < 0x1p53) || !eval_afford(ctx, fmax(work, 1) * places * taps))
        return false;
    slider->area = (int64_t)area;
    slider->places = (int64_t)places;
    slider->tap_count = (int64_t)taps;
    slider->taps = arena_new(ctx->scratch, int64_t, (size_t)taps);
    return true;
}

static int64_t tap_offset(const WindowAxis *axis, int64_t at, int64_t stride)
{
    if (at >= axis->size + axis->after)
        return PAST_PADDING;
    if (at < 0 || at >= axis->size)
        return IN_PADDING;
    return at * stride;
}

static void slide_to(Slider *slider, int64_t place)
{
    int64_t count = 1, stride = 1, *taps = slider->taps;
    assert(place >= 0 && place < slider->places);
    taps[0] = 0;
    for (int32_t i = slider->window.rank - 1; i >= 0; i--) {
        const WindowAxis *axis = &slider->window.axes[i];
        for (int64_t k = axis->kernel - 1; k >= 0; k--) {
            int64_t at = place % axis->places * axis->stride - axis->before + k * axis->dilation;
            int64_t offset = tap_offset(axis, at, stride);
            for (int64_t j = 0; j < count; j++)
                taps[k * count + j] = offset < 0 || taps[j] < 0 ? MIN(offset, taps[j]) : offset + taps[j];
        }
        place /= axis->places;
        count *= axis->kernel;
        stride *= axis->size;
    }
}

/* Sums that start as the bias of their channel. */
static double *biased_sums(OpContext *ctx, uint32_t bias_input)
{
    Lanes lanes = eval_lanes(ctx->results[0], 1, 2);
    double *sums = eval_zeros(ctx, (int64_t)ctx->results[0]->count),
           *bias = eval_reals_or(ctx, bias_input, lanes.length, 0);
    for (int64_t i = 0; i < (int64_t)ctx->results[0]->count; i++)
        sums[i] = bias[i / lanes.inner % lanes.length];
    return sums;
}

bool eval_conv(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *w = ctx->tensors[shape_second_factor(ctx)];
    int64_t groups = ctx_int(ctx, "group", 1), filters = w->dims[0] / groups, channels = w->dims[1];
    Slider slider;
    if (!open_slider(ctx, &slider, WINDOW_CONV, x, w->dims + 2,
                     (double)x->dims[0] * (double)w->dims[0] * (double)channels))
        return false;
    int64_t depth = channels * slider.tap_count;
    double *image = quantize_factor(ctx, 0, -1), *weights = quantize_factor(ctx, 1, 0), *patch = eval_zeros(ctx, depth);
    double *sums = biased_sums(ctx, ctx->variant == PRODUCT_PLAIN ? 2 : 8);
    for (int64_t place = 0; place < slider.places; place++) {
        slide_to(&slider, place);
        for (int64_t block = 0; block < x->dims[0] * groups; block++) {
            for (int64_t c = 0, i = 0; c < channels; c++)
                for (int64_t t = 0; t < slider.tap_count; t++)
                    patch[i++] = slider.taps[t] < 0 ? 0 : image[(block * channels + c) * slider.area + slider.taps[t]];
            for (int64_t f = 0; f < filters; f++)
                sums[(block * filters + f) * slider.places + place] +=
                    eval_dot(patch, weights + (block % groups * filters + f) * depth, depth);
        }
    }
    return quantize_store_product(ctx, sums, eval_lanes(ctx->results[0], 1, 2));
}

/* Adds `factor` times the values, which lie `step` apart, to the elements of a plane that are under the window. */
static void spread(const Slider *slider, double *plane, double factor, const double *values, int64_t step)
{
    for (int64_t t = 0; t < slider->tap_count; t++)
        if (slider->taps[t] >= 0)
            plane[slider->taps[t]] += factor * values[t * step];
}

bool eval_conv_transpose(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *w = ctx->tensors[1];
    int64_t groups = ctx_int(ctx, "group", 1), channels = w->dims[0] / groups, filters = w->dims[1];
    Slider slider;
    if (!open_slider(ctx, &slider, WINDOW_TRANSPOSED, x, w->dims + 2,
                     (double)x->dims[0] * (double)w->dims[0] * (double)filters))
        return false;
    double *image = eval_reals(ctx, 0), *weights = eval_reals(ctx, 1), *sums = biased_sums(ctx, 2);
    for (int64_t place = 0; place < slider.places; place++) {
        slide_to(&slider, place);
        for (int64_t plane = 0; plane < x->dims[0] * x->dims[1]; plane++)
            for (int64_t f = 0; f < filters; f++)
                spread(&slider, sums + (plane / channels * filters + f) * slider.area,
                       image[plane * slider.places + place],
                       weights + (plane % x->dims[1] * filters + f) * slider.tap_count, 1);
    }
    return eval_store(ctx, 0, sums);
}

bool eval_col2im(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *y = ctx->results[0];
    int64_t planes = y->dims[0] * y->dims[1];
    Slider slider;
    if (!dtype_is_float(x->dtype) || !open_slider(ctx, &slider, WINDOW_CONV, y, eval_ints(ctx, 2), (double)planes) ||
        x->dims[1] != y->dims[1] * slider.tap_count || x->dims[2] != slider.places)
        return false;
    double *columns = eval_reals(ctx, 0), *sums = eval_zeros(ctx, (int64_t)y->count);
    for (int64_t place = 0; place < slider.places; place++) {
        slide_to(&slider, place);
        for (int64_t plane = 0; plane < planes; plane++)
            spread(&slider, sums + plane * slider.area, 1, columns + plane * slider.tap_count * slider.places + place,
                   slider.places);
    }
    return eval_store(ctx, 0, sums);
}

/* The offset of the first largest element under the window; -1 if there is none, or one is NaN. */
static int64_t largest_tap(const Slider *slider, const double *plane)
{
    int64_t best = -1;
    for (const int64_t *tap = slider->taps; tap < slider->taps + slider->tap_count; tap++) {
        if (*tap >= 0 && isnan(plane[*tap]))
            return -1;
        if (*tap >= 0 && (best < 0 || plane[*tap] > plane[best]))
            best = *tap;
    }
    return best;
}

static int64_t column_major(const Window *window, int64_t offset)
{
    int64_t result = 0;
    for (int32_t i = window->rank - 1; i >= 0; offset /= window->axes[i--].size)
        result = result * window->axes[i].size + offset % window->axes[i].size;
    return result;
}

/* The mean for a power of 0, and else the norm. */
static double pooled(OpContext *ctx, const Slider *slider, const double *plane, double power, bool counts_padding)
{
    double sum = 0, count = 0;
    for (const int64_t *tap = slider->taps; tap < slider->taps + slider->tap_count; tap++) {
        /* Runtimes differ on whether what lies past the padding counts as padding. */
        ctx_require(ctx, !counts_padding || *tap != PAST_PADDING);
        count += *tap >= 0 || counts_padding;
        if (*tap >= 0)
            sum += power != 0 ? pow(fabs(plane[*tap]), power) : plane[*tap];
    }
    ctx_require(ctx, count > 0);
    if (power != 0)
        return pow(sum, 1 / power);
    return sum / count;
}

bool eval_pool(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    int64_t planes = x->dims[0] * x->dims[1];
    Slider slider;
    if (!open_slider(ctx, &slider, WINDOW_POOL, x, NULL, (double)planes))
        return false;
    double *image = eval_reals(ctx, 0), *results = eval_zeros(ctx, planes * slider.places);
    double power = ctx->variant == FN_LP ? ctx_real(ctx, "p", 2) : 0;
    ctx_require(ctx, ctx->variant != FN_LP || power > 0);
    bool counts_padding = ctx_flag(ctx, "count_include_pad", 0), by_columns = ctx_flag(ctx, "storage_order", 0);
    for (int64_t place = 0; place < slider.places && !ctx->failed; place++) {
        slide_to(&slider, place);
        for (int64_t i = 0; i < planes; i++) {
            const double *plane = image + i * slider.area;
            int64_t at = i * slider.places + place;
            if (ctx->variant != FN_MAX) {
                results[at] = pooled(ctx, &slider, plane, power, counts_padding);
                continue;
            }
            int64_t best = largest_tap(&slider, plane);
            if (best < 0 || plane[best] == -INFINITY) /* ONNX Runtime starts from the lowest finite number */
                return false;
            results[at] = plane[best];
            if (by_columns)
                best = column_major(&slider.window, best);
            if (ctx->results[1])
                tensor_set_int(ctx->results[1], (size_t)at, i * slider.area + best);
        }
    }
    return eval_store(ctx, 0, results);
}

/* With `output_shape`, versions of the specification differ on which shape the indices count in. */
bool eval_max_unpool(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    const int64_t *indices = eval_ints(ctx, 1);
    if (ctx->tensors[2] || ctx->tensors[1]->count != x->count)
        return false;
    for (size_t i = 0; i < x->count && ctx_require(ctx, (uint64_t)indices[i] < ctx->results[0]->count); i++)
        elements_copy(ctx->results[0], indices[i], x, (int64_t)i, 1);
    return true;
}

bool eval_causal_conv(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *past = ctx->tensors[3];
    int64_t rows = x->dims[0] * x->dims[1], length = x->dims[2], taps = ctx->tensors[1]->dims[2];
    int64_t history = ctx->out[1].dims[2], dilation = ctx_int(ctx, "dilation", 1);
    if (!ctx->results[1] || (past && past->count != ctx->results[1]->count) ||
        !eval_afford(ctx, (double)x->count * (double)taps))
        return false;
    double *image = eval_reals(ctx, 0), *weights = eval_reals(ctx, 1),
           *state = eval_reals_or(ctx, 3, rows * history, 0);
    double *sums = biased_sums(ctx, 2), *joined = eval_zeros(ctx, history + length);
    for (int64_t row = 0; row < rows; row++) {
        memcpy(joined, state + row * history, (size_t)history * sizeof *joined);
        memcpy(joined + history, image + row * length, (size_t)length * sizeof *joined);
        memcpy(state + row * history, joined + length, (size_t)history * sizeof *joined);
        for (int64_t i = 0; i < length; i++)
            for (int64_t t = 0; t < taps; t++)
                sums[row * length + i] += weights[row % x->dims[1] * taps + t] * joined[i + t * dilation];
    }
    if (ctx_choice(ctx, "activation", CHOICES("none", "silu", "swish")))
        eval_map_reals(FN_SWISH, 1, 0, sums, x->count);
    return eval_store(ctx, 0, sums) && eval_store(ctx, 1, state);
}
