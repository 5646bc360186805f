/* Which values have a size, so that a rule finds where to read one without a search. The graph must be tracked. */
#ifndef GRAPH_SIZE_INDEX_H
#define GRAPH_SIZE_INDEX_H

#include "graph/graph.h"

typedef enum SizeSource {
    SIZES_IN_ELEMENTS, /* an i64 scalar or vector, computed by a node, that has the sizes among its elements */
    SIZES_IN_SHAPE,    /* an input that has them among its dimensions */
    SIZES_AS_SHAPE,    /* an input that has just this shape */
} SizeSource;

/* The earliest such value that comes before `value` in its region, or NO_NODE. There must be at least one size. */
NodeId size_index_find(Graph *graph, SizeSource source, NodeId value, const Dim *sizes, uint32_t count);

/* For caches.h. The first needs the index to exist. */
void size_index_note(Graph *graph, NodeId value);
void size_index_free(Graph *graph);

#endif
