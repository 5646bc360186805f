/* No fixed tolerance suits a difference of near numbers, or a comparison at its threshold. So where two elements
 * disagree, both sides are computed again with their roundings shaken, to see how far that alone moves the element. */
#include "verify/difference.h"

#include <math.h>

#include "analysis/magnitudes.h"

enum { SHAKES = 12, NOISE_FACTOR = 4, FLOOR_UNITS = 4 };
/* A shake moves a number about so many times as far as rounding does. */
enum { SHAKE_EXCESS = 8 };

/* Each is computed when it is first needed. */
typedef struct Shaken {
    ShakeKind kind;
    Trial trials[SHAKES];
    uint32_t count, tried;
} Shaken;

typedef struct Judge {
    const Trial *trial;
    Leniency leniency;
    Shaken roundings, inputs;

    /* The root that is being compared */
    Sides sides;
    const Tensor *before, *after;
    double relative, absolute; /* the tolerances that need no excuse */
    double max_noise;          /* the error that terms of an ordinary size may leave in a small result */
    bool sees_signs;           /* of zeros */
} Judge;

static double largest_finite(const Tensor *tensor)
{
    double largest = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        double size = fabs(tensor_float(tensor, i));
        largest = size > largest && isfinite(size) ? size : largest;
    }
    return largest;
}

/* What may vanish beside the inputs, as exp(-20) does beside 1. */
static double negligible(const Trial *trial, DType dtype)
{
    double largest = 1;
    for (size_t i = 1; i < trial->excerpt->parts.count; i++)
        if (trial->excerpt->parts.items[i].kind == PART_INPUT && dtype_is_float(trial->values[i]->dtype))
            largest = fmax(largest, largest_finite(trial->values[i]));
    return FLOOR_UNITS * shake_epsilon(dtype) * largest;
}

/* Attributes are single floats, so a double is no closer than one of those. */
static double relative_tolerance(DType dtype)
{
    return dtype == DTYPE_F64 ? 1e-6 : fmax(1e-4, FLOOR_UNITS * shake_epsilon(dtype));
}

static bool same_shape(const Tensor *a, const Tensor *b)
{
    return a->rank == b->rank && (!a->rank || memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0);
}

/* Infinite where only one is a number. */
static double distance(const Tensor *a, const Tensor *b, size_t at)
{
    double x = tensor_float(a, at), y = tensor_float(b, at);
    if (isnan(x) && isnan(y))
        return 0;
    if (x != y)
        return isnan(x - y) ? INFINITY : fabs(x - y);
    bool are_exact = !dtype_is_float(a->dtype) && !dtype_is_float(b->dtype);
    return are_exact && tensor_int(a, at) != tensor_int(b, at) ? 1 : 0;
}

/* Noise */

/* NULL once all shakes are used up. */
static const Trial *shaken_trial(const Judge *judge, Shaken *shaken, uint32_t index)
{
    while (shaken->count <= index && shaken->tried < SHAKES) {
        Trial copy = trial_copy(judge->trial);
        uint32_t turn = SHAKES - shaken->tried++;
        if (trial_compute(&copy, (Shake){shaken->kind, turn, (uint64_t)turn << 32}) == TRIAL_DONE)
            shaken->trials[shaken->count++] = copy;
        else
            trial_free(&copy);
    }
    return index < shaken->count ? &shaken->trials[index] : NULL;
}

static double movement(const Judge *judge, const Trial *shaken, uint32_t part, size_t at)
{
    const Tensor *steady = judge->trial->values[part], *moved = shaken->values[part];
    return same_shape(steady, moved) ? distance(steady, moved, at) : INFINITY;
}

/* Whether some shake moves the element on the old side, or on both together, by a good part of `gap`. */
static bool moves(Judge *judge, Shaken *shaken, bool on_both, size_t at, double gap)
{
    const Trial *trial;
    for (uint32_t i = 0; (trial = shaken_trial(judge, shaken, i)); i++) {
        double noise = movement(judge, trial, judge->sides.before, at);
        if (on_both)
            noise += movement(judge, trial, judge->sides.after, at);
        if (noise > 0 && gap <= NOISE_FACTOR * noise)
            return true;
    }
    return false;
}

static bool has_large_constant(const Judge *judge)
{
    const Palette *palette = judge->trial->palette;
    for (uint32_t i = 0; i < palette->landmark_count; i++)
        if (fabs(palette->landmarks[i].number) > magnitude_max_ratio(judge->before->dtype))
            return true;
    return false;
}

static bool is_noise(Judge *judge, size_t at, double gap)
{
    bool is_normwise = judge->sides.sensitivity.accuracy <= ACCURACY_NORMWISE;
    if (is_normwise && gap <= judge->max_noise)
        return moves(judge, &judge->roundings, true, at, gap);
    if (!moves(judge, &judge->roundings, false, at, gap))
        return false;
    /* If a large constant costs a result more than the last digits of the inputs are worth, it rounds on purpose. */
    return gap <= judge->max_noise || !has_large_constant(judge) || moves(judge, &judge->inputs, false, at, gap);
}

/* Elements */

static bool element_differs(Judge *judge, size_t at)
{
    double gap = distance(judge->before, judge->after, at), was = tensor_float(judge->before, at);
    if (gap == 0)
        return was == 0 && judge->sees_signs && !signbit(was) != !signbit(tensor_float(judge->after, at));
    bool removes_overflow = isinf(was) && isfinite(tensor_float(judge->after, at));
    if (removes_overflow && judge->trial->excerpt->regroups)
        return false;
    if (isinf(gap))
        return !judge->leniency.finite_only && !is_noise(judge, at, gap);
    if (judge->sides.sensitivity.accuracy >= ACCURACY_TIES && !moves(judge, &judge->roundings, false, at, 0))
        return true;
    double excess = gap - judge->absolute - judge->relative * fabs(was);
    return excess > 0 && !is_noise(judge, at, excess);
}

/* The evaluator adds up in doubles. So where the new side takes a small result from large terms, as when a mean has
 * been multiplied out, only a shake shows what a runtime makes of it. 0 if that is nothing that the old side is spared.
 */
static double new_error(Judge *judge, size_t at)
{
    const Trial *shaken = shaken_trial(judge, &judge->roundings, 0);
    double error = shaken ? movement(judge, shaken, judge->sides.after, at) / SHAKE_EXCESS : 0;
    double allowed = judge->absolute + judge->max_noise + judge->relative * fabs(tensor_float(judge->before, at));
    return isfinite(error) && error > allowed && !moves(judge, &judge->roundings, false, at, error) ? error : 0;
}

static void set_tolerances(Judge *judge)
{
    const Excerpt *excerpt = judge->trial->excerpt;
    DType dtype = judge->before->dtype;
    judge->relative = 0;
    judge->absolute = judge->leniency.share * fmax(largest_finite(judge->before), 1);
    judge->max_noise = excerpt->has_demands ? 0 : INFINITY;
    judge->sees_signs = judge->sides.sensitivity.sign_reader && excerpt_loosest(excerpt) <= ROUNDING_ONCE;
    if (!dtype_is_float(dtype))
        return;
    judge->relative = relative_tolerance(dtype);
    judge->max_noise += FLOOR_UNITS * shake_epsilon(dtype) * magnitude_max_ratio(dtype);
    bool is_normwise = judge->sides.sensitivity.accuracy <= ACCURACY_NORMWISE;
    if (!excerpt->has_demands || excerpt_loosest(excerpt) >= (is_normwise ? ROUNDING_FUNCTION : ROUNDING_ABSOLUTE))
        judge->absolute += negligible(judge->trial, dtype);
    else
        judge->absolute += shake_min_normal(dtype);
}

static Difference judge_root(Judge *judge, size_t root)
{
    const Excerpt *excerpt = judge->trial->excerpt;
    judge->sides = excerpt->roots.items[root];
    const Tensor *before = judge->before = judge->trial->values[judge->sides.before];
    const Tensor *after = judge->after = judge->trial->values[judge->sides.after];
    if (tensor_equal(before, after))
        return (Difference){0};
    /* Without a dialect, a number's dtype is only how it happens to be stored. */
    if (!same_shape(before, after) || (before->dtype != after->dtype && excerpt->graph->dialect) ||
        !dtype_is_numeric(before->dtype) || !dtype_is_numeric(after->dtype))
        return (Difference){DIFFERENCE_TYPE, .root = root};
    set_tolerances(judge);
    for (size_t i = 0; i < before->count; i++)
        if (element_differs(judge, i))
            return (Difference){DIFFERENCE_ELEMENT, root, i, 0};
    bool may_cancel =
        excerpt->has_demands && dtype_is_float(before->dtype) && judge->trial->setup.flavour == FLAVOUR_AT_CONSTANT;
    for (size_t i = 0; may_cancel && i < before->count; i++) {
        double error = new_error(judge, i);
        if (error > 0)
            return (Difference){DIFFERENCE_UNSTABLE, root, i, error};
    }
    return (Difference){0};
}

Difference difference_find(const Trial *trial, Leniency leniency)
{
    Judge judge = {trial, leniency, .roundings.kind = SHAKE_ROUNDINGS, .inputs.kind = SHAKE_INPUTS};
    Difference found = {0};
    for (size_t root = 0; root < trial->excerpt->roots.count && !found.kind; root++)
        found = judge_root(&judge, root);
    for (size_t i = 0; i < judge.roundings.count; i++)
        trial_free(&judge.roundings.trials[i]);
    for (size_t i = 0; i < judge.inputs.count; i++)
        trial_free(&judge.inputs.trials[i]);
    return found;
}
