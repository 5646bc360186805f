/* What became of one task. It points into no graph and no program: it has only numbers and text, and names rules by
 * their index. So it can be made in one process and merged in another that has compiled the same rules. */
#ifndef BATCH_OUTCOME_H
#define BATCH_OUTCOME_H

#include "engine/engine.h"

typedef struct RuleUse {
    uint32_t rule;
    RuleCounts counts;
} RuleUse;

/* Zero is an empty one. */
typedef struct JobOutcome {
    Heap heap;  /* owns the rest */
    rg_log log; /* errors and warnings */
    rg_status status;
    bool is_skipped;    /* the output was current, and the counts are those of the run that made it */
    bool is_counted;    /* the rules ran, now or then */
    bool is_model;      /* the input was binary */
    bool is_folder_due; /* the output replaced a file, and its folder has yet to be synced */
    uint64_t nodes_before, nodes_after;
    uint64_t held_back; /* initializers that no rule could rely on, since a caller may override them */
    SaturationTotals saturation;
    double read_seconds, rewrite_seconds, write_seconds;
    Vec(RuleUse) rules; /* those that fired, took time or were held back */
    Str table;          /* for `status_add`, if the config wants it */
    Str changes;        /* ready to print, if the config wants them */
    Str verified;       /* ready to print, if the rewrites were */
    Str printed;        /* the result, if it has neither a file nor a descriptor to go to */
} JobOutcome;

/* An empty one that is freed when the heap closes. */
JobOutcome *outcome_new(Heap *heap);
/* Fills an empty one for an input whose workers died. `trap` is for its log. */
void outcome_of_lost_task(JobOutcome *outcome, const char *input, jmp_buf *trap);
uint64_t outcome_rewrites(const JobOutcome *outcome);
/* The headline of the first error; no data if all went well. */
Str outcome_error(const JobOutcome *outcome);
/* Leaves it empty. */
void outcome_free(JobOutcome *outcome);

#endif
