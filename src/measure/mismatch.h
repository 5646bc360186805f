/* How far two results are apart. */
#ifndef MEASURE_MISMATCH_H
#define MEASURE_MISMATCH_H

#include "measure/values.h"

/* Floats agree if |b - a| <= absolute + relative * |a|, or if both are NaN. All else must be equal. */
typedef struct Tolerance {
    double absolute; /* if negative, it follows the largest element of `a`: see `tolerance_for` */
    double relative;
} Tolerance;

#define USUAL_TOLERANCE ((Tolerance){-1, 1e-3})

typedef struct Mismatch {
    const char *types; /* if kinds, dtypes or shapes differ, says how, and the rest is zero; else NULL */
    double largest;    /* difference; infinite where only one side is finite */
    double magnitude;  /* the largest finite one on the first side */
    size_t elements, wrong;
    const char *worst; /* if any are wrong, the one that is furthest beyond the tolerance */
} Mismatch;

Mismatch mismatch_find(Arena *arena, const Datum *a, const Datum *b, Tolerance tolerance);

static inline bool mismatch_matters(const Mismatch *mismatch)
{
    return mismatch->types || mismatch->wrong;
}

/* A phrase, for one that matters. */
const char *mismatch_text(Arena *arena, const Mismatch *mismatch);

/* As flags, where it is not the usual one. */
const char *mismatch_tolerance_text(Arena *arena, Tolerance tolerance);

#endif
