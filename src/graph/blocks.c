#include "graph/blocks.h"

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

static void add_edges(Graph *graph, BlockId from, NodeId terminator)
{
    Region *region = graph_region(graph, blocks_at(graph, from)->region);
    Val successors = blocks_successors(graph, terminator);
    uint32_t first_input = blocks_own_inputs(graph, terminator);
    blocks_at(graph, from)->first_out = (uint32_t)region->edges.count;
    for (uint32_t i = 0; i < successors.count; i++) {
        Block *to = blocks_at(graph, successors.items[i].id);
        vec_push(graph->heap, &region->edges,
                 (Edge){terminator, from, successors.items[i].id, first_input, to->first_in});
        to->first_in = (uint32_t)region->edges.count - 1;
        to->live_edges += !dominates(graph, successors.items[i].id, from);
        first_input += to->argument_count;
    }
}

static BlockId only_predecessor(const Graph *graph, BlockId block)
{
    BlockId only = NO_BLOCK;
    blocks_each_edge (edge, graph, block) {
        if (only && edge->from != only)
            return NO_BLOCK;
        only = edge->from;
    }
    return only;
}

static void find_edges(Graph *graph, Region *region, const IdVec *blocks)
{
    assert(blocks->items);
    region->edges.count = 0;
    vec_push(graph->heap, &region->edges, (Edge){0});
    vec_each (block, blocks)
        if (blocks_at(graph, *block)->size)
            add_edges(graph, *block, blocks_terminator(graph, *block));
    vec_each (block, blocks)
        blocks_at(graph, *block)->only_predecessor = only_predecessor(graph, *block);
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
    find_edges(graph, graph_region(graph, region), &blocks);
    flow_free(graph->heap, &flow);
    arena_free(&scratch);
    vec_free(graph->heap, &blocks);
}

/* Edges that can still be taken */

/* Pushes the blocks that are left without one. */
static void drop_edges(Graph *graph, BlockId from, uint32_t first, NodeId terminator)
{
    Edge *edges = graph_region(graph, blocks_at(graph, from)->region)->edges.items + first;
    for (uint32_t i = blocks_successors(graph, terminator).count; i-- > 0;) {
        assert(edges[i].terminator == terminator);
        edges[i].terminator = NO_NODE;
        if (!dominates(graph, edges[i].to, from) && !--blocks_at(graph, edges[i].to)->live_edges)
            vec_push(graph->heap, &graph->walk, edges[i].to);
    }
}

void blocks_note_replacement(Graph *graph, NodeId terminator, NodeId fresh)
{
    BlockId from = graph->links[terminator].block;
    if (!blocks_at(graph, from)->live_edges)
        return;
    size_t base = graph->walk.count;
    uint32_t first = blocks_at(graph, from)->first_out;
    add_edges(graph, from, fresh);
    drop_edges(graph, from, first, terminator);
    while (graph->walk.count > base) {
        BlockId dead = vec_pop(&graph->walk);
        drop_edges(graph, dead, blocks_at(graph, dead)->first_out, blocks_terminator(graph, dead));
    }
}
