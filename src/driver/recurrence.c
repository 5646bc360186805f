/* Brent's method, with pauses. Each time the pass has doubled its age, its state is noted and compared with those that
 * follow for a while. Hashing a state walks the graph, so it waits until the steps far outnumber the nodes. */
#include "driver/recurrence.h"

#include "base/hash.h"
#include "graph/fingerprint.h"

enum { MIN_AGE = 4096, AGE_PER_NODE = 8, AGE_PER_NODE_AND_TRY = 4, MAX_TRIES = 64, WATCHED_SHARE = 4 };

/* A limit that was asked for is kept to. */
Recurrence recurrence_start(const Driver *driver)
{
    bool is_wanted = driver->settings->max_rewrites == LIMIT_DEFAULT;
    return (Recurrence){is_wanted ? driver->changes + MIN_AGE : UINT64_MAX, .start = driver->changes};
}

/* What is quick to compare. */
static uint64_t outline_of(const Graph *graph, const Worklist *worklist)
{
    uint64_t hash = hash_mix(graph->operator_count, worklist->queue->planned.count - worklist->queue->next);
    return hash_mix(hash_mix(hash, worklist->lane), worklist->is_full);
}

static bool is_alive(const Graph *graph, Ticket ticket)
{
    return graph->links[ticket.node].serial == ticket.serial;
}

/* For each node, where it waits. Only the fresh ones are taken in another order than the graph's. */
static uint64_t *note_waiting(const Graph *graph, const Worklist *worklist)
{
    uint64_t *notes = heap_new(graph->heap, uint64_t, graph->node_count), rank = 0;
    uint32_t *lanes_seen = heap_new(graph->heap, uint32_t, graph->node_count);
    for (NodeId node = 0; node < graph->node_count; node++)
        notes[node] = queue_holds(worklist->queue, node);
    vec_each (ticket, &worklist->queue->fresh)
        if (is_alive(graph, *ticket))
            notes[ticket->node] += ++rank;
    for (uint32_t lane = 0; lane < worklist->lane_count; lane++) {
        vec_each (ticket, &worklist->pending[lane]) {
            if (!is_alive(graph, *ticket) || lanes_seen[ticket->node] > lane)
                continue;
            lanes_seen[ticket->node] = lane + 1;
            notes[ticket->node] = hash_mix(notes[ticket->node], lane + 1);
        }
    }
    for (NodeId node = 0; worklist->debts->count && node < graph->node_count; node++)
        notes[node] += (uint64_t)intmap_get(worklist->debts, graph->links[node].serial) << 32;
    heap_free(graph->heap, lanes_seen);
    return notes;
}

static uint64_t hash_of(Graph *graph, const Worklist *worklist)
{
    uint64_t *notes = note_waiting(graph, worklist), hash = fingerprint_layout(graph, notes);
    heap_free(graph->heap, notes);
    return hash;
}

static void note_state(Recurrence *recurrence, const Driver *driver, const Worklist *worklist)
{
    recurrence->age = driver->changes - recurrence->start;
    uint64_t age_per_node = recurrence->age / driver->graph->node_count;
    if (age_per_node < AGE_PER_NODE)
        return;
    recurrence->outline = outline_of(driver->graph, worklist);
    recurrence->hash = hash_of(driver->graph, worklist);
    recurrence->budget_steps = driver->budget.steps;
    recurrence->tries = (unsigned)MIN(age_per_node / AGE_PER_NODE_AND_TRY, MAX_TRIES);
}

static bool has_come_back(Recurrence *recurrence, Graph *graph, const Worklist *worklist)
{
    if (outline_of(graph, worklist) != recurrence->outline)
        return false;
    recurrence->tries--;
    return hash_of(graph, worklist) == recurrence->hash;
}

void recurrence_look(Recurrence *recurrence, const PassRun *run, const Worklist *worklist)
{
    Driver *driver = run->driver;
    if (driver->end != RUN_DONE)
        return;
    if (!recurrence->tries)
        note_state(recurrence, driver, worklist);
    else if (has_come_back(recurrence, driver->graph, worklist))
        unsettled_cycle(driver, run->pass, recurrence->budget_steps);
    if (driver->changes - recurrence->start > recurrence->age + recurrence->age / WATCHED_SHARE)
        recurrence->tries = 0;
    uint64_t ripe = (uint64_t)driver->graph->node_count * AGE_PER_NODE;
    recurrence->due = recurrence->tries ? driver->changes + 1 : recurrence->start + MAX(2 * recurrence->age, ripe);
}
