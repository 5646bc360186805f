/* A run: its state, and the steps of its pipelines. */
#include "driver/driver.h"
#include "graph/uses.h"

enum {
    MAX_ITERATIONS = 100,
    BASE_STEPS = 1000000,
    STEPS_PER_NODE = 10,
    WORK_PER_STEP = 64,
    WORK_PER_CONSTANT_BYTE = 2
};

static void run_steps(Driver *driver, const Step *steps);

static void run_repeat(Driver *driver, const Step *repeat)
{
    bool was_repeating = driver->is_repeating;
    for (unsigned iteration = 1; driver->end == RUN_DONE; iteration++) {
        uint64_t changes = driver_progress(driver), steps = driver->budget.steps;
        driver->is_repeating = was_repeating || iteration > 1;
        run_steps(driver, repeat->body);
        if (driver_progress(driver) == changes)
            break;
        if (iteration == MAX_ITERATIONS && driver->settings->max_rewrites != LIMIT_NONE && driver->end == RUN_DONE)
            unsettled_repeat(driver, repeat, iteration, steps);
    }
    driver->is_repeating = was_repeating;
}

/* A step that names a pass or a pipeline. */
static void run_named(Driver *driver, const Step *step)
{
    const Def *def = step->kind == STEP_PASS ? &step->pass->def : &step->pipeline->def;
    const Scope *scope = driver->scope;
    if (driver->disabled[def->id])
        return;
    const Step *stand_in = scope_stand_in(&driver->scope, def);
    if (stand_in)
        run_steps(driver, stand_in);
    else if (step->kind == STEP_PASS)
        pass_run(driver, step->pass, driver->is_required);
    else
        run_steps(driver, step->pipeline->steps);
    driver->scope = scope;
}

static void run_steps(Driver *driver, const Step *steps)
{
    for (const Step *step = steps; step && driver_goes_on(driver); step = step->next) {
        switch (step->kind) {
        case STEP_PASS:
        case STEP_PIPELINE:
            if (step->settings)
                scope_run(driver, step, run_named);
            else
                run_named(driver, step);
            break;
        case STEP_REPEAT: run_repeat(driver, step); break;
        case STEP_BRANCH:
            if (driver->request->compiled->conditions[step->condition].reads & READS_USES)
                graph_track(driver->graph);
            run_steps(driver, matcher_holds(driver->matcher, step->condition, NO_NODE) ? step->body : step->otherwise);
            break;
        }
    }
}

/* Whether `--only` names the pass, or one of its own rules, and nothing has run that yet. */
static bool is_owed(const Driver *driver, const Pass *pass)
{
    const bool *chosen = driver->settings->chosen;
    vec_each (member, &pass->members)
        if (!member->via && chosen[member->rule->def.id] && !driver->reached[member->rule->def.id])
            return true;
    bool is_wrapper =
        !pass->def.decl && pass->members.count == 1 && driver->reached[pass->members.items[0].rule->def.id];
    return chosen[pass->def.id] && !driver->reached[pass->def.id] && !is_wrapper;
}

static void run_required(Driver *driver, const Step *steps)
{
    driver->is_required = true;
    run_steps(driver, steps);
    driver->is_required = false;
}

static void run_roots(Driver *driver)
{
    const Settings *settings = driver->settings;
    run_steps(driver, settings->steps);
    if (settings->steps)
        return;
    vec_each (root, &driver->program->roots)
        if ((*root)->steps != settings->prelude && (*root)->steps != settings->postlude)
            run_steps(driver, (*root)->steps);
    /* What `--only` names is run even if no pipeline has it. */
    vec_each (pass, &driver->program->passes)
        if (settings->has_chosen && driver->end == RUN_DONE && is_owed(driver, *pass))
            pass_run(driver, *pass, false);
}

static Budget new_budget(const Settings *settings, const Graph *graph)
{
    uint64_t usual = BASE_STEPS + STEPS_PER_NODE * (uint64_t)graph->node_count;
    uint64_t steps = settings->max_rewrites == LIMIT_DEFAULT ? usual : (uint64_t)settings->max_rewrites;
    size_t rules = settings->program->rules.count;
    Budget budget = {.max_steps = UINT64_MAX,
                     .max_work = UINT64_MAX,
                     .last_step = heap_new(graph->heap, uint64_t, rules),
                     .lent_last_step = heap_new(graph->heap, uint64_t, rules),
                     .lent_in_vain = heap_new(graph->heap, uint8_t, rules)};
    if (steps && steps < UINT64_MAX / 2 / WORK_PER_STEP) {
        budget.max_steps = steps;
        budget.max_work = MAX(steps, usual) * WORK_PER_STEP + WORK_PER_CONSTANT_BYTE * graph_constant_bytes(graph);
    }
    if (settings->max_work)
        budget.max_work = settings->max_work;
    return budget;
}

static bool steps_admit_node(void *driver, NodeId node)
{
    return scope_admits(driver, node);
}

RunEnd run_program(const RunRequest *request, Graph *graph, Diags *diags)
{
    const Settings *settings = request->settings;
    Driver driver = {request, settings, settings->program, graph, diags, .budget = new_budget(settings, graph)};
    for (const Observer *observer = request->observers; observer; observer = observer->next)
        driver.is_detailed |= observer->detailed;
    driver.settled_at = heap_new(graph->heap, Moment, driver.program->passes.count);
    driver.has_swept = heap_new(graph->heap, bool, driver.program->passes.count);
    driver.idle_at = heap_new(graph->heap, uint64_t, driver.program->rules.count);
    driver.reached = heap_new(graph->heap, bool, driver.program->defs.count);
    driver.input_nodes = graph->node_count;
    scope_start(&driver);
    driver.matcher = matcher_new(request->compiled, graph, driver.options, &driver.budget, diags);
    matcher_set_scope(driver.matcher, (NodeFilter){steps_admit_node, &driver});
    if (driver.is_detailed)
        matcher_give_reasons(driver.matcher);
    if (request->controller)
        matcher_note_read_set(driver.matcher);
    if (request->controller)
        matcher_watch_inside(driver.matcher, request->inside, request->controller->context);
    spelling_check(&driver);
    driver.end = prepare_graph(&driver);
    run_required(&driver, settings->prelude);
    if (!settings->skips_roots)
        run_roots(&driver);
    run_required(&driver, settings->postlude);
    if (driver.end == RUN_DONE)
        prepare_remove_stale(&driver);
    for (size_t i = 0; i < driver.program->rules.count; i++)
        request->counts[i].needed_version = matcher_needed_version(driver.matcher, driver.program->rules.items[i]);
    assert(!driver.scope && !driver.wheres.count && !driver.errors.count);
    matcher_free(driver.matcher);
    vec_free(graph->heap, &driver.wheres);
    intmap_free(graph->heap, &driver.step_numbers);
    intmap_free(graph->heap, &driver.scope_numbers);
    vec_free(graph->heap, &driver.scope_options);
    heap_free(graph->heap, driver.settled_at);
    heap_free(graph->heap, driver.reached);
    heap_free(graph->heap, driver.has_swept);
    heap_free(graph->heap, driver.idle_at);
    heap_free(graph->heap, driver.budget.lent_last_step);
    heap_free(graph->heap, driver.budget.lent_in_vain);
    heap_free(graph->heap, driver.budget.last_step);
    return run_report_callback(graph, diags) ? RUN_FAILED : driver.end;
}
