/* Which nodes a change makes pending. What that would cost at a wide node, or at a value with many readers, may come up
 * again and again, so it is deferred, and done once before the sweep ends. */
#include "driver/sweeper.h"
#include "graph/edits.h"

enum { USERS_SCHEDULED = 1, DEFERRED_USERS = 2, DEFERRED_TYPE = 4 };

static void postpone(Sweeper *sweeper, uint32_t worklist, NodeId node)
{
    assert(worklist < sweeper->worklist_count);
    vec_push(sweeper->graph->heap, &sweeper->pending[worklist], handle_of(sweeper->graph, node));
    sweeper->busy[worklist / 64] |= UINT64_C(1) << worklist % 64;
}

typedef enum Arrival { ARRIVES_AT_START, ARRIVES_FRESH, ARRIVES_CHANGED } Arrival;

static void schedule_in(Sweeper *sweeper, uint32_t worklist, NodeId node, Arrival arrival)
{
    Queue *queue = &sweeper->queue;
    bool is_running = arrival != ARRIVES_AT_START && worklist == sweeper->current;
    if (is_running && queue_holds(queue, node))
        return;
    if (is_running && arrival == ARRIVES_FRESH)
        queue_add_fresh(queue, node);
    else if (is_running && queue_precedes(queue, sweeper->place, graph_place(sweeper->graph, node)))
        queue_add(queue, node);
    else
        postpone(sweeper, worklist, node);
}

static void schedule(Sweeper *sweeper, NodeId node, Arrival arrival)
{
    Graph *graph = sweeper->graph;
    if (sweeper->run->once && graph->links[node].serial > sweeper->old_serials)
        return;
    if (!sweeper->by_rule) {
        schedule_in(sweeper, 0, node, arrival);
        return;
    }
    for (uint32_t output = 0; output < graph_output_count(graph, node); output++) {
        Candidates candidates = tree_lookup(sweeper->tree, graph, graph_output(graph, node, output));
        for (uint32_t i = 0; i < candidates.count; i++)
            if (sweeper->run->enabled[candidates.members[i]])
                schedule_in(sweeper, candidates.members[i], node, arrival);
    }
}

/* A controller may enable other rules at any step. */
bool *schedule_unsettled_regions(const PassRun *run)
{
    Driver *driver = run->driver;
    if (!driver->graph->is_ir || !run->swept_at || run->reads & READS_NESTED || driver->request->controller)
        return NULL;
    return edits_since(driver->graph, run->swept_at - 1);
}

void schedule_everything(Sweeper *sweeper)
{
    Graph *graph = sweeper->graph;
    matcher_analyse_floats(sweeper->run->driver->matcher);
    bool *is_unsettled = schedule_unsettled_regions(sweeper->run);
    sweeper->run->swept_at = graph->edits + 1;
    for (RegionId region = 0; region < graph->regions.count; region++)
        if (!graph_region(graph, graph_outermost(graph, region))->foreign && (!is_unsettled || is_unsettled[region]))
            graph_each_node (node, graph, region)
                schedule(sweeper, node, ARRIVES_AT_START);
    heap_free(graph->heap, is_unsettled);
    sweeper->is_full = true;
}

static bool schedule_nested(Graph *graph, RegionId region, void *sweeper)
{
    graph_each_node (node, graph, region) {
        schedule(sweeper, node, ARRIVES_CHANGED);
        graph_each_nested(graph, node, schedule_nested, sweeper);
    }
    return true;
}

static void mark(Sweeper *sweeper, NodeId node)
{
    Graph *graph = sweeper->graph;
    if (!graph_has(graph, node, NODE_ATTACHED) || graph_has(graph, node, NODE_MARKED))
        return;
    if (graph_op(graph, node) == OP_CAPTURE) {
        graph_each_use (use, graph, node)
            mark(sweeper, graph_user(graph, use));
    } else if (graph_op(graph, node) >= OP_FIRST) {
        graph->nodes[node].flags |= NODE_MARKED;
        vec_push(graph->heap, &sweeper->marked, node);
    }
}

static uint32_t *deferred_at(Sweeper *sweeper, NodeId node)
{
    return intmap_at(sweeper->graph->heap, &sweeper->deferred, sweeper->graph->links[node].serial);
}

static void defer(Sweeper *sweeper, NodeId node, uint32_t work)
{
    if (!(*deferred_at(sweeper, node) & work))
        vec_push(sweeper->graph->heap, &sweeper->deferred_nodes, handle_of(sweeper->graph, node));
    *deferred_at(sweeper, node) |= work;
}

static bool is_last_exchanged(const Sweeper *sweeper, NodeId value)
{
    return sweeper->exchanged.count && vec_last(&sweeper->exchanged).node == value &&
           handle_is_alive(sweeper->graph, vec_last(&sweeper->exchanged));
}

/* A sweep's first change below a value with many readers schedules those that lie ahead, so a further one can wait. */
static bool marks_users_now(Sweeper *sweeper, NodeId node, NodeId value)
{
    if (graph_use_count(sweeper->graph, value) < WIDE_NODE)
        return true;
    if (is_last_exchanged(sweeper, value))
        return false;
    bool is_first = !(*deferred_at(sweeper, value) & USERS_SCHEDULED);
    *deferred_at(sweeper, value) |= USERS_SCHEDULED;
    if (!is_first)
        defer(sweeper, node, DEFERRED_USERS);
    return is_first;
}

static void mark_users(Sweeper *sweeper, NodeId node)
{
    Graph *graph = sweeper->graph;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        if (!marks_users_now(sweeper, node, value))
            continue;
        graph_each_use (use, graph, value)
            mark(sweeper, graph_user(graph, use));
    }
}

/* Schedules the marked nodes, and their users as far up as a pattern reaches. */
static void schedule_marked(Sweeper *sweeper)
{
    Graph *graph = sweeper->graph;
    IdVec *nodes = &sweeper->marked;
    size_t next = 0;
    for (uint32_t level = 1; level < sweeper->run->depth && next < nodes->count; level++)
        for (size_t end = nodes->count; next < end; next++)
            mark_users(sweeper, nodes->items[next]);
    vec_each (node, nodes) {
        graph->nodes[*node].flags &= (uint8_t)~NODE_MARKED;
        schedule(sweeper, *node, ARRIVES_CHANGED);
    }
    nodes->count = 0;
}

/* Infers again from where a rewrite touched until the types are stable, and adds those nodes to the rewired. A wide
 * node waits, unless it is new or `due`: its old type is still true. */
static void spread_types(Sweeper *sweeper, NodeId due)
{
    Graph *graph = sweeper->graph;
    IdVec *stale = &sweeper->change.retyped;
    bool can_infer = graph->dialect && graph->dialect->infer && !sweeper->run->driver->settings->shapes.skip_inference;
    for (size_t next = 0; can_infer && next < stale->count; next++) {
        NodeId node = stale->items[next];
        if (node != due && graph_arity(graph, node) >= WIDE_NODE && graph_has(graph, node, NODE_ATTACHED) &&
            graph->links[node].serial <= sweeper->followed_serials) {
            defer(sweeper, node, DEFERRED_TYPE);
            continue;
        }
        if (graph_op(graph, node) == OP_RETURN)
            node = graph_region_of(graph, node)->owner;
        if (!graph_has(graph, node, NODE_ATTACHED) ||
            (graph_op(graph, node) != OP_CAPTURE && !graph->dialect->infer(graph, node)))
            continue;
        vec_push(graph->heap, &sweeper->change.rewired, node);
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
            graph_each_use (use, graph, graph_output(graph, node, i)) {
                vec_push(graph->heap, stale, graph_user(graph, use));
                vec_push(graph->heap, &sweeper->change.rewired, graph_user(graph, use));
            }
        }
    }
    stale->count = 0;
    sweeper->followed_serials = graph->serials;
}

/* Whether the rest of this sweep visits every user anyway. */
static bool users_are_ahead(const Sweeper *sweeper)
{
    return sweeper->is_full && !sweeper->by_rule && sweeper->run->walk == WALK_FORWARD &&
           !(sweeper->run->reads & READS_ROOTS);
}

/* No reader is visited before the fresh nodes are done, so the readers of a value that is rewritten many times over
 * are scheduled once. */
static void note_exchanged(Sweeper *sweeper, NodeId value)
{
    if (sweeper->exchanged.count && vec_last(&sweeper->exchanged).node == value)
        sweeper->exchanged.count--;
    vec_push(sweeper->graph->heap, &sweeper->exchanged, handle_of(sweeper->graph, value));
}

void schedule_exchanged(Sweeper *sweeper)
{
    assert(!sweeper->queue.fresh.count);
    while (sweeper->exchanged.count) {
        NodeHandle value = vec_pop(&sweeper->exchanged);
        if (!handle_is_alive(sweeper->graph, value))
            continue;
        sweeper->place = graph_place(sweeper->graph, value.node);
        graph_each_use (use, sweeper->graph, value.node)
            mark(sweeper, graph_user(sweeper->graph, use));
        schedule_marked(sweeper);
    }
}

void schedule_after_change(Sweeper *sweeper)
{
    Graph *graph = sweeper->graph;
    Change *change = &sweeper->change;
    assert(!sweeper->marked.count);
    if (change->exchanged && !users_are_ahead(sweeper))
        note_exchanged(sweeper, change->exchanged);
    change->exchanged = NO_NODE;
    if (graph->dialect)
        spread_types(sweeper, NO_NODE);
    for (size_t i = 0, count = change->built.count; i < count; i++) {
        NodeId node = change->built.items[sweeper->run->walk == WALK_FORWARD ? count - 1 - i : i];
        if (graph_has(graph, node, NODE_ATTACHED) &&
            (sweeper->matches_constants || graph_op(graph, node) != OP_CONST)) {
            schedule(sweeper, node, ARRIVES_FRESH);
            graph_each_nested(graph, node, schedule_nested, sweeper);
        }
    }
    for (size_t i = 0; i < change->rewired.count && !users_are_ahead(sweeper); i++)
        mark(sweeper, change->rewired.items[i]);
    vec_each (value, &sweeper->released) {
        if (graph_has(graph, *value, NODE_ATTACHED) && graph_use_count(graph, *value) == 1)
            mark(sweeper, graph_user(graph, graph->links[*value].first_use));
        else if (graph->is_ir && !graph_use_count(graph, *value)) /* an effect that a rule may now remove */
            mark(sweeper, *value);
    }
    change->rewired.count = 0;
    if (sweeper->released.count)
        matcher_relax_floats(sweeper->run->driver->matcher, &sweeper->released, &change->rewired);
    vec_each (value, &change->rewired)
        mark(sweeper, *value);
    if (sweeper->marked.count)
        schedule_marked(sweeper);
    change->built.count = change->rewired.count = sweeper->released.count = 0;
}

/* Does what has been deferred at a node. */
static void catch_up(Sweeper *sweeper, NodeId node, uint32_t wanted)
{
    Change *change = &sweeper->change;
    uint32_t due = *deferred_at(sweeper, node) & wanted;
    *deferred_at(sweeper, node) &= ~due;
    if (due & DEFERRED_TYPE) {
        vec_push(sweeper->graph->heap, &change->retyped, node);
        spread_types(sweeper, node);
        for (size_t i = 0; i < change->rewired.count; i++)
            if (change->rewired.items[i] != node || sweeper->current == sweeper->worklist_count)
                mark(sweeper, change->rewired.items[i]);
        change->rewired.count = 0;
    }
    if (due & DEFERRED_USERS) {
        for (uint32_t i = 0; i < graph_output_count(sweeper->graph, node); i++)
            *deferred_at(sweeper, graph_output(sweeper->graph, node, i)) &= ~(uint32_t)USERS_SCHEDULED;
        mark(sweeper, node);
    }
    schedule_marked(sweeper);
}

void schedule_before_visit(Sweeper *sweeper, NodeId node)
{
    sweeper->place = graph_place(sweeper->graph, node);
    catch_up(sweeper, node, DEFERRED_TYPE);
}

/* No worklist is running, so all that this schedules waits for the next sweep. */
void schedule_finish_sweep(Sweeper *sweeper)
{
    sweeper->current = sweeper->worklist_count;
    for (size_t i = 0; i < sweeper->deferred_nodes.count; i++) {
        NodeHandle handle = sweeper->deferred_nodes.items[i];
        if (handle_is_alive(sweeper->graph, handle))
            catch_up(sweeper, handle.node, DEFERRED_TYPE | DEFERRED_USERS);
    }
    sweeper->deferred_nodes.count = 0;
    intmap_free(sweeper->graph->heap, &sweeper->deferred);
}
