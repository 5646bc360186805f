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
static uint64_t outline_of(const Graph *graph, const SweepState *state)
{
    uint64_t hash = hash_mix(graph->operator_count, state->queue->planned.count - state->queue->next);
    return hash_mix(hash_mix(hash, state->current), state->is_full);
}

/* For each node, where it waits. Only the fresh ones are taken in another order than the graph's. */
static uint64_t *note_waiting(const Graph *graph, const SweepState *state)
{
    uint64_t *notes = heap_new(graph->heap, uint64_t, graph->node_count), rank = 0;
    uint32_t *lists_seen = heap_new(graph->heap, uint32_t, graph->node_count);
    for (NodeId node = 0; node < graph->node_count; node++)
        notes[node] = queue_holds(state->queue, node);
    vec_each (handle, &state->queue->fresh)
        if (handle_is_alive(graph, *handle))
            notes[handle->node] += ++rank;
    for (uint32_t worklist = 0; worklist < state->worklist_count; worklist++) {
        vec_each (handle, &state->pending[worklist]) {
            if (!handle_is_alive(graph, *handle) || lists_seen[handle->node] > worklist)
                continue;
            lists_seen[handle->node] = worklist + 1;
            notes[handle->node] = hash_mix(notes[handle->node], worklist + 1);
        }
    }
    for (NodeId node = 0; state->deferred->count && node < graph->node_count; node++)
        notes[node] += (uint64_t)intmap_get(state->deferred, graph->links[node].serial) << 32;
    heap_free(graph->heap, lists_seen);
    return notes;
}

static uint64_t hash_of(Graph *graph, const SweepState *state)
{
    uint64_t *notes = note_waiting(graph, state), hash = fingerprint_layout(graph, notes);
    heap_free(graph->heap, notes);
    return hash;
}

static void note_state(Recurrence *recurrence, const Driver *driver, const SweepState *state)
{
    recurrence->age = driver->changes - recurrence->start;
    uint64_t age_per_node = recurrence->age / driver->graph->node_count;
    if (age_per_node < AGE_PER_NODE)
        return;
    recurrence->outline = outline_of(driver->graph, state);
    recurrence->hash = hash_of(driver->graph, state);
    recurrence->budget_steps = driver->budget.steps;
    recurrence->tries = (unsigned)MIN(age_per_node / AGE_PER_NODE_AND_TRY, MAX_TRIES);
}

static bool has_come_back(Recurrence *recurrence, Graph *graph, const SweepState *state)
{
    if (outline_of(graph, state) != recurrence->outline)
        return false;
    recurrence->tries--;
    return hash_of(graph, state) == recurrence->hash;
}

void recurrence_look(Recurrence *recurrence, const PassRun *run, const SweepState *state)
{
    Driver *driver = run->driver;
    if (driver->end != RUN_DONE)
        return;
    if (!recurrence->tries)
        note_state(recurrence, driver, state);
    else if (has_come_back(recurrence, driver->graph, state))
        unsettled_cycle(driver, run->pass, recurrence->budget_steps);
    if (driver->changes - recurrence->start > recurrence->age + recurrence->age / WATCHED_SHARE)
        recurrence->tries = 0;
    uint64_t ripe = (uint64_t)driver->graph->node_count * AGE_PER_NODE;
    recurrence->due = recurrence->tries ? driver->changes + 1 : recurrence->start + MAX(2 * recurrence->age, ripe);
}
