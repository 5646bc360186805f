/* Trying rules on one node. */
#include "driver/driver.h"
#include "os/clock.h"

static double now(const Driver *driver)
{
    return driver->request->timed ? os_clock() : 0;
}

static void add_time(const Driver *driver, double *seconds, double start)
{
    if (driver->request->timed)
        *seconds += os_clock() - start;
}

static const Rule *rule_of(const PassRun *run, uint32_t member)
{
    return run->pass->members.items[member].rule;
}

static bool is_worth_trying(const PassRun *run, uint32_t member, NodeId value)
{
    const Driver *driver = run->driver;
    const Rule *rule = rule_of(run, member);
    if (driver->idle_at[rule->def.index] == driver->changes + 1 && !driver->is_detailed)
        return false;
    return compiled_may_fire(driver->request->compiled, rule, driver->graph, value) &&
           matcher_applies(driver->matcher, member, value);
}

static void try_newer_versions(Driver *driver, const Rule *rule, NodeId value)
{
    Budget budget = budget_lend(&driver->budget);
    matcher_try_newer_versions(driver->matcher, rule, value);
    budget_take_back(&driver->budget, budget, rule);
}

/* Tries the rules that come after the winner, only to say which would have fired. */
static void report_losers(PassRun *run, NodeId value, Candidates candidates, uint32_t winner)
{
    Driver *driver = run->driver;
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint32_t member = candidates.members[i];
        const Rule *rule = rule_of(run, member);
        bool is_builtin = rule->native && !rule_has(rule, NATIVE_FROM_HOST);
        if (member <= winner || is_builtin || !budget_may_lend(&driver->budget, rule))
            continue;
        Budget budget = budget_lend(&driver->budget);
        if (is_worth_trying(run, member, value)) {
            if (matcher_try(driver->matcher, rule, value) >= OUTCOME_READY)
                driver_emit(run, (Event){EVENT_LOST, .rule = rule, .winner = rule_of(run, winner), .node = value});
            matcher_end(driver->matcher);
        }
        budget_take_back(&driver->budget, budget, rule);
    }
}

/* What `normal()` has tried is not reported, and so neither is trying it again on the nodes that it has built. */
static bool is_reported(const Driver *driver, NodeId value)
{
    return intmap_get(&driver->normal_forms, value) != driver->graph->links[value].serial;
}

static void note_normal_forms(Driver *driver, Change *change)
{
    for (size_t i = 0; driver->is_detailed && i < change->normal.count; i++) {
        NodeId node = change->normal.items[i];
        *intmap_at(driver->graph->heap, &driver->normal_forms, node) = driver->graph->links[node].serial;
    }
    change->normal.count = 0;
}

/* `member` is the rule's place among its rivals, the candidates. */
static bool try_rule(PassRun *run, const Rule *rule, NodeId value, Candidates candidates, uint32_t member,
                     Change *change)
{
    Driver *driver = run->driver;
    RuleCounts *counts = &driver->request->counts[rule->def.index];
    assert(graph_has(driver->graph, graph_producer(driver->graph, value), NODE_ATTACHED));
    double start = now(driver);
    Outcome outcome = matcher_try_in_sweep(driver->matcher, rule, value);
    add_time(driver, &counts->match_seconds, start);
    bool fires = outcome == OUTCOME_READY && driver_may_fire(run, rule, value) && budget_step(&driver->budget, rule);
    if (outcome == OUTCOME_ERROR)
        errors_raise(run, rule, value);
    if (driver->is_detailed && (outcome == OUTCOME_CONDITION || outcome == OUTCOME_REFUSED) &&
        is_reported(driver, value))
        driver_emit(run, (Event){outcome == OUTCOME_CONDITION ? EVENT_CONDITION : EVENT_REFUSED, .rule = rule,
                                 .node = value, .reason = matcher_reason(driver->matcher)});
    if (!fires) {
        bool may_be_too_old = outcome < OUTCOME_READY && matcher_has_read_version(driver->matcher);
        matcher_end(driver->matcher);
        if (may_be_too_old)
            try_newer_versions(driver, rule, value);
        return false;
    }
    if (driver->is_detailed) {
        report_losers(run, value, candidates, member);
        driver_emit(run, (Event){EVENT_FIRED, .rule = rule, .node = value, .count = 1});
    }
    start = now(driver);
    matcher_commit(driver->matcher, change);
    note_normal_forms(driver, change);
    if (driver->is_detailed)
        driver_emit(run, (Event){EVENT_COMMITTED, .rule = rule, .node = value, .change = change});
    matcher_end(driver->matcher);
    add_time(driver, &counts->replace_seconds, start);
    counts->fired++;
    driver->changes++;
    if (driver->settings->check_each)
        errors_check_sanity(driver, "rule", &rule->def);
    return true;
}

/* A node is replaced only once, so rules that never settle must go on at nodes that they have built. Work at the others
 * comes from the size of the graph, and does not count against the budget. */
static bool try_and_charge(PassRun *run, NodeId value, Candidates candidates, uint32_t member, Change *change)
{
    Driver *driver = run->driver;
    bool is_old = driver->graph->links[value].serial <= driver->old_serials;
    uint64_t work = driver->budget.work;
    bool fired = try_rule(run, rule_of(run, member), value, candidates, member, change);
    if (is_old)
        driver->budget.work = work;
    return fired;
}

typedef enum Admission { NOT_ASKED, ADMITTED, EXCLUDED } Admission;

/* The `where` of a step can cost more than all the tries at a node, so it is asked only once a rule may fire. */
static bool is_admitted(Driver *driver, const Rule *rule, NodeId value, Admission *admission)
{
    if (*admission == ADMITTED) /* most tries of a native rule fail, and opening one costs more than asking */
        return !rule->native || driver->wheres.count || matcher_may_fire(driver->matcher, rule, value);
    if (!matcher_may_fire(driver->matcher, rule, value))
        return false;
    if (*admission == NOT_ASKED)
        *admission = scope_admits(driver, value) ? ADMITTED : EXCLUDED;
    return *admission == ADMITTED;
}

bool visit_node(PassRun *run, NodeId value, Candidates candidates, const uint32_t *only, Change *change)
{
    Driver *driver = run->driver;
    Admission admission = driver->wheres.count ? NOT_ASKED : ADMITTED;
    if (admission == NOT_ASKED && driver->is_detailed) /* tries that fail are reported too */
        admission = scope_admits(driver, value) ? ADMITTED : EXCLUDED;
    Candidates tried = only ? (Candidates){only, 1} : candidates;
    for (uint32_t i = 0; i < tried.count && driver->end == RUN_DONE && !driver->budget.spent; i++) {
        uint32_t member = tried.members[i];
        const Rule *rule = rule_of(run, member);
        /* A native rule may note what it sees, and that must not depend on when the `where` was asked. */
        if ((admission != EXCLUDED || rule->native) && is_worth_trying(run, member, value) &&
            is_admitted(driver, rule, value, &admission) && try_and_charge(run, value, candidates, member, change))
            return true;
    }
    return false;
}

bool visit_with_rule(PassRun *run, const Rule *rule, NodeId value, Change *change)
{
    run->driver->idle_at[rule->def.index] = 0;
    return try_rule(run, rule, value, (Candidates){0}, 0, change);
}
