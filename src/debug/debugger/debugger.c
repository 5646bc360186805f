/* The main run, and the prompt within it. */
#include "debug/debugger/session.h"

Debugger *debugger_new(Heap *heap, Replay replay, const Console *console)
{
    Debugger *debugger = heap_new(heap, Debugger, 1);
    *debugger = (Debugger){heap,         {.heap = heap}, {.heap = heap}, console,
                           console->out, console->diags, replay,         .repeated = writer_to_memory(heap)};
    edits_start(debugger);
    debug_run_again(debugger, 0);
    return debugger;
}

/* Obeys commands until one of them moves. */
static void prompt(Debugger *debugger, Graph *graph, const Event *next)
{
    const Console *console = debugger->console;
    graph_track(graph);
    debugger->graph = graph;
    debugger->next = next;
    debugger->position = debugger->run->position;
    debugger->end.run = next ? RUN_STOPPED : debugger->run->result.end;
    travel_announce(debugger);
    for (debugger->move = MOVE_NONE; debugger->move == MOVE_NONE;) {
        Str line;
        console->flush(console->context);
        *console->interrupted = false;
        if (!console->read(console->context, &line)) {
            debugger->move = MOVE_QUIT;
            return;
        }
        commands_obey(debugger, line);
        debugger->end.has_mistakes |= debugger->diags->errors > 0;
    }
}

/* Learns whether the rule of the whole graph that was let fire has made a step. False if the run should have
 * stopped before it. */
static bool check_guess(Debugger *debugger, uint64_t position)
{
    WholeStep guess = debugger->guess;
    debugger->guess.rule = NULL;
    if (!guess.rule)
        return true;
    if (position == guess.position) {
        if (debugger->goal.target != position)
            debugger->goal.hit = NULL;
        return true;
    }
    vec_push(debugger->heap, &debugger->whole_steps, guess);
    if (debugger->guess_stops) {
        debugger->goal.target = guess.position;
        if (debugger->goal.shown_from != NO_POSITION)
            debugger->goal.shown_from = guess.position;
        debugger->goal.breaks_from = NO_POSITION;
        debugger->move = MOVE_AGAIN;
    } else if (guess.position >= debugger->goal.shown_from) {
        output_heading(debugger, guess.position, guess.rule, guess.pass);
        writer_char(debugger->out, '\n');
    }
    return !debugger->guess_stops;
}

static Verdict on_step(DebugRun *run, Graph *graph, const Event *step)
{
    Debugger *debugger = run->debugger;
    Goal *goal = &debugger->goal;
    if (!check_guess(debugger, step->step))
        return VERDICT_STOP;
    if (step->step >= goal->breaks_from)
        goal->hit = breakpoints_hit(run, graph, step);
    bool stops = step->step >= goal->target || (goal->hit && step->step >= goal->breaks_from);
    if (!debug_run_is_step(debugger, step)) {
        debugger->guess = (WholeStep){step->step, step->rule, step->pass};
        debugger->guess_stops = stops;
        return VERDICT_FIRE;
    }
    if (stops || *debugger->console->interrupted) {
        if (!stops)
            goal->hit = NULL;
        prompt(debugger, graph, step);
        if (debugger->move != MOVE_ONWARD)
            return VERDICT_STOP;
    }
    if (step->step >= goal->shown_from) {
        output_step_line(debugger, graph, step);
        output_rewrite(debugger, graph, step);
    }
    return VERDICT_FIRE;
}

static void run_once(Debugger *debugger)
{
    DebugRun run = {debugger, on_step, .replay = debugger->replay};
    debugger->run = &run;
    debugger->move = MOVE_ONWARD;
    vec_each (edit, &debugger->edits)
        edit->has_fired = false;
    debug_run_start(&run, NULL);
    if (!run.result.graph) {
        output_diagnostics(debugger, run.diags, 0);
        debugger->end.run = RUN_FAILED;
        debugger->move = MOVE_QUIT;
    } else if (debugger->move == MOVE_ONWARD && check_guess(debugger, run.position)) {
        while (debugger->move == MOVE_ONWARD)
            prompt(debugger, run.result.graph, NULL);
    }
    debug_run_close(&run);
    debugger->run = NULL;
}

SessionEnd debugger_run(Debugger *debugger)
{
    while (debugger->move != MOVE_QUIT)
        run_once(debugger);
    return debugger->end;
}
