/* The structure of a term or a graph as a number, to compare what does not exist at the same time. Sharing does not
 * count, and names count only for inputs. */
#ifndef GRAPH_FINGERPRINT_H
#define GRAPH_FINGERPRINT_H

#include "graph/graph.h"

typedef struct Fingerprint {
    uint64_t hash;
    uint64_t weight; /* nodes, operands and elements of constants */
} Fingerprint;

/* Says whether a value stands for itself, whatever it is made of now. */
typedef bool FingerprintCut(const void *context, Graph *graph, NodeId value);

/* Exact. The value may be a draft. */
Fingerprint fingerprint_term(Graph *graph, NodeId value, FingerprintCut *cut, const void *context);
/* Of the outputs, effects and functions, as a person would compare two results: the operands of a commutative
 * operator have no order, and the floats of a short constant count only to about four digits. */
uint64_t fingerprint_graph(Graph *graph);
/* Of all that a rule can see, so here sharing, order, names and types do count. It takes in the caller's note on each
 * node, by id. */
uint64_t fingerprint_layout(Graph *graph, const uint64_t *notes);
/* Of the attributes and the type of a node without nested graphs. */
uint64_t fingerprint_attributes(Graph *graph, NodeId node);

#endif
