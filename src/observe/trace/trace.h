/* Every rewrite of a run, in a file: as lines of JSON, or as a page that shows them. */
#ifndef OBSERVE_TRACE_TRACE_H
#define OBSERVE_TRACE_TRACE_H

#include "driver/run.h"

typedef struct Trace Trace;

/* The extension that decides the format, ".jsonl" or ".html"; NULL if the path has neither. */
const char *trace_extension(const char *path);

/* For the next run on the graph, in whose heap it lives. NULL, with an error, if the file cannot be made. */
Trace *trace_open(Graph *graph, const Program *program, const char *input, const char *path, Diags *diags);
Observer trace_observer(Trace *trace);
/* Makes the file appear, however the run has ended. False after an error. */
bool trace_close(Trace *trace, RunEnd end, Diags *diags);

#endif
