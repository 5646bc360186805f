/* The engine's checks, which turn a proposal into a plan that cannot go wrong, and carrying that out.
 *
 * A check returns its *refusal*: why the rewrite must not be made, or NULL if it may. */
#ifndef REWRITE_REWRITE_H
#define REWRITE_REWRITE_H

#include "analysis/numerics.h"
#include "rewrite/change.h"

/* A draft to attach, or a node to move up, after one of the roots. */
typedef struct Placement {
    NodeId node;
    uint32_t replacement;
} Placement;

/* What lasts from one rewrite of a graph to the next. */
typedef struct Rewriter {
    Graph *graph;
    Arena *scratch;          /* for plans and refusals; the caller rewinds it */
    const IntMap *functions; /* from an operator to the region that defines it */
    uint64_t *work;          /* grows with the items that are compared */
    Numerics *numerics;
    bool has_numerics; /* they describe the graph as it is */
    Vec(Placement) placements;
} Rewriter;

typedef enum Purpose {
    FOR_GRAPH,   /* the plan may be committed */
    FOR_TERM,    /* the result is only a value, and the root may be a draft */
    FOR_PREVIEW, /* the same, to learn whether the root could be replaced once it is attached */
} Purpose;

/* An impure draft that was copied out of a nested graph. */
typedef struct ImpureCopy {
    NodeId node;
    RegionId source;
    uint32_t batch; /* the same for all that were copied together */
} ImpureCopy;

typedef Vec(ImpureCopy) ImpureCopies;

typedef struct Proposal {
    Purpose purpose;
    FloatChange floats;
    Replacement *replacements; /* the plan takes them over, and reorders them */
    uint32_t replacement_count;
    const NodeId *matched; /* the impure nodes of the graph that the proposer has looked into, each once */
    size_t matched_count;
    const NodeId *drafts; /* all that it has built, also in vain */
    size_t draft_count;
    const ImpureCopies *copies;
} Proposal;

typedef struct Plan {
    Replacement *replacements; /* in order of position */
    Placement *placements;
    uint32_t replacement_count, placement_count;
} Plan;

/* Checks that something would change, and that types, order, effects and floats are kept. Unless it refuses, it fills
 * in the plan. */
const char *plan_rewrite(Rewriter *rewriter, const Proposal *proposal, Plan *plan);
/* Checks that a model which could be written still can and, with `checks_kernels`, that the dialect's usual runtime can
 * still run it. The plan is one for the graph. */
const char *plan_check_runnable(Rewriter *rewriter, const Plan *plan, bool checks_kernels);
/* What a new node, or one of its attributes, counts for against the budget. */
uint64_t plan_work_of_value(Val value);
uint64_t plan_work_of_node(const Graph *graph, NodeId node);
/* Adds to `change`, and returns the work that the new nodes count for. They get `rule` as their `NodeInfo.rule`.
 * One root may die with another, and so may a result, so the caller must hold a reference to each. */
uint64_t plan_commit(Rewriter *rewriter, const Plan *plan, uint32_t rule, Change *change);

/* The analysis of the graph as it is. Its dialect must describe floats. */
Numerics *rewriter_numerics(Rewriter *rewriter);

#endif
