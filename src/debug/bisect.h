/* Finding the first step of a run after which an oracle rejects the graph. */
#ifndef DEBUG_BISECT_H
#define DEBUG_BISECT_H

#include "driver/replay.h"

typedef enum OracleAnswer { ORACLE_GOOD, ORACLE_BAD, ORACLE_FAILED } OracleAnswer;

/* Is asked about the graph as it is after that many steps. */
typedef OracleAnswer StepOracle(void *context, uint64_t steps);

typedef enum BisectEnd { BISECT_FOUND, BISECT_ALL_GOOD, BISECT_BAD_INPUT, BISECT_GAVE_UP } BisectEnd;

/* Asks at most 2 + log2(steps) times, rounded up. If it finds a step, the graph is good before and bad after it; no
 * earlier step is bad unless a later one mends it. */
BisectEnd bisect_search(uint64_t steps, StepOracle *oracle, void *context, uint64_t *found);

/* Both replay the run in `heap`, which they leave full. */

RunEnd bisect_count_steps(const Replay *replay, Heap *heap, uint64_t *steps, Diags *diags);
/* The rule, its place, the pass and the node, then the rewrite. Steps count from 1. */
void bisect_write_step(Writer *out, const Replay *replay, Heap *heap, uint64_t step, Diags *diags);

#endif
