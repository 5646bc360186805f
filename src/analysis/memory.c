#include "analysis/memory.h"

#include <math.h>

#include "graph/dialect.h"
#include "graph/group.h"
#include "graph/uses.h"

static const double MAX_BYTES = 0x1p62;

/* One region as it runs. */
typedef struct Frame {
    Memory *memory;
    double outside; /* what is live around it */
    double live, peak;
} Frame;

bool memory_size(Graph *graph, NodeId value, const DimGuess *guess, double *bytes)
{
    const Type *type = graph_type(graph, value);
    if (type_rank(type) == RANK_UNKNOWN || type->dtype == DTYPE_UNKNOWN || type->dtype == DTYPE_STRING)
        return false;
    double count = 1;
    for (int32_t axis = 0; axis < type->rank; axis++) {
        Dim dim = type->dims[axis];
        if (dim_is_number(dim) && dim < 0)
            dim = DIM_UNKNOWN;
        if (!guess && !dim_is_number(dim))
            return false;
        count = fmin(count * fmax(dim_estimate(graph->dims, dim, guess), 0), MAX_BYTES);
    }
    *bytes = ceil(count * dtype_bits(type->dtype) / 8);
    return true;
}

/* Weights take none, and the inputs and outputs of a body are counted outside it. */
static bool takes_memory(const Graph *graph, NodeId value)
{
    bool is_inner = graph->infos[value].region != MAIN_REGION;
    if (graph_op(graph, graph_producer(graph, value)) >= OP_FIRST)
        return !graph_extra(graph, value)->omitted && !(is_inner && graph_output_uses(graph, value));
    return graph_op(graph, value) == OP_INPUT && !is_inner && !graph_extra(graph, value)->initial;
}

double memory_of_value(const Memory *memory, NodeId value)
{
    double bytes;
    if (!takes_memory(memory->graph, value) || !memory_size(memory->graph, value, memory->guess, &bytes))
        return 0;
    return bytes;
}

static void define(Frame *frame, NodeId value)
{
    frame->memory->unread.items[value] = graph_use_count(frame->memory->graph, value);
    frame->live += memory_of_value(frame->memory, value);
}

static void drop_if_unread(Frame *frame, NodeId value)
{
    if (!frame->memory->unread.items[value])
        frame->live -= memory_of_value(frame->memory, value);
}

static void finish_use(Frame *frame, NodeId value)
{
    if (value && graph_op(frame->memory->graph, value) != OP_CAPTURE) {
        frame->memory->unread.items[value]--;
        drop_if_unread(frame, value);
    }
}

static bool finish_captures(Graph *graph, RegionId body, void *frame)
{
    vec_each (capture, &graph_region(graph, body)->captures)
        finish_use(frame, graph_operand(graph, *capture, 0));
    return true;
}

static double run_bodies(Memory *memory, NodeId node, double outside);

static void run_node(Frame *frame, NodeId node)
{
    Memory *memory = frame->memory;
    Graph *graph = memory->graph;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        define(frame, graph_output(graph, node, i));
    double needed = frame->live + run_bodies(memory, node, frame->outside + frame->live);
    frame->peak = fmax(frame->peak, needed);
    if (memory->watch && graph_op(graph, node) >= OP_FIRST)
        memory->watch(memory->context, node, frame->outside + needed);
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        finish_use(frame, graph_operand(graph, node, i));
    graph_each_nested(graph, node, finish_captures, frame);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        drop_if_unread(frame, graph_output(graph, node, i));
}

/* Raises the frame's peak to that of the region. */
static bool run_region(Graph *graph, RegionId region, void *context)
{
    Frame *frame = context;
    const IdVec *inputs = &graph_region(graph, region)->inputs;
    frame->live = 0;
    vec_each (input, inputs)
        define(frame, *input);
    frame->peak = fmax(frame->peak, frame->live);
    vec_each (input, inputs)
        drop_if_unread(frame, *input);
    bool is_called = graph_outermost(graph, region) != MAIN_REGION;
    graph_each_node (node, graph, region) {
        frame->memory->called_nodes += is_called;
        run_node(frame, node);
    }
    return true;
}

static double run_bodies(Memory *memory, NodeId node, double outside)
{
    Graph *graph = memory->graph;
    Frame frame = {.memory = memory, .outside = outside};
    graph_each_nested(graph, node, run_region, &frame);
    if (graph->dialect && graph_op(graph, node) >= OP_FIRST && memory->called_nodes < memory_max_called_nodes(graph) &&
        !group_backend(graph_op_of(graph, node)).length)
        graph->dialect->enter_call(graph, node, run_region, &frame);
    return frame.peak;
}

double memory_peak(Memory *memory, RegionId region)
{
    Frame frame = {.memory = memory};
    vec_reserve(memory->graph->heap, &memory->unread, memory->graph->node_count);
    memory->called_nodes = 0;
    run_region(memory->graph, region, &frame);
    return frame.peak;
}

void memory_free(Memory *memory)
{
    vec_free(memory->graph->heap, &memory->unread);
}
