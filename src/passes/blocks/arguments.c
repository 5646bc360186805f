/* Arguments of blocks that are not needed. Only a `branch` says which of its inputs is which argument, so a block that
 * any other operator leads to keeps all of its own. */
#include "passes/blocks/blocks.h"

typedef struct Simplifier {
    Graph *graph;
    RegionId region;
    IdVec arguments; /* those that may go, in order */
    IntMap values;   /* from an argument to the one value that it gets, which may be an argument that has one too */
} Simplifier;

static bool is_fixed(const Graph *graph, BlockId block)
{
    blocks_each_edge (edge, graph, block)
        if (!is_branch(graph, edge->terminator))
            return true;
    return false;
}

static NodeId value_of(Simplifier *simplifier, NodeId start)
{
    NodeId end = start;
    while (graph_op(simplifier->graph, end) == OP_ARGUMENT && intmap_get(&simplifier->values, end))
        end = intmap_get(&simplifier->values, end);
    while (start != end) {
        uint32_t *next = intmap_at(simplifier->graph->heap, &simplifier->values, start);
        start = *next;
        *next = end;
    }
    return end;
}

/* Whether the argument is now found to get one value, other than itself. That value dominates its block. */
static bool find_only_value(Simplifier *simplifier, NodeId argument)
{
    Graph *graph = simplifier->graph;
    NodeId only = NO_NODE;
    if (intmap_get(&simplifier->values, argument))
        return false;
    blocks_each_edge (edge, graph, blocks_named_by(graph, argument)) {
        NodeId value = value_of(simplifier, blocks_passed(graph, edge, argument));
        if (only && value != only && value != argument)
            return false;
        if (value != argument)
            only = value;
    }
    *intmap_at(graph->heap, &simplifier->values, argument) = only;
    return only != NO_NODE;
}

/* A forward round follows a row of blocks, and a backward one goes out of nested loops. */
static void replace_trivial(Simplifier *simplifier)
{
    const IdVec *arguments = &simplifier->arguments;
    for (bool has_found = true, is_forward = true; has_found; is_forward = !is_forward) {
        has_found = false;
        for (size_t i = 0; i < arguments->count; i++)
            has_found |= find_only_value(simplifier, arguments->items[is_forward ? i : arguments->count - 1 - i]);
    }
    vec_each (argument, arguments)
        graph_replace(simplifier->graph, *argument, value_of(simplifier, *argument));
}

static void push_needs(Graph *graph, NodeId node)
{
    if (graph_op(graph, node) == OP_ARGUMENT) {
        blocks_each_edge (edge, graph, blocks_named_by(graph, node))
            vec_push(graph->heap, &graph->walk, blocks_passed(graph, edge, node));
        return;
    }
    uint32_t count = is_branch(graph, node) ? blocks_own_inputs(graph, node) : graph_arity(graph, node);
    for (uint32_t i = 0; i < count; i++)
        vec_push(graph->heap, &graph->walk, graph_operand(graph, node, i));
    graph_push_outer_reads(graph, node, &graph->walk);
}

static void mark_needed(const Simplifier *simplifier)
{
    Graph *graph = simplifier->graph;
    size_t base = graph->walk.count, next = 0;
    graph_each_node (node, graph, simplifier->region) {
        if (next < simplifier->arguments.count && simplifier->arguments.items[next] == node)
            next++;
        else if (graph_has(graph, node, NODE_PINNED))
            vec_push(graph->heap, &graph->walk, node);
    }
    while (graph->walk.count > base) {
        NodeId node = graph_producer(graph, vec_pop(&graph->walk));
        if (!node || graph_op(graph, node) == OP_INPUT || graph->infos[node].region != simplifier->region ||
            graph_has(graph, node, NODE_MARKED))
            continue;
        graph->nodes[node].flags |= NODE_MARKED;
        push_needs(graph, node);
    }
}

/* Clears the marks, and lists the arguments that have none. */
static void take_unneeded(const Simplifier *simplifier, IdVec *unneeded, IntMap *is_unneeded)
{
    Graph *graph = simplifier->graph;
    graph_each_node (node, graph, simplifier->region) {
        if (graph_op(graph, node) == OP_ARGUMENT && !graph_has(graph, node, NODE_MARKED)) {
            vec_push(graph->heap, unneeded, node);
            *intmap_at(graph->heap, is_unneeded, node) = 1;
        }
        graph->nodes[node].flags &= (uint8_t)~NODE_MARKED;
    }
}

static void drop_inputs(Graph *graph, NodeId branch, const IntMap *is_unneeded, IdVec *operands)
{
    Val successors = blocks_successors(graph, branch);
    uint32_t next = blocks_own_inputs(graph, branch);
    operands->count = 0;
    for (uint32_t i = 0; i < next; i++)
        vec_push(graph->heap, operands, graph_operand(graph, branch, i));
    for (uint32_t i = 0; i < successors.count; i++) {
        blocks_each_argument (argument, graph, successors.items[i].id) {
            if (!intmap_get(is_unneeded, argument))
                vec_push(graph->heap, operands, graph_operand(graph, branch, next));
            next++;
        }
    }
    if (operands->count < graph_arity(graph, branch))
        rebuild_branch(graph, branch, operands, NULL);
}

static void renumber_arguments(Graph *graph, BlockId block)
{
    uint32_t count = 0;
    blocks_each_argument (argument, graph, block)
        graph->nodes[argument].operands[1] = count++;
    blocks_at(graph, block)->argument_count = count;
}

static uint64_t remove_unneeded(const Simplifier *simplifier)
{
    Graph *graph = simplifier->graph;
    IdVec unneeded = {0}, operands = {0};
    IntMap is_unneeded = {0};
    take_unneeded(simplifier, &unneeded, &is_unneeded);
    uint64_t count = unneeded.count;
    BlockId first = count ? blocks_first(graph, simplifier->region) : NO_BLOCK;
    for (BlockId block = first; block; block = blocks_at(graph, block)->next)
        if (is_branch(graph, blocks_terminator(graph, block)))
            drop_inputs(graph, blocks_terminator(graph, block), &is_unneeded, &operands);
    vec_each (argument, &unneeded) {
        assert(!graph_use_count(graph, *argument));
        graph_unpin(graph, *argument);
    }
    for (BlockId block = first; block; block = blocks_at(graph, block)->next)
        renumber_arguments(graph, block);
    vec_free(graph->heap, &unneeded);
    vec_free(graph->heap, &operands);
    intmap_free(graph->heap, &is_unneeded);
    return count;
}

uint64_t simplify_arguments(Graph *graph, RegionId region)
{
    Simplifier simplifier = {.graph = graph, .region = region};
    for (BlockId block = blocks_first(graph, region); block; block = blocks_at(graph, block)->next)
        if (blocks_at(graph, block)->argument_count && !is_fixed(graph, block))
            blocks_each_argument (argument, graph, block)
                vec_push(graph->heap, &simplifier.arguments, argument);
    if (!simplifier.arguments.count)
        return 0;
    replace_trivial(&simplifier);
    mark_needed(&simplifier);
    uint64_t count = remove_unneeded(&simplifier);
    if (count)
        blocks_analyse(graph, region);
    vec_free(graph->heap, &simplifier.arguments);
    intmap_free(graph->heap, &simplifier.values);
    return count;
}
