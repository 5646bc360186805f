/* What a dialect says of the arithmetic of a node, for the analysis in analysis/numerics.h. */
#ifndef GRAPH_FLOATS_H
#define GRAPH_FLOATS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* What a rewrite may do to the floats that it replaces. */
typedef enum FloatChange {
    FLOATS_EXACT,
    FLOATS_FLIPS_ZEROS,  /* it may give 0 for -0, or the other way round */
    FLOATS_REGROUPS,     /* it computes the same in another order */
    FLOATS_APPROXIMATES, /* it is right to the last digits of 1, not of a small result */
    FLOATS_EVALUATES,    /* it computes what a runtime would, in higher precision */
} FloatChange;

/* Every element that is not NaN lies in it. */
typedef struct Interval {
    double low, high;
} Interval;

#define RANGE_ALL ((Interval){-INFINITY, INFINITY})

static inline bool range_has_zero(Interval range)
{
    return range.low <= 0 && range.high >= 0;
}

static inline double range_largest(Interval range)
{
    return fmax(fabs(range.low), fabs(range.high));
}

static inline double range_smallest(Interval range)
{
    return range_has_zero(range) ? 0 : fmin(fabs(range.low), fabs(range.high));
}

/* What a node does with the elements of an operand. */
typedef enum FloatUse {
    USE_AS_BEFORE, /* in a list of uses: as the operand before it */
    USE_NONE,      /* it reads only the shape, or an integer */
    USE_MOVED,     /* copies them, or picks among them */
    USE_FACTOR,
    USE_DIVISOR,
    USE_ADDEND,
    USE_WEIGHT,    /* a factor in a sum of products */
    USE_POOLED,    /* adds many of them up */
    USE_SMOOTH,    /* a function that magnifies no error much */
    USE_EXPONENT,  /* turns an absolute error into a relative one */
    USE_SINGULAR,  /* a function that is infinitely steep at zero */
    USE_THRESHOLD, /* one that jumps at a few places, or ranks them */
    USE_STEPS,     /* one that does so all over */
    USE_BITS,      /* shows each bit, the sign of a zero too */
} FloatUse;

enum { MAX_FLOAT_USES = 5 };
/* A factor above this brings the last digits of a difference to the front. */
enum { MAX_GAIN = 256 };

typedef struct FloatFacts {
    Interval range;
    /* Of a value that is made of constants alone, the sizes of its elements; if `is_sampled`, of the first ones. */
    double smallest, largest;
    /* The size of a constant term that no operand shows, such as a normalisation's mean over its spread. */
    double hidden_term;
    /* How large the terms that make the value are, if inputs, trained layers and normalisations give numbers near 1.
     * Its rounding errors are in the last digits of that. Of a constant, the mean size of the elements that were read.
     */
    double size;
    /* Where the node is linear in each element, the factors of its first operand and of the others; otherwise 0. */
    Interval slopes[2];
    float power;                  /* to which it raises its first operand, or 0 */
    uint8_t uses[MAX_FLOAT_USES]; /* further operands are used as the last */
    bool is_constant, is_sampled;
    bool is_embedding; /* rows of a large table that the run picks: data, though made of constants */
    bool may_cancel;   /* the result can be much smaller than the terms that make it */
    bool cancels;      /* a value cancels out of them: see analysis/cancellation.h */
    bool is_raw;       /* an input or a whole number, which has at most been moved, or multiplied by another such */
    bool is_switch;    /* it is probably all zeros and ones, of which a large negative factor makes a mask */
    bool normalises;   /* the size of the result does not follow that of the first operand */
    bool is_layer;     /* it adds up many products with trained weights, in an order that each runtime chooses */
    bool is_widened;   /* runtimes may hand its result on with more digits, and a wider range, than its dtype has */
    bool is_exact;     /* IEEE 754 defines each bit of the result */
} FloatFacts;

#define FACTS_UNKNOWN ((FloatFacts){.range = RANGE_ALL, .size = 1})

static inline FloatUse float_use(const FloatFacts *facts, uint32_t operand)
{
    return facts->uses[operand < MAX_FLOAT_USES ? operand : MAX_FLOAT_USES - 1];
}

#endif
