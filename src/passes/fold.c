/* Constant folding. */
#include "exec/vm/vm.h"
#include "graph/blocks.h"
#include "passes/rules.h"

/* Each fold may add `fold_limit` bytes, so a long chain of them could compute for hours from a small file. */
enum { BASE_FOLDED_BYTES = 1 << 30, FOLDED_PER_CONSTANT_BYTE = 32 };

/* The constant that inference has found a value to be, such as the shape of a tensor of fixed size. */
static Val from_contents(Matcher *matcher, NodeId node)
{
    Graph *graph = matcher->graph;
    const Type *type = graph_type(graph, node);
    if (!type || graph_has(graph, node, NODE_SEVERAL | NODE_REGIONS) || graph_op_of(graph, node)->flags & OP_NOFOLD)
        return UNKNOWN;
    Tensor *tensor = type_contents_tensor(matcher->heap, type);
    if (!tensor)
        return UNKNOWN;
    Val constant = vm_hold(matcher, graph_draft_constant(graph, tensor));
    return graph_is_pure(graph, node) ? constant : UNKNOWN;
}

/* An Identity that gives a constant a second name as an output. Folded, it would be merged and written back. */
static bool only_renames(Graph *graph, NodeId node)
{
    return graph_op_of(graph, node)->flags & OP_IDENTITY && graph_arity(graph, node) == 1 &&
           graph_output_uses(graph, node) == graph_use_count(graph, node) &&
           (graph_op(graph, graph_operand(graph, node, 0)) == OP_CAPTURE ||
            graph_output_uses(graph, graph_operand(graph, node, 0)));
}

static bool has_folded_too_much(const Matcher *matcher)
{
    return matcher->max_folded_bytes && matcher->folded_bytes > matcher->max_folded_bytes;
}

/* Only the tries of sweeps count, so that an observer changes nothing. Few runs get far enough to weigh the graph. */
static void count_folded(Matcher *matcher, Val outputs)
{
    for (uint32_t i = 0; i < outputs.count && vm_attempt(matcher)->in_sweep; i++) {
        const Tensor *tensor = call_tensor(&matcher->call, outputs.items[i]);
        matcher->folded_bytes += tensor ? tensor->size : 0;
    }
    if (!matcher->max_folded_bytes && matcher->folded_bytes > BASE_FOLDED_BYTES)
        matcher->max_folded_bytes = BASE_FOLDED_BYTES + FOLDED_PER_CONSTANT_BYTE * graph_constant_bytes(matcher->graph);
    if (has_folded_too_much(matcher))
        diag_warning(matcher->diags, SPAN_OF_FILE(matcher->graph->path),
                     "`fold` stops: it has computed more than 1 GiB, and %d times the size of the constants",
                     FOLDED_PER_CONSTANT_BYTE);
}

static inline bool reads_only_constants(const Graph *graph, NodeId node)
{
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId input = graph_operand(graph, node, i);
        if (input && !graph_constant(graph, input))
            return false;
    }
    return true;
}

/* The one constant that it gets over the edges that can still be taken. So a chain of branches that each decide the
 * next is folded in one sweep. */
static Val fold_argument(Matcher *matcher, NodeId argument)
{
    Graph *graph = matcher->graph;
    Tensor *only = NULL;
    blocks_each_edge (edge, graph, blocks_named_by(graph, argument)) {
        NodeId value = blocks_passed(graph, edge, argument);
        if (value == argument)
            continue;
        if (!graph_constant(graph, value) || (only && !tensor_equal(only, graph_constant(graph, value))))
            return UNKNOWN;
        only = graph_constant(graph, value);
    }
    return only ? vm_hold(matcher, graph_draft_constant(graph, tensor_retain(only))) : UNKNOWN;
}

bool native_may_fold(Matcher *matcher, NodeId node)
{
    Graph *graph = matcher->graph;
    if (graph_op(graph, node) == OP_ARGUMENT)
        return true;
    return graph_op(graph, node) >= OP_FIRST &&
           (reads_only_constants(graph, node) || type_has_numbers(graph_type(graph, node)));
}

/* The result may be as large as the node's share of its inputs, and `fold_limit` more. So a weight that is cut into
 * slices folds, but one that is also read elsewhere is not stored a second time, transposed. */
Val native_fold(Matcher *matcher, NodeId node)
{
    Graph *graph = matcher->graph;
    if (graph_op(graph, node) == OP_ARGUMENT)
        return fold_argument(matcher, node);
    if (graph_op(graph, node) < OP_FIRST || only_renames(graph, node) || has_folded_too_much(matcher))
        return UNKNOWN;
    if (!reads_only_constants(graph, node))
        return from_contents(matcher, node);
    size_t bytes = vm_fold_limit(matcher);
    uint32_t arity = graph_arity(graph, node);
    for (uint32_t i = 0; i < arity; i++) {
        NodeId input = graph_operand(graph, node, i);
        const Tensor *tensor = graph_constant(graph, input);
        if (tensor && graph->dialect) /* a meaning has no limit, and its node may have no use lists */
            bytes += tensor->size / MAX(graph_use_count(graph, graph_uncaptured(graph, input)), 1);
    }
    const NodeId *inputs = arena_copy(&matcher->scratch, graph_operands(graph, node), arity, sizeof(NodeId));
    Val outputs = vm_evaluate_node(matcher, node, inputs, bytes);
    if (outputs.kind != VAL_LIST)
        return vm_refuse_for_meaning(matcher, node) ? UNKNOWN : from_contents(matcher, node);
    count_folded(matcher, outputs);
    return outputs;
}
