#include "passes/schedule/proposal.h"

#include <math.h>
#include <stdlib.h>

#include "graph/uses.h"

typedef struct Task {
    double reads, takes; /* the bytes of its inputs and of its outputs */
    double frees;        /* if it ran now */
    double need;         /* the peak while it is computed, if all before it were a tree: Sethi and Ullman's number */
    uint32_t waits;      /* for so many vertices that have not run, those of weights aside */
    bool is_of_weights;  /* it is computed from nothing else */
    bool has_run, is_expanded;
    uint32_t first_follower;
} Task;

typedef struct Link {
    Vertex vertex;
    uint32_t next;
} Link;

/* A value that some vertex reads. */
typedef struct Held {
    double bytes;     /* that its last reader frees */
    uint32_t readers; /* that have not run */
    Vertex mixed;     /* their vertices, by exclusive or: the last one, in the end */
} Held;

typedef struct Ranked {
    double key;
    Vertex vertex;
} Ranked;

typedef struct Planner {
    const Dag *dag;
    Heap *heap;
    Strategy strategy;
    Task *tasks;
    Vec(Link) followers;
    Vec(Held) held;
    IntMap held_index;
    IdVec *order;
    IdVec wanted, offered; /* stacks: what must run now, and what may have become worth running */
    Vec(Ranked) ranked;
} Planner;

static Held *held_of(Planner *planner, NodeId value)
{
    return &planner->held.items[intmap_get(&planner->held_index, value) - 1];
}

/* Describing the tasks */

/* Returns the value's bytes. */
static double add_reader(Planner *planner, const Memory *memory, NodeId value, Vertex vertex)
{
    uint32_t *index = intmap_at(planner->heap, &planner->held_index, value);
    double bytes = memory_of_value(memory, value);
    if (!*index) {
        vec_push(planner->heap, &planner->held, (Held){.bytes = graph_output_uses(memory->graph, value) ? 0 : bytes});
        *index = (uint32_t)planner->held.count;
    }
    planner->held.items[*index - 1].readers++;
    planner->held.items[*index - 1].mixed ^= vertex;
    return bytes;
}

static bool is_of_weights(const Planner *planner, NodeId value)
{
    Graph *graph = planner->dag->graph;
    Vertex vertex = dag_vertex(planner->dag, value);
    if (vertex)
        return planner->tasks[vertex].is_of_weights;
    return graph_constant(graph, value) || graph_extra(graph, value)->initial;
}

static int by_falling_key(const void *first, const void *second)
{
    const Ranked *a = first, *b = second;
    if (a->key != b->key)
        return (a->key < b->key) - (a->key > b->key);
    return (a->vertex > b->vertex) - (a->vertex < b->vertex);
}

/* The vertices before one, in the order in which they should run: those of weights last. */
static void rank_before(Planner *planner, Vertex vertex)
{
    IdSpan before = dag_before(planner->dag, vertex);
    planner->ranked.count = 0;
    vec_each (earlier, &before) {
        const Task *task = &planner->tasks[*earlier];
        double key = planner->strategy == STRATEGY_KEEP ? 0 : task->need - task->takes;
        vec_push(planner->heap, &planner->ranked, (Ranked){task->is_of_weights ? -1 : key, *earlier});
    }
    if (planner->ranked.count > 1)
        qsort(planner->ranked.items, planner->ranked.count, sizeof(Ranked), by_falling_key);
}

static void link_before(Planner *planner, Vertex vertex)
{
    Task *task = &planner->tasks[vertex];
    double kept = 0;
    rank_before(planner, vertex);
    vec_each (item, &planner->ranked) {
        Task *earlier = &planner->tasks[item->vertex];
        task->need = fmax(task->need, kept + earlier->need);
        kept += earlier->takes;
        if (earlier->is_of_weights)
            continue;
        task->waits++;
        vec_push(planner->heap, &planner->followers, (Link){vertex, earlier->first_follower});
        earlier->first_follower = (uint32_t)planner->followers.count - 1;
    }
    task->need = fmax(task->need, kept + task->takes);
}

static void describe(Planner *planner, const Memory *memory, Vertex vertex)
{
    Graph *graph = memory->graph;
    NodeId node = planner->dag->nodes.items[vertex];
    Task *task = &planner->tasks[vertex];
    IdSpan reads = dag_reads(planner->dag, vertex);
    task->is_of_weights = graph_is_pure(graph, node);
    vec_each (value, &reads) {
        task->reads += add_reader(planner, memory, *value, vertex);
        task->is_of_weights &= is_of_weights(planner, *value);
    }
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        if (graph_use_count(graph, graph_output(graph, node, i)))
            task->takes += memory_of_value(memory, graph_output(graph, node, i));
    link_before(planner, vertex);
}

/* Running them */

static void run(Planner *planner, Vertex vertex)
{
    Task *tasks = planner->tasks;
    tasks[vertex].has_run = true;
    vec_push(planner->heap, planner->order, vertex);
    for (uint32_t link = tasks[vertex].first_follower; link; link = planner->followers.items[link].next)
        if (!--tasks[planner->followers.items[link].vertex].waits)
            vec_push(planner->heap, &planner->offered, planner->followers.items[link].vertex);
    IdSpan reads = dag_reads(planner->dag, vertex);
    vec_each (value, &reads) {
        Held *held = held_of(planner, *value);
        held->mixed ^= vertex;
        if (--held->readers == 1) {
            tasks[held->mixed].frees += held->bytes;
            vec_push(planner->heap, &planner->offered, held->mixed);
        }
    }
}

static bool is_worth_running(const Task *task)
{
    return !task->has_run && !task->waits && !task->is_of_weights && task->frees >= task->takes;
}

static void expand(Planner *planner, Vertex vertex)
{
    planner->tasks[vertex].is_expanded = true;
    rank_before(planner, vertex);
    for (size_t i = planner->ranked.count; i-- > 0;)
        if (!planner->tasks[planner->ranked.items[i].vertex].has_run)
            vec_push(planner->heap, &planner->wanted, planner->ranked.items[i].vertex);
}

/* It waits for weights at most, so no vertex that is half way through `wanted` can be among what it needs. */
static void take_offer(Planner *planner)
{
    while (planner->offered.count) {
        Vertex offer = vec_pop(&planner->offered);
        if (is_worth_running(&planner->tasks[offer])) {
            vec_push(planner->heap, &planner->wanted, offer);
            expand(planner, offer);
            return;
        }
    }
}

/* Runs a vertex after all that it needs, and on the way whatever becomes worth running. */
static void demand(Planner *planner, Vertex goal)
{
    vec_push(planner->heap, &planner->wanted, goal);
    while (planner->wanted.count) {
        Vertex vertex = vec_last(&planner->wanted);
        const Task *task = &planner->tasks[vertex];
        if (task->has_run) {
            planner->wanted.count--;
        } else if (!task->is_expanded) {
            expand(planner, vertex);
        } else {
            run(planner, vertex);
            if (!task->is_of_weights)
                take_offer(planner);
        }
    }
}

static bool is_goal(const Planner *planner, Vertex vertex)
{
    const Task *task = &planner->tasks[vertex];
    if (planner->strategy == STRATEGY_DEPTH_FIRST)
        return !task->is_of_weights && !task->first_follower;
    return !task->is_of_weights && (planner->strategy == STRATEGY_KEEP || task->takes <= task->reads);
}

void proposal_make(const Dag *dag, const Memory *memory, Strategy strategy, IdVec *order)
{
    Heap *heap = dag->graph->heap;
    Planner planner = {dag, heap, strategy, .tasks = heap_new(heap, Task, dag_end(dag)), .order = order};
    vec_push(heap, &planner.followers, (Link){0});
    for (Vertex vertex = 1; vertex < dag_end(dag); vertex++)
        describe(&planner, memory, vertex);
    vec_each (held, &planner.held)
        if (held->readers == 1)
            planner.tasks[held->mixed].frees += held->bytes;
    for (Vertex vertex = 1; vertex < dag_end(dag); vertex++)
        if (is_goal(&planner, vertex))
            demand(&planner, vertex);
    for (Vertex vertex = 1; vertex < dag_end(dag); vertex++)
        demand(&planner, vertex);
    heap_free(heap, planner.tasks);
    vec_free(heap, &planner.followers);
    vec_free(heap, &planner.held);
    intmap_free(heap, &planner.held_index);
    vec_free(heap, &planner.wanted);
    vec_free(heap, &planner.offered);
    vec_free(heap, &planner.ranked);
}
