/* Proves many rules and analyses on threads, and gives their verdicts in order. */
#ifndef PROVE_SCHEDULE_H
#define PROVE_SCHEDULE_H

#include "prove/prove.h"

typedef Vec(const Def *) Subjects;

typedef struct Schedule Schedule;

/* The subjects start with all analyses that have a claim. NULL if no thread can be started. Closing the heap waits for
 * the proofs that have begun. */
Schedule *schedule_start(Heap *heap, const Prover *prover, const SolverProgram *solver, const Subjects *subjects,
                         size_t threads);
/* Gives each verdict once, in order; NULL if it is not there after a moment. What rests on an analysis is proved only
 * if that is, and assumes its axioms. */
const Judgement *schedule_await(Schedule *schedule, size_t index);
size_t schedule_finished(Schedule *schedule);

#endif
