#include "engine/engine.h"

size_t log_count(const rg_log *log)
{
    return log->exhausted + log->diags.items.count;
}

const char *log_message(const rg_log *log, size_t index, rg_severity *severity)
{
    if (index >= log_count(log))
        return NULL;
    if (severity)
        *severity = RG_ERROR;
    if (log->exhausted && index == 0)
        return "error: out of memory\n";
    Diagnostic *item = &log->diags.items.items[index - log->exhausted];
    if (severity && item->severity == SEVERITY_WARNING)
        *severity = RG_WARNING;
    /* A writer that holds anything has room for the NUL, so this allocates nothing. */
    return writer_contents(&item->text).data;
}

void log_clear(rg_log *log)
{
    diag_clear(&log->diags);
    log->exhausted = false;
}
