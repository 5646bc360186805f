/* The check that a rewrite brings in no operator that the option `supported` lacks. */
#include "exec/vm/vm.h"
#include "rewrite/makeup.h"

/* How deep a new term of constants may be. */
enum { MAX_FOLDED = 4 };

static bool is_being_replaced(const Matcher *matcher, OpId op)
{
    vec_each (attempt, &matcher->attempts)
        if (attempt->rule && graph_op(matcher->graph, graph_producer(matcher->graph, attempt->self)) == op)
            return true;
    return false;
}

/* Whether a rule of this pass would go on to replace the draft, and pass this check in turn. */
static bool can_lower(Matcher *matcher, NodeId draft)
{
    if (is_being_replaced(matcher, graph_op(matcher->graph, draft)) || matcher->attempts.count > MAX_VM_NESTING)
        return false;
    Candidates candidates = tree_lookup(&matcher->compiled->trees[matcher->pass->def.index], matcher->graph, draft);
    bool is_ready = false;
    for (uint32_t i = 0; i < candidates.count && !is_ready; i++) {
        const Rule *rule = matcher->pass->members.items[candidates.members[i]].rule;
        if (rule->native || !vm_open_on_draft(matcher, candidates.members[i], draft, FOR_PREVIEW))
            continue;
        vm_finish(matcher);
        is_ready = vm_attempt(matcher)->outcome == OUTCOME_READY;
        matcher_end(matcher);
    }
    return is_ready;
}

/* Whether `fold` can take the draft away. */
static bool is_of_constants(Graph *graph, NodeId node, unsigned reach)
{
    if (!node || graph_constant(graph, node))
        return true;
    if (!reach || graph_has(graph, node, NODE_ATTACHED) || graph_op(graph, node) < OP_FIRST ||
        graph_op_of(graph, node)->flags & OP_NOFOLD || !graph_is_pure(graph, node))
        return false;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        if (!is_of_constants(graph, graph_operand(graph, node, i), reach - 1))
            return false;
    return true;
}

static bool may_build(Matcher *matcher, const Plan *plan, const Makeup *makeup, NodeId draft)
{
    Graph *graph = matcher->graph;
    OpId op = graph_op(graph, draft), root = graph_op(graph, graph_producer(graph, plan->replacements[0].root));
    return call_supports(&matcher->call, op) ||
           (vm_attempt(matcher)->purpose == FOR_GRAPH && makeup_removes_op(&matcher->rewriter, plan, makeup, op)) ||
           (!call_supports(&matcher->call, root) &&
            (is_of_constants(graph, draft, MAX_FOLDED) || can_lower(matcher, draft)));
}

const char *vm_check_supported(Matcher *matcher, const Plan *plan)
{
    Graph *graph = matcher->graph;
    const Attempt *attempt = vm_attempt(matcher);
    /* A preview's root is a draft, whose inputs are the concern of the attempt that made them. */
    NodeId outer = attempt->purpose == FOR_PREVIEW ? graph_producer(graph, attempt->self) : NO_NODE;
    Makeup makeup = makeup_find(graph, plan, outer);
    NodeId lacking = NO_NODE;
    for (size_t i = 0; i < makeup.drafts.count && !lacking; i++)
        if (!may_build(matcher, plan, &makeup, makeup.drafts.items[i]))
            lacking = makeup.drafts.items[i];
    makeup_free(graph, &makeup);
    if (!lacking)
        return NULL;
    return arena_printf(&matcher->scratch, "the back end lacks `%s`", graph_op_of(graph, lacking)->name.data);
}
