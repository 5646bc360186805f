/* The place of a node in its region. */
#include "graph/caches.h"
#include "graph/internal.h"

/* Makes two nodes neighbours. NO_NODE stands for an end of the list. */
static void list_join(Graph *graph, Region *region, NodeId previous, NodeId next)
{
    if (previous)
        graph->infos[previous].next = next;
    else
        region->first = next;
    if (next)
        graph->infos[next].previous = previous;
    else
        region->last = previous;
}

static void list_insert(Graph *graph, NodeId node, NodeId before)
{
    Region *region = graph_region_of(graph, node);
    assert(node != before);
    assert(!before || (graph_has(graph, before, NODE_ATTACHED) && graph_region_of(graph, before) == region));
    NodeId previous = before ? graph->infos[before].previous : region->last;
    list_join(graph, region, previous, node);
    list_join(graph, region, node, before);
    if (graph->links)
        uses_place(graph, node);
}

static void list_remove(Graph *graph, NodeId node)
{
    Region *region = graph_region_of(graph, node);
    NodeId previous = graph->infos[node].previous, next = graph->infos[node].next;
    assert((previous == NO_NODE) == (region->first == node));
    assert((next == NO_NODE) == (region->last == node));
    list_join(graph, region, previous, next);
}

static bool set_parent(Graph *graph, RegionId nested, void *parent)
{
    graph_region(graph, nested)->parent = *(RegionId *)parent;
    return true;
}

void graph_attach(Graph *graph, RegionId region, NodeId draft, NodeId before)
{
    assert(!graph_has(graph, draft, NODE_ATTACHED) && graph_op(graph, draft) != OP_OUTPUT);
    assert(graph_region(graph, region)->kind != REGION_FREED);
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
    caches_note_attached(graph, draft);
}

void region_detach(Graph *graph, NodeId node)
{
    assert(graph_has(graph, node, NODE_ATTACHED));
    if (graph->links)
        uses_unlink_operands(graph, node);
    if (region_lists(graph_op(graph, node)))
        list_remove(graph, node);
    graph->operator_count -= graph_op(graph, node) >= OP_FIRST;
    if (graph_op(graph, node) == OP_CAPTURE) {
        IdVec *captures = &graph_region_of(graph, node)->captures;
        uint32_t index = graph->nodes[node].operands[1];
        assert(index < captures->count && captures->items[index] == node);
        NodeId last = vec_pop(captures);
        captures->items[index] = last;
        graph->nodes[last].operands[1] = index;
    }
}

static void rejoin(Graph *graph, NodeId node)
{
    list_join(graph, graph_region_of(graph, node), graph->infos[node].previous, node);
    list_join(graph, graph_region_of(graph, node), node, graph->infos[node].next);
}

/* If the two were neighbours, each now names itself. */
static void point_at_other(Graph *graph, NodeId node, NodeId other)
{
    NodeInfo *info = &graph->infos[node];
    if (info->previous == node)
        info->previous = other;
    if (info->next == node)
        info->next = other;
}

void region_note_exchange(Graph *graph, NodeId a, NodeId b)
{
    point_at_other(graph, a, b);
    point_at_other(graph, b, a);
    rejoin(graph, a);
    rejoin(graph, b);
}

void graph_move_before(Graph *graph, NodeId node, NodeId before)
{
    assert(graph_has(graph, node, NODE_ATTACHED) && region_lists(graph_op(graph, node)));
    list_remove(graph, node);
    list_insert(graph, node, before);
    caches_note_value(graph, node);
}

void graph_reorder(Graph *graph, RegionId region, const NodeId *nodes, size_t count)
{
    graph_region(graph, region)->first = graph_region(graph, region)->last = NO_NODE;
    for (size_t i = 0; i < count; i++)
        list_insert(graph, nodes[i], NO_NODE);
    uses_note_renumbered(graph, region, 0, UINT64_MAX);
    caches_note_reordered(graph);
}
