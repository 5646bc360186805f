/* Freeing nodes and regions. A node frees the nested graphs that it owns, so this recurses as deep as they nest. */
#include "graph/caches.h"
#include "graph/internal.h"

static void recycle(Graph *graph, NodeId node)
{
    assert(graph->nodes[node].refs == 0 && !graph_has(graph, node, NODE_PINNED));
    assert(!graph->links || graph->links[node].use_count == 0);
    caches_note_freed(graph, node);
    NodeExtra *extra = graph->infos[node].extra;
    if (extra) {
        extra->source = graph->free_extras;
        graph->free_extras = extra;
    }
    if (graph_has(graph, node, NODE_SPILLED))
        runs_give_back(graph->heap, &graph->spill_runs, graph->nodes[node].operands[0], graph_arity(graph, node));
    if (graph->links)
        graph->links[node].serial = 0;
    graph->nodes[node] = (Node){.operands = {graph->free_nodes}};
    graph->free_nodes = node;
}

/* Called when a value has lost its last reference: its node dies unless another output has one. */
static void condemn(Graph *graph, NodeId value)
{
    NodeId node = graph_producer(graph, value);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        if (graph->nodes[graph_output(graph, node, i)].refs)
            return;
    vec_push(graph->heap, &graph->dying, node);
}

static bool free_owned_region(Graph *graph, RegionId nested, void *node)
{
    if (graph_region(graph, nested)->owner == *(NodeId *)node)
        graph_free_region(graph, nested);
    return true;
}

void graph_free_node(Graph *graph, NodeId node)
{
    assert(graph_op(graph, node) != OP_ABSENT && graph->nodes[node].refs == 0);
    size_t base = graph->dying.count;
    condemn(graph, node);
    while (graph->dying.count > base) {
        node = vec_pop(&graph->dying);
        if (graph_has(graph, node, NODE_ATTACHED))
            region_detach(graph, node);
        if (graph_op(graph, node) == OP_CONST)
            tensor_release(graph->heap, graph_constant(graph, node));
        graph_each_nested(graph, node, free_owned_region, &node);
        for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
            NodeId operand = graph_operands(graph, node)[i];
            assert(!operand || graph->nodes[operand].refs > 0);
            if (operand && --graph->nodes[operand].refs == 0)
                condemn(graph, operand);
        }
        for (uint32_t i = 1; i < graph_output_count(graph, node); i++)
            recycle(graph, graph_output(graph, node, i));
        recycle(graph, node);
    }
}

void graph_unpin(Graph *graph, NodeId node)
{
    if (graph_has(graph, node, NODE_PINNED)) {
        graph->nodes[node].flags &= (uint8_t)~NODE_PINNED;
        graph_release(graph, node);
    }
}

void graph_free_region(Graph *graph, RegionId id)
{
    assert(id != MAIN_REGION);
    Region *region = graph_region(graph, id);
    IdVec *pinned = &region->inputs;
    vec_push(graph->heap, pinned, region->result);
    graph_each_node (node, graph, id)
        if (graph_has(graph, node, NODE_PINNED))
            vec_push(graph->heap, pinned, node);
    vec_each (capture, &region->captures)
        if (graph_has(graph, *capture, NODE_PINNED))
            vec_push(graph->heap, pinned, *capture);
    vec_each (node, pinned)
        graph_unpin(graph, *node);
    vec_free(graph->heap, &region->inputs);
    vec_free(graph->heap, &region->captures);
    vec_free(graph->heap, &region->edges);
    *region = (Region){.kind = REGION_FREED};
}
