#include <stdlib.h>

#include "engine/engine.h"

const char *rg_version(void)
{
    return REGRAFT_VERSION;
}

rg_log *rg_log_new(void)
{
    return calloc(1, sizeof(rg_log));
}

size_t rg_log_count(const rg_log *log)
{
    return log_count(log);
}

const char *rg_log_message(const rg_log *log, size_t index, rg_severity *severity)
{
    return log_message(log, index, severity);
}

void rg_log_clear(rg_log *log)
{
    log_clear(log);
}

void rg_log_free(rg_log *log)
{
    if (log)
        rg_log_clear(log);
    free(log);
}
