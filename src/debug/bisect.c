#include "debug/bisect.h"

#include "base/printable.h"
#include "check/loops/loop.h"
#include "observe/abbreviate.h"

BisectEnd bisect_search(uint64_t steps, StepOracle *oracle, void *context, uint64_t *found)
{
    OracleAnswer first = oracle(context, 0);
    if (first != ORACLE_GOOD)
        return first == ORACLE_BAD ? BISECT_BAD_INPUT : BISECT_GAVE_UP;
    if (!steps)
        return BISECT_ALL_GOOD;
    OracleAnswer last = oracle(context, steps);
    if (last != ORACLE_BAD)
        return last == ORACLE_GOOD ? BISECT_ALL_GOOD : BISECT_GAVE_UP;
    uint64_t good = 0, bad = steps;
    while (bad - good > 1) {
        uint64_t middle = good + (bad - good) / 2;
        OracleAnswer answer = oracle(context, middle);
        if (answer == ORACLE_FAILED)
            return BISECT_GAVE_UP;
        if (answer == ORACLE_GOOD)
            good = middle;
        else
            bad = middle;
    }
    *found = bad;
    return BISECT_FOUND;
}

static void count_step(void *steps, Graph *graph, const Event *event)
{
    (void)graph;
    *(uint64_t *)steps += event->kind == EVENT_FIRED;
}

RunEnd bisect_count_steps(const Replay *replay, Heap *heap, uint64_t *steps, Diags *diags)
{
    *steps = 0;
    Observer counter = {count_step, steps, .detailed = true};
    return loop_replay(replay, heap, (RunRequest){.observers = &counter}, diags).end;
}

typedef struct Wanted {
    Writer *out;
    uint64_t step;
} Wanted;

static void write_if_wanted(void *context, Graph *graph, const Event *event)
{
    const Wanted *wanted = context;
    if (event->kind != EVENT_FIRED || event->step + 1 != wanted->step)
        return;
    Arena arena = {.heap = graph->heap};
    Writer *out = wanted->out;
    printable_printf(out, "the rule `%s` (", event->rule->def.name.data);
    preview_write_place(out, event->rule);
    printable_printf(out, "), in the pass `%s`", event->pass->def.name.data);
    if (event->node) {
        writer_text(out, ", at ");
        writer_str(out, preview_label(&arena, graph, event->node));
    }
    writer_char(out, '\n');
    RewritePreview rewrite = preview_rewrite(&arena, graph, event->matcher, event->rule);
    abbreviate_write_step(out, &rewrite);
}

static Verdict stop_after(void *context, Graph *graph, const Event *event)
{
    (void)graph;
    return event->step < ((const Wanted *)context)->step ? VERDICT_FIRE : VERDICT_STOP;
}

void bisect_write_step(Writer *out, const Replay *replay, Heap *heap, uint64_t step, Diags *diags)
{
    Wanted wanted = {out, step};
    replay_run(replay, heap, &(Observer){write_if_wanted, &wanted, .detailed = true},
               &(Controller){stop_after, &wanted}, diags);
}
