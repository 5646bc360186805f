/* Which passes, rules and pairs the static checks look at. */
#include "check/conflicts/hints.h"
#include "check/conflicts/lab.h"

/* A pass of more rules is searched for loops only within the one that takes it over. */
enum { LARGE_PASS = 32 };
enum { MAX_WARNINGS = 100 }; /* no more would be printed */

/* All that the roots define or run. */
typedef struct Agenda {
    bool *seen, *is_run;      /* for each of the program's `defs` */
    Vec(const Pass *) passes; /* each after those that it includes */
    Vec(const Step *) repeats;
} Agenda;

static bool owns_module(const Lab *lab, const Module *module)
{
    return module && (!module->is_builtin || lab->with_library);
}

bool lab_owns(const Lab *lab, const Rule *rule)
{
    return owns_module(lab, rule->def.module);
}

static uint64_t pair_key(const Rule *a, const Rule *b)
{
    return (uint64_t)MIN(a->def.index, b->def.index) << 32 | MAX(a->def.index, b->def.index);
}

bool lab_may_pair(const Lab *lab, const Pass *pass, uint32_t a, uint32_t b)
{
    const Member *x = &pass->members.items[a], *y = &pass->members.items[b];
    for (const Via *i = x->via, *j = y->via; i && j && i->pass == j->pass; i = i->next, j = j->next)
        if (lab->is_judged[i->pass->def.index])
            return false; /* they have met there */
    return lab->diags->warnings < MAX_WARNINGS && !lab->is_blamed[x->rule->def.index] &&
           !lab->is_blamed[y->rule->def.index] && x->rule != y->rule && !x->rule->native && !y->rule->native &&
           (lab_owns(lab, x->rule) || lab_owns(lab, y->rule)) &&
           !intmap_get(&lab->reported, pair_key(x->rule, y->rule));
}

void lab_note_pair(Lab *lab, const Rule *a, const Rule *b)
{
    *intmap_at(lab->heap, &lab->reported, pair_key(a, b)) = true;
}

void conflicts_suggest_mark(const Rule *first, const Rule *second, const char *otherwise, Diags *diags)
{
    diag_help(diags, "%s; if it is meant, write: intended %s, %s: \"why\"", otherwise, first->def.name.data,
              second->def.name.data);
}

static void add_pass(Lab *lab, Agenda *agenda, const Pass *pass)
{
    if (agenda->seen[pass->def.id])
        return;
    agenda->seen[pass->def.id] = true;
    vec_each (required, &pass->required) {
        agenda->is_run[(*required)->def.id] = true;
        add_pass(lab, agenda, *required);
    }
    vec_each (member, &pass->members)
        if (member->via)
            add_pass(lab, agenda, member->via->pass);
    if (owns_module(lab, pass->def.module))
        vec_push(lab->heap, &agenda->passes, pass);
}

static void add_steps(Lab *lab, Agenda *agenda, const Step *steps, const Module *module)
{
    for (const Step *step = steps; step; step = step->next) {
        if (step->kind == STEP_PASS) {
            agenda->is_run[step->pass->def.id] = true;
            add_pass(lab, agenda, step->pass);
        }
        if (step->kind == STEP_PIPELINE && !agenda->seen[step->pipeline->def.id]) {
            agenda->seen[step->pipeline->def.id] = true;
            add_steps(lab, agenda, step->pipeline->steps, step->pipeline->def.module);
        }
        add_steps(lab, agenda, step->body, module);
        add_steps(lab, agenda, step->otherwise, module);
        if (step->kind == STEP_REPEAT && owns_module(lab, module))
            vec_push(lab->heap, &agenda->repeats, step);
    }
}

static void add_root(Lab *lab, Agenda *agenda, const Module *root)
{
    add_steps(lab, agenda, root->steps, root);
    vec_each (pass, &lab->program->passes)
        if ((*pass)->def.module == root)
            add_pass(lab, agenda, *pass);
    vec_each (pipeline, &lab->program->pipelines)
        if ((*pipeline)->def.module == root)
            add_steps(lab, agenda, &(Step){STEP_PIPELINE, .pipeline = *pipeline}, root);
}

static void gather_passes(Lab *lab, const Step *steps, bool *seen, Passes *passes)
{
    for (const Step *step = steps; step; step = step->next) {
        if (step->kind == STEP_PASS && !seen[step->pass->def.id]) {
            seen[step->pass->def.id] = true;
            vec_push(lab->heap, passes, step->pass);
        }
        if (step->kind == STEP_PIPELINE && !seen[step->pipeline->def.id]) {
            seen[step->pipeline->def.id] = true;
            gather_passes(lab, step->pipeline->steps, seen, passes);
        }
        gather_passes(lab, step->body, seen, passes);
        gather_passes(lab, step->otherwise, seen, passes);
    }
}

static void check_circles(Lab *lab, const Step *step)
{
    bool *seen = heap_new(lab->heap, bool, lab->program->defs.count);
    Passes passes = {0};
    gather_passes(lab, step->kind == STEP_REPEAT ? step->body : step, seen, &passes);
    find_circles(lab, step, &passes);
    vec_free(lab->heap, &passes);
    heap_free(lab->heap, seen);
}

static void measure_conditions(Lab *lab)
{
    lab->intricacy = heap_new(lab->heap, uint32_t, lab->program->rules.count);
    vec_each (rule, &lab->program->rules) {
        Hints hints = {0};
        if ((*rule)->def.decl)
            hints_add(lab->heap, &hints, lab->program, *rule);
        lab->intricacy[(*rule)->def.index] = hints.size;
        hints_free(lab->heap, &hints);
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

/* A pass that only ever runs as part of others is judged there, where more rules can join its results. */
static void drop_parts(Lab *lab, Agenda *agenda)
{
    lab->is_judged = heap_new(lab->heap, bool, lab->program->passes.count);
    vec_each (pass, &agenda->passes)
        lab->is_judged[(*pass)->def.index] = agenda->is_run[(*pass)->def.id] || !is_taken_over(agenda, *pass);
    size_t kept = 0;
    vec_each (pass, &agenda->passes)
        if (lab->is_judged[(*pass)->def.index])
            agenda->passes.items[kept++] = *pass;
    agenda->passes.count = kept;
}

static void check_agenda(Lab *lab, const Agenda *agenda)
{
    vec_each (rule, &lab->program->rules)
        if (lab_owns(lab, *rule))
            find_impossible(lab, *rule);
    vec_each (pass, &agenda->passes)
        if (!(*pass)->once && ((*pass)->members.count <= LARGE_PASS || !is_taken_over(agenda, *pass)))
            check_circles(lab, &(Step){STEP_PASS, .pass = *pass});
    vec_each (repeat, &agenda->repeats)
        check_circles(lab, *repeat);
    memset(lab->settings->disabled, false, lab->program->defs.count);
    vec_each (pass, &agenda->passes)
        find_shadows(lab, *pass);
    vec_each (pass, &agenda->passes)
        find_overlaps(lab, *pass);
}

void conflicts_check(const Compiled *compiled, bool with_library, Heap *heap, Diags *diags)
{
    const Program *program = compiled->program;
    heap = heap_child(heap);
    Lab lab = {program, compiled, heap, {.heap = heap}, diags, .space = {program, {.heap = heap}}};
    lab.is_blamed = heap_new(heap, bool, program->rules.count);
    lab.settings = settings_new(heap, program);
    lab.settings->shapes.trust = true;
    lab.bench = heap_child(heap);
    measure_conditions(&lab);
    vec_each (suppression, &program->suppressions)
        if (suppression->second)
            lab_note_pair(&lab, suppression->first, suppression->second);
    Agenda agenda = {heap_new(heap, bool, program->defs.count), .is_run = heap_new(heap, bool, program->defs.count)};
    vec_each (root, &program->roots)
        lab.with_library |= with_library && (*root)->is_builtin;
    vec_each (root, &program->roots)
        add_root(&lab, &agenda, *root);
    drop_parts(&lab, &agenda);
    size_t first = diags->items.count;
    check_agenda(&lab, &agenda);
    diag_sort(diags, first);
    heap_close(heap);
}
