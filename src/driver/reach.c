#include "driver/reach.h"

#include "driver/driver.h"

typedef struct Reacher {
    Heap *heap;
    const Settings *settings;
    bool *disabled; /* for each of the program's `defs`, as the enclosing steps leave them */
    bool *rules;
} Reacher;

/* `seen` spares passes that many others require. */
static void reach_pass(Reacher *reacher, const Pass *pass, bool is_required, bool *seen)
{
    const Settings *settings = reacher->settings;
    if (reacher->disabled[pass->def.id])
        return;
    bool is_whole = is_required || !settings->has_chosen || settings->chosen[pass->def.id], runs = is_whole;
    vec_each (member, &pass->members) {
        if ((is_whole || member_is_marked(settings->chosen, member)) && !member_is_marked(reacher->disabled, member))
            runs = reacher->rules[member->rule->def.index] = true;
    }
    vec_each (required, &pass->required) {
        if (runs && !seen[(*required)->def.index]) {
            seen[(*required)->def.index] = true;
            reach_pass(reacher, *required, true, seen);
        }
    }
}

static void reach_from_pass(Reacher *reacher, const Pass *pass)
{
    bool *seen = heap_new(reacher->heap, bool, reacher->settings->program->passes.count);
    reach_pass(reacher, pass, false, seen);
    heap_free(reacher->heap, seen);
}

static void reach_steps(Reacher *reacher, const Step *steps, const Scope *scope);

static void reach_named(Reacher *reacher, const Step *step, const Scope *scope)
{
    const Def *def = step->kind == STEP_PASS ? &step->pass->def : &step->pipeline->def;
    if (reacher->disabled[def->id])
        return;
    const Step *stand_in = scope_stand_in(&scope, def);
    if (stand_in)
        reach_steps(reacher, stand_in, scope);
    else if (step->kind == STEP_PASS)
        reach_from_pass(reacher, step->pass);
    else
        reach_steps(reacher, step->pipeline->steps, scope);
}

static void reach_with_settings(Reacher reacher, const Step *step, const Scope *outer)
{
    size_t count = reacher.settings->program->defs.count;
    reacher.disabled = memcpy(heap_new(reacher.heap, bool, count), reacher.disabled, count);
    for (const StepSetting *setting = step->settings; setting; setting = setting->next)
        if (setting->kind == SETS_NONE)
            reacher.disabled[setting->target->id] = true;
    reach_named(&reacher, step, &(Scope){step, outer});
    heap_free(reacher.heap, reacher.disabled);
}

static void reach_steps(Reacher *reacher, const Step *steps, const Scope *scope)
{
    for (const Step *step = steps; step; step = step->next) {
        if (step->kind == STEP_REPEAT || step->kind == STEP_BRANCH) {
            reach_steps(reacher, step->body, scope);
            reach_steps(reacher, step->otherwise, scope);
        } else if (step->settings) {
            reach_with_settings(*reacher, step, scope);
        } else {
            reach_named(reacher, step, scope);
        }
    }
}

bool *reach_rules(Heap *heap, const Settings *settings)
{
    const Program *program = settings->program;
    Reacher reacher = {heap, settings, settings->disabled, heap_new(heap, bool, program->rules.count)};
    reach_steps(&reacher, settings->steps, NULL);
    if (settings->steps)
        return reacher.rules;
    vec_each (root, &program->roots)
        reach_steps(&reacher, (*root)->steps, NULL);
    /* What `--only` names is run even if no pipeline has it. */
    vec_each (pass, &program->passes)
        if (settings->has_chosen)
            reach_from_pass(&reacher, *pass);
    return reacher.rules;
}
