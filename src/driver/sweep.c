/* A pass on the worklist. A *lane* is what sweeps the graph in one go: all the rules in node-first order, and each
 * rule by itself in rule-first order. A lane visits only the nodes that are pending for it: at first all, and then
 * those near a change. What a change would cost at a wide node, or at a value with many readers, is *put off* where it
 * may come up again and again, and done once before the sweep ends. */
#include "driver/driver.h"
#include "driver/queue.h"
#include "driver/recurrence.h"

enum { HAS_CLIMBED = 1, OWES_CLIMB = 2, OWES_TYPE = 4 };

typedef struct Sweeper {
    PassRun *run;
    Graph *graph;
    const Tree *tree;
    bool by_rule;
    bool matches_constants; /* some rule may */
    TicketVec *pending;     /* for each lane */
    uint64_t *busy;         /* a bit for each lane that has pending nodes */
    uint32_t lane_count, lane;
    Queue queue;
    bool is_full;              /* this round visits every node */
    bool took_detour;          /* in this round */
    GraphPlace place;          /* of the node that is being visited */
    uint32_t old_serials;      /* nodes above this were built by the pass */
    uint32_t followed_serials; /* and above this, by the change that is being followed */
    Change change;
    IdVec released, climb;
    TicketVec put_off;
    TicketVec crowds; /* new values whose many readers are yet to be climbed */
    IntMap debts;     /* from a node's serial to what this sweep has done or put off there */
    Recurrence recurrence;
} Sweeper;

static void postpone(Sweeper *sweeper, uint32_t lane, NodeId node)
{
    assert(lane < sweeper->lane_count);
    vec_push(sweeper->graph->heap, &sweeper->pending[lane], queue_ticket(sweeper->graph, node));
    sweeper->busy[lane / 64] |= UINT64_C(1) << lane % 64;
}

typedef enum Arrival { ARRIVES_AT_START, ARRIVES_FRESH, ARRIVES_CHANGED } Arrival;

static void schedule_in(Sweeper *sweeper, uint32_t lane, NodeId node, Arrival arrival)
{
    Queue *queue = &sweeper->queue;
    bool is_running = arrival != ARRIVES_AT_START && lane == sweeper->lane;
    if (is_running && queue_holds(queue, node))
        return;
    if (is_running && arrival == ARRIVES_FRESH)
        queue_add_fresh(queue, node);
    else if (is_running && queue_precedes(queue, sweeper->place, graph_place(sweeper->graph, node)))
        queue_add(queue, node);
    else
        postpone(sweeper, lane, node);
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

static void schedule_everything(Sweeper *sweeper)
{
    Graph *graph = sweeper->graph;
    matcher_analyse_floats(sweeper->run->driver->matcher);
    for (RegionId region = 0; region < graph->regions.count; region++)
        if (!graph_region(graph, graph_outermost(graph, region))->foreign)
            graph_each_node (node, graph, region)
                schedule(sweeper, node, ARRIVES_AT_START);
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

static void add_to_climb(Sweeper *sweeper, NodeId node)
{
    Graph *graph = sweeper->graph;
    if (!graph_has(graph, node, NODE_ATTACHED) || graph_has(graph, node, NODE_MARKED))
        return;
    if (graph_op(graph, node) == OP_CAPTURE) {
        graph_each_use (use, graph, node)
            add_to_climb(sweeper, graph_user(graph, use));
    } else if (graph_op(graph, node) >= OP_FIRST) {
        graph->nodes[node].flags |= NODE_MARKED;
        vec_push(graph->heap, &sweeper->climb, node);
    }
}

static uint32_t *debts_of(Sweeper *sweeper, NodeId node)
{
    return intmap_at(sweeper->graph->heap, &sweeper->debts, sweeper->graph->links[node].serial);
}

static void put_off(Sweeper *sweeper, NodeId node, uint32_t debt)
{
    if (!(*debts_of(sweeper, node) & debt))
        vec_push(sweeper->graph->heap, &sweeper->put_off, queue_ticket(sweeper->graph, node));
    *debts_of(sweeper, node) |= debt;
}

static bool is_last_crowd(const Sweeper *sweeper, NodeId value)
{
    return sweeper->crowds.count && vec_last(&sweeper->crowds).node == value &&
           queue_is_valid(&sweeper->queue, vec_last(&sweeper->crowds));
}

/* The first climb of a sweep through a crowd has scheduled the readers that lie ahead, so a further one can wait. */
static bool climbs_now(Sweeper *sweeper, NodeId node, NodeId value)
{
    if (graph_use_count(sweeper->graph, value) < WIDE_NODE)
        return true;
    if (is_last_crowd(sweeper, value))
        return false;
    bool is_first = !(*debts_of(sweeper, value) & HAS_CLIMBED);
    *debts_of(sweeper, value) |= HAS_CLIMBED;
    if (!is_first)
        put_off(sweeper, node, OWES_CLIMB);
    return is_first;
}

static void add_users_to_climb(Sweeper *sweeper, NodeId node)
{
    Graph *graph = sweeper->graph;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        if (!climbs_now(sweeper, node, value))
            continue;
        graph_each_use (use, graph, value)
            add_to_climb(sweeper, graph_user(graph, use));
    }
}

/* Schedules the nodes that have been added to the climb, and their users as far up as a pattern reaches. */
static void climb(Sweeper *sweeper)
{
    Graph *graph = sweeper->graph;
    IdVec *nodes = &sweeper->climb;
    size_t next = 0;
    for (uint32_t level = 1; level < sweeper->run->depth && next < nodes->count; level++)
        for (size_t end = nodes->count; next < end; next++)
            add_users_to_climb(sweeper, nodes->items[next]);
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
            put_off(sweeper, node, OWES_TYPE);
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

/* No reader is visited before the fresh nodes are done, so a value that is rewritten many times over is climbed once.
 */
static void note_crowd(Sweeper *sweeper, NodeId value)
{
    if (sweeper->crowds.count && vec_last(&sweeper->crowds).node == value)
        sweeper->crowds.count--;
    vec_push(sweeper->graph->heap, &sweeper->crowds, queue_ticket(sweeper->graph, value));
}

static void climb_crowds(Sweeper *sweeper)
{
    while (sweeper->crowds.count) {
        Ticket crowd = vec_pop(&sweeper->crowds);
        if (!queue_is_valid(&sweeper->queue, crowd))
            continue;
        sweeper->place = graph_place(sweeper->graph, crowd.node);
        graph_each_use (use, sweeper->graph, crowd.node)
            add_to_climb(sweeper, graph_user(sweeper->graph, use));
        climb(sweeper);
    }
}

static void follow_change(Sweeper *sweeper)
{
    Graph *graph = sweeper->graph;
    Change *change = &sweeper->change;
    if (change->crowd && !users_are_ahead(sweeper))
        note_crowd(sweeper, change->crowd);
    change->crowd = NO_NODE;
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
        add_to_climb(sweeper, change->rewired.items[i]);
    vec_each (value, &sweeper->released)
        if (graph_has(graph, *value, NODE_ATTACHED) && graph_use_count(graph, *value) == 1)
            add_to_climb(sweeper, graph_user(graph, graph->links[*value].first_use));
    change->rewired.count = 0;
    if (sweeper->released.count)
        matcher_relax_floats(sweeper->run->driver->matcher, &sweeper->released, &change->rewired);
    vec_each (value, &change->rewired)
        add_to_climb(sweeper, *value);
    if (sweeper->climb.count)
        climb(sweeper);
    change->built.count = change->rewired.count = sweeper->released.count = 0;
}

/* Does what has been put off at a node. */
static void catch_up(Sweeper *sweeper, NodeId node, uint32_t wanted)
{
    Change *change = &sweeper->change;
    uint32_t owed = *debts_of(sweeper, node) & wanted;
    *debts_of(sweeper, node) &= ~owed;
    if (owed & OWES_TYPE) {
        vec_push(sweeper->graph->heap, &change->retyped, node);
        spread_types(sweeper, node);
        for (size_t i = 0; i < change->rewired.count; i++)
            if (change->rewired.items[i] != node || sweeper->lane == sweeper->lane_count)
                add_to_climb(sweeper, change->rewired.items[i]);
        change->rewired.count = 0;
    }
    if (owed & OWES_CLIMB) {
        for (uint32_t i = 0; i < graph_output_count(sweeper->graph, node); i++)
            *debts_of(sweeper, graph_output(sweeper->graph, node, i)) &= ~(uint32_t)HAS_CLIMBED;
        add_to_climb(sweeper, node);
    }
    climb(sweeper);
}

/* No lane is running, so all that this schedules waits for the next sweep. */
static void finish_sweep(Sweeper *sweeper)
{
    sweeper->lane = sweeper->lane_count;
    for (size_t i = 0; i < sweeper->put_off.count; i++) {
        Ticket ticket = sweeper->put_off.items[i];
        if (sweeper->graph->links[ticket.node].serial == ticket.serial)
            catch_up(sweeper, ticket.node, OWES_TYPE | OWES_CLIMB);
    }
    sweeper->put_off.count = 0;
    intmap_free(sweeper->graph->heap, &sweeper->debts);
}

static bool is_stopped(const Sweeper *sweeper)
{
    return sweeper->run->driver->end != RUN_DONE || sweeper->run->driver->budget.spent;
}

static bool is_candidate(Candidates candidates, uint32_t member)
{
    for (uint32_t i = 0; i < candidates.count; i++)
        if (candidates.members[i] == member)
            return true;
    return false;
}

/* A node that nothing reads is not rewritten, unless it is an effect. */
static void visit(Sweeper *sweeper, NodeId node)
{
    Graph *graph = sweeper->graph;
    if (!graph_is_used(graph, node) && !graph_is_effect(graph, node))
        return;
    if (sweeper->put_off.count && graph_arity(graph, node) >= WIDE_NODE) {
        sweeper->place = graph_place(graph, node);
        catch_up(sweeper, node, OWES_TYPE);
    }
    Ticket ticket = queue_ticket(graph, node);
    for (uint32_t i = 0; graph->links[node].serial == ticket.serial && i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        Candidates candidates = tree_lookup(sweeper->tree, graph, value);
        if (!candidates.count || (i && !graph_use_count(graph, value)) ||
            (sweeper->by_rule && !is_candidate(candidates, sweeper->lane)))
            continue;
        sweeper->place = graph_place(graph, node);
        if (visit_node(sweeper->run, value, candidates, sweeper->by_rule ? &sweeper->lane : NULL, &sweeper->change))
            follow_change(sweeper);
    }
}

/* Does what the controller has asked for during the visit of a node, and then visits that again. */
static void take_detours(Sweeper *sweeper, Detour *wish, Ticket visited)
{
    while (wish->is_wanted && !is_stopped(sweeper)) {
        Detour detour = *wish;
        *wish = (Detour){0};
        sweeper->took_detour = true;
        if (!detour.rule)
            return;
        if (visit_with_rule(sweeper->run, detour.rule, detour.value, &sweeper->change))
            follow_change(sweeper);
        if (sweeper->graph->links[visited.node].serial == visited.serial)
            visit(sweeper, visited.node);
    }
}

/* The first lane from `lane` on that has pending nodes, or `lane_count`. */
static uint32_t next_busy(const Sweeper *sweeper, uint32_t lane)
{
    for (; lane < sweeper->lane_count; lane = (lane / 64 + 1) * 64)
        if (sweeper->busy[lane / 64] >> lane % 64)
            return lane + lowest_bit(sweeper->busy[lane / 64] >> lane % 64);
    return sweeper->lane_count;
}

static void look_for_cycle(Sweeper *sweeper)
{
    Worklist worklist = {&sweeper->queue, sweeper->pending, sweeper->lane_count,
                         sweeper->lane,   sweeper->is_full, &sweeper->debts};
    recurrence_look(&sweeper->recurrence, sweeper->run, &worklist);
}

static void sweep_round(Sweeper *sweeper)
{
    PassRun *run = sweeper->run;
    Detour *detour = run->driver->request->detour;
    for (uint32_t lane = next_busy(sweeper, 0); lane < sweeper->lane_count && !is_stopped(sweeper);
         lane = next_busy(sweeper, lane + 1)) {
        uint64_t changes = run->driver->changes;
        sweeper->lane = lane;
        sweeper->busy[lane / 64] &= ~(UINT64_C(1) << lane % 64);
        matcher_start_sweep(run->driver->matcher);
        queue_start(&sweeper->queue, &sweeper->pending[lane]);
        for (NodeId node; !is_stopped(sweeper) && (node = queue_take(&sweeper->queue)) != NO_NODE;) {
            Ticket ticket = queue_ticket(sweeper->graph, node);
            visit(sweeper, node);
            if (UNLIKELY(detour))
                take_detours(sweeper, detour, ticket);
            if (UNLIKELY(sweeper->crowds.count) && !queue_has_fresh(&sweeper->queue))
                climb_crowds(sweeper);
            if (UNLIKELY(run->driver->changes >= sweeper->recurrence.due))
                look_for_cycle(sweeper);
        }
        if (sweeper->debts.count)
            finish_sweep(sweeper);
        if (sweeper->by_rule && run->driver->is_detailed && run->driver->changes != changes)
            driver_emit(run, (Event){EVENT_SWEEP_END, .rule = run->pass->members.items[lane].rule});
    }
}

/* Whether a rewrite can enable a rule further away than the worklist follows. Going forward node by node, all that
 * lies below a node is final before the node is visited, so only what looks sideways or up counts. */
static bool needs_confirming(const Sweeper *sweeper)
{
    const PassRun *run = sweeper->run;
    bool is_innermost = !sweeper->by_rule && run->walk == WALK_FORWARD && sweeper->graph->regions.count == 1;
    return run->reads & (is_innermost ? READS_USES : READS_USES | READS_DEEP | READS_TYPES);
}

static bool needs_visits(const PassRun *run)
{
    for (size_t i = 0; i < run->pass->members.count; i++)
        if (run->enabled[i] && matcher_tries_nodes(run->driver->matcher, run->pass->members.items[i].rule))
            return true;
    return run->driver->request->controller; /* which may ask for a detour */
}

static void sweep_to_fixed_point(Sweeper *sweeper)
{
    Driver *driver = sweeper->run->driver;
    if (needs_visits(sweeper->run))
        schedule_everything(sweeper);
    sweeper->is_full = true;
    /* A round that fired nothing goes on as the confirming sweep. */
    for (bool confirms = needs_confirming(sweeper), fired = true; !is_stopped(sweeper);) {
        uint64_t changes = driver->changes;
        sweeper->run->round += fired;
        if (fired && driver->is_detailed)
            driver_emit(sweeper->run, (Event){.kind = EVENT_ROUND});
        sweep_round(sweeper);
        fired = driver->changes != changes;
        if (sweeper->run->once || (!fired && (sweeper->is_full || !confirms)))
            return;
        sweeper->is_full = false;
        if (sweeper->took_detour || (confirms && next_busy(sweeper, 0) == sweeper->lane_count))
            schedule_everything(sweeper);
        sweeper->took_detour = false;
    }
}

static bool matches_constants(const Tree *tree)
{
    const TreeNode *root = tree->nodes.items;
    for (uint32_t i = 0; !root->is_leaf && i < root->count; i++)
        if (tree->cases.items[root->first + i].key == OP_CONST)
            return true;
    return root->is_leaf || !tree->nodes.items[root->otherwise].is_leaf || tree->nodes.items[root->otherwise].count;
}

void sweep_pass(PassRun *run)
{
    Graph *graph = run->driver->graph;
    Heap *heap = graph->heap;
    Sweeper sweeper = {run,
                       graph,
                       &run->driver->request->compiled->trees[run->pass->def.index],
                       run->order == ORDER_RULE_FIRST,
                       .queue = {graph, run->walk == WALK_BACKWARD},
                       .old_serials = graph->serials,
                       .followed_serials = graph->serials,
                       .recurrence = recurrence_start(run->driver)};
    sweeper.matches_constants = matches_constants(sweeper.tree);
    sweeper.lane_count = sweeper.by_rule ? (uint32_t)run->pass->members.count : 1;
    sweeper.pending = heap_new(heap, TicketVec, sweeper.lane_count);
    sweeper.busy = heap_new(heap, uint64_t, sweeper.lane_count / 64 + 1);
    assert(!graph->released);
    graph->released = run->reads & READS_USES ? &sweeper.released : NULL;
    sweep_to_fixed_point(&sweeper);
    assert(!sweeper.climb.count && !sweeper.put_off.count);
    graph->released = NULL;
    for (uint32_t lane = 0; lane < sweeper.lane_count; lane++)
        vec_free(heap, &sweeper.pending[lane]);
    heap_free(heap, sweeper.pending);
    heap_free(heap, sweeper.busy);
    queue_free(&sweeper.queue);
    change_free(heap, &sweeper.change);
    intmap_free(heap, &run->driver->normal_forms);
    vec_free(heap, &sweeper.released);
    vec_free(heap, &sweeper.climb);
    vec_free(heap, &sweeper.put_off);
    vec_free(heap, &sweeper.crowds);
}
