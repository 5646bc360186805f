#include <stdlib.h>

#include "engine/handles.h"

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
    return log->exhausted + log->diags.items.count;
}

const char *rg_log_message(const rg_log *log, size_t index, rg_severity *severity)
{
    if (index >= rg_log_count(log))
        return NULL;
    Diagnostic *item = log->exhausted && index == 0 ? NULL : &log->diags.items.items[index - log->exhausted];
    if (severity)
        *severity = item && item->severity == SEVERITY_WARNING ? RG_WARNING : RG_ERROR;
    /* A writer that holds anything has room for the NUL, so this allocates nothing. */
    return item ? writer_contents(&item->text).data : "error: out of memory\n";
}

void rg_log_clear(rg_log *log)
{
    diag_clear(&log->diags);
    log->exhausted = false;
}

void rg_log_free(rg_log *log)
{
    if (log)
        rg_log_clear(log);
    free(log);
}
