/* Pointing readers at another value. */
#include "graph/internal.h"
#include "graph/uses.h"

void graph_set_operand(Graph *graph, NodeId node, uint32_t index, NodeId value)
{
    assert(index < graph_arity(graph, node));
    NodeId old = graph_operands(graph, node)[index];
    if (graph->links && graph_has(graph, node, NODE_ATTACHED))
        uses_relink_operand(graph, node, index, value);
    graph_operands(graph, node)[index] = graph_retain(graph, value);
    graph_release(graph, old);
}

void graph_replace(Graph *graph, NodeId from, NodeId to)
{
    assert(graph->links && graph_has(graph, to, NODE_ATTACHED));
    assert(graph->infos[from].region == graph->infos[to].region);
    if (from == to)
        return;
    graph_retain(graph, from);
    for (UseId use; (use = graph->links[from].first_use) != NO_USE;)
        graph_set_operand(graph, graph_user(graph, use), graph_use_index(graph, use), to);
    graph_release(graph, from);
}

void graph_hand_over(Graph *graph, NodeId from, NodeId to)
{
    OpId op = graph_op(graph, to);
    if (graph->infos[to].name || op == OP_INPUT || op == OP_CAPTURE)
        return;
    graph_set_name(graph, to, graph_name(graph, from));
    graph_set_name(graph, from, (Str){0});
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
