/* Which new node does the work of which old one, and so takes its name. Users name nodes to the tools that run next. */
#include "rewrite/names.h"

#include "graph/uses.h"

/* The nodes that a rewrite frees. */
typedef struct Freed {
    Graph *graph;
    IntMap lost_uses; /* of each value, one more than all of them if it is a result */
    IdVec nodes;
} Freed;

static bool has_name(const Graph *graph, NodeId node)
{
    return graph_extra(graph, node)->node_name.length > 0;
}

/* Nodes of one kind do the same work: those of one operator, and all products. */
static OpId kind_of(const Graph *graph, NodeId node)
{
    if (graph_op_of(graph, node)->flags & OP_PRODUCT)
        return OP_LIMIT;
    return graph_op(graph, node);
}

static bool is_plain_operator(const Graph *graph, NodeId value)
{
    return graph_op(graph, value) >= OP_FIRST && !graph_has(graph, value, NODE_SEVERAL);
}

static void move_name(Graph *graph, NodeId from, NodeId to)
{
    NodeExtra old = *graph_extra(graph, from);
    graph_edit_extra(graph, from)->node_name = (Str){0};
    graph_edit_extra(graph, to)->node_name = old.node_name;
    graph_edit_extra(graph, to)->metadata = old.metadata;
}

static void lose_use(Freed *freed, NodeId value)
{
    Graph *graph = freed->graph;
    if (!is_plain_operator(graph, value) || graph_has(graph, value, NODE_PINNED))
        return;
    if (++*intmap_at(graph->heap, &freed->lost_uses, value) == graph_use_count(graph, value))
        vec_push(graph->heap, &freed->nodes, value);
}

/* The roots, and all that only they need, in the order of the graph. */
static IdVec find_freed(Graph *graph, const Plan *plan)
{
    Freed freed = {.graph = graph};
    for (const Replacement *next = plan->replacements; next < plan->replacements + plan->replacement_count; next++) {
        if (next->result)
            *intmap_at(graph->heap, &freed.lost_uses, next->result) = graph_use_count(graph, next->result) + 1;
        *intmap_at(graph->heap, &freed.lost_uses, next->root) = graph_use_count(graph, next->root) + 1;
        if (is_plain_operator(graph, next->root))
            vec_push(graph->heap, &freed.nodes, next->root);
    }
    for (size_t i = 0; i < freed.nodes.count; i++)
        for (uint32_t k = 0; k < graph_arity(graph, freed.nodes.items[i]); k++)
            lose_use(&freed, graph_operand(graph, freed.nodes.items[i], k));
    intmap_free(graph->heap, &freed.lost_uses);
    graph_sort_values(graph, freed.nodes.items, freed.nodes.count);
    return freed.nodes;
}

/* Pairs the freed and the built nodes of each kind, in their order. */
static void name_by_kind(Graph *graph, const Plan *plan, const NodeId *built, size_t count)
{
    IdVec freed = find_freed(graph, plan);
    IntMap first = {0}, next = {0}; /* for each kind, a list of the freed nodes that have names */
    while (freed.count) {
        NodeId node = vec_pop(&freed);
        if (!has_name(graph, node))
            continue;
        uint32_t *head = intmap_at(graph->heap, &first, kind_of(graph, node));
        *intmap_at(graph->heap, &next, node) = *head;
        *head = node;
    }
    for (size_t i = 0; i < count; i++) {
        NodeId old = intmap_get(&first, kind_of(graph, built[i]));
        if (!old || has_name(graph, built[i]))
            continue;
        *intmap_at(graph->heap, &first, kind_of(graph, old)) = intmap_get(&next, old);
        move_name(graph, old, built[i]);
    }
    intmap_free(graph->heap, &first);
    intmap_free(graph->heap, &next);
    vec_free(graph->heap, &freed);
}

void names_keep_converted(Graph *graph, NodeId root, NodeId result)
{
    if (graph_name(graph, root).length || graph_name(graph, result).length || graph_op(graph, root) < OP_FIRST ||
        graph_arity(graph, root) != 1 || graph_op(graph, result) == OP_INPUT || graph_op(graph, result) == OP_CAPTURE)
        return;
    NodeId source = graph_operand(graph, root, 0);
    if (!source || graph_use_count(graph, source) != 1 || graph_has(graph, source, NODE_PINNED | NODE_SEVERAL))
        return;
    DType from = type_dtype(graph_type(graph, source)), to = type_dtype(graph_type(graph, root));
    bool is_freed = graph_op(graph, result) == OP_CONST || graph_operand(graph, source, 0) == result;
    if (is_freed && from != to && dtype_is_float(from) && dtype_is_float(to))
        graph_set_name(graph, result, graph_name(graph, source));
}

void names_hand_over(Graph *graph, const Plan *plan, const NodeId *built, size_t count, uint32_t old_serials)
{
    for (const Replacement *next = plan->replacements; next < plan->replacements + plan->replacement_count; next++) {
        NodeId root = next->root, result = next->result;
        if (result && graph->links[result].serial > old_serials && is_plain_operator(graph, root) &&
            kind_of(graph, root) == kind_of(graph, result) && has_name(graph, root) && !has_name(graph, result))
            move_name(graph, root, result);
    }
    for (size_t i = 0; i < count; i++) {
        if (graph_op(graph, built[i]) >= OP_FIRST && !has_name(graph, built[i])) {
            name_by_kind(graph, plan, built, count);
            return;
        }
    }
}
