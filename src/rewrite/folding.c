#include "rewrite/folding.h"

#include "analysis/magnitudes.h"
#include "graph/dialect.h"
#include "graph/uses.h"

/* A constant of more elements is a weight or a table. */
enum { MAX_THRESHOLDS = 256 };
/* A float16 tensor that lies below this has elements that are subnormal, or gone. */
#define MIN_HALF_RESULT 0x1p-10
#define MIN_NORMAL_HALF 0x1p-14

/* A new reference. */
static Tensor *widened(Heap *heap, Tensor *tensor)
{
    if (!tensor)
        return NULL;
    if (tensor->dtype != DTYPE_F16)
        return tensor_retain(tensor);
    Tensor *wide = tensor_new(heap, DTYPE_F32, tensor->rank, tensor->dims);
    for (size_t i = 0; i < tensor->count; i++)
        tensor_set_float(wide, i, tensor_float(tensor, i));
    return wide;
}

/* The first output of a node, computed in float32; NULL unless its inputs are constants. */
static Tensor *evaluate_widened(Rewriter *rewriter, NodeId node)
{
    Graph *graph = rewriter->graph;
    uint32_t arity = graph_arity(graph, node), count = graph_output_count(graph, node);
    for (uint32_t i = 0; i < arity; i++)
        if (graph_operand(graph, node, i) && !graph_constant(graph, graph_operand(graph, node, i)))
            return NULL;
    Tensor **tensors = arena_new(rewriter->scratch, Tensor *, arity + count);
    for (uint32_t i = 0; i < arity; i++)
        tensors[i] = widened(graph->heap, graph_constant(graph, graph_operand(graph, node, i)));
    Tensor *first = NULL;
    if (graph->dialect->evaluate(graph, node, tensors, tensors + arity, SIZE_MAX))
        first = tensor_retain(tensors[arity]);
    for (uint32_t i = 0; i < arity + (first ? count : 0); i++)
        tensor_release(graph->heap, tensors[i]);
    return first;
}

/* Whether only products read the value, as their weight, once all that is constant has been folded. */
static bool is_weight(Rewriter *rewriter, NodeId value)
{
    Graph *graph = rewriter->graph;
    const FloatFacts *facts = numerics_facts(rewriter->numerics);
    while (graph_use_count(graph, value) == 1) {
        NodeId reader = graph_user(graph, graph->links[value].first_use);
        if (graph_op(graph, reader) < OP_FIRST || !facts[reader].is_constant)
            break;
        value = reader;
    }
    graph_each_use (use, graph, value) {
        NodeId reader = graph_user(graph, use);
        if (graph_op(graph, reader) < OP_FIRST || float_use(&facts[reader], 1) != USE_WEIGHT)
            return false;
    }
    return true;
}

/* Ties are lost in the layer that reads a weight, though it may not count as one before that is folded. Numbers as
 * large as angles are no weights. */
static bool shows_rounding(Sensitivity readers, const Tensor *wide, const Tensor *narrow, bool of_weight)
{
    assert(wide->count == narrow->count);
    double largest = 0, min_rounded = INFINITY;
    for (size_t i = 0; i < wide->count; i++) {
        double exact = tensor_float(wide, i), rounded = tensor_float(narrow, i);
        if (!isfinite(exact))
            continue;
        if (!isfinite(rounded))
            return true;
        if (exact != rounded)
            min_rounded = fmin(min_rounded, fabs(exact));
        largest = fmax(largest, fabs(exact));
    }
    if (isinf(min_rounded))
        return false;
    if (largest < MIN_HALF_RESULT)
        return true;
    if (of_weight && largest <= magnitude_max_ratio(DTYPE_F16))
        return readers.accuracy == ACCURACY_EXACT;
    return readers.accuracy >= (min_rounded < MIN_NORMAL_HALF ? ACCURACY_RELATIVE : ACCURACY_TIES);
}

/* Runtimes compute a run of float16 operators in float32, and round only its result. So a constant in the middle of one
 * must have lost nothing that matters. */
static bool shows_narrowing(Rewriter *rewriter, Sensitivity readers, NodeId node, const Tensor *result)
{
    if (graph_use_count(rewriter->graph, node) == graph_output_uses(rewriter->graph, node))
        return false;
    Tensor *wide = evaluate_widened(rewriter, node);
    bool of_weight = result->count > MAX_THRESHOLDS && is_weight(rewriter, node);
    bool shows = wide && shows_rounding(readers, wide, result, of_weight);
    tensor_release(rewriter->graph->heap, wide);
    return shows;
}

/* Whole numbers come out of any sum or power as they should. */
static bool is_whole(const Tensor *tensor)
{
    for (size_t i = 0; dtype_is_float(tensor->dtype) && i < tensor->count; i++)
        if (tensor_float(tensor, i) != rint(tensor_float(tensor, i)))
            return false;
    return true;
}

/* The last digit of a logarithm or of a long sum is the runtime's to choose. */
static bool shows_last_digit(Sensitivity readers, const FloatFacts *node, const Tensor *result)
{
    if (node->is_exact || is_whole(result))
        return false;
    if (result->count > MAX_THRESHOLDS)
        return readers.accuracy == ACCURACY_EXACT;
    Accuracy asked = sensitivity_within(readers, magnitude_of_constant(result).range).accuracy;
    return asked >= ACCURACY_TIES || (asked == ACCURACY_RELATIVE && node->may_cancel);
}

bool folding_would_show(Rewriter *rewriter, Replacement replacement)
{
    Graph *graph = rewriter->graph;
    NodeId node = graph_producer(graph, replacement.root);
    const Tensor *result = graph_constant(graph, replacement.result);
    if (!result || !(graph_op_of(graph, node)->flags & OP_IN_DIALECT))
        return false;
    Sensitivity readers = numerics_sensitivity(rewriter->numerics, replacement.root);
    const FloatFacts *facts = &numerics_facts(rewriter->numerics)[node];
    return shows_last_digit(readers, facts, result) ||
           (facts->is_widened && node == replacement.root && shows_narrowing(rewriter, readers, node, result));
}
