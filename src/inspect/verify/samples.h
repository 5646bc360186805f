/* Seeded elements for the inputs of a trial. */
#ifndef INSPECT_VERIFY_SAMPLES_H
#define INSPECT_VERIFY_SAMPLES_H

#include "base/hash.h"
#include "inspect/verify/words.h"

typedef enum Flavour {
    /* One of these three suits most operators. */
    FLAVOUR_ORDINARY, /* small, of either sign, and never zero */
    FLAVOUR_POSITIVE,
    FLAVOUR_INDICES, /* integers are 0 and -1, which any axis has */

    FLAVOUR_TINY,  /* so that an epsilon counts */
    FLAVOUR_FLAT,  /* each input is one round number, so nothing varies along an axis */
    FLAVOUR_ROUND, /* zero, small whole numbers and halves, and what lies at the rewrite's own constants */
    FLAVOUR_NOT_FINITE,
    FLAVOUR_LARGE, /* so that an exponential overflows */
    FLAVOUR_HUGE,  /* so that a product does; for integers, the ends of their range */
    FLAVOUR_COUNT
} Flavour;

enum { PLAIN_FLAVOURS = FLAVOUR_TINY, MOST_LANDMARKS = 8 };

/* What a rewrite's inputs are drawn from. */
typedef struct Palette {
    IntRange words;
    bool spares_products; /* no float is huge */
    double landmarks[MOST_LANDMARKS];
    uint32_t landmark_count;
} Palette;

static inline uint64_t samples_random(uint64_t *seed)
{
    return hash_mix(hash_mix(1, ++*seed), 1);
}

/* For a numeric dtype. */
void samples_fill(Tensor *tensor, const Palette *palette, Flavour flavour, uint64_t *seed);

#endif
