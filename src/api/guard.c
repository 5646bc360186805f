#include "api/guard.h"

#include <assert.h>
#include <stdlib.h>

bool guard_enter(Guard *guard, Handle *handle, rg_log *log)
{
    guard->handle = handle;
    guard->log = log;
    guard->outer_log_trap = log->diags.heap.trap;
    log->diags.heap.trap = &guard->trap;
    if (!handle)
        return true;
    guard->outer_handle_trap = handle->heap.trap;
    handle->heap.trap = &guard->trap;
    return !handle->exhausted && !handle->is_calling_back;
}

rg_status guard_leave(Guard *guard, rg_status status)
{
    guard->log->diags.heap.trap = guard->outer_log_trap;
    if (guard->handle)
        guard->handle->heap.trap = guard->outer_handle_trap;
    return status;
}

rg_status guard_finish(Guard *guard, bool succeeded)
{
    return guard_leave(guard, succeeded ? RG_OK : RG_FAILED);
}

static void log_exhausted(rg_log *log)
{
    rg_log_clear(log);
    log->exhausted = true;
}

/* The jump may have come from either heap, so both are closed. */
rg_status guard_exhausted(Guard *guard)
{
    if (guard->handle) {
        heap_close(&guard->handle->heap);
        guard->handle->exhausted = true;
    }
    log_exhausted(guard->log);
    return guard_leave(guard, RG_NO_MEMORY);
}

rg_status guard_refused(Guard *guard)
{
    assert(guard->handle);
    if (guard->handle->exhausted)
        return guard_exhausted(guard);
    guard_leave(guard, RG_MISUSE);
    return guard_misuse(guard->log, "a callback can reach its graph only through its context");
}

rg_status rg_log_error(rg_log *log, const char *message)
{
    GUARD(guard, NULL, log);
    diag_error(&log->diags, (Span){0}, "%s", message);
    return guard_leave(&guard, RG_FAILED);
}

rg_status guard_misuse(rg_log *log, const char *message)
{
    return rg_log_error(log, message) == RG_NO_MEMORY ? RG_NO_MEMORY : RG_MISUSE;
}

static rg_status fill_guarded(Handle *handle, HandleFiller *fill, const void *context, rg_log *log)
{
    GUARD(guard, handle, log);
    return guard_leave(&guard, fill(handle, context, log));
}

void *handle_new(size_t size, HandleFiller *fill, const void *context, rg_log *log, rg_status *status)
{
    assert(size >= sizeof(Handle));
    Handle *handle = calloc(1, size);
    if (!handle) {
        log_exhausted(log);
        *status = RG_NO_MEMORY;
        return NULL;
    }
    *status = fill_guarded(handle, fill, context, log);
    if (*status == RG_OK)
        return handle;
    handle_free(handle);
    return NULL;
}

void handle_free(void *object)
{
    if (object)
        heap_close(&((Handle *)object)->heap);
    free(object);
}
