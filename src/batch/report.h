/* The results of a run as JSON, written as they come. */
#ifndef BATCH_REPORT_H
#define BATCH_REPORT_H

#include "batch/tally.h"

/* Call it for each outcome, right after `tally_add`. */
void report_add(Writer *out, const Tally *tally, const Task *task, const JobOutcome *outcome);
/* After at least one outcome. */
void report_finish(Writer *out, const Tally *tally);

#endif
