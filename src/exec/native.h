/* What a native rule of the whole graph works with. */
#ifndef EXEC_NATIVE_H
#define EXEC_NATIVE_H

#include "exec/matcher.h"
#include "graph/uses.h"

typedef struct PassContext {
    const Rule *rule;
    const Program *program;
    const Val *options; /* one for each of the program's */
    Graph *graph;
    IntMap *functions;   /* from an operator to the region that defines it */
    Arena *scratch;      /* rewound when the rule returns */
    Diags *diags;        /* an error ends the run */
    NodeFilter filter;   /* for a rule that picks nodes */
    bool checks_kernels; /* new nodes must have one in the dialect's usual runtime */
    Matcher *matcher;    /* for a rule that proposes rewrites, and does not change the graph itself */
} PassContext;

#endif
