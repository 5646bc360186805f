/* Tries rules only to tell how far they get. A probe runs annotated code on a matcher of its own, so it may be used on
 * the graph of a run, from any of its events, and the run does not notice. */
#ifndef EXEC_PROBE_H
#define EXEC_PROBE_H

#include "compile/notes.h"
#include "exec/matcher.h"

typedef enum MissKind {
    MISS_NONE,
    MISS_DIFFERS,  /* `found` is not the operator, output, literal or list that the pattern asks for */
    MISS_VARIABLE, /* `found` is not a constant */
    MISS_UNEQUAL,  /* `found` is not equal to `other`, which a variable already stands for */
    MISS_INPUTS,   /* the inputs, items or leaves of `found` are too few or too many */
    MISS_KEY,      /* the node `found` lacks the attribute, or its value is not known */
    MISS_EXTRA,    /* the node `found` has an input or an attribute that the pattern does not mention */
    MISS_CHAIN,    /* `found` has the operator, but is not the top of a chain */
    MISS_PARTNER,  /* no further root was found */
    MISS_GOAL,     /* a conjunct has the value `found`: false or unknown */
    MISS_FAULT,    /* something could not be computed, for `reason` */
    MISS_REFUSED,  /* an engine check objects, for `reason` */
} MissKind;

/* One way in which a try failed. */
typedef struct Miss {
    MissKind kind;
    const Note *note; /* NULL: the rule as a whole, or its result */
    Val found, other;
    const char *reason;
    const Note *key; /* the attribute within whose pattern it failed, or NULL */
    Val attribute;   /* its whole value */
} Miss;

/* An expression that was computed or, within one, a pattern that did not match. Its parts follow it, one deeper; those
 * of a call end with the function's body. */
typedef struct Evaluation {
    const Note *note;
    uint32_t depth;
    bool is_done; /* else a fault cut it short */
    Val value;
    Miss miss;
} Evaluation;

typedef Vec(Evaluation) Evaluations;

/* A try, and of all its bindings the one that got furthest. */
typedef struct Trial {
    Outcome outcome;
    Miss miss;               /* unless it is ready */
    bool is_near;            /* at least the root was of the right kind */
    uint32_t progress;       /* see `notes_progress` */
    Evaluations evaluations; /* of the conjunct that did not hold, or up to a fault; a long one is cut off */
    const Matcher *matcher;  /* holds the open try */
} Trial;

typedef struct Probe Probe;

/* Lives in the graph's heap. */
Probe *probe_new(const Compiled *annotated, Graph *graph, const Val *options);

/* Tries lie between these two, and the graph must not change meanwhile. `enabled` is as for `matcher_set_pass`. */
void probe_enter(Probe *probe, const Pass *pass, const bool *enabled);
void probe_leave(Probe *probe);

bool probe_holds(Probe *probe, uint32_t condition, NodeId value);
/* The pass, or one that the member came through, whose `where` keeps the member from the value; else NULL. */
const Pass *probe_excluded_by(Probe *probe, uint32_t member, NodeId value);
/* The trial and its values last until the next one, or `probe_leave`. The rule must not be one of the whole graph. */
const Trial *probe_try(Probe *probe, const Rule *rule, NodeId value);

#endif
