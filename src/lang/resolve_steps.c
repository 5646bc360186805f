#include "lang/resolve.h"

#include <math.h>

enum { MOST_STEP_DEPTH = 200, MOST_STEPS = UINT16_MAX, MOST_INCLUDED = UINT16_MAX };

typedef struct Resolver {
    Program *program;
    Module *module;
    Diags *diags;
    Vec(const Def *) open; /* the passes and pipelines that are being resolved */
    uint32_t blocks;       /* the `repeat` and `if` that are open */
    IntMap in_a_pass;      /* rules that some pass of the module names */
} Resolver;

static void resolve_pass(Resolver *resolver, Pass *pass);
static Step *resolve_block(Resolver *resolver, const Decl *decls);

static void report_cycle(Resolver *resolver, const Def *again, Span span)
{
    Writer chain = writer_to_memory(resolver->program->heap);
    vec_each (def, &resolver->open)
        if (*def == again || chain.length)
            writer_printf(&chain, "%s -> ", (*def)->name.data);
    diag_error(resolver->diags, span, "a cycle: %s%s", writer_contents(&chain).data, again->name.data);
    diag_help(resolver->diags, "remove one link; to run passes in turn until they settle, use `repeat`");
    writer_free(&chain);
}

static Reach *reach_of(const Def *def)
{
    return def->kind == DECL_PASS ? &((Pass *)def)->reach : &((Pipeline *)def)->reach;
}

/* Running recurses as deep as steps do, in whatever order they were defined. */
static bool is_within_depth(Resolver *resolver, const Def *def, Span span)
{
    uint32_t depth = reach_of(def)->depth + resolver->blocks + 1;
    if (resolver->open.count + depth > MOST_STEP_DEPTH) {
        diag_error(resolver->diags, span, "passes and pipelines name each other more than %d deep", MOST_STEP_DEPTH);
        return false;
    }
    if (resolver->open.count)
        reach_of(vec_last(&resolver->open))->depth = MAX(reach_of(vec_last(&resolver->open))->depth, depth);
    return true;
}

/* Resolves a pass or a pipeline when it is first needed. False if it needs itself. */
static bool complete(Resolver *resolver, Def *def, Span span)
{
    if (def->kind == DECL_RULE)
        return true;
    uint8_t *state = def->kind == DECL_PASS ? &((Pass *)def)->state : &((Pipeline *)def)->state;
    if (*state == STATE_OPEN)
        report_cycle(resolver, def, span);
    else if (*state == STATE_NEW && is_within_depth(resolver, def, span)) {
        *state = STATE_OPEN;
        vec_push(resolver->program->heap, &resolver->open, def);
        if (def->kind == DECL_PASS)
            resolve_pass(resolver, (Pass *)def);
        else
            ((Pipeline *)def)->steps = resolve_block(resolver, def->decl->body);
        resolver->open.count--;
        *state = STATE_RESOLVED;
    }
    return *state == STATE_RESOLVED && is_within_depth(resolver, def, span);
}

static const Def *find(Resolver *resolver, Namespace preferred, Str name, Span span)
{
    Program *program = resolver->program;
    const Def *def = program_lookup(program, resolver->module, preferred, name);
    const Def *other =
        program_lookup(program, resolver->module, preferred == NAMES_RULE ? NAMES_STEP : NAMES_RULE, name);
    if (!def || (other && other->module == resolver->module && def->module != resolver->module))
        def = other;
    if (def)
        return complete(resolver, program->defs.items[def->id], span) ? def : NULL;
    if (!resolver->module->is_broken) {
        Suggestion suggestion = {.wrong = name};
        program_suggest(program, resolver->module, NAMES_STEP, &suggestion);
        program_suggest(program, resolver->module, NAMES_RULE, &suggestion);
        diag_error(resolver->diags, span, "there is no rule, pass or pipeline `%.*s`", STR_ARG(name));
        if (!diag_suggest(resolver->diags, &suggestion))
            diag_help(resolver->diags, "define it, or import the file that does");
    }
    return NULL;
}

static uint32_t add_condition(Resolver *resolver, const Expr *expr, bool has_self)
{
    Program *program = resolver->program;
    vec_push(program->heap, &program->conditions, (Condition){expr, resolver->module, has_self});
    return (uint32_t)program->conditions.count - 1;
}

/* Which of two words a setting is. */
static bool read_choice(Resolver *resolver, const Expr *setting, const char *first, const char *second)
{
    Str word = span_text(setting->first->span);
    if (!str_is(word, first) && !str_is(word, second)) {
        diag_error(resolver->diags, setting->first->span, "`%.*s` cannot be `%.*s`", STR_ARG(setting->name),
                   STR_ARG(word));
        diag_help(resolver->diags, "write `%s` or `%s`", first, second);
    }
    return str_is(word, second);
}

static double read_tolerance(Resolver *resolver, const Expr *setting)
{
    Val value = setting->first->kind == EXPR_LITERAL ? setting->first->value : NONE;
    if (value.kind == VAL_BOOL)
        return value.integer ? INFINITY : 0;
    if (val_is_number(value) && val_real(value) >= 0)
        return val_real(value);
    diag_error(resolver->diags, setting->first->span, "`approximate` takes `true`, or a tolerance such as `0.01`");
    return 0;
}

static void read_rule_settings(Resolver *resolver, Rule *rule)
{
    expr_each (setting, rule->def.decl->parameters) {
        if (setting->kind == EXPR_KEY && str_is(setting->name, "approximate")) {
            rule->tolerance = read_tolerance(resolver, setting);
        } else {
            diag_error(resolver->diags, setting->span, "a rule has no such setting");
            diag_help(resolver->diags, "its one setting is approximate=; variables are bound by the pattern");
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
    expr_each (item, list->kind == EXPR_LIST ? list->first : list) {
        bool is_name = item->kind == EXPR_NAME || item->kind == EXPR_OPERATOR;
        const Def *def = is_name ? find(resolver, NAMES_STEP, item->name, item->span) : NULL;
        if (def && def->kind != DECL_PIPELINE) {
            add_required(resolver, pass, program_step(resolver->program, def)->pass);
        } else if (def || !is_name) {
            diag_error(resolver->diags, item->span, "`requires` lists passes");
            diag_help(resolver->diags, "write `requires=[fold, my_pass]`");
        }
    }
}

static void read_setting(Resolver *resolver, Pass *pass, const Expr *setting)
{
    Str key = setting->kind == EXPR_KEY ? setting->name : str_of("");
    if (str_is(key, "order")) {
        pass->order = read_choice(resolver, setting, "node_first", "rule_first") ? ORDER_RULE_FIRST : ORDER_NODE_FIRST;
    } else if (str_is(key, "walk")) {
        pass->walk = read_choice(resolver, setting, "forward", "backward") ? WALK_BACKWARD : WALK_FORWARD;
    } else if (str_is(key, "once")) {
        pass->once = read_choice(resolver, setting, "false", "true");
    } else if (str_is(key, "errors")) {
        pass->gathers_errors = read_choice(resolver, setting, "first", "all");
    } else if (str_is(key, "approximate")) {
        pass->tolerance = read_tolerance(resolver, setting);
    } else if (str_is(key, "requires")) {
        read_required(resolver, pass, setting->first);
    } else if (str_is(key, "where")) {
        pass->where = add_condition(resolver, setting->first, true) + 1;
    } else {
        diag_error(resolver->diags, key.length ? expr_head(setting) : setting->span, "a pass has no such setting");
        diag_help(resolver->diags,
                  "the settings are order=, walk=, once=, approximate=, errors=, requires=[...] and where=");
    }
}

static void add_member(Resolver *resolver, Pass *pass, const Rule *rule, const Via *via)
{
    vec_push(resolver->program->heap, &pass->members, (Member){rule, via});
}

static void include(Resolver *resolver, Pass *pass, const Pass *other, Span span)
{
    if (pass->members.count + other->members.count > MOST_INCLUDED) {
        diag_error(resolver->diags, span, "with this, the pass has more than %d rules", MOST_INCLUDED);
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

static void resolve_pass(Resolver *resolver, Pass *pass)
{
    expr_each (setting, pass->def.decl->parameters)
        read_setting(resolver, pass, setting);
    expr_each (decl, pass->def.decl->body) {
        const Def *def = decl->kind == DECL_RULE ? resolver->program->defs.items[decl->def]
                                                 : find(resolver, NAMES_RULE, decl->name, decl->span);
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

static void add_step_setting(Resolver *resolver, Step *step, StepSetting setting)
{
    setting.next = step->settings;
    step->settings = arena_copy(&resolver->program->arena, &setting, 1, sizeof setting);
}

/* The name of a step's setting is looked up where the step is defined, and then where it is used. */
static const Def *find_target(const Resolver *resolver, const Def *callee, Namespace space, Str name)
{
    const Def *def = callee->module ? program_lookup(resolver->program, callee->module, space, name) : NULL;
    return def ? def : program_lookup(resolver->program, resolver->module, space, name);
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
        diag_help(resolver->diags, "`regraft list` shows what the rules define");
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
        const Def *def = find(resolver, NAMES_STEP, given->name, given->span);
        const Step *stand_in = def ? program_step(resolver->program, def) : NULL;
        add_step_setting(resolver, step, (StepSetting){SETS_STEP, given->span, target, .stand_in = stand_in});
    } else {
        diag_error(resolver->diags, given->span,
                   target ? "`none`, or the name of a rule, pass or pipeline, must stand here"
                          : "a rule can only be left out, with `none`");
    }
}

static void read_step_setting(Resolver *resolver, Step *step, const Def *callee, const Expr *key)
{
    Str name = key->kind == EXPR_KEY ? key->name : str_of("");
    const Def *option = find_target(resolver, callee, NAMES_OPTION, name),
              *target = find_target(resolver, callee, NAMES_STEP, name),
              *rule = find_target(resolver, callee, NAMES_RULE, name);
    if (str_is(name, "where"))
        add_step_setting(resolver, step,
                         (StepSetting){SETS_WHERE, key->span, .expression = add_condition(resolver, key->first, true)});
    else if (option)
        add_step_setting(resolver, step,
                         (StepSetting){SETS_OPTION, key->first->span, option,
                                       add_condition(resolver, key->first, false),
                                       .is_default = str_is(vec_last(&resolver->open)->name, "default")});
    else if (target || rule)
        read_stand_in(resolver, step, target, rule, key->first);
    else if (!resolver->module->is_broken)
        report_step_setting(resolver, callee, key);
}

static Step *resolve_reference(Resolver *resolver, const Decl *decl)
{
    const Def *def = find(resolver, NAMES_STEP, decl->name, decl->span);
    if (!def)
        return NULL;
    Reach *reach = reach_of(vec_last(&resolver->open));
    uint32_t steps = reach->steps + (def->kind == DECL_PIPELINE ? MAX(reach_of(def)->steps, 1) : 1);
    if (steps > MOST_STEPS) {
        diag_error(resolver->diags, decl->span, "with this, the pipeline has more than %d steps", MOST_STEPS);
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
        step->condition = add_condition(resolver, decl->right, false);
    resolver->blocks++;
    step->body = resolve_block(resolver, decl->body);
    step->otherwise = resolve_block(resolver, decl->otherwise);
    resolver->blocks--;
    return step;
}

static Step *resolve_block(Resolver *resolver, const Decl *decls)
{
    Step *first = NULL, **end = &first;
    expr_each (decl, decls)
        if ((*end = resolve_step(resolver, decl)))
            end = &(*end)->next;
    return first;
}

static bool is_loose(const Resolver *resolver, const Decl *decl)
{
    return decl->kind == DECL_RULE && !intmap_get(&resolver->in_a_pass, decl->def);
}

/* The module's own passes in order. That of its loose rules stands where the first of them does. */
static Step *own_passes(Resolver *resolver, const Pass *loose)
{
    Step *first = NULL, **end = &first;
    expr_each (decl, resolver->module->decls) {
        bool starts_loose = loose && decl == loose->members.items[0].rule->def.decl;
        if (decl->kind != DECL_PASS && !starts_loose)
            continue;
        *end = program_step(resolver->program, starts_loose ? &loose->def : resolver->program->defs.items[decl->def]);
        end = &(*end)->next;
    }
    return first;
}

/* Gathers the rules that no pass of the file holds or names. */
static const Pass *gather_loose(Resolver *resolver)
{
    Program *program = resolver->program;
    Module *module = resolver->module;
    expr_each (decl, module->decls) {
        expr_each (member, decl->kind == DECL_PASS ? decl->body : NULL) {
            const Def *rule = program_lookup(program, module, NAMES_RULE, member->name);
            if (rule)
                *intmap_at(program->heap, &resolver->in_a_pass, rule->id) = 1;
        }
    }
    Pass *loose = NULL;
    expr_each (decl, module->decls) {
        if (!is_loose(resolver, decl))
            continue;
        if (!loose)
            loose = (Pass *)program_define(program, DECL_PASS, module->name, NULL, module);
        loose->state = STATE_RESOLVED;
        vec_push(program->heap, &loose->members, (Member){(const Rule *)program->defs.items[decl->def], NULL});
    }
    const Def *taken = program_lookup(program, module, NAMES_STEP, module->name);
    if (loose && taken && taken->kind == DECL_PIPELINE && taken->module != module && taken->decl->body) {
        diag_warning(resolver->diags, loose->members.items[0].rule->def.decl->span,
                     "rules outside a pass form one named after their file, which hides the pipeline `%s`",
                     taken->name.data);
        diag_help(resolver->diags, "rename the file, or put the rules in a pass");
    }
    if (loose && (!taken || (taken->module && taken->module != module)))
        *strmap_at(program->heap, &module->names[NAMES_STEP], module->name) = loose->def.id + 1;
    return loose;
}

void resolve_steps(Program *program, Module *module, Diags *diags)
{
    Resolver resolver = {.program = program, .module = module, .diags = diags};
    vec_each (rule, &program->rules)
        if ((*rule)->def.module == module)
            read_rule_settings(&resolver, *rule);
    const Pass *loose = gather_loose(&resolver);
    expr_each (decl, module->decls)
        if (decl->kind == DECL_PASS || decl->kind == DECL_PIPELINE)
            complete(&resolver, program->defs.items[decl->def], decl->span);
    uint32_t preferred = strmap_get(&module->names[NAMES_STEP], str_of("default"));
    const Def *pipeline = preferred ? program->defs.items[preferred - 1] : NULL;
    module->steps =
        pipeline && pipeline->kind == DECL_PIPELINE ? program_step(program, pipeline) : own_passes(&resolver, loose);
    vec_free(program->heap, &resolver.open);
    intmap_free(program->heap, &resolver.in_a_pass);
}
