/* Proof that a pass never ends: the graph and the worklist are just as they were some steps ago. A term that comes
 * back is no such proof, since a change elsewhere may yet take it away. */
#ifndef DRIVER_RECURRENCE_H
#define DRIVER_RECURRENCE_H

#include "driver/driver.h"
#include "driver/queue.h"

/* All that decides how a pass goes on, besides the graph. */
typedef struct SweepState {
    const Queue *queue;
    const HandleVec *pending; /* for each worklist */
    uint32_t worklist_count, current;
    bool is_full;
    const IntMap *deferred; /* by serial: what the sweep has put off */
} SweepState;

typedef struct Recurrence {
    uint64_t due;   /* the driver's `changes` at which to look next */
    uint64_t start; /* and at which the pass began */
    /* The state that may come back. */
    uint64_t outline, hash;
    uint64_t age, budget_steps;
    unsigned tries; /* comparisons that are left; 0 while there is no such state */
} Recurrence;

Recurrence recurrence_start(const Driver *driver);
/* Call it after each visit once it is due. If it has its proof, it ends the run. */
void recurrence_look(Recurrence *recurrence, const PassRun *run, const SweepState *state);

#endif
