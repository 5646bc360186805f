/* Carrying out a plan. */
#include "graph/blocks.h"
#include "graph/ir.h"
#include "rewrite/names.h"

/* An operand or a further output takes memory for good, so it weighs more than a step of matching. */
enum { WORK_PER_OPERAND = 8, WORK_PER_ITEM = 32, WORK_PER_BYTE = 2 };

/* So does a long attribute or string, for each item or byte. */
uint64_t plan_work_of_value(Val value)
{
    if (value.kind != VAL_STRING && value.kind != VAL_LIST)
        return 0;
    uint64_t work = 0;
    if (value.count >= WIDE_NODE)
        work = (uint64_t)value.count * (value.kind == VAL_LIST ? WORK_PER_ITEM : WORK_PER_BYTE);
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        work += plan_work_of_value(value.items[i]);
    return work;
}

uint64_t plan_work_of_node(const Graph *graph, NodeId node)
{
    uint64_t work = (uint64_t)WORK_PER_OPERAND * (graph_arity(graph, node) + graph_output_count(graph, node) - 1);
    for (uint32_t i = 0; graph_has(graph, node, NODE_ATTRS) && i < graph_extra(graph, node)->attr_count; i++)
        work += plan_work_of_value(graph_extra(graph, node)->attrs[i].value);
    const Tensor *tensor = graph_op(graph, node) == OP_CONST ? graph_constant(graph, node) : NULL;
    for (size_t i = 0; tensor && tensor->dtype == DTYPE_STRING && i < tensor->count; i++)
        work += plan_work_of_value(val_string(tensor_string(tensor, i)));
    return work;
}

/* Returns the node, which now follows `after`. */
static NodeId place(Rewriter *rewriter, NodeId node, NodeId after, NodeId root, uint32_t rule, Change *change)
{
    Graph *graph = rewriter->graph;
    NodeId before = graph->infos[after].next;
    if (graph_has(graph, node, NODE_ATTACHED)) {
        if (node != before)
            graph_move_before(graph, node, before);
        return node;
    }
    if (graph_has(graph, node, NODE_NORMAL))
        vec_push(graph->heap, &change->normal, node);
    graph_attach(graph, graph->infos[root].region, node, before);
    graph->infos[node].rule = rule;
    graph->infos[node].origin = graph->infos[graph_producer(graph, root)].origin;
    if (graph->is_ir)
        ir_note_new_node(graph, node, graph_producer(graph, root));
    if (graph_is_effect(graph, node))
        for (NodeId holder = node; holder; holder = graph_region_of(graph, holder)->owner)
            graph_pin(graph, holder);
    if (rewriter->has_numerics)
        numerics_add_node(rewriter->numerics, node);
    vec_push(graph->heap, &change->built, node);
    if (graph->dialect) /* a draft has no symbols for its unknown sizes, and a copy has its original's */
        vec_push(graph->heap, &change->retyped, node);
    return node;
}

/* A node that becomes an output is written with that output's type, so it takes it now, and not in a second run. */
static void learn_output_type(Rewriter *rewriter, NodeId root, NodeId result, Change *change)
{
    Graph *graph = rewriter->graph;
    if (graph_op(graph, graph_producer(graph, result)) < OP_FIRST || !graph_output_uses(graph, root))
        return;
    const Type *known = graph_type(graph, result);
    const Type *merged = type_merge(&graph->arena, graph->dims, known, graph_type(graph, root));
    if (merged == known)
        return;
    graph_set_type(graph, result, merged);
    vec_push(graph->heap, &change->rewired, graph_producer(graph, result));
    graph_each_use (use, graph, result) {
        vec_push(graph->heap, &change->rewired, graph_user(graph, use));
        vec_push(graph->heap, &change->retyped, graph_user(graph, use));
    }
}

/* Whether the readers of the root, whose type was `before`, must be inferred again. */
static bool tells_more(Graph *graph, NodeId root, NodeId result, const Type *before)
{
    if (graph_constant(graph, result))
        return !graph_constant(graph, root);
    return !type_equal(before, graph_type(graph, result));
}

/* Whether the only result is new, and had better take the id of its root than have all readers pointed at it. */
static bool takes_id(const Graph *graph, const Plan *plan, bool is_fresh)
{
    NodeId root = plan->replacements[0].root, result = plan->replacements[0].result;
    return graph_use_count(graph, root) >= WIDE_NODE && plan->replacement_count == 1 && is_fresh &&
           graph_is_exchangeable(graph, root) && graph_is_exchangeable(graph, result);
}

/* Returns the id that the root has now. */
static NodeId replace(Rewriter *rewriter, const Plan *plan, Replacement replacement, bool is_fresh, Change *change)
{
    Graph *graph = rewriter->graph;
    NodeId root = replacement.root, result = replacement.result;
    assert(root != result && graph_has(graph, graph_producer(graph, result), NODE_ATTACHED));
    const Type *before = graph_type(graph, root);
    if (is_fresh && before && (!graph->is_ir || graph_type(graph, result)))
        graph_set_type(graph, result, type_merge(&graph->arena, graph->dims, before, graph_type(graph, result)));
    else if (before && graph->dialect)
        learn_output_type(rewriter, root, result, change);
    if (takes_id(graph, plan, is_fresh)) {
        assert(vec_last(&change->built) == result);
        graph_hand_over(graph, root, result);
        graph_exchange(graph, root, result);
        change->exchanged = vec_last(&change->built) = root;
        return result;
    }
    bool is_retyped = graph->dialect && tells_more(graph, root, result, before);
    graph_each_use (use, graph, root) {
        vec_push(graph->heap, &change->rewired, graph_user(graph, use));
        if (is_retyped)
            vec_push(graph->heap, &change->retyped, graph_user(graph, use));
    }
    if (rewriter->has_numerics)
        numerics_replace(rewriter->numerics, root, result);
    if (graph->dialect)
        names_keep_converted(graph, root, result);
    graph_hand_over(graph, root, result);
    graph_replace(graph, root, result);
    return root;
}

/* Returns the node that the new ones are to follow. */
static NodeId prepare_block(Graph *graph, Replacement replacement, NodeId after)
{
    if (blocks_is_terminator(graph, graph_producer(graph, replacement.root)))
        blocks_note_replacement(graph, replacement.root, replacement.result);
    while (graph_op(graph, graph->infos[after].next) == OP_ARGUMENT)
        after = graph->infos[after].next;
    return after;
}

uint64_t plan_commit(Rewriter *rewriter, const Plan *plan, uint32_t rule, Change *change)
{
    assert(plan->replacement_count > 0);
    Graph *graph = rewriter->graph;
    uint32_t old_serials = graph->serials;
    size_t old_built = change->built.count;
    const Placement *placed = plan->placements, *end = placed + plan->placement_count;
    for (uint32_t i = 0; i < plan->replacement_count; i++) {
        NodeId root = plan->replacements[i].root, after = graph_producer(graph, root);
        if (i && after == graph_producer(graph, plan->replacements[i - 1].root) && placed > plan->placements &&
            graph_position(graph, placed[-1].node) > graph_position(graph, after))
            after = placed[-1].node;
        if (graph->is_ir)
            after = prepare_block(graph, plan->replacements[i], after);
        for (; placed < end && placed->replacement == i; placed++)
            after = place(rewriter, placed->node, after, root, rule, change);
    }
    assert(placed == end);
    uint64_t work = 0;
    for (size_t i = old_built; i < change->built.count; i++)
        work += plan_work_of_node(graph, change->built.items[i]);
    if (graph->dialect && change->built.count > old_built)
        names_hand_over(graph, plan, change->built.items + old_built, change->built.count - old_built, old_serials);
    for (const Replacement *next = plan->replacements; next < plan->replacements + plan->replacement_count; next++) {
        NodeId root = next->root;
        if (next->result)
            root = replace(rewriter, plan, *next, graph->links[next->result].serial > old_serials, change);
        if (graph_op(graph, root) != OP_ARGUMENT)
            graph_unpin(graph, root);
    }
    return work;
}
