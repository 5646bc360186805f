/* A cache record is a note on an output that says what it was made from, and what it then held. Everything in it goes
 * by contents, never by times, so a cache record that is stale or lost can only cause work to be done again. */
#ifndef BATCH_CACHE_RECORD_H
#define BATCH_CACHE_RECORD_H

#include "base/file.h"
#include "batch/job.h"

typedef struct CacheRecord CacheRecord;

/* For a job that has read its input, and not yet run. It lasts as long as the job. */
CacheRecord *cache_record_new(Job *job);
/* Whether the job would only write again what its output holds. If so, the outcome gets the counts of that time. */
bool cache_record_is_current(CacheRecord *record);
/* For a FileSeal whose context is the record, once the outcome has its counts. */
int cache_record_apply(void *context, AtomicFile *file, const char *data_path);

#endif
