/* Backtracking is by starting again: a way is the list of its choices, which counts up like an odometer. */
#include "check/conflicts/fit.h"

enum { MAX_TRIES = 512, MAX_DEPTH = 64, SIBLINGS = 2 };

uint32_t fit_choose(Fit *fit, uint32_t count)
{
    fit->is_cut |= count > UINT8_MAX || (count > 1 && fit->next_choice == MAX_CHOICES);
    if (count <= 1 || fit->next_choice == MAX_CHOICES)
        return 0;
    if (fit->next_choice == fit->choice_count)
        fit->choices[fit->choice_count++] = (FitChoice){0, (uint8_t)MIN(count, UINT8_MAX)};
    return fit->choices[fit->next_choice++].taken;
}

static bool advance(Fit *fit)
{
    for (; fit->choice_count; fit->choice_count--) {
        FitChoice *last = &fit->choices[fit->choice_count - 1];
        if (++last->taken < last->offered)
            return true;
    }
    return false;
}

static void define(Fit *fit, Str name, Term *term, const Expr *expr)
{
    fit->meanings = arena_copy(&fit->space->arena, &(Meaning){name, term, expr, fit->meanings}, 1, sizeof(Meaning));
}

static Term *term_named(const Fit *fit, const Expr *name)
{
    const Meaning *meaning = name->kind == EXPR_NAME ? term_meaning(fit->meanings, name->name) : NULL;
    return meaning ? meaning->term : NULL;
}

bool fit_variable(Fit *fit, Str name, Term *term)
{
    const Meaning *earlier = term_meaning(fit->meanings, name);
    if (earlier && earlier->term)
        return term_unify(fit->space, earlier->term, term);
    if (str_is(name, "_"))
        return true;
    define(fit, name, term, NULL);
    if (!term->name.length && term->age >= fit->start.age)
        term->name = name;
    return true;
}

/* Among siblings, what `@` and `const` name differs from one to the next. */
static bool fit_tagged(Fit *fit, Str name, Term *term)
{
    return fit->in_siblings || fit_variable(fit, name, term);
}

static bool fit_constant(Fit *fit, const Expr *pattern, Term *term)
{
    Term *constant = term_new(fit->space, TERM_HOLE);
    constant->is_constant = true;
    return term_unify(fit->space, term, constant) &&
           (pattern->kind == EXPR_NAME ? fit_tagged(fit, pattern->name, term) : fit_pattern(fit, pattern, term));
}

static bool is_operator_list(const Expr *list)
{
    expr_each (item, list->first)
        if (item->kind != EXPR_OPERATOR)
            return false;
    return list->kind == EXPR_LIST && list->count;
}

/* The term for `f` or `operator(v)`, if that is the head of a node. */
static Term *head_named(const Fit *fit, const Expr *expr)
{
    if (expr->kind == EXPR_OPERATOR)
        return term_operator(fit->space, expr->op);
    if (expr->kind == EXPR_CALL && str_is(expr->name, "operator") && expr->count == 1) {
        Term *node = term_named(fit, expr->first);
        return node && term_find(node)->kind == TERM_NODE ? term_find(node)->head : NULL;
    }
    Term *term = term_named(fit, expr);
    return term && term->is_head ? term : NULL;
}

static bool leave_as_fact(Fit *fit, const Expr *condition)
{
    vec_push(fit->space->arena.heap, &fit->space->facts, (Fact){condition, fit->meanings, fit->module});
    return true;
}

/* What a condition says of the shape of the term is part of the pattern. The rest is left as a fact. */
static bool fit_condition(Fit *fit, const Expr *condition)
{
    const Expr *left = condition->first, *right = left ? left->next : NULL;
    if (!right)
        return leave_as_fact(fit, condition);
    if (condition->kind == EXPR_AND)
        return fit_condition(fit, left) && fit_condition(fit, right);
    if (condition->kind == EXPR_IS && term_named(fit, left))
        return fit_pattern(fit, right, term_named(fit, left));
    Term *head = condition->kind == EXPR_BINARY ? head_named(fit, left) : NULL;
    if (head && condition->binary == BINARY_IN && is_operator_list(right))
        return term_unify(fit->space, head, head_named(fit, expr_child(right, fit_choose(fit, right->count))));
    if (head && condition->binary == BINARY_EQUAL && head_named(fit, right))
        return term_unify(fit->space, head, head_named(fit, right));
    return leave_as_fact(fit, condition);
}

static bool fit_clauses(Fit *fit, const Expr *clauses)
{
    expr_each (clause, clauses) {
        if (clause->kind == EXPR_KEY)
            define(fit, clause->name, NULL, clause->first);
        else if (!fit_condition(fit, clause))
            return false;
    }
    return true;
}

static bool fit_named(Fit *fit, const Expr *call, const Def *def, Term *term)
{
    const Meaning *outer = fit->meanings;
    const Module *module = fit->module;
    bool in_siblings = fit->in_siblings;
    fit->meanings = NULL;
    fit->module = def->module;
    fit->in_siblings = false;
    bool fits = fit_pattern(fit, def->decl->left, term) && fit_clauses(fit, def->decl->clauses);
    const Meaning *own = fit->meanings;
    fit->meanings = outer;
    fit->module = module;
    fit->in_siblings = in_siblings;
    const Expr *parameter = def->decl->parameters;
    for (const Expr *argument = call->first; fits && argument; argument = argument->next, parameter = parameter->next) {
        const Meaning *bound = term_meaning(own, parameter->name);
        if (bound && bound->term && bound->term->age >= fit->start.age && str_equal(bound->term->name, parameter->name))
            bound->term->name = (Str){0}; /* the rule's own name for it is better */
        fits = !bound || !bound->term || fit_pattern(fit, argument, bound->term);
    }
    return fits;
}

static bool fit_call(Fit *fit, const Expr *call, Term *term)
{
    const Def *def = program_lookup(fit->space->program, fit->module, NAMES_CALLABLE, call->name);
    if (def)
        return fit_named(fit, call, def, term);
    return str_is(call->name, "chain") ? fit_chain(fit, call, term)
                                       : term_unify(fit->space, term, term_literal(fit->space, call));
}

static bool fit_output(Fit *fit, const Expr *pattern, Term *term)
{
    const Expr *node = pattern->first;
    uint32_t any = term_find(term)->kind == TERM_NODE ? term_find(term)->output : 0;
    uint32_t index = pattern->value.kind == VAL_NONE ? any : (uint32_t)pattern->value.integer;
    fit->is_cut |= pattern->value.kind == VAL_NONE;
    if (node->kind == EXPR_TERM || node->kind == EXPR_DYNAMIC || node->kind == EXPR_OPERATOR)
        return fit_node(fit, node, term, index);
    fit->is_cut = true; /* an output of an alternative, or of a named pattern */
    return !index && fit_pattern(fit, node, term);
}

static bool fit_optional(Fit *fit, const Expr *pattern, Term *term)
{
    TermKind kind = term_find(term)->kind;
    bool is_absent = kind == TERM_ABSENT || (kind == TERM_HOLE && fit_choose(fit, 2) == 0);
    return is_absent ? term_unify(fit->space, term, term_new(fit->space, TERM_ABSENT))
                     : fit_pattern(fit, pattern, term);
}

bool fit_pattern(Fit *fit, const Expr *pattern, Term *term)
{
    if (pattern->depth > MAX_DEPTH) {
        fit->is_cut = true;
        return false;
    }
    switch (pattern->kind) {
    case EXPR_NAME: return fit_variable(fit, pattern->name, term);
    case EXPR_LITERAL:
    case EXPR_NEAR: return term_unify(fit->space, term, term_literal(fit->space, pattern));
    case EXPR_OPERATOR:
    case EXPR_TERM:
    case EXPR_DYNAMIC: return fit_node(fit, pattern, term, 0);
    case EXPR_OUTPUT: return fit_output(fit, pattern, term);
    case EXPR_CALL: return fit_call(fit, pattern, term);
    case EXPR_EITHER: return fit_pattern(fit, expr_child(pattern, fit_choose(fit, 2)), term);
    case EXPR_BIND: return fit_tagged(fit, pattern->name, term) && fit_pattern(fit, pattern->first, term);
    case EXPR_CONST: return fit_constant(fit, pattern->first, term);
    case EXPR_OPTIONAL: return fit_optional(fit, pattern->first, term);
    case EXPR_LIST: return fit_list(fit, pattern, term);
    default: fit->is_cut = true; return false;
    }
}

static bool fit_root(Fit *fit, const Expr *pattern)
{
    if (fit->root_count == MAX_ROOTS) {
        fit->is_cut = true;
        return false;
    }
    Term *root = fit->root_count ? term_new(fit->space, TERM_HOLE) : fit->term;
    fit->roots[fit->root_count++] = root;
    return fit_pattern(fit, pattern, root);
}

static bool fit_rule(Fit *fit)
{
    const Decl *decl = fit->rule->def.decl;
    fit->module = fit->rule->def.module;
    fit->meanings = NULL;
    fit->root_count = fit->next_choice = 0;
    fit->is_picky = false;
    define(fit, str_of("self"), fit->term, NULL);
    expr_each (root, decl->left) {
        fit->in_siblings = root->kind == EXPR_RUN;
        for (int i = 0; i < (fit->in_siblings ? SIBLINGS : 1); i++)
            if (!fit_root(fit, fit->in_siblings ? root->first : root))
                return false;
    }
    fit->in_siblings = false;
    return fit_clauses(fit, decl->clauses);
}

Fit fit_start(TermSpace *space, const Rule *rule, Term *term)
{
    return (Fit){space, rule, term, .start = term_mark(space)};
}

bool fit_next(Fit *fit)
{
    for (fit_end(fit); fit->rule->def.decl && (!fit->tries || advance(fit)); fit_end(fit)) {
        if (++fit->tries > MAX_TRIES) {
            fit->is_cut = true;
            return false;
        }
        if (fit_rule(fit))
            return true;
    }
    return false;
}

void fit_end(Fit *fit)
{
    term_undo(fit->space, fit->start);
}

bool fit_is_general(const Fit *fit)
{
    return fit->root_count == 1 && !fit->is_picky && !term_is_narrowed(fit->space, fit->start);
}

static Term *build(Fit *fit, const Expr *expr);

static Term *build_node(Fit *fit, const Expr *expr)
{
    TermSpace *space = fit->space;
    Term *node = term_of_holes(space, TERM_NODE, 0);
    const Meaning *head = expr->kind == EXPR_DYNAMIC ? term_meaning(fit->meanings, expr->name) : NULL;
    if (expr->kind != EXPR_DYNAMIC || (head && head->term))
        node->head = head ? head->term : term_operator(space, expr->op);
    Terms items = {0};
    expr_each (argument, expr->first) {
        Term *run = argument->kind == EXPR_RUN ? term_named(fit, argument->first) : NULL;
        for (uint32_t i = 0; run && i < run->count; i++)
            vec_push(space->arena.heap, &items, run->items[i]);
        if (argument->kind == EXPR_KEY) {
            Term *value = build(fit, argument->first);
            term_add_key(space, node, argument->name)->same = value;
        } else if (!run && argument->kind != EXPR_REST) {
            Term *item = build(fit, argument);
            vec_push(space->arena.heap, &items, item);
        }
    }
    node->count = (uint32_t)items.count;
    node->items = arena_copy(&space->arena, items.items, items.count, sizeof(Term *));
    vec_free(space->arena.heap, &items);
    return node;
}

static Term *build(Fit *fit, const Expr *expr)
{
    if (term_named(fit, expr))
        return term_named(fit, expr);
    if (expr->kind == EXPR_LITERAL)
        return term_literal(fit->space, expr);
    bool is_node = expr->kind == EXPR_TERM || expr->kind == EXPR_DYNAMIC || expr->kind == EXPR_OPERATOR;
    return is_node && expr->depth <= MAX_DEPTH ? build_node(fit, expr) : term_new(fit->space, TERM_HOLE);
}

Term *fit_result(Fit *fit)
{
    return build(fit, fit->rule->def.decl->right);
}
