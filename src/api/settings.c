#include "api/guard.h"

static rg_status start(void *object, const void *context, rg_log *log)
{
    (void)log;
    rg_settings *settings = object;
    settings->rules = context;
    settings->settings = settings_new(&settings->handle.heap, settings->rules->program);
    return RG_OK;
}

rg_status rg_settings_new(const rg_rules *rules, rg_settings **settings, rg_log *log)
{
    *settings = NULL;
    if (!rules->compiled)
        return guard_misuse(log, "settings need rules that have been compiled");
    rg_status status;
    *settings = handle_new(sizeof(rg_settings), start, rules, log, &status);
    return status;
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
