/* The values that conditions mention. They are the ones worth trying in a witness. */
#ifndef CHECK_CONFLICTS_HINTS_H
#define CHECK_CONFLICTS_HINTS_H

#include "ir/ir.h"

/* Zero is empty. */
typedef struct Hints {
    Vec(Val) values;       /* numbers with their neighbours, dtypes, strings and operators */
    Vec(const Ir *) lists; /* of literals */
    IdVec switches;        /* boolean options */
    IdVec widths;          /* in bits, to which they or the results wrap a number */
    unsigned reads;        /* the flags of the built-in functions that they call */
    uint32_t size;         /* of the conditions, in nodes */
    IntMap searched;       /* for widths: functions and operators */
    IntMap seen;           /* functions and patterns */
} Hints;

/* Adds those of a rule, and of the functions and named patterns that it calls. */
void hints_add(Heap *heap, Hints *hints, const Rule *rule);
/* Adds the widths, also of the meanings of the operators that it builds. */
void hints_add_widths(Heap *heap, Hints *hints, const Program *program, const Rule *rule);
void hints_free(Heap *heap, Hints *hints);

#endif
