/* Pointing readers at another value. */
#include "graph/caches.h"
#include "graph/internal.h"
#include "graph/uses.h"

void graph_set_operand(Graph *graph, NodeId node, uint32_t index, NodeId value)
{
    assert(index < graph_arity(graph, node));
    NodeId old = graph_operands(graph, node)[index];
    if (graph->links && graph_has(graph, node, NODE_ATTACHED))
        uses_relink_operand(graph, node, index, value);
    if (graph->links)
        caches_note_operand(graph, node, index, value);
    graph_operands(graph, node)[index] = graph_retain(graph, value);
    graph_release(graph, old);
}

void graph_replace(Graph *graph, NodeId from, NodeId to)
{
    assert(graph->links && graph_has(graph, to, NODE_ATTACHED));
    assert(graph->is_ir || graph->infos[from].region == graph->infos[to].region);
    if (from == to)
        return;
    graph_retain(graph, from);
    for (UseId use; (use = graph->links[from].first_use) != NO_USE;)
        graph_set_operand(graph, graph_user(graph, use), graph_use_index(graph, use), to);
    graph_release(graph, from);
}

/* A dialect, and the analyses that it serves, know nodes by their ids. */
bool graph_is_exchangeable(const Graph *graph, NodeId node)
{
    return !graph->dialect && !graph->is_ir && region_lists(graph_op(graph, node)) &&
           !graph_has(graph, node, NODE_SEVERAL | NODE_REGIONS);
}

/* `id` becomes the node that these describe, and keeps its own readers and references, but for a pin. */
static void take_over(Graph *graph, NodeId id, Node node, NodeInfo info, NodeLinks links)
{
    node.refs = graph->nodes[id].refs - graph_has(graph, id, NODE_PINNED) + ((node.flags & NODE_PINNED) != 0);
    links.first_use = graph->links[id].first_use;
    links.use_count = graph->links[id].use_count;
    graph->nodes[id] = node;
    graph->infos[id] = info;
    graph->links[id] = links;
    for (uint32_t i = 0; i < graph_arity(graph, id); i++)
        graph->uses.items[links.operand_uses + i].user = id;
}

void graph_exchange(Graph *graph, NodeId from, NodeId to)
{
    assert(graph_is_exchangeable(graph, from) && graph_is_exchangeable(graph, to));
    assert(graph_has(graph, to, NODE_ATTACHED) && !graph_use_count(graph, to));
    assert(graph->infos[from].region == graph->infos[to].region);
    caches_note_exchange(graph, from, to);
    Node node = graph->nodes[from];
    NodeInfo info = graph->infos[from];
    NodeLinks links = graph->links[from];
    take_over(graph, from, graph->nodes[to], graph->infos[to], graph->links[to]);
    take_over(graph, to, node, info, links);
    region_note_exchange(graph, from, to);
    caches_note_value(graph, from);
    caches_note_value(graph, to);
}

void graph_hand_over(Graph *graph, NodeId from, NodeId to)
{
    OpId op = graph_op(graph, to);
    if (graph->infos[to].name || op == OP_INPUT || op == OP_CAPTURE || op == OP_ARGUMENT)
        return;
    graph_set_name(graph, to, graph_name(graph, from));
    graph_set_name(graph, from, (Str){0});
    if (!graph->infos[from].extra && !graph->infos[graph_producer(graph, from)].extra)
        return;
    NodeExtra old = *graph_extra(graph, from);
    if (old.declared || old.value_source) {
        graph_edit_extra(graph, to)->declared = old.declared;
        graph_edit_extra(graph, to)->value_source = old.value_source;
    }
    old = *graph_extra(graph, graph_producer(graph, from));
    NodeId node = graph_producer(graph, to);
    if ((old.node_name.length || old.metadata) && op != OP_CONST && !graph_extra(graph, node)->node_name.length) {
        graph_edit_extra(graph, node)->node_name = old.node_name;
        graph_edit_extra(graph, node)->metadata = old.metadata;
    }
}
