#include "api/guard.h"

static rg_status start(rg_settings *settings, const rg_rules *rules, rg_log *log)
{
    GUARD(guard, &settings->handle, log);
    settings->rules = rules;
    settings->settings = settings_new(&settings->handle.heap, rules->program);
    return guard_leave(&guard, RG_OK);
}

rg_status rg_settings_new(const rg_rules *rules, rg_settings **settings, rg_log *log)
{
    *settings = NULL;
    if (!rules->compiled)
        return guard_misuse(log, "settings need rules that have been compiled");
    rg_settings *made = handle_new(sizeof(rg_settings), log);
    if (!made || start(made, rules, log) != RG_OK) {
        rg_settings_free(made);
        return RG_NO_MEMORY;
    }
    *settings = made;
    return RG_OK;
}

rg_status rg_settings_set(rg_settings *settings, const char *key, const char *value, rg_log *log)
{
    GUARD(guard, &settings->handle, log);
    return guard_leave(&guard, engine_set(settings, key, value, &log->diags) ? RG_OK : RG_MISUSE);
}

void rg_settings_free(rg_settings *settings)
{
    handle_free(settings);
}
