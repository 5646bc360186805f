/* The one stream through which a run is watched. An observer never changes what the run does. */
#ifndef DRIVER_EVENT_H
#define DRIVER_EVENT_H

#include "saturate/saturate.h"

typedef enum EventKind {
    /* A pass may run many times. It is not run again while the graph is as it left it. */
    EVENT_PASS_BEGIN,
    EVENT_PASS_END,
    /* The rest need `detailed`. */
    EVENT_ROUND,     /* one begins; at a fixed point, the last one fired nothing */
    EVENT_SWEEP_END, /* rule-first: `rule` has finished a sweep in which it fired */
    /* Tries of `rule` at `node`, which is still in the graph. A node may be tried again, in any round:
     * `graph->links[node].serial` tells nodes apart. */
    EVENT_FIRED,     /* it is about to be committed; a rule of the whole graph has no node, and has acted already */
    EVENT_CONDITION, /* the pattern matched, but a condition did not hold or could not be computed */
    EVENT_REFUSED,   /* an engine check stopped it */
    EVENT_LOST,      /* it would have fired, but `winner` is about to */
    EVENT_COMMITTED, /* follows each EVENT_FIRED; `node` may be gone, and types have not spread yet */
    /* In saturation, what fires is a merge: its `node` is a mirror, and the graph stays as it is until the end. */
    EVENT_GROWTH,    /* what `rule` has done in this round */
    EVENT_EXTRACTED, /* an e-graph's result is known, and is about to be put into the graph */
} EventKind;

typedef enum PassEnd { PASS_SETTLED, PASS_RAN_ONCE, PASS_AT_LIMIT, PASS_UNSETTLED, PASS_FAILED, PASS_STOPPED } PassEnd;

typedef struct Event {
    EventKind kind;
    const Pass *pass;
    Order order;             /* the pass's, after overrides */
    uint32_t round;          /* of this run of the pass, from 1 */
    uint32_t rounds_behind;  /* in saturation, by how many an earlier e-graph of this run has got further */
    const bool *enabled;     /* for each member of the pass */
    const bool *is_left_out; /* for each rule, by saturation; NULL until that has run */
    const Val *options;      /* as the running steps have set them */
    const IdVec *wheres;     /* the conditions of those steps */
    const Rule *rule, *winner;
    NodeId node;
    /* How many steps came before. A step is one rewrite of the graph, or all that a rule of the whole graph does at
     * once. Runs are deterministic, so the number is an address. */
    uint64_t step;
    uint64_t count;       /* EVENT_FIRED: how many firings the step counts as */
    Matcher *matcher;     /* for an event with a `node`, it holds the open try; further tries may be nested in it */
    const Change *change; /* EVENT_COMMITTED, if it has a node */
    const char *reason;   /* of a refusal, or of a condition that could not be computed; gone after the call */
    PassEnd end;
    union {
        const Growth *growth;
        Saturation *saturation; /* EVENT_EXTRACTED */
        uint64_t shape;         /* EVENT_FIRED: equal for merges whose two sides look alike to a try; else 0 */
    };
} Event;

typedef struct Observer {
    void (*notify)(void *context, Graph *graph, const Event *event);
    void *context;
    bool detailed;
    bool takes_sums; /* it is content with one event for many tries, with a `count` and no node */
    const struct Observer *next;
} Observer;

typedef enum Verdict { VERDICT_FIRE, VERDICT_SKIP, VERDICT_STOP } Verdict;

/* What a controller may ask for besides. The driver takes it up, and clears it, once it is done with the node that it
 * is visiting: it tries `rule`, if there is one, on `value`, and later looks at every node of the pass again. */
typedef struct ManualStep {
    bool is_wanted;
    const Rule *rule;
    NodeId value;
} ManualStep;

/* Unlike an observer, a controller steers. It is asked before each step, with the EVENT_FIRED that would follow, and
 * also before a rule of the whole graph that may turn out to do nothing. */
typedef struct Controller {
    Verdict (*decide)(void *context, Graph *graph, const Event *event);
    void *context;
} Controller;

#endif
