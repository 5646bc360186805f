/* What each e-node costs, and whether some choice of them costs less than the graph does. */
#include <math.h>

#include "analysis/memory.h"
#include "saturate/state.h"

/* What only decides ties. Powers of two keep sums exact. */
#define LEAF_WEIGHT 0x1p-20
#define BYTE_WEIGHT 0x1p-16
/* A size that is not a number is taken for this, and a value whose rank is not known for a matrix of that size. */
static const DimGuess GUESS = {.usual = 128, .exception = DIM_UNKNOWN};

static double bytes_of(Graph *graph, NodeId value)
{
    double bytes = GUESS.usual * GUESS.usual * sizeof(float);
    memory_size(graph, value, &GUESS, &bytes);
    return value ? bytes : 0;
}

static double arithmetic_of(Graph *graph, NodeId node, double byte_weight)
{
    OpCost cost = graph->dialect->cost(graph, node);
    double flops = 0, bytes = bytes_of(graph, node);
    if (cost.is_listed)
        flops = 2 * dim_estimate(graph->dims, cost.multiply_adds, &GUESS) +
                dim_estimate(graph->dims, cost.other_flops, &GUESS);
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        bytes += bytes_of(graph, graph_operand(graph, node, i));
    return fmax(flops, 0) + (cost.only_views ? 0 : bytes * byte_weight) + byte_weight;
}

static double ask_function(Saturation *saturation, NodeId node)
{
    const Def *function = saturation->request->cost.function;
    double cost = matcher_number_of(saturation->matcher, function, node);
    if (cost >= 0 && isfinite(cost))
        return cost;
    if (!saturation->has_failed) {
        diag_error(saturation->request->diags, function->decl->span,
                   "the cost `%s` gives no number of 0 or more for a node of `%s`", function->name.data,
                   graph_op_of(saturation->graph, node)->name.data);
        diag_help(saturation->request->diags,
                  "where a shape may be unknown, write `if known(size(v)) then size(v) else 1`");
    }
    saturation->has_failed = true;
    return 0;
}

static double weigh_node(Saturation *saturation, NodeId node)
{
    switch (saturation->request->cost.kind) {
    case COST_FLOPS: return arithmetic_of(saturation->graph, node, BYTE_WEIGHT);
    case COST_WORK: return arithmetic_of(saturation->graph, node, 1);
    default: return ask_function(saturation, node);
    }
}

static double weigh(Saturation *saturation, EId node)
{
    CostKind kind = saturation->request->cost.kind;
    const Head *head = head_of(saturation, node);
    if (head->op == OP_OUTPUT)
        return 0;
    if (head->op == OP_CONST || head->op == OP_INPUT)
        return kind == COST_TREE ? 1 : LEAF_WEIGHT;
    if (kind == COST_NODES || kind == COST_TREE)
        return 1;
    if (head->op == OP_ABSENT)
        return weigh_node(saturation, head->value);
    sketch_node(saturation, node);
    double weight = weigh_node(saturation, mirror_open(saturation, MIRROR_TO_ASK));
    mirror_close(saturation);
    return weight;
}

/* The graph as it is */

static double weight_of_loaded(Saturation *saturation, const Loaded *loaded)
{
    return saturation->weights[egraph_survivor(saturation->egraph, loaded->fixed ? loaded->fixed : loaded->id)];
}

/* For each class, the e-node that was loaded first. Those read only earlier ones. */
static EId *choice_of_graph(Saturation *saturation)
{
    EGraph *egraph = saturation->egraph;
    EId *choice = heap_new(saturation->heap, EId, egraph->count);
    for (EId node = (EId)saturation->names.count; node-- > 1;)
        choice[egraph_find(egraph, node)] = egraph_survivor(egraph, node);
    return choice;
}

/* Equal nodes count each, but equal constants once: they stay apart, so merging them is no gain. */
static double shared_cost_of_graph(Saturation *saturation)
{
    double cost = 0;
    bool *is_counted = heap_new(saturation->heap, bool, saturation->egraph->count);
    vec_each (loaded, &saturation->loaded) {
        bool is_leaf = graph_op(saturation->graph, loaded->value) < OP_FIRST || loaded->is_outside;
        if (!is_leaf || (!is_counted[loaded->id] && graph_use_count(saturation->graph, loaded->value)))
            cost += weight_of_loaded(saturation, loaded);
        is_counted[loaded->id] = true;
    }
    return cost;
}

static double tree_cost_of_node(const Saturation *saturation, EId node, const EId *args, const double *costs)
{
    const EHead *shape = &saturation->egraph->heads.items[saturation->egraph->nodes[node].head];
    double cost = saturation->weights[node];
    for (uint32_t i = shape->follows; i < shape->arity; i++)
        cost += costs[args[i]];
    return cost;
}

static double tree_cost_of_graph(Saturation *saturation)
{
    double *costs = heap_new(saturation->heap, double, saturation->names.count), total = 0;
    IdVec *reads = &saturation->args;
    vec_each (loaded, &saturation->loaded) {
        double cost = weight_of_loaded(saturation, loaded);
        reads->count = 0;
        if (!loaded->is_outside || head_of(saturation, loaded->id)->op >= OP_FIRST)
            load_push_reads(saturation, loaded->value, reads);
        if (!loaded->is_outside && graph_op(saturation->graph, loaded->value) == OP_OUTPUT)
            vec_push(saturation->heap, reads, graph_producer(saturation->graph, loaded->value));
        vec_each (read, reads)
            if (*read)
                cost += costs[saturation->loaded.items[intmap_get(&saturation->loaded_at, *read) - 1].id];
        costs[loaded->id] = cost;
        if (loaded->fixed)
            costs[loaded->fixed] = cost;
    }
    vec_each (root, &saturation->roots)
        total += costs[*root];
    return total;
}

static double tree_cost_of_choice(Saturation *saturation, const Extractor *extractor)
{
    double *costs = heap_new(saturation->heap, double, saturation->egraph->count), total = 0;
    vec_each (leader, &saturation->needed) {
        EId node = saturation->choice[*leader];
        costs[*leader] = tree_cost_of_node(saturation, node, egraph_args(saturation->egraph, node), costs);
    }
    vec_each (root, &extractor->roots)
        total += costs[*root];
    return total;
}

static bool is_better_than_graph(Saturation *saturation, const Extractor *extractor)
{
    if (saturation->request->cost.kind == COST_TREE)
        return extract_is_cheaper(tree_cost_of_choice(saturation, extractor), tree_cost_of_graph(saturation));
    return extract_is_cheaper(extract_shared_cost(extractor, saturation->choice), shared_cost_of_graph(saturation));
}

void cost_choose(Saturation *saturation)
{
    EGraph *egraph = saturation->egraph;
    saturation->weights = heap_new(saturation->heap, double, egraph->count);
    for (EId node = 1; node < egraph->count && !saturation->has_failed; node++)
        if (!egraph->states[node].is_dead)
            saturation->weights[node] = weigh(saturation, node);
    if (saturation->has_failed)
        return;
    vec_each (loaded, &saturation->loaded)
        if (loaded->is_outside && saturation->graph->is_ir && saturation->request->cost.kind != COST_TREE)
            saturation->weights[egraph_survivor(egraph, loaded->id)] = 0; /* it is there anyway */
    Extractor extractor = {egraph, &saturation->index, .weights = saturation->weights};
    vec_each (root, &saturation->roots)
        vec_push(saturation->heap, &extractor.roots, egraph_find(egraph, *root));
    if (saturation->request->cost.kind == COST_TREE) {
        saturation->choice = extract_tree(&extractor);
    } else {
        eindex_build(&saturation->index, egraph);
        saturation->choice = extract_shared(&extractor, choice_of_graph(saturation));
    }
    saturation->needed = extract_needed(&extractor, saturation->choice);
    if (!is_better_than_graph(saturation, &extractor))
        saturation->choice = NULL;
}
