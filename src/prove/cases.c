#include "prove/cases.h"

#include <stdlib.h>

static void assume_claims(Explorer *explorer)
{
    for (size_t i = 0; i < explorer->facts.count; i++)
        explore_assume(explorer, smt_not(&explorer->smt, fact_claim_is(explorer, explorer->facts.items[i], false)));
}

static Case with_axioms(Smt *smt, Case alone, Term axioms)
{
    return (Case){smt_and(smt, alone.fires, axioms), smt_and(smt, alone.has_value, axioms),
                  smt_and(smt, alone.fails, axioms), .has_value_alone = alone.has_value};
}

static Vertex *result_of(Explorer *explorer, const RuleIR *rule)
{
    Vertex *root = vertex_find(explorer->path.root);
    if (root->is_open)
        explore_unsupported(explorer, "a pattern for any number or order of inputs is not translated");
    if (!vertex_is_computed(explorer, root))
        explore_unsupported(explorer, "it applies to values of any operator, also those that have no meaning");
    Vertex *result = vertex_of(explorer, sym_evaluate(explorer, rule->results.items));
    if (!result || !types_settle(explorer, result, vertex_dtype(explorer, root), false))
        explore_abandon(explorer);
    if (root->dtype && !result->dtype)
        explore_unsupported(explorer, "its result has no type, unlike what it replaces");
    if (root->dtype && result->dtype != root->dtype) {
        if (explorer->program->dialect)
            explore_unsupported(explorer,
                                "where dtypes are not known, its result may have another than what it replaces");
        explorer->refusal = "its result has another type than what it replaces";
        explore_abandon(explorer);
    }
    return result;
}

static Term agree(Explorer *explorer, const Rule *rule, Sym before, Sym after)
{
    Smt *smt = &explorer->smt;
    Term same = sym_identical(explorer, before, after);
    if (rule->floats != FLOATS_FLIPS_ZEROS || !sym_is_real(before) || !sym_is_real(after))
        return same;
    return smt_or(smt, same,
                  smt_test_floats(smt, SMT_FLOAT_EQUAL, sym_as_real(explorer, before).number,
                                  sym_as_real(explorer, after).number));
}

/* The result refines the root: it may be anything where that is undefined, and any value where that is poison. */
static Case case_of_rule(Explorer *explorer, const Rule *rule)
{
    Smt *smt = &explorer->smt;
    Path *path = &explorer->path;
    explore_enter(explorer, rule->def.ir);
    match_rule(explorer, rule->def.ir);
    Vertex *result = result_of(explorer, rule->def.ir), *root = vertex_find(path->root);
    explore_assume(explorer, smt_not(smt, smt_or(smt, path->failures.fault, path->failures.refusal)));
    axioms_match(explorer);
    Sym before = vertex_value(explorer, root), after = vertex_value(explorer, result);
    Term differs = smt_or(smt, after.unknown, smt_not(smt, agree(explorer, rule, before, after)));
    Term is_worse = smt_or(smt, vertex_find(result)->undefined, smt_and(smt, smt_not(smt, before.unknown), differs));
    Term axioms = axioms_hold(explorer);
    assume_claims(explorer);
    Term is_defined = smt_and(smt, path->assumed, smt_not(smt, root->undefined));
    Case alone = {path->assumed, smt_and(smt, is_defined, smt_not(smt, before.unknown)),
                  .fails = smt_and(smt, is_defined, is_worse)};
    return with_axioms(smt, alone, axioms);
}

static Case case_of_analysis(Explorer *explorer, const Analysis *analysis)
{
    Vertex *root = explorer->path.root;
    const Signature *signature = analysis->signature;
    root->is_bare = signature->result == UNTYPED;
    if (!root->is_bare) {
        const TypeVariable *variable = &signature->variables[signature->result];
        root->dtype = variable->dtypes[explore_choose(explorer, variable->count)];
        if (types_is_left_out(explorer, variable, root->dtype))
            explore_abandon(explorer);
    }
    Fact fact = fact_by_cases(explorer, analysis, root);
    axioms_match(explorer);
    Term is_true = fact_claim_is(explorer, fact, true), is_false = fact_claim_is(explorer, fact, false);
    Term axioms = axioms_hold(explorer);
    assume_claims(explorer);
    Term holds = smt_and(&explorer->smt, explorer->path.assumed, is_true);
    Case alone = {holds, holds, .fails = smt_and(&explorer->smt, explorer->path.assumed, is_false)};
    return with_axioms(&explorer->smt, alone, axioms);
}

static bool run_path(Explorer *explorer, const Def *theorem, Case *found)
{
    arena_rewind(&explorer->arena, (ArenaMark){0});
    explorer->vertices.count = explorer->pending.count = explorer->facts.count = explorer->free_attributes.count = 0;
    explorer->instances.count = explorer->literals.count = 0;
    intmap_free(explorer->heap, &explorer->implied);
    intmap_free(explorer->heap, &explorer->answers);
    explorer->path = (Path){.assumed = ALWAYS, .frame.guard = ALWAYS};
    if (setjmp(explorer->escape))
        return false;
    explorer->path.root = vertex_new(explorer, VERTEX_ANY);
    if (theorem->kind == DECL_RULE)
        *found = case_of_rule(explorer, (const Rule *)theorem);
    else
        *found = case_of_analysis(explorer, (const Analysis *)theorem);
    found->fails = smt_or(&explorer->smt, found->fails, explorer->path.beyond);
    found->size = explorer->path.size;
    vec_each (vertex, &explorer->vertices)
        explorer->has_dtype[(*vertex)->dtype] |= !(*vertex)->arity || (*vertex)->dtype != DTYPE_BOOL;
    return true;
}

static bool next_path(Choices *choices)
{
    while (choices->count && vec_last(choices).taken + 1 == vec_last(choices).count)
        choices->count--;
    if (choices->count)
        vec_last(choices).taken++;
    return choices->count;
}

static void copy_choices(Heap *heap, Choices *to, const Choices *from)
{
    to->count = 0;
    vec_each (choice, from)
        vec_push(heap, to, *choice);
}

static int by_size(const void *first, const void *second)
{
    const Case *a = first, *b = second;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Where axioms contradict each other, all cases look alike. */
static bool is_new(Explorer *explorer, IntMap *seen, const Case *found)
{
    Term fires = found->fires == NEVER ? found->has_value_alone : found->fires;
    return !(*intmap_at(explorer->heap, seen, (uint64_t)fires << 32 | found->fails))++;
}

bool cases_find(Explorer *explorer, const Def *theorem, Cases *cases)
{
    IntMap seen = {0};
    uint32_t paths = 0;
    bool has_more;
    explorer->choices.count = 0;
    do {
        Case found;
        if (run_path(explorer, theorem, &found) && is_new(explorer, &seen, &found)) {
            found.number = paths;
            copy_choices(explorer->heap, &found.choices, &explorer->choices);
            vec_push(explorer->heap, cases, found);
        }
        has_more = next_path(&explorer->choices);
    } while (has_more && !explorer->obstacle && ++paths < MAX_PATHS);
    intmap_free(explorer->heap, &seen);
    if (cases->count)
        qsort(cases->items, cases->count, sizeof(Case), by_size);
    return !has_more && !explorer->obstacle;
}

void cases_revisit(Explorer *explorer, const Def *theorem, const Case *wanted)
{
    Case found = {0};
    copy_choices(explorer->heap, &explorer->choices, &wanted->choices);
    run_path(explorer, theorem, &found);
    assert(found.fails == wanted->fails);
}
