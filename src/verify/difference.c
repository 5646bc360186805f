/* No fixed tolerance suits a difference of near numbers, or a comparison at its threshold. So where two elements
 * disagree, both sides are computed again with their roundings shaken, to see how far that alone moves the element. */
#include "verify/difference.h"

#include <math.h>

#include "analysis/magnitudes.h"

enum { SHAKES = 12, NOISE_FACTOR = 4, FLOOR_UNITS = 4 };
/* A shake moves a number about so many times as far as rounding does. */
enum { SHAKE_EXCESS = 8 };
/* If one element in so many changes, that is no accident. */
enum { MIN_CHANGED_SHARE = 64 };

/* Each is computed when it is first needed. */
typedef struct Shaken {
    ShakeKind kind;
    Trial trials[SHAKES];
    uint32_t count, tried;
} Shaken;

typedef struct Oracle {
    const Trial *trial;
    Leniency leniency;
    Shaken roundings, inputs;

    /* The root that is being compared */
    Sides sides;
    size_t item;
    const Tensor *before, *after;
    double relative, absolute; /* the tolerances that need no excuse */
    double max_noise;          /* the error that terms of an ordinary size may leave in a small result */
    bool sees_signs;           /* of zeros */
} Oracle;

static double largest_finite(const Tensor *tensor)
{
    double largest = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        double size = fabs(tensor_float(tensor, i));
        if (isfinite(size))
            largest = MAX(largest, size);
    }
    return largest;
}

/* What may vanish beside the inputs, as exp(-20) does beside 1. Their size says nothing once a large mean is gone. */
static double negligible(const Trial *trial, DType dtype)
{
    double largest = 1;
    for (size_t i = 1; !trial->slice->subtracts_mean && i < trial->slice->parts.count; i++) {
        const Datum *value = &trial->values[i];
        for (size_t j = 0; trial->slice->parts.items[i].kind == PART_INPUT && j < datum_count(value); j++)
            if (dtype_is_float(datum_item(value, j)->dtype))
                largest = fmax(largest, largest_finite(datum_item(value, j)));
    }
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
    return are_exact && tensor_int(a, at) != tensor_int(b, at); /* integers too large for a double to tell apart */
}

/* Noise */

/* NULL once all shakes are used up. */
static const Trial *shaken_trial(const Oracle *oracle, Shaken *shaken, uint32_t index)
{
    while (shaken->count <= index && shaken->tried < SHAKES) {
        Trial copy = trial_copy(oracle->trial);
        uint32_t turn = SHAKES - shaken->tried++;
        if (trial_compute(&copy, (Shake){shaken->kind, turn, (uint64_t)turn << 32}) == TRIAL_DONE)
            shaken->trials[shaken->count++] = copy;
        else
            trial_free(&copy);
    }
    return index < shaken->count ? &shaken->trials[index] : NULL;
}

static double movement(const Oracle *oracle, const Trial *shaken, uint32_t part, size_t at)
{
    if (datum_count(&oracle->trial->values[part]) != datum_count(&shaken->values[part]))
        return INFINITY;
    const Tensor *steady = datum_item(&oracle->trial->values[part], oracle->item);
    const Tensor *moved = datum_item(&shaken->values[part], oracle->item);
    return same_shape(steady, moved) ? distance(steady, moved, at) : INFINITY;
}

/* Whether some shake moves the element on the old side, or on both together, by a good part of `gap`. */
static bool moves(Oracle *oracle, Shaken *shaken, bool on_both, size_t at, double gap)
{
    const Trial *trial;
    for (uint32_t i = 0; (trial = shaken_trial(oracle, shaken, i)); i++) {
        double noise = movement(oracle, trial, oracle->sides.before, at);
        if (on_both)
            noise += movement(oracle, trial, oracle->sides.after, at);
        if (noise > 0 && gap <= NOISE_FACTOR * noise)
            return true;
    }
    return false;
}

static bool has_large_constant(const Oracle *oracle)
{
    const Palette *palette = oracle->trial->palette;
    for (uint32_t i = 0; i < palette->landmark_count; i++)
        if (fabs(palette->landmarks[i].number) > magnitude_max_ratio(oracle->before->dtype))
            return true;
    return false;
}

static bool is_noise(Oracle *oracle, size_t at, double gap)
{
    bool is_normwise = oracle->sides.sensitivity.accuracy <= ACCURACY_NORMWISE;
    if (is_normwise && gap <= oracle->max_noise)
        return moves(oracle, &oracle->roundings, true, at, gap);
    if (!moves(oracle, &oracle->roundings, false, at, gap))
        return false;
    /* If a large constant costs a result more than the last digits of the inputs are worth, it rounds on purpose. */
    return gap <= oracle->max_noise || !has_large_constant(oracle) || moves(oracle, &oracle->inputs, false, at, gap);
}

/* Elements */

/* However small it was, as an epsilon is, a reader such as a logarithm notices that. */
static bool has_vanished(const Oracle *oracle, size_t at)
{
    return oracle->sides.sensitivity.accuracy >= ACCURACY_RELATIVE && tensor_float(oracle->after, at) == 0 &&
           fabs(tensor_float(oracle->before, at)) >= shake_min_normal(oracle->before->dtype);
}

static bool element_differs(Oracle *oracle, size_t at)
{
    double gap = distance(oracle->before, oracle->after, at), was = tensor_float(oracle->before, at);
    if (gap == 0)
        return was == 0 && oracle->sees_signs && !signbit(was) != !signbit(tensor_float(oracle->after, at));
    bool removes_overflow = isinf(was) && isfinite(tensor_float(oracle->after, at));
    if (removes_overflow && oracle->trial->slice->regroups)
        return false;
    if (isinf(gap))
        return !oracle->leniency.finite_only && !is_noise(oracle, at, gap);
    if (oracle->sides.sensitivity.accuracy >= ACCURACY_TIES && !moves(oracle, &oracle->roundings, false, at, 0))
        return true;
    double excess = gap - oracle->relative * fabs(was);
    if (!has_vanished(oracle, at))
        excess -= oracle->absolute;
    return excess > 0 && !is_noise(oracle, at, excess);
}

/* The evaluator adds up in doubles. So where the new side takes a small result from large terms, as when a mean has
 * been multiplied out, only a shake shows what a runtime makes of it. 0 if that is nothing that the old side is spared.
 */
static double new_error(Oracle *oracle, size_t at)
{
    const Trial *shaken = shaken_trial(oracle, &oracle->roundings, 0);
    if (!shaken)
        return 0;
    double error = movement(oracle, shaken, oracle->sides.after, at) / SHAKE_EXCESS;
    double allowed = oracle->absolute + oracle->max_noise + oracle->relative * fabs(tensor_float(oracle->before, at));
    if (!isfinite(error) || !(error > allowed) || moves(oracle, &oracle->roundings, false, at, error))
        return 0;
    return error;
}

static void set_tolerances(Oracle *oracle)
{
    const Slice *slice = oracle->trial->slice;
    DType dtype = oracle->before->dtype;
    oracle->relative = 0;
    oracle->absolute = oracle->leniency.share * fmax(largest_finite(oracle->before), 1);
    oracle->max_noise = slice->has_demands ? 0 : INFINITY;
    oracle->sees_signs = oracle->sides.sensitivity.sign_reader && slice_loosest(slice) <= ROUNDING_ONCE;
    if (!dtype_is_float(dtype))
        return;
    oracle->relative = relative_tolerance(dtype);
    bool is_normwise = oracle->sides.sensitivity.accuracy <= ACCURACY_NORMWISE;
    double term = magnitude_max_ratio(dtype);
    if (is_normwise)
        term = fmax(term, largest_finite(oracle->before));
    oracle->max_noise += FLOOR_UNITS * shake_epsilon(dtype) * term;
    if (!slice->has_demands || slice_loosest(slice) >= (is_normwise ? ROUNDING_FUNCTION : ROUNDING_ABSOLUTE))
        oracle->absolute += negligible(oracle->trial, dtype);
    else
        oracle->absolute += shake_min_normal(dtype);
}

/* The evaluator sums in doubles, so on ordinary numbers another order next to never changes a narrower float. If many
 * change, the rule rounds at other places, and sooner or later that moves a step. Gives the first, or the count. */
static size_t first_rounded_anew(const Oracle *oracle)
{
    const Tensor *before = oracle->before;
    size_t first = before->count, changed = 0;
    if (oracle->sides.sensitivity.accuracy != ACCURACY_EXACT || before->dtype == DTYPE_F64 ||
        (int)oracle->trial->setup.flavour >= PLAIN_FLAVOURS)
        return first;
    for (size_t i = 0; i < before->count; i++)
        if (distance(before, oracle->after, i) > 0 && !changed++)
            first = i;
    if (changed * MIN_CHANGED_SHARE < before->count)
        return before->count;
    return first;
}

/* Whether an error in the last digit of 1 is more than the element can take. */
static bool is_in_tail(const Oracle *oracle, size_t at)
{
    double size = fabs(tensor_float(oracle->before, at));
    DType dtype = oracle->before->dtype;
    return size >= shake_min_normal(dtype) && size < shake_epsilon(dtype);
}

static Difference compare_tensors(Oracle *oracle)
{
    const Slice *slice = oracle->trial->slice;
    const Tensor *before = oracle->before = datum_item(&oracle->trial->values[oracle->sides.before], oracle->item);
    const Tensor *after = oracle->after = datum_item(&oracle->trial->values[oracle->sides.after], oracle->item);
    for (size_t i = 0; oracle->sides.loses_tail && dtype_is_float(before->dtype) && i < before->count; i++)
        if (same_shape(before, after) && is_in_tail(oracle, i))
            return (Difference){DIFFERENCE_TAIL, .element = i, .error = shake_epsilon(before->dtype)};
    bool are_empty = oracle->trial->setup.sizing.is_empty && !before->count && !after->count;
    if (are_empty || (tensor_equal(before, after) && !(slice->subtracts_mean && dtype_is_float(before->dtype))))
        return (Difference){0};
    /* Without a dialect, a number's dtype is only how it happens to be stored. */
    if (!same_shape(before, after) || (before->dtype != after->dtype && slice->graph->dialect) ||
        !dtype_is_numeric(before->dtype) || !dtype_is_numeric(after->dtype))
        return (Difference){.kind = DIFFERENCE_TYPE};
    set_tolerances(oracle);
    for (size_t i = 0; i < before->count; i++)
        if (element_differs(oracle, i))
            return (Difference){DIFFERENCE_ELEMENT, .element = i};
    size_t rounded = first_rounded_anew(oracle);
    if (rounded < before->count)
        return (Difference){DIFFERENCE_ELEMENT, .element = rounded};
    bool may_cancel =
        slice->has_demands && dtype_is_float(before->dtype) && oracle->trial->setup.flavour == FLAVOUR_AT_CONSTANT;
    for (size_t i = 0; may_cancel && i < before->count; i++) {
        double error = new_error(oracle, i);
        if (error > 0)
            return (Difference){DIFFERENCE_UNSTABLE, .element = i, .error = error};
    }
    return (Difference){0};
}

static Difference compare_root(Oracle *oracle, size_t root)
{
    oracle->sides = oracle->trial->slice->roots.items[root];
    const Datum *before = &oracle->trial->values[oracle->sides.before];
    const Datum *after = &oracle->trial->values[oracle->sides.after];
    if (before->kind == DATUM_POISON)
        return (Difference){0};
    if (before->kind != after->kind || datum_count(before) != datum_count(after))
        return (Difference){DIFFERENCE_KIND, .root = root};
    Difference found = {0};
    for (oracle->item = 0; oracle->item < datum_count(before) && !found.kind; oracle->item++) {
        found = compare_tensors(oracle);
        found.root = root;
        found.item = oracle->item;
    }
    return found;
}

Difference difference_find(const Trial *trial, Leniency leniency)
{
    Oracle oracle = {trial, leniency, .roundings.kind = SHAKE_ROUNDINGS, .inputs.kind = SHAKE_INPUTS};
    Difference found = {0};
    for (size_t root = 0; root < trial->slice->roots.count && !found.kind; root++)
        found = compare_root(&oracle, root);
    for (size_t i = 0; i < oracle.roundings.count; i++)
        trial_free(&oracle.roundings.trials[i]);
    for (size_t i = 0; i < oracle.inputs.count; i++)
        trial_free(&oracle.inputs.trials[i]);
    return found;
}

bool difference_in_digits(const Trial *trial)
{
    vec_each (sides, &trial->slice->roots) {
        const Tensor *before = trial->values[sides->before].tensor, *after = trial->values[sides->after].tensor;
        if (!before || !dtype_is_float(before->dtype) || tensor_equal(before, after))
            continue;
        assert(before->count == after->count);
        for (size_t i = 0; i < before->count; i++) {
            double gap = distance(before, after, i);
            if (gap > 0 && isfinite(gap))
                return true;
        }
    }
    return false;
}
