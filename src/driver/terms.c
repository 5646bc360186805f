/* Handing a pass to the term machine, which makes the same rewrites but can tell only their sums. */
#include "driver/driver.h"
#include "exec/term/term.h"

static bool can_do_without_steps(const Driver *driver)
{
    const RunRequest *request = driver->request;
    for (const Observer *observer = request->observers; observer; observer = observer->next)
        if (observer->detailed && !observer->takes_sums)
            return false;
    return !request->controller && !request->timed && !driver->settings->check_each;
}

static bool is_innermost_everywhere(const PassRun *run)
{
    return run->order == ORDER_NODE_FIRST && run->walk == WALK_FORWARD && !run->once && !run->driver->wheres.count &&
           run->driver->options[OPTION_SUPPORTED].kind == VAL_NONE;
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

bool terms_run_pass(PassRun *run)
{
    Driver *driver = run->driver;
    if (!is_innermost_everywhere(run) || !can_do_without_steps(driver))
        return false;
    size_t members = run->pass->members.count;
    uint64_t *fired = heap_new(driver->graph->heap, uint64_t, 2 * members), *lost = fired + members;
    bool ran = term_run(driver->request->compiled, run->pass, run->enabled, driver->graph, &driver->budget, fired,
                        driver->is_detailed ? lost : NULL);
    if (ran)
        report(run, fired, lost);
    heap_free(driver->graph->heap, fired);
    return ran;
}
