/* A number in a pattern stands for a scalar, so the constant that it matches must not widen anything. Nor may what
 * operators make of numbers alone, as in `Add(x, Neg(0))`. `levels` is how far the pattern can reach from a value. */
#include "exec/vm/vm.h"

enum { MARGIN = 2 };

/* A condition may go on below the pattern with `is`, so there is a margin. */
static uint32_t reach(const Matcher *matcher)
{
    return (vm_attempt(matcher)->rule ? matcher_pattern_depth(matcher) : 0) + MARGIN;
}

static bool is_uniform(const Tensor *tensor)
{
    for (size_t i = 1; i < tensor->count; i++)
        if (!val_same(val_of_element(tensor, i), val_of_element(tensor, 0)))
            return false;
    return true;
}

static bool may_broadcast(Graph *graph, NodeId node)
{
    return !graph->dialect || !(graph_op_of(graph, node)->flags & OP_IN_DIALECT) ||
           graph->dialect->broadcasts(graph, node);
}

/* Whether a pattern may have taken the value for a number. What does not broadcast has its data in its first input. */
static bool may_be_number(Matcher *matcher, NodeId value, uint32_t levels)
{
    Graph *graph = matcher->graph;
    if (graph_constant(graph, value))
        return is_uniform(graph_constant(graph, value));
    NodeId node = graph_producer(graph, value);
    if (!levels || graph_op(graph, node) < OP_FIRST || !graph_arity(graph, node) ||
        matcher->call.work++ > vm_attempt(matcher)->last_work)
        return false;
    for (uint32_t i = 0; i < (may_broadcast(graph, node) ? graph_arity(graph, node) : 1); i++)
        if (!may_be_number(matcher, graph_operand(graph, node, i), levels - 1))
            return false;
    return true;
}

/* Whether some value other than one occurrence of `number` has this size at this axis, counted from the last. Two
 * numbers do not vouch for each other beside a third operand, since together they broadcast it. */
static bool is_covered(Matcher *matcher, Val operands, NodeId number, int32_t axis, Dim size)
{
    bool skipped = false;
    for (uint32_t i = 0; i < operands.count; i++) {
        NodeId other = operands.items[i].kind == VAL_NODE ? operands.items[i].id : NO_NODE;
        if (other == number && !skipped) {
            skipped = true;
            continue;
        }
        const Type *type = graph_type(matcher->graph, other);
        if (type_rank(type) > axis && (size == 1 || dim_same(type->dims[type->rank - 1 - axis], size)) &&
            (operands.count <= 2 || !may_be_number(matcher, other, reach(matcher))))
            return true;
    }
    return false;
}

static bool fits_among(Matcher *matcher, NodeId number, Val operands)
{
    const Type *type = graph_type(matcher->graph, number);
    for (int32_t axis = 0; axis < type_rank(type); axis++)
        if (!is_covered(matcher, operands, number, axis, type->dims[type->rank - 1 - axis]))
            return false;
    return type_rank(type) != RANK_UNKNOWN;
}

static Val operands_of(Matcher *matcher, NodeId node)
{
    uint32_t count = graph_arity(matcher->graph, node);
    Val *operands = arena_new(&matcher->scratch, Val, count);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = val_node(graph_operand(matcher->graph, node, i));
    return val_list(operands, count);
}

static bool fits_everywhere(Matcher *matcher, NodeId number, uint32_t levels);

static bool fits_reader(Matcher *matcher, NodeId number, NodeId reader, uint32_t levels)
{
    Graph *graph = matcher->graph;
    bool broadcasts = may_broadcast(graph, reader);
    if (broadcasts && !fits_among(matcher, number, operands_of(matcher, reader)))
        return false;
    bool passes_it_on = levels > 1 && (broadcasts || graph_operand(graph, reader, 0) == number) &&
                        may_be_number(matcher, reader, reach(matcher));
    for (uint32_t i = 0; passes_it_on && i < graph_output_count(graph, reader); i++)
        if (!fits_everywhere(matcher, graph_output(graph, reader, i), levels - 1))
            return false;
    return true;
}

/* Where it is not known which reader the pattern means, as in `c is 0`, it may be any. */
static bool fits_everywhere(Matcher *matcher, NodeId number, uint32_t levels)
{
    Graph *graph = matcher->graph;
    if (number == vm_attempt(matcher)->self)
        return true;
    matcher->has_asked_for_readers = true;
    if (!graph->links || !graph_has(graph, number, NODE_ATTACHED))
        return true;
    graph_each_use (use, graph, number) {
        NodeId reader = graph_user(graph, use);
        if (matcher->call.work++ > vm_attempt(matcher)->last_work ||
            (graph_op(graph, reader) >= OP_FIRST && !fits_reader(matcher, number, reader, levels)))
            return false;
    }
    return true;
}

bool vm_broadcasts_nothing(Matcher *matcher, NodeId constant, Val context)
{
    switch (context.kind) {
    case VAL_NONE: return fits_everywhere(matcher, constant, reach(matcher));
    case VAL_NODE: return fits_reader(matcher, constant, context.id, reach(matcher));
    case VAL_LIST: return fits_among(matcher, constant, context);
    default: return true;
    }
}
