/* The term machine: innermost rewriting of plain terms, without use lists, types or engine checks to pay for. */
#ifndef EXEC_TERM_TERM_H
#define EXEC_TERM_TERM_H

#include "exec/matcher.h"

/* Runs a pass node-first and forward, making the same rewrites in the same order as the worklist would, and adds
 * to `fired`, which has an entry for each member. Returns false, having done nothing, unless both the rules and the
 * graph are plain. If the budget runs out, the graph stays as it was.
 *
 * With `lost`, which is like `fired`, it also counts the nodes that a rule would have had but for an earlier one. It
 * then takes only rules that no condition and no check can stop. */
bool term_run(const Compiled *compiled, const Pass *pass, const bool *enabled, Graph *graph, Budget *budget,
              uint64_t *fired, uint64_t *lost);

#endif
