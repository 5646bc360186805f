/* Looking for inputs on which the two sides of a rewrite differ. */
#ifndef VERIFY_SEARCH_H
#define VERIFY_SEARCH_H

#include "verify/difference.h"

/* Set the first five, and leave the rest zero. */
typedef struct Search {
    Leniency leniency;
    Flavour flavours; /* those before this one are tried */
    bool is_thorough; /* small inputs are drawn many times */
    uint64_t seed;
    bool precedes_raise; /* a new node that fails on an empty tensor is a gap, which a step at the new version may mend
                          */

    Palette palette;
    bool guesses_types; /* an input's dtype or rank is unknown, and the rest of the graph may rule out the guess */
    Trial trial;        /* the last one: if there is a difference, the counterexample */
    Difference difference;
    Coverage coverage;    /* of the trials that were compared; only while the search runs */
    bool changes_digits;  /* in a slice that IEEE 754 defines, the sides agreed only to within rounding */
    uint64_t compared;    /* trials */
    const char *obstacle; /* if none was, why not */
    const char *gap;      /* why some nested graph was not computed, or NULL */
} Search;

/* For a slice without an obstacle. The caller frees `trial`. */
void search_run(Search *search, const Program *program, Slice *slice);

#endif
