/* Why a run never finishes. It is replayed, and each rewrite is traced to the one that built the node that it replaces.
 * A run without end has an endless chain of these, and the rules on that chain, with those that it needs, are the
 * culprits: what merely fires at the same time is not. */
#ifndef CHECK_LOOPS_LOOP_H
#define CHECK_LOOPS_LOOP_H

#include "driver/replay.h"

typedef enum LoopKind {
    LOOP_NONE,
    LOOP_CYCLE,  /* the term comes back */
    LOOP_GROWTH, /* the same rules come back, and leave more each time */
    LOOP_DRIFT,  /* they come back to a term as large, but not the same: a counter */
} LoopKind;

typedef struct LoopLine {
    const Rule *rule; /* NULL for the first line */
    const Pass *pass;
    const char *term; /* after the rewrite */
} LoopLine;

typedef struct Loop {
    LoopKind kind;
    bool is_inner;             /* it happens inside `normal()` */
    const Pass *pass;          /* NULL if it crosses passes */
    Vec(const Rule *) rules;   /* in the program's order */
    Vec(LoopLine) lines;       /* one iteration of a cycle; else the first two */
    Str place;                 /* the name of the value, if it has one */
    Vec(const Rule *) tidiers; /* of a cycle's rules, those that only rewrite what the others leave behind */
    uint32_t shown_by;         /* the step by which it has made enough iterations to be found */
    const bool *stood_by;      /* if nothing repeats, for each rule: it fired only beside the longest chain; or NULL */
    RunEnd end;                /* of the replay */
    uint64_t steps;            /* that it took */
} Loop;

/* Replays at most that many steps. The result lives in `arena`. */
Loop loop_find(const Replay *replay, uint32_t max_steps, Arena *arena);

/* "`a`, `b`" */
const char *loop_names(const Loop *loop, Arena *arena);
/* "in the pass `p`", "across the passes `p`, `q`" */
const char *loop_whereabouts(const Loop *loop, Arena *arena);
/* Adds the terms of the loop to the last diagnostic, and the places of its rules but `shown`, which may be NULL. */
void loop_add_notes(const Loop *loop, const Rule *shown, Diags *diags);

/* The error for a run of `replay` that gave up on `graph`. */
void loop_report(const Replay *replay, const Unsettled *unsettled, Graph *graph, Diags *diags);
/* As `replay_request`, but if the run gives up, the error is that one. */
Replayed loop_replay(const Replay *replay, Heap *heap, RunRequest request, Diags *diags);

#endif
