/* Softmax, normalisations and losses. */
#include <math.h>

#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/walk.h"

void eval_softmax_lane(Function function, DType dtype, double *lane, int64_t length, int64_t step)
{
    int64_t best = 0;
    for (int64_t i = 1; i < length; i++)
        if (lane[i * step] > lane[best * step])
            best = i;
    if (function == FN_HARDMAX) {
        for (int64_t i = 0; i < length; i++)
            lane[i * step] = i == best;
        return;
    }
    /* The largest term is 1, and is kept apart so that the logarithm does not lose the others. */
    double largest = lane[best * step], others = isfinite(largest) ? 0 : NAN;
    for (int64_t i = 0; i < length; i++) {
        double shifted = lane[i * step] - largest, term = dtype_round(dtype, exp(dtype_round(dtype, shifted)));
        if (i != best)
            others += term;
        lane[i * step] = function == FN_SOFTMAX ? term : shifted;
    }
    if (function == FN_SOFTMAX) {
        double total = dtype_round(dtype, 1 + others);
        for (int64_t i = 0; i < length; i++)
            lane[i * step] /= total;
    } else {
        double log_total = log1p(others);
        for (int64_t i = 0; i < length; i++)
            lane[i * step] -= log_total;
    }
}

static void softmax(Function function, DType dtype, double *reals, Lanes lanes)
{
    for (int64_t lane = 0; lanes.length && lane < lanes.outer * lanes.inner; lane++)
        eval_softmax_lane(function, dtype, reals + lane_start(lanes, lane), lanes.length, lanes.inner);
}

bool eval_softmax(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    int32_t rank = (int32_t)x->rank, axis, end = rank;
    if (ctx->version < 13) { /* over all axes from `axis` on */
        axis = ctx_axis(ctx, ctx_int(ctx, "axis", 1), rank);
    } else {
        axis = ctx_axis(ctx, ctx_int(ctx, "axis", -1), rank);
        end = axis + 1;
    }
    double *reals = eval_reals(ctx, 0);
    for (size_t i = 0; i < x->count; i++) /* runtimes differ on NaN and on infinity, unless it is negative */
        ctx_require(ctx, reals[i] < INFINITY);
    softmax((Function)ctx->variant, x->dtype, reals, eval_lanes(x, axis, end));
    return eval_store(ctx, 0, reals);
}

Moments eval_standardize(double *row, int64_t length, bool centres, double epsilon)
{
    double mean = 0;
    for (int64_t i = 0; centres && i < length; i++)
        mean += row[i];
    mean /= (double)length;
    for (int64_t i = 0; i < length; i++)
        row[i] -= mean;
    double factor = 1 / sqrt(eval_dot(row, row, length) / (double)length + epsilon);
    for (int64_t i = 0; i < length; i++)
        row[i] *= factor;
    return (Moments){mean, factor};
}

/* Combines reals that have the shape of the first input with another input, if that is given. */
static bool combine_input(OpContext *ctx, Function function, double *reals, uint32_t input)
{
    if (!ctx->tensors[input])
        return true;
    const Tensor *x = ctx->tensors[0], *other = ctx->tensors[input];
    Tensor all = {DTYPE_F64, x->rank, x->dims, x->count, .data = reals};
    return eval_combine(function, &all,
                        &(Tensor){DTYPE_F64, other->rank, other->dims, other->count, .data = eval_reals(ctx, input)},
                        &all);
}

/* The variant says whether the mean is taken off. */
bool eval_layer_norm(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Lanes rows = eval_lanes(x, ctx_axis(ctx, ctx_int(ctx, "axis", -1), (int32_t)x->rank), (int32_t)x->rank);
    double *reals = eval_reals(ctx, 0), *means = eval_zeros(ctx, rows.outer), *factors = eval_zeros(ctx, rows.outer);
    double epsilon = ctx_real(ctx, "epsilon", 1e-5F);
    for (int64_t i = 0; i < rows.outer && ctx_require(ctx, rows.length); i++) {
        Moments moments = eval_standardize(reals + i * rows.length, rows.length, ctx->variant == FN_MEAN, epsilon);
        means[i] = moments.mean;
        factors[i] = moments.inverse_deviation;
    }
    if (ctx->variant == FN_MEAN)
        eval_store(ctx, 1, means);
    return combine_input(ctx, FN_MUL, reals, 1) && combine_input(ctx, FN_ADD, reals, 2) && eval_store(ctx, 0, reals) &&
           eval_store(ctx, 1 + (ctx->variant == FN_MEAN), factors);
}

static bool scale_channels(OpContext *ctx, double *reals, Lanes lanes)
{
    const double *scales = eval_reals_or(ctx, 1, lanes.length, 1), *biases = eval_reals_or(ctx, 2, lanes.length, 0);
    for (int64_t i = 0; i < (int64_t)ctx->results[0]->count; i++)
        reals[i] = reals[i] * scales[i / lanes.inner % lanes.length] + biases[i / lanes.inner % lanes.length];
    return eval_store(ctx, 0, reals);
}

bool eval_batch_norm(OpContext *ctx)
{
    if (ctx->output_count > 1 || ctx_flag(ctx, "training_mode", 0) || !ctx_flag(ctx, "spatial", 1) ||
        !ctx_flag(ctx, "is_test", ctx->version >= 7))
        return false;
    Lanes lanes = eval_lanes(ctx->tensors[0], 1, 2);
    double *reals = eval_reals(ctx, 0), epsilon = ctx_real(ctx, "epsilon", 1e-5F);
    const double *means = eval_reals_or(ctx, 3, lanes.length, 0), *variances = eval_reals_or(ctx, 4, lanes.length, 0);
    for (int64_t i = 0; i < (int64_t)ctx->results[0]->count; i++)
        reals[i] = (reals[i] - means[i / lanes.inner % lanes.length]) /
                   sqrt(variances[i / lanes.inner % lanes.length] + epsilon);
    return scale_channels(ctx, reals, lanes);
}

/* InstanceNormalization has a group for each channel. */
bool eval_group_norm(OpContext *ctx)
{
    Lanes lanes = eval_lanes(ctx->tensors[0], 1, 2);
    int64_t groups = ctx_int(ctx, "num_groups", lanes.length);
    if (ctx->tensors[0]->rank < 2 || groups < 1 || lanes.length % groups || !eval_all_finite(ctx))
        return false;
    int64_t length = lanes.length / groups * lanes.inner;
    double *reals = eval_reals(ctx, 0), epsilon = ctx_real(ctx, "epsilon", 1e-5F);
    for (int64_t i = 0; i < lanes.outer * groups; i++)
        eval_standardize(reals + i * length, length, true, epsilon);
    if (ctx->version < 21) /* a scale and a bias for each group */
        lanes = (Lanes){lanes.outer, groups, length};
    return scale_channels(ctx, reals, lanes);
}

bool eval_mean_variance_norm(OpContext *ctx)
{
    static const Dim USUAL_AXES[] = {0, 2, 3};
    const Tensor *x = ctx->tensors[0];
    Ints axes = ctx_attr_ints(ctx, "axes");
    if (!axes.given)
        axes = (Ints){COUNT_OF(USUAL_AXES), true, USUAL_AXES};
    uint32_t mask = axes.count ? ctx_axes(ctx, axes, (int32_t)x->rank) : UINT32_MAX;
    double *reals = eval_reals(ctx, 0), *means = eval_zeros(ctx, (int64_t)x->count);
    double *variances = eval_zeros(ctx, (int64_t)x->count), each = 1, epsilon = ctx_real(ctx, "epsilon", 1e-9F);
    for (uint32_t i = 0; i < x->rank; i++)
        if (mask >> i & 1)
            each *= (double)x->dims[i];
    for (int pass = 0; pass < 3; pass++) {
        Walk walk;
        for (walk_reduction(&walk, x, mask); walk_next(&walk);) {
            for (int64_t i = 0; i < walk.length; i++) {
                int64_t at = walk.at[0] + i, total = walk.at[1] + i * walk.step[1];
                double centred = reals[at] - means[total];
                double noise = 1e-14 * means[total] * means[total];
                if (pass == 0)
                    means[total] += reals[at] / each;
                else if (pass == 1)
                    variances[total] += centred * centred / each;
                else if (ctx_require(ctx, variances[total] > noise)) /* ONNX Runtime leaves out epsilon */
                    reals[at] = centred / (sqrt(variances[total]) + epsilon);
            }
        }
    }
    return eval_store(ctx, 0, reals);
}

bool eval_lp_norm(OpContext *ctx)
{
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", -1), ctx->out[0].rank);
    int64_t power = ctx_int(ctx, "p", 2);
    Lanes lanes = eval_lanes(ctx->tensors[0], axis, axis + 1);
    double *reals = eval_reals(ctx, 0);
    for (int64_t lane = 0; lane < lanes.outer * lanes.inner; lane++) {
        double *items = reals + lane_start(lanes, lane), norm = 0;
        for (int64_t i = 0; i < lanes.length; i++)
            norm = power == 1 ? norm + fabs(items[i * lanes.inner]) : hypot(norm, items[i * lanes.inner]);
        ctx_require(ctx, isfinite(norm));
        for (int64_t i = 0; norm != 0 && i < lanes.length; i++)
            items[i * lanes.inner] /= norm;
    }
    return (power == 1 || power == 2) && eval_store(ctx, 0, reals);
}

bool eval_lrn(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    int64_t size = ctx_int(ctx, "size", 0);
    if (x->rank < 2 || size < 1 || !eval_all_finite(ctx) || !eval_afford(ctx, (double)x->count * (double)size))
        return false;
    Lanes lanes = eval_lanes(x, 1, 2);
    double alpha = ctx_real(ctx, "alpha", 1e-4F), beta = ctx_real(ctx, "beta", 0.75), bias = ctx_real(ctx, "bias", 1);
    double *reals = eval_reals(ctx, 0), *results = eval_zeros(ctx, (int64_t)x->count);
    for (int64_t i = 0; i < (int64_t)x->count; i++) {
        int64_t channel = i / lanes.inner % lanes.length;
        double sum = 0;
        for (int64_t j = -MIN((size - 1) / 2, channel); j <= MIN(size / 2, lanes.length - 1 - channel); j++)
            sum += reals[i + j * lanes.inner] * reals[i + j * lanes.inner];
        results[i] = reals[i] / pow(bias + alpha / (double)size * sum, beta);
    }
    return eval_store(ctx, 0, results);
}

/* The variant says whether the scores go through LogSoftmax first. */
bool eval_loss(OpContext *ctx)
{
    Lanes lanes = eval_lanes(ctx->tensors[0], 1, 2);
    int64_t count = (int64_t)ctx->tensors[1]->count, *labels = eval_ints(ctx, 1),
            ignored = ctx_int(ctx, "ignore_index", 0);
    bool ignores = ctx_attr(ctx, "ignore_index").kind != VAL_NONE;
    enum { MEAN, SUM, EACH_LOSS };
    int reduction = ctx_choice(ctx, "reduction", CHOICES("mean", "sum", "none"));
    if (!ctx->tensors[0]->count)
        return false;
    double *scores = eval_reals(ctx, 0), *weights = eval_reals_or(ctx, 2, lanes.length, 1);
    double *losses = eval_zeros(ctx, count), sum = 0, weight = 0;
    if (ctx->variant == FN_LOG_SOFTMAX)
        softmax(FN_LOG_SOFTMAX, DTYPE_F64, scores, lanes);
    for (int64_t i = 0; i < count; i++) {
        if ((ignores && labels[i] == ignored) || !ctx_require(ctx, labels[i] >= 0 && labels[i] < lanes.length))
            continue;
        losses[i] = -scores[lane_start(lanes, i) + labels[i] * lanes.inner] * weights[labels[i]];
        sum += losses[i];
        weight += weights[labels[i]];
    }
    if (reduction == MEAN && weight == 0)
        return false;
    if (reduction == MEAN)
        sum /= weight;
    return eval_store(ctx, 0, reduction == EACH_LOSS ? losses : &sum) && eval_store(ctx, 1, scores);
}
