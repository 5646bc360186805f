/* How many rewrites were checked, and why the others were not. */
#ifndef VERIFY_TOTALS_H
#define VERIFY_TOTALS_H

#include "base/arena.h"
#include "base/vec.h"
#include "base/writer.h"

typedef struct Excuse {
    const char *rule, *reason;
    uint64_t rewrites;
} Excuse;

/* Set the heap of the arena, and leave the rest zero. */
typedef struct VerifyTotals {
    Arena arena;
    uint64_t checked, loosely; /* the second are among the first */
    uint64_t unchecked;
    uint64_t changed; /* they change a result, as `fast_math` allows */
    bool trusts_shapes;
    uint64_t needless;   /* they compute nothing */
    Vec(Excuse) excuses; /* the most frequent first */
} VerifyTotals;

/* Copies the texts. */
void verify_totals_unchecked(VerifyTotals *totals, const char *rule, const char *reason, uint64_t rewrites);
void verify_totals_write(const VerifyTotals *totals, Writer *out);

#endif
