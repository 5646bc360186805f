/* Runs of a file's rules on the graph of the settings, as `regraft run -r FILE GRAPH` would make them. */
#ifndef LSP_RUNS_H
#define LSP_RUNS_H

#include "debug/explain/survey.h"
#include "lsp/request.h"

enum { RUN_SECONDS = 10 };

typedef struct SampleRun {
    rg_graph *graph; /* NULL if it cannot be read */
    RunEnd end;      /* RUN_STOPPED if the request was cancelled, or RUN_SECONDS have passed */
    Survey *survey;  /* finished, if there was a question about rules that exist */
    Diags *diags;    /* with their parts */
} SampleRun;

/* The rules have been compiled. `question` may be NULL. The result lives in the request's heap. */
SampleRun runs_start(Request *request, const rg_rules *rules, const Question *question);

#endif
