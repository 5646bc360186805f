/* Why two terms are equal. Each e-node stands for one concrete term, and the terms of a class form a tree, whose edges
 * are rules and congruences. Keeping this changes nothing in the e-graph. */
#ifndef EGRAPH_PROOFS_H
#define EGRAPH_PROOFS_H

#include "egraph/egraph.h"

/* An e-node of `terms`, in which nothing is ever merged. */
typedef EId TermId;

enum { BY_CONGRUENCE = 0 };

typedef struct ProofEdge {
    TermId next;     /* towards the root of its tree */
    uint32_t reason; /* the owner's number of a rule, or BY_CONGRUENCE */
    bool is_reversed;
    TermId tree; /* a union-find of the trees */
    uint32_t tree_size;
    uint32_t size; /* of the term as it is printed, up to a limit */
    uint32_t mark;
} ProofEdge;

typedef struct Proofs {
    EGraph *egraph, *terms; /* their heads have the same numbers */
    IdVec term_of;          /* for each e-node */
    Vec(ProofEdge) edges;   /* for each term */
    IdVec args;
    uint32_t marks;
} Proofs;

/* For an e-graph without e-nodes, which from then on keeps them. */
Proofs *proofs_start(EGraph *egraph);

/* The head of an e-node on other terms of its operands' classes. */
TermId proofs_variant(Proofs *proofs, EId node, const TermId *args);
/* A rule has rewritten one term to the other. */
void proofs_link(Proofs *proofs, TermId from, TermId to, uint32_t reason);

typedef struct ChainStep {
    uint32_t reason;
    bool is_reversed;     /* the rule makes `before` of `after` */
    TermId before, after; /* subterms */
    TermId whole;         /* afterwards; 0 if the terms are large */
} ChainStep;

typedef struct Chain {
    Vec(ChainStep) steps; /* of large terms, those of a subterm come once, however often it does */
    bool is_cut;          /* there were too many */
} Chain;

/* For two terms of one class. It lives in the e-graph's heap. */
Chain proofs_explain(Proofs *proofs, TermId from, TermId to);

#endif
