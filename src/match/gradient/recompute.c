/* Checkpointing. The forward pass is cut into √n segments, each with √n of the n values that the backward pass reads.
 * Only what crosses a cut is kept. The rest of a segment is copied to where the backward pass first needs it.
 *
 * A copy reads its checkpoint through `Delayed`, which makes it depend on the latest gradient. So it is no twin of its
 * original, and no order of the nodes can compute it early. */
#include <math.h>

#include "match/gradient/gradient.h"

typedef struct Facts {
    uint32_t segment;
    bool is_dropped;  /* the backward pass reads a copy instead */
    bool is_gradient; /* a float that depends on the seed */
    NodeId copy;
} Facts;

typedef struct Recomputer {
    Graph *graph;
    const Rule *rule;
    NodeId seed, latest; /* the first node of the backward pass, and its latest gradient */
    Facts *facts;        /* for each node that was there at the start */
    IdVec pending, operands;
    uint64_t count;
} Recomputer;

/* Neither a constant nor a weight. */
static bool is_activation(Graph *graph, NodeId value)
{
    OpId op = graph_op(graph, graph_producer(graph, value));
    return is_float(graph, value) && (op >= OP_FIRST || (op == OP_INPUT && !graph_extra(graph, value)->initial));
}

static bool can_copy(Graph *graph, NodeId node)
{
    bool can_wait = false;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        can_wait |= is_activation(graph, graph_operand(graph, node, i));
    return can_wait && is_float(graph, node) && graph_is_pure(graph, node) && !graph_has(graph, node, NODE_REGIONS);
}

static bool is_backward(const Recomputer *pass, NodeId node)
{
    return graph_position(pass->graph, node) >= graph_position(pass->graph, pass->seed);
}

static bool is_saved(const Recomputer *pass, NodeId node)
{
    Graph *graph = pass->graph;
    for (uint32_t i = 0; is_activation(graph, node) && i < graph_output_count(graph, node); i++)
        graph_each_use (use, graph, graph_output(graph, node, i))
            if (is_backward(pass, graph_reader(graph, use)))
                return true;
    return false;
}

/* Whether the node's result outlives its segment anyway. */
static bool is_checkpoint(const Recomputer *pass, NodeId node)
{
    Graph *graph = pass->graph;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        graph_each_use (use, graph, graph_output(graph, node, i)) {
            NodeId reader = graph_reader(graph, use);
            if (graph_op(graph, reader) == OP_RETURN ||
                (!is_backward(pass, reader) && pass->facts[reader].segment != pass->facts[node].segment))
                return true;
        }
    }
    return false;
}

#define each_forward_node(node, pass)                                                  \
    for (NodeId node = graph_region((pass)->graph, MAIN_REGION)->first; (node) != (pass)->seed; \
         (node) = (pass)->graph->infos[node].next)

/* The last segment is needed again at once, so it is kept whole. */
static void choose_dropped(Recomputer *pass)
{
    uint32_t total = 0, seen = 0;
    each_forward_node (node, pass)
        total += is_saved(pass, node);
    if (!total)
        return;
    uint32_t length = (uint32_t)ceil(sqrt(total)), last = (total - 1) / length;
    each_forward_node (node, pass) {
        pass->facts[node].segment = MIN(seen / length, last);
        seen += is_saved(pass, node);
    }
    each_forward_node (node, pass)
        pass->facts[node].is_dropped =
            pass->facts[node].segment < last && can_copy(pass->graph, node) && !is_checkpoint(pass, node);
}

static Facts *facts_of(const Recomputer *pass, NodeId value)
{
    return &pass->facts[graph_producer(pass->graph, value)];
}

static NodeId copy_of(const Recomputer *pass, NodeId value)
{
    return graph_output(pass->graph, facts_of(pass, value)->copy, graph_output_index(pass->graph, value));
}

/* The dropped nodes that it reads must have their copies. One that reads none waits on its first activation. */
static void copy_node(Recomputer *pass, NodeId node, NodeId before)
{
    Graph *graph = pass->graph;
    uint32_t arity = graph_arity(graph, node);
    NodeId delayed = NO_NODE;
    bool waits = false;
    pass->operands.count = 0;
    for (uint32_t i = 0; i < arity; i++) {
        NodeId operand = graph_operand(graph, node, i);
        waits |= facts_of(pass, operand)->is_dropped;
        vec_push(graph->heap, &pass->operands, facts_of(pass, operand)->is_dropped ? copy_of(pass, operand) : operand);
    }
    vec_each (operand, &pass->operands)
        if (!waits && !delayed && is_activation(graph, *operand))
            *operand = delayed =
                marker_add(graph, pass->rule, MARKER_DELAY, (NodeId[]){*operand, pass->latest}, *operand, before);
    NodeId draft = graph_draft_like(graph, node, pass->operands.items, arity);
    pass->facts[node].copy = marker_place(graph, pass->rule, draft, node, before);
    graph_release(graph, delayed);
    pass->count++;
}

static void push_if_missing(Recomputer *pass, NodeId value)
{
    if (facts_of(pass, value)->is_dropped && !facts_of(pass, value)->copy)
        vec_push(pass->graph->heap, &pass->pending, graph_producer(pass->graph, value));
}

static void copy_with_inputs(Recomputer *pass, NodeId value, NodeId before)
{
    push_if_missing(pass, value);
    while (pass->pending.count) {
        size_t waiting = pass->pending.count;
        NodeId node = vec_last(&pass->pending);
        for (uint32_t i = graph_arity(pass->graph, node); !pass->facts[node].copy && i-- > 0;)
            push_if_missing(pass, graph_operand(pass->graph, node, i));
        if (pass->pending.count > waiting)
            continue;
        pass->pending.count--;
        if (!pass->facts[node].copy)
            copy_node(pass, node, before);
    }
}

static void redirect_readers(Recomputer *pass)
{
    Graph *graph = pass->graph;
    pass->facts[pass->seed].is_gradient = true;
    for (NodeId node = graph->infos[pass->seed].next; node; node = graph->infos[node].next) {
        for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
            NodeId operand = graph_operand(graph, node, i);
            pass->facts[node].is_gradient |= facts_of(pass, operand)->is_gradient && is_float(graph, node);
            if (!facts_of(pass, operand)->is_dropped)
                continue;
            copy_with_inputs(pass, operand, node);
            graph_set_operand(graph, node, i, copy_of(pass, operand));
        }
        if (pass->facts[node].is_gradient)
            pass->latest = node;
    }
}

uint64_t gradient_recompute(Matcher *matcher, const Rule *rule)
{
    Graph *graph = matcher->graph;
    OpId op = marker_op(graph, MARKER_SEED);
    NodeId seed = graph_region(graph, MAIN_REGION)->first;
    while (seed && graph_op(graph, seed) != op)
        seed = graph->infos[seed].next;
    if (!seed)
        return 0;
    uint32_t node_count = graph->node_count;
    Recomputer pass = {graph, rule, seed, seed, .facts = heap_new(graph->heap, Facts, node_count)};
    choose_dropped(&pass);
    redirect_readers(&pass);
    for (NodeId node = 0; node < node_count; node++)
        graph_release(graph, pass.facts[node].copy);
    heap_free(graph->heap, pass.facts);
    vec_free(graph->heap, &pass.pending);
    vec_free(graph->heap, &pass.operands);
    return pass.count;
}
