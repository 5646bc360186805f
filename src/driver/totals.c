/* A pass that the matcher runs in one go, and of which it tells only totals. */
#include "driver/driver.h"

static bool needs_steps(const Driver *driver)
{
    const RunRequest *request = driver->request;
    for (const Observer *observer = request->observers; observer; observer = observer->next)
        if (observer->detailed && !observer->takes_sums)
            return true;
    return request->controller || request->timed || driver->settings->check_each || driver->wheres.count;
}

/* As on the worklist, one round does it all, and a second finds that nothing is left. */
static void report(PassRun *run, const uint64_t *fired, const uint64_t *lost)
{
    Driver *driver = run->driver;
    uint64_t changes = driver->changes;
    run->round = 1;
    driver_emit(run, (Event){.kind = EVENT_ROUND});
    for (size_t i = 0; i < run->pass->members.count; i++) {
        const Rule *rule = run->pass->members.items[i].rule;
        if (fired[i])
            driver_emit(run, (Event){EVENT_FIRED, .rule = rule, .count = fired[i]});
        if (lost[i])
            driver_emit(run, (Event){EVENT_LOST, .rule = rule, .count = lost[i]});
        driver->request->counts[rule->def.index].fired += fired[i];
        driver->changes += fired[i];
    }
    if (driver->changes == changes || driver->budget.spent)
        return;
    run->round = 2;
    driver_emit(run, (Event){.kind = EVENT_ROUND});
}

bool totals_run_pass(PassRun *run)
{
    Driver *driver = run->driver;
    size_t members = run->pass->members.count;
    uint64_t *fired = heap_new(driver->graph->heap, uint64_t, 2 * members), *lost = fired + members;
    PassRequest request = {.pass = run->pass,
                           .enabled = run->enabled,
                           .order = run->order,
                           .walk = run->walk,
                           .once = run->once,
                           .needs_steps = needs_steps(driver),
                           .fired = fired,
                           .lost = driver->is_detailed ? lost : NULL};
    bool ran = matcher_run_pass(driver->matcher, &request);
    if (ran)
        report(run, fired, lost);
    heap_free(driver->graph->heap, fired);
    return ran;
}
