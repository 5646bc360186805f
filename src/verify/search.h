/* Looking for inputs on which the two sides of a rewrite differ. */
#ifndef VERIFY_SEARCH_H
#define VERIFY_SEARCH_H

#include "verify/difference.h"

/* Set the first four, and leave the rest zero. */
typedef struct Search {
    Leniency leniency;
    Flavour flavours; /* those before this one are tried */
    bool is_thorough; /* small inputs are drawn many times */
    uint64_t seed;

    Palette palette;
    Trial trial; /* the last one: if there is a difference, the counterexample */
    Difference difference;
    uint64_t compared;    /* trials */
    const char *obstacle; /* if none was, why not */
    const char *gap;      /* why some branch could not be computed, or NULL */
} Search;

/* For a slice without an obstacle. The caller frees `trial`. */
void search_run(Search *search, const Program *program, Slice *slice);

#endif
