/* The order in which a module's passes and pipelines are resolved, each when it is first named, and what `-r` runs. */
#include "lang/resolver.h"

enum { MAX_STEP_DEPTH = 200 };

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

/* Running recurses as deep as steps do, in whatever order they were defined. */
static bool is_within_depth(Resolver *resolver, const Def *def, Span span)
{
    uint32_t depth = resolver_reach(def)->depth + resolver->blocks + 1;
    if (resolver->open.count + depth > MAX_STEP_DEPTH) {
        diag_error(resolver->diags, span, "passes and pipelines name each other more than %d deep", MAX_STEP_DEPTH);
        return false;
    }
    if (resolver->open.count)
        resolver_reach(vec_last(&resolver->open))->depth = MAX(resolver_reach(vec_last(&resolver->open))->depth, depth);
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

const Def *resolve_step_name(const Program *program, const Module *module, Namespace preferred, Str name)
{
    const Def *def = program_lookup(program, module, preferred, name);
    const Def *other = program_lookup(program, module, preferred == NAMES_RULE ? NAMES_STEP : NAMES_RULE, name);
    if (!def || (other && other->module == module && def->module != module))
        return other;
    return def;
}

const Def *resolver_find(Resolver *resolver, Namespace preferred, Str name, Span span)
{
    Program *program = resolver->program;
    const Def *def = resolve_step_name(program, resolver->module, preferred, name);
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

static bool is_loose(const Resolver *resolver, const Decl *decl)
{
    return (decl->kind == DECL_RULE || decl->kind == DECL_FAMILY) && !intmap_get(&resolver->in_a_pass, decl->def);
}

/* The module's own passes in order. That of its loose rules stands where the first of them does. */
static Step *own_passes(Resolver *resolver, const Pass *loose)
{
    Step *first = NULL, **end = &first;
    expr_each (decl, resolver->module->decls) {
        if (loose && is_loose(resolver, decl)) {
            *end = program_step(resolver->program, &loose->def);
            loose = NULL;
        } else if (decl->kind == DECL_PASS) {
            *end = program_step(resolver->program, resolver->program->defs.items[decl->def]);
        } else {
            continue;
        }
        end = &(*end)->next;
    }
    return first;
}

static void add_loose(Program *program, Pass *loose, const Decl *decl)
{
    const Def *def = program->defs.items[decl->def];
    if (decl->kind == DECL_RULE)
        vec_push(program->heap, &loose->members, (Member){(const Rule *)def, NULL});
    expr_each (member, decl->body) {
        const Via *via = arena_copy(&program->arena, &(Via){(const Pass *)def, NULL}, 1, sizeof(Via));
        vec_push(program->heap, &loose->members, (Member){(const Rule *)program->defs.items[member->def], via});
    }
}

/* Gathers the rules that no pass of the file holds or names. */
static const Pass *gather_loose(Resolver *resolver)
{
    Program *program = resolver->program;
    Module *module = resolver->module;
    expr_each (decl, module->decls) {
        if (decl->kind != DECL_PASS)
            continue;
        expr_each (member, decl->body) {
            const Def *rule = program_lookup(program, module, NAMES_RULE, member->name);
            if (!rule)
                rule = program_lookup(program, module, NAMES_STEP, member->name); /* a family, or of no interest */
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
        add_loose(program, loose, decl);
    }
    const Def *taken = program_lookup(program, module, NAMES_STEP, module->name);
    if (loose && loose->members.count && taken && taken->kind == DECL_PIPELINE && taken->module != module &&
        taken->decl->body) {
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
            resolve_rule_settings(&resolver, *rule);
    const Pass *loose = gather_loose(&resolver);
    expr_each (decl, module->decls)
        if (decl->kind == DECL_PASS || decl->kind == DECL_PIPELINE || decl->kind == DECL_FAMILY)
            complete(&resolver, program->defs.items[decl->def], decl->span);
    uint32_t preferred = strmap_get(&module->names[NAMES_STEP], str_of("default"));
    const Def *pipeline = preferred ? program->defs.items[preferred - 1] : NULL;
    if (pipeline && pipeline->kind == DECL_PIPELINE)
        module->steps = program_step(program, pipeline);
    else
        module->steps = own_passes(&resolver, loose);
    vec_free(program->heap, &resolver.open);
    intmap_free(program->heap, &resolver.in_a_pass);
}
