/* Rules that could not fire even if they stood alone. */
#include "check/conflicts/checker.h"
#include "check/conflicts/facts.h"
#include "lang/constant.h"

static const Expr *false_fact(Checker *checker, size_t first)
{
    heap_close(checker->sandbox);
    Arena arena = {.heap = checker->sandbox};
    ConstantContext context = {&arena, diag_new(checker->sandbox), .ops = &checker->program->ops};
    for (size_t i = first; i < checker->space.facts.count; i++) {
        const Expr *condition = checker->space.facts.items[i].expr;
        Val value;
        /* A call may be to the file's own function of that name. */
        if (!memchr(span_text(condition->span).data, '(', condition->span.length) &&
            constant_value(&context, condition, &value) && value.kind == VAL_BOOL && !value.integer)
            return condition;
    }
    return NULL;
}

/* Whether two trees are one, operators and variables alone considered. */
static bool is_same_tree(const Expr *a, const Expr *b)
{
    for (; a && b; a = a->next, b = b->next) {
        bool is_named = a->kind == EXPR_NAME || a->kind == EXPR_TERM || a->kind == EXPR_OPERATOR;
        if (a->kind != b->kind || !(a->kind == EXPR_RUN || (is_named && str_equal(a->name, b->name))) ||
            !is_same_tree(a->first, b->first))
            return false;
    }
    return a == b;
}

static bool commutes(const Program *program, const Expr *exprs)
{
    expr_each (expr, exprs)
        if ((expr->kind == EXPR_TERM && program->ops.ops.items[expr->op].flags & OP_COMMUTATIVE) ||
            commutes(program, expr->first))
            return true;
    return false;
}

static bool changes_nothing(const Program *program, const Decl *rule)
{
    expr_each (clause, rule->clauses)
        if (clause->kind == EXPR_KEY)
            return false;
    return is_same_tree(rule->left, rule->right) && !commutes(program, rule->left);
}

static void report(Checker *checker, const Rule *rule, const Expr *const culprits[2])
{
    diag_warning(checker->diags, rule->def.decl->span, "`%s` can never match: %s", rule->def.name.data,
                 culprits[1]   ? "its conditions exclude each other"
                 : culprits[0] ? "its condition is always false"
                               : "no term has all that its pattern asks for");
    if (culprits[0])
        diag_note(checker->diags, culprits[0]->span, culprits[1] ? "if this holds" : "this is false");
    if (culprits[1])
        diag_note(checker->diags, culprits[1]->span, "then this does not");
    diag_help(
        checker->diags,
        culprits[0]
            ? "mend the condition, or remove the rule"
            : "a repeated name means an equal value, and `const` is no operator: mend the pattern, or remove the rule");
}

void find_impossible(Checker *checker, const Rule *rule)
{
    const Expr *culprits[2] = {NULL, NULL};
    TermMark mark = term_mark(&checker->space);
    Fit fit = fit_start(&checker->space, rule, term_new(&checker->space, TERM_HOLE));
    bool can_match = false;
    while (!can_match && fit_next(&fit)) {
        culprits[1] = NULL;
        culprits[0] = false_fact(checker, fit.start.facts);
        can_match = !culprits[0] && !facts_clash(&checker->space, fit.start.facts, culprits);
    }
    term_undo(&checker->space, mark);
    if (!can_match && !fit.is_cut) {
        report(checker, rule, culprits);
    } else if (changes_nothing(checker->program, rule->def.decl)) {
        diag_warning(checker->diags, rule->def.decl->span, "`%s` can never fire: its result is what it matches",
                     rule->def.name.data);
        diag_help(checker->diags,
                  "a rewrite counts only if the graph differs, so this does not keep later rules away either");
    } else {
        return;
    }
    checker->is_blamed[rule->def.index] = true;
}
