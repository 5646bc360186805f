/* One input of `regraft run`, from reading it to writing it. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "cli/cli.h"

/* What holds for every input. */
typedef struct Plan {
    const rg_rules *rules;
    const rg_settings *settings;
    const rg_rules *no_rules; /* only if `rules` were not asked for: text is tried with these for its dialect */
    rg_format format;
    Paths required; /* rules that must fire */
    bool is_batch;
} Plan;

typedef struct Job {
    const char *input;  /* NULL: -e */
    const char *output; /* NULL: standard output */
    const char *name;   /* in a batch, the input's path below the folder that was named */

    ExitCode code;
    const char *error; /* the first, unless it is done */
    size_t nodes_before, nodes_after;
    uint64_t rewrites;
    double read_seconds, rewrite_seconds, write_seconds;
    const RuleCounts *counts; /* for the report; NULL unless the rules ran */
} Job;

typedef Vec(Job) Jobs;

/* jobs.c: pairs each input with its output. */
ExitCode jobs_collect(Cli *cli, Plan *plan, Jobs *jobs);
/* job.c: prints all that there is to say, and fills in the results. */
void job_run(Cli *cli, const Plan *plan, Job *job);
/* report.c */
bool report_write(Cli *cli, const Plan *plan, const Jobs *jobs, const char *path);

#endif
