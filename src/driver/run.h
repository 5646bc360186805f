/* Runs a compiled program on a graph. */
#ifndef DRIVER_RUN_H
#define DRIVER_RUN_H

#include "driver/event.h"
#include "driver/settings.h"
#include "match/compile.h"

typedef enum RunEnd { RUN_DONE, RUN_FAILED, RUN_UNSETTLED, RUN_STOPPED } RunEnd;

typedef struct RuleCounts {
    uint64_t fired;
    double match_seconds, replace_seconds; /* only when timed */
} RuleCounts;

typedef struct RunRequest {
    const Compiled *compiled;
    const Settings *settings;
    const Observer *observers; /* or NULL */
    const Pilot *pilot;        /* or NULL */
    bool timed;
    RuleCounts *counts; /* one for each of the program's rules; the run adds to them */
} RunRequest;

/* The graph must have been made with the program's operator table. The run allocates in the graph's heap, and says
 * in `diags` why it failed or did not settle. The graph is sane however it ends. */
RunEnd run_program(const RunRequest *request, Graph *graph, Diags *diags);
/* Only what precedes the first pass: fixes sizes as the settings say, and infers types. False after an error. */
bool run_prepare(const Settings *settings, Graph *graph, Diags *diags);

#endif
