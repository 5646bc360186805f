/* One proof in the making. */
#ifndef PROVE_PROOF_H
#define PROVE_PROOF_H

#include "prove/cases.h"
#include "prove/prove.h"

typedef struct Assignment {
    Term variable;
    uint64_t bits;
} Assignment;

typedef Vec(Assignment) Model;

/* How the first case that was not settled quickly has been put to the solver. The later ones are only wider. */
typedef enum Tactic { TACTIC_NONE, TACTIC_WHOLE, TACTIC_SPLIT } Tactic;

typedef struct Proof {
    const Prover *prover;
    const Def *theorem;
    Solver *solver;
    Explorer explorer;
    ProofResult verdict;
    uint32_t queries;
    Model model;         /* of the last query that could be satisfied */
    const char *term;    /* that was last replayed */
    const char *guesses; /* what the solver has made of its nodes that cannot be computed, as a clause; or empty */
    Tactic tactic;
    bool splits_on_shifts;
    size_t first_split; /* where the search for a leaf to split on starts */
} Proof;

/* queries.c */

Answer proof_ask(Proof *proof, Term formula, double seconds);
/* 0 for a variable that does not matter. */
uint64_t proof_value(const Proof *proof, Term variable);
/* Whether the case fails. */
Answer proof_solve(Proof *proof, const Case *wanted, double seconds);
/* Finds a model with small numbers, for a case that fails and at whose end the explorer stands. */
void proof_shrink(Proof *proof, const Case *wanted);

/* counterexample.c */

/* Runs the model in the engine. If it is a counterexample there, this says so in the verdict and returns true. */
bool proof_replay(Proof *proof);

#endif
