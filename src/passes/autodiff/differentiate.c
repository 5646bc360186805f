/* Reverse-mode differentiation: a walk backwards from the loss, which leaves a marker for each edge and sums them. */
#include "passes/autodiff/gradient.h"

typedef struct Backward {
    Graph *graph;
    const Rule *rule;
    NodeId loss;
    IdVec requests; /* for this loss; the new nodes go before the first */
    IdVec read;     /* what the node at hand reads */
    /* For each value of the forward pass: */
    bool *varies;     /* with some weight */
    NodeId *gradient; /* the sum so far, which is held */
} Backward;

static bool add_captured(Graph *graph, RegionId region, void *read)
{
    vec_each (capture, &graph_region(graph, region)->captures)
        vec_push(graph->heap, (IdVec *)read, graph_operand(graph, *capture, 0));
    return true;
}

/* Its inputs, and then what its nested graphs capture. */
static const IdVec *values_read(Backward *pass, NodeId node)
{
    pass->read.count = 0;
    for (uint32_t i = 0; i < graph_arity(pass->graph, node); i++)
        vec_push(pass->graph->heap, &pass->read, graph_operand(pass->graph, node, i));
    graph_each_nested(pass->graph, node, add_captured, &pass->read);
    return &pass->read;
}

/* No gradient flows through integers. It may through a value whose type is unknown, or that is no tensor. */
static bool is_continuous(Graph *graph, NodeId value)
{
    DType dtype = type_dtype(graph_type(graph, value));
    return !dtype || dtype_is_float(dtype);
}

static void find_what_varies(Backward *pass)
{
    Graph *graph = pass->graph;
    vec_each (request, &pass->requests)
        pass->varies[graph_operand(graph, *request, 1)] = true;
    graph_each_node (node, graph, MAIN_REGION) {
        bool varies = false;
        const IdVec *read = values_read(pass, node);
        vec_each (value, read)
            varies |= pass->varies[*value];
        for (uint32_t i = 0; varies && i < graph_output_count(graph, node); i++)
            pass->varies[graph_output(graph, node, i)] = is_continuous(graph, graph_output(graph, node, i));
    }
}

static NodeId add(Backward *pass, Marker marker, NodeId first, NodeId second, NodeId like)
{
    return marker_add(pass->graph, pass->rule, marker, (NodeId[]){first, second}, like, pass->requests.items[0]);
}

static void contribute(Backward *pass, NodeId output, uint32_t index, NodeId input)
{
    Graph *graph = pass->graph;
    NodeId step = add(pass, MARKER_STEP, output, pass->gradient[output], input), earlier = pass->gradient[input];
    graph->infos[step].origin = graph->infos[graph_producer(graph, output)].origin;
    graph_set_attrs(graph, step, arena_copy(&graph->arena, &(Attr){"input", val_int(index), NULL}, 1, sizeof(Attr)), 1);
    pass->gradient[input] = earlier ? add(pass, MARKER_SUM, earlier, step, input) : step;
    if (earlier) {
        graph_release(graph, earlier);
        graph_release(graph, step);
    }
}

/* Returns the number of nodes that lie between a weight and the loss. */
static uint64_t walk_backwards(Backward *pass)
{
    Graph *graph = pass->graph;
    uint64_t count = 0;
    if (pass->varies[pass->loss])
        pass->gradient[pass->loss] = add(pass, MARKER_SEED, pass->loss, NO_NODE, pass->loss);
    for (NodeId node = graph_producer(graph, pass->loss); node; node = graph->infos[node].previous) {
        const IdVec *read = values_read(pass, node);
        bool is_reached = false;
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
            NodeId output = graph_output(graph, node, i);
            is_reached |= pass->gradient[output] && read->count;
            /* Weights come last among the inputs: once their gradients are there, the node's input can be freed. */
            for (uint32_t at = (uint32_t)read->count; pass->gradient[output] && at-- > 0;)
                if (pass->varies[read->items[at]])
                    contribute(pass, output, at, read->items[at]);
        }
        count += is_reached;
    }
    return count;
}

static void warn_of_zeros(const Backward *pass, Diags *diags)
{
    Graph *graph = pass->graph;
    size_t count = 0;
    Str first = {0};
    vec_each (request, &pass->requests)
        if (!pass->gradient[graph_operand(graph, *request, 1)] && !count++)
            first = graph_name(graph, graph_operand(graph, *request, 1));
    if (count == 1)
        diag_warning(diags, SPAN_OF_FILE(graph->path), "the loss does not depend on `%.*s`: its gradient is zero",
                     STR_ARG(first));
    else if (count)
        diag_warning(diags, SPAN_OF_FILE(graph->path),
                     "the loss does not depend on `%.*s` and %zu more: their gradients are zero", STR_ARG(first),
                     count - 1);
}

/* Takes over the reference to the request. */
static void answer(Backward *pass, NodeId request)
{
    Graph *graph = pass->graph;
    NodeId weight = graph_operand(graph, request, 1), gradient = graph_retain(graph, pass->gradient[weight]);
    if (!gradient)
        gradient = marker_add(graph, pass->rule, MARKER_ZERO, (NodeId[]){weight, NO_NODE}, weight, request);
    graph_hand_over(graph, request, gradient);
    graph_replace(graph, request, gradient);
    graph_release(graph, gradient);
    graph_release(graph, request);
}

/* Answers the requests for one loss: that of the first. Returns 0 if there are none. */
static uint64_t differentiate_next(const PassContext *context)
{
    Graph *graph = context->graph;
    Backward pass = {.graph = graph, .rule = context->rule};
    OpId op = marker_op(graph, MARKER_REQUEST);
    graph_each_node (node, graph, MAIN_REGION) {
        if (graph_op(graph, node) != op || !graph_operand(graph, node, 0) || !graph_operand(graph, node, 1) ||
            !graph_use_count(graph, node) || (pass.loss && graph_operand(graph, node, 0) != pass.loss))
            continue;
        pass.loss = graph_operand(graph, node, 0);
        vec_push(graph->heap, &pass.requests, graph_retain(graph, node));
    }
    if (!pass.loss)
        return 0;
    uint32_t value_count = graph->node_count;
    pass.varies = heap_new(graph->heap, bool, value_count);
    pass.gradient = heap_new(graph->heap, NodeId, value_count);
    find_what_varies(&pass);
    uint64_t count = walk_backwards(&pass);
    warn_of_zeros(&pass, context->diags);
    while (pass.requests.count) /* last first, since one may read another */
        answer(&pass, vec_pop(&pass.requests));
    for (NodeId value = 0; value < value_count; value++)
        graph_release(graph, pass.gradient[value]);
    heap_free(graph->heap, pass.varies);
    heap_free(graph->heap, pass.gradient);
    vec_free(graph->heap, &pass.requests);
    vec_free(graph->heap, &pass.read);
    return MAX(count, 1);
}

uint64_t gradient_differentiate(const PassContext *context)
{
    uint64_t count = 0;
    for (uint64_t more; (more = differentiate_next(context)) > 0;)
        count += more;
    return count;
}
