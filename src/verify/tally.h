/* How many rewrites were checked, and why the others were not. */
#ifndef VERIFY_TALLY_H
#define VERIFY_TALLY_H

#include "base/arena.h"
#include "base/vec.h"
#include "base/writer.h"

typedef struct Excuse {
    const char *rule, *reason;
    uint64_t rewrites;
} Excuse;

/* Set the heap of the arena, and leave the rest zero. */
typedef struct VerifyTally {
    Arena arena;
    uint64_t checked, loosely; /* the second are among the first */
    uint64_t unchecked;
    uint64_t needless;   /* they compute nothing */
    Vec(Excuse) excuses; /* the most frequent first */
} VerifyTally;

/* Copies the texts. */
void verify_tally_unchecked(VerifyTally *tally, const char *rule, const char *reason, uint64_t rewrites);
void verify_tally_write(const VerifyTally *tally, Writer *out);

#endif
