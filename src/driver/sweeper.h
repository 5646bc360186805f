/* The state of a pass that visits nodes one by one. It has one worklist in node-first order, and one for each rule in
 * rule-first order. A sweep visits the nodes that are pending in one worklist: at first all, and then those near a
 * change. */
#ifndef DRIVER_SWEEPER_H
#define DRIVER_SWEEPER_H

#include "driver/driver.h"
#include "driver/queue.h"
#include "driver/recurrence.h"

typedef struct Sweeper {
    PassRun *run;
    Graph *graph;
    const Tree *tree;
    bool by_rule;
    bool matches_constants; /* some rule may */
    HandleVec *pending;     /* for each worklist */
    uint64_t *busy;         /* a bit for each worklist that has pending nodes */
    uint32_t worklist_count, current;
    Queue queue;
    bool is_full;              /* this round visits every node */
    bool took_manual_step;     /* in this round */
    GraphPlace place;          /* of the node that is being visited */
    uint32_t old_serials;      /* nodes above this were built by the pass */
    uint32_t followed_serials; /* and above this, by the change that is being followed */
    Change change;
    IdVec released;
    IdVec marked; /* nodes near a change, which are about to be scheduled */
    HandleVec deferred_nodes;
    HandleVec exchanged; /* new values whose many readers are yet to be scheduled */
    IntMap deferred;     /* from a node's serial to what this sweep has done or deferred there */
    Recurrence recurrence;
} Sweeper;

/* schedule.c */

void schedule_everything(Sweeper *sweeper);
/* Takes up `change`, and leaves it empty. */
void schedule_after_change(Sweeper *sweeper);
/* The readers of the values in `exchanged`. Call it once the queue has no fresh nodes. */
void schedule_exchanged(Sweeper *sweeper);
/* Infers the type of a wide node, if that has been deferred. */
void schedule_before_visit(Sweeper *sweeper, NodeId node);
/* Does all that is still deferred. */
void schedule_finish_sweep(Sweeper *sweeper);

#endif
