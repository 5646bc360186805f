/* Which rules fight. Patterns are unified to propose small witnesses, and the real engine decides on each, so what is
 * reported has happened. */
#ifndef CHECK_CONFLICTS_CONFLICTS_H
#define CHECK_CONFLICTS_CONFLICTS_H

#include "driver/replay.h"

typedef struct CheckRequest {
    bool with_library;
    bool all;        /* list every finding and every member of a family, and try pairs with long conditions too */
    bool is_quiet;   /* there is no summary unless it lists something, or says what was left out */
    Writer *summary; /* for what is no warning, and the counts */
    /* For an editor: each finding is a diagnostic with its parts, and those that are no warnings go to `notes`. There
     * is no summary then. The search ends early once `should_stop` says so. */
    Diags *notes;
    bool (*should_stop)(void *context);
    void *context;
} CheckRequest;

/* Warns of rules that never match, are shadowed, overlap or loop, in the passes that the roots define or run. What lies
 * wholly within the built-in library is looked at only if that is a root and `with_library` is set. */
void conflicts_check(const Compiled *compiled, CheckRequest request, Heap *heap, Diags *diags);

/* Runs the rules on a graph, and lists on `out` the pairs that competed for a node. It warns where the other order
 * ends in another graph. The result says how the plain run ended. */
RunEnd conflicts_compete(const Replay *replay, Heap *heap, Writer *out, Diags *diags);

/* Adds to the last warning how to mark the pair as intended. */
void conflicts_suggest_mark(const Rule *first, const Rule *second, const char *otherwise, Diags *diags);

#endif
