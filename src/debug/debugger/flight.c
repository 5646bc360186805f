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
static const Settings *edit_settings(const Flight *flight)
{
    const Program *program = flight->replay.compiled->program;
    Settings *settings = heap_new(flight->heap, Settings, 1);
    *settings = *flight->replay.settings;
    settings->disabled = heap_new(flight->heap, bool, program->defs.count);
    vec_each (edit, &flight->debugger->edits)
        if (edit->kind == EDIT_ENABLE || (edit->kind == EDIT_DISABLE && !edit->position))
            switch_off(program, settings->disabled, edit->name, edit->kind == EDIT_DISABLE);
    return settings;
}

static bool is_member_off(const Flight *flight, const Member *member)
{
    for (const Via *via = member->via; via; via = via->next)
        if (flight->is_off[via->pass->def.id])
            return true;
    return false;
}

bool flight_is_off(const Flight *flight, const Pass *pass, const Rule *rule)
{
    if (!flight->has_switches)
        return false;
    if (flight->is_off[rule->def.id] || !pass || flight->is_off[pass->def.id])
        return flight->is_off[rule->def.id] || pass;
    bool is_off = false;
    vec_each (member, &pass->members) {
        if (member->rule == rule && !is_member_off(flight, member))
            return false;
        is_off |= member->rule == rule;
    }
    return is_off;
}

static void ask_for_detour(Flight *flight, Graph *graph, Edit *edit)
{
    const Def *rule = commands_find_def(flight->debugger, 1U << DECL_RULE, edit->name, NULL);
    NodeId value = nodes_with_serial(graph, edit->serial);
    if (!rule || !value || edit->position != flight->position)
        return;
    flight->detour = (Detour){true, (const Rule *)rule, value};
    flight->applying = edit;
}

/* A detour starts from the visit of a node, so it waits for one. `graph` is NULL if this is none. */
static void take_edits(Flight *flight, Graph *graph)
{
    const Debugger *debugger = flight->debugger;
    for (; flight->next_edit < debugger->edits.count; flight->next_edit++) {
        Edit *edit = &debugger->edits.items[flight->next_edit];
        if (edit->position > flight->position || (edit->kind == EDIT_APPLY && !graph))
            return;
        if (edit->kind == EDIT_APPLY)
            ask_for_detour(flight, graph, edit);
        else
            switch_off(flight->replay.compiled->program, flight->is_off, edit->name, edit->kind == EDIT_DISABLE);
        flight->has_switches |= edit->kind == EDIT_DISABLE;
    }
}

/* A rule that comes back must see the nodes that have passed it by. */
static bool enables_next(const Flight *flight)
{
    const Debugger *debugger = flight->debugger;
    for (size_t i = flight->next_edit; i < debugger->edits.count; i++)
        if (debugger->edits.items[i].kind == EDIT_ENABLE && debugger->edits.items[i].position == flight->position + 1)
            return true;
    return false;
}

static bool is_applied(Flight *flight, const Graph *graph, const Event *step)
{
    Edit *edit = flight->applying;
    flight->applying = NULL;
    if (!edit || !str_equal(edit->name, step->rule->def.name) || graph->links[step->node].serial != edit->serial)
        return false;
    edit->has_fired |= flight == flight->debugger->flight;
    return true;
}

static Verdict decide(void *context, Graph *graph, const Event *step)
{
    Flight *flight = context;
    flight->position = step->step;
    if (!flight->detour.rule && !is_applied(flight, graph, step)) {
        take_edits(flight, step->node ? graph : NULL);
        if (flight_is_off(flight, step->pass, step->rule))
            return VERDICT_SKIP;
    }
    if (flight->detour.rule)
        return VERDICT_SKIP;
    bool must_look_again = enables_next(flight);
    Verdict verdict = flight->on_step(flight, graph, step);
    flight->detour.is_wanted |= must_look_again;
    return verdict;
}

static void note_pass(void *context, Graph *graph, const Event *event)
{
    Flight *flight = context;
    (void)graph;
    flight->position = event->step;
    flight->options = event->options;
    if (event->kind == EVENT_PASS_BEGIN)
        flight->pass_position = event->step;
}

/* A loop is found by replaying, which knows nothing of edits. */
static void report_unsettled(const Flight *flight, const Unsettled *unsettled)
{
    Graph *graph = flight->result.graph;
    if (flight->debugger->edits.count)
        unsettled_report(unsettled, flight->replay.compiled->program, graph->path, flight->diags);
    else
        loop_report(&flight->replay, unsettled, graph, flight->diags);
}

void flight_run(Flight *flight, const Observer *observers)
{
    flight->heap = heap_child(flight->debugger->heap);
    flight->diags = diag_new(flight->heap);
    flight->is_off = heap_new(flight->heap, bool, flight->replay.compiled->program->defs.count);
    flight->options = flight->replay.settings->options;
    Unsettled unsettled;
    RunRequest request = {.settings = edit_settings(flight),
                          .observers = &(Observer){note_pass, flight, .next = observers},
                          .controller = &(Controller){decide, .context = flight},
                          .detour = &flight->detour,
                          .unsettled = &unsettled};
    flight->result = replay_request(&flight->replay, flight->heap, request, flight->diags);
    if (flight->result.end == RUN_UNSETTLED)
        report_unsettled(flight, &unsettled);
    if (flight->result.end != RUN_STOPPED)
        take_edits(flight, NULL);
}

void flight_close(Flight *flight)
{
    heap_close(flight->heap);
}

bool flight_is_step(const Debugger *debugger, const Event *step)
{
    for (size_t i = debugger->whole_steps.count; !step->node && i-- > 0;) {
        const WholeStep *known = &debugger->whole_steps.items[i];
        if (known->position == step->step)
            return known->rule == step->rule && known->pass == step->pass;
    }
    return step->node;
}

static Verdict retrace_step(Flight *flight, Graph *graph, const Event *step)
{
    const Debugger *debugger = flight->debugger;
    bool is_step = flight_is_step(debugger, step);
    if (*debugger->console->interrupted || (is_step && debugger->next && step->step >= debugger->position))
        return VERDICT_STOP;
    if (is_step && flight->watch && step->step < debugger->position)
        flight->watch(flight, graph, step);
    return VERDICT_FIRE;
}

bool flight_retrace(Debugger *debugger, Flight *flight, StepWatch *watch, void *context, const Observer *observers)
{
    *flight = (Flight){debugger, retrace_step, debugger->replay, .watch = watch, .context = context};
    flight_run(flight, observers);
    if (flight->result.graph && !*debugger->console->interrupted)
        return true;
    if (flight->result.graph)
        diag_error(debugger->diags, (Span){0}, "interrupted");
    else
        debugger_pass_on(debugger, flight->diags, 0);
    flight_close(flight);
    return false;
}

static Verdict stop_at_once(Flight *flight, Graph *graph, const Event *step)
{
    (void)flight, (void)graph, (void)step;
    return VERDICT_STOP;
}

void flight_to_start(Debugger *debugger, Flight *flight, Replay replay)
{
    *flight = (Flight){debugger, stop_at_once, replay, .next_edit = debugger->edits.count};
    flight_run(flight, NULL);
}

Examiner *flight_examiner(Flight *flight, Graph *graph, const Event *moment)
{
    Debugger *debugger = flight->debugger;
    if (!debugger->annotated)
        debugger->annotated = compile_annotated(debugger->heap, debugger->replay.compiled);
    if (!flight->examiner)
        flight->examiner = examiner_new(debugger->annotated, graph, flight->options);
    examiner_begin(flight->examiner, moment);
    return flight->examiner;
}
