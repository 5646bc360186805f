/* Equality saturation of one pass: it grows an e-graph by the pass's rules, and takes the cheapest graph out of it. */
#ifndef SATURATE_SATURATE_H
#define SATURATE_SATURATE_H

#include "exec/matcher.h"

/* Where there are several e-graphs, the highest counts. */
typedef enum SaturationEnd {
    SATURATED,
    STOPPED_BY_WATCH, /* or by an error */
    STOPPED_AT_ROUNDS,
    STOPPED_AT_MATCHES,   /* a rule has more than the limit of e-nodes lets it look through */
    STOPPED_AT_CONSTANTS, /* rules have computed too many bytes of them */
    STOPPED_AT_PRODUCTS,  /* or spent too many multiplications on them */
    STOPPED_AT_NODES,
    STOPPED_AT_SECONDS,
} SaturationEnd;

/* Of any number of e-graphs. It holds no pointer. */
typedef struct SaturationTotals {
    uint64_t e_graphs, e_nodes, e_classes;
    uint64_t rounds; /* the most of any */
    SaturationEnd end;
    double limit; /* that it ended at */
} SaturationTotals;

void saturation_add(SaturationTotals *totals, const SaturationTotals *more);
/* The setting that lifts the limit, or NULL. */
const char *saturation_limit_name(SaturationEnd end);
/* "saturated", or "stopped at the limit of 30 rounds". */
void saturation_write_end(const SaturationTotals *totals, Writer *out);

/* What one rule has done in one round. */
typedef struct Growth {
    uint64_t matches, nodes;
    uint64_t merges;   /* matches whose result was not yet in the class of their root */
    bool is_held_back; /* it was interrupted, or had to rest */
    double seconds;    /* if they are asked for */
} Growth;

typedef struct Saturation Saturation;

/* A *mirror* is a few nodes in a region of their own, which stand for the e-nodes of one match. */
typedef struct SaturationWatch {
    void *context;
    void (*begin_round)(void *context, uint32_t round); /* each e-graph counts from 1 */
    /* The matcher's open try has come to this outcome. */
    void (*miss)(void *context, const Rule *rule, NodeId mirror, Outcome outcome, const char *reason);
    /* Its open try is about to be a merge. Merges of one `shape` differ only in the opaque values of their mirrors.
     * Without this function, plain rules need no try. */
    bool (*may_merge)(void *context, const Rule *rule, NodeId mirror, uint64_t shape);
    void (*grow)(void *context, const Rule *rule, const Growth *growth);
    /* At the end, when the result is known and the graph is still as it was. */
    void (*look)(void *context, Saturation *saturation);
    bool (*goes_on)(void *context);
} SaturationWatch;

typedef struct SaturationRequest {
    const Compiled *compiled;
    Graph *graph;     /* tracked */
    Matcher *matcher; /* set to the pass */
    Diags *diags;
    const Pass *pass;
    const bool *enabled;
    const IdVec *wheres; /* of the running steps */
    Cost cost;
    int64_t max_nodes, max_rounds; /* 0 for none, negative for the default */
    double max_seconds;            /* 0 for none */
    bool keeps_proofs, is_timed;
    bool *warned; /* for each of the program's rules: that it is left out */
    SaturationWatch watch;
} SaturationRequest;

typedef struct SaturationResult {
    SaturationTotals totals;
    bool has_changed; /* the graph */
    bool has_failed;  /* with an error */
} SaturationResult;

SaturationResult saturate(const SaturationRequest *request);

/* During `look`. It leaves out what only keeps fixed nodes in their order. */
SaturationTotals saturation_totals(const Saturation *saturation);

#endif
