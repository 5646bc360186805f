/* A program's definitions, and looking them up. */
#include "lang/resolve.h"
#include "lang/vocabulary.h"

enum { DEFAULT_FOLD_LIMIT = 8192 };

#define DEFINE(Type, list)                                \
    do {                                                  \
        void *made = arena_new(&program->arena, Type, 1); \
        def = made;                                       \
        def->index = (uint32_t)program->list.count;       \
        vec_push(program->heap, &program->list, made);    \
    } while (0)

Def *program_define(Program *program, DeclKind kind, Str name, const Decl *decl, const Module *module)
{
    Def *def;
    switch (kind) {
    case DECL_RULE: DEFINE(Rule, rules); break;
    case DECL_PASS: DEFINE(Pass, passes); break;
    case DECL_ANALYSIS: DEFINE(Analysis, callables); break;
    case DECL_AXIOM: DEFINE(Def, axioms); break;
    case DECL_PIPELINE: DEFINE(Pipeline, pipelines); break;
    case DECL_OPTION: DEFINE(Option, options); break;
    default: DEFINE(Def, callables); break;
    }
    *def = (Def){kind, name, decl, module, def->index, .id = (uint32_t)program->defs.count};
    vec_push(program->heap, &program->defs, def);
    return def;
}

Step *program_step(Program *program, const Def *def)
{
    Step *step = arena_new(&program->arena, Step, 1);
    if (def->kind == DECL_RULE) {
        Pass *pass = (Pass *)program_define(program, DECL_PASS, def->name, NULL, def->module);
        vec_push(program->heap, &pass->members, (Member){(const Rule *)def, NULL});
        pass->state = STATE_RESOLVED;
        def = &pass->def;
    }
    if (def->kind == DECL_PASS)
        *step = (Step){STEP_PASS, .pass = (const Pass *)def};
    else
        *step = (Step){STEP_PIPELINE, .pipeline = (const Pipeline *)def};
    return step;
}

static void define_option(Program *program, const char *name, Val initial)
{
    ((Option *)program_define(program, DECL_OPTION, str_of(name), NULL, NULL))->initial = initial;
}

void program_add_native(Program *program, const Native *native)
{
    assert(!native->propose != !native->run);
    Rule *rule = (Rule *)program_define(program, DECL_RULE, str_of(native->name), NULL, NULL);
    rule->native = native;
    rule->floats = rule_has(rule, NATIVE_EVALUATES) ? FLOATS_EVALUATES : FLOATS_EXACT;
    rule->fast_math = OPTION_FAST_MATH;
    const Def *pass = &program_step(program, &rule->def)->pass->def;
    vec_push(program->heap, &program->native_passes, pass);
}

Program *program_new(Heap *heap, const Native *natives)
{
    Program *program = heap_new(heap, Program, 1);
    program->heap = heap;
    program->arena.heap = heap;
    op_table_init(heap, &program->ops, NULL);
    for (const Native *native = natives; native && native->name; native++)
        program_add_native(program, native);
    define_option(program, "fold_limit", val_int(DEFAULT_FOLD_LIMIT));
    define_option(program, "supported", NONE);
    define_option(program, "backend", val_string(str_of("host")));
    define_option(program, "least_group", val_int(2));
    define_option(program, "target_opset", val_int(0));
    define_option(program, "fast_math", val_bool(false));
    define_option(program, "check_kernels", NONE);
    return program;
}

int64_t program_version(const Program *program, Str domain, int64_t otherwise)
{
    for (size_t i = 0; program && i < program->domains.count; i++)
        if (str_equal(program->domains.items[i].name, domain))
            return program->domains.items[i].version;
    return otherwise;
}

const Def *program_declaration(const Program *program, OpId op)
{
    uint32_t found = intmap_get(&program->op_decls, op);
    return found ? program->defs.items[found - 1] : NULL;
}

const Def *program_lookup(const Program *program, const Module *module, Namespace space, Str name)
{
    uint64_t hash = strmap_hash(name);
    vec_each (visible, &module->visible) {
        uint32_t found = strmap_get_hashed(&(*visible)->names[space], name, hash);
        if (found)
            return program->defs.items[found - 1];
    }
    for (size_t i = 0; space == NAMES_STEP && i < program->native_passes.count; i++)
        if (str_equal(name, program->native_passes.items[i]->name))
            return program->native_passes.items[i];
    for (size_t i = 0; i < BUILTIN_OPTION_COUNT && space == NAMES_OPTION; i++)
        if (str_equal(name, program->options.items[i]->def.name))
            return &program->options.items[i]->def;
    return NULL;
}

bool program_may_have_lost(const Module *module, Str name)
{
    vec_each (visible, &module->visible)
        if ((*visible)->lacks_import || strmap_get(&(*visible)->apparent_names, name))
            return true;
    return false;
}

void program_suggest(const Program *program, const Module *module, Namespace space, Suggestion *suggestion)
{
    vec_each (visible, &module->visible)
        strmap_suggest(&(*visible)->names[space], suggestion);
    vec_each (pass, &program->native_passes)
        if (space == NAMES_STEP)
            suggestion_offer(suggestion, (*pass)->name);
    for (size_t i = 0; i < BUILTIN_OPTION_COUNT && space == NAMES_OPTION; i++)
        suggestion_offer(suggestion, program->options.items[i]->def.name);
}

void program_help_with_names(const Program *program, Diags *diags)
{
    Writer flags = writer_to_memory(&diags->heap);
    for (size_t i = 0; i < program->include_folders.count; i++)
        writer_printf(&flags, " -I %s", program->include_folders.items[i]);
    size_t before = flags.length;
    vec_each (load, &program->loads)
        if (!load->text.data)
            writer_printf(&flags, " -r %s", load->name);
    if (flags.length > before)
        diag_help(diags, "`regraft list%s` shows what the rules define", writer_contents(&flags).data);
    writer_free(&flags);
}

bool option_check_kind(const Option *option, Val value, Span place, Diags *diags)
{
    ValKind kind = option->initial.kind;
    if (value.kind == kind || kind == VAL_NONE || (kind == VAL_FLOAT && value.kind == VAL_INT) ||
        (value.kind == VAL_NONE && kind != VAL_BOOL))
        return true;
    diag_error(diags, place, "the option `%s` is %s, not %s", option->def.name.data, val_kind_name(kind),
               val_kind_name(value.kind));
    return false;
}

const char *program_order_name(Order order)
{
    static const char *const NAMES[] = {"node-first", "rule-first", "saturate"};
    return NAMES[order];
}

bool program_find_cost(const Program *program, const Module *module, Str name, Span place, Cost *cost, Diags *diags)
{
    const char *const *names = PASS_SETTINGS[PASS_COST].values;
    const Def *def = module ? program_lookup(program, module, NAMES_CALLABLE, name) : NULL;
    for (size_t i = program->roots.count; !module && !def && i-- > 0;)
        def = program_lookup(program, program->roots.items[i], NAMES_CALLABLE, name);
    const Expr *parameter = def ? def->decl->parameters : NULL;
    if (parameter && def->kind == DECL_FN && parameter->kind == EXPR_NAME && !parameter->next) {
        *cost = (Cost){COST_FUNCTION, def};
        return true;
    }
    for (CostKind kind = 0; names[kind]; kind++) {
        if (str_is(name, names[kind])) {
            *cost = (Cost){kind, NULL};
            return true;
        }
    }
    diag_error(diags, place, "`%.*s` is no cost", STR_ARG(name));
    diag_help(diags, "a cost is `nodes`, `tree`, `flops`, `work`, or the name of an `fn` with one parameter");
    return false;
}
