#include "graph/digest.h"

#include "base/hash.h"
#include "graph/equal.h"
#include "graph/uses.h"

enum { SAMPLE_BYTES = 64 };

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
    if (op < OP_FIRST || graph_op_of(graph, value)->flags & OP_IMPURE) /* it equals only itself */
        return hash_mix(op, graph->links[value].serial);
    return hash_mix(op, 0);
}

/* Pushes the value if it has no digest yet, and then gives 0. */
static uint32_t request_digest(Graph *graph, NodeId value)
{
    if (value == NO_NODE)
        return 1;
    uint32_t digest = known_digest(graph, value);
    if (!digest)
        vec_push(graph->heap, &graph->walk, value);
    return digest;
}

/* If some operands have none yet, it pushes those and gives 0. */
static uint32_t digest_from_operands(Graph *graph, NodeId value)
{
    if (graph_op(graph, value) == OP_CAPTURE)
        return request_digest(graph, graph_operand(graph, value, 0));
    size_t waiting = graph->walk.count;
    uint64_t hash = hash_head(graph, value);
    if (graph_op(graph, value) == OP_OUTPUT)
        hash = hash_mix(hash, request_digest(graph, graph_producer(graph, value)));
    for (uint32_t i = 0; i < equal_arity(graph, value); i++)
        hash = hash_mix(hash, request_digest(graph, graph_operand(graph, value, i)));
    if (graph->walk.count > waiting)
        return 0;
    return (uint32_t)(hash >> 32) | 1;
}

uint32_t digest_of(Graph *graph, NodeId value)
{
    assert(graph->links && graph_has(graph, value, NODE_ATTACHED));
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

void digest_forget(Graph *graph, NodeId node)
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
