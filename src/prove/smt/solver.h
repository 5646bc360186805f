/* An SMT solver in a process of its own. */
#ifndef PROVE_SMT_SOLVER_H
#define PROVE_SMT_SOLVER_H

#include <stdatomic.h>

#include "os/process.h"
#include "prove/smt/smt.h"

typedef struct SolverProgram {
    const char *name, *argument;
} SolverProgram;

/* Set the first, and perhaps the second. It starts when it is first asked, and again after it had to be stopped. */
typedef struct Solver {
    const SolverProgram *program;
    const atomic_bool *is_cancelled;
    Coprocess process;
    bool is_running;
    char reply[256]; /* the start of the last one */
} Solver;

typedef enum Answer { ANSWER_NO, ANSWER_YES, ANSWER_TIMEOUT, ANSWER_FAILED /* see `reply` */ } Answer;

/* The best that is installed, or NULL. */
const SolverProgram *solver_find(void);
/* Whether the query can be satisfied. */
Answer solver_check(Solver *solver, Str query, double seconds);
/* After a yes: the bits of one of its variables. */
bool solver_value(Solver *solver, Term variable, uint64_t *bits);
void solver_stop(Solver *solver);

#endif
