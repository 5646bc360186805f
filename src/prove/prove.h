/* Proves a rule or an analysis for all inputs, or finds a counterexample. */
#ifndef PROVE_PROVE_H
#define PROVE_PROVE_H

#include "compile/code.h"
#include "driver/settings.h"
#include "prove/smt/solver.h"

#define PROVER_SECONDS 30.0
#define PROVER_BITS 64.0

/* It is only read, so threads may share it. */
typedef struct Prover {
    const Compiled *compiled;
    const Program *elements; /* the meanings of the dialect's operators, or NULL */
    const Settings *settings;
    double seconds;                  /* for each query */
    double max_bits;                 /* of the types that are chosen, where there is a choice */
    const char *query_folder;        /* keeps the queries; or NULL */
    const atomic_bool *is_cancelled; /* may be NULL; once it is set, every query times out */
} Prover;

typedef enum VerdictKind {
    VERDICT_PROVED,
    VERDICT_REFUTED,
    VERDICT_UNKNOWN,
    VERDICT_UNSUPPORTED,
    VERDICT_KINDS
} VerdictKind;

extern const char *const VERDICT_NAMES[VERDICT_KINDS];

typedef struct ProofResult {
    VerdictKind kind;
    const char *reason;
    const char *test;     /* of a refuted rule: one that fails while the rule fires on the counterexample */
    const bool *rests_on; /* for each analysis, whether its claim was assumed */
    bool *assumes;        /* the same for each axiom */
    const char *failure;  /* why a query could not be kept, or NULL */
} ProofResult;

/* `theorem` is a Rule or an Analysis. The verdict lives in the heap, and so does all the work that has led to it. */
ProofResult prove(const Prover *prover, const Def *theorem, Solver *solver, Heap *heap);

#endif
