/* Seeded elements for the inputs of a trial. */
#ifndef VERIFY_SAMPLES_H
#define VERIFY_SAMPLES_H

#include "base/hash.h"
#include "verify/words.h"

typedef enum Flavour {
    /* One of these three suits most operators. */
    FLAVOUR_ORDINARY, /* small, of either sign, and never zero */
    FLAVOUR_POSITIVE,
    FLAVOUR_INDICES, /* integers are 0 and -1, which any axis has */

    FLAVOUR_TINY,  /* so that an epsilon counts */
    FLAVOUR_FLAT,  /* each input is one round number, so nothing varies along an axis */
    FLAVOUR_ROUND, /* both zeros, small whole numbers and halves, and what lies beside the rewrite's own constants */
    FLAVOUR_NOT_FINITE,
    FLAVOUR_LARGE, /* so that an exponential overflows */
    FLAVOUR_HUGE,  /* so that a product does; for integers, the ends of their range */

    /* These count only where the old side does not overflow. */
    FLAVOUR_AT_CONSTANT, /* each input is one of the constants, or its negation, and some elements are neighbours */
    FLAVOUR_COMBINED,    /* sums, products and quotients of the constants, their multiples, and neighbours */
    FLAVOUR_SCALED,      /* each input is on a scale of its own */
    FLAVOUR_COUNT
} Flavour;

enum { PLAIN_FLAVOURS = FLAVOUR_TINY, MAX_LANDMARKS = 16 };

/* A number of the rewrite: an attribute, or the first element of `tensor`. */
typedef struct Landmark {
    double number;
    const Tensor *tensor; /* or NULL */
} Landmark;

/* What a rewrite's inputs are drawn from. */
typedef struct Palette {
    IntRange word;        /* of integers that have no type */
    bool spares_products; /* no float is huge */
    bool spares_squares;  /* none is so large or small that its square is out of range */
    Landmark landmarks[MAX_LANDMARKS];
    uint32_t landmark_count;
} Palette;

/* How one input is drawn. */
typedef struct Draw {
    Flavour flavour;
    uint32_t turn; /* how many trials of this flavour came before */
    bool is_typed; /* the graph gives its dtype */
    uint64_t *seed;
} Draw;

static inline uint64_t samples_random(uint64_t *seed)
{
    return hash_mix(hash_mix(1, ++*seed), 1);
}

/* Adds the numbers in a constant or an attribute, while there is room. */
void samples_add_landmark(Palette *palette, Val value);
/* The numeric dtypes, and those of 8 bits and fewer. */
bool samples_can_fill(DType dtype);
/* Of a numeric dtype. `is_typed` is as in a Draw. */
IntRange samples_range(const Palette *palette, DType dtype, bool is_typed);
void samples_fill(Tensor *tensor, const Palette *palette, Draw draw);

#endif
