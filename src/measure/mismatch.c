#include "measure/mismatch.h"

#include <math.h>

static const char *describe(Arena *arena, const Datum *datum)
{
    if (datum->tensor)
        return values_tensor_text(arena, datum->tensor);
    if (datum->kind == DATUM_SEQUENCE)
        return arena_printf(arena, "a sequence of %zu", datum->items.count);
    return "nothing";
}

static bool have_one_type(const Tensor *a, const Tensor *b)
{
    bool is_same = a->dtype == b->dtype && a->rank == b->rank;
    for (uint32_t axis = 0; is_same && axis < a->rank; axis++)
        is_same = a->dims[axis] == b->dims[axis];
    return is_same;
}

static const char *compare_types(Arena *arena, const Datum *a, const Datum *b)
{
    if (a->kind != b->kind || datum_count(a) != datum_count(b))
        return arena_printf(arena, "%s against %s", describe(arena, a), describe(arena, b));
    for (size_t i = 0; i < datum_count(a); i++)
        if (!have_one_type(datum_item(a, i), datum_item(b, i)))
            return arena_printf(arena, "%s against %s", values_tensor_text(arena, datum_item(a, i)),
                                values_tensor_text(arena, datum_item(b, i)));
    return NULL;
}

/* What is not a number differs by 1. */
static double distance(const Tensor *a, const Tensor *b, size_t index)
{
    if (a->dtype == DTYPE_STRING)
        return !str_equal(tensor_string(a, index), tensor_string(b, index));
    if (!dtype_is_numeric(a->dtype))
        return index == 0 && !tensor_equal(a, b);
    double x = tensor_float(a, index), y = tensor_float(b, index);
    if (!dtype_is_float(a->dtype))
        return fmax(fabs(x - y), tensor_int(a, index) != tensor_int(b, index));
    if (x == y || (isnan(x) && isnan(y)))
        return 0;
    return isfinite(x) && isfinite(y) ? fabs(x - y) : INFINITY;
}

/* 0 unless it is a finite number. */
static double magnitude(const Tensor *tensor, size_t index)
{
    if (!dtype_is_numeric(tensor->dtype))
        return 0;
    double number = tensor_float(tensor, index);
    return isfinite(number) ? fabs(number) : 0;
}

/* A small element is often a sum of large terms, whose rounding errors it has. But the largest may be that of a mask.
 */
static Tolerance tolerance_for(const Tensor *tensor, Tolerance given)
{
    if (!dtype_is_float(tensor->dtype))
        return (Tolerance){0};
    if (given.absolute >= 0)
        return given;
    double largest = 0;
    for (size_t i = 0; i < tensor->count; i++)
        largest = fmax(largest, magnitude(tensor, i));
    return (Tolerance){fmin(fmax(1e-4 * largest, 1e-6), 1e-2), given.relative};
}

static void write_element(Writer *out, const Tensor *tensor, size_t index)
{
    if (tensor->dtype == DTYPE_STRING)
        writer_printf(out, "\"%.*s\"", STR_ARG(tensor_string(tensor, index)));
    else if (dtype_is_float(tensor->dtype))
        writer_printf(out, "%.7g", tensor_float(tensor, index));
    else if (tensor->dtype == DTYPE_U64)
        writer_printf(out, "%llu", (unsigned long long)tensor_int(tensor, index));
    else if (dtype_is_numeric(tensor->dtype))
        writer_int(out, tensor_int(tensor, index));
    else
        writer_char(out, '?');
}

static const char *describe_element(Arena *arena, const Tensor *a, const Tensor *b, size_t index)
{
    Writer text = writer_to_memory(arena->heap);
    write_element(&text, a, index);
    writer_text(&text, " against ");
    write_element(&text, b, index);
    size_t stride = a->count;
    for (uint32_t axis = 0; axis < a->rank; axis++) {
        stride /= (size_t)a->dims[axis];
        writer_printf(&text, "%s%zu", axis ? ", " : " at [", index / stride % (size_t)a->dims[axis]);
    }
    if (a->rank)
        writer_char(&text, ']');
    return writer_take(&text, arena).data;
}

Mismatch mismatch_find(Arena *arena, const Datum *a, const Datum *b, Tolerance tolerance)
{
    Mismatch mismatch = {.types = compare_types(arena, a, b)};
    double worst_excess = 0;
    size_t worst_item = 0, worst_index = 0;
    for (size_t item = 0; !mismatch.types && item < datum_count(a); item++) {
        const Tensor *left = datum_item(a, item), *right = datum_item(b, item);
        Tolerance allowed = tolerance_for(left, tolerance);
        mismatch.elements += left->count;
        for (size_t i = 0; i < left->count; i++) {
            double size = magnitude(left, i), apart = distance(left, right, i);
            double excess = apart - allowed.absolute - allowed.relative * size;
            mismatch.magnitude = MAX(mismatch.magnitude, size);
            mismatch.largest = MAX(mismatch.largest, apart);
            mismatch.wrong += excess > 0;
            if (excess > worst_excess) {
                worst_excess = excess;
                worst_item = item;
                worst_index = i;
            }
        }
    }
    if (mismatch.wrong)
        mismatch.worst = describe_element(arena, datum_item(a, worst_item), datum_item(b, worst_item), worst_index);
    return mismatch;
}

const char *mismatch_text(Arena *arena, const Mismatch *mismatch)
{
    assert(mismatch_matters(mismatch));
    if (mismatch->types)
        return mismatch->types;
    return arena_printf(arena, "%zu of %zu element%s, at worst %s", mismatch->wrong, mismatch->elements,
                        plural_s(mismatch->elements), mismatch->worst);
}

const char *mismatch_tolerance_text(Arena *arena, Tolerance tolerance)
{
    if (tolerance.absolute >= 0)
        return arena_printf(arena, "--atol %g --rtol %g", tolerance.absolute, tolerance.relative);
    if (tolerance.relative != USUAL_TOLERANCE.relative)
        return arena_printf(arena, "--rtol %g", tolerance.relative);
    return "the default --atol and --rtol";
}
