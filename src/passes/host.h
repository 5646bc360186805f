/* A rule or a pass that a program which embeds the engine has written in C. */
#ifndef PASSES_HOST_H
#define PASSES_HOST_H

#include "exec/matcher.h"

typedef struct HostRule {
    IdVec ops; /* that it is tried on; none for all */
    /* A rule has the first, which answers for the open attempt as `native_fold` does, and a pass the second. */
    Val (*propose)(Matcher *matcher, NodeId node);
    uint64_t (*run)(Matcher *matcher, const Rule *rule, const NodeFilter *filter);
} HostRule;

#endif
