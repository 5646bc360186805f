/* Trees of one associative operator, as lists of their leaves. */
#include "exec/vm/vm.h"
#include "graph/equal.h"

/* In a walk, the end of a link whose two sides are done. */
#define JOIN NO_NODE

static bool is_link(Graph *graph, NodeId value, OpId op)
{
    return graph_op(graph, value) == op && !graph_has(graph, value, NODE_ATTRS | NODE_SEVERAL) &&
           equal_arity(graph, value) == 2 && graph_operand(graph, value, 0) && graph_is_pure(graph, value);
}

static bool is_inner(Graph *graph, NodeId value, OpId op)
{
    return is_link(graph, value, op) && (graph_use_count(graph, value) == 1 || !graph_has(graph, value, NODE_ATTACHED));
}

/* The tree in postfix order: its leaves, and a JOIN for each link. */
static Val flatten(Matcher *matcher, NodeId root, OpId op)
{
    Graph *graph = matcher->graph;
    IdVec *pending = &graph->walk;
    size_t base = pending->count;
    Val postfix = val_list(NULL, 0);
    vec_push(matcher->heap, pending, root);
    while (pending->count > base && !matcher->call.fault) {
        NodeId value = vec_pop(pending);
        if (value == root || (value != JOIN && is_inner(graph, value, op))) {
            call_note_opened(&matcher->call, value);
            vec_push(matcher->heap, pending, JOIN);
            vec_push(matcher->heap, pending, graph_operand(graph, value, 1));
            vec_push(matcher->heap, pending, graph_operand(graph, value, 0));
        } else {
            vm_append(matcher, &postfix, val_node(value), false);
        }
    }
    pending->count = base;
    return postfix;
}

Val vm_chain_leaves(Matcher *matcher, NodeId value, OpId op)
{
    Graph *graph = matcher->graph;
    if (!is_link(graph, value, op))
        return NONE;
    if (graph_use_count(graph, value) == 1 && is_link(graph, graph_user(graph, graph->links[value].first_use), op))
        return NONE;
    Val postfix = flatten(matcher, value, op);
    Val *leaves = (Val *)postfix.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < postfix.count; i++)
        if (leaves[i].kind == VAL_NODE)
            leaves[count++] = leaves[i];
    return val_list(leaves, count);
}

static Val join(Matcher *matcher, OpId op, Val left, Val right)
{
    return vm_build_node(matcher, &(NodeSpec){.op = op, .inputs = (Val[]){left, right}, .input_count = 2});
}

static Val imitate(Matcher *matcher, OpId op, Val leaves, NodeId model)
{
    Graph *graph = matcher->graph;
    Val postfix = val_list(leaves.items, 1);
    if (is_link(graph, model, graph_op(graph, model)))
        postfix = flatten(matcher, model, graph_op(graph, model));
    if (matcher->call.fault || postfix.count != 2 * leaves.count - 1)
        return call_fail(&matcher->call, "the chain to imitate has another number of leaves");
    Val *stack = arena_new(&matcher->scratch, Val, leaves.count), *top = stack;
    const Val *leaf = leaves.items;
    for (uint32_t i = 0; i < postfix.count && !matcher->call.fault; i++) {
        if (postfix.items[i].kind != VAL_NONE || i < 2) {
            *top++ = *leaf++;
        } else {
            top--;
            top[-1] = join(matcher, op, top[-1], top[0]);
        }
    }
    return stack[0];
}

Val vm_build_chain(Matcher *matcher, Val op, Val leaves, Val like)
{
    Call *call = &matcher->call;
    if (op.kind != VAL_OP)
        return call_misuse(call, "an operator", op);
    if (!call_list(call, &leaves) || (like.kind != VAL_NONE && !call_node(call, &like)))
        return UNKNOWN;
    if (!leaves.count)
        return call_fail(call, "a chain needs at least one leaf");
    if (like.kind == VAL_NODE)
        return imitate(matcher, op.id, leaves, like.id);
    Val tree = leaves.items[0];
    for (uint32_t i = 1; i < leaves.count && !call->fault; i++)
        tree = join(matcher, op.id, tree, leaves.items[i]);
    return tree;
}
