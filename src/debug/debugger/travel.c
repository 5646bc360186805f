/* The commands that move along the run. */
#include <ctype.h>

#include "debug/debugger/session.h"

void travel_announce(Debugger *debugger)
{
    const Goal *goal = &debugger->goal;
    bool was_interrupted = *debugger->console->interrupted && debugger->next;
    debugger->last_heeded = debugger->last_breakpoint;
    edits_drop_failed(debugger);
    if (was_interrupted)
        writer_text(debugger->out, "interrupted\n");
    if (goal->hit && debugger->next)
        breakpoints_write_hit(debugger, goal->hit);
    output_position(debugger);
    if (debugger->next && (goal->hit || goal->shown_from == NO_POSITION))
        output_rewrite(debugger, debugger->graph, debugger->next);
    output_diagnostics(debugger, debugger->run->diags, debugger->warnings_shown);
    debugger->warnings_shown = MAX(debugger->warnings_shown, debugger->run->diags->items.count);
}

static void go_on(Debugger *debugger, Goal goal)
{
    if (debugger->next) {
        debugger->goal = goal;
        debugger->move = MOVE_ONWARD;
    } else {
        output_position(debugger);
    }
}

static void go_back(Debugger *debugger, uint64_t position)
{
    edits_rewind(debugger, position);
    debug_run_again(debugger, position);
}

static bool read_count(Debugger *debugger, Str word, uint64_t *count)
{
    *count = 1;
    if (word.length && arguments_read_number(debugger, word, count) && !*count)
        diag_error(debugger->diags, (Span){0}, "the number of steps must be at least 1");
    return !debugger->diags->errors;
}

void travel_step(Debugger *debugger, const Str *arguments)
{
    uint64_t count, position = debugger->position;
    if (read_count(debugger, arguments[0], &count))
        go_on(debugger, (Goal){position + count, position, position + 1, NULL});
}

/* A new breakpoint counts for the very next step too, or one for the first step could not be reached. */
void travel_continue(Debugger *debugger, const Str *arguments)
{
    (void)arguments;
    const Breakpoint *hit = debugger->next ? breakpoints_hit(debugger->run, debugger->graph, debugger->next) : NULL;
    if (hit && hit->number > debugger->last_heeded) {
        debugger->goal.hit = hit;
        travel_announce(debugger);
    } else {
        go_on(debugger, (Goal){NO_POSITION, NO_POSITION, debugger->position + 1, NULL});
    }
}

void travel_back(Debugger *debugger, const Str *arguments)
{
    uint64_t count;
    if (!read_count(debugger, arguments[0], &count)) {
        if (!isdigit((unsigned char)arguments[0].data[0]))
            diag_help(debugger->diags, "`b` is short for `back`; for a breakpoint, type `break` or `br`");
        return;
    }
    if (debugger->position)
        go_back(debugger, debugger->position - MIN(count, debugger->position));
    else
        writer_text(debugger->out, "this is the start of the run\n");
}

void travel_goto(Debugger *debugger, const Str *arguments)
{
    uint64_t position;
    if (!arguments_read_number(debugger, arguments[0], &position))
        return;
    if (position < debugger->position)
        go_back(debugger, position);
    else if (position > debugger->position)
        go_on(debugger, (Goal){position, NO_POSITION, NO_POSITION, NULL});
    else
        output_position(debugger);
}

static void note_hit(DebugRun *run, Graph *graph, const Event *step)
{
    Goal *last = run->context;
    const Breakpoint *hit = breakpoints_hit(run, graph, step);
    if (hit)
        *last = (Goal){step->step, .hit = hit};
}

void travel_reverse(Debugger *debugger, const Str *arguments)
{
    (void)arguments;
    Goal last = {0};
    if (debugger->breakpoints.count) {
        DebugRun scout;
        if (!debug_run_retrace(debugger, &scout, note_hit, &last, NULL))
            return;
        debug_run_close(&scout);
    }
    if (!last.hit)
        writer_text(debugger->out, "no earlier step hits a breakpoint, so this is the start of the run\n");
    go_back(debugger, last.target);
    debugger->goal.hit = last.hit;
}

/* New rules may declare other operators, or another dialect. */
static bool can_read_input(Debugger *debugger, Replay replay)
{
    Heap *heap = heap_child(debugger->heap);
    Diags *diags = diag_new(heap);
    bool can_read = replay.read(replay.context, graph_new(heap, &replay.compiled->program->ops), diags);
    if (!can_read)
        output_diagnostics(debugger, diags, 0);
    heap_close(heap);
    return can_read;
}

void travel_reload(Debugger *debugger, const Str *arguments)
{
    (void)arguments;
    Replay replay;
    if (!debugger->console->reload(debugger->console->context, &replay) || !can_read_input(debugger, replay)) {
        diag_error(debugger->diags, (Span){0}, "the rules were not reloaded; the old ones stay in use");
        return;
    }
    debugger->replay = replay;
    debugger->annotated = NULL;
    debugger->whole_steps.count = debugger->warnings_shown = 0;
    writer_text(debugger->out, "reloaded the rules, and ran them again up to here\n");
    debug_run_again(debugger, debugger->position);
}

void travel_quit(Debugger *debugger, const Str *arguments)
{
    (void)arguments;
    debugger->move = MOVE_QUIT;
}
