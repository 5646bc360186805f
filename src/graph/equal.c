#include "graph/equal.h"

#include "base/hash.h"
#include "graph/internal.h"
#include "graph/operand.h"
#include "graph/uses.h"

/* After this many pairs, a comparison remembers those that it has seen, so shared subterms are compared once. */
enum { FORGETFUL_STEPS = 64 };
enum { SAMPLE_BYTES = 64 };

uint32_t equal_arity(const Graph *graph, NodeId node)
{
    uint32_t arity = graph_arity(graph, node);
    while (arity && !graph_operands(graph, node)[arity - 1])
        arity--;
    return arity;
}

/* A nested graph of a draft is still equal to the one that it was copied from. */
static Val uncopied(const Graph *graph, NodeId owner, Val value)
{
    bool is_copy =
        value.kind == VAL_REGION && !graph_has(graph, owner, NODE_ATTACHED) && graph_region(graph, value.id)->original;
    return is_copy ? val_id(VAL_REGION, graph_region(graph, value.id)->original) : value;
}

static bool attrs_hold_for(Graph *graph, Arena *scratch, NodeId node, NodeId other)
{
    const NodeExtra *extra = graph_extra(graph, node);
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        const Attr *attr = &extra->attrs[i], *twin = graph_attr(graph, other, attr->name);
        if (!(twin ? val_same(uncopied(graph, node, attr->value), uncopied(graph, other, twin->value))
                   : operand_at_default(graph, scratch, node, attr)))
            return false;
    }
    return true;
}

bool equal_heads(Graph *graph, Arena *scratch, NodeId a, NodeId b)
{
    if (graph_op(graph, a) != graph_op(graph, b) || equal_arity(graph, a) != equal_arity(graph, b) ||
        graph_output_count(graph, a) != graph_output_count(graph, b))
        return false;
    return !graph_has(graph, a, NODE_ATTRS) && !graph_has(graph, b, NODE_ATTRS)
               ? true
               : attrs_hold_for(graph, scratch, a, b) && attrs_hold_for(graph, scratch, b, a);
}

/* Compares two different values, and pushes the pairs that must also be equal. */
static bool compare(Graph *graph, Arena *scratch, NodeId a, NodeId b, IdVec *pending)
{
    OpId op = graph_op(graph, a);
    if (op != graph_op(graph, b))
        return false;
    if (op == OP_CONST)
        return tensor_equal(graph_constant(graph, a), graph_constant(graph, b));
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

/* Digests. Equal values have equal ones, so two deep values that differ far down are told apart at once. A value has
 * one only while all below it have theirs, so forgetting them costs no more than computing them did. */

static uint32_t known_digest(const Graph *graph, NodeId value)
{
    return intmap_get(&graph->digests, graph->links[value].serial);
}

/* Of a constant it reads just the start, so that weights stay on disk. */
static uint64_t hash_head(const Graph *graph, NodeId value)
{
    OpId op = graph_op(graph, value);
    if (op == OP_CONST) {
        const Tensor *tensor = graph_constant(graph, value);
        size_t sample = tensor->dtype == DTYPE_STRING ? 0 : MIN(tensor->size, SAMPLE_BYTES);
        return hash_mix(tensor->count, hash_bytes(tensor->data, sample));
    }
    if (op == OP_OUTPUT)
        return hash_mix(op, graph_output_index(graph, value));
    bool equals_only_itself = op < OP_FIRST || graph_op_of(graph, value)->flags & OP_IMPURE;
    return hash_mix(op, equals_only_itself ? graph->links[value].serial : 0);
}

/* If some operands have none yet, it pushes those and gives 0. */
static uint32_t digest_from_operands(Graph *graph, NodeId value)
{
    size_t waiting = graph->walk.count;
    uint64_t hash = hash_head(graph, value);
    bool is_part = graph_op(graph, value) == OP_OUTPUT, is_capture = graph_op(graph, value) == OP_CAPTURE;
    uint32_t digest = 0;
    for (uint32_t i = 0; i < equal_arity(graph, value) + is_part; i++) {
        NodeId operand = is_part ? graph_producer(graph, value) : graph_operand(graph, value, i);
        digest = operand ? known_digest(graph, operand) : 1;
        if (!digest)
            vec_push(graph->heap, &graph->walk, operand);
        hash = hash_mix(hash, digest);
    }
    if (graph->walk.count > waiting)
        return 0;
    return is_capture ? digest : (uint32_t)(hash >> 32) | 1;
}

static uint32_t digest_of(Graph *graph, NodeId value)
{
    size_t base = graph->walk.count;
    vec_push(graph->heap, &graph->walk, value);
    while (graph->walk.count > base) {
        NodeId next = vec_last(&graph->walk);
        if (known_digest(graph, next)) {
            graph->walk.count--;
            continue;
        }
        uint32_t digest = digest_from_operands(graph, next);
        *intmap_at(graph->heap, &graph->digests, graph->links[next].serial) = digest;
    }
    return known_digest(graph, value);
}

void equal_forget_digests(Graph *graph, NodeId node)
{
    size_t base = graph->walk.count;
    vec_push(graph->heap, &graph->walk, node);
    while (graph->walk.count > base) {
        node = vec_pop(&graph->walk);
        if (!known_digest(graph, node))
            continue;
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
            NodeId value = graph_output(graph, node, i);
            *intmap_at(graph->heap, &graph->digests, graph->links[value].serial) = 0;
            graph_each_use (use, graph, value)
                vec_push(graph->heap, &graph->walk, graph_user(graph, use));
        }
    }
}

/* Neither a draft, nor in a draft's nested graph. */
static bool is_in_graph(const Graph *graph, NodeId value)
{
    while (value && graph_has(graph, value, NODE_ATTACHED))
        value = graph_region_of(graph, value)->owner;
    return !value;
}

static bool digests_differ(Graph *graph, NodeId a, NodeId b)
{
    return graph->links && is_in_graph(graph, a) && is_in_graph(graph, b) && digest_of(graph, a) != digest_of(graph, b);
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
        equal = known || compare(graph, scratch, a, b, pending);
        if (equal && a != b && compared == FORGETFUL_STEPS)
            equal = !digests_differ(graph, left, right);
        if (!equal || pending->count == base)
            break;
        b = vec_pop(pending);
        a = vec_pop(pending);
    }
    pending->count = base;
    intmap_free(graph->heap, &seen);
    *steps += compared;
    return equal;
}
