/* What a run knows when it gives up. To find the cycle takes a replay: see check/loops/. */
#include "driver/driver.h"

enum { MAX_NOTES = 8 };

void unsettled_help(const Unsettled *unsettled, Diags *diags)
{
    if (unsettled->repeat)
        diag_help(diags, "if the passes do settle, lift the limit on iterations with --max-rewrites 0");
    else
        diag_help(diags, "if the rules do end, raise the limit with --max-rewrites N, or lift it with 0");
}

void unsettled_headline(const Unsettled *unsettled, const Program *program, const char *path, const char *verdict,
                        Diags *diags)
{
    Writer names = writer_to_memory(&diags->heap);
    vec_each (rule, &program->rules)
        if (unsettled->is_late[(*rule)->def.index])
            writer_printf(&names, "%s`%s`", names.length ? ", " : "", (*rule)->def.name.data);
    diag_error(diags, SPAN_OF_FILE(path), "no fixed point: %s%s; still firing: %s", unsettled->what, verdict,
               writer_contents(&names).data);
    writer_free(&names);
}

void unsettled_report(const Unsettled *unsettled, const Program *program, const char *path, Diags *diags)
{
    unsettled_headline(unsettled, program, path, "", diags);
    unsigned notes = 0;
    vec_each (rule, &program->rules)
        if (unsettled->is_late[(*rule)->def.index] && (*rule)->def.decl && notes++ < MAX_NOTES)
            diag_note(diags, (*rule)->def.decl->span, "this rule keeps firing");
    if (unsettled->repeat)
        diag_note(diags, unsettled->repeat->decl->span, "this is the `repeat`");
    unsettled_help(unsettled, diags);
}

static void give_up(Driver *driver, const char *what, const Step *repeat, uint64_t since_step)
{
    bool *is_late = arena_new(&driver->graph->arena, bool, driver->program->rules.count);
    for (size_t i = 0; i < driver->program->rules.count; i++)
        is_late[i] = driver->budget.last_step[i] > since_step;
    Unsettled unsettled = {what, repeat, driver->budget.steps, driver->input_nodes, is_late};
    if (driver->request->unsettled)
        *driver->request->unsettled = unsettled;
    else
        unsettled_report(&unsettled, driver->program, driver->graph->path, driver->diags);
    driver->end = RUN_UNSETTLED;
}

void unsettled_budget(Driver *driver, const Pass *pass)
{
    const Budget *budget = &driver->budget;
    bool is_growth = budget->steps != budget->max_steps; /* which may take very few steps */
    uint64_t window = MIN(budget_window(budget->steps), is_growth ? budget->steps / 4 + 1 : budget->steps);
    const char *what = arena_printf(&driver->graph->arena, "the pass `%s` %s %llu rewrite%s", pass->def.name.data,
                                    is_growth ? "keeps building more and more, after" : "has not settled after",
                                    (unsigned long long)budget->steps, plural_s(budget->steps));
    give_up(driver, what, NULL, budget->steps - MIN(window, budget->steps));
}

void unsettled_cycle(Driver *driver, const Pass *pass, uint64_t since_step)
{
    const char *what =
        arena_printf(&driver->graph->arena, "the pass `%s` comes back to the same graph, after %llu rewrite%s",
                     pass->def.name.data, (unsigned long long)driver->budget.steps, plural_s(driver->budget.steps));
    give_up(driver, what, NULL, since_step);
}

void unsettled_repeat(Driver *driver, const Step *repeat, unsigned iterations, uint64_t since_step)
{
    give_up(driver, arena_printf(&driver->graph->arena, "a `repeat` has not settled after %u iterations", iterations),
            repeat, since_step);
}
