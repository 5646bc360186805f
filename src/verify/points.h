/* The integers and booleans that the single inputs of a rewrite get: all where they are few, and else their ends. */
#ifndef VERIFY_POINTS_H
#define VERIFY_POINTS_H

#include "verify/samples.h"

enum { MAX_ENDS = 10 };

/* What one input is in a trial. */
typedef struct Point {
    bool is_set, is_poison;
    uint64_t bits;
} Point;

/* What one input may be. */
typedef struct InputDomain {
    uint32_t part;
    IntRange range;
    bool has_poison;
    Point ends[MAX_ENDS];
    uint32_t end_count;
} InputDomain;

typedef struct Points {
    Point *of_parts;
    InputDomain *domains;
    uint32_t domain_count;
    bool lists_all;  /* the combinations are of all values, not of the ends */
    bool is_sampled; /* there are too many, so they are drawn at random */
    uint64_t combinations, turns, turn, seed;
} Points;

/* In the slice's arena. `dtype` is for inputs that have none. A graph with a dialect has no points. */
Points points_of(Slice *slice, const Palette *palette, DType dtype, bool is_thorough, uint64_t seed);
/* Fills `of_parts` for the next trial. False after the last. */
bool points_next(Points *points);

#endif
