/* Operators that sample an image at other places. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/shape/geometry.h"

typedef enum Mode { NEAREST, LINEAR, CUBIC } Mode; /* each is also how far its weights reach */

static double weight_at(Mode mode, double distance, double a)
{
    double x = fabs(distance);
    if (mode == LINEAR)
        return fmax(1 - x, 0);
    assert(mode == CUBIC);
    if (x <= 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    if (x < 2)
        return ((a * x - 5 * a) * x + 8 * a) * x - 4 * a;
    return 0;
}

/* Resize */

typedef enum Transform { HALF_PIXEL, SYMMETRIC, PYTORCH, ALIGN_CORNERS, ASYMMETRIC, TF_NEAREST, CROP } Transform;
typedef enum Rounding { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL } Rounding;

typedef struct Resize {
    Mode mode;
    Transform transform;
    Rounding rounding;
    bool antialias, excludes_outside;
    double cubic, outside;
} Resize;

/* One axis. `start` and `end` bound the region to crop, as fractions. */
typedef struct Axis {
    double size, length, scale, start, end;
} Axis;

/* Where element `i` of the output lies in the input, with each step rounded to `precision`. */
static double source_of(const Resize *resize, const Axis *axis, double i, DType precision)
{
    double scale = dtype_round(precision, axis->scale), last = axis->size - 1;
    double centre = dtype_round(precision, (i + 0.5) / scale), span = dtype_round(precision, axis->end - axis->start);
    switch (resize->transform) {
    case SYMMETRIC: return axis->size / 2 * (1 - axis->length / (scale * axis->size)) + centre - 0.5;
    case PYTORCH: return axis->length > 1 ? centre - 0.5 : 0;
    case ALIGN_CORNERS: return axis->length > 1 ? i * last / (axis->length - 1) : 0;
    case ASYMMETRIC: return i / scale;
    case TF_NEAREST: return centre;
    case CROP:
        if (axis->length > 1)
            return axis->start * last + i * span * last / (axis->length - 1);
        return axis->start * last + span * last / 2;
    default: return centre - 0.5;
    }
}

static bool is_cropped(const Resize *resize, const Axis *axis, double source)
{
    return resize->transform == CROP && !(source >= 0 && source <= axis->size - 1);
}

static bool is_unchanged(const Axis *axis)
{
    return axis->scale == 1 && axis->start == 0 && axis->end == 1;
}

static int64_t nearest_index(const Resize *resize, const Axis *axis, double i, DType precision)
{
    double x = dtype_round(precision, source_of(resize, axis, i, precision));
    double rounded[] = {
        [PREFER_FLOOR] = ceil(x - 0.5), [PREFER_CEIL] = floor(x + 0.5), [FLOOR] = floor(x), [CEIL] = ceil(x)};
    if (is_cropped(resize, axis, x))
        return -1;
    return (int64_t)fmin(fmax(rounded[resize->rounding], 0), axis->size - 1);
}

/* Runtimes find the places in f32, so the result stands only if the precision does not matter. */
static bool resize_nearest(OpContext *ctx, const Resize *resize, const Axis *axes)
{
    const Tensor *y = ctx->results[0];
    int64_t *maps[MAX_RANK], storage[2] = {0};
    for (uint32_t k = 0; k < y->rank; k++) {
        maps[k] = arena_new(ctx->scratch, int64_t, (size_t)y->dims[k]);
        for (int64_t i = 0; i < y->dims[k]; i++) {
            maps[k][i] = i;
            if (is_unchanged(&axes[k]))
                continue;
            maps[k][i] = nearest_index(resize, &axes[k], (double)i, DTYPE_F64);
            ctx_require(ctx, maps[k][i] == nearest_index(resize, &axes[k], (double)i, DTYPE_F32));
        }
    }
    Tensor fill = {y->dtype, .count = 1, .data = storage};
    return (resize->transform != CROP || elements_store_reals(&fill, 0, 1, &resize->outside)) &&
           eval_remap(ctx, maps, storage);
}

/* What distances are multiplied by: against aliasing, the filter widens as the axis shrinks. */
static double squeeze_of(const Resize *resize, const Axis *axis)
{
    return resize->antialias ? fmin(axis->scale, 1) : 1;
}

/* Fills in the first place of each of the lanes at `to`. */
static void interpolate(const Resize *resize, const Axis *axis, double source, const double *from, double *to,
                        Lanes lanes)
{
    double squeeze = squeeze_of(resize, axis), reach = resize->mode / squeeze, total = 0;
    int64_t size = (int64_t)axis->size, first = (int64_t)floor(source - reach) + 1,
            last = (int64_t)floor(source + reach);
    if (resize->excludes_outside) {
        first = MAX(first, 0);
        last = MIN(last, size - 1);
    }
    for (int64_t j = first; j <= last; j++)
        total += weight_at(resize->mode, ((double)j - source) * squeeze, resize->cubic);
    for (int64_t j = first; j <= last; j++) {
        double weight = weight_at(resize->mode, ((double)j - source) * squeeze, resize->cubic) / total;
        const double *row = from + MIN(MAX(j, 0), size - 1) * lanes.inner;
        for (int64_t outer = 0; outer < lanes.outer; outer++)
            for (int64_t inner = 0; inner < lanes.inner; inner++)
                to[outer * lanes.length * lanes.inner + inner] += weight * row[outer * size * lanes.inner + inner];
    }
}

static void fill_place(double *to, Lanes lanes, double number)
{
    for (int64_t lane = 0; lane < lanes.outer * lanes.inner; lane++)
        to[lane_start(lanes, lane)] = number;
}

/* One axis after the other. */
static bool resize_smoothly(OpContext *ctx, const Resize *resize, const Axis *axes)
{
    const Tensor *x = ctx->tensors[0], *y = ctx->results[0];
    double *reals = eval_reals(ctx, 0);
    ctx_require(ctx, eval_all_finite(ctx));
    for (int32_t k = 0; k < (int32_t)x->rank; k++) {
        Lanes lanes = {eval_lanes(y, k, k).outer, y->dims[k], eval_lanes(x, k, k + 1).inner};
        double count = (double)lanes.outer * (double)lanes.length * (double)lanes.inner;
        if (is_unchanged(&axes[k]))
            continue;
        if (!eval_afford(ctx, count * 16 / squeeze_of(resize, &axes[k])))
            return false;
        double *next = eval_zeros(ctx, (int64_t)count);
        for (int64_t i = 0; i < lanes.length; i++) {
            double source = source_of(resize, &axes[k], (double)i, DTYPE_F64);
            bool cropped = is_cropped(resize, &axes[k], source);
            ctx_require(ctx, cropped == (nearest_index(resize, &axes[k], (double)i, DTYPE_F32) < 0));
            if (cropped)
                fill_place(next + i * lanes.inner, lanes, resize->outside);
            else
                interpolate(resize, &axes[k], source, reals, next + i * lanes.inner, lanes);
        }
        reals = next;
    }
    return dtype_is_float(x->dtype) && isfinite(resize->outside) && eval_store(ctx, 0, reals);
}

static Resize resize_of(OpContext *ctx)
{
    Resize resize = {(Mode)ctx_choice(ctx, "mode", CHOICES("nearest", "linear", "cubic")),
                     ASYMMETRIC,
                     FLOOR,
                     ctx_flag(ctx, "antialias", 0),
                     ctx_flag(ctx, "exclude_outside", 0),
                     ctx_real(ctx, "cubic_coeff_a", -0.75),
                     ctx_real(ctx, "extrapolation_value", 0)};
    if (ctx->version >= 11) {
        resize.rounding = (Rounding)ctx_choice(ctx, "nearest_mode",
                                               CHOICES("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"));
        resize.transform =
            (Transform)ctx_choice(ctx, "coordinate_transformation_mode",
                                  CHOICES("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                          "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"));
    }
    return resize;
}

/* Whether runtimes and all versions of the specification place the elements of this axis alike. */
static bool is_agreed(const OpContext *ctx, const Resize *resize, const Axis *axis)
{
    bool whole = fabs(axis->size * axis->scale - axis->length) < 1e-6;
    if (axis->length == axis->size && !is_unchanged(axis) && (resize->transform != CROP || axis->scale == 1))
        return false;
    if (resize->transform == SYMMETRIC && resize->mode == NEAREST && (float)axis->scale * axis->size != axis->length)
        return false; /* the offset that centres the result is then a matter of rounding */
    return (whole || resize->transform != ALIGN_CORNERS) &&
           (ctx->version >= 11 || axis->scale >= 1 || resize->mode != NEAREST) &&
           (axis->scale != 1 || resize->transform != TF_NEAREST || resize->rounding == FLOOR ||
            resize->rounding == PREFER_FLOOR);
}

bool eval_resize(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Resize resize = resize_of(ctx);
    Scaling scalings[MAX_RANK];
    Axis axes[MAX_RANK] = {0};
    int64_t count = geometry_resized_axes(ctx);
    const double *region = resize.transform == CROP ? eval_reals(ctx, 1) : NULL;
    if (!x->count || !geometry_resize(ctx, scalings) || (resize.mode == NEAREST && resize.antialias) ||
        (resize.transform == CROP && (!region || ctx->tensors[1]->count != (size_t)(2 * count))))
        return false;
    for (uint32_t k = 0; k < x->rank; k++) {
        int32_t place = scalings[k].place;
        axes[k] = (Axis){(double)x->dims[k], (double)scalings[k].length, scalings[k].scale, 0, 1};
        if (region && place >= 0) {
            axes[k].start = region[place];
            axes[k].end = region[count + place];
        }
        ctx_require(ctx, is_agreed(ctx, &resize, &axes[k]));
    }
    if (ctx->failed)
        return false;
    if (resize.mode == NEAREST)
        return resize_nearest(ctx, &resize, axes);
    return resize_smoothly(ctx, &resize, axes);
}

/* Grids */

typedef enum Border { ZEROS, REPEAT, REFLECT } Border;

typedef struct Sampler {
    Mode mode;
    Border border;
    bool aligned;
} Sampler;

/* The elements of one axis that a sample is made of. An index of -1 reads 0. */
typedef struct Taps {
    int64_t indices[4];
    double weights[4];
} Taps;

/* The mirrors stand at the centres of the outer elements if `aligned`, and else at their edges. */
static int64_t reflect(int64_t index, int64_t size, bool aligned)
{
    int64_t period = 2 * (size - aligned), phase = (index % period + period) % period;
    if (phase < size)
        return phase;
    return period - phase - !aligned;
}

static int64_t source_index(const Sampler *sampler, int64_t index, int64_t size)
{
    assert(size > 0); /* the kernel has refused an empty image */
    if (index >= 0 && index < size)
        return index;
    if (sampler->border == ZEROS)
        return -1;
    if (sampler->border == REPEAT || size == 1)
        return MIN(MAX(index, 0), size - 1);
    return reflect(index, size, sampler->aligned);
}

/* Where a coordinate between -1 and 1 lies among the elements. */
static double unnormalize(double coordinate, int64_t size, bool aligned)
{
    if (aligned)
        return (coordinate + 1) / 2 * (double)(size - 1);
    return ((coordinate + 1) * (double)size - 1) / 2;
}

static bool find_taps(const Sampler *sampler, double coordinate, int64_t size, Taps *taps)
{
    double x = unnormalize(coordinate, size, sampler->aligned);
    /* Runtimes differ on whether a cubic sample is moved inside before its neighbours are found. */
    if (!(fabs(x) < 0x1p24) || (sampler->mode == CUBIC && sampler->border == REPEAT && fabs(coordinate) > 1))
        return false;
    if (sampler->mode == NEAREST) {
        taps->indices[0] = source_index(sampler, (int64_t)nearbyintf((float)x), size);
        taps->weights[0] = 1;
        return true;
    }
    double first = floor(x) + 1 - sampler->mode;
    for (int i = 0; i < 2 * (int)sampler->mode; i++) {
        taps->indices[i] = source_index(sampler, (int64_t)first + i, size);
        taps->weights[i] = weight_at(sampler->mode, first + i - x, -0.75);
    }
    return true;
}

static double sample(const double *plane, const int64_t *sizes, const Taps *taps, int32_t rank, int width)
{
    double sum = 0;
    int64_t stride = 1;
    for (int32_t i = 1; i < rank; i++)
        stride *= sizes[i];
    for (int i = 0; i < width; i++) {
        const double *part = plane + MAX(taps->indices[i], 0) * stride;
        if (taps->indices[i] >= 0)
            sum += taps->weights[i] * (rank == 1 ? *part : sample(part, sizes + 1, taps + 1, rank - 1, width));
    }
    return sum;
}

bool eval_grid_sample(OpContext *ctx)
{
    static const Mode modes[] = {LINEAR, LINEAR, NEAREST, CUBIC, CUBIC};
    const Tensor *x = ctx->tensors[0];
    Sampler sampler = {modes[ctx_choice(ctx, "mode", CHOICES("linear", "bilinear", "nearest", "cubic", "bicubic"))],
                       (Border)ctx_choice(ctx, "padding_mode", CHOICES("zeros", "border", "reflection")),
                       ctx_flag(ctx, "align_corners", 0)};
    int32_t rank = (int32_t)x->rank - 2, width = MAX(2 * (int)sampler.mode, 1);
    Lanes from = eval_lanes(x, 1, 2), to = eval_lanes(ctx->results[0], 1, 2);
    if (!x->count || !dtype_is_float(x->dtype) || !eval_afford(ctx, (double)ctx->results[0]->count * pow(width, rank)))
        return false;
    double *image = eval_reals(ctx, 0), *grid = eval_reals(ctx, 1),
           *results = eval_zeros(ctx, (int64_t)ctx->results[0]->count);
    for (int64_t point = 0; point < to.outer * to.inner; point++) {
        Taps taps[MAX_RANK] = {0};
        for (int32_t k = 0; k < rank; k++)
            if (!find_taps(&sampler, grid[point * rank + rank - 1 - k], x->dims[k + 2], &taps[k]))
                return false;
        for (int64_t c = 0; c < to.length; c++)
            results[lane_start(to, point) + c * to.inner] =
                sample(image + (point / to.inner * to.length + c) * from.inner, x->dims + 2, taps, rank, width);
    }
    return eval_store(ctx, 0, results);
}

bool eval_affine_grid(OpContext *ctx)
{
    const Tensor *y = ctx->results[0];
    int64_t rank = y->rank - 2;
    bool aligned = ctx_flag(ctx, "align_corners", 0);
    double *theta = eval_reals(ctx, 0), *results = eval_zeros(ctx, (int64_t)y->count);
    for (int64_t point = 0; point * rank < (int64_t)y->count; point++) {
        double base[4] = {1, 1, 1, 1};
        int64_t rest = point;
        for (int64_t k = 0; k < rank; rest /= y->dims[rank - k++]) {
            double size = (double)y->dims[rank - k], i = (double)(rest % y->dims[rank - k]);
            ctx_require(ctx, !aligned || size > 1);
            base[k] = aligned ? 2 * i / (size - 1) - 1 : (2 * i + 1) / size - 1;
        }
        for (int64_t k = 0; k < rank; k++)
            results[point * rank + k] = eval_dot(theta + (rest * rank + k) * (rank + 1), base, rank + 1);
    }
    return eval_store(ctx, 0, results);
}
