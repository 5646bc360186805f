/* Rules that could not fire even if they stood alone. */
#include "check/conflicts/checker.h"
#include "check/conflicts/facts.h"

static const Ir *false_fact(const TermSpace *space, size_t first)
{
    for (size_t i = first; i < space->facts.count; i++)
        if (space->facts.items[i].expr->is_false)
            return space->facts.items[i].expr;
    return NULL;
}

/* Whether a result spells out the pattern, which has only variables, and operators whose inputs keep their places. */
static bool is_same_tree(const Ir *pattern, const Ir *result)
{
    if (result->kind == IR_VARIABLE)
        return ir_names(pattern, result->variable);
    bool is_run = pattern->kind == PATTERN_RUN && result->kind == IR_SPLICE;
    bool is_node = pattern->kind == PATTERN_NODE && result->kind == IR_BUILD && pattern->op == result->op &&
                   pattern->op && !pattern->commutes;
    if (!(is_run || is_node) || pattern->parts.count != result->parts.count)
        return false;
    for (uint32_t i = 0; i < pattern->parts.count; i++)
        if (!is_same_tree(ir_part(pattern, i), ir_part(result, i)))
            return false;
    return true;
}

static bool changes_nothing(const RuleIR *rule)
{
    if (rule->roots.count != rule->results.count)
        return false;
    for (uint32_t i = 0; i < rule->roots.count; i++)
        if (!is_same_tree(&rule->roots.items[i].pattern, &rule->results.items[i]))
            return false;
    return true;
}

static void report(Diags *diags, const Rule *rule, const Ir *const culprits[2])
{
    const char *reason = "no term has all that its pattern asks for";
    if (culprits[0])
        reason = culprits[1] ? "its conditions exclude each other" : "its condition is always false";
    diag_warning(diags, rule->def.decl->span, "`%s` can never match: %s", rule->def.name.data, reason);
    if (!culprits[0]) {
        diag_help(
            diags,
            "a repeated name means an equal value, and `const` is no operator: mend the pattern, or remove the rule");
        return;
    }
    diag_note(diags, culprits[0]->span, culprits[1] ? "if this holds" : "this is false");
    if (culprits[1])
        diag_note(diags, culprits[1]->span, "then this does not");
    diag_help(diags, "mend the condition, or remove the rule");
}

void find_impossible(Checker *checker, const Rule *rule)
{
    const Ir *culprits[2] = {NULL, NULL};
    TermMark mark = term_mark(&checker->space);
    Unifier unifier = unifier_start(&checker->space, rule, term_new(&checker->space, TERM_HOLE));
    bool can_match = false;
    while (!can_match && unifier_next(&unifier)) {
        culprits[1] = NULL;
        culprits[0] = false_fact(&checker->space, unifier.start.facts);
        can_match = !culprits[0] && !facts_clash(&checker->space, unifier.start.facts, culprits);
    }
    term_undo(&checker->space, mark);
    if (!can_match && !unifier.is_cut) {
        report(checker->diags, rule, culprits);
    } else if (changes_nothing(rule->def.ir)) {
        diag_warning(checker->diags, rule->def.decl->span, "`%s` can never fire: its result is what it matches",
                     rule->def.name.data);
        diag_help(checker->diags,
                  "a rewrite counts only if the graph differs, so this does not keep later rules away either");
    } else {
        return;
    }
    checker->is_blamed[rule->def.index] = true;
}
