/* What must hold of blocks, and of the values that are read across them. */
#include "graph/blocks.h"
#include "graph/equal.h"

/* One opaque type may have several spellings, so only a new branch is held to the same. */
static bool is_spelt(Graph *graph, NodeId value)
{
    return graph_type(graph, value) && graph_type(graph, value)->spelling;
}

const char *blocks_check_branch(Graph *graph, NodeId node)
{
    const Op *op = graph_op_of(graph, node);
    if (!(op->flags & OP_BRANCH))
        return NULL;
    Val successors = blocks_successors(graph, node);
    if (!successors.count)
        return "this branch has no successors";
    if (graph_has(graph, node, NODE_REGIONS | NODE_SEVERAL) || graph_type(graph, node) ||
        (graph_has(graph, node, NODE_ATTACHED) && graph_is_used(graph, node)))
        return "a branch has no result and no regions";
    uint32_t next = op->min_inputs;
    for (uint32_t i = 0; i < successors.count; i++) {
        blocks_each_argument (argument, graph, successors.items[i].id) {
            NodeId value = graph_operand(graph, node, next++);
            if (!value)
                return "this branch passes fewer values than its successors have arguments";
            if (!equal_in_type(graph, value, argument) &&
                !(graph_has(graph, node, NODE_ATTACHED) && is_spelt(graph, value) && is_spelt(graph, argument)))
                return "this branch passes a value that does not have the type of its argument";
        }
    }
    if (next < graph_arity(graph, node))
        return "this branch passes more values than its successors have arguments";
    return NULL;
}

static const char *check_place(Graph *graph, NodeId node)
{
    Val successors = blocks_successors(graph, node);
    if (!blocks_is_terminator(graph, node))
        return successors.count ? "an operator with successors must be the last of its block" : NULL;
    if (graph_op(graph, node) < OP_FIRST || !graph_is_effect(graph, node))
        return "a block must end with an operator that has an effect, such as a branch or a return";
    for (uint32_t i = 0; i < successors.count; i++)
        if (successors.items[i].id == blocks_first(graph, graph->infos[node].region))
            return "the first block cannot be a successor";
    return NULL;
}

static BlockFault check_node(Graph *graph, NodeId node)
{
    const char *message = check_place(graph, node);
    if (!message)
        message = blocks_check_branch(graph, node);
    for (uint32_t i = 0; !message && i < graph_arity(graph, node); i++)
        if (graph_operand(graph, node, i) && !blocks_can_read(graph, graph_operand(graph, node, i), node))
            return (BlockFault){"is not defined on every path to here", node, i};
    return (BlockFault){message, node, ANY_COUNT};
}

/* Only the reader of MLIR gives outputs to a region with blocks: they keep what is read ahead in dead code. */
static BlockFault check_outputs(Graph *graph, const Region *region)
{
    bool has_outputs = graph_arity(graph, region->result) > 0;
    BlockId last = graph->links[region->last].block;
    if (has_outputs && last && blocks_at(graph, last)->size)
        return (BlockFault){"a graph with blocks returns by an operator, and has no outputs", region->last, ANY_COUNT};
    return (BlockFault){0};
}

BlockFault blocks_check(Graph *graph)
{
    BlockFault fault = {0};
    if (graph->blocks.count)
        graph_track(graph);
    for (RegionId id = 0; graph->blocks.count && id < graph->regions.count && !fault.message; id++) {
        fault = check_outputs(graph, graph_region(graph, id));
        for (NodeId node = graph_region(graph, id)->first; node && !fault.message; node = graph->infos[node].next)
            fault = check_node(graph, node);
    }
    return fault;
}
