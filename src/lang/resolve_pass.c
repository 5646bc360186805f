/* The settings of rules and passes, and the members of a pass. */
#include <math.h>

#include "lang/resolver.h"
#include "lang/vocabulary.h"

enum { MAX_INCLUDED = UINT16_MAX };

/* Which of the words a setting is; the first after an error. */
static unsigned read_choice(Resolver *resolver, const Expr *setting, const char *const *words)
{
    Str word = span_text(setting->first->span);
    unsigned count = 0;
    for (; words[count]; count++)
        if (str_is(word, words[count]))
            return count;
    const char *others = words[0];
    for (unsigned i = 1; i + 1 < count; i++)
        others = arena_printf(&resolver->program->arena, "%s`, `%s", others, words[i]);
    diag_error(resolver->diags, setting->first->span, "`%.*s` cannot be `%.*s`", STR_ARG(setting->name), STR_ARG(word));
    diag_help(resolver->diags, "write `%s` or `%s`", others, words[count - 1]);
    return 0;
}

static Str key_of(const Expr *setting)
{
    return setting->kind == EXPR_KEY ? setting->name : str_of("");
}

static int64_t read_limit(Resolver *resolver, const Expr *setting)
{
    const Expr *limit = setting->first;
    if (limit->kind == EXPR_LITERAL && limit->value.kind == VAL_INT)
        return limit->value.integer ? limit->value.integer : -1;
    diag_error(resolver->diags, limit->span, "`%.*s` takes a whole number, 0 for no limit", STR_ARG(setting->name));
    return 0;
}

static double read_tolerance(Resolver *resolver, const Expr *setting)
{
    Val value = NONE;
    if (setting->first->kind == EXPR_LITERAL)
        value = setting->first->value;
    if (value.kind == VAL_BOOL)
        return value.integer ? INFINITY : 0;
    if (val_is_number(value) && val_real(value) >= 0)
        return val_real(value);
    diag_error(resolver->diags, setting->first->span, "`approximate` takes `true`, or a tolerance such as `0.01`");
    return 0;
}

void resolve_rule_settings(Resolver *resolver, Rule *rule)
{
    const Def *fast_math = program_lookup(resolver->program, resolver->module, NAMES_OPTION, str_of("fast_math"));
    assert(fast_math); /* it is built in, though a file may declare its own */
    rule->fast_math = fast_math->index;
    expr_each (setting, rule->def.decl->parameters) {
        RuleSetting which = vocabulary_find(RULE_SETTINGS, key_of(setting));
        switch (which) {
        case RULE_APPROXIMATE: rule->tolerance = read_tolerance(resolver, setting); break;
        case RULE_FLOATS: rule->floats = read_choice(resolver, setting, RULE_SETTINGS[which].values); break;
        case NO_RULE_SETTING:
            diag_error(resolver->diags, setting->span, "a rule has no such setting");
            diag_help(resolver->diags, "the settings are floats= and approximate=; variables are bound by the pattern");
        }
    }
}

static void add_required(Resolver *resolver, Pass *pass, const Pass *required)
{
    vec_each (known, &pass->required)
        if (*known == required)
            return;
    vec_push(resolver->program->heap, &pass->required, required);
}

static void read_required(Resolver *resolver, Pass *pass, const Expr *list)
{
    expr_each (item, resolve_first_item(list)) {
        bool is_name = item->kind == EXPR_NAME || item->kind == EXPR_OPERATOR;
        const Def *def = is_name ? resolver_find(resolver, NAMES_STEP, item->name, item->span) : NULL;
        if (def && def->kind != DECL_PIPELINE) {
            add_required(resolver, pass, program_step(resolver->program, def)->pass);
        } else if (def || !is_name) {
            diag_error(resolver->diags, item->span, "`requires` lists passes");
            diag_help(resolver->diags, "write `requires=[fold, my_pass]`");
        }
    }
}

static void read_cost(Resolver *resolver, Pass *pass, Span name)
{
    program_find_cost(resolver->program, resolver->module, span_text(name), name, &pass->cost, resolver->diags);
}

static void read_setting(Resolver *resolver, Pass *pass, const Expr *setting)
{
    Str key = key_of(setting);
    PassSetting which = vocabulary_find(PASS_SETTINGS, key);
    const char *const *words = PASS_SETTINGS[which].values;
    switch (which) {
    case PASS_ORDER: pass->order = read_choice(resolver, setting, words); break;
    case PASS_WALK: pass->walk = read_choice(resolver, setting, words); break;
    case PASS_ONCE: pass->once = strcmp(words[read_choice(resolver, setting, words)], "true") == 0; break;
    case PASS_REQUIRES: read_required(resolver, pass, setting->first); break;
    case PASS_APPROXIMATE: pass->tolerance = read_tolerance(resolver, setting); break;
    case PASS_WHERE: pass->where = resolver_add_condition(resolver, setting->first, true) + 1; break;
    case PASS_ERRORS: pass->gathers_errors = strcmp(words[read_choice(resolver, setting, words)], "all") == 0; break;
    case PASS_COST: read_cost(resolver, pass, setting->first->span); break;
    case PASS_MAX_NODES: pass->max_nodes = read_limit(resolver, setting); break;
    case PASS_MAX_ROUNDS: pass->max_rounds = read_limit(resolver, setting); break;
    case NO_PASS_SETTING:
        diag_error(resolver->diags, key.length ? expr_head(setting) : setting->span, "a pass has no such setting");
        diag_help(resolver->diags,
                  "the settings are order=, walk=, once=, approximate=, errors=, requires=[...] and where=");
        diag_help(resolver->diags, "with order=saturate, there are also cost=, max_nodes= and max_rounds=");
    }
}

static void add_member(Resolver *resolver, Pass *pass, const Rule *rule, const Via *via)
{
    vec_push(resolver->program->heap, &pass->members, (Member){rule, via});
}

static void include(Resolver *resolver, Pass *pass, const Pass *other, Span span)
{
    if (pass->members.count + other->members.count > MAX_INCLUDED) {
        diag_error(resolver->diags, span, "with this, the pass has more than %d rules", MAX_INCLUDED);
        return;
    }
    IntMap own = {0};
    vec_each (member, &pass->members)
        if (!member->via)
            *intmap_at(resolver->program->heap, &own, member->rule->def.index) = 1;
    vec_each (member, &other->members) {
        Via via = {other, member->via};
        if (!intmap_get(&own, member->rule->def.index))
            add_member(resolver, pass, member->rule, arena_copy(&resolver->program->arena, &via, 1, sizeof via));
    }
    intmap_free(resolver->program->heap, &own);
    vec_each (required, &other->required)
        add_required(resolver, pass, *required);
}

void resolve_pass(Resolver *resolver, Pass *pass)
{
    expr_each (setting, pass->def.decl->parameters)
        read_setting(resolver, pass, setting);
    expr_each (decl, pass->def.decl->body) {
        const Def *def;
        if (decl->kind == DECL_RULE)
            def = resolver->program->defs.items[decl->def];
        else
            def = resolver_find(resolver, decl->kind == DECL_FAMILY ? NAMES_STEP : NAMES_RULE, decl->name, decl->span);
        if (def && def->kind == DECL_RULE) {
            add_member(resolver, pass, (const Rule *)def, NULL);
        } else if (def && def->kind == DECL_PASS) {
            include(resolver, pass, (const Pass *)def, decl->span);
        } else if (def) {
            diag_error(resolver->diags, decl->span, "`%s` is a pipeline, and a pass holds only rules and passes",
                       decl->name.data);
            diag_help(resolver->diags, "name it in a pipeline instead");
        }
    }
}
