#include "graph/digest.h"

#include "base/hash.h"
#include "graph/equal.h"
#include "graph/uses.h"

enum { SAMPLE_BYTES = 64 };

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
        return hash_mix(op, value);
    return hash_mix(op, 0);
}

/* Pushes the value if it has no digest yet, and then gives 0. */
static uint32_t request_digest(Graph *graph, NodeId value)
{
    if (value == NO_NODE)
        return 1;
    uint32_t digest = graph->links[value].digest;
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

/* Drafts are in no use list, so they are listed here. They come and go like a stack, so the list stays short if those
 * at its end that are drafts no longer are dropped. */
static void drop_former_drafts(Graph *graph)
{
    IdVec *drafts = &graph->digested_drafts;
    while (drafts->count && (graph_op(graph, vec_last(drafts)) == OP_ABSENT || !graph->links[vec_last(drafts)].digest ||
                             graph_has(graph, vec_last(drafts), NODE_ATTACHED)))
        drafts->count--;
}

uint32_t digest_of(Graph *graph, NodeId value)
{
    assert(graph->links);
    drop_former_drafts(graph);
    size_t base = graph->walk.count;
    vec_push(graph->heap, &graph->walk, value);
    while (graph->walk.count > base) {
        NodeId next = vec_last(&graph->walk);
        if (graph->links[next].digest) {
            graph->walk.count--;
            continue;
        }
        graph->links[next].digest = digest_from_operands(graph, next);
        if (graph->links[next].digest && !graph_has(graph, next, NODE_ATTACHED))
            vec_push(graph->heap, &graph->digested_drafts, next);
    }
    return graph->links[value].digest;
}

void digest_forget(Graph *graph, NodeId node)
{
    size_t base = graph->walk.count;
    vec_push(graph->heap, &graph->walk, node);
    vec_each (draft, &graph->digested_drafts)
        if (graph_op(graph, *draft) != OP_ABSENT && !graph_has(graph, *draft, NODE_ATTACHED))
            vec_push(graph->heap, &graph->walk, *draft);
    graph->digested_drafts.count = 0;
    while (graph->walk.count > base) {
        node = vec_pop(&graph->walk);
        if (!graph->links[node].digest)
            continue;
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
            NodeId value = graph_output(graph, node, i);
            graph->links[value].digest = 0;
            graph_each_use (use, graph, value)
                vec_push(graph->heap, &graph->walk, graph_user(graph, use));
        }
    }
}
