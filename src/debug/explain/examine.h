/* Asks how a rule stands at a node, as the driver would see it at some moment of a run. */
#ifndef DEBUG_EXPLAIN_EXAMINE_H
#define DEBUG_EXPLAIN_EXAMINE_H

#include "debug/explain/finding.h"

typedef struct Examiner Examiner;

/* It lives in the graph's heap, and so do the words of its findings. `options` are those of the run's events. */
Examiner *examiner_new(const Compiled *annotated, Graph *graph, const Val *options);

/* Questions lie between these two, and the graph must not change meanwhile. `moment` is NULL after the run. */
void examiner_begin(Examiner *examiner, const Event *moment);
void examiner_end(Examiner *examiner);

/* Whether the pass of the moment has the rule, enabled. Any other rule is tried under the first pass that has it. */
bool examiner_is_running(const Examiner *examiner, const Rule *rule);
/* The finding has words only if its kind is at least `worded`. The rule must not be one of the whole graph. */
Finding examine(Examiner *examiner, const Rule *rule, NodeId value, FindingKind worded);

/* The first pass that has the rule, or NULL. */
const Pass *examiner_home(const Program *program, const Rule *rule);

#endif
