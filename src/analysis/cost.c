#include "analysis/cost.h"

#include <math.h>

#include "analysis/memory.h"
#include "analysis/refine.h"
#include "graph/dialect.h"
#include "graph/group.h"
#include "graph/uses.h"

/* The work of one node, as often as it runs. */
typedef struct Charge {
    OpId op;
    double flops, multiply_adds;
} Charge;

typedef struct Counter {
    Graph *graph;
    Costs *by_op;
    uint8_t *gaps; /* for each node, a bit for each Gap that it has been counted in */
    Vec(Charge) charges;
    size_t called_nodes;
} Counter;

/* The bodies of one node. */
typedef struct Bodies {
    Counter *counter;
    double rounds;
    bool takes_one; /* then only the charges of the dearest are kept */
    size_t first_charge;
    double dearest;
} Bodies;

static void note_gap(Counter *counter, NodeId node, Gap gap)
{
    counter->by_op[graph_op(counter->graph, node)].gaps[gap] += !(counter->gaps[node] >> gap & 1);
    counter->gaps[node] |= (uint8_t)(1 << gap);
}

static bool is_amount(Dim dim)
{
    return dim_is_number(dim) && dim >= 0;
}

/* Work */

static void keep_dearest(Bodies *bodies, size_t start)
{
    Counter *counter = bodies->counter;
    size_t count = counter->charges.count - start;
    double flops = 0;
    for (size_t i = start; i < counter->charges.count; i++)
        flops += counter->charges.items[i].flops;
    if (flops <= bodies->dearest) {
        counter->charges.count = start;
        return;
    }
    memmove(counter->charges.items + bodies->first_charge, counter->charges.items + start, count * sizeof(Charge));
    counter->charges.count = bodies->first_charge + count;
    bodies->dearest = flops;
}

static void charge_node(Counter *counter, NodeId node, double rounds);

static bool charge_body(Graph *graph, RegionId region, void *context)
{
    Bodies *bodies = context;
    size_t start = bodies->counter->charges.count;
    bool is_called = graph_outermost(graph, region) != MAIN_REGION;
    graph_each_node (node, graph, region) {
        bodies->counter->called_nodes += is_called;
        if (graph_op(graph, node) >= OP_FIRST)
            charge_node(bodies->counter, node, bodies->rounds);
    }
    if (bodies->takes_one)
        keep_dearest(bodies, start);
    return true;
}

static void charge_node(Counter *counter, NodeId node, double rounds)
{
    Graph *graph = counter->graph;
    Bodies bodies = {.counter = counter, .rounds = rounds, .first_charge = counter->charges.count};
    if (counter->called_nodes < memory_max_called_nodes(graph) &&
        graph->dialect->enter_call(graph, node, charge_body, &bodies))
        return;
    OpCost cost = graph->dialect->cost(graph, node);
    if (is_amount(cost.rounds))
        bodies.rounds = fmin(rounds * (double)cost.rounds, (double)INT64_MAX);
    else
        note_gap(counter, node, GAP_ROUNDS);
    bodies.takes_one = cost.takes_one_body;
    graph_each_nested(graph, node, charge_body, &bodies);
    if (!cost.is_listed || !is_amount(cost.multiply_adds) || !is_amount(cost.other_flops)) {
        note_gap(counter, node, cost.is_listed ? GAP_WORK : GAP_OPERATOR);
        return;
    }
    double multiply_adds = rounds * (double)cost.multiply_adds;
    vec_push(graph->heap, &counter->charges,
             (Charge){graph_op(graph, node), 2 * multiply_adds + rounds * (double)cost.other_flops, multiply_adds});
}

static void count_work(Counter *counter)
{
    charge_body(counter->graph, MAIN_REGION, &(Bodies){.counter = counter, .rounds = 1});
    vec_each (charge, &counter->charges) {
        counter->by_op[charge->op].flops += charge->flops;
        counter->by_op[charge->op].multiply_adds += charge->multiply_adds;
    }
    vec_free(counter->graph->heap, &counter->charges);
}

/* Parameters */

/* Through captures; OP_CONST if there is none. */
static OpId first_reader(const Graph *graph, NodeId value)
{
    UseId first = NO_USE;
    graph_each_use (use, graph, value)
        if (graph_op(graph, graph_user(graph, use)) != OP_RETURN &&
            (!first ||
             graph_position(graph, graph_reader(graph, use)) <= graph_position(graph, graph_reader(graph, first))))
            first = use;
    if (!first)
        return OP_CONST;
    NodeId user = graph_user(graph, first);
    if (graph_op(graph, user) == OP_CAPTURE)
        return first_reader(graph, user);
    return graph_op(graph, user);
}

static void count_parameters(Counter *counter)
{
    Graph *graph = counter->graph;
    for (NodeId value = 1; value < graph->node_count; value++) {
        if (!graph_has(graph, value, NODE_ATTACHED))
            continue;
        const Tensor *tensor = graph_extra(graph, value)->initial;
        if (graph_op(graph, value) == OP_CONST)
            tensor = graph_constant(graph, value);
        if (tensor) {
            Costs *costs = &counter->by_op[first_reader(graph, value)];
            costs->parameters += (double)tensor->count;
            costs->parameter_bytes += (double)tensor->size;
        }
    }
}

/* Memory */

static void watch_memory(void *context, NodeId node, double live)
{
    Counter *counter = context;
    Graph *graph = counter->graph;
    Costs *costs = &counter->by_op[graph_op(graph, node)];
    costs->peak = fmax(costs->peak, live);
    if (group_backend(graph_op_of(graph, node)).length)
        note_gap(counter, node, GAP_GROUP);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        if (!graph_extra(graph, value)->omitted && !memory_size(graph, value, NULL, &(double){0}))
            note_gap(counter, node, GAP_BYTES);
    }
}

void cost_add(Costs *total, const Costs *part)
{
    total->peak = fmax(total->peak, part->peak);
    total->flops += part->flops;
    total->multiply_adds += part->multiply_adds;
    total->parameters += part->parameters;
    total->parameter_bytes += part->parameter_bytes;
    for (Gap gap = 0; gap < GAP_COUNT; gap++)
        total->gaps[gap] += part->gaps[gap];
}

GraphCosts cost_of_graph(Graph *graph)
{
    graph_track(graph);
    refine_types(graph);
    GraphCosts costs = {.by_op = heap_new(graph->heap, Costs, graph->ops.ops.count)};
    Counter counter = {.graph = graph, .by_op = costs.by_op, .gaps = heap_new(graph->heap, uint8_t, graph->node_count)};
    Memory memory = {.graph = graph, .watch = watch_memory, .context = &counter};
    count_work(&counter);
    count_parameters(&counter);
    costs.total.peak = memory_peak(&memory, MAIN_REGION);
    for (OpId op = 0; op < graph->ops.ops.count; op++)
        cost_add(&costs.total, &costs.by_op[op]);
    memory_free(&memory);
    heap_free(graph->heap, counter.gaps);
    return costs;
}
