#include "api/extend.h"
#include "dialects/onnx/onnx.h"
#include "passes/builtin.h"

static rg_status start(rg_rules *rules, rg_log *log)
{
    GUARD(guard, &rules->handle, log);
    rules->program = program_new(&rules->handle.heap, builtin_rules);
    vec_push(&rules->handle.heap, &rules->dialects, &onnx_dialect);
    vec_push(&rules->handle.heap, &rules->dialects, NULL);
    rules->program->dialects = rules->dialects.items;
    rules->program->library = api_library;
    return guard_leave(&guard, RG_OK);
}

rg_status rg_rules_new(rg_rules **rules, rg_log *log)
{
    *rules = handle_new(sizeof(rg_rules), log);
    if (*rules && start(*rules, log) == RG_OK)
        return RG_OK;
    rg_rules_free(*rules);
    *rules = NULL;
    return RG_NO_MEMORY;
}

rg_status rg_rules_include(rg_rules *rules, const char *folder, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    const char *kept = arena_str(&rules->program->arena, str_of(folder)).data;
    vec_push(&rules->handle.heap, &rules->program->include_folders, kept);
    return guard_leave(&guard, RG_OK);
}

/* Without `text`, the name says where to find it. */
static rg_status load(rg_rules *rules, const char *name, const Str *text, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    Program *program = rules->program;
    size_t errors = log->diags.errors;
    if (text)
        program_load_text(program, name, *text, &log->diags);
    else
        program_load(program, name, &log->diags);
    bool failed = log->diags.errors > errors;
    rules->has_errors |= failed;
    return guard_leave(&guard, failed ? RG_FAILED : RG_OK);
}

rg_status rg_rules_load(rg_rules *rules, const char *name, rg_log *log)
{
    return load(rules, name, NULL, log);
}

rg_status rg_rules_parse(rg_rules *rules, const char *name, const char *text, size_t size, rg_log *log)
{
    return load(rules, name, &(Str){text, size}, log);
}

/* Settings come after compiling, so the rules behind the setting `opset` are loaded in case they are wanted. */
static void load_spares(Program *program, Diags *diags)
{
    size_t modules = program->modules.count, roots = program->roots.count, loads = program->loads.count;
    program_load(program, "opset", diags);
    program->roots.count = roots;
    program->loads.count = loads; /* or unpacking would make a root of it */
    for (size_t i = modules; i < program->modules.count; i++)
        program->modules.items[i]->is_spare = true;
}

/* The compiler goes by the log's count of errors, which must count those of these rules and no others. */
static const Compiled *compile(rg_rules *rules, Diags *diags)
{
    size_t earlier = diags->errors;
    diags->errors = rules->has_errors;
    if (!rules->is_lean && !rules->has_errors && rules->program->dialect == &onnx_dialect)
        load_spares(rules->program, diags);
    extend_check_operators(rules->program, diags);
    const Compiled *compiled = compile_program(rules->program, diags);
    diags->errors += earlier - rules->has_errors;
    if (!compiled && !diags->errors)
        diag_error(diags, (Span){0}, "a rule file had mistakes when it was loaded");
    return compiled;
}

rg_status rg_rules_compile(rg_rules *rules, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    rules->compiled = compile(rules, &log->diags);
    rules->is_sealed = true;
    return guard_leave(&guard, rules->compiled ? RG_OK : RG_FAILED);
}

void rg_rules_free(rg_rules *rules)
{
    handle_free(rules);
}
