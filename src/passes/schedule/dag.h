/* A region's nodes by number, with all that must precede each: a snapshot for the passes that reorder them. */
#ifndef PASSES_SCHEDULE_DAG_H
#define PASSES_SCHEDULE_DAG_H

#include "graph/graph.h"

/* A node's place in the region's list when the snapshot was taken, counted from 1; 0 is none. */
typedef uint32_t Vertex;

typedef struct Dag {
    Graph *graph;
    RegionId region;
    IdVec nodes;     /* for each vertex */
    IntMap vertices; /* from a node */
    /* Each vertex has a run of both, and each run is free of repeats. `reads` holds the values that the node or its
     * nested graphs read. `before` holds their vertices and, for an impure node, the impure one before it. */
    IdVec reads, before;
    IdVec read_ends, before_ends;
} Dag;

typedef struct IdSpan {
    uint32_t *items;
    size_t count;
} IdSpan;

Dag dag_take(Graph *graph, RegionId region);
void dag_free(Dag *dag);
/* Puts the region's list in this order, which has every vertex once. */
void dag_arrange(const Dag *dag, const IdVec *order);
/* Puts it back as it was. */
void dag_restore(const Dag *dag);

/* One more than the last vertex. */
static inline Vertex dag_end(const Dag *dag)
{
    return (Vertex)dag->nodes.count;
}

/* 0 for an input or a capture. */
static inline Vertex dag_vertex(const Dag *dag, NodeId value)
{
    return intmap_get(&dag->vertices, graph_producer(dag->graph, value));
}

static inline IdSpan dag_run(const IdVec *items, const IdVec *ends, uint32_t index)
{
    uint32_t start = ends->items[index - 1], count = ends->items[index] - start;
    return (IdSpan){count ? items->items + start : NULL, count};
}

static inline IdSpan dag_reads(const Dag *dag, Vertex vertex)
{
    return dag_run(&dag->reads, &dag->read_ends, vertex);
}

static inline IdSpan dag_before(const Dag *dag, Vertex vertex)
{
    return dag_run(&dag->before, &dag->before_ends, vertex);
}

#endif
