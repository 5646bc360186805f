/* One pass: whether it runs, and with which rules. */
#include "driver/driver.h"
#include "graph/uses.h"

bool member_is_marked(const bool *marks, const Member *member)
{
    for (const Via *via = member->via; via; via = via->next)
        if (marks[via->pass->def.id])
            return true;
    return marks[member->rule->def.id];
}

static void note_where(PassRun *run, const Pass *pass)
{
    if (pass->where)
        run->reads |= run->driver->request->compiled->conditions[pass->where - 1].reads | READS_DEEP;
    run->has_where |= pass->where;
}

/* Says how many members are enabled, and whether `--only` left any out. */
static size_t enable_members(PassRun *run, bool *enabled, bool is_required, bool *is_partial)
{
    const Settings *settings = run->driver->settings;
    bool is_whole = is_required || !settings->has_chosen || settings->chosen[run->pass->def.id];
    size_t count = 0;
    for (size_t i = 0; i < run->pass->members.count; i++) {
        const Member *member = &run->pass->members.items[i];
        bool is_chosen = is_whole || member_is_marked(settings->chosen, member);
        *is_partial |= !is_chosen;
        enabled[i] = is_chosen && !member_is_marked(run->driver->disabled, member);
        if (!enabled[i])
            continue;
        const Routine *routine = &run->driver->request->compiled->rules[member->rule->def.index];
        run->reads |= routine->reads;
        run->depth = MAX(run->depth, routine->depth);
        for (const Via *via = member->via; via; via = via->next)
            note_where(run, via->pass);
        count++;
    }
    note_where(run, run->pass);
    vec_each (where, &run->driver->wheres)
        run->reads |= run->driver->request->compiled->conditions[*where].reads | READS_DEEP;
    return count;
}

typedef struct WholeRun {
    Driver *driver;
    uint32_t member;
    const bool *is_unsettled; /* or NULL */
} WholeRun;

static bool admits_node(void *context, NodeId node)
{
    const WholeRun *run = context;
    if (run->is_unsettled && !run->is_unsettled[run->driver->graph->infos[node].region])
        return false;
    return scope_admits(run->driver, node) && matcher_applies(run->driver->matcher, run->member, node);
}

static void run_whole_graph_rules(PassRun *run)
{
    Driver *driver = run->driver;
    for (size_t i = 0; i < run->pass->members.count && driver->end == RUN_DONE; i++) {
        const Rule *rule = run->pass->members.items[i].rule;
        if (!run->enabled[i] || !rule_is_whole(rule))
            continue;
        graph_track(driver->graph);
        if (!driver_may_fire(run, rule, NO_NODE))
            continue;
        size_t errors = driver->diags->errors;
        bool *is_unsettled = rule_has(rule, NATIVE_FROM_HOST) ? NULL : schedule_unsettled_regions(run);
        WholeRun whole = {driver, (uint32_t)i, is_unsettled};
        uint64_t count = matcher_run_whole(driver->matcher, rule, (NodeFilter){admits_node, &whole});
        heap_free(driver->graph->heap, is_unsettled);
        run->alternates = driver->graph->is_ir && !run->once;
        if (driver->diags->errors > errors)
            driver->end = RUN_FAILED;
        if (!count)
            continue;
        driver->request->counts[rule->def.index].fired += count;
        if (driver->is_detailed && !run->round++)
            driver_emit(run, (Event){.kind = EVENT_ROUND});
        driver_emit(run, (Event){EVENT_FIRED, .rule = rule, .count = count});
        driver_emit(run, (Event){EVENT_COMMITTED, .rule = rule});
        driver->changes++;
    }
}

/* At a fixed point, a rule that depends on nothing but the graph fires nowhere, so a later pass that has it too need
 * not try it until something changes. What `normal()` gives, and what `supported` refuses, also depend on the other
 * rules of the pass. */
static void note_idle_rules(const PassRun *run)
{
    Driver *driver = run->driver;
    if (run->has_where || run->once || run->order == ORDER_SATURATE || run->reads & READS_NORMAL ||
        driver->options[OPTION_SUPPORTED].kind != VAL_NONE)
        return;
    for (size_t i = 0; i < run->pass->members.count; i++) {
        const Rule *rule = run->pass->members.items[i].rule;
        if (run->enabled[i] && !rule->native)
            driver->idle_at[rule->def.index] = driver->changes + 1;
    }
}

static PassEnd end_of(const PassRun *run)
{
    switch (run->driver->end) {
    case RUN_FAILED: return PASS_FAILED;
    case RUN_UNSETTLED: return PASS_UNSETTLED;
    case RUN_STOPPED: return PASS_STOPPED;
    default: break;
    }
    if (run->once)
        return PASS_RAN_ONCE;
    return run->is_at_limit ? PASS_AT_LIMIT : PASS_SETTLED;
}

/* In compiler IR, a branch that is folded lets blocks merge, and that lets more rules fire. */
static void sweep_in_turns(PassRun *run)
{
    Driver *driver = run->driver;
    while (driver->end == RUN_DONE) {
        uint64_t changes = driver->changes;
        sweep_pass(run);
        if (!run->alternates || driver->changes == changes || driver->budget.spent)
            return;
        run_whole_graph_rules(run);
    }
}

static void rewrite(PassRun *run)
{
    Driver *driver = run->driver;
    assert(driver->end == RUN_DONE);
    uint64_t changes = driver->changes, progress = driver_progress(driver);
    driver_emit(run, (Event){.kind = EVENT_PASS_BEGIN});
    matcher_set_pass(driver->matcher, run->pass, run->enabled);
    run_whole_graph_rules(run);
    if (driver->end == RUN_DONE && run->order == ORDER_SATURATE) {
        saturate_pass(run);
    } else if (driver->end == RUN_DONE && !totals_run_pass(run)) {
        graph_track(driver->graph);
        if (!driver->is_repeating)
            driver->old_serials = driver->graph->serials;
        sweep_in_turns(run);
    }
    matcher_set_pass(driver->matcher, NULL, NULL);
    errors_report(driver);
    if (driver->changes != changes && run->reads & READS_NORMAL)
        matcher_arrange_built_nodes(driver->matcher);
    if (driver_goes_on(driver) && driver->budget.spent)
        unsettled_budget(driver, run->pass);
    if (driver_progress(driver) != progress && driver->end == RUN_DONE)
        errors_check_sanity(driver, "pass", &run->pass->def);
    note_idle_rules(run);
    driver_emit(run, (Event){EVENT_PASS_END, .end = end_of(run)});
}

/* The disabled pass that keeps this one from running, or NULL. `seen` spares passes that many others require. */
static const Pass *find_disabled(const Driver *driver, const Pass *pass, bool *seen)
{
    if (driver->disabled[pass->def.id])
        return pass;
    seen[pass->def.index] = true;
    const Pass *disabled = NULL;
    vec_each (required, &pass->required)
        if (!disabled && !seen[(*required)->def.index])
            disabled = find_disabled(driver, *required, seen);
    return disabled;
}

static bool is_blocked(Driver *driver, const Pass *pass)
{
    bool *seen = heap_new(driver->graph->heap, bool, driver->program->passes.count);
    const Pass *disabled = find_disabled(driver, pass, seen);
    heap_free(driver->graph->heap, seen);
    if (disabled && disabled != pass)
        diag_warning(driver->diags, pass->def.decl ? pass->def.decl->span : (Span){0},
                     "the pass `%s` is skipped: it requires `%s`, which is disabled", pass->def.name.data,
                     disabled->def.name.data);
    return disabled;
}

static void note_reached(const PassRun *run)
{
    bool *reached = run->driver->reached;
    reached[run->pass->def.id] = true;
    vec_each (member, &run->pass->members) {
        reached[member->rule->def.id] = true;
        for (const Via *via = member->via; via; via = via->next)
            reached[via->pass->def.id] = true;
    }
}

/* Saturation has nothing to search in a pass of native rules, and would undo what a setting such as `opset` asks for.
 */
static Order order_of(const Driver *driver, const Pass *pass)
{
    int order = driver->settings->order;
    if (order != ORDER_SATURATE)
        return order == SETTING_AS_WRITTEN ? pass->order : (Order)order;
    vec_each (member, &pass->members)
        if (!member->rule->native && !driver->is_required)
            return ORDER_SATURATE;
    return pass->order;
}

void pass_run(Driver *driver, const Pass *pass, bool is_required)
{
    const Settings *settings = driver->settings;
    bool *enabled = heap_new(driver->graph->heap, bool, pass->members.count), is_partial = false;
    PassRun run = {driver,
                   pass,
                   enabled,
                   order_of(driver, pass),
                   settings->walk == SETTING_AS_WRITTEN ? pass->walk : (Walk)settings->walk,
                   .once = pass->once || settings->once};
    Moment *settled_at = &driver->settled_at[pass->def.index];
    bool is_wanted = enable_members(&run, enabled, is_required, &is_partial) || !is_partial;
    bool is_current = settled_at->changes == driver->changes + 1 && settled_at->scope_number == driver->scope_number &&
                      (is_required || !run.once);
    if (is_wanted && !is_current && !is_blocked(driver, pass)) {
        vec_each (required, &pass->required)
            if (driver->end == RUN_DONE)
                pass_run(driver, *required, true);
        if (driver->end == RUN_DONE)
            rewrite(&run);
        *settled_at = (Moment){is_partial ? 0 : driver->changes + 1, driver->scope_number};
        note_reached(&run);
    }
    heap_free(driver->graph->heap, enabled);
}
