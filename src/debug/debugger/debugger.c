/* The main run, and the prompt within it. */
#include "base/printable.h"
#include "debug/debugger/session.h"
#include "observe/abbreviate.h"
#include "observe/preview.h"

Debugger *debugger_new(Heap *heap, Replay replay, const Console *console)
{
    Debugger *debugger = heap_new(heap, Debugger, 1);
    *debugger = (Debugger){heap,         {.heap = heap}, {.heap = heap}, console,
                           console->out, console->diags, replay,         .repeated = writer_to_memory(heap)};
    edits_start(debugger);
    travel_again(debugger, 0);
    return debugger;
}

void debugger_pass_on(Debugger *debugger, const Diags *diags, size_t first)
{
    Diags *to = debugger->diags;
    for (size_t i = 0; i < diags->items.count; i++) {
        Diagnostic *original = &diags->items.items[i];
        bool is_old = i < first && original->severity != SEVERITY_ERROR;
        vec_each (known, &to->items)
            is_old |= str_equal(writer_contents(&known->text), writer_contents(&original->text));
        if (is_old)
            continue;
        Diagnostic copy = {original->severity, .text = writer_to_memory(&to->heap)};
        writer_str(&copy.text, writer_contents(&original->text));
        vec_push(&to->heap, &to->items, copy);
        ++*(copy.severity == SEVERITY_ERROR ? &to->errors : &to->warnings);
    }
}

static void write_heading(const Debugger *debugger, uint64_t position, const Rule *rule, const Pass *pass)
{
    printable_printf(debugger->out, "step %llu: %s in pass %s", (unsigned long long)position + 1, rule->def.name.data,
                     pass->def.name.data);
    writer_text(debugger->out, rule_is_whole(rule) ? ", on the whole graph" : "");
}

static void write_step_line(const Debugger *debugger, Graph *graph, const Event *step)
{
    write_heading(debugger, step->step, step->rule, step->pass);
    if (step->node) {
        Arena scratch = {.heap = debugger->heap};
        writer_text(debugger->out, ", at ");
        nodes_write_label(&(Scribe){graph, &scratch, debugger->out}, step->node);
        arena_free(&scratch);
    }
    writer_char(debugger->out, '\n');
}

static void write_picture(Debugger *debugger, Graph *graph, const Event *step)
{
    ArenaMark mark = arena_mark(&debugger->scratch);
    if (step->rule->def.decl) {
        writer_text(debugger->out, "  ");
        preview_write_place(debugger->out, step->rule);
        writer_char(debugger->out, '\n');
    }
    RewritePreview rewrite = preview_rewrite(&debugger->scratch, graph, step->matcher, step->rule);
    abbreviate_write_step(debugger->out, &rewrite);
    arena_rewind(&debugger->scratch, mark);
}

void debugger_write_position(const Debugger *debugger)
{
    static const char *const ENDS[] = {
        [RUN_DONE] = "has ended", [RUN_FAILED] = "has failed", [RUN_UNSETTLED] = "has given up"};
    if (debugger->next) {
        writer_text(debugger->out, "next is ");
        write_step_line(debugger, debugger->graph, debugger->next);
        return;
    }
    size_t nodes = debugger->graph->operator_count;
    writer_printf(debugger->out, "the run %s after %llu step%s, with %zu node%s\n", ENDS[debugger->run->result.end],
                  (unsigned long long)debugger->position, debugger->position == 1 ? "" : "s", nodes,
                  nodes == 1 ? "" : "s");
}

void debugger_announce(Debugger *debugger)
{
    const Goal *goal = &debugger->goal;
    bool was_interrupted = *debugger->console->interrupted && debugger->next;
    debugger->last_heeded = debugger->last_breakpoint;
    edits_drop_failed(debugger);
    writer_text(debugger->out, was_interrupted ? "interrupted\n" : "");
    if (goal->hit && debugger->next)
        breakpoints_write_hit(debugger, goal->hit);
    debugger_write_position(debugger);
    if (debugger->next && (goal->hit || goal->shown_from == NO_POSITION))
        write_picture(debugger, debugger->graph, debugger->next);
    debugger_pass_on(debugger, debugger->run->diags, debugger->warnings_shown);
    debugger->warnings_shown = MAX(debugger->warnings_shown, debugger->run->diags->items.count);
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
    debugger_announce(debugger);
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
        debugger->goal.hit = debugger->goal.target == position ? debugger->goal.hit : NULL;
        return true;
    }
    vec_push(debugger->heap, &debugger->whole_steps, guess);
    if (debugger->guess_stops) {
        debugger->goal.target = guess.position;
        debugger->goal.shown_from = debugger->goal.shown_from == NO_POSITION ? NO_POSITION : guess.position;
        debugger->goal.breaks_from = NO_POSITION;
        debugger->move = MOVE_AGAIN;
    } else if (guess.position >= debugger->goal.shown_from) {
        write_heading(debugger, guess.position, guess.rule, guess.pass);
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
        goal->hit = stops ? goal->hit : NULL;
        prompt(debugger, graph, step);
        if (debugger->move != MOVE_ONWARD)
            return VERDICT_STOP;
    }
    if (step->step >= goal->shown_from) {
        write_step_line(debugger, graph, step);
        write_picture(debugger, graph, step);
    }
    return VERDICT_FIRE;
}

static void fly(Debugger *debugger)
{
    DebugRun run = {debugger, on_step, .replay = debugger->replay};
    debugger->run = &run;
    debugger->move = MOVE_ONWARD;
    vec_each (edit, &debugger->edits)
        edit->has_fired = false;
    debug_run_start(&run, NULL);
    if (!run.result.graph) {
        debugger_pass_on(debugger, run.diags, 0);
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
        fly(debugger);
    return debugger->end;
}
