/* The one stream through which a run is watched. An observer never changes what the run does. */
#ifndef DRIVER_EVENT_H
#define DRIVER_EVENT_H

#include "lang/program.h"

typedef enum EventKind {
    /* A pass may run many times. It is not run again while the graph is as it left it. */
    EVENT_PASS_BEGIN,
    EVENT_PASS_END,
    /* The rest need `detailed`. */
    EVENT_ROUND,     /* one begins; at a fixed point, the last one fired nothing */
    EVENT_SWEEP_END, /* rule-first: `rule` has finished a sweep in which it fired */
    /* Tries of `rule` at `node`, which is still in the graph. A node may be tried again, in any round:
     * `graph->links[node].serial` tells nodes apart. */
    EVENT_FIRED,
    EVENT_CONDITION, /* the pattern matched, but a condition did not hold or could not be computed */
    EVENT_REFUSED,   /* an engine check stopped it */
    EVENT_LOST,      /* it would have fired, but `winner` is about to */
} EventKind;

typedef enum PassEnd { PASS_SETTLED, PASS_RAN_ONCE, PASS_UNSETTLED, PASS_FAILED } PassEnd;

typedef struct Event {
    EventKind kind;
    const Pass *pass;
    Order order;         /* the pass's, after overrides */
    uint32_t round;      /* of this run of the pass, from 1 */
    const bool *enabled; /* for each member of the pass */
    const Rule *rule, *winner;
    NodeId node;
    const char *reason; /* of a refusal, or of a condition that could not be computed; gone after the call */
    PassEnd end;
} Event;

typedef struct Observer {
    void (*notify)(void *context, Graph *graph, const Event *event);
    void *context;
    bool detailed;
    const struct Observer *next;
} Observer;

#endif
