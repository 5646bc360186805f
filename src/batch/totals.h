/* Outcomes added up. Adding them in the order of their tasks gives the same result wherever and whenever each was
 * made. Its size follows the rules, not the number of files. */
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
    RuleCounts latest, total;
} NamedCounts;

typedef struct Totals {
    const JobConfig *config;
    size_t written, skipped, failed;
    Status *status; /* NULL unless the config wants it */
    Vec(NamedCounts) rules;
    uint32_t *name_of_rule; /* an index into `rules` */
} Totals;

/* Lives until the heap closes. */
Totals *totals_new(Heap *heap, const JobConfig *config);
void totals_add(Totals *totals, const JobOutcome *outcome);

static inline size_t totals_count(const Totals *totals)
{
    return totals->written + totals->skipped + totals->failed;
}

/* Whether it comes from a rule file, and has fired on no input. */
static inline bool totals_never_fired(const NamedCounts *rule)
{
    return !rule->is_native && !rule->total.fired;
}

#endif
