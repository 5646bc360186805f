/* What the rule files state about nodes that cannot be computed. An axiom is assumed wherever it matches such nodes. */
#include "prove/symbolic/symbolic.h"

typedef struct Uncomputed {
    Vertex **items;
    uint32_t count;
} Uncomputed;

/* One whose operator is not known might match too. To leave it out only assumes less. */
static Uncomputed find_uncomputed(Explorer *explorer)
{
    Uncomputed found = {.items = arena_alloc(&explorer->arena, explorer->vertices.count, sizeof(void *))};
    vec_each (each, &explorer->vertices) {
        Vertex *vertex = *each;
        if (!vertex->same && !vertex->is_new && vertex->op && !vertex_is_computed(explorer, vertex))
            found.items[found.count++] = vertex;
    }
    return found;
}

static void try_axiom(Explorer *explorer, const Def *axiom, Vertex *const *chosen)
{
    Suspended outer = explore_suspend(explorer);
    explore_enter(explorer, axiom->ir);
    match_axiom(explorer, axiom, chosen);
    explore_resume(explorer, outer);
}

static bool may_have_head(const Ir *pattern, OpId op)
{
    switch (pattern->kind) {
    case PATTERN_NODE: return !pattern->op || pattern->op == op;
    case PATTERN_BOTH: return may_have_head(ir_part(pattern, 1), op);
    case PATTERN_NAMED: return may_have_head(ir_part(pattern, 0), op);
    case PATTERN_EITHER: return may_have_head(ir_part(pattern, 0), op) || may_have_head(ir_part(pattern, 1), op);
    default: return true;
    }
}

/* Tries each candidate for each pattern from `next` on. */
static void try_candidates(Explorer *explorer, const Def *axiom, Uncomputed candidates, Vertex **chosen, uint32_t next)
{
    if (next == axiom->ir->roots.count) {
        try_axiom(explorer, axiom, chosen);
        return;
    }
    for (uint32_t i = 0; i < candidates.count; i++) {
        explore_step(explorer);
        chosen[next] = candidates.items[i];
        if (may_have_head(&axiom->ir->roots.items[next].pattern, chosen[next]->op))
            try_candidates(explorer, axiom, candidates, chosen, next + 1);
    }
}

void axioms_match(Explorer *explorer)
{
    Uncomputed candidates = find_uncomputed(explorer);
    vec_each (axiom, &explorer->program->axioms) {
        Vertex **chosen = arena_alloc(&explorer->arena, (*axiom)->ir->roots.count, sizeof(void *));
        explorer->path.axiom = *axiom;
        try_candidates(explorer, *axiom, candidates, chosen, 0);
    }
    explorer->path.axiom = NULL;
}

/* In the claim, a variable stands for what its vertex computes. Returns where one of them is undefined. */
static Term read_values(Explorer *explorer, Sym *variables, uint32_t count)
{
    Term undefined = NEVER;
    for (Sym *variable = variables; variable < variables + count; variable++) {
        if (variable->kind != SYM_VERTEX)
            continue;
        Vertex *vertex = vertex_find(variable->vertex);
        if (vertex_dtype(explorer, vertex) || vertex->is_bare) {
            *variable = sym_or_unknown(explorer, vertex_value(explorer, vertex), variable->unknown);
            undefined = smt_or(&explorer->smt, undefined, vertex->undefined);
        } else {
            *variable = (Sym){SYM_OPAQUE, .obstacle = "the claim reads a value that no operator gives a type"};
        }
    }
    return undefined;
}

static Term claim_is_false(Explorer *explorer, Instance instance)
{
    Smt *smt = &explorer->smt;
    const RuleIR *axiom = instance.axiom->ir;
    Term is_void =
        smt_or(smt, smt_not(smt, instance.applies), read_values(explorer, instance.variables, axiom->variable_count));
    Suspended outer = explore_suspend(explorer);
    explore_enter(explorer, axiom);
    explorer->path.frame.variables = instance.variables;
    explorer->path.frame.is_meaning = true;
    Sym claim = sym_evaluate(explorer, axiom->results.items);
    if (claim.kind == SYM_OPAQUE)
        explore_unsupported(explorer, "%s", claim.obstacle);
    if (claim.unknown != ALWAYS && !sym_is_truth(claim))
        explore_unsupported(explorer, "the claim is neither true nor false");
    Sym truth = sym_as_truth(explorer, claim);
    Failures failures = explore_resume(explorer, outer);
    is_void = smt_or(smt, is_void, smt_or(smt, truth.unknown, smt_or(smt, failures.fault, failures.refusal)));
    return smt_not(smt, smt_or(smt, is_void, truth.truth));
}

Term axioms_hold(Explorer *explorer)
{
    Term is_any_false = NEVER;
    vec_each (instance, &explorer->instances) {
        explorer->path.axiom = instance->axiom;
        explorer->uses_axiom[instance->axiom->index] = true;
        is_any_false = smt_or(&explorer->smt, is_any_false, claim_is_false(explorer, *instance));
    }
    explorer->path.axiom = NULL;
    return smt_not(&explorer->smt, is_any_false);
}
