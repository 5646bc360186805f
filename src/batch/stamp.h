/* A stamp is a note on an output that says what it was made from, and what it then held. Everything in it goes by
 * contents, never by times, so a stamp that is stale or lost can only cause work to be done again. */
#ifndef BATCH_STAMP_H
#define BATCH_STAMP_H

#include "base/file.h"
#include "batch/job.h"

typedef struct Stamp Stamp;

/* For a job that has read its input, and not yet run. It lasts as long as the job. */
Stamp *stamp_new(Job *job);
/* Whether the job would only write again what its output holds. If so, the outcome gets the counts of that time. */
bool stamp_is_current(Stamp *stamp);
/* For a FileSeal whose context is the stamp, once the outcome has its counts. */
int stamp_apply(void *context, AtomicFile *file, const char *data_path);

#endif
