/* Arguments of blocks that are not needed. Only a `branch` says which of its inputs is which argument, so a block that
 * any other operator leads to keeps all of its own. */
#include "passes/blocks/blocks.h"

typedef struct Edge {
    NodeId branch;
    uint32_t first; /* the input that is the first argument */
    struct Edge *next;
} Edge;

typedef struct Entrance {
    Edge *edges;
    bool is_fixed;
} Entrance;

typedef struct Simplifier {
    Graph *graph;
    RegionId region;
    Entrance *entrances; /* by the place of the block */
} Simplifier;

static Entrance *entrance_of(const Simplifier *simplifier, BlockId block)
{
    return &simplifier->entrances[blocks_at(simplifier->graph, block)->place];
}

static void add_edges(const Simplifier *simplifier, Arena *scratch, NodeId terminator)
{
    Graph *graph = simplifier->graph;
    Val successors = blocks_successors(graph, terminator);
    uint32_t first = blocks_own_inputs(graph, terminator);
    for (uint32_t i = 0; i < successors.count; i++) {
        Entrance *entrance = entrance_of(simplifier, successors.items[i].id);
        entrance->is_fixed |= !is_branch(graph, terminator);
        entrance->edges = arena_copy(scratch, &(Edge){terminator, first, entrance->edges}, 1, sizeof(Edge));
        first += blocks_at(graph, successors.items[i].id)->argument_count;
    }
}

static NodeId passed(const Graph *graph, const Edge *edge, NodeId argument)
{
    return graph_operand(graph, edge->branch, edge->first + graph->nodes[argument].operands[1]);
}

/* The one value, other than itself, that the argument gets; else NO_NODE. That value dominates the block. */
static NodeId only_value(const Simplifier *simplifier, NodeId argument)
{
    const Graph *graph = simplifier->graph;
    NodeId only = NO_NODE;
    for (const Edge *edge = entrance_of(simplifier, blocks_named_by(graph, argument))->edges; edge; edge = edge->next) {
        NodeId value = passed(graph, edge, argument);
        if (only && value != only && value != argument)
            return NO_NODE;
        if (value != argument)
            only = value;
    }
    return only;
}

static void push_argument_readers(const Simplifier *simplifier, NodeId argument, IdVec *pending)
{
    Graph *graph = simplifier->graph;
    graph_each_use (use, graph, argument) {
        NodeId user = graph_user(graph, use);
        if (!is_branch(graph, user) || graph->infos[user].region != simplifier->region)
            continue;
        Val successors = blocks_successors(graph, user);
        uint32_t index = graph_use_index(graph, use), first = blocks_own_inputs(graph, user);
        for (uint32_t i = 0; i < successors.count && first <= index; i++)
            blocks_each_argument (receiver, graph, successors.items[i].id)
                if (first++ == index)
                    vec_push(graph->heap, pending, receiver);
    }
}

/* Those that are replaced are left without readers. */
static void replace_trivial(const Simplifier *simplifier)
{
    Graph *graph = simplifier->graph;
    IdVec pending = {0};
    graph_each_node (node, graph, simplifier->region)
        if (graph_op(graph, node) == OP_ARGUMENT)
            vec_push(graph->heap, &pending, node);
    for (size_t next = 0; next < pending.count; next++) {
        NodeId argument = pending.items[next];
        if (!graph_use_count(graph, argument) || entrance_of(simplifier, blocks_named_by(graph, argument))->is_fixed)
            continue;
        NodeId only = only_value(simplifier, argument);
        if (!only)
            continue;
        push_argument_readers(simplifier, argument, &pending);
        graph_replace(graph, argument, only);
    }
    vec_free(graph->heap, &pending);
}

static void push_needs(const Simplifier *simplifier, NodeId node)
{
    Graph *graph = simplifier->graph;
    if (graph_op(graph, node) == OP_ARGUMENT) {
        const Entrance *entrance = entrance_of(simplifier, blocks_named_by(graph, node));
        for (const Edge *edge = entrance->edges; edge; edge = edge->next)
            if (is_branch(graph, edge->branch))
                vec_push(graph->heap, &graph->walk, passed(graph, edge, node));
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
    size_t base = graph->walk.count;
    graph_each_node (node, graph, simplifier->region) {
        bool is_argument = graph_op(graph, node) == OP_ARGUMENT;
        if (is_argument ? entrance_of(simplifier, blocks_named_by(graph, node))->is_fixed
                        : graph_has(graph, node, NODE_PINNED))
            vec_push(graph->heap, &graph->walk, node);
    }
    while (graph->walk.count > base) {
        NodeId node = graph_producer(graph, vec_pop(&graph->walk));
        if (!node || graph_op(graph, node) == OP_INPUT || graph->infos[node].region != simplifier->region ||
            graph_has(graph, node, NODE_MARKED))
            continue;
        graph->nodes[node].flags |= NODE_MARKED;
        push_needs(simplifier, node);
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

uint64_t simplify_arguments(Graph *graph, Arena *scratch, RegionId region)
{
    BlockId first = blocks_first(graph, region);
    ArenaMark mark = arena_mark(scratch);
    Simplifier simplifier = {graph, region, arena_new(scratch, Entrance, blocks_at(graph, first)->size)};
    uint32_t argument_count = 0;
    for (BlockId block = first; block; block = blocks_at(graph, block)->next) {
        add_edges(&simplifier, scratch, blocks_terminator(graph, block));
        argument_count += blocks_at(graph, block)->argument_count;
    }
    uint64_t count = 0;
    if (argument_count) {
        replace_trivial(&simplifier);
        mark_needed(&simplifier);
        count = remove_unneeded(&simplifier);
    }
    arena_rewind(scratch, mark);
    return count;
}
