/* Built-in functions on blocks, and on the order of effects. */
#include "graph/blocks.h"
#include "lang/builtin/builtin.h"

/* Many blocks may lead back through one long stretch of pure nodes. */
enum { MAX_EFFECT_DISTANCE = 1000 };

static Val arguments(Call *call)
{
    Val block = call->args[0];
    if (block.kind != VAL_BLOCK)
        return block.kind == VAL_UNKNOWN ? UNKNOWN : call_misuse(call, "a block", block);
    Val *items, list = call_new_list(call, blocks_at(call->graph, block.id)->argument_count, &items);
    blocks_each_argument (argument, call->graph, block.id)
        if (items)
            *items++ = val_node(argument);
    return list;
}

/* NO_NODE unless the argument is computed by a node of the graph. */
static NodeId placed_node(Call *call)
{
    Val value = call->args[0];
    if (!call_node(call, &value) || !graph_has(call->graph, value.id, NODE_ATTACHED))
        return NO_NODE;
    return graph_producer(call->graph, value.id);
}

/* From a label, it goes on at the end of the block's only predecessor. */
static NodeId step_back(const Graph *graph, NodeId node)
{
    if (graph_op(graph, node) != OP_BLOCK)
        return graph->infos[node].previous;
    const Block *block = blocks_at(graph, blocks_named_by(graph, node));
    return block->only_predecessor ? blocks_terminator(graph, block->only_predecessor) : NO_NODE;
}

static NodeId step_on(const Graph *graph, NodeId node)
{
    NodeId next = graph->infos[node].next;
    return graph_op(graph, next) == OP_BLOCK ? NO_NODE : next;
}

static Val seek_effect(Call *call, NodeId (*step)(const Graph *, NodeId))
{
    NodeId node = placed_node(call);
    if (!node)
        return UNKNOWN;
    for (unsigned distance = 0; distance < MAX_EFFECT_DISTANCE; distance++) {
        node = step(call->graph, node);
        call->work++;
        if (!node || graph_is_effect(call->graph, node))
            return val_node(node);
    }
    return UNKNOWN;
}

static Val previous_effect(Call *call)
{
    return seek_effect(call, step_back);
}

static Val next_effect(Call *call)
{
    return seek_effect(call, step_on);
}

const Builtin builtin_flow[] = {
    {"arguments", arguments, 1, 1, READS_GRAPH},
    {"next_effect", next_effect, 1, 1, READS_GRAPH | READS_USES | READS_ORDER},
    {"previous_effect", previous_effect, 1, 1, READS_GRAPH | READS_USES | READS_ORDER},
    {0},
};
