#include "graph/blocks.h"

#include "graph/equal.h"
#include "graph/flow.h"

BlockId blocks_declare(Graph *graph, RegionId region)
{
    assert(graph->is_ir);
    if (!graph->blocks.count)
        vec_push(graph->heap, &graph->blocks, (Block){0});
    vec_push(graph->heap, &graph->blocks, (Block){.region = region});
    return (BlockId)graph->blocks.count - 1;
}

static NodeId draft_for(Graph *graph, OpId op, BlockId block)
{
    NodeId node = graph_draft(graph, op, NULL, 0);
    graph->nodes[node].operands[0] = block;
    return node;
}

NodeId blocks_start(Graph *graph, BlockId block)
{
    assert(!blocks_at(graph, block)->label);
    RegionId region = blocks_at(graph, block)->region;
    if (graph_region(graph, region)->first && !blocks_first(graph, region)) {
        BlockId entry = blocks_declare(graph, region);
        NodeId label = blocks_at(graph, entry)->label = graph_append(graph, region, draft_for(graph, OP_BLOCK, entry));
        graph_move_before(graph, label, graph_region(graph, region)->first);
    }
    return blocks_at(graph, block)->label = graph_append(graph, region, draft_for(graph, OP_BLOCK, block));
}

NodeId blocks_add_argument(Graph *graph, BlockId block)
{
    NodeId argument = graph_append(graph, blocks_at(graph, block)->region, draft_for(graph, OP_ARGUMENT, block));
    graph->nodes[argument].operands[1] = blocks_at(graph, block)->argument_count++;
    return argument;
}

Val blocks_successors(const Graph *graph, NodeId node)
{
    const Attr *attr = graph->blocks.count ? graph_attr(graph, node, SUCCESSORS_KEY) : NULL;
    if (attr && attr->value.kind == VAL_LIST && val_first(attr->value).kind == VAL_BLOCK)
        return attr->value;
    return val_list(NULL, 0);
}

uint32_t blocks_own_inputs(const Graph *graph, NodeId branch)
{
    Val successors = blocks_successors(graph, branch);
    uint32_t count = graph_arity(graph, branch);
    for (uint32_t i = 0; i < successors.count; i++)
        count -= MIN(count, blocks_at(graph, successors.items[i].id)->argument_count);
    return count;
}

NodeId blocks_terminator(const Graph *graph, BlockId id)
{
    const Block *block = blocks_at(graph, id);
    if (!block->next)
        return graph_region(graph, block->region)->last;
    return graph->infos[blocks_at(graph, block->next)->label].previous;
}

bool blocks_is_terminator(const Graph *graph, NodeId node)
{
    NodeId next = graph->infos[node].next;
    return blocks_first(graph, graph->infos[node].region) && (!next || graph_op(graph, next) == OP_BLOCK);
}

/* Dominance */

/* What cannot be reached may read any value, as in MLIR. */
static bool dominates(const Graph *graph, BlockId upper, BlockId lower)
{
    if (upper == lower || upper == NO_BLOCK)
        return true;
    const Block *a = blocks_at(graph, upper), *b = blocks_at(graph, lower);
    return !b->size || (a->place <= b->place && b->place < a->place + a->size);
}

bool blocks_can_read(const Graph *graph, NodeId value, NodeId place)
{
    NodeId node = graph_producer(graph, value);
    place = graph_producer(graph, place);
    while (graph->infos[place].region != graph->infos[node].region) {
        place = graph_region_of(graph, place)->owner;
        if (!place || place == node || graph_op_of(graph, place)->flags & OP_ISOLATED)
            return false;
    }
    return graph_position(graph, node) <= graph_position(graph, place) &&
           dominates(graph, graph->links[node].block, graph->links[place].block);
}

/* Links the blocks, and numbers them in `place`. */
static void list_blocks(Graph *graph, RegionId region, IdVec *blocks)
{
    graph_each_node (node, graph, region) {
        if (graph_op(graph, node) != OP_BLOCK)
            continue;
        BlockId id = blocks_named_by(graph, node);
        Block *block = blocks_at(graph, id);
        *block = (Block){region, node, block->argument_count, block->rank, .place = (uint32_t)blocks->count};
        if (blocks->count)
            blocks_at(graph, vec_last(blocks))->next = id;
        vec_push(graph->heap, blocks, id);
    }
}

static Flow flow_of(Graph *graph, const IdVec *blocks)
{
    Flow flow = {0};
    vec_push(graph->heap, &flow.starts, 0);
    vec_each (block, blocks) {
        Val successors = blocks_successors(graph, blocks_terminator(graph, *block));
        for (uint32_t i = 0; i < successors.count; i++)
            vec_push(graph->heap, &flow.targets, blocks_at(graph, successors.items[i].id)->place);
        vec_push(graph->heap, &flow.starts, (uint32_t)flow.targets.count);
    }
    return flow;
}

static void add_predecessor(Graph *graph, BlockId from, BlockId to)
{
    Block *block = blocks_at(graph, to);
    BlockId *list = graph_region(graph, block->region)->predecessors.items + block->first_predecessor;
    block->live_edges += !dominates(graph, to, from);
    if (!block->predecessor_count || list[block->predecessor_count - 1] != from)
        list[block->predecessor_count++] = from;
}

static void find_predecessors(Graph *graph, RegionId region, const IdVec *blocks, const Flow *flow)
{
    vec_each (target, &flow->targets)
        blocks_at(graph, blocks->items[*target])->first_predecessor++;
    uint32_t start = 0;
    vec_each (id, blocks) {
        uint32_t room = blocks_at(graph, *id)->first_predecessor;
        blocks_at(graph, *id)->first_predecessor = start;
        start += room;
    }
    vec_reserve(graph->heap, &graph_region(graph, region)->predecessors, start + 1);
    for (uint32_t from = 0; from < blocks->count; from++)
        for (uint32_t edge = flow->starts.items[from]; edge < flow->starts.items[from + 1]; edge++)
            if (blocks_at(graph, blocks->items[from])->size)
                add_predecessor(graph, blocks->items[from], blocks->items[flow->targets.items[edge]]);
    blocks_at(graph, blocks->items[0])->live_edges = 1;
}

void blocks_analyse(Graph *graph, RegionId region)
{
    if (!blocks_first(graph, region))
        return;
    IdVec blocks = {0};
    Arena scratch = {.heap = graph->heap};
    list_blocks(graph, region, &blocks);
    Flow flow = flow_of(graph, &blocks);
    DominatorTree tree = flow_dominators(&scratch, &flow);
    for (uint32_t i = 0; i < blocks.count; i++) {
        blocks_at(graph, blocks.items[i])->place = tree.places[i];
        blocks_at(graph, blocks.items[i])->size = tree.sizes[i];
    }
    find_predecessors(graph, region, &blocks, &flow);
    flow_free(graph->heap, &flow);
    arena_free(&scratch);
    vec_free(graph->heap, &blocks);
}

/* Edges that can still be taken */

static void drop_edges(Graph *graph, BlockId from, NodeId terminator)
{
    Val successors = blocks_successors(graph, terminator);
    for (uint32_t i = 0; i < successors.count; i++) {
        BlockId to = successors.items[i].id;
        if (dominates(graph, to, from))
            continue;
        assert(blocks_at(graph, to)->live_edges > 0);
        if (!--blocks_at(graph, to)->live_edges)
            vec_push(graph->heap, &graph->walk, to);
    }
}

void blocks_note_replacement(Graph *graph, NodeId terminator, NodeId fresh)
{
    BlockId from = graph->links[terminator].block;
    if (!blocks_at(graph, from)->live_edges)
        return;
    Val successors = blocks_successors(graph, fresh);
    for (uint32_t i = 0; i < successors.count; i++)
        blocks_at(graph, successors.items[i].id)->live_edges += !dominates(graph, successors.items[i].id, from);
    size_t base = graph->walk.count;
    drop_edges(graph, from, terminator);
    while (graph->walk.count > base) {
        BlockId dead = vec_pop(&graph->walk);
        drop_edges(graph, dead, blocks_terminator(graph, dead));
    }
}

/* False if the branch passes anything but the argument itself, or the constant `*known`, which is NO_NODE at first. */
static bool passes_constant(Graph *graph, NodeId branch, NodeId argument, NodeId *known)
{
    Val successors = blocks_successors(graph, branch);
    uint32_t first = blocks_own_inputs(graph, branch);
    for (uint32_t i = 0; i < successors.count; first += blocks_at(graph, successors.items[i++].id)->argument_count) {
        if (successors.items[i].id != blocks_named_by(graph, argument))
            continue;
        NodeId value = graph_operand(graph, branch, first + graph->nodes[argument].operands[1]);
        if (!(graph_op_of(graph, branch)->flags & OP_BRANCH))
            return false;
        if (value == argument)
            continue;
        if (!graph_constant(graph, value) ||
            (*known && !tensor_equal(graph_constant(graph, *known), graph_constant(graph, value))))
            return false;
        *known = value;
    }
    return true;
}

NodeId blocks_incoming_constant(Graph *graph, NodeId argument)
{
    const Block *block = blocks_at(graph, blocks_named_by(graph, argument));
    const BlockId *predecessors = graph_region(graph, block->region)->predecessors.items + block->first_predecessor;
    NodeId known = NO_NODE;
    for (uint32_t i = 0; block->live_edges && i < block->predecessor_count; i++)
        if (blocks_at(graph, predecessors[i])->live_edges &&
            !passes_constant(graph, blocks_terminator(graph, predecessors[i]), argument, &known))
            return NO_NODE;
    return known;
}
