/* `intended a, b: "why"`: pairs of rules that are meant to compete. */
#include "lang/resolve.h"

typedef Vec(Member) Members;

/* A rule, or the members of a family; none after an error. A native rule is known as its pass. */
static Members find_rules(Program *program, const Module *module, const Expr *name, Diags *diags)
{
    if (name->kind != EXPR_NAME && name->kind != EXPR_OPERATOR) {
        diag_error(diags, name->span, "the name of a rule must stand here");
        return (Members){0};
    }
    const Def *def = program_lookup(program, module, NAMES_RULE, name->name);
    const Def *step = program_lookup(program, module, NAMES_STEP, name->name);
    if (def)
        return (Members){arena_copy(&program->arena, &(Member){(const Rule *)def, NULL}, 1, sizeof(Member)), 1, 0};
    if (step && (!step->module || (step->decl && step->decl->kind == DECL_FAMILY)))
        return (Members){((const Pass *)step)->members.items, ((const Pass *)step)->members.count, 0};
    if (!module->is_broken) {
        Suggestion suggestion = {.wrong = name->name};
        program_suggest(program, module, NAMES_RULE, &suggestion);
        diag_error(diags, name->span, "there is no rule `%.*s`", STR_ARG(name->name));
        if (!diag_suggest(diags, &suggestion))
            diag_help(diags, "`intended` names rules, not passes, of this file or its imports");
    }
    return (Members){0};
}

static void resolve_suppression(Program *program, const Module *module, const Decl *decl, Diags *diags)
{
    const Expr *others = decl->left->next;
    if (!others || others->next) {
        diag_error(diags, others ? others->next->span : decl->left->span, "`intended` marks a pair of rules");
        diag_help(diags, "write `intended a, b: \"why\"`, or `intended a, [b, c]: \"why\"` for several pairs");
        return;
    }
    if (strspn(decl->name.data, " \t") == decl->name.length)
        diag_error(diags, decl->span, "the reason is empty: say why these rules may compete");
    Members firsts = find_rules(program, module, decl->left, diags);
    expr_each (other, resolve_first_item(others)) {
        Members seconds = {&(Member){0}, 1, 0};
        if (!expr_is_name(other, "_"))
            seconds = find_rules(program, module, other, diags);
        vec_each (first, &firsts)
            vec_each (second, &seconds)
                vec_push(program->heap, &program->suppressions,
                         (Suppression){first->rule, second->rule, module, decl->name});
    }
}

void resolve_suppressions(Program *program, const Module *module, Diags *diags)
{
    expr_each (decl, module->decls)
        if (decl->kind == DECL_INTENDED)
            resolve_suppression(program, module, decl, diags);
}

static bool covers(const Suppression *suppression, const Rule *other)
{
    if (suppression->second)
        return suppression->second == other;
    vec_each (module, &suppression->module->visible)
        if (*module == other->def.module)
            return true;
    return false;
}

const Suppression *program_suppression(const Program *program, const Rule *a, const Rule *b)
{
    vec_each (suppression, &program->suppressions)
        if ((suppression->first == a && covers(suppression, b)) ||
            (suppression->first == b && suppression->second == a))
            return suppression;
    return NULL;
}
