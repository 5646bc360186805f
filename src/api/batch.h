/* What stands behind rg_batch. */
#ifndef API_BATCH_H
#define API_BATCH_H

#include "base/file.h"
#include "batch/totals.h"

#define BATCH_OF_CALLBACKS "a batch cannot send callbacks to its workers"

struct rg_batch {
    Handle handle;
    Arena arena;
    TasksRequest request;
    const char *report_path; /* or NULL */
    JobConfig config;
    Tasks tasks;
    Totals *totals;     /* once it has been planned */
    AtomicFile *report; /* or NULL */
    JobOutcome *latest;
    Writer json; /* what was last handed out */
    bool is_finished;
};

#endif
