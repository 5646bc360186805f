/* The checks that only compiler IR needs: each new value has a type, nothing runs where it did not, and each block
 * keeps a terminator. */
#include "graph/ir.h"
#include "graph/blocks.h"
#include "graph/signature.h"
#include "rewrite/checks.h"

/* A constant's own type cannot tell a scalar from a tensor of rank 0. */
void plan_lend_type(Graph *graph, NodeId root, NodeId result)
{
    const Type *wanted = graph_type(graph, root), *own = graph_type(graph, result);
    if (!wanted || graph_has(graph, result, NODE_ATTACHED) ||
        graph_op_of(graph, result)->flags & (OP_BRANCH | OP_RETURNS | OP_NO_RESULT))
        return;
    Type unspelt = *wanted;
    unspelt.spelling = NULL;
    if (!own || (graph_op(graph, result) == OP_CONST && type_equal(own, &unspelt)))
        graph->infos[result].type = wanted;
}

static bool has_types(Graph *graph, NodeId root)
{
    return graph_type(graph, root) || graph_type(graph, graph_operand(graph, graph_producer(graph, root), 0));
}

static const char *check_operand_types(Rewriter *rewriter, NodeId node)
{
    Graph *graph = rewriter->graph;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = graph_operand(graph, node, i);
        if (!operand)
            return "an input of a new node is left out";
        if (!graph_type(graph, operand) && graph_op_of(graph, operand)->flags & OP_NO_RESULT)
            return "an input of a new node is an operator without a result";
        if (!graph_has(graph, operand, NODE_ATTACHED) && !graph_type(graph, operand))
            return arena_printf(rewriter->scratch, "nothing says which type the new `%s` has; give it `%s=TYPE`",
                                graph_op_of(graph, graph_producer(graph, operand))->name.data, RESULT_TYPE_KEY);
    }
    return NULL;
}

/* Any pure node may trap, so none is computed ahead of an effect that might have ended the program. */
static const char *check_move(Graph *graph, NodeId early, NodeId late)
{
    early = graph_producer(graph, early);
    late = graph_producer(graph, late);
    if (graph->infos[early].region != graph->infos[late].region ||
        graph->links[early].block != graph->links[late].block)
        return "the roots are in different blocks";
    for (NodeId node = early; node != late; node = graph->infos[node].next)
        if (graph_is_effect(graph, node) && (node != early || !graph_is_effect(graph, late)))
            return "a node would be computed before an effect that it followed";
    return NULL;
}

static const char *check_successors(Graph *graph, NodeId root, NodeId result)
{
    Val old = blocks_successors(graph, root), fresh = blocks_successors(graph, result);
    IntMap allowed = {0};
    for (uint32_t i = 0; i < old.count; i++)
        *intmap_at(graph->heap, &allowed, old.items[i].id) = 1;
    bool are_allowed = true;
    for (uint32_t i = 0; i < fresh.count; i++)
        are_allowed &= fresh.items[i].kind == VAL_BLOCK && intmap_get(&allowed, fresh.items[i].id);
    intmap_free(graph->heap, &allowed);
    return are_allowed ? blocks_check_branch(graph, result) : "the result has a successor that the root does not have";
}

static const char *check_replacement(Graph *graph, Replacement replacement)
{
    NodeId root = graph_producer(graph, replacement.root), result = graph_producer(graph, replacement.result);
    if (graph_op(graph, root) == OP_ARGUMENT &&
        (!result || graph_has(graph, result, NODE_ATTACHED) || graph_op(graph, result) != OP_CONST))
        return "the argument of a block can be replaced only by a new constant";
    if (result && graph_type(graph, replacement.root) && graph_use_count(graph, replacement.root) &&
        !graph_type(graph, replacement.result) &&
        graph_op_of(graph, result)->flags & (OP_BRANCH | OP_RETURNS | OP_NO_RESULT))
        return "the value is read, but its replacement has no result";
    if (!blocks_is_terminator(graph, root) && !(graph_op_of(graph, root)->flags & (OP_ENDS_BLOCKS | OP_RETURNS)))
        return NULL;
    if (!result || graph_has(graph, result, NODE_ATTACHED) || !graph_is_effect(graph, result) ||
        graph_has(graph, root, NODE_SEVERAL))
        return "the block would not end with a terminator";
    return check_successors(graph, root, result);
}

static const char *check_placement(Rewriter *rewriter, const Plan *plan, Placement placed)
{
    Graph *graph = rewriter->graph;
    Replacement replacement = plan->replacements[placed.replacement];
    if (graph_has(graph, placed.node, NODE_ATTACHED))
        return graph_op(graph, placed.node) == OP_CONST ? NULL : check_move(graph, replacement.root, placed.node);
    const Op *op = graph_op_of(graph, placed.node);
    if (op->flags & OP_DECLARED && op->flags & OP_ISOLATED && ir_reads_outside(graph, placed.node))
        return arena_printf(rewriter->scratch, "`%s` is isolated, but its regions would read outer values",
                            op->name.data);
    bool jumps = blocks_successors(graph, placed.node).count || op->flags & OP_BRANCH;
    if (jumps &&
        (placed.node != replacement.result || !blocks_is_terminator(graph, graph_producer(graph, replacement.root))))
        return "a branch can replace only the terminator of a block";
    return has_types(graph, replacement.root) ? check_operand_types(rewriter, placed.node) : NULL;
}

const char *plan_check_ir(Rewriter *rewriter, const Plan *plan)
{
    const char *refusal = NULL;
    for (uint32_t i = 0; i < plan->replacement_count && !refusal; i++) {
        refusal = check_replacement(rewriter->graph, plan->replacements[i]);
        if (i && !refusal)
            refusal = check_move(rewriter->graph, plan->replacements[i - 1].root, plan->replacements[i].root);
    }
    for (uint32_t i = 0; i < plan->placement_count && !refusal; i++)
        refusal = check_placement(rewriter, plan, plan->placements[i]);
    return refusal;
}
