/* One order for the nodes that rules have built.
 *
 * A normal form that a condition has computed and a result reuses is made early on the term machine, but placed with
 * the result on the worklist. So that the output does not show which of them ran, a pass that calls `normal` ends by
 * putting each such node just before its first reader. */
#include "exec/vm/vm.h"
#include "graph/postorder.h"

static bool is_loose(Graph *graph, NodeId node)
{
    return graph->infos[node].rule && !graph_has(graph, node, NODE_PINNED) && graph_is_pure(graph, node);
}

static void gather_before(Graph *graph, NodeId reader, NodeId before)
{
    size_t base = graph->walk.count;
    bool is_done = false;
    postorder_push_operands(graph, reader);
    for (NodeId node; (node = graph_producer(graph, postorder_next(graph, base, &is_done)));) {
        if (is_done) {
            graph_move_before(graph, node, before);
        } else if (!graph_has(graph, node, NODE_MARKED) && is_loose(graph, node)) {
            postorder_open(graph, node);
            postorder_push_operands(graph, node);
        }
    }
}

void matcher_arrange_built_nodes(Matcher *matcher)
{
    Graph *graph = matcher->graph;
    if (graph->dialect || graph->regions.count > 1)
        return; /* the term machine never runs there */
    graph_each_node (node, graph, MAIN_REGION)
        if (!is_loose(graph, node))
            gather_before(graph, node, node);
    gather_before(graph, graph_region(graph, MAIN_REGION)->result, NO_NODE);
    graph_each_node (node, graph, MAIN_REGION)
        graph->nodes[node].flags &= (uint8_t)~NODE_MARKED;
}
