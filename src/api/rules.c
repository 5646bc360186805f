#include "api/guard.h"

static rg_status start(void *object, const void *context, rg_log *log)
{
    (void)context, (void)log;
    engine_start_rules(object);
    return RG_OK;
}

rg_status rg_rules_new(rg_rules **rules, rg_log *log)
{
    rg_status status;
    *rules = handle_new(sizeof(rg_rules), start, NULL, log, &status);
    return status;
}

rg_status rg_rules_include(rg_rules *rules, const char *folder, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    const char *kept = arena_str(&rules->program->arena, str_of(folder)).data;
    vec_push(&rules->handle.heap, &rules->program->include_folders, kept);
    return guard_leave(&guard, RG_OK);
}

static rg_status load(rg_rules *rules, const char *name, const Str *text, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    return guard_finish(&guard, engine_load_rules(rules, name, text, &log->diags));
}

rg_status rg_rules_load(rg_rules *rules, const char *name, rg_log *log)
{
    return load(rules, name, NULL, log);
}

rg_status rg_rules_parse(rg_rules *rules, const char *name, const char *text, size_t size, rg_log *log)
{
    return load(rules, name, &(Str){text, size}, log);
}

rg_status rg_rules_compile(rg_rules *rules, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    engine_load_version_rules(rules, &log->diags);
    engine_load_dtype_rules(rules, &log->diags);
    return guard_finish(&guard, engine_compile(rules, &log->diags));
}

void rg_rules_free(rg_rules *rules)
{
    handle_free(rules);
}
