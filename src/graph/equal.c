#include "graph/equal.h"

#include "graph/digest.h"
#include "graph/operand.h"

/* After this many pairs, a comparison remembers those that it has seen, so shared subterms are compared once. */
enum { FORGETFUL_STEPS = 64 };
/* After this many, it has digests computed. Those that are there already it always uses. */
enum { UNDIGESTED_STEPS = 16 };

/* A nested graph of a draft is still equal to the one that it was copied from. */
static Val uncopied(const Graph *graph, Arena *scratch, NodeId owner, Val value)
{
    if (value.kind == VAL_LIST && val_first(value).kind == VAL_REGION) {
        Val *items = arena_new(scratch, Val, value.count);
        for (uint32_t i = 0; i < value.count; i++)
            items[i] = uncopied(graph, scratch, owner, value.items[i]);
        value.items = items;
    }
    if (value.kind == VAL_REGION && !graph_has(graph, owner, NODE_ATTACHED) && graph_region(graph, value.id)->original)
        value.id = graph_region(graph, value.id)->original;
    return value;
}

static bool attrs_hold_for(Graph *graph, Arena *scratch, NodeId node, NodeId other)
{
    const NodeExtra *extra = graph_extra(graph, node);
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        const Attr *attr = &extra->attrs[i], *twin = graph_attr(graph, other, attr->name);
        if (twin &&
            !val_same(uncopied(graph, scratch, node, attr->value), uncopied(graph, scratch, other, twin->value)))
            return false;
        if (graph->is_ir && twin && attr->source && twin->source &&
            !str_equal(*(const Str *)attr->source, *(const Str *)twin->source))
            return false;
        if (!twin && !operand_at_default(graph, scratch, node, attr))
            return false;
    }
    return true;
}

bool equal_heads(Graph *graph, Arena *scratch, NodeId a, NodeId b)
{
    if (graph_op(graph, a) != graph_op(graph, b) || equal_arity(graph, a) != equal_arity(graph, b) ||
        graph_output_count(graph, a) != graph_output_count(graph, b))
        return false;
    for (uint32_t i = 0; graph->is_ir && i < graph_output_count(graph, a); i++)
        if (!equal_in_type(graph, graph_output(graph, a, i), graph_output(graph, b, i)))
            return false;
    if (!graph_has(graph, a, NODE_ATTRS) && !graph_has(graph, b, NODE_ATTRS))
        return true;
    return attrs_hold_for(graph, scratch, a, b) && attrs_hold_for(graph, scratch, b, a);
}

/* Compares two different values, and pushes the pairs that must also be equal. */
static bool compare(Graph *graph, Arena *scratch, NodeId a, NodeId b, IdVec *pending)
{
    OpId op = graph_op(graph, a);
    if (op != graph_op(graph, b))
        return false;
    if (op == OP_CONST)
        return tensor_equal(graph_constant(graph, a), graph_constant(graph, b)) && equal_in_type(graph, a, b);
    if (op == OP_OUTPUT) {
        vec_push(graph->heap, pending, graph_producer(graph, a));
        vec_push(graph->heap, pending, graph_producer(graph, b));
        return graph_output_index(graph, a) == graph_output_index(graph, b);
    }
    if (op < OP_FIRST || !equal_heads(graph, scratch, a, b) || !graph_is_pure(graph, a) || !graph_is_pure(graph, b))
        return false;
    for (uint32_t i = equal_arity(graph, a); i-- > 0;) {
        vec_push(graph->heap, pending, graph_operand(graph, a, i));
        vec_push(graph->heap, pending, graph_operand(graph, b, i));
    }
    return true;
}

static bool digests_differ(const Graph *graph, NodeId a, NodeId b)
{
    const NodeLinks *links = graph->links;
    return links && links[a].digest && links[b].digest && links[a].digest != links[b].digest;
}

bool equal_values(Graph *graph, Arena *scratch, NodeId a, NodeId b, uint64_t *steps)
{
    IdVec *pending = &graph->walk;
    size_t base = pending->count, compared = 0;
    IntMap seen = {0};
    bool equal = true;
    NodeId left = a, right = b;
    for (;;) {
        a = graph_uncaptured(graph, a);
        b = graph_uncaptured(graph, b);
        bool known = a == b || (++compared > FORGETFUL_STEPS && graph->nodes[a].refs + graph->nodes[b].refs > 2 &&
                                (*intmap_at(graph->heap, &seen, (uint64_t)a << 32 | b))++);
        equal = known || (!digests_differ(graph, a, b) && compare(graph, scratch, a, b, pending));
        if (equal && a != b && compared == UNDIGESTED_STEPS && graph->links)
            equal = digest_of(graph, left) == digest_of(graph, right);
        if (!equal || pending->count == base)
            break;
        b = vec_pop(pending);
        a = vec_pop(pending);
    }
    pending->count = base;
    if (seen.count)
        intmap_free(graph->heap, &seen);
    *steps += compared;
    return equal;
}
