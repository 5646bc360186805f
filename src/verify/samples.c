#include "verify/samples.h"

#include <math.h>
#include <stdlib.h>

#include "verify/shake.h"

/* Beside a constant up to this size, no ordinary rewrite overflows. */
enum { TAME = 10000 };

static void add_landmark(Palette *palette, Landmark landmark)
{
    if (palette->landmark_count < MAX_LANDMARKS && isfinite(landmark.number))
        palette->landmarks[palette->landmark_count++] = landmark;
}

void samples_add_landmark(Palette *palette, Val value)
{
    if (value.kind == VAL_FLOAT)
        add_landmark(palette, (Landmark){value.real, NULL});
    if (value.kind != VAL_TENSOR || !dtype_is_numeric(value.tensor->dtype) || !value.tensor->count)
        return;
    const Tensor *tensor = value.tensor;
    double number = tensor_float(tensor, 0);
    /* Regrouping constants may move an overflow. */
    if (dtype_is_float(tensor->dtype))
        palette->spares_products |= tensor->count > 1 || !(fabs(number) <= TAME) || tensor->dtype == DTYPE_F16;
    add_landmark(palette, (Landmark){number, tensor});
}

static uint64_t below(uint64_t *seed, uint64_t count)
{
    assert(count > 0);
    return samples_random(seed) % count;
}

static int sign(uint64_t *seed)
{
    return below(seed, 2) ? 1 : -1;
}

/* From 1/16 to 3. */
static double magnitude(uint64_t *seed)
{
    return 0.0625 + (double)(samples_random(seed) >> 11) * 0x1p-53 * 2.9375;
}

static double any_landmark(const Palette *palette, uint64_t *seed)
{
    if (!palette->landmark_count)
        return 1;
    Landmark landmark = palette->landmarks[below(seed, palette->landmark_count)];
    if (!landmark.tensor)
        return landmark.number;
    return tensor_float(landmark.tensor, below(seed, landmark.tensor->count));
}

static double round_number(const Palette *palette, double largest, uint64_t *seed)
{
    static const double NUMBERS[] = {0, 0, 0, 1, 1, 2, 3, 0.5, 1.5, 2.5, 7};
    if (palette->landmark_count && !below(seed, 3)) {
        double landmark = any_landmark(palette, seed);
        if (fabs(landmark) <= largest)
            return landmark + (double)below(seed, 3) - 1;
    }
    double number = NUMBERS[below(seed, COUNT_OF(NUMBERS))];
    return number * sign(seed);
}

/* Where a sum of the rewrite's numbers is 0, or a product of them is whole. */
static double combined(const Palette *palette, bool is_float, uint64_t *seed)
{
    double a = any_landmark(palette, seed), b = any_landmark(palette, seed);
    double numbers[] = {a, a + b, a - b, a * b, a / b, 1 / a};
    double number = numbers[below(seed, is_float ? COUNT_OF(numbers) : 4)];
    if (!below(seed, 4))
        number *= (double)(2 + below(seed, 8));
    return below(seed, 3) ? number : -number;
}

/* Floats */

/* The sizes of the samples of a float type. */
typedef struct Scales {
    int max_exponent;         /* inputs stay between 2 to this power and its reciprocal */
    double tiny, large, huge; /* for the flavours of these names */
} Scales;

static Scales scales_of(DType dtype)
{
    switch (dtype) {
    case DTYPE_F16: return (Scales){15, 1, 5, 1e3};
    case DTYPE_F64: return (Scales){100, 1.0 / 1024, 500, 1e250};
    default: return (Scales){100, 1.0 / 1024, 60, 1e30};
    }
}

static int max_exponent(DType dtype, const Palette *palette)
{
    int exponent = scales_of(dtype).max_exponent;
    return palette->spares_squares ? exponent * 2 / 5 : exponent;
}

/* Now and then a neighbour, near or less near. A number that is out of range becomes an ordinary one. */
static double around(double number, DType dtype, const Palette *palette, uint64_t *seed)
{
    if (!isfinite(number) || (number != 0 && abs(ilogb(number)) >= max_exponent(dtype, palette)))
        return magnitude(seed);
    number = dtype_round(dtype, number);
    if (below(seed, 2) || number == 0)
        return number;
    double units = (double)(1 << below(seed, dtype_bits(dtype) > 16 ? 9 : 3));
    return number + units * shake_unit(dtype, number) * sign(seed);
}

static double float_sample(DType dtype, const Palette *palette, Flavour flavour, uint64_t *seed)
{
    static const double NOT_FINITE[] = {NAN, INFINITY, -INFINITY};
    if (flavour == FLAVOUR_POSITIVE || flavour == FLAVOUR_INDICES)
        return magnitude(seed);
    if (flavour == FLAVOUR_ROUND)
        return round_number(palette, TAME, seed);
    if (flavour == FLAVOUR_COMBINED)
        return around(combined(palette, true, seed), dtype, palette, seed);
    double ordinary = magnitude(seed);
    ordinary *= sign(seed);
    if (flavour == FLAVOUR_TINY)
        return ordinary * scales_of(dtype).tiny;
    if (flavour == FLAVOUR_ORDINARY || flavour == FLAVOUR_SCALED || below(seed, 2))
        return ordinary;
    if (flavour == FLAVOUR_NOT_FINITE)
        return NOT_FINITE[below(seed, COUNT_OF(NOT_FINITE))];
    if (flavour == FLAVOUR_HUGE && !palette->spares_products)
        return copysign(scales_of(dtype).huge, ordinary);
    return round(ordinary * scales_of(dtype).large);
}

/* Integers */

/* As its bits. */
static uint64_t whole(double number)
{
    return fabs(number) < 0x1p63 ? (uint64_t)(int64_t)number : 0;
}

static uint64_t nudged(double number, uint64_t *seed)
{
    if (below(seed, 2))
        return whole(number);
    return whole(number) + (uint64_t)sign(seed);
}

static uint64_t extreme(IntRange range, uint64_t *seed)
{
    uint64_t nudge = below(seed, 3) - 1;
    switch (below(seed, 4)) {
    case 0: return range.max + nudge;
    case 1: return range.max / 2 + 1 + nudge;
    case 2: return (UINT64_C(1) << below(seed, (uint64_t)log2((double)MAX(range.max, 2)))) + nudge;
    default: return samples_random(seed);
    }
}

/* As its bits: the caller wraps it into the range. */
static uint64_t integer_sample(IntRange range, const Palette *palette, Flavour flavour, uint64_t *seed)
{
    int64_t size = 1 + (int64_t)below(seed, flavour == FLAVOUR_LARGE ? 300 : 9);
    switch (flavour) {
    case FLAVOUR_POSITIVE: return (uint64_t)size;
    case FLAVOUR_INDICES: return range.min < 0 ? -below(seed, 2) : 0;
    case FLAVOUR_ROUND: return whole(round_number(palette, 0x1p52, seed));
    case FLAVOUR_COMBINED: return nudged(combined(palette, false, seed), seed);
    case FLAVOUR_HUGE: return below(seed, 3) ? extreme(range, seed) : (uint64_t)size;
    default: return (uint64_t)(size * sign(seed));
    }
}

IntRange samples_range(const Palette *palette, DType dtype, bool is_typed)
{
    if (dtype == DTYPE_BOOL)
        return (IntRange){0, 1};
    IntRange own = int_range_of_bits(dtype_width(dtype), dtype_class(dtype) == CLASS_SIGNED);
    return is_typed ? own : int_range_within(palette->word, own);
}

/* Tensors */

/* How many elements of `tensor` share each of a vector that lies along one of its axes, as a bias or a mean does. */
static size_t stride_along(const Tensor *tensor, size_t length, uint64_t *seed)
{
    size_t stride = 1, found = 1, fitting = 0;
    for (uint32_t axis = tensor->rank; axis-- > 0; stride *= (size_t)tensor->dims[axis])
        if ((size_t)tensor->dims[axis] == length && !below(seed, ++fitting))
            found = stride;
    return found;
}

/* The turns go through the landmarks, each with both signs. */
static void fill_at_constant(Tensor *tensor, const Palette *palette, IntRange range, Draw draw)
{
    Landmark landmark = palette->landmarks[draw.turn / 2 % MAX(palette->landmark_count, 1)];
    size_t length = landmark.tensor ? landmark.tensor->count : 1, stride = stride_along(tensor, length, draw.seed);
    for (size_t i = 0; i < tensor->count; i++) {
        double number = landmark.tensor ? tensor_float(landmark.tensor, i / stride % length) : landmark.number;
        if (draw.turn % 2)
            number = -number;
        if (dtype_is_float(tensor->dtype))
            tensor_set_float(tensor, i, around(number, tensor->dtype, palette, draw.seed));
        else
            tensor_set_int(tensor, i, int_range_wrap(range, nudged(number, draw.seed)));
    }
}

static double scale_of(DType dtype, const Palette *palette, uint64_t *seed)
{
    int limit = MIN(max_exponent(dtype, palette) - 2, 40);
    return ldexp(1, (int)below(seed, 2 * (uint64_t)limit + 1) - limit);
}

/* Any code of fewer than 8 bits is a number. Of 8, these are in every format. */
static void fill_codes(Tensor *tensor, uint64_t *seed)
{
    enum { FINITE_CODES = 0x77, SIGN = 0x80 };
    uint8_t *bytes = tensor->data;
    unsigned bits = dtype_bits(tensor->dtype), in_last = (unsigned)(tensor->count * bits % 8);
    for (size_t i = 0; i < tensor->size; i++) {
        bytes[i] = (uint8_t)samples_random(seed);
        if (bits == 8)
            bytes[i] = (uint8_t)((bytes[i] & SIGN) | (1 + below(seed, FINITE_CODES)));
    }
    if (in_last)
        bytes[tensor->size - 1] &= (uint8_t)((1U << in_last) - 1);
}

bool samples_can_fill(DType dtype)
{
    return dtype_is_numeric(dtype) || (dtype_class(dtype) == CLASS_OPAQUE && dtype_bits(dtype) <= 8);
}

void samples_fill(Tensor *tensor, const Palette *palette, Draw draw)
{
    DType dtype = tensor->dtype;
    assert(samples_can_fill(dtype));
    if (!dtype_is_numeric(dtype)) {
        fill_codes(tensor, draw.seed);
        return;
    }
    IntRange range = samples_range(palette, dtype, draw.is_typed);
    if (draw.flavour == FLAVOUR_AT_CONSTANT && dtype != DTYPE_BOOL) {
        fill_at_constant(tensor, palette, range, draw);
        return;
    }
    uint64_t *seed = draw.seed;
    double scale = draw.flavour == FLAVOUR_SCALED ? scale_of(dtype, palette, seed) : 1;
    bool is_flat = draw.flavour == FLAVOUR_FLAT;
    Flavour flavour = is_flat ? FLAVOUR_ROUND : draw.flavour;
    uint64_t first_seed = *seed;
    for (size_t i = 0; i < tensor->count; i++) {
        if (is_flat)
            *seed = first_seed;
        if (dtype_is_float(dtype))
            tensor_set_float(tensor, i, scale * float_sample(dtype, palette, flavour, seed));
        else if (dtype == DTYPE_BOOL)
            tensor_set_int(tensor, i, (int64_t)below(seed, 2));
        else
            tensor_set_int(tensor, i, int_range_wrap(range, integer_sample(range, palette, flavour, seed)));
    }
}
