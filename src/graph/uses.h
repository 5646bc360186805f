/* Use lists and positions. Reading, printing and plain term rewriting need neither, so they are built on demand. */
#ifndef GRAPH_USES_H
#define GRAPH_USES_H

#include "graph/graph.h"

/* From now on the graph keeps them. Everything below but `graph_set_operand` needs that. */
void graph_track(Graph *graph);
void graph_untrack(Graph *graph);

#define graph_each_use(use, graph, value) \
    for (UseId use = (graph)->links[value].first_use; use; (use) = (graph)->uses.items[use].next)

static inline NodeId graph_user(const Graph *graph, UseId use)
{
    return graph->uses.items[use].user;
}

static inline uint32_t graph_use_index(const Graph *graph, UseId use)
{
    return use - graph->links[graph_user(graph, use)].operand_uses;
}

static inline uint32_t graph_use_count(const Graph *graph, NodeId value)
{
    return graph->links[value].use_count;
}

/* Within a region, a value's position is below that of its readers. */
static inline uint64_t graph_position(const Graph *graph, NodeId value)
{
    return graph->links[graph_producer(graph, value)].position;
}

static inline GraphPlace graph_place(const Graph *graph, NodeId value)
{
    return (GraphPlace){graph_position(graph, value), graph->infos[value].region};
}

static inline bool graph_place_is_before(GraphPlace a, GraphPlace b)
{
    if (a.region != b.region)
        return a.region < b.region;
    return a.position < b.position;
}

/* Whether any output of the node has a use. */
static inline bool graph_is_used(const Graph *graph, NodeId node)
{
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        if (graph_use_count(graph, graph_output(graph, node, i)))
            return true;
    return false;
}

/* How many outputs of its region the value is. */
uint32_t graph_output_uses(const Graph *graph, NodeId value);
/* Sorts values of one region by position, then by output. */
void graph_sort_values(Graph *graph, NodeId *values, size_t count);

/* The node that stands for a use in the region of the used value: for one in a nested graph, its owner. */
static inline NodeId graph_reader(const Graph *graph, UseId use)
{
    NodeId user = graph_user(graph, use);
    if (graph_op(graph, user) == OP_CAPTURE)
        return graph_region_of(graph, user)->owner;
    if (UNLIKELY(graph->is_ir)) {
        RegionId region = graph->infos[graph_operand(graph, user, graph_use_index(graph, use))].region;
        while (graph->infos[user].region != region && graph_has(graph, user, NODE_ATTACHED))
            user = graph_region_of(graph, user)->owner;
    }
    return user;
}

/* Replacing (replace.c) */

void graph_set_operand(Graph *graph, NodeId node, uint32_t index, NodeId value);
/* Points every reader of `from` at `to`, which must come before them all. */
void graph_replace(Graph *graph, NodeId from, NodeId to);
/* The same at a cost that does not grow with the readers: the two nodes exchange their ids, and each reader and
 * reference stays with its id. Both must be exchangeable, and `to` must have no reader. */
void graph_exchange(Graph *graph, NodeId from, NodeId to);
bool graph_is_exchangeable(const Graph *graph, NodeId node);
/* A value without a name takes over the name, declared type and metadata of the one that it replaces. */
void graph_hand_over(Graph *graph, NodeId from, NodeId to);

#endif
