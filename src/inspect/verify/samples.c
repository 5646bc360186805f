#include "inspect/verify/samples.h"

#include <math.h>

static uint64_t below(uint64_t *seed, uint64_t count)
{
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

static double round_number(const Palette *palette, uint64_t *seed)
{
    static const double NUMBERS[] = {0, 0, 0, 1, 1, 2, 3, 0.5, 1.5, 2.5, 7};
    if (palette->landmark_count && !below(seed, 3))
        return palette->landmarks[below(seed, palette->landmark_count)] + (double)below(seed, 3) - 1;
    double number = NUMBERS[below(seed, COUNT_OF(NUMBERS))];
    return number == 0 ? 0 : number * sign(seed);
}

static double float_sample(DType dtype, const Palette *palette, Flavour flavour, uint64_t *seed)
{
    static const double NOT_FINITE[] = {NAN, INFINITY, -INFINITY};
    if (flavour == FLAVOUR_POSITIVE || flavour == FLAVOUR_INDICES)
        return magnitude(seed);
    if (flavour == FLAVOUR_ROUND)
        return round_number(palette, seed);
    double ordinary = magnitude(seed);
    ordinary *= sign(seed);
    if (flavour == FLAVOUR_TINY)
        return dtype == DTYPE_F16 ? ordinary : ordinary / 1024;
    if (flavour == FLAVOUR_ORDINARY || below(seed, 2))
        return ordinary;
    if (flavour == FLAVOUR_NOT_FINITE)
        return NOT_FINITE[below(seed, COUNT_OF(NOT_FINITE))];
    if (flavour == FLAVOUR_HUGE && !palette->spares_products)
        return copysign(dtype == DTYPE_F16 ? 1e3 : dtype == DTYPE_F64 ? 1e250 : 1e30, ordinary);
    return round(ordinary * (dtype == DTYPE_F16 ? 5 : dtype == DTYPE_F64 ? 500 : 60));
}

static uint64_t extreme(IntRange range, uint64_t *seed)
{
    uint64_t nudge = below(seed, 3) - 1;
    switch (below(seed, 4)) {
    case 0: return (uint64_t)range.most + nudge;
    case 1: return (uint64_t)range.most / 2 + 1 + nudge;
    case 2: return (UINT64_C(1) << below(seed, (uint64_t)log2((double)MAX(range.most, 2)))) + nudge;
    default: return samples_random(seed);
    }
}

/* As its bits: the caller wraps it into the range. */
static uint64_t integer_sample(IntRange range, const Palette *palette, Flavour flavour, uint64_t *seed)
{
    int64_t size = 1 + (int64_t)below(seed, flavour == FLAVOUR_LARGE ? 300 : 9);
    switch (flavour) {
    case FLAVOUR_POSITIVE: return (uint64_t)size;
    case FLAVOUR_INDICES: return range.least < 0 ? -below(seed, 2) : 0;
    case FLAVOUR_ROUND: return (uint64_t)(int64_t)round_number(palette, seed);
    case FLAVOUR_HUGE: return below(seed, 3) ? extreme(range, seed) : (uint64_t)size;
    default: return (uint64_t)(size * sign(seed));
    }
}

static int64_t wrap_into(IntRange range, uint64_t bits)
{
    uint64_t count = (uint64_t)range.most - (uint64_t)range.least + 1;
    return (int64_t)(count ? (bits - (uint64_t)range.least) % count + (uint64_t)range.least : bits);
}

void samples_fill(Tensor *tensor, const Palette *palette, Flavour flavour, uint64_t *seed)
{
    DType dtype = tensor->dtype;
    IntRange range =
        int_range_within(palette->words, int_range_of_bits(dtype_bits(dtype), dtype_class(dtype) == CLASS_SIGNED));
    bool is_float = dtype_is_float(dtype);
    bool is_flat = flavour == FLAVOUR_FLAT;
    uint64_t first_seed = *seed;
    flavour = is_flat ? FLAVOUR_ROUND : flavour;
    for (size_t i = 0; i < tensor->count; i++) {
        *seed = is_flat ? first_seed : *seed;
        if (is_float)
            tensor_set_float(tensor, i, float_sample(dtype, palette, flavour, seed));
        else if (dtype == DTYPE_BOOL)
            tensor_set_int(tensor, i, (int64_t)below(seed, 2));
        else
            tensor_set_int(tensor, i, wrap_into(range, integer_sample(range, palette, flavour, seed)));
    }
}
