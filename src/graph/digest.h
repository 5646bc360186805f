/* Hashes of the structure below a value. Equal values have equal digests, so two deep values that differ far down are
 * told apart at once. A value has one only while all below it have theirs, so forgetting them costs no more than
 * computing them did. */
#ifndef GRAPH_DIGEST_H
#define GRAPH_DIGEST_H

#include "graph/graph.h"

/* Never 0. The graph must be tracked. */
uint32_t digest_of(Graph *graph, NodeId value);
/* Forgets the digests of the node and of all that depends on it, and those of drafts. */
void digest_forget(Graph *graph, NodeId node);

#endif
