/* What each e-node costs, and whether some choice of them costs less than the graph does. */
#include <math.h>

#include "analysis/memory.h"
#include "saturate/state.h"

/* What only decides ties. Powers of two keep sums exact. */
#define LEAF_WEIGHT 0x1p-20
#define BYTE_WEIGHT 0x1p-16
/* What a size that is not a number is taken for, and how many symbols are each tried alone. */
enum { SMALL_SIZE = 1, USUAL_SIZE = 128, LARGE_SIZE = 65536, MAX_SYMBOLS = 8 };

/* One whose rank is not known is taken for a matrix. */
static double bytes_of(Graph *graph, NodeId value, const DimGuess *guess)
{
    double bytes = guess->usual * guess->usual * sizeof(float);
    memory_size(graph, value, guess, &bytes);
    return value ? bytes : 0;
}

static double arithmetic_of(Graph *graph, NodeId node, double byte_weight, const DimGuess *guess)
{
    OpCost cost = graph->dialect->cost(graph, node);
    double flops = 0, bytes = bytes_of(graph, node, guess);
    if (cost.is_listed)
        flops = 2 * dim_estimate(graph->dims, cost.multiply_adds, guess) +
                dim_estimate(graph->dims, cost.other_flops, guess);
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        bytes += bytes_of(graph, graph_operand(graph, node, i), guess);
    return fmax(flops, 0) + (cost.only_views ? 0 : bytes * byte_weight) + byte_weight;
}

static double ask_function(Saturation *saturation, NodeId node)
{
    const Def *function = saturation->request->cost.function;
    const char *why;
    double cost = matcher_number_of(saturation->matcher, function, node, &saturation->arena, &why);
    if (cost >= 0 && isfinite(cost))
        return cost;
    Diags *diags = saturation->request->diags;
    if (!saturation->has_failed) {
        diag_error(diags, function->decl->span, "the cost `%s` gives no number of 0 or more for a node of `%s`",
                   function->name.data, graph_op_of(saturation->graph, node)->name.data);
        if (!isnan(cost))
            diag_note(diags, (Span){0}, "it gives %g", cost);
        else if (why)
            diag_note(diags, (Span){0}, "%s", why);
        else
            diag_help(diags, "where a shape may be unknown, write `if known(size(v)) then size(v) else 1`");
    }
    saturation->has_failed = true;
    return 0;
}

static double weigh_node(Saturation *saturation, NodeId node, const DimGuess *guess)
{
    switch (saturation->request->cost.kind) {
    case COST_FLOPS: return arithmetic_of(saturation->graph, node, BYTE_WEIGHT, guess);
    case COST_WORK: return arithmetic_of(saturation->graph, node, 1, guess);
    default: return ask_function(saturation, node);
    }
}

static bool is_leaf_head(const Head *head)
{
    return head->op == OP_CONST || head->op == OP_INPUT;
}

static double weigh(Saturation *saturation, EId node, const DimGuess *guess)
{
    CostKind kind = saturation->request->cost.kind;
    const Head *head = head_of(saturation, node);
    if (head->op == OP_OUTPUT)
        return 0;
    if (is_leaf_head(head))
        return kind == COST_TREE;
    if (kind == COST_NODES || kind == COST_TREE)
        return 1;
    if (head->op == OP_ABSENT)
        return weigh_node(saturation, head->value, guess);
    sides_node(saturation, node);
    double weight = weigh_node(saturation, mirror_open(saturation, MIRROR_TO_ASK), guess);
    mirror_close(saturation);
    return weight;
}

/* Of the e-nodes that are wanted, or of all. A leaf weighs far less than the lightest operator, in any unit. */
static double *weigh_all(Saturation *saturation, const bool *is_wanted, const DimGuess *guess)
{
    EGraph *egraph = saturation->egraph;
    double *weights = heap_new(saturation->heap, double, egraph->count), lightest = INFINITY;
    for (EId node = 1; node < egraph->count && !saturation->has_failed; node++) {
        if (!egraph->states[node].is_dead && (!is_wanted || is_wanted[node]))
            weights[node] = weigh(saturation, node, guess);
        if (weights[node] > 0)
            lightest = fmin(lightest, weights[node]);
    }
    if (saturation->request->cost.kind == COST_TREE)
        return weights;
    double leaf = isinf(lightest) ? 0 : ldexp(LEAF_WEIGHT, MIN(ilogb(lightest), 0));
    for (EId node = 1; node < egraph->count; node++)
        if (is_leaf_head(head_of(saturation, node)))
            weights[node] = leaf;
    vec_each (loaded, &saturation->loaded)
        if (loaded->is_outside && saturation->graph->is_ir)
            weights[egraph_survivor(egraph, loaded->id)] = 0; /* it is there anyway */
    return weights;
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

/* Sizes that are not numbers */

static bool is_no_worse_at(Saturation *saturation, Extractor extractor, const bool *is_wanted, DimGuess guess)
{
    double *usual = saturation->weights;
    extractor.weights = saturation->weights = weigh_all(saturation, is_wanted, &guess);
    bool is_worse =
        extract_is_cheaper(shared_cost_of_graph(saturation), extract_shared_cost(&extractor, saturation->choice));
    heap_free(saturation->heap, saturation->weights);
    saturation->weights = usual;
    return !is_worse;
}

/* Lists the first few, and says whether any size is not a number. */
static bool find_symbols(const Saturation *saturation, Dim *symbols, size_t *count)
{
    bool is_open = false;
    vec_each (loaded, &saturation->loaded) {
        const Type *type = graph_type(saturation->graph, loaded->value);
        is_open |= type_rank(type) == RANK_UNKNOWN;
        for (int32_t axis = 0; axis < type_rank(type); axis++) {
            if (dim_is_number(type->dims[axis]))
                continue;
            is_open = true;
            size_t at = 0;
            while (at < *count && symbols[at] != type->dims[axis])
                at++;
            if (at == *count && at < MAX_SYMBOLS)
                symbols[(*count)++] = type->dims[axis];
        }
    }
    return is_open;
}

/* A grouping that wins at one size may lose by any factor at another. So the choice is also weighed with all symbols
 * small, all large, and each large alone. */
static bool is_no_worse_at_any_size(Saturation *saturation, const Extractor *extractor)
{
    CostKind kind = saturation->request->cost.kind;
    Dim symbols[MAX_SYMBOLS];
    size_t count = 0;
    if ((kind != COST_FLOPS && kind != COST_WORK) || !find_symbols(saturation, symbols, &count))
        return true;
    bool *is_wanted = heap_new(saturation->heap, bool, saturation->egraph->count);
    vec_each (leader, &saturation->needed)
        is_wanted[saturation->choice[*leader]] = true;
    for (EId node = 1; node < saturation->names.count; node++)
        is_wanted[egraph_survivor(saturation->egraph, node)] = true;
    bool holds = is_no_worse_at(saturation, *extractor, is_wanted, (DimGuess){SMALL_SIZE, .exception = DIM_UNKNOWN}) &&
                 is_no_worse_at(saturation, *extractor, is_wanted, (DimGuess){LARGE_SIZE, .exception = DIM_UNKNOWN});
    for (size_t i = 0; holds && count > 1 && i < count; i++)
        holds = is_no_worse_at(saturation, *extractor, is_wanted, (DimGuess){SMALL_SIZE, symbols[i], LARGE_SIZE});
    return holds;
}

/* False if the cheapest choice at this size loses at another. */
static bool choose_at(Saturation *saturation, double size)
{
    EGraph *egraph = saturation->egraph;
    saturation->weights = weigh_all(saturation, NULL, &(DimGuess){size, .exception = DIM_UNKNOWN});
    if (saturation->has_failed)
        return true;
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
    bool is_better = is_better_than_graph(saturation, &extractor);
    bool loses_elsewhere = is_better && !is_no_worse_at_any_size(saturation, &extractor);
    if (!is_better || loses_elsewhere)
        saturation->choice = NULL;
    return !loses_elsewhere;
}

void cost_choose(Saturation *saturation)
{
    if (!choose_at(saturation, USUAL_SIZE))
        choose_at(saturation, LARGE_SIZE);
}
