/* What is said when rules never settle. */
#include "driver/driver.h"

enum { MOST_NOTES = 8 };

static bool is_late(const Driver *driver, const Rule *rule, uint64_t since_step)
{
    return driver->budget.last_step[rule->def.index] > since_step;
}

static void report(Driver *driver, const char *what, uint64_t since_step)
{
    Writer names = writer_to_memory(driver->graph->heap);
    vec_each (rule, &driver->program->rules)
        if (is_late(driver, *rule, since_step))
            writer_printf(&names, "%s`%s`", names.length ? ", " : "", (*rule)->def.name.data);
    diag_error(driver->diags, SPAN_OF_FILE(driver->graph->path), "no fixed point: %s; still firing: %s", what,
               writer_contents(&names).data);
    writer_free(&names);
    unsigned notes = 0;
    vec_each (rule, &driver->program->rules)
        if (is_late(driver, *rule, since_step) && (*rule)->def.decl && notes++ < MOST_NOTES)
            diag_note(driver->diags, (*rule)->def.decl->span, "this rule keeps firing");
    driver->end = RUN_UNSETTLED;
}

void unsettled_budget(Driver *driver, const Pass *pass)
{
    const Budget *budget = &driver->budget;
    bool is_growth = budget->steps != budget->most_steps; /* which may take very few steps */
    uint64_t window = MIN(budget_window(budget->steps), is_growth ? budget->steps / 4 + 1 : budget->steps);
    const char *what = arena_printf(&driver->graph->arena, "the pass `%s` %s %llu rewrites", pass->def.name.data,
                                    is_growth ? "keeps building more and more, after" : "has not settled after",
                                    (unsigned long long)budget->steps);
    report(driver, what, budget->steps - MIN(window, budget->steps));
    diag_help(driver->diags, "if the rules do end, raise the limit with --max-rewrites N, or lift it with 0");
}

void unsettled_repeat(Driver *driver, const Step *repeat, unsigned laps, uint64_t since_step)
{
    report(driver, arena_printf(&driver->graph->arena, "a `repeat` has not settled after %u laps", laps), since_step);
    diag_note(driver->diags, repeat->decl->span, "this is the `repeat`");
    diag_help(driver->diags, "if the passes do settle, lift the limit with --max-rewrites 0");
}
