/* What `regraft run` says of its outcomes: messages, summaries, the status table and the report. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "base/file.h"
#include "batch/totals.h"
#include "cli/cli.h"
#include "cli/progress.h"

typedef struct Results {
    Cli *cli;
    Totals *totals;
    size_t task_count;
    bool is_quiet, has_preface;
    Progress progress;
    Writer *report;          /* or NULL */
    AtomicFile *report_file; /* unless it goes to standard output */
    ExitCode code;           /* the highest so far */
} Results;

/* False, with an error, if the report cannot be written: better to know before the work than after it. */
bool results_start(Results *results, Cli *cli, const JobConfig *config, const Tasks *tasks);
/* For `before_printing` of a Job: the status table stands above a printed graph. */
void results_preface(void *context, const JobOutcome *outcome);
/* In the order of the tasks. */
void results_add(Results *results, const Task *task, const JobOutcome *outcome);
void results_show_progress(Results *results, size_t finished, const Task *awaited);
/* One or the other ends them. */
ExitCode results_finish(Results *results);
void results_interrupt(Results *results, size_t finished);

#endif
