/* The results of a run as JSON, written as they come. */
#ifndef BATCH_REPORT_H
#define BATCH_REPORT_H

#include "base/file.h"
#include "batch/totals.h"

/* False after an error. The file may lie among the outputs, in a folder that is yet to be made. */
bool report_create(Arena *arena, const char *path, const Task *first, AtomicFile **file, Diags *diags);

/* Call it for each outcome, right after `totals_add`. */
void report_add(Writer *out, const Totals *totals, const Task *task, const JobOutcome *outcome);
/* After at least one outcome. */
void report_finish(Writer *out, const Totals *totals);

/* Their parts: the object for one file, and the keys of the totals with the closing brace. */
void report_write_entry(Writer *out, const Totals *totals, const Task *task, const JobOutcome *outcome);
void report_write_totals(Writer *out, const Totals *totals);

#endif
