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

typedef struct Proof {
    const Prover *prover;
    const Def *subject;
    Solver *solver;
    Explorer explorer;
    Judgement verdict;
    uint32_t queries;
    Model model;       /* of the last query that could be satisfied */
    bool splits_first; /* an earlier case was too hard as a whole */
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
