/* What the static checks share: a space of terms, and a bench on which the engine runs a witness. */
#ifndef CHECK_CONFLICTS_LAB_H
#define CHECK_CONFLICTS_LAB_H

#include "check/conflicts/conflicts.h"
#include "check/conflicts/witness.h"

/* Chance finds values for short conditions, but not for long ones: those get only the plainest witnesses. */
enum { SHORT_CONDITIONS = 24, PLAINEST_ATTEMPTS = 2 };

typedef Vec(const Pass *) Passes;

typedef struct Lab {
    const Program *program;
    const Compiled *compiled;
    Heap *heap;
    Arena arena;
    Diags *diags;
    TermSpace space;
    bool with_library;
    bool *is_judged;     /* for each pass */
    bool *is_blamed;     /* for each rule: it is dead or it loops, so more about it would be noise */
    uint32_t *intricacy; /* for each rule, the size of its conditions with all that they call */
    IntMap reported;     /* pairs of rules */

    /* The witness on the bench. */
    const Witness *witness;
    Step step;
    Settings *settings;
    Heap *bench;
    Diags *unheard;
    Graph *graph;
    RuleCounts *counts; /* of the last run */
} Lab;

/* bench.c */

/* Clears the bench and reads a witness. False if it is no graph that could run. */
bool bench_read(Lab *lab, const Witness *witness);
/* Tries a member of a pass at a position in the first output; NULL stands for that output. */
Outcome bench_try(Lab *lab, const Pass *pass, uint32_t member, const Position *position, bool commits);
/* Runs the step on what is on the bench, with a small limit. */
RunEnd bench_run(Lab *lab, const Step *step);
/* Runs that step again and again on the witness that was last read. */
Replay bench_replay(Lab *lab);

/* rivals.c */

/* The members that may match the term, however its holes are filled, in rising order. The caller frees the list. */
IdVec rivals_at(Lab *lab, const Pass *pass, Term *term);
/* Sorts a list, and drops what it repeats. */
void rivals_sort(IdVec *ids);

/* check.c */

/* Whether the rule is this check's business. */
bool lab_owns(const Lab *lab, const Rule *rule);
/* Whether two members are still to be compared here. */
bool lab_may_pair(const Lab *lab, const Pass *pass, uint32_t a, uint32_t b);
void lab_note_pair(Lab *lab, const Rule *a, const Rule *b);

/* Each reports what it finds. */
void find_impossible(Lab *lab, const Rule *rule);
void find_shadows(Lab *lab, const Pass *pass);
void find_overlaps(Lab *lab, const Pass *pass);
/* `step` is a pass or a `repeat`, and `passes` are all those in it. */
void find_circles(Lab *lab, const Step *step, const Passes *passes);

#endif
