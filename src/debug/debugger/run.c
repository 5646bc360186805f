/* Runs from the input that do what the edits say. */
#include "check/loops/loop.h"
#include "debug/debugger/session.h"

static void switch_off(const Program *program, bool *is_off, Str name, bool off)
{
    vec_each (def, &program->defs)
        if (str_equal((*def)->name, name) && (*def)->kind != DECL_OPTION)
            is_off[(*def)->id] = off;
}

/* What is disabled from start to end is left to the driver, just as under `--disable`. */
static const Settings *edit_settings(const DebugRun *run)
{
    const Program *program = run->replay.compiled->program;
    Settings *settings = heap_new(run->heap, Settings, 1);
    *settings = *run->replay.settings;
    settings->disabled = heap_new(run->heap, bool, program->defs.count);
    vec_each (edit, &run->debugger->edits)
        if (edit->kind == EDIT_ENABLE || (edit->kind == EDIT_DISABLE && !edit->position))
            switch_off(program, settings->disabled, edit->name, edit->kind == EDIT_DISABLE);
    return settings;
}

static bool is_member_off(const DebugRun *run, const Member *member)
{
    for (const Via *via = member->via; via; via = via->next)
        if (run->is_off[via->pass->def.id])
            return true;
    return false;
}

bool debug_run_is_off(const DebugRun *run, const Pass *pass, const Rule *rule)
{
    if (!run->has_switches)
        return false;
    if (run->is_off[rule->def.id])
        return true;
    if (!pass)
        return false;
    if (run->is_off[pass->def.id])
        return true;
    bool is_off = false;
    vec_each (member, &pass->members) {
        if (member->rule == rule && !is_member_off(run, member))
            return false;
        is_off |= member->rule == rule;
    }
    return is_off;
}

static void ask_for_step(DebugRun *run, Graph *graph, Edit *edit)
{
    const Def *rule = arguments_find_def(run->debugger, 1U << DECL_RULE, edit->name, NULL);
    NodeId value = nodes_with_serial(graph, edit->serial);
    if (!rule || !value || edit->position != run->position)
        return;
    run->manual_step = (ManualStep){true, (const Rule *)rule, value};
    run->applying = edit;
}

/* A manual step starts from the visit of a node, so it waits for one. `graph` is NULL if this is none. */
static void take_edits(DebugRun *run, Graph *graph)
{
    const Debugger *debugger = run->debugger;
    for (; run->next_edit < debugger->edits.count; run->next_edit++) {
        Edit *edit = &debugger->edits.items[run->next_edit];
        if (edit->position > run->position || (edit->kind == EDIT_APPLY && !graph))
            return;
        if (edit->kind == EDIT_APPLY)
            ask_for_step(run, graph, edit);
        else
            switch_off(run->replay.compiled->program, run->is_off, edit->name, edit->kind == EDIT_DISABLE);
        run->has_switches |= edit->kind == EDIT_DISABLE;
    }
}

/* A rule that comes back must see the nodes that have passed it by. */
static bool enables_next(const DebugRun *run)
{
    const Debugger *debugger = run->debugger;
    for (size_t i = run->next_edit; i < debugger->edits.count; i++)
        if (debugger->edits.items[i].kind == EDIT_ENABLE && debugger->edits.items[i].position == run->position + 1)
            return true;
    return false;
}

static bool is_applied(DebugRun *run, const Graph *graph, const Event *step)
{
    Edit *edit = run->applying;
    run->applying = NULL;
    if (!edit || !str_equal(edit->name, step->rule->def.name) || graph->links[step->node].serial != edit->serial)
        return false;
    edit->has_fired |= run == run->debugger->run;
    return true;
}

static Verdict decide(void *context, Graph *graph, const Event *step)
{
    DebugRun *run = context;
    run->position = step->step;
    if (!run->manual_step.rule && !is_applied(run, graph, step)) {
        take_edits(run, step->node ? graph : NULL);
        if (debug_run_is_off(run, step->pass, step->rule))
            return VERDICT_SKIP;
    }
    if (run->manual_step.rule)
        return VERDICT_SKIP;
    bool must_look_again = enables_next(run);
    Verdict verdict = run->on_step(run, graph, step);
    run->manual_step.is_wanted |= must_look_again;
    return verdict;
}

static void note_pass(void *context, Graph *graph, const Event *event)
{
    DebugRun *run = context;
    (void)graph;
    run->position = event->step;
    run->options = event->options;
    if (event->kind == EVENT_PASS_BEGIN)
        run->pass_position = event->step;
}

/* A loop is found by replaying, which knows nothing of edits. */
static void report_unsettled(const DebugRun *run, const Unsettled *unsettled)
{
    Graph *graph = run->result.graph;
    if (run->debugger->edits.count)
        unsettled_report(unsettled, run->replay.compiled->program, graph->path, run->diags);
    else
        loop_report(&run->replay, unsettled, graph, run->diags);
}

void debug_run_start(DebugRun *run, const Observer *observers)
{
    run->heap = heap_child(run->debugger->heap);
    run->diags = diag_new(run->heap);
    run->is_off = heap_new(run->heap, bool, run->replay.compiled->program->defs.count);
    run->options = run->replay.settings->options;
    Unsettled unsettled;
    RunRequest request = {.settings = edit_settings(run),
                          .observers = &(Observer){note_pass, run, .next = observers},
                          .controller = &(Controller){decide, .context = run},
                          .manual_step = &run->manual_step,
                          .unsettled = &unsettled};
    run->result = replay_request(&run->replay, run->heap, request, run->diags);
    if (run->result.end == RUN_UNSETTLED)
        report_unsettled(run, &unsettled);
    if (run->result.end != RUN_STOPPED)
        take_edits(run, NULL);
}

void debug_run_again(Debugger *debugger, uint64_t position)
{
    debugger->goal = (Goal){position, NO_POSITION, NO_POSITION, NULL};
    debugger->move = MOVE_AGAIN;
}

void debug_run_close(DebugRun *run)
{
    heap_close(run->heap);
}

bool debug_run_is_step(const Debugger *debugger, const Event *step)
{
    for (size_t i = debugger->whole_steps.count; !step->node && i-- > 0;) {
        const WholeStep *known = &debugger->whole_steps.items[i];
        if (known->position == step->step)
            return known->rule == step->rule && known->pass == step->pass;
    }
    return step->node;
}

static Verdict retrace_step(DebugRun *run, Graph *graph, const Event *step)
{
    const Debugger *debugger = run->debugger;
    bool is_step = debug_run_is_step(debugger, step);
    if (*debugger->console->interrupted || (is_step && debugger->next && step->step >= debugger->position))
        return VERDICT_STOP;
    if (is_step && run->watch && step->step < debugger->position)
        run->watch(run, graph, step);
    return VERDICT_FIRE;
}

bool debug_run_retrace(Debugger *debugger, DebugRun *run, StepWatch *watch, void *context, const Observer *observers)
{
    *run = (DebugRun){debugger, retrace_step, debugger->replay, .watch = watch, .context = context};
    debug_run_start(run, observers);
    if (run->result.graph && !*debugger->console->interrupted)
        return true;
    if (run->result.graph)
        diag_error(debugger->diags, (Span){0}, "interrupted");
    else
        output_diagnostics(debugger, run->diags, 0);
    debug_run_close(run);
    return false;
}

static Verdict stop_at_once(DebugRun *run, Graph *graph, const Event *step)
{
    (void)run, (void)graph, (void)step;
    return VERDICT_STOP;
}

void debug_run_to_start(Debugger *debugger, DebugRun *run)
{
    *run = (DebugRun){debugger, stop_at_once, debugger->replay, .next_edit = debugger->edits.count};
    debug_run_start(run, NULL);
}

Examiner *debug_run_examiner(DebugRun *run, Graph *graph, const Event *moment)
{
    Debugger *debugger = run->debugger;
    if (!debugger->annotated)
        debugger->annotated = compile_annotated(debugger->heap, debugger->replay.compiled);
    if (!run->examiner)
        run->examiner = examiner_new(debugger->annotated, graph, run->options);
    examiner_begin(run->examiner, moment);
    return run->examiner;
}
