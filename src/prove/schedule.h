/* Proves many rules and analyses on threads, and gives their verdicts in order. */
#ifndef PROVE_SCHEDULE_H
#define PROVE_SCHEDULE_H

#include "prove/prove.h"

typedef Vec(const Def *) Theorems;

typedef struct Schedule Schedule;

/* The theorems start with all analyses that have a claim. NULL if no thread can be started. Closing the heap waits for
 * the proofs that have begun. */
Schedule *schedule_start(Heap *heap, const Prover *prover, const SolverProgram *solver, const Theorems *theorems,
                         size_t threads);
/* Gives each verdict once, in order; NULL if it is not there after a moment. What rests on an analysis is proved only
 * if that is, and assumes its axioms. */
const ProofResult *schedule_await(Schedule *schedule, size_t index);
size_t schedule_finished(Schedule *schedule);

#endif
