/* One task, from reading its input to writing its output. Jobs share only their config, so any number can run at once.
 */
#ifndef BATCH_JOB_H
#define BATCH_JOB_H

#include "batch/config.h"
#include "batch/outcome.h"
#include "batch/tasks.h"
#include "observe/dump.h"
#include "observe/status.h"
#include "observe/trace/trace.h"

/* Set the first group, and leave the rest zero. */
typedef struct Job {
    const JobConfig *config;
    const Task *task;
    JobOutcome *outcome; /* empty */
    /* May be NULL. Called before a result goes to the descriptor, for what should stand above it. */
    void (*before_printing)(void *context, const JobOutcome *outcome);
    void *context;
    const char *shown_input; /* may be NULL: what a trace calls the input, if not its path */

    Arena arena; /* in a heap that closes when the job ends */
    Diags *diags;
    rg_graph *graph;
    volatile bool lost_input;

    /* What watches the run, if anything does. */
    RunHooks hooks;
    Status *status;
    Dump *dump;
    Trace *trace;
} Job;

/* Whatever goes wrong, running out of memory included, is in the outcome. */
void job_run(Job *job);
/* For a handler of SIGBUS, on the job's thread: makes `job_run` give up, and report that a mapped input has shrunk.
 * Returns only if the job is not running. */
void job_lose_input(Job *job);

/* watch.c */

/* Makes the hooks that the config wants. False after an error. */
bool job_watch(Job *job);
/* After the run: puts what they saw into the outcome. False if that fails the job. */
bool job_end_watching(Job *job, RunEnd end);

#endif
