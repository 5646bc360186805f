/* What there is to prove: one case for each path through a rule or an analysis. */
#ifndef PROVE_CASES_H
#define PROVE_CASES_H

#include "prove/symbolic/symbolic.h"

typedef struct Case {
    Term fires;           /* the rule applies; or the analysis gives a fact, whose claim is true */
    Term has_value;       /* and what it replaces is neither poison nor undefined */
    Term fails;           /* it applies, and is wrong */
    Term has_value_alone; /* `has_value`, were there no axioms */
    unsigned size;        /* the bits of its leaves */
    uint32_t number;
    Choices choices;
} Case;

typedef Vec(Case) Cases;

enum { MAX_PATHS = 1000000 };

/* `theorem` is a Rule or an Analysis. The cases are distinct, and the narrowest come first. False if there are more
 * paths than MAX_PATHS, or if the explorer meets an obstacle; it then gives the cases that it has. */
bool cases_find(Explorer *explorer, const Def *theorem, Cases *cases);
/* Leaves the explorer at the end of the case's path. */
void cases_revisit(Explorer *explorer, const Def *theorem, const Case *wanted);

#endif
