/* `simplify_blocks`: drops the blocks that cannot be reached, jumps past those that only jump, and merges each block
 * into the one that alone jumps to it. */
#include "graph/operand.h"
#include "passes/blocks/blocks.h"
#include "passes/rules.h"

/* What is left stands in preorder of the dominator tree, as the other steps and `cse` expect. */
static void arrange(Graph *graph, Arena *scratch, RegionId region)
{
    BlockId first = blocks_first(graph, region);
    uint32_t count = blocks_at(graph, first)->size, place = 0;
    BlockId *order = arena_new(scratch, BlockId, count);
    bool is_ordered = true;
    for (BlockId block = first; block; block = blocks_at(graph, block)->next) {
        order[blocks_at(graph, block)->place] = block;
        is_ordered &= blocks_at(graph, block)->place == place++;
    }
    if (is_ordered)
        return;
    IdVec nodes = {0};
    for (uint32_t i = 0; i < count; i++)
        for (NodeId node = blocks_at(graph, order[i])->label; node && graph->links[node].block == order[i];
             node = graph->infos[node].next)
            vec_push(graph->heap, &nodes, node);
    graph_reorder(graph, region, nodes.items, nodes.count);
    vec_free(graph->heap, &nodes);
    blocks_analyse(graph, region);
}

static uint64_t drop_unreachable(Graph *graph, Arena *scratch, RegionId region)
{
    blocks_analyse(graph, region);
    IdVec pinned = {0};
    uint64_t count = 0;
    for (BlockId block = blocks_first(graph, region); block; block = blocks_at(graph, block)->next) {
        if (blocks_at(graph, block)->size)
            continue;
        count++;
        for (NodeId node = blocks_at(graph, block)->label; node && graph->links[node].block == block;
             node = graph->infos[node].next)
            if (graph_has(graph, node, NODE_PINNED))
                vec_push(graph->heap, &pinned, node);
    }
    vec_each (node, &pinned)
        graph_unpin(graph, *node);
    vec_free(graph->heap, &pinned);
    if (count)
        blocks_analyse(graph, region);
    arrange(graph, scratch, region);
    return count;
}

/* Where the node leads, if it is a branch with one successor and nothing else to it; else NO_BLOCK. */
static BlockId target_of_jump(Graph *graph, NodeId node)
{
    Val successors = blocks_successors(graph, node);
    if (!is_branch(graph, node) || successors.count != 1 || blocks_own_inputs(graph, node))
        return NO_BLOCK;
    const NodeExtra *extra = graph_extra(graph, node);
    for (const Attr *attr = extra->attrs; attr < extra->attrs + extra->attr_count; attr++)
        if (strcmp(attr->name, SUCCESSORS_KEY) != 0 && !operand_at_default_plain(graph, NULL, node, attr))
            return NO_BLOCK;
    return successors.items[0].id;
}

/* The jump of a block that does nothing else, and whose arguments nothing else reads; else NO_NODE. */
static NodeId lone_jump(Graph *graph, BlockId block)
{
    NodeId jump = blocks_terminator(graph, block), before = graph->infos[jump].previous;
    if (graph_op(graph, before) != OP_BLOCK && graph_op(graph, before) != OP_ARGUMENT)
        return NO_NODE;
    BlockId target = target_of_jump(graph, jump);
    if (!target || target == block)
        return NO_NODE;
    blocks_each_argument (argument, graph, block)
        graph_each_use (use, graph, argument)
            if (graph_user(graph, use) != jump)
                return NO_NODE;
    return jump;
}

/* Adds what the jump would pass on, if its block got the inputs of `branch` from `first` on. */
static void pass_through(Graph *graph, NodeId branch, uint32_t first, NodeId jump, IdVec *operands)
{
    for (uint32_t i = 0; i < graph_arity(graph, jump); i++) {
        NodeId value = graph_operand(graph, jump, i);
        if (graph_op(graph, value) == OP_ARGUMENT && blocks_named_by(graph, value) == graph->links[jump].block)
            value = graph_operand(graph, branch, first + graph->nodes[value].operands[1]);
        vec_push(graph->heap, operands, value);
    }
}

static uint64_t shorten_edges(Graph *graph, Arena *scratch, NodeId branch, IdVec *operands)
{
    Val successors = blocks_successors(graph, branch);
    Val *targets = arena_copy(scratch, successors.items, successors.count, sizeof(Val));
    uint32_t first = blocks_own_inputs(graph, branch);
    uint64_t count = 0;
    operands->count = 0;
    for (uint32_t i = 0; i < first; i++)
        vec_push(graph->heap, operands, graph_operand(graph, branch, i));
    for (uint32_t i = 0; i < successors.count; i++) {
        uint32_t end = first + blocks_at(graph, targets[i].id)->argument_count;
        NodeId jump = lone_jump(graph, targets[i].id);
        if (jump) {
            pass_through(graph, branch, first, jump, operands);
            targets[i].id = target_of_jump(graph, jump);
            count++;
        }
        for (; !jump && first < end; first++)
            vec_push(graph->heap, operands, graph_operand(graph, branch, first));
        first = end;
    }
    successors.items = targets;
    if (count)
        rebuild_branch(graph, branch, operands, &successors);
    return count;
}

/* From the last block up, so that a row of such blocks is passed in one step. */
static uint64_t bypass_empty(Graph *graph, Arena *scratch, RegionId region)
{
    IdVec blocks = {0}, operands = {0};
    for (BlockId block = blocks_first(graph, region); block; block = blocks_at(graph, block)->next)
        vec_push(graph->heap, &blocks, block);
    uint64_t count = 0;
    while (blocks.count) {
        NodeId terminator = blocks_terminator(graph, vec_pop(&blocks));
        if (is_branch(graph, terminator))
            count += shorten_edges(graph, scratch, terminator, &operands);
    }
    vec_free(graph->heap, &blocks);
    vec_free(graph->heap, &operands);
    return count;
}

/* Such a block is the only one that its predecessor dominates directly, so it is the next in the list. */
static uint64_t merge(Graph *graph, RegionId region)
{
    IdVec gone = {0};
    BlockId first = blocks_first(graph, region), kept = first;
    for (NodeId node = graph_region(graph, region)->first; node; node = graph->infos[node].next) {
        if (graph_op(graph, node) == OP_BLOCK && graph->infos[node].previous) {
            BlockId block = blocks_named_by(graph, node);
            NodeId jump = graph->infos[node].previous;
            if (blocks_at(graph, block)->only_predecessor && !blocks_at(graph, block)->argument_count &&
                target_of_jump(graph, jump) == block) {
                vec_push(graph->heap, &gone, jump);
                vec_push(graph->heap, &gone, node);
            } else {
                kept = block;
            }
        }
        graph->links[node].block = kept;
    }
    uint64_t count = gone.count / 2;
    vec_each (node, &gone)
        graph_unpin(graph, *node);
    vec_free(graph->heap, &gone);
    if (count)
        blocks_analyse(graph, region);
    return count;
}

static void drop_lone_label(Graph *graph, RegionId region)
{
    const Block *first = blocks_at(graph, blocks_first(graph, region));
    if (first->next)
        return;
    graph_each_node (node, graph, region)
        graph->links[node].block = NO_BLOCK;
    graph_unpin(graph, first->label);
}

/* What dead code reads ahead is both an output and an input of the region, and goes with that code. */
static uint64_t simplify_region(Graph *graph, Arena *scratch, RegionId region)
{
    ArenaMark mark = arena_mark(scratch);
    uint32_t read_ahead = graph_arity(graph, graph_region(graph, region)->result);
    if (read_ahead) {
        graph_unpin(graph, graph_region(graph, region)->result);
        graph_set_outputs(graph, region, NULL, 0);
    }
    uint64_t total = drop_unreachable(graph, scratch, region);
    while (read_ahead--)
        graph_unpin(graph, vec_pop(&graph_region(graph, region)->inputs));
    for (uint64_t count = 1; count; total += count) {
        count = simplify_arguments(graph, region);
        count += merge(graph, region);
        uint64_t shortened = bypass_empty(graph, scratch, region);
        if (shortened)
            count += shortened + drop_unreachable(graph, scratch, region);
        arena_rewind(scratch, mark);
    }
    drop_lone_label(graph, region);
    return total;
}

/* Such a block must stay even if no edge leads to it, and so must whatever defines the values that it reads. */
static bool has_addressed_block(const Graph *graph, RegionId region)
{
    graph_each_node (node, graph, region)
        if (graph_op_of(graph, node)->flags & OP_ADDRESSED)
            return true;
    return false;
}

/* Only the reader of MLIR says what the outputs of a region with blocks are for. */
uint64_t native_simplify_blocks(const PassContext *context)
{
    Graph *graph = context->graph;
    uint64_t count = 0;
    for (RegionId id = 0; id < graph->regions.count; id++) {
        const Region *region = graph_region(graph, id);
        if (blocks_first(graph, id) && (region->source || !graph_arity(graph, region->result)) &&
            context->filter.admits(context->filter.context, region->last) && !has_addressed_block(graph, id))
            count += simplify_region(graph, context->scratch, id);
    }
    return count;
}
