/* Carrying out a plan. */
#include "rewrite/names.h"
#include "rewrite/plan.h"

/* An operand or a further output takes memory for good, so it weighs more than a step of matching. */
enum { WORK_PER_OPERAND = 8, WORK_PER_ITEM = 32, WORK_PER_BYTE = 2 };

/* So does a long attribute or string, for each item or byte. */
static uint64_t work_of_value(Val value)
{
    if (value.kind != VAL_STRING && value.kind != VAL_LIST)
        return 0;
    uint64_t work = 0;
    if (value.count >= WIDE_NODE)
        work = (uint64_t)value.count * (value.kind == VAL_LIST ? WORK_PER_ITEM : WORK_PER_BYTE);
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        work += work_of_value(value.items[i]);
    return work;
}

static uint64_t work_of_node(const Graph *graph, NodeId node)
{
    uint64_t work = (uint64_t)WORK_PER_OPERAND * (graph_arity(graph, node) + graph_output_count(graph, node) - 1);
    for (uint32_t i = 0; graph_has(graph, node, NODE_ATTRS) && i < graph_extra(graph, node)->attr_count; i++)
        work += work_of_value(graph_extra(graph, node)->attrs[i].value);
    const Tensor *tensor = graph_op(graph, node) == OP_CONST ? graph_constant(graph, node) : NULL;
    for (size_t i = 0; tensor && tensor->dtype == DTYPE_STRING && i < tensor->count; i++)
        work += work_of_value(val_string(tensor_string(tensor, i)));
    return work;
}

/* Returns the node, which now follows `after`. */
static NodeId place(Matcher *matcher, NodeId node, NodeId after, NodeId root, Change *change)
{
    Graph *graph = matcher->graph;
    NodeId before = graph->infos[after].next;
    if (graph_has(graph, node, NODE_ATTACHED)) {
        if (node != before)
            graph_move_before(graph, node, before);
        return node;
    }
    graph_attach(graph, graph->infos[root].region, node, before);
    matcher->budget->work += work_of_node(graph, node);
    graph->infos[node].rule = vm_attempt(matcher)->rule->def.index + 1;
    graph->infos[node].origin = graph->infos[graph_producer(graph, root)].origin;
    for (NodeId holder = graph_is_effect(graph, node) ? node : NO_NODE; holder;
         holder = graph_region_of(graph, holder)->owner)
        graph_pin(graph, holder);
    if (matcher->has_numerics)
        numerics_add_node(matcher->numerics, node);
    vec_push(matcher->heap, &change->built, node);
    if (graph->dialect) /* a draft has no symbols for its unknown sizes, and a copy has its original's */
        vec_push(matcher->heap, &change->retyped, node);
    return node;
}

/* A node that becomes an output is written with that output's type, so it takes it now, and not in a second run. */
static void learn_output_type(Matcher *matcher, NodeId root, NodeId result, Change *change)
{
    Graph *graph = matcher->graph;
    if (graph_op(graph, graph_producer(graph, result)) < OP_FIRST || !graph_output_uses(graph, root))
        return;
    const Type *known = graph_type(graph, result);
    const Type *merged = type_merge(&graph->arena, graph->dims, known, graph_type(graph, root));
    if (merged == known)
        return;
    graph_set_type(graph, result, merged);
    vec_push(matcher->heap, &change->rewired, graph_producer(graph, result));
    graph_each_use (use, graph, result) {
        vec_push(matcher->heap, &change->rewired, graph_user(graph, use));
        vec_push(matcher->heap, &change->retyped, graph_user(graph, use));
    }
}

static void replace(Matcher *matcher, Replacement replacement, bool is_fresh, Change *change)
{
    Graph *graph = matcher->graph;
    NodeId root = replacement.root, result = replacement.result;
    const Type *before = graph_type(graph, root);
    if (is_fresh && before)
        graph_set_type(graph, result, type_merge(&graph->arena, graph->dims, before, graph_type(graph, result)));
    else if (before && graph->dialect)
        learn_output_type(matcher, root, result, change);
    bool is_retyped =
        graph->dialect &&
        (graph_constant(graph, result) ? !graph_constant(graph, root) : !type_equal(before, graph_type(graph, result)));
    graph_each_use (use, graph, root) {
        vec_push(matcher->heap, &change->rewired, graph_user(graph, use));
        if (is_retyped)
            vec_push(matcher->heap, &change->retyped, graph_user(graph, use));
    }
    if (matcher->has_numerics)
        numerics_replace(matcher->numerics, root, result);
    graph_hand_over(graph, root, result);
    graph_replace(graph, root, result);
}

void matcher_commit(Matcher *matcher, Change *change)
{
    Graph *graph = matcher->graph;
    Plan plan = vm_attempt(matcher)->plan;
    uint32_t old_serials = graph->serials;
    size_t old_built = change->built.count;
    const Placement *placed = plan.placements;
    for (uint32_t i = 0; i < plan.replacement_count; i++) {
        NodeId root = plan.replacements[i].root, after = graph_producer(graph, root);
        if (graph_has(graph, root, NODE_NORMAL))
            vm_forget_normal_forms(matcher);
        /* One root may die with another, and so may a result, so all are held until the try ends. */
        vm_hold(matcher, graph_retain(graph, root));
        vm_hold(matcher, graph_retain(graph, plan.replacements[i].result));
        if (i && after == graph_producer(graph, plan.replacements[i - 1].root) && placed > plan.placements &&
            graph_position(graph, placed[-1].node) > graph_position(graph, after))
            after = placed[-1].node;
        for (; placed < plan.placements + plan.placement_count && placed->replacement == i; placed++)
            after = place(matcher, placed->node, after, root, change);
    }
    if (graph->dialect && change->built.count > old_built)
        names_hand_over(graph, &plan, change->built.items + old_built, change->built.count - old_built, old_serials);
    for (const Replacement *next = plan.replacements; next < plan.replacements + plan.replacement_count; next++) {
        if (next->result)
            replace(matcher, *next, graph->links[next->result].serial > old_serials, change);
        graph_unpin(graph, next->root);
    }
}
