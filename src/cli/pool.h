/* Threads that do tasks in any order, and hand their outcomes to the calling thread in the order of the tasks. */
#ifndef CLI_POOL_H
#define CLI_POOL_H

#include "batch/job.h"

enum { POOL_MAX_THREADS = 1024 };

typedef struct Pool Pool;

/* NULL if not one thread can be started. Closing the heap waits for the tasks that have begun. */
Pool *pool_start(Heap *heap, const JobConfig *config, const Tasks *tasks, size_t threads);

/* The next outcome in order, or NULL if it is not there yet. It lasts until it is popped. */
const JobOutcome *pool_peek(Pool *pool);
void pool_pop(Pool *pool);
/* Sleeps for a tick of the progress bar, or until there is a reason to take outcomes sooner. */
void pool_wait(Pool *pool);
/* How many tasks are finished, in whatever order. */
size_t pool_finished(Pool *pool);
/* Begins no further task, and says whether the running ones finished within the time. */
bool pool_stop(Pool *pool, double seconds);

#endif
