/* Outcomes added up. Adding them in the order of their tasks gives the same result wherever and whenever each was
 * made. Its size follows the rules, and the folders, not the number of files. */
#ifndef BATCH_TOTALS_H
#define BATCH_TOTALS_H

#include "batch/config.h"
#include "batch/outcome.h"
#include "batch/tasks.h"
#include "observe/status.h"

/* Rules of one name in different files add up. */
typedef struct NamedCounts {
    Str name;
    bool is_native; /* every rule of that name */
    bool may_run;   /* any rule of that name */
    RuleCounts latest, total;
} NamedCounts;

typedef struct Totals {
    const JobConfig *config;
    size_t written, skipped, failed;
    Status *status; /* NULL unless the config wants it */
    Vec(NamedCounts) rules;
    uint32_t *name_of_rule; /* an index into `rules` */
    Arena arena;
    StrMap due_folders; /* in which files were replaced */
} Totals;

/* Lives until the heap closes. */
Totals *totals_new(Heap *heap, const JobConfig *config);
void totals_add(Totals *totals, const Task *task, const JobOutcome *outcome);
/* At the end: syncs each folder in which a file was replaced. False after an error. */
bool totals_sync_folders(Totals *totals, Diags *diags);

static inline size_t totals_count(const Totals *totals)
{
    return totals->written + totals->skipped + totals->failed;
}

/* Whether it comes from a rule file, is among those that run, and has fired on no input. */
static inline bool totals_never_fired(const NamedCounts *rule)
{
    return !rule->is_native && rule->may_run && !rule->total.fired;
}

#endif
