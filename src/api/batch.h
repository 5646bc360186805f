/* What stands behind rg_batch. */
#ifndef API_BATCH_H
#define API_BATCH_H

#include "base/file.h"
#include "batch/totals.h"

struct rg_batch {
    Handle handle;
    Arena arena;
    TasksRequest request;
    const char *report_path; /* or NULL */
    JobConfig config;
    rg_rules *no_rules;
    Tasks tasks;
    Totals *totals;     /* once it has been planned */
    AtomicFile *report; /* or NULL */
    JobOutcome *latest;
    Writer json; /* what was last handed out */
    bool rules_are_implied, is_finished;
};

/* Makes what `no_rules` of a config points to. */
rg_status api_compile_nothing(rg_rules **rules, rg_log *log);

#endif
