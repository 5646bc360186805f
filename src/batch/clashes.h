/* The footprint of a run's tasks. */
#ifndef BATCH_CLASHES_H
#define BATCH_CLASHES_H

#include "batch/config.h"
#include "batch/tasks.h"

/* False, with an error, if the run would lose a file or misname one. Otherwise it gives each task its rights, and drops
 * those that another takes care of: a model's external data and, in place, a link to another input. `report` may be
 * NULL. */
bool clashes_settle(Tasks *tasks, Heap *heap, const JobConfig *config, const char *report, Diags *diags);

#endif
