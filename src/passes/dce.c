/* Removing what nothing needs. A node dies with its last reader anyway, so this concerns only nodes and weights that
 * were loaded without readers, and functions that nothing calls. */
#include "passes/rules.h"

static uint64_t sweep_nodes(Graph *graph)
{
    uint64_t count = 0;
    for (NodeId node = 1; node < graph->node_count; node++) {
        OpId op = graph_op(graph, node);
        if ((op < OP_FIRST && op != OP_CONST) || !graph_has(graph, node, NODE_PINNED) ||
            graph_region_of(graph, node)->foreign || graph_is_effect(graph, node))
            continue;
        count += !graph_is_used(graph, node);
        graph_unpin(graph, node);
    }
    return count;
}

static uint64_t sweep_functions(Graph *graph)
{
    uint64_t count = 0;
    bool *is_called = heap_new(graph->heap, bool, graph->ops.ops.count);
    for (NodeId node = 1; node < graph->node_count; node++)
        is_called[graph_op(graph, node)] = true;
    for (RegionId id = 0; id < graph->regions.count; id++) {
        if (graph_region(graph, id)->kind == REGION_FUNCTION && !is_called[graph_region(graph, id)->function]) {
            graph_free_region(graph, id);
            count++;
        }
    }
    heap_free(graph->heap, is_called);
    return count;
}

uint64_t native_dce(const PassContext *context)
{
    uint64_t count = sweep_nodes(context->graph);
    for (uint64_t freed = context->functions->count; freed; count += freed)
        freed = sweep_functions(context->graph);
    return count;
}
