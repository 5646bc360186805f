/* Sweeps the worklists of a pass, round after round, until no rule fires. */
#include "driver/sweeper.h"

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
    if (sweeper->deferred_nodes.count && graph_arity(graph, node) >= WIDE_NODE)
        schedule_before_visit(sweeper, node);
    NodeHandle handle = handle_of(graph, node);
    for (uint32_t i = 0; handle_is_alive(graph, handle) && i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        Candidates candidates = tree_lookup(sweeper->tree, graph, value);
        if (!candidates.count || (i && !graph_use_count(graph, value)) ||
            (sweeper->by_rule && !is_candidate(candidates, sweeper->current)))
            continue;
        sweeper->place = graph_place(graph, node);
        if (visit_node(sweeper->run, value, candidates, sweeper->by_rule ? &sweeper->current : NULL, &sweeper->change))
            schedule_after_change(sweeper);
    }
}

/* Does what the controller has asked for during the visit of a node, and then visits that again. */
static void take_manual_steps(Sweeper *sweeper, ManualStep *wish, NodeHandle visited)
{
    while (wish->is_wanted && !is_stopped(sweeper)) {
        ManualStep manual_step = *wish;
        *wish = (ManualStep){0};
        sweeper->took_manual_step = true;
        if (!manual_step.rule)
            return;
        if (visit_with_rule(sweeper->run, manual_step.rule, manual_step.value, &sweeper->change))
            schedule_after_change(sweeper);
        if (handle_is_alive(sweeper->graph, visited))
            visit(sweeper, visited.node);
    }
}

/* The first worklist from `worklist` on that has pending nodes, or `worklist_count`. */
static uint32_t next_busy(const Sweeper *sweeper, uint32_t worklist)
{
    for (; worklist < sweeper->worklist_count; worklist = (worklist / 64 + 1) * 64)
        if (sweeper->busy[worklist / 64] >> worklist % 64)
            return worklist + lowest_bit(sweeper->busy[worklist / 64] >> worklist % 64);
    return sweeper->worklist_count;
}

static void look_for_cycle(Sweeper *sweeper)
{
    SweepState state = {&sweeper->queue,  sweeper->pending, sweeper->worklist_count,
                        sweeper->current, sweeper->is_full, &sweeper->deferred};
    recurrence_look(&sweeper->recurrence, sweeper->run, &state);
}

static void sweep_round(Sweeper *sweeper)
{
    PassRun *run = sweeper->run;
    ManualStep *manual_step = run->driver->request->manual_step;
    for (uint32_t worklist = next_busy(sweeper, 0); worklist < sweeper->worklist_count && !is_stopped(sweeper);
         worklist = next_busy(sweeper, worklist + 1)) {
        uint64_t changes = run->driver->changes;
        sweeper->current = worklist;
        sweeper->busy[worklist / 64] &= ~(UINT64_C(1) << worklist % 64);
        matcher_start_sweep(run->driver->matcher);
        queue_start(&sweeper->queue, &sweeper->pending[worklist]);
        for (NodeId node; !is_stopped(sweeper) && (node = queue_take(&sweeper->queue)) != NO_NODE;) {
            NodeHandle handle = handle_of(sweeper->graph, node);
            visit(sweeper, node);
            if (UNLIKELY(manual_step))
                take_manual_steps(sweeper, manual_step, handle);
            if (UNLIKELY(sweeper->exchanged.count) && !queue_has_fresh(&sweeper->queue))
                schedule_exchanged(sweeper);
            if (UNLIKELY(run->driver->changes >= sweeper->recurrence.due))
                look_for_cycle(sweeper);
        }
        if (sweeper->deferred.count)
            schedule_finish_sweep(sweeper);
        if (sweeper->by_rule && run->driver->is_detailed && run->driver->changes != changes)
            driver_emit(run, (Event){EVENT_SWEEP_END, .rule = run->pass->members.items[worklist].rule});
    }
}

/* Whether a rewrite can enable a rule further away than the worklist follows. Going forward node by node, all that
 * lies below a node is final before the node is visited, so only what looks sideways or up counts. */
static bool needs_confirming(const Sweeper *sweeper)
{
    const PassRun *run = sweeper->run;
    bool is_innermost = !sweeper->by_rule && run->walk == WALK_FORWARD && sweeper->graph->regions.count == 1;
    if (sweeper->graph->is_ir)
        return !run->alternates;
    return run->reads & (is_innermost ? READS_USES : READS_USES | READS_DEEP | READS_TYPES);
}

static bool needs_visits(const PassRun *run)
{
    for (size_t i = 0; i < run->pass->members.count; i++)
        if (run->enabled[i] && matcher_tries_nodes(run->driver->matcher, run->pass->members.items[i].rule))
            return true;
    return run->driver->request->controller; /* which may ask for a manual step */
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
        if (sweeper->took_manual_step || (confirms && next_busy(sweeper, 0) == sweeper->worklist_count))
            schedule_everything(sweeper);
        sweeper->took_manual_step = false;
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
    sweeper.worklist_count = sweeper.by_rule ? (uint32_t)run->pass->members.count : 1;
    sweeper.pending = heap_new(heap, HandleVec, sweeper.worklist_count);
    sweeper.busy = heap_new(heap, uint64_t, sweeper.worklist_count / 64 + 1);
    assert(!graph->released);
    graph->released = run->reads & READS_USES ? &sweeper.released : NULL;
    sweep_to_fixed_point(&sweeper);
    assert(!sweeper.marked.count && !sweeper.deferred_nodes.count);
    graph->released = NULL;
    for (uint32_t worklist = 0; worklist < sweeper.worklist_count; worklist++)
        vec_free(heap, &sweeper.pending[worklist]);
    heap_free(heap, sweeper.pending);
    heap_free(heap, sweeper.busy);
    queue_free(&sweeper.queue);
    change_free(heap, &sweeper.change);
    intmap_free(heap, &run->driver->normal_forms);
    vec_free(heap, &sweeper.released);
    vec_free(heap, &sweeper.marked);
    vec_free(heap, &sweeper.deferred_nodes);
    vec_free(heap, &sweeper.exchanged);
}
