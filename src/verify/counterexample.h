/* Telling a person on which inputs a rewrite goes wrong. */
#ifndef VERIFY_COUNTEREXAMPLE_H
#define VERIFY_COUNTEREXAMPLE_H

#include "verify/search.h"

/* Indented lines, for a search that has found a difference: the inputs, and what each side makes of them. Where one
 * number for each input shows it too, those are given instead. */
/* Says whether it has named a sensitive reader. */
bool counterexample_write(Writer *out, const Search *search);
/* A line for the first old value that belies the claim of an analysis. Returns that analysis, or NULL. */
const Analysis *counterexample_write_claim(Writer *out, const Search *search, const Program *program);

#endif
