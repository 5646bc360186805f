/* A quick test of the operators around a node, which turns away most of the rules that the decision tree cannot tell
 * apart: those with named patterns, runs, many alternatives, or a `$f` that a condition on it or on the dtype narrows
 * down. It lets through all that can fire, and some that cannot. */
#ifndef COMPILE_TREE_PREFILTER_H
#define COMPILE_TREE_PREFILTER_H

#include "ir/ir.h"

enum { PREFILTER_BITS = 256, PREFILTER_MAX_OPERANDS = 8 /* that are searched */ };

typedef struct Prefilter {
    uint64_t ops[PREFILTER_BITS / 64]; /* operators share a bit if there are more */
    struct Prefilter *needs;           /* each must pass for some operand */
    struct Prefilter *next_need, *alternative;
    DType dtype; /* that the value must be known to have, or DTYPE_UNKNOWN */
} Prefilter;

static inline bool prefilter_has(const Prefilter *prefilter, OpId op)
{
    return prefilter->ops[op % PREFILTER_BITS / 64] >> op % 64 & 1;
}

/* Lives in the program's arena. NULL where anything may match, and for plain patterns without a dialect, which the tree
 * tests in full. */
const Prefilter *prefilter_build(Program *program, const Rule *rule);
/* The operators that the clauses allow the `f` of `$f` to be. */
Prefilter prefilter_of_operator(IrList clauses, const Ir *head);
/* Whether it may pass a node of this operator. */
bool prefilter_admits(const Prefilter *prefilter, OpId op);
bool prefilter_passes(const Prefilter *prefilter, const Graph *graph, NodeId value);

#endif
