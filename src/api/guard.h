/* Turns running out of memory into a status. Every entry point that allocates runs under a guard. */
#ifndef API_GUARD_H
#define API_GUARD_H

#include "engine/engine.h"

typedef struct Guard {
    Handle *handle; /* or NULL */
    rg_log *log;
    jmp_buf trap;
    jmp_buf *outer_handle_trap, *outer_log_trap;
} Guard;

/* Returns from the calling function if memory runs out, now or before `guard_leave`, or has run out in `handle`. */
#define GUARD(guard, handle, log)            \
    Guard guard;                             \
    if (!guard_enter(&(guard), handle, log)) \
        return guard_refused(&(guard));      \
    if (setjmp((guard).trap))                \
    return guard_exhausted(&(guard))

/* The same for rules, which must not have been compiled. */
#define GUARD_UNSEALED(guard, rules, log)                                   \
    if ((rules)->is_sealed)                                                 \
        return guard_misuse(log, "these rules have already been compiled"); \
    GUARD(guard, &(rules)->handle, log)

bool guard_enter(Guard *guard, Handle *handle, rg_log *log);
rg_status guard_leave(Guard *guard, rg_status status);
rg_status guard_refused(Guard *guard);
rg_status guard_exhausted(Guard *guard);

/* With RG_OK or RG_FAILED. */
rg_status guard_finish(Guard *guard, bool succeeded);

/* Logs an error that has no place, and returns RG_MISUSE. */
rg_status guard_misuse(rg_log *log, const char *message);

typedef rg_status HandleFiller(void *object, const void *context, rg_log *log);

/* A zeroed object that starts with a Handle, filled under a guard. NULL unless `*status` is RG_OK. */
void *handle_new(size_t size, HandleFiller *fill, const void *context, rg_log *log, rg_status *status);
void handle_free(void *object);

#endif
