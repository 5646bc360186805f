/* The steps of a pipeline, and their settings. */
#include "lang/resolver.h"

enum { MAX_STEPS = UINT16_MAX };

static void add_step_setting(Resolver *resolver, Step *step, StepSetting setting)
{
    setting.next = step->settings;
    step->settings = arena_copy(&resolver->program->arena, &setting, 1, sizeof setting);
}

const Def *resolve_setting_name(const Program *program, const Module *module, const Def *callee, Namespace space,
                                Str name)
{
    const Def *def = callee->module ? program_lookup(program, callee->module, space, name) : NULL;
    if (def)
        return def;
    return program_lookup(program, module, space, name);
}

static void report_step_setting(Resolver *resolver, const Def *callee, const Expr *key)
{
    if (key->kind != EXPR_KEY) {
        diag_error(resolver->diags, key->span, "a setting is written `NAME=VALUE`");
        return;
    }
    Suggestion suggestion = {.wrong = key->name};
    program_suggest(resolver->program, resolver->module, NAMES_OPTION, &suggestion);
    program_suggest(resolver->program, resolver->module, NAMES_STEP, &suggestion);
    program_suggest(resolver->program, resolver->module, NAMES_RULE, &suggestion);
    diag_error(resolver->diags, expr_head(key), "`%s` has no option, rule, pass or pipeline `%.*s`", callee->name.data,
               STR_ARG(key->name));
    if (!diag_suggest(resolver->diags, &suggestion))
        diag_help(resolver->diags, "define it, or import the file that does");
}

/* `NAME=none` leaves out a rule, a pass or a pipeline, and `NAME=OTHER` runs another step in its place. */
static void read_stand_in(Resolver *resolver, Step *step, const Def *target, const Def *rule, const Expr *given)
{
    if (given->kind == EXPR_LITERAL && given->value.kind == VAL_NONE) {
        if (target)
            add_step_setting(resolver, step, (StepSetting){SETS_NONE, given->span, .target = target});
        if (rule)
            add_step_setting(resolver, step, (StepSetting){SETS_NONE, given->span, .target = rule});
    } else if (target && (given->kind == EXPR_NAME || given->kind == EXPR_OPERATOR)) {
        const Def *def = resolver_find(resolver, NAMES_STEP, given->name, given->span);
        const Step *stand_in = def ? program_step(resolver->program, def) : NULL;
        add_step_setting(resolver, step, (StepSetting){SETS_STEP, given->span, target, .stand_in = stand_in});
    } else if (target) {
        diag_error(resolver->diags, given->span, "`none`, or the name of a rule, pass or pipeline, must stand here");
    } else {
        diag_error(resolver->diags, given->span, "a rule can only be left out, with `none`");
    }
}

static void read_step_setting(Resolver *resolver, Step *step, const Def *callee, const Expr *key)
{
    Str name = key->kind == EXPR_KEY ? key->name : str_of("");
    const Def *option = resolve_setting_name(resolver->program, resolver->module, callee, NAMES_OPTION, name),
              *target = resolve_setting_name(resolver->program, resolver->module, callee, NAMES_STEP, name),
              *rule = resolve_setting_name(resolver->program, resolver->module, callee, NAMES_RULE, name);
    if (str_is(name, "where"))
        add_step_setting(
            resolver, step,
            (StepSetting){SETS_WHERE, key->span, .expression = resolver_add_condition(resolver, key->first, true)});
    else if (option)
        add_step_setting(resolver, step,
                         (StepSetting){SETS_OPTION, key->first->span, option,
                                       resolver_add_condition(resolver, key->first, false),
                                       .is_default = str_is(vec_last(&resolver->open)->name, "default")});
    else if (target || rule)
        read_stand_in(resolver, step, target, rule, key->first);
    else if (!resolver->module->is_broken)
        report_step_setting(resolver, callee, key);
}

static Step *resolve_reference(Resolver *resolver, const Decl *decl)
{
    const Def *def = resolver_find(resolver, NAMES_STEP, decl->name, decl->span);
    if (!def)
        return NULL;
    Reach *reach = resolver_reach(vec_last(&resolver->open));
    uint32_t steps = reach->steps + 1;
    if (def->kind == DECL_PIPELINE)
        steps = MAX(steps, reach->steps + resolver_reach(def)->steps);
    if (steps > MAX_STEPS) {
        diag_error(resolver->diags, decl->span, "with this, the pipeline has more than %d steps", MAX_STEPS);
        return NULL;
    }
    reach->steps = steps;
    Step *step = program_step(resolver->program, def);
    step->decl = decl;
    expr_each (key, decl->parameters)
        read_step_setting(resolver, step, def, key);
    return step;
}

static Step *resolve_step(Resolver *resolver, const Decl *decl)
{
    if (decl->kind == DECL_REFERENCE)
        return resolve_reference(resolver, decl);
    Step *step = arena_new(&resolver->program->arena, Step, 1);
    step->kind = decl->kind == DECL_REPEAT ? STEP_REPEAT : STEP_BRANCH;
    step->decl = decl;
    if (decl->kind == DECL_BRANCH)
        step->condition = resolver_add_condition(resolver, decl->right, false);
    resolver->blocks++;
    step->body = resolve_block(resolver, decl->body);
    step->otherwise = resolve_block(resolver, decl->otherwise);
    resolver->blocks--;
    return step;
}

Step *resolve_block(Resolver *resolver, const Decl *decls)
{
    Step *first = NULL, **end = &first;
    expr_each (decl, decls)
        if ((*end = resolve_step(resolver, decl)))
            end = &(*end)->next;
    return first;
}
