/* The records of a trace, each one JSON object on a line. docs/trace.md is their contract: within a version, keys and
 * kinds of record may be added, but none may go or change its meaning. */
#ifndef OBSERVE_TRACE_RECORDS_H
#define OBSERVE_TRACE_RECORDS_H

#include "observe/status.h"

enum { TRACE_VERSION = 1 };

void record_start(Writer *out, const Graph *graph, const char *input);
void record_rule(Writer *out, const Rule *rule);
void record_pass(Writer *out, const Event *begin);
/* During EVENT_FIRED. Rounds are counted on through all runs of a pass, as in the status table. */
typedef Vec(const Rule *) Losers;

void record_rewrite(Writer *out, Graph *graph, const Event *fired, uint64_t round, const Losers *losers);
void record_growth(Writer *out, const Event *event, uint64_t round);
void record_egraph(Writer *out, Graph *graph, const Event *extracted);
void record_pass_end(Writer *out, const Graph *graph, const Event *end, uint64_t rounds);
void record_status(Writer *out, const StatusRow *row);
void record_end(Writer *out, const Graph *graph, RunEnd end, uint64_t steps);

#endif
