/* What the static checks share: a space of terms, and a sandbox in which the engine runs a witness. */
#ifndef CHECK_CONFLICTS_CHECKER_H
#define CHECK_CONFLICTS_CHECKER_H

#include "check/conflicts/conflicts.h"
#include "check/conflicts/witness.h"

/* Chance finds values for short conditions, but not for long ones: those get only the plainest witnesses. */
enum { SHORT_CONDITIONS = 24, PLAINEST_ATTEMPTS = 2 };

typedef Vec(const Pass *) Passes;

typedef struct Checker {
    const Program *program;
    const Compiled *compiled;
    Heap *heap;
    Arena arena;
    Diags *diags;
    TermSpace space;
    bool with_library;
    bool *is_checked;    /* for each pass */
    bool *is_blamed;     /* for each rule: it is dead or it loops, so more about it would be noise */
    uint32_t *intricacy; /* for each rule, the size of its conditions with all that they call */
    IntMap reported;     /* pairs of rules */

    /* The witness in the sandbox. */
    const Witness *witness;
    Step step;
    Settings *settings;
    Heap *sandbox;
    Diags *unheard;
    Graph *graph;
    RuleCounts *counts; /* of the last run */
} Checker;

/* sandbox.c */

/* Clears the sandbox and reads a witness. False if it is no graph that could run. */
bool sandbox_read(Checker *checker, const Witness *witness);
/* Tries a member of a pass at a position in the first output; NULL stands for that output. */
Outcome sandbox_try(Checker *checker, const Pass *pass, uint32_t member, const Position *position, bool commits);
/* Runs the step on what is in the sandbox, with a small limit. */
RunEnd sandbox_run(Checker *checker, const Step *step);
/* Runs that step again and again on the witness that was last read. */
Replay sandbox_replay(Checker *checker);

/* rivals.c */

/* The members that may match the term, however its holes are filled, in rising order. The caller frees the list. */
IdVec rivals_at(Checker *checker, const Pass *pass, Term *term);
/* Sorts a list, and drops what it repeats. */
void rivals_sort(IdVec *ids);

/* checker.c */

/* Whether faults there are to be reported. Those of the library are only if it was asked for. */
bool checker_owns_module(const Checker *checker, const Module *module);
bool checker_owns(const Checker *checker, const Rule *rule);
/* Whether two members are still to be compared here. */
bool checker_may_pair(const Checker *checker, const Pass *pass, uint32_t a, uint32_t b);
void checker_note_pair(Checker *checker, const Rule *a, const Rule *b);

/* Each reports what it finds. */
void find_impossible(Checker *checker, const Rule *rule);
void find_shadows(Checker *checker, const Pass *pass);
void find_overlaps(Checker *checker, const Pass *pass);
/* `step` is a pass or a `repeat`, and `passes` are all those in it. */
void find_cycles(Checker *checker, const Step *step, const Passes *passes);

#endif
