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

/* How often these steps may run the pass, as far as it is 0, 1 or more. */
static size_t count_runs(const Step *steps, const Pass *pass)
{
    size_t count = 0;
    for (const Step *step = steps; step && count < 2; step = step->next) {
        for (const StepSetting *setting = step->settings; setting; setting = setting->next)
            count += 2 * count_runs(setting->stand_in, pass);
        count += step->kind == STEP_PASS && step->pass == pass;
        count += step->kind == STEP_PIPELINE ? count_runs(step->pipeline->steps, pass) : 0;
        count += (step->kind == STEP_REPEAT ? 2 : 1) * count_runs(step->body, pass) + count_runs(step->otherwise, pass);
    }
    return count;
}

static bool may_run_again(const Program *program, const Pass *pass)
{
    size_t count = 0;
    vec_each (root, &program->roots)
        count += count_runs((*root)->steps, pass);
    vec_each (other, &program->passes)
        vec_each (required, &(*other)->required)
            count += *required == pass ? 2 : 0;
    return count > 1;
}

static void start_round(PassRun *run)
{
    run->round++;
    driver_emit(run, (Event){.kind = EVENT_ROUND});
}

static void report_sum(PassRun *run, EventKind kind, uint32_t member, uint64_t count, const char *reason)
{
    if (count)
        driver_emit(run,
                    (Event){kind, .rule = run->pass->members.items[member].rule, .count = count, .reason = reason});
}

/* As on the worklist, one round does it all, and a second finds that nothing is left. */
static void report(PassRun *run, const PassTotals *totals)
{
    Driver *driver = run->driver;
    uint64_t changes = driver->changes;
    start_round(run);
    for (uint32_t i = 0; i < run->pass->members.count; i++) {
        RuleTotals rule = totals->members[i];
        report_sum(run, EVENT_FIRED, i, rule.fired, NULL);
        report_sum(run, EVENT_CONDITION, i, rule.unmet, NULL);
        report_sum(run, EVENT_REFUSED, i, rule.refused, NULL);
        report_sum(run, EVENT_LOST, i, rule.lost, NULL);
        driver->request->counts[run->pass->members.items[i].rule->def.index].fired += rule.fired;
        driver->changes += rule.fired;
    }
    vec_each (reason, &totals->reasons)
        report_sum(run, reason->outcome == OUTCOME_REFUSED ? EVENT_REFUSED : EVENT_CONDITION, reason->member,
                   reason->count, reason->text);
    if (driver->changes != changes && !driver->budget.spent)
        start_round(run);
}

bool totals_run_pass(PassRun *run)
{
    Driver *driver = run->driver;
    Heap *heap = heap_child(driver->graph->heap);
    PassTotals totals = {heap_new(heap, RuleTotals, run->pass->members.count), .arena = {.heap = heap}};
    /* The worklist has counted misses by their nodes, and no sum could tell which of them it has seen. */
    bool *has_swept = &driver->has_swept[run->pass->def.index];
    PassRequest request = {run->order,
                           run->walk,
                           run->once,
                           needs_steps(driver) || (driver->is_detailed && *has_swept),
                           driver->is_detailed,
                           driver->is_detailed && !driver->graph->dialect && may_run_again(driver->program, run->pass)};
    bool has_run = matcher_run_pass(driver->matcher, &request, &totals);
    if (has_run)
        report(run, &totals);
    *has_swept |= !has_run;
    heap_close(heap);
    return has_run;
}
