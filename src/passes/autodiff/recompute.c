/* Checkpointing. The forward pass is cut into √n segments, each with about √n of the n values that the backward pass
 * reads. Only what crosses a cut is kept. The rest of a segment is copied to where the backward pass first needs it.
 *
 * A copy reads its checkpoint through `Delayed`, which makes it depend on the latest gradient. So it is no twin of its
 * original, and no order of the nodes can compute it early. */
#include <math.h>

#include "passes/autodiff/gradient.h"

typedef struct Facts {
    uint32_t saved;     /* nodes up to this one that the backward pass reads */
    uint32_t crossing;  /* activations that would cross a cut after it */
    uint32_t ending;    /* activations whose `last_reader` it is */
    NodeId last_reader; /* in the forward pass */
    bool is_dropped;    /* the backward pass reads a copy instead */
    bool is_gradient;   /* a float that depends on the seed */
    NodeId copy;
} Facts;

typedef struct Recomputer {
    Graph *graph;
    const Rule *rule;
    NodeId seed, latest; /* the first node of the backward pass, and its latest gradient */
    Facts *facts;        /* for each node that was there at the start */
    IdVec forward, pending, operands;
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

/* NO_NODE if no node of the forward pass reads it. */
static NodeId last_forward_reader(const Recomputer *pass, NodeId node)
{
    Graph *graph = pass->graph;
    NodeId last = NO_NODE;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        graph_each_use (use, graph, graph_output(graph, node, i)) {
            NodeId reader = graph_reader(graph, use);
            if (graph_op(graph, reader) != OP_RETURN && !is_backward(pass, reader) &&
                (!last || graph_position(graph, reader) > graph_position(graph, last)))
                last = reader;
        }
    }
    return last;
}

/* Fills in `saved` and `crossing`, and returns how many nodes are saved in all. */
static uint32_t measure(Recomputer *pass)
{
    uint32_t saved = 0, crossing = 0;
    vec_each (node, &pass->forward) {
        Facts *facts = &pass->facts[*node];
        facts->last_reader = is_activation(pass->graph, *node) ? last_forward_reader(pass, *node) : NO_NODE;
        if (facts->last_reader)
            pass->facts[facts->last_reader].ending++;
        facts->crossing = crossing += (facts->last_reader != NO_NODE) - facts->ending;
        facts->saved = saved += is_saved(pass, *node);
    }
    return saved;
}

static uint32_t distance(uint32_t a, uint32_t b)
{
    return MAX(a, b) - MIN(a, b);
}

/* Where the segment from `first` ends: after about `target` saved nodes, at the narrowest place within `leeway`. */
static size_t find_end(const Recomputer *pass, size_t first, uint32_t target, uint32_t leeway)
{
    const Facts *best = NULL;
    size_t end = first;
    for (size_t i = first; i < pass->forward.count; i++) {
        const Facts *here = &pass->facts[pass->forward.items[i]];
        if (here->saved > target + leeway)
            break;
        bool is_nearer = !best || distance(here->saved, target) < distance(best->saved, target);
        if (here->saved + leeway >= target &&
            (!best || here->crossing < best->crossing || (here->crossing == best->crossing && is_nearer))) {
            best = here;
            end = i + 1;
        }
    }
    return end;
}

static bool is_output(const Graph *graph, NodeId node)
{
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        if (graph_output_uses(graph, graph_output(graph, node, i)))
            return true;
    return false;
}

static void drop_segment(Recomputer *pass, size_t first, size_t end)
{
    Graph *graph = pass->graph;
    for (size_t i = first; i < end; i++) {
        NodeId node = pass->forward.items[i], reader = pass->facts[node].last_reader;
        bool crosses = reader && graph_position(graph, reader) > graph_position(graph, pass->forward.items[end - 1]);
        pass->facts[node].is_dropped = !crosses && can_copy(graph, node) && !is_output(graph, node);
    }
}

/* The last segment is needed again at once, so it is kept whole. */
static void choose_dropped(Recomputer *pass)
{
    uint32_t total = measure(pass), length = (uint32_t)ceil(sqrt(total));
    size_t first = 0;
    for (uint32_t target = length; target + length / 2 < total; target += length) {
        size_t end = find_end(pass, first, target, length / 2);
        drop_segment(pass, first, end);
        first = end;
    }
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
        if (facts_of(pass, operand)->is_dropped) {
            waits = true;
            operand = copy_of(pass, operand);
        }
        vec_push(graph->heap, &pass->operands, operand);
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
    pass->latest = pass->seed;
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

uint64_t gradient_recompute(const PassContext *context)
{
    Graph *graph = context->graph;
    uint32_t node_count = graph->node_count;
    Recomputer pass = {graph, context->rule, graph_region(graph, MAIN_REGION)->first,
                       .facts = heap_new(graph->heap, Facts, node_count)};
    OpId op = marker_op(graph, MARKER_SEED);
    for (; pass.seed && graph_op(graph, pass.seed) != op; pass.seed = graph->infos[pass.seed].next)
        vec_push(graph->heap, &pass.forward, pass.seed);
    if (pass.seed) {
        choose_dropped(&pass);
        redirect_readers(&pass);
    }
    for (NodeId node = 0; node < node_count; node++)
        graph_release(graph, pass.facts[node].copy);
    heap_free(graph->heap, pass.facts);
    vec_free(graph->heap, &pass.forward);
    vec_free(graph->heap, &pass.pending);
    vec_free(graph->heap, &pass.operands);
    return pass.count;
}
