/* The nodes of compiler IR that have a `sym_name`, such as functions and globals. The graph must be tracked. */
#ifndef GRAPH_SYMBOLS_H
#define GRAPH_SYMBOLS_H

#include "graph/graph.h"

/* The one of that name in the nearest region around the value that has one, or NO_NODE. */
NodeId symbols_find(Graph *graph, NodeId value, Str name);

/* For caches.h. It needs the index to exist. */
void symbols_note(Graph *graph, NodeId node);

#endif
