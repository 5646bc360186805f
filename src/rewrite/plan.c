/* The checks on values: each root gets one result, of its type, that differs from it. */
#include "rewrite/plan.h"

#include "graph/equal.h"

/* A number stands for a tensor of the root's type. */
static NodeId fill_like(Matcher *matcher, NodeId root, Val number)
{
    Graph *graph = matcher->graph;
    const Type *type = graph_type(graph, root);
    size_t count, size;
    if (!type_dtype(type) || type_count(type) < 0) {
        if (!graph->dialect && type_rank(type) <= 0)
            return vm_to_node(matcher, number, type_dtype(type));
        vm_refuse(matcher, "the result is a number, but the type and shape of the value are not known");
        return NO_NODE;
    }
    if (!tensor_measure(type->dtype, (uint32_t)type->rank, type->dims, &count, &size) ||
        (count > 1 && size > vm_fold_limit(matcher))) {
        vm_refuse(matcher, "the result is a number, but a constant of that shape would bloat the file");
        return NO_NODE;
    }
    Tensor *tensor = tensor_new(matcher->heap, type->dtype, (uint32_t)type->rank, type->dims);
    NodeId constant = vm_hold(matcher, graph_draft_constant(graph, tensor)).id;
    for (size_t i = 0; i < count; i++) {
        if (!val_store(tensor, i, number)) {
            vm_refuse(matcher, "the result does not fit in %s", dtype_name(type->dtype));
            return NO_NODE;
        }
    }
    return constant;
}

static NodeId result_node(Matcher *matcher, NodeId root, Val result)
{
    if (val_is_number(result))
        return fill_like(matcher, root, result);
    DType dtype = type_dtype(graph_type(matcher->graph, root));
    if (result.kind == VAL_LIST && !dtype && matcher->graph->dialect) {
        vm_refuse(matcher, "the result is a list, but the dtype of the value is not known");
        return NO_NODE;
    }
    return vm_to_node(matcher, result, dtype);
}

/* A draft that is the root over again. Another node of the graph is a change even if it is equal: it is shared. */
static bool is_same(Matcher *matcher, NodeId root, NodeId result)
{
    Graph *graph = matcher->graph;
    if (root == result)
        return true;
    if (graph_op(graph, root) != graph_op(graph, result) ||
        (graph_has(graph, result, NODE_ATTACHED) && !vm_attempt(matcher)->in_normal))
        return false;
    if (graph_op(graph, root) < OP_FIRST)
        return equal_values(graph, &matcher->scratch, root, result, &matcher->call.work);
    if (!equal_heads(graph, &matcher->scratch, root, result))
        return false;
    for (uint32_t i = 0; i < equal_arity(graph, root); i++)
        if (!equal_values(graph, &matcher->scratch, graph_operand(graph, root, i), graph_operand(graph, result, i),
                          &matcher->call.work))
            return false;
    return true;
}

/* Whether the writer would have to put back what the rewrite takes away, to give an output its name. */
static bool is_only_a_name(Graph *graph, NodeId root, NodeId result)
{
    if (graph->dialect && graph_op(graph, root) == OP_CONST && graph_has(graph, result, NODE_ATTACHED) &&
        graph_output_uses(graph, root) && graph_output_uses(graph, result))
        return true;
    bool is_cheap =
        graph_op_of(graph, root)->flags & OP_IDENTITY || (graph->dialect && graph_op(graph, root) == OP_CONST);
    if (!is_cheap || !graph_has(graph, result, NODE_ATTACHED) ||
        graph_output_uses(graph, root) != graph_use_count(graph, root))
        return false;
    return graph_op(graph, result) == OP_INPUT || graph_op(graph, result) == OP_CAPTURE ||
           graph_output_uses(graph, result);
}

static bool keeps_type(Matcher *matcher, NodeId root, NodeId result)
{
    Graph *graph = matcher->graph;
    const Type *before = graph_type(graph, root), *after = before ? graph_type(graph, result) : NULL;
    if (after && graph_op_of(graph, root)->flags & OP_MARKER)
        before = type_forget(&matcher->scratch, graph->dims, before, FORGET_SYMBOLS);
    if (!after || !type_conflicts(graph->dims, before, after))
        return true;
    Writer text = writer_to_memory(matcher->heap);
    type_write(&text, graph->dims, before);
    writer_text(&text, " to ");
    type_write(&text, graph->dims, after);
    vm_refuse(matcher, "the type would change from %s", writer_contents(&text).data);
    writer_free(&text);
    return false;
}

static bool add_replacement(Matcher *matcher, Plan *plan, NodeId root, Val value)
{
    Graph *graph = matcher->graph;
    bool in_normal = vm_attempt(matcher)->in_normal;
    bool is_read = in_normal || graph_use_count(graph, root),
         is_effect = graph_has(graph, root, NODE_PINNED) && graph_is_effect(graph, root);
    if (!is_read && !is_effect)
        return true;
    NodeId result = NO_NODE;
    if (value.kind != VAL_NONE || is_read) {
        result = result_node(matcher, root, value);
        if (!result || !keeps_type(matcher, root, result))
            return false;
        if (is_same(matcher, root, result) || (!in_normal && is_only_a_name(graph, root, result)))
            return true;
    }
    uint32_t at = plan->replacement_count++;
    for (; at && graph_position(graph, plan->replacements[at - 1].root) > graph_position(graph, root); at--)
        plan->replacements[at] = plan->replacements[at - 1];
    plan->replacements[at] = (Replacement){root, result};
    return true;
}

/* Several results for one root stand for all the outputs of its node. */
static bool pair_up(Matcher *matcher, Val *roots, Val *results)
{
    Graph *graph = matcher->graph;
    if (results->count == 1 && results->items[0].kind == VAL_LIST) {
        Val inner = results->items[0];
        if (roots->count > 1 || (inner.count && inner.items[0].kind == VAL_NODE &&
                                 inner.count == graph_output_count(graph, roots->items[0].id) &&
                                 graph_has(graph, roots->items[0].id, NODE_SEVERAL)))
            *results = inner;
    }
    if (roots->count == results->count)
        return true;
    NodeId node = graph_producer(graph, roots->items[0].id);
    if (roots->count > 1 || results->count != graph_output_count(graph, node) ||
        (vm_attempt(matcher)->in_normal && !vm_attempt(matcher)->is_preview)) {
        vm_refuse(matcher, "there are %u results for %u values", results->count,
                  roots->count > 1 ? roots->count : graph_output_count(graph, node));
        return false;
    }
    Val *outputs = arena_new(&matcher->scratch, Val, results->count);
    for (uint32_t i = 0; i < results->count; i++)
        outputs[i] = val_node(graph_output(graph, node, i));
    *roots = val_list(outputs, results->count);
    return true;
}

bool plan_rewrite(Matcher *matcher, Val roots, Val results)
{
    if (results.kind != VAL_LIST) {
        vm_refuse(matcher, "the result is not known");
        return false;
    }
    if (!pair_up(matcher, &roots, &results))
        return false;
    Plan plan = {.replacements = arena_new(&matcher->scratch, Replacement, roots.count)};
    for (uint32_t i = 0; i < roots.count; i++)
        if (!add_replacement(matcher, &plan, roots.items[i].id, results.items[i]))
            return false;
    if (!plan.replacement_count) {
        vm_refuse(matcher, "nothing would change");
        return false;
    }
    if (!vm_attempt(matcher)->in_normal && !(plan_placements(matcher, &plan) && plan_avoids_recursion(matcher, &plan)))
        return false;
    if (!plan_keeps_effects(matcher, &plan) || !plan_keeps_floats(matcher, &plan) ||
        !plan_is_supported(matcher, &plan) || !plan_is_runnable(matcher, &plan))
        return false;
    Attempt *attempt = vm_attempt(matcher);
    attempt->plan = plan;
    attempt->outcome = OUTCOME_READY;
    attempt->reason = NULL;
    return true;
}
