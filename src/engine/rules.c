/* The built-in dialects, and loading and compiling rules. */
#include <assert.h>

#include "dialects/onnx/onnx.h"
#include "engine/engine.h"
#include "passes/builtin.h"

/* The first is that of ENGINE_DEFAULT_RULES. */
static const Dialect *const DIALECTS[] = {&onnx_dialect, NULL};

void engine_link_program(rg_rules *rules)
{
    for (size_t i = 0; i < COUNT_OF(DIALECTS); i++)
        vec_push(&rules->handle.heap, &rules->dialects, DIALECTS[i]);
    rules->program->dialects = rules->dialects.items;
    rules->program->library = engine_library;
}

void engine_start_rules(rg_rules *rules)
{
    rules->program = program_new(&rules->handle.heap, builtin_rules);
    engine_link_program(rules);
}

static void close_with_parent(void *rules)
{
    heap_close(&((rg_rules *)rules)->handle.heap);
}

rg_rules *engine_new_rules(Heap *parent)
{
    rg_rules *rules = heap_defer(parent, sizeof(rg_rules), close_with_parent);
    rules->handle.heap.trap = parent->trap;
    engine_start_rules(rules);
    return rules;
}

const Dialect *engine_dialect(const rg_rules *rules)
{
    if (rules->program->dialect)
        return rules->program->dialect;
    return DIALECTS[0];
}

static const Step *load_spare(rg_rules *rules, const char *name, Diags *diags)
{
    assert(!rules->is_sealed);
    if (!name || rules->has_errors)
        return NULL;
    size_t errors = diags->errors;
    const Step *steps = program_load_spare(rules->program, name, diags)->steps;
    rules->has_errors = diags->errors > errors;
    return steps;
}

void engine_load_version_rules(rg_rules *rules, Diags *diags)
{
    rules->version_steps = load_spare(rules, engine_dialect(rules)->version_rules, diags);
}

void engine_load_dtype_rules(rg_rules *rules, Diags *diags)
{
    rules->dtype_steps = load_spare(rules, engine_dialect(rules)->dtype_rules, diags);
}

bool engine_load_rules(rg_rules *rules, const char *name, const Str *text, Diags *diags)
{
    assert(!rules->is_sealed);
    Program *program = rules->program;
    size_t errors = diags->errors;
    if (text)
        program_load_text(program, name, *text, diags);
    else
        program_load(program, name, diags);
    rules->has_errors |= diags->errors > errors;
    return diags->errors == errors;
}

static bool is_in_any_dialect(const Program *program, Op op)
{
    for (const Dialect *const *dialect = program->dialects; *dialect; dialect++)
        if (graph_describe_op(*dialect, &op))
            return true;
    return false;
}

/* Where a dialect is in use, reports each operator of a rule in C that none has. */
static void check_operators(const Program *program, Diags *diags)
{
    const Dialect *dialect = program->dialect;
    vec_each (rule, &program->rules) {
        for (size_t i = 0; dialect && (*rule)->native && i < (*rule)->native->ops.count; i++) {
            Op op = program->ops.ops.items[(*rule)->native->ops.items[i]];
            if (op.flags & OP_DECLARED || op_domain(op.name).length || is_in_any_dialect(program, op))
                continue;
            Suggestion suggestion = {.wrong = op.name};
            dialect->suggest_op(dialect, &suggestion);
            diag_error(diags, (Span){0}, "the rule `%s` is for the unknown operator `%s`", (*rule)->def.name.data,
                       op.name.data);
            diag_suggest(diags, &suggestion);
        }
    }
}

/* The compiler goes by the count of errors, which must count those of these rules and no others. */
bool engine_compile(rg_rules *rules, Diags *diags)
{
    assert(!rules->is_sealed);
    Program *program = rules->program;
    size_t earlier = diags->errors;
    diags->errors = rules->has_errors;
    check_operators(program, diags);
    rules->compiled = compile_program(program, diags);
    rules->is_sealed = true;
    diags->errors += earlier - rules->has_errors;
    if (!rules->compiled && !diags->errors)
        diag_error(diags, (Span){0}, "a rule file had mistakes when it was loaded");
    return rules->compiled;
}

const Program *engine_element_rules(Heap *heap, const Program *program, Diags *diags)
{
    if (!program->dialect || !program->dialect->element_rules)
        return NULL;
    rg_rules *rules = engine_new_rules(heap);
    rules->program->reads_no_files = true;
    engine_load_rules(rules, program->dialect->element_rules, NULL, diags);
    return engine_compile(rules, diags) ? rules->program : NULL;
}
