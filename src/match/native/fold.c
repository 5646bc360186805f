/* Constant folding. */
#include "match/native/native.h"

/* The constant that inference has found a value to be, such as the shape of a tensor of fixed size. */
static Val from_contents(Matcher *matcher, NodeId node)
{
    Graph *graph = matcher->graph;
    const Type *type = graph_type(graph, node);
    if (!type || graph_has(graph, node, NODE_SEVERAL | NODE_REGIONS) || graph_op_of(graph, node)->flags & OP_NOFOLD)
        return UNKNOWN;
    Tensor *tensor = type_contents_tensor(matcher->heap, type);
    Val constant = tensor ? vm_hold(matcher, graph_draft_constant(graph, tensor)) : UNKNOWN;
    return tensor && graph_is_pure(graph, node) ? constant : UNKNOWN;
}

/* An Identity that gives a constant a second name as an output. Folded, it would be merged and written back. */
static bool only_renames(Graph *graph, NodeId node)
{
    return graph_op_of(graph, node)->flags & OP_IDENTITY && graph_arity(graph, node) == 1 &&
           graph_output_uses(graph, node) == graph_use_count(graph, node) &&
           (graph_op(graph, graph_operand(graph, node, 0)) == OP_CAPTURE ||
            graph_output_uses(graph, graph_operand(graph, node, 0)));
}

/* The result may be as large as the node's share of its inputs, and `fold_limit` more. So a weight that is cut into
 * slices folds, but one that is also read elsewhere is not stored a second time, transposed. */
Val native_fold(Matcher *matcher, NodeId node)
{
    Graph *graph = matcher->graph;
    if (only_renames(graph, node))
        return UNKNOWN;
    size_t bytes = vm_fold_limit(matcher);
    uint32_t arity = graph_arity(graph, node);
    for (uint32_t i = 0; i < arity; i++) {
        NodeId input = graph_operand(graph, node, i);
        const Tensor *tensor = graph_constant(graph, input);
        if (input && !tensor)
            return from_contents(matcher, node);
        if (tensor)
            bytes += tensor->size / MAX(graph_use_count(graph, graph_uncaptured(graph, input)), 1);
    }
    const NodeId *inputs = arena_copy(&matcher->scratch, graph_operands(graph, node), arity, sizeof(NodeId));
    Val outputs = vm_evaluate_node(matcher, node, inputs, bytes);
    return outputs.kind == VAL_LIST ? outputs : from_contents(matcher, node);
}
