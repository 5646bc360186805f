/* A pass in the order `saturate`, as events and steps. Each merge is a step, though only the last one, if any, is
 * followed by a change of the graph. */
#include "driver/driver.h"
#include "graph/uses.h"

typedef struct Watcher {
    PassRun *run;
    uint32_t earlier_rounds; /* of rules of the whole graph */
    bool has_steps;          /* each merge is shown */
} Watcher;

/* The rounds of several e-graphs count as if they ran side by side. */
static void begin_round(void *context, uint32_t round)
{
    Watcher *watcher = context;
    PassRun *run = watcher->run;
    run->round = watcher->earlier_rounds + round;
    if (run->round <= run->last_round)
        return;
    run->last_round = run->round;
    driver_emit(run, (Event){.kind = EVENT_ROUND});
}

static void miss(void *context, const Rule *rule, NodeId mirror, Outcome outcome, const char *reason)
{
    PassRun *run = ((Watcher *)context)->run;
    if (outcome == OUTCOME_ERROR)
        errors_raise(run, rule, mirror);
    else if (run->driver->is_detailed)
        driver_emit(run, (Event){outcome == OUTCOME_CONDITION ? EVENT_CONDITION : EVENT_REFUSED, .rule = rule,
                                 .count = 1, .reason = reason});
}

static bool may_merge(void *context, const Rule *rule, NodeId mirror, uint64_t shape)
{
    PassRun *run = ((Watcher *)context)->run;
    if (!driver_allows(run, (Event){EVENT_FIRED, .rule = rule, .node = mirror, .count = 1, .shape = shape}))
        return false;
    driver_emit(run, (Event){EVENT_FIRED, .rule = rule, .node = mirror, .count = 1});
    driver_emit(
        run, (Event){.kind = EVENT_COMMITTED, .rule = rule, .node = mirror, .change = &(Change){.exchanged = NO_NODE}});
    run->driver->changes++;
    return true;
}

static void grow(void *context, const Rule *rule, const Growth *growth)
{
    const Watcher *watcher = context;
    Driver *driver = watcher->run->driver;
    driver->request->counts[rule->def.index].fired += growth->merges;
    driver->request->counts[rule->def.index].match_seconds += growth->seconds;
    if (!watcher->has_steps && growth->merges) {
        driver_emit(watcher->run, (Event){EVENT_FIRED, .rule = rule, .count = growth->merges});
        driver->changes += growth->merges;
    }
    if (growth->matches || growth->is_held_back)
        driver_emit(watcher->run, (Event){EVENT_GROWTH, .rule = rule, .growth = growth});
}

static void look(void *context, Saturation *saturation)
{
    driver_emit(((Watcher *)context)->run, (Event){EVENT_EXTRACTED, .saturation = saturation});
}

static bool goes_on(void *context)
{
    return driver_goes_on(((Watcher *)context)->run->driver);
}

static int64_t limit_of(int64_t setting, int64_t written)
{
    if (setting != LIMIT_DEFAULT)
        return setting;
    return written ? MAX(written, LIMIT_NONE) : LIMIT_DEFAULT;
}

static SaturationRequest request_for(Watcher *watcher)
{
    const PassRun *run = watcher->run;
    Driver *driver = run->driver;
    const Settings *settings = driver->settings;
    SaturationRequest request = {
        .compiled = driver->request->compiled,
        .graph = driver->graph,
        .matcher = driver->matcher,
        .diags = driver->diags,
        .pass = run->pass,
        .enabled = run->enabled,
        .wheres = &driver->wheres,
        .cost = settings->has_cost ? settings->cost : run->pass->cost,
        .max_nodes = limit_of(settings->max_nodes, run->pass->max_nodes),
        .max_rounds = run->once ? 1 : limit_of(settings->max_rounds, run->pass->max_rounds),
        .max_seconds = settings->max_seconds,
        .keeps_proofs = driver->request->controller,
        .is_timed = driver->request->timed,
        .warned = driver->is_left_out,
        .watch = {watcher, begin_round, miss, watcher->has_steps ? may_merge : NULL, grow, look, goes_on},
    };
    return request;
}

/* Without a merge, the graph has changed only because equal nodes became one. That is no step, so what is known of the
 * graph at this step no longer holds. */
static void note_stepless_change(Driver *driver)
{
    driver->stepless_changes++;
    memset(driver->settled_at, 0, driver->program->passes.count * sizeof *driver->settled_at);
    memset(driver->idle_at, 0, driver->program->rules.count * sizeof *driver->idle_at);
}

void saturate_pass(PassRun *run)
{
    Driver *driver = run->driver;
    Watcher watcher = {run, run->round, driver->request->controller};
    for (const Observer *observer = driver->request->observers; observer; observer = observer->next)
        watcher.has_steps |= observer->detailed && !observer->takes_sums;
    if (!driver->is_left_out)
        driver->is_left_out = arena_new(&driver->graph->arena, bool, driver->program->rules.count);
    graph_track(driver->graph);
    Budget budget = driver->budget;
    driver->budget.max_steps = driver->budget.max_work = UINT64_MAX;
    uint64_t changes = driver->changes;
    SaturationRequest request = request_for(&watcher);
    SaturationResult result = saturate(&request);
    driver->budget = budget;
    run->is_at_limit = result.totals.end != SATURATED;
    if (result.has_failed)
        driver->end = RUN_FAILED;
    if (!result.has_changed)
        driver->idle_steps += driver->changes - changes;
    else if (driver->changes == changes)
        note_stepless_change(driver);
    if (driver->request->saturation)
        saturation_add(driver->request->saturation, &result.totals);
}
