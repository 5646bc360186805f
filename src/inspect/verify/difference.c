/* No fixed tolerance suits a difference of near numbers, or a comparison at its threshold. So where the sides disagree,
 * both are computed again with every rounding shaken, and what moves as much by that alone is let pass. */
#include "inspect/verify/difference.h"

#include <math.h>

enum { SHAKES = 8, NOISE_FACTOR = 4, FLOOR_UNITS = 4 };

typedef struct Judge {
    const Trial *trial;
    Leniency leniency;
    Trial shaken[SHAKES];
    size_t shaken_count, shakes_tried;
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
    return FLOOR_UNITS * trial_epsilon(dtype) * largest;
}

/* Attributes are single floats, so a double is no closer than one of those. */
static double relative_tolerance(DType dtype)
{
    return dtype == DTYPE_F64 ? 1e-6 : fmax(1e-4, FLOOR_UNITS * trial_epsilon(dtype));
}

static bool same_shape(const Tensor *a, const Tensor *b)
{
    return a->rank == b->rank && (!a->rank || memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0);
}

/* Infinite where only one is a number. */
static double distance(const Tensor *a, const Tensor *b, size_t at)
{
    double x = tensor_float(a, at), y = tensor_float(b, at);
    if (x != y)
        return isnan(x) && isnan(y) ? 0 : isnan(x - y) ? INFINITY : fabs(x - y);
    bool are_exact = !dtype_is_float(a->dtype) && !dtype_is_float(b->dtype);
    return are_exact && tensor_int(a, at) != tensor_int(b, at) ? 1 : 0;
}

/* NULL once all shakes are used up. Each is computed when it is first needed. */
static const Trial *shaken_trial(Judge *judge, size_t index)
{
    while (judge->shaken_count <= index && judge->shakes_tried < SHAKES) {
        Trial copy = trial_copy(judge->trial);
        if (trial_compute(&copy, SHAKES - judge->shakes_tried++) == TRIAL_DONE)
            judge->shaken[judge->shaken_count++] = copy;
        else
            trial_free(&copy);
    }
    return index < judge->shaken_count ? &judge->shaken[index] : NULL;
}

static double movement(const Judge *judge, const Trial *shaken, uint32_t part, size_t at)
{
    const Tensor *steady = judge->trial->values[part], *moved = shaken->values[part];
    return same_shape(steady, moved) ? distance(steady, moved, at) : INFINITY;
}

static bool is_noise(Judge *judge, Sides sides, size_t at, double gap)
{
    const Trial *shaken;
    for (size_t i = 0; (shaken = shaken_trial(judge, i)); i++)
        if (gap <=
            NOISE_FACTOR * (movement(judge, shaken, sides.before, at) + movement(judge, shaken, sides.after, at)))
            return true;
    return false;
}

/* `count` if there is none. */
static size_t first_differing(Judge *judge, Sides sides)
{
    const Tensor *before = judge->trial->values[sides.before], *after = judge->trial->values[sides.after];
    bool is_float = dtype_is_float(before->dtype);
    double relative = is_float ? relative_tolerance(before->dtype) : 0;
    double absolute = is_float ? negligible(judge->trial, before->dtype) : 0;
    absolute += judge->leniency.share * fmax(largest_finite(before), 1);
    for (size_t i = 0; i < before->count; i++) {
        double gap = distance(before, after, i);
        if (gap == 0 || (isinf(gap) && judge->leniency.finite_only))
            continue;
        double allowed = isinf(gap) ? 0 : absolute + relative * fabs(tensor_float(before, i));
        if (gap > allowed && !is_noise(judge, sides, i, gap - allowed))
            return i;
    }
    return before->count;
}

static Difference judge_root(Judge *judge, size_t root)
{
    const Excerpt *excerpt = judge->trial->excerpt;
    Sides sides = excerpt->roots.items[root];
    const Tensor *before = judge->trial->values[sides.before], *after = judge->trial->values[sides.after];
    if (tensor_equal(before, after))
        return (Difference){0};
    /* Without a dialect, a number's dtype is only how it happens to be stored. */
    if (!same_shape(before, after) || (before->dtype != after->dtype && excerpt->graph->dialect) ||
        !dtype_is_numeric(before->dtype) || !dtype_is_numeric(after->dtype))
        return (Difference){DIFFERENCE_TYPE, root, 0};
    size_t element = first_differing(judge, sides);
    return (Difference){element < before->count ? DIFFERENCE_ELEMENT : DIFFERENCE_NONE, root, element};
}

Difference difference_find(const Trial *trial, Leniency leniency)
{
    Judge judge = {trial, .leniency = leniency};
    Difference found = {0};
    for (size_t root = 0; root < trial->excerpt->roots.count && !found.kind; root++)
        found = judge_root(&judge, root);
    for (size_t i = 0; i < judge.shaken_count; i++)
        trial_free(&judge.shaken[i]);
    return found;
}
