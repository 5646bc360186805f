/* Ordering nodes for a low peak of simulated memory. Each proposal is measured, and stays only if it is better.
 *
 * Where sizes are symbolic, it must be better at a usual size and no worse at any of several others. Bodies come before
 * the graphs around them, and a lower peak in a body cannot raise one outside. */
#include "graph/dialect.h"
#include "passes/rules.h"
#include "passes/schedule/proposal.h"

enum { USUAL_SIZE = 64, LARGE_SIZE = 1024, MAX_SYMBOLS = 4, MAX_GUESSES = 4 + 2 * MAX_SYMBOLS, MAX_ROUNDS = 8 };

typedef struct Scheduler {
    Graph *graph;
    Memory memory;
    DimGuess guesses[MAX_GUESSES]; /* the first is the usual one */
    size_t guess_count;
    uint32_t *calls; /* for each operator, its nodes */
    uint64_t count;
} Scheduler;

/* One for each guess, then one without a guess. */
typedef struct Peaks {
    double at[MAX_GUESSES + 1];
} Peaks;

static void guess_symbol(Scheduler *scheduler, Dim dim)
{
    bool is_new = !dim_is_number(dim) && dim != DIM_UNKNOWN && scheduler->guess_count < MAX_GUESSES;
    for (size_t i = 0; i < scheduler->guess_count; i++)
        is_new &= scheduler->guesses[i].exception != dim;
    if (!is_new)
        return;
    scheduler->guesses[scheduler->guess_count++] = (DimGuess){1, dim, LARGE_SIZE};
    scheduler->guesses[scheduler->guess_count++] = (DimGuess){USUAL_SIZE, dim, 1};
}

static bool has_unknown_size(Graph *graph)
{
    for (NodeId value = 1; value < graph->node_count; value++)
        if (graph_has(graph, value, NODE_ATTACHED) && graph_op(graph, value) != OP_RETURN &&
            !memory_size(graph, value, NULL, &(double){0}))
            return true;
    return false;
}

static void make_guesses(Scheduler *scheduler)
{
    static const double SIZES[] = {USUAL_SIZE, 1, 8, LARGE_SIZE};
    Graph *graph = scheduler->graph;
    if (!has_unknown_size(graph))
        return;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        scheduler->guesses[scheduler->guess_count++] = (DimGuess){SIZES[i], DIM_UNKNOWN, 0};
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        const Type *type = graph_type(graph, *input);
        for (int32_t axis = 0; axis < type_rank(type); axis++)
            guess_symbol(scheduler, type->dims[axis]);
    }
}

static void assume(Scheduler *scheduler, size_t guess)
{
    scheduler->memory.guess = guess < scheduler->guess_count ? &scheduler->guesses[guess] : NULL;
}

static double measure(Scheduler *scheduler, RegionId region, size_t guess)
{
    assume(scheduler, guess);
    return memory_peak(&scheduler->memory, region);
}

/* If the region's present order is better than `best`, that becomes its peaks. */
static bool beats(Scheduler *scheduler, RegionId region, Peaks *best)
{
    Peaks peaks = {0};
    for (size_t i = 0; i <= scheduler->guess_count; i++) {
        peaks.at[i] = measure(scheduler, region, i);
        if (i ? peaks.at[i] > best->at[i] : peaks.at[i] >= best->at[i])
            return false;
    }
    *best = peaks;
    return true;
}

static bool improve(Scheduler *scheduler, RegionId region, Peaks *best)
{
    Dag dag = dag_take(scheduler->graph, region);
    IdVec orders[STRATEGY_COUNT] = {0}, *winner = NULL;
    for (Strategy strategy = 0; strategy < STRATEGY_COUNT; strategy++) {
        assume(scheduler, 0);
        proposal_make(&dag, &scheduler->memory, strategy, &orders[strategy]);
        dag_arrange(&dag, &orders[strategy]);
        if (beats(scheduler, region, best))
            winner = &orders[strategy];
    }
    if (winner)
        dag_arrange(&dag, winner);
    else
        dag_restore(&dag);
    for (Strategy strategy = 0; strategy < STRATEGY_COUNT; strategy++)
        vec_free(scheduler->graph->heap, &orders[strategy]);
    dag_free(&dag);
    return winner;
}

/* A function with several calls keeps its order: what is better for one may be worse for another. */
static bool schedule_region(Graph *graph, RegionId region, void *context)
{
    Scheduler *scheduler = context;
    graph_each_node (node, graph, region) {
        graph_each_nested(graph, node, schedule_region, scheduler);
        if (graph->dialect && graph_op(graph, node) >= OP_FIRST && scheduler->calls[graph_op(graph, node)] == 1)
            graph->dialect->enter_call(graph, node, schedule_region, scheduler);
    }
    Peaks best = {0};
    for (size_t i = 0; i <= scheduler->guess_count; i++)
        best.at[i] = measure(scheduler, region, i);
    int rounds = 0;
    while (rounds < MAX_ROUNDS && improve(scheduler, region, &best))
        rounds++;
    scheduler->count += rounds > 0;
    return true;
}

uint64_t native_order_nodes(const PassContext *context)
{
    Graph *graph = context->graph;
    Scheduler scheduler = {.graph = graph, .memory.graph = graph};
    scheduler.calls = heap_new(graph->heap, uint32_t, graph->ops.ops.count);
    for (NodeId node = 1; node < graph->node_count; node++)
        scheduler.calls[graph_op(graph, node)]++;
    make_guesses(&scheduler);
    schedule_region(graph, MAIN_REGION, &scheduler);
    memory_free(&scheduler.memory);
    heap_free(graph->heap, scheduler.calls);
    return scheduler.count;
}
