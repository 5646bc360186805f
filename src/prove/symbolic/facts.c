/* The facts of analyses. Whoever asks for one gets any for which the claim is not false. */
#include "prove/symbolic/symbolic.h"

/* False for a value of a type that the analysis is not for. */
static bool choose_types(Explorer *explorer, const Analysis *analysis, Vertex *vertex, TypeChoice *choice)
{
    const Signature *signature = analysis->signature;
    *choice = (TypeChoice){0};
    for (uint32_t i = 0; i < signature->variable_count; i++)
        choice->dtypes[i] = i == signature->result ? DTYPE_UNKNOWN : signature->variables[i].dtypes[0];
    bool is_of_words =
        !explorer->program->dialect && !explorer->program->ops.has_types && dtype_is_integer(explorer->bare_dtype);
    if (signature->result == UNTYPED && !is_of_words)
        explore_unsupported(explorer, "the values of `%s` have no type", analysis->def.name.data);
    if (signature->result == UNTYPED)
        return true;
    DType dtype = vertex_dtype(explorer, vertex);
    if (!dtype)
        explore_unsupported(explorer, "it asks `%s` about a value that has no type", analysis->def.name.data);
    return signature_bind(signature, choice, signature->result, dtype);
}

static Sym any_item(Explorer *explorer, DType dtype, Term unknown)
{
    Sym item = sym_element(explorer, explore_variable(explorer, dtype == DTYPE_BOOL ? 1 : dtype_width(dtype)), dtype);
    item.dtype = DTYPE_UNKNOWN;
    item.unknown = unknown;
    return item;
}

static Sym any_fact(Explorer *explorer, const Analysis *analysis, const TypeChoice *choice)
{
    Sym *items = arena_new(&explorer->arena, Sym, analysis->item_count);
    for (uint32_t i = 0; i < analysis->item_count; i++)
        items[i] = any_item(explorer, choice->dtypes[analysis->places[i]], explore_variable(explorer, 0));
    if (!analysis->is_list)
        return items[0];
    return sym_or_unknown(explorer, sym_list(items, analysis->item_count), explore_variable(explorer, 0));
}

/* The proof of an analysis is an induction, over the graph and then over the analyses as they are declared. */
Sym fact_of(Explorer *explorer, const Analysis *analysis, Sym value)
{
    const char *name = analysis->def.name.data;
    if (value.kind == SYM_OPAQUE || value.unknown == ALWAYS)
        return value;
    if (value.kind != SYM_VERTEX || !analysis->item_count || explorer->path.frame.is_meaning)
        return explore_opaque(explorer, arena_printf(&explorer->arena, "the facts of `%s` have no type", name));
    Vertex *vertex = vertex_find(value.vertex);
    if (explorer->proving && vertex == vertex_find(explorer->path.root) &&
        analysis->number >= explorer->proving->number)
        explore_unsupported(explorer, "it asks `%s` about the value itself", name);
    if (explorer->proving && vertex->is_new)
        return explore_fault(explorer, smt_not(&explorer->smt, value.unknown));
    TypeChoice choice;
    if (!types_settle(explorer, vertex, DTYPE_UNKNOWN, false) || !choose_types(explorer, analysis, vertex, &choice))
        return SYM_UNKNOWN;
    vec_each (fact, &explorer->facts)
        if (fact->analysis == analysis && vertex_find(fact->vertex) == vertex)
            return sym_or_unknown(explorer, fact->value, value.unknown);
    explorer->uses_analysis[analysis->number] |= analysis->claim != NULL;
    vec_push(explorer->heap, &explorer->facts, (Fact){vertex, analysis, any_fact(explorer, analysis, &choice)});
    return sym_or_unknown(explorer, vec_last(&explorer->facts).value, value.unknown);
}

static Sym typed_item(Explorer *explorer, Sym item, DType dtype)
{
    item = sym_convert(explorer, sym_scalar(explorer, item), dtype);
    item.dtype = DTYPE_UNKNOWN;
    return item;
}

static Sym typed_fact(Explorer *explorer, const Analysis *analysis, const TypeChoice *choice, Sym fact)
{
    if (fact.kind == SYM_OPAQUE)
        explore_unsupported(explorer, "%s", fact.obstacle);
    if (!analysis->is_list)
        return typed_item(explorer, fact, choice->dtypes[analysis->places[0]]);
    if (fact.kind != SYM_LIST || fact.count != analysis->item_count)
        return SYM_UNKNOWN;
    Sym *items = arena_new(&explorer->arena, Sym, fact.count);
    for (uint32_t i = 0; i < fact.count; i++)
        items[i] = typed_item(explorer, fact.items[i], choice->dtypes[analysis->places[i]]);
    return sym_or_unknown(explorer, sym_list(items, fact.count), fact.unknown);
}

Fact fact_by_cases(Explorer *explorer, const Analysis *analysis, Vertex *vertex)
{
    TypeChoice choice;
    if (!analysis->item_count)
        explore_unsupported(explorer, "its facts have no type");
    choose_types(explorer, analysis, vertex, &choice);
    Sym argument = sym_vertex(vertex);
    Suspended outer = explore_suspend(explorer);
    Sym fact =
        typed_fact(explorer, analysis, &choice, sym_run(explorer, analysis->def.ir, sym_list(&argument, 1), &choice));
    Failures failures = explore_resume(explorer, outer);
    return (Fact){vertex, analysis,
                  sym_or_unknown(explorer, fact, smt_or(&explorer->smt, failures.fault, failures.refusal))};
}

Term fact_claim_is(Explorer *explorer, Fact fact, bool wanted)
{
    Smt *smt = &explorer->smt;
    TypeChoice choice;
    if (!fact.analysis->claim || !choose_types(explorer, fact.analysis, fact.vertex, &choice))
        return NEVER;
    Sym arguments[] = {vertex_value(explorer, fact.vertex), fact.value};
    Suspended outer = explore_suspend(explorer);
    explorer->path.frame.is_meaning = true;
    Sym truth = sym_as_truth(explorer, sym_run(explorer, fact.analysis->claim->ir, sym_list(arguments, 2), &choice));
    Failures failures = explore_resume(explorer, outer);
    Term is_void = smt_or(smt, smt_or(smt, failures.fault, failures.refusal), vertex_find(fact.vertex)->undefined);
    return smt_and(smt, smt_not(smt, smt_or(smt, is_void, truth.unknown)), smt_equal(smt, truth.truth, wanted));
}
