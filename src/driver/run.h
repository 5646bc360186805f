/* Runs a compiled program on a graph. */
#ifndef DRIVER_RUN_H
#define DRIVER_RUN_H

#include "compile/compile.h"
#include "driver/event.h"
#include "driver/settings.h"

/* A run is misused if its settings name what the graph does not have. */
typedef enum RunEnd { RUN_DONE, RUN_FAILED, RUN_UNSETTLED, RUN_STOPPED, RUN_MISUSED } RunEnd;

typedef struct RuleCounts {
    uint64_t fired;
    double match_seconds, replace_seconds; /* only when timed */
    int64_t needed_version; /* of the dialect, if the last run's was too old for what the rule builds; else 0 */
} RuleCounts;

/* How a run came to give up. It lives in the graph's arena. */
typedef struct Unsettled {
    const char *what;    /* "the pass `p` has not settled after 9 rewrites" */
    const Step *repeat;  /* if that ran out of iterations */
    uint64_t steps;      /* of the budget */
    uint32_t nodes;      /* of the input */
    const bool *is_late; /* for each of the program's rules: it was still firing */
} Unsettled;

typedef struct RunRequest {
    const Compiled *compiled;
    const Settings *settings;
    const Observer *observers;    /* or NULL */
    const Controller *controller; /* or NULL */
    bool timed;
    RuleCounts *counts;           /* one for each of the program's rules; the run adds to them */
    InnerWatch *inside;           /* or NULL; it needs a controller, and is given its context */
    ManualStep *manual_step;      /* or NULL; for the controller to fill in */
    Unsettled *unsettled;         /* if set, it is filled in, and reporting it is left to the caller */
    SaturationTotals *saturation; /* or NULL; the run adds to them */
} RunRequest;

/* The graph must have been made with the program's operator table. The run allocates in the graph's heap, and says
 * in `diags` why it failed or did not settle. The graph is sane however it ends. */
RunEnd run_program(const RunRequest *request, Graph *graph, Diags *diags);
/* Only what precedes the first pass: changes the interface as the settings say, and infers types. */
RunEnd run_prepare(const Settings *settings, Graph *graph, Diags *diags);
/* If a callback of the host has failed on the graph, reports and clears that, but for `is_misuse`, and gives true. */
bool run_report_callback(Graph *graph, Diags *diags);

/* An error that names the rules that were still firing. */
void unsettled_report(const Unsettled *unsettled, const Program *program, const char *path, Diags *diags);
/* Adds how to lift the limit that was hit. */
void unsettled_help(const Unsettled *unsettled, Diags *diags);
/* Only the error that a report starts with. */
void unsettled_headline(const Unsettled *unsettled, const Program *program, const char *path, const char *verdict,
                        Diags *diags);

#endif
