#include "batch/outcome.h"

static void free_outcome(void *outcome)
{
    outcome_free(outcome);
}

JobOutcome *outcome_new(Heap *heap)
{
    return heap_defer(heap, sizeof(JobOutcome), free_outcome);
}

void outcome_of_lost_task(JobOutcome *outcome, const char *input, jmp_buf *trap)
{
    outcome->status = RG_FAILED;
    outcome->log.diags.heap.trap = trap;
    diag_error(&outcome->log.diags, SPAN_OF_FILE(input), "every worker that was given this file died");
    diag_help(&outcome->log.diags, "they may have too little memory for it");
}

uint64_t outcome_rewrites(const JobOutcome *outcome)
{
    uint64_t rewrites = 0;
    vec_each (use, &outcome->rules)
        rewrites += use->counts.fired;
    return rewrites;
}

Str outcome_error(const JobOutcome *outcome)
{
    if (outcome->status == RG_OK)
        return (Str){0};
    rg_severity severity;
    const char *message;
    for (size_t i = 0; (message = log_message(&outcome->log, i, &severity)); i++)
        if (severity == RG_ERROR)
            return (Str){message, strcspn(message, "\n")};
    return str_of("failed");
}

void outcome_free(JobOutcome *outcome)
{
    heap_close(&outcome->heap);
    log_clear(&outcome->log);
    *outcome = (JobOutcome){0};
}
