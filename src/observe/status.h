/* The status table: what each rule did in each round of each pass, and why it did not do more. */
#ifndef OBSERVE_STATUS_H
#define OBSERVE_STATUS_H

#include "driver/run.h"

typedef struct Status Status;

/* Lives until the heap closes. `timed` are the counts of a timed run, or NULL for a table without times. */
Status *status_new(Heap *heap, const Program *program, const RuleCounts *timed);
/* From now on it is a table with times. */
void status_add_times(Status *status, const RuleCounts *timed);
Observer status_observer(Status *status);
/* The counts as bytes in the heap, which hold no pointer. */
Str status_pack(const Status *status, Heap *heap);
/* Adds the counts of a run of the same program on another graph, round by round. */
void status_add(Status *status, Str bytes);
/* One table for each pass that ran, in the order of their first runs. Rules and passes that matched nothing are only
 * counted or named, except for a few rules of the user's own. */
void status_write(const Status *status, Writer *out);

typedef struct StatusRow {
    const Pass *pass;
    const Rule *rule;
    uint64_t fired, condition, refused, lost;
} StatusRow;

/* The totals of each enabled rule of each pass, in that order, whether or not it matched. */
void status_each_row(const Status *status, void (*visit)(void *context, const StatusRow *row), void *context);

#endif
