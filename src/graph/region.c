/* Regions, and the places of nodes in them. */
#include "graph/internal.h"

RegionId graph_add_region(Graph *graph, RegionKind kind, RegionId parent)
{
    Region *region = arena_new(&graph->arena, Region, 1);
    region->kind = kind;
    region->parent = parent;
    vec_push(graph->heap, &graph->regions, region);
    return (RegionId)graph->regions.count - 1;
}

static void list_insert(Graph *graph, NodeId node, NodeId before)
{
    Region *region = graph_region_of(graph, node);
    NodeId *from_next = before ? &graph->infos[before].previous : &region->last;
    NodeId previous = *from_next;
    graph->infos[node].previous = previous;
    graph->infos[node].next = before;
    *(previous ? &graph->infos[previous].next : &region->first) = node;
    *from_next = node;
    if (graph->links)
        uses_place(graph, node);
}

static void list_remove(Graph *graph, NodeId node)
{
    Region *region = graph_region_of(graph, node);
    NodeId previous = graph->infos[node].previous, next = graph->infos[node].next;
    *(previous ? &graph->infos[previous].next : &region->first) = next;
    *(next ? &graph->infos[next].previous : &region->last) = previous;
}

static bool set_parent(Graph *graph, RegionId nested, void *parent)
{
    graph_region(graph, nested)->parent = *(RegionId *)parent;
    return true;
}

void graph_attach(Graph *graph, RegionId region, NodeId draft, NodeId before)
{
    for (uint32_t i = 0; i < graph_output_count(graph, draft); i++) {
        NodeId value = graph_output(graph, draft, i);
        graph->nodes[value].flags = (uint8_t)((graph->nodes[value].flags & ~NODE_NORMAL) | NODE_ATTACHED);
        graph->infos[value].region = region;
    }
    if (region_lists(graph_op(graph, draft)))
        list_insert(graph, draft, before);
    graph->operator_count += graph_op(graph, draft) >= OP_FIRST;
    graph_each_nested(graph, draft, set_parent, &region);
    if (graph->links)
        uses_link_operands(graph, draft);
    if (graph->size_index)
        size_index_note(graph, draft);
}

void region_detach(Graph *graph, NodeId node)
{
    if (graph->links)
        uses_unlink_operands(graph, node);
    if (region_lists(graph_op(graph, node)))
        list_remove(graph, node);
    graph->operator_count -= graph_op(graph, node) >= OP_FIRST;
    if (graph_op(graph, node) == OP_CAPTURE) {
        IdVec *captures = &graph_region_of(graph, node)->captures;
        uint32_t index = graph->nodes[node].operands[1];
        NodeId last = vec_pop(captures);
        captures->items[index] = last;
        graph->nodes[last].operands[1] = index;
    }
}

void graph_move_before(Graph *graph, NodeId node, NodeId before)
{
    list_remove(graph, node);
    list_insert(graph, node, before);
    if (graph->size_index)
        size_index_note(graph, node);
}

void graph_reorder(Graph *graph, RegionId region, const NodeId *nodes, size_t count)
{
    graph_region(graph, region)->first = graph_region(graph, region)->last = NO_NODE;
    for (size_t i = 0; i < count; i++)
        list_insert(graph, nodes[i], NO_NODE);
    graph->renumberings++;
    size_index_free(graph);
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
    if (!value || graph->infos[value].region == region)
        return value;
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

void graph_unpin(Graph *graph, NodeId node)
{
    if (graph_has(graph, node, NODE_PINNED)) {
        graph->nodes[node].flags &= (uint8_t)~NODE_PINNED;
        graph_release(graph, node);
    }
}

static bool is_free_of_effects(Graph *graph, RegionId region, void *context)
{
    (void)context;
    graph_each_node (node, graph, region)
        if (graph_is_effect(graph, node))
            return false;
    return true;
}

bool graph_is_effect(Graph *graph, NodeId node)
{
    return graph_op_of(graph, node)->flags & OP_EFFECT || !graph_each_nested(graph, node, is_free_of_effects, NULL);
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
        if (has_other_references(graph, node) && !graph_is_effect(graph, node))
            graph_unpin(graph, node);
    const IdVec *captures = &graph_region(graph, region)->captures;
    for (size_t i = captures->count; i-- > 0;)
        graph_unpin(graph, captures->items[i]);
}

void graph_finish(Graph *graph)
{
    for (RegionId region = 0; region < graph->regions.count; region++)
        graph_finish_region(graph, region);
    intmap_free(graph->heap, &graph->capture_index);
}

void graph_free_region(Graph *graph, RegionId id)
{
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
    *region = (Region){.kind = REGION_FREED};
}
