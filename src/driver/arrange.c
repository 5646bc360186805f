/* One order for the nodes that rules have built.
 *
 * A normal form that a condition has computed and a result reuses is made early on the term machine, but placed with
 * the result on the worklist. So that the output does not show which of them ran, a pass that calls `normal` ends by
 * putting each such node just before its first reader. */
#include "driver/driver.h"

static bool is_loose(Graph *graph, NodeId node)
{
    return graph->infos[node].rule && !graph_has(graph, node, NODE_PINNED) && graph_is_pure(graph, node);
}

/* On the stack, a node below NO_NODE is one whose inputs are above it. */
static void push_inputs(Graph *graph, NodeId node)
{
    for (uint32_t i = graph_arity(graph, node); i-- > 0;)
        if (graph_operand(graph, node, i))
            vec_push(graph->heap, &graph->walk, graph_producer(graph, graph_operand(graph, node, i)));
}

static void gather_before(Graph *graph, NodeId reader, NodeId before)
{
    IdVec *pending = &graph->walk;
    size_t base = pending->count;
    push_inputs(graph, reader);
    while (pending->count > base) {
        NodeId node = vec_pop(pending);
        if (!node) {
            graph_move_before(graph, vec_pop(pending), before);
        } else if (!graph_has(graph, node, NODE_MARKED) && is_loose(graph, node)) {
            graph->nodes[node].flags |= NODE_MARKED;
            vec_push(graph->heap, pending, node);
            vec_push(graph->heap, pending, NO_NODE);
            push_inputs(graph, node);
        }
    }
}

void arrange_built_nodes(Graph *graph)
{
    if (graph->dialect || graph->regions.count > 1)
        return; /* the term machine never runs there */
    graph_each_node (node, graph, MAIN_REGION)
        if (!is_loose(graph, node))
            gather_before(graph, node, node);
    gather_before(graph, graph_region(graph, MAIN_REGION)->result, NO_NODE);
    graph_each_node (node, graph, MAIN_REGION)
        graph->nodes[node].flags &= (uint8_t)~NODE_MARKED;
}
