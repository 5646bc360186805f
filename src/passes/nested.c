/* The canonical form of nested graphs: each captures a value once, and holds no constant but those that it needs in
 * place. Its weights then stand in the outermost graph, where `cse` merges those that branches have in common. */
#include "passes/rules.h"

/* What must not be folded is left for a runtime to merge with its reader. ONNX Runtime fails to load a model in which
 * it would do that with the weights of an outer graph. */
static bool is_needed_in_place(Graph *graph, NodeId constant)
{
    graph_each_use (use, graph, constant)
        if (graph_op_of(graph, graph_user(graph, use))->flags & OP_NOFOLD)
            return true;
    return graph_output_uses(graph, constant) > 0;
}

static uint64_t hoist_constants(Graph *graph, RegionId region, RegionId top, NodeFilter filter)
{
    uint64_t count = 0;
    for (NodeId node = graph_region(graph, region)->first, next; node; node = next) {
        next = graph->infos[node].next;
        if (graph_op(graph, node) != OP_CONST || !graph_use_count(graph, node) || is_needed_in_place(graph, node) ||
            !filter.admits(filter.context, node))
            continue;
        NodeId hoisted = graph_draft_constant(graph, tensor_retain(graph_constant(graph, node)));
        graph_attach(graph, top, hoisted, graph_region(graph, top)->first);
        graph_hand_over(graph, node, hoisted);
        graph_replace(graph, node, graph_capture(graph, region, hoisted));
        graph_release(graph, hoisted);
        count++;
    }
    return count;
}

/* Rewrites outside can leave two captures of one value. No file shows that, so it is not counted. */
static bool merge_captures(Graph *graph, RegionId region, void *context)
{
    IntMap first = {0};
    const IdVec *captures = &graph_region(graph, region)->captures;
    for (size_t i = captures->count; i-- > 0;) {
        NodeId capture = captures->items[i];
        uint32_t *twin = intmap_at(graph->heap, &first, graph_operand(graph, capture, 0));
        if (*twin)
            graph_replace(graph, capture, *twin);
        else
            *twin = capture;
    }
    intmap_free(graph->heap, &first);
    graph_each_node (node, graph, region)
        graph_each_nested(graph, node, merge_captures, context);
    return true;
}

uint64_t native_nested_graphs(const PassContext *context)
{
    Graph *graph = context->graph;
    uint64_t count = 0;
    for (RegionId region = 0; region < graph->regions.count; region++)
        if (graph_region(graph, region)->kind == REGION_NESTED &&
            !graph_region(graph, graph_outermost(graph, region))->foreign)
            count += hoist_constants(graph, region, graph_outermost(graph, region), context->filter);
    for (RegionId region = 0; region < graph->regions.count; region++) {
        const IdVec *captures = &graph_region(graph, region)->captures;
        for (size_t i = captures->count; i-- > 0;)
            graph_unpin(graph, captures->items[i]);
    }
    for (RegionId region = 0; graph->regions.count > 1 && region < graph->regions.count; region++)
        if (graph_region(graph, region)->kind != REGION_NESTED)
            merge_captures(graph, region, NULL);
    return count;
}
