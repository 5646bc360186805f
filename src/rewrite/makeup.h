/* What a plan brings into the graph, and what it takes away. */
#ifndef REWRITE_MAKEUP_H
#define REWRITE_MAKEUP_H

#include "rewrite/rewrite.h"

/* What a plan's results are made of. */
typedef struct Makeup {
    IdVec drafts, constants; /* new operators, and new constants */
    IntMap seen;             /* those, and the nodes that they read */
} Makeup;

/* What `outer` reads counts as old, though it may be drafts. It may be NO_NODE. */
Makeup makeup_find(Graph *graph, const Plan *plan, NodeId outer);
void makeup_free(Graph *graph, Makeup *makeup);

typedef bool NodeTest(Graph *graph, NodeId node, void *context);

/* Whether the plan takes away a node that passes the test, perhaps inside a nested graph or a called function. */
bool makeup_removes(Rewriter *rewriter, const Plan *plan, const Makeup *makeup, NodeTest *test, void *context);
/* The same for a node of this operator. */
bool makeup_removes_op(Rewriter *rewriter, const Plan *plan, const Makeup *makeup, OpId op);

#endif
