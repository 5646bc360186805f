/* The term machine: innermost rewriting without use lists, types or engine checks to pay for. */
#ifndef EXEC_TERM_TERM_H
#define EXEC_TERM_TERM_H

#include "exec/matcher.h"

/* Runs the matcher's pass node-first and forward, making the same rewrites in the same order as the worklist would.
 *
 * Returns false if the graph, or a rule that comes to be tried, needs the worklist. The graph and the budget are then
 * as they were, and so is the graph if the budget runs out. */
bool term_run(Matcher *matcher, const PassRequest *request, PassTotals *totals);

#endif
