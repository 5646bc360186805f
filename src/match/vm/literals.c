/* Literals and repeated variables in patterns. */
#include <math.h>

#include "graph/equal.h"
#include "match/vm/vm.h"

static bool is_literal(Matcher *matcher, Val value, Val literal, bool near)
{
    if (!val_is_number(value) || !val_is_number(literal))
        return val_same(value, literal);
    return val_numbers_equal(value, literal) || (isnan(val_real(value)) && isnan(val_real(literal))) ||
           (near && call_is_close(&matcher->call, val_real(value), val_real(literal), 1e-3));
}

static bool is_uniform(const Tensor *tensor)
{
    for (size_t i = 1; i < tensor->count; i++)
        if (!val_same(val_of_element(tensor, i), val_of_element(tensor, 0)))
            return false;
    return true;
}

/* Whether some value other than one occurrence of `constant` has this size at this axis, counted from the last. Two
 * constants that may both match numbers do not vouch for each other, since together they broadcast a third operand. */
static bool is_covered(Graph *graph, Val operands, NodeId constant, uint32_t axis, int64_t size)
{
    bool skipped = false;
    for (uint32_t i = 0; i < operands.count; i++) {
        NodeId other = operands.items[i].kind == VAL_NODE ? operands.items[i].id : NO_NODE;
        if (other == constant && !skipped) {
            skipped = true;
            continue;
        }
        if (operands.count > 2 && graph_constant(graph, other) && is_uniform(graph_constant(graph, other)))
            continue;
        const Type *type = graph_type(graph, other);
        if (type_rank(type) > (int32_t)axis && (size == 1 || type->dims[type->rank - 1 - (int32_t)axis] == size))
            return true;
    }
    return false;
}

/* The context is the node that reads the constant, or the leaves of the chain that it is one of. */
static bool broadcasts_nothing(Matcher *matcher, NodeId constant, const Tensor *tensor, Val context)
{
    Graph *graph = matcher->graph;
    if (context.kind == VAL_NODE) {
        NodeId reader = context.id;
        if (graph->dialect && graph_op_of(graph, reader)->flags & OP_IN_DIALECT &&
            !graph->dialect->broadcasts(graph, reader))
            return true;
        Val *operands = arena_new(&matcher->scratch, Val, graph_arity(graph, reader));
        for (uint32_t i = 0; i < graph_arity(graph, reader); i++)
            operands[i] = val_node(graph_operand(graph, reader, i));
        context = val_list(operands, graph_arity(graph, reader));
    }
    for (uint32_t axis = 0; context.kind == VAL_LIST && axis < tensor->rank; axis++)
        if (!is_covered(graph, context, constant, axis, tensor->dims[tensor->rank - 1 - axis]))
            return false;
    return true;
}

/* Where the pattern does not say which reader is meant, as in `c is 0`, it may be any. */
static bool broadcasts_nowhere(Matcher *matcher, NodeId constant, const Tensor *tensor)
{
    Graph *graph = matcher->graph;
    if (constant == vm_attempt(matcher)->self || !graph_has(graph, constant, NODE_ATTACHED))
        return true;
    graph_each_use (use, graph, constant) {
        NodeId reader = graph_user(graph, use);
        matcher->call.work++;
        if (graph_op(graph, reader) >= OP_FIRST && !broadcasts_nothing(matcher, constant, tensor, val_node(reader)))
            return false;
    }
    return true;
}

bool vm_match_literal(Matcher *matcher, Val value, Val literal, Val context, bool near)
{
    const Tensor *tensor = call_tensor(&matcher->call, value);
    if (!tensor) {
        if (context.kind == VAL_INT && value.kind == VAL_INT && literal.kind == VAL_INT &&
            (value.integer < 0) != (literal.integer < 0))
            return MIN(value.integer, literal.integer) + context.integer == MAX(value.integer, literal.integer);
        return is_literal(matcher, value, literal, near);
    }
    for (size_t i = 0; i < tensor->count; i++)
        if (literal.kind == VAL_DTYPE || !is_literal(matcher, val_of_element(tensor, i), literal, near))
            return false;
    if (!tensor->count || !tensor->rank || value.kind != VAL_NODE ||
        (context.kind == VAL_NONE ? broadcasts_nowhere(matcher, value.id, tensor)
                                  : broadcasts_nothing(matcher, value.id, tensor, context)))
        return tensor->count > 0;
    if (!vm_attempt(matcher)->guards)
        vm_refuse(matcher, "a constant that matches a number might broadcast");
    return false;
}

static bool attrs_within(Val some, Val others)
{
    for (const Attr *attr = some.attrs; attr < some.attrs + some.count; attr++) {
        const Attr *other = others.attrs;
        while (other < others.attrs + others.count && strcmp(other->name, attr->name) != 0)
            other++;
        if (other == others.attrs + others.count || !val_same(attr->value, other->value))
            return false;
    }
    return true;
}

bool vm_same(Matcher *matcher, Val a, Val b)
{
    if (a.kind == VAL_NODE && b.kind == VAL_NODE)
        return a.id == b.id || equal_values(matcher->graph, &matcher->scratch, a.id, b.id, &matcher->call.work);
    if (a.kind == VAL_ATTRS && b.kind == VAL_ATTRS)
        return a.count == b.count && attrs_within(a, b);
    if (a.kind == VAL_TENSOR || b.kind == VAL_TENSOR) {
        const Tensor *left = call_tensor(&matcher->call, a), *right = call_tensor(&matcher->call, b);
        return left && right && tensor_equal(left, right);
    }
    if (a.kind != VAL_LIST || b.kind != VAL_LIST)
        return is_true(operators_equal(&matcher->call, a, b));
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
        if (!vm_same(matcher, a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}
