/* Whether a node leads to an operator. Answers are kept, and dropped for just the nodes above which the graph changes.
 */
#ifndef GRAPH_DOWNSTREAM_H
#define GRAPH_DOWNSTREAM_H

#include "graph/graph.h"

/* A node that has an answer has only readers that have one too, or that are of the operator. */
struct Downstream {
    IntMap answers; /* by a node's serial and the operator */
    IdVec ops;      /* those that were asked for */
    IdVec changed;  /* the values that have gained or lost a use since the last question */
};

/* Whether a node of that operator in the same region depends on the node. The graph must be tracked. */
bool downstream_has(Graph *graph, NodeId node, OpId op);
void downstream_forget(Graph *graph);

/* For caches.h: both need `graph->downstream` to exist. */
void downstream_note_change(Graph *graph, NodeId value);
/* A node that has just been attached is a new reader of what its nested graphs capture. */
void downstream_note_captures(Graph *graph, NodeId node);

#endif
