/* Runs the static checks on the passes and `repeat`s that the root modules define or use. */
#include "check/conflicts/checker.h"
#include "check/conflicts/hints.h"

/* A pass of more rules is searched for loops only within the one that takes it over. */
enum { LARGE_PASS = 32 };

/* All that the roots define or run. */
typedef struct Agenda {
    bool *seen, *is_run;      /* for each of the program's `defs` */
    Vec(const Pass *) passes; /* each after those that it includes */
    Vec(const Step *) repeats;
} Agenda;

static void add_pass(Checker *checker, Agenda *agenda, const Pass *pass)
{
    if (agenda->seen[pass->def.id])
        return;
    agenda->seen[pass->def.id] = true;
    vec_each (required, &pass->required) {
        agenda->is_run[(*required)->def.id] = true;
        add_pass(checker, agenda, *required);
    }
    vec_each (member, &pass->members)
        if (member->via)
            add_pass(checker, agenda, member->via->pass);
    if (checker_owns_module(checker, pass->def.module))
        vec_push(checker->heap, &agenda->passes, pass);
}

static void add_steps(Checker *checker, Agenda *agenda, const Step *steps, const Module *module)
{
    for (const Step *step = steps; step; step = step->next) {
        if (step->kind == STEP_PASS) {
            agenda->is_run[step->pass->def.id] = true;
            add_pass(checker, agenda, step->pass);
        }
        if (step->kind == STEP_PIPELINE && !agenda->seen[step->pipeline->def.id]) {
            agenda->seen[step->pipeline->def.id] = true;
            add_steps(checker, agenda, step->pipeline->steps, step->pipeline->def.module);
        }
        add_steps(checker, agenda, step->body, module);
        add_steps(checker, agenda, step->otherwise, module);
        if (step->kind == STEP_REPEAT && checker_owns_module(checker, module))
            vec_push(checker->heap, &agenda->repeats, step);
    }
}

static void add_root(Checker *checker, Agenda *agenda, const Module *root)
{
    add_steps(checker, agenda, root->steps, root);
    vec_each (pass, &checker->program->passes)
        if ((*pass)->def.module == root)
            add_pass(checker, agenda, *pass);
    vec_each (pipeline, &checker->program->pipelines)
        if ((*pipeline)->def.module == root)
            add_steps(checker, agenda, &(Step){STEP_PIPELINE, .pipeline = *pipeline}, root);
}

static void gather_passes(Checker *checker, const Step *steps, bool *seen, Passes *passes)
{
    for (const Step *step = steps; step; step = step->next) {
        if (step->kind == STEP_PASS && !seen[step->pass->def.id]) {
            seen[step->pass->def.id] = true;
            vec_push(checker->heap, passes, step->pass);
        }
        if (step->kind == STEP_PIPELINE && !seen[step->pipeline->def.id]) {
            seen[step->pipeline->def.id] = true;
            gather_passes(checker, step->pipeline->steps, seen, passes);
        }
        gather_passes(checker, step->body, seen, passes);
        gather_passes(checker, step->otherwise, seen, passes);
    }
}

static void check_cycles(Checker *checker, const Step *step)
{
    bool *seen = heap_new(checker->heap, bool, checker->program->defs.count);
    Passes passes = {0};
    gather_passes(checker, step->kind == STEP_REPEAT ? step->body : step, seen, &passes);
    bool saturates = false;
    vec_each (pass, &passes)
        saturates |= (*pass)->order == ORDER_SATURATE;
    if (!saturates)
        find_cycles(checker, step, &passes);
    vec_free(checker->heap, &passes);
    heap_free(checker->heap, seen);
}

static void measure_conditions(Checker *checker)
{
    checker->intricacy = heap_new(checker->heap, uint32_t, checker->program->rules.count);
    vec_each (rule, &checker->program->rules) {
        Hints hints = {0};
        if ((*rule)->def.decl)
            hints_add(checker->heap, &hints, *rule);
        checker->intricacy[(*rule)->def.index] = hints.size;
        hints_free(checker->heap, &hints);
    }
}

static bool is_taken_over(const Agenda *agenda, const Pass *pass)
{
    vec_each (other, &agenda->passes)
        vec_each (member, &(*other)->members)
            if (member->via && member->via->pass == pass && !(*other)->once)
                return true;
    return false;
}

/* A pass that only ever runs as part of others is checked there, where more rules can join its results. In
 * saturation, rules do not compete. */
static void drop_parts(Checker *checker, Agenda *agenda)
{
    checker->is_checked = heap_new(checker->heap, bool, checker->program->passes.count);
    vec_each (pass, &agenda->passes)
        checker->is_checked[(*pass)->def.index] =
            (*pass)->order != ORDER_SATURATE && (agenda->is_run[(*pass)->def.id] || !is_taken_over(agenda, *pass));
    size_t kept = 0;
    vec_each (pass, &agenda->passes)
        if (checker->is_checked[(*pass)->def.index])
            agenda->passes.items[kept++] = *pass;
    agenda->passes.count = kept;
}

static void check_agenda(Checker *checker, const Agenda *agenda)
{
    vec_each (rule, &checker->program->rules) {
        if (checker_owns(checker, *rule) && !checker_should_stop(checker))
            find_impossible(checker, *rule);
        if (checker->diags->items.count)
            findings_add(checker, (Conflict){GRADE_DEAD, *rule, .second = *rule});
    }
    vec_each (pass, &agenda->passes)
        if (!(*pass)->once && ((*pass)->members.count <= LARGE_PASS || !is_taken_over(agenda, *pass)))
            check_cycles(checker, &(Step){STEP_PASS, .pass = *pass});
    vec_each (repeat, &agenda->repeats)
        check_cycles(checker, *repeat);
    memset(checker->settings->disabled, false, checker->program->defs.count);
    vec_each (pass, &agenda->passes)
        find_shadows(checker, *pass);
    vec_each (pass, &agenda->passes)
        find_overlaps(checker, *pass);
}

void conflicts_check(const Compiled *compiled, CheckRequest request, Heap *heap, Diags *diags)
{
    const Program *program = compiled->program;
    heap = heap_child(heap);
    Checker checker = {program, compiled, heap, {.heap = heap}, diag_new(heap), .space = {program, {.heap = heap}}};
    checker.request = request;
    checker.diags->keeps_parts = request.notes;
    checker.is_thorough = request.all;
    checker.is_blamed = heap_new(heap, bool, program->rules.count);
    checker.settings = settings_new(heap, program);
    checker.settings->shapes.trust = true;
    checker.sandbox = heap_child(heap);
    measure_conditions(&checker);
    vec_each (suppression, &program->suppressions)
        if (suppression->second)
            *intmap_at(heap, &checker.marked, checker_pair_key(suppression->first, suppression->second)) = true;
    Agenda agenda = {heap_new(heap, bool, program->defs.count), .is_run = heap_new(heap, bool, program->defs.count)};
    vec_each (root, &program->roots)
        checker.with_library |= request.with_library && (*root)->is_builtin;
    vec_each (root, &program->roots)
        add_root(&checker, &agenda, *root);
    drop_parts(&checker, &agenda);
    check_agenda(&checker, &agenda);
    findings_report(&checker, request, diags);
    heap_close(heap);
}
