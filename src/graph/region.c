/* Building a region: its inputs, captures and outputs, and the nodes that it pins. */
#include "graph/ir.h"

RegionId graph_add_region(Graph *graph, RegionKind kind, RegionId parent)
{
    assert(kind != REGION_FREED && (kind != REGION_NESTED || parent < graph->regions.count));
    Region *region = arena_new(&graph->arena, Region, 1);
    region->kind = kind;
    region->parent = parent;
    vec_push(graph->heap, &graph->regions, region);
    return (RegionId)graph->regions.count - 1;
}

NodeId graph_append(Graph *graph, RegionId region, NodeId draft)
{
    graph_attach(graph, region, draft, NO_NODE);
    graph->nodes[draft].flags |= NODE_PINNED;
    return draft;
}

NodeId graph_add_input(Graph *graph, RegionId region)
{
    NodeId input = graph_append(graph, region, graph_draft(graph, OP_INPUT, NULL, 0));
    vec_push(graph->heap, &graph_region(graph, region)->inputs, input);
    return input;
}

NodeId graph_capture(Graph *graph, RegionId region, NodeId value)
{
    if (!value || graph->infos[value].region == region || graph->is_ir)
        return value;
    assert(region != MAIN_REGION); /* the value is in a region around this one */
    NodeId outer = graph_capture(graph, graph_region(graph, region)->parent, value);
    uint32_t *known = intmap_at(graph->heap, &graph->capture_index, (uint64_t)region << 32 | outer);
    if (graph_op(graph, *known) != OP_CAPTURE || graph->infos[*known].region != region ||
        graph_operand(graph, *known, 0) != outer)
        *known = graph_add_capture(graph, region, outer);
    return *known;
}

NodeId graph_add_capture(Graph *graph, RegionId region, NodeId outer)
{
    NodeId capture = graph_append(graph, region, graph_draft(graph, OP_CAPTURE, &outer, 1));
    IdVec *captures = &graph_region(graph, region)->captures;
    graph->nodes[capture].operands[1] = (uint32_t)captures->count;
    vec_push(graph->heap, captures, capture);
    return capture;
}

void graph_set_outputs(Graph *graph, RegionId region, const NodeId *values, uint32_t count)
{
    NodeId result = graph_append(graph, region, graph_draft(graph, OP_RETURN, values, count));
    graph_region(graph, region)->result = result;
    graph_region(graph, region)->outputs = arena_new(&graph->arena, RegionOutput, count);
}

void graph_pin(Graph *graph, NodeId node)
{
    if (!graph_has(graph, node, NODE_PINNED))
        graph_retain(graph, node);
    graph->nodes[node].flags |= NODE_PINNED;
}

static bool has_other_references(const Graph *graph, NodeId pinned)
{
    for (uint32_t i = 1; i < graph_output_count(graph, pinned); i++)
        if (graph->nodes[graph_output(graph, pinned, i)].refs)
            return true;
    return graph->nodes[pinned].refs > graph_has(graph, pinned, NODE_PINNED);
}

void graph_finish_region(Graph *graph, RegionId region)
{
    graph_each_node (node, graph, region)
        if (has_other_references(graph, node) && graph_op(graph, node) != OP_ARGUMENT && !graph_is_effect(graph, node))
            graph_unpin(graph, node);
    const IdVec *captures = &graph_region(graph, region)->captures;
    for (size_t i = captures->count; i-- > 0;)
        graph_unpin(graph, captures->items[i]);
}

void graph_finish(Graph *graph)
{
    if (graph->is_ir)
        ir_learn_operators(graph);
    for (RegionId region = 0; region < graph->regions.count; region++)
        graph_finish_region(graph, region);
    intmap_free(graph->heap, &graph->capture_index);
}
