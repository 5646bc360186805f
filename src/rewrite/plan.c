/* The checks on values: the result for a root has its type, and differs from it. */
#include "graph/equal.h"
#include "rewrite/checks.h"

/* A draft that is the root over again. Another node of the graph is a change even if it is equal: it is shared. */
static bool is_same(Rewriter *rewriter, Purpose purpose, NodeId root, NodeId result)
{
    Graph *graph = rewriter->graph;
    if (root == result)
        return true;
    if (graph_op(graph, root) != graph_op(graph, result) ||
        (graph_has(graph, result, NODE_ATTACHED) && purpose == FOR_GRAPH))
        return false;
    if (graph_op(graph, root) < OP_FIRST)
        return equal_values(graph, rewriter->scratch, root, result, rewriter->work);
    if (!equal_heads(graph, rewriter->scratch, root, result))
        return false;
    for (uint32_t i = 0; i < equal_arity(graph, root); i++)
        if (!equal_values(graph, rewriter->scratch, graph_operand(graph, root, i), graph_operand(graph, result, i),
                          rewriter->work))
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

/* The runtime's own operators need sizes to be equal that the nodes which they fuse would broadcast, so they spell the
 * same size in another way. */
static bool builds_runtime_operator(Graph *graph, const Proposal *proposal)
{
    for (size_t i = 0; graph->dialect && graph->dialect->kernel && i < proposal->draft_count; i++) {
        NodeId draft = proposal->drafts[i];
        if (graph_op(graph, draft) >= OP_FIRST && !graph_has(graph, draft, NODE_ATTACHED) &&
            !(graph_op_of(graph, draft)->flags & OP_IN_DIALECT) &&
            graph->dialect->kernel(graph, draft) != KERNEL_FOREIGN)
            return true;
    }
    return false;
}

/* In compiler IR, a size that is not known differs from one that is. */
static bool is_same_shape(const Type *before, const Type *after)
{
    return type_rank(before) <= 0 || type_equal(before, after);
}

static const char *check_type(Rewriter *rewriter, const Proposal *proposal, NodeId root, NodeId result)
{
    Graph *graph = rewriter->graph;
    const Type *before = graph_type(graph, root);
    if (!before)
        return NULL;
    const Type *after = graph_type(graph, result);
    if (!after)
        return NULL;
    if (graph_op_of(graph, root)->flags & OP_MARKER)
        before = type_forget(rewriter->scratch, graph->dims, before, FORGET_SYMBOLS);
    if (!type_conflicts(graph->dims, before, after) && (!graph->is_ir || is_same_shape(before, after)))
        return NULL;
    if (builds_runtime_operator(graph, proposal) &&
        !type_conflicts(graph->dims, type_forget(rewriter->scratch, graph->dims, before, FORGET_SYMBOLS),
                        type_forget(rewriter->scratch, graph->dims, after, FORGET_SYMBOLS)))
        return NULL;
    Writer text = writer_to_memory(graph->heap);
    writer_text(&text, "the type would change from ");
    type_write(&text, graph->dims, before);
    writer_text(&text, " to ");
    type_write(&text, graph->dims, after);
    return writer_take(&text, rewriter->scratch).data;
}

static void insert_by_position(const Graph *graph, Plan *plan, Replacement replacement)
{
    uint32_t at = plan->replacement_count++;
    for (; at && graph_position(graph, plan->replacements[at - 1].root) > graph_position(graph, replacement.root); at--)
        plan->replacements[at] = plan->replacements[at - 1];
    plan->replacements[at] = replacement;
}

/* Keeps the replacements that change something. */
static const char *choose_replacements(Rewriter *rewriter, const Proposal *proposal, Plan *plan)
{
    Graph *graph = rewriter->graph;
    for (uint32_t i = 0; i < proposal->replacement_count; i++) {
        NodeId root = proposal->replacements[i].root, result = proposal->replacements[i].result;
        assert(result || (proposal->purpose == FOR_GRAPH && !graph_use_count(graph, root)));
        assert(proposal->purpose != FOR_GRAPH || graph_has(graph, graph_producer(graph, root), NODE_ATTACHED));
        if (result && graph->is_ir)
            plan_lend_type(graph, root, result);
        if (result) {
            const char *refusal = check_type(rewriter, proposal, root, result);
            if (refusal)
                return refusal;
            if (is_same(rewriter, proposal->purpose, root, result) ||
                (proposal->purpose == FOR_GRAPH && is_only_a_name(graph, root, result)))
                continue;
        }
        insert_by_position(graph, plan, proposal->replacements[i]);
    }
    return plan->replacement_count ? NULL : "nothing would change";
}

const char *plan_rewrite(Rewriter *rewriter, const Proposal *proposal, Plan *plan)
{
    *plan = (Plan){.replacements = proposal->replacements};
    const char *refusal = choose_replacements(rewriter, proposal, plan);
    if (!refusal && proposal->purpose == FOR_GRAPH)
        refusal = plan_place(rewriter, plan);
    if (!refusal && proposal->purpose == FOR_GRAPH && rewriter->graph->is_ir)
        refusal = plan_check_ir(rewriter, plan);
    if (!refusal && proposal->purpose == FOR_GRAPH && rewriter->functions->count)
        refusal = plan_check_recursion(rewriter, plan);
    if (!refusal)
        refusal = plan_check_effects(rewriter, proposal, plan);
    if (!refusal && proposal->floats != FLOATS_EXACT)
        refusal = plan_check_floats(rewriter, proposal, plan);
    return refusal;
}
