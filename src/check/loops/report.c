/* What is said about a loop. */
#include "check/loops/loop.h"

/* A cycle shows within a few iterations. Growth is told from a long computation only by waiting. */
enum { QUICK_STEPS = 1000, QUICK_PER_NODE = 4, PATIENT_STEPS = 20000, PATIENT_PER_NODE = 10 };
enum { WORK_PER_STEP = 128, MAX_NOTES = 8, MAX_LINES = 24 };

const char *loop_names(const Loop *loop, Arena *arena)
{
    Writer names = writer_to_memory(arena->heap);
    vec_each (rule, &loop->rules)
        writer_printf(&names, "%s`%s`", names.length ? ", " : "", (*rule)->def.name.data);
    return writer_take(&names, arena).data;
}

static bool is_new_pass(const Loop *loop, const LoopLine *line)
{
    for (const LoopLine *earlier = loop->lines.items; earlier < line; earlier++)
        if (earlier->pass == line->pass)
            return false;
    return line->pass;
}

const char *loop_whereabouts(const Loop *loop, Arena *arena)
{
    if (loop->pass)
        return arena_printf(arena, "%sin the pass `%s`", loop->is_inner ? "inside normal(), " : "",
                            loop->pass->def.name.data);
    Writer text = writer_to_memory(arena->heap);
    vec_each (line, &loop->lines)
        if (is_new_pass(loop, line))
            writer_printf(&text, "%s`%s`", text.length ? ", " : "across the passes ", line->pass->def.name.data);
    return writer_take(&text, arena).data;
}

static void add_lines(const Loop *loop, Diags *diags)
{
    int width = 0;
    vec_each (line, &loop->lines)
        if (line->rule)
            width = MAX(width, (int)line->rule->def.name.length);
    for (size_t i = 0; i < MIN(loop->lines.count, MAX_LINES); i++) {
        const LoopLine *line = &loop->lines.items[i];
        diag_line(diags, "%-*s  %s", width, line->rule ? line->rule->def.name.data : "", line->term);
    }
    if (loop->kind != LOOP_CYCLE || loop->lines.count > MAX_LINES)
        diag_line(diags, "%*s  ...", width, "");
}

static const char *remedy_for_cycle(const Loop *loop)
{
    if (!loop->pass)
        return "take one of the passes out of the `repeat`, or give a rule a condition";
    if (loop->rules.count > 1)
        return "put the rules in different passes, or give one a condition";
    return "give the rule a condition that does not hold the second time";
}

void loop_add_notes(const Loop *loop, const Rule *shown, Diags *diags)
{
    unsigned notes = 0;
    vec_each (rule, &loop->rules)
        if (*rule != shown && (*rule)->def.decl && notes++ < MAX_NOTES)
            diag_note(diags, (*rule)->def.decl->span, "`%s` takes part", (*rule)->def.name.data);
    const char *what = loop->kind == LOOP_CYCLE ? "the cycle" : "the first two iterations";
    if (loop->place.length)
        diag_note(diags, (Span){0}, "%s, at `%.*s`:", what, STR_ARG(loop->place));
    else
        diag_note(diags, (Span){0}, "%s:", what);
    add_lines(loop, diags);
    bool is_reversible = false;
    vec_each (rule, &loop->rules)
        is_reversible |= (*rule)->def.decl && (*rule)->def.decl->is_reversible;
    if (is_reversible)
        diag_help(diags, "a rule with `<=>` needs a search: give its pass `order=saturate`, or use `--order saturate`");
    else if (loop->kind == LOOP_CYCLE)
        diag_help(diags, "%s", remedy_for_cycle(loop));
    else if (loop->kind == LOOP_GROWTH)
        diag_help(diags,
                  "a result matches again: add a condition, or use a pass with `once=true` outside any `repeat`");
}

/* If the replay stopped short of the run, what it saw may have been a long computation before the trouble. */
static bool explains(const Loop *loop, const Unsettled *unsettled)
{
    vec_each (rule, &loop->rules)
        if (loop->steps < unsettled->steps && !unsettled->is_late[(*rule)->def.index])
            return false;
    return loop->kind != LOOP_NONE;
}

static void report_loop(const Loop *loop, const Unsettled *unsettled, const char *path, Arena *arena, Diags *diags)
{
    static const char *const WHAT[] = {
        [LOOP_CYCLE] = "a cycle", [LOOP_GROWTH] = "the graph keeps growing", [LOOP_DRIFT] = "a term keeps changing"};
    diag_error(diags, SPAN_OF_FILE(path), "no fixed point: %s %s; still firing: %s", WHAT[loop->kind],
               loop_whereabouts(loop, arena), loop_names(loop, arena));
    if (unsettled->repeat)
        diag_note(diags, unsettled->repeat->decl->span, "this is the `repeat`");
    loop_add_notes(loop, NULL, diags);
    if (loop->kind != LOOP_CYCLE)
        unsettled_help(unsettled, diags);
}

/* No iteration can be shown, so this names the rules that fired last, but for those that were seen to stand by. */
static void report_late(const Loop *loop, Unsettled unsettled, const Program *program, const char *path, Arena *arena,
                        Diags *diags)
{
    bool *is_suspect = arena_new(arena, bool, program->rules.count), has_suspect = false;
    for (size_t i = 0; loop->stood_by && i < program->rules.count; i++) {
        is_suspect[i] = unsettled.is_late[i] && !loop->stood_by[i];
        has_suspect |= is_suspect[i];
    }
    if (has_suspect)
        unsettled.is_late = is_suspect;
    unsettled_report(&unsettled, program, path, diags);
}

static uint32_t steps_for(uint32_t nodes, uint64_t base, uint64_t per_node)
{
    return (uint32_t)MIN(base + per_node * nodes, UINT32_MAX / 2);
}

/* Each step on a growing term may cost more than the last, so the work is limited too. */
static Loop find_patiently(Replay replay, uint32_t nodes, Arena *arena)
{
    uint32_t steps = steps_for(nodes, PATIENT_STEPS, PATIENT_PER_NODE);
    Settings settings = *replay.settings;
    settings.max_work = (uint64_t)steps * WORK_PER_STEP;
    replay.settings = &settings;
    return loop_find(&replay, steps, arena);
}

void loop_report(const Replay *replay, const Unsettled *unsettled, Graph *graph, Diags *diags)
{
    Arena arena = {.heap = heap_child(graph->heap)};
    uint32_t glance = steps_for(unsettled->nodes, QUICK_STEPS, QUICK_PER_NODE);
    Loop loop = loop_find(replay, glance, &arena);
    if (loop.kind != LOOP_CYCLE && loop.steps >= glance)
        loop = find_patiently(*replay, unsettled->nodes, &arena);
    if (loop.kind == LOOP_CYCLE || explains(&loop, unsettled)) {
        report_loop(&loop, unsettled, graph->path, &arena, diags);
    } else if (loop.end == RUN_DONE && loop.steps > unsettled->steps) {
        unsettled_headline(unsettled, replay->compiled->program, graph->path, ", but nothing loops", diags);
        diag_help(diags, "the run ends with --max-rewrites %llu", (unsigned long long)loop.steps);
    } else {
        report_late(&loop, *unsettled, replay->compiled->program, graph->path, &arena, diags);
    }
    heap_close(arena.heap);
}

Replayed loop_replay(const Replay *replay, Heap *heap, RunRequest request, Diags *diags)
{
    Unsettled unsettled;
    request.unsettled = &unsettled;
    Replayed run = replay_request(replay, heap, request, diags);
    if (run.end == RUN_UNSETTLED)
        loop_report(replay, &unsettled, run.graph, diags);
    return run;
}
