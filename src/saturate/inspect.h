/* Looking into an e-graph, during the `look` of a watch. */
#ifndef SATURATE_INSPECT_H
#define SATURATE_INSPECT_H

#include "egraph/proofs.h"
#include "saturate/saturate.h"

/* What the head of an e-node stands for. */
typedef struct Head {
    OpId op; /* also OP_CONST; OP_INPUT for any other leaf; OP_ABSENT for a fixed node, and OP_OUTPUT for its outputs */
    const Attr *attrs;
    uint32_t attr_count;
    const Type *type; /* where that is part of what the node is */
    bool has_gaps;    /* an operand is omitted */
    Tensor *tensor;
    bool is_shared; /* the graph reads the constant more than once, which makes it dearer to fold */
    NodeId value;   /* the leaf, the fixed node or its output; for a constant, its mirror once it has one */
} Head;

EGraph *saturation_egraph(const Saturation *saturation);
const Head *saturation_head(const Saturation *saturation, uint32_t head);
/* Whether the result has it. */
bool saturation_uses(const Saturation *saturation, EId node);
/* The values that are read from outside the e-graph, and the effects. */
const IdVec *saturation_roots(const Saturation *saturation);

/* How a value of the graph becomes its part of the result. The reason of a step is its rule's index, counted from 1. */
typedef struct Derivation {
    TermId from, to; /* 0 if the value is not in the e-graph; only `to`, if the result does without it */
    Chain chain;
} Derivation;

/* It needs `keeps_proofs`. */
Derivation saturation_derive(Saturation *saturation, NodeId value);

#endif
