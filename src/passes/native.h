/* The rules that are written in C. Each proposes a rewrite as bytecode would, and the same checks follow. */
#ifndef PASSES_NATIVE_H
#define PASSES_NATIVE_H

#include "exec/vm/vm.h"

/* Runs the open attempt, whose rule is native. */
void native_try(Matcher *matcher);

/* Each gives a value or a list for all outputs of the node, or unknown if it has nothing to propose. */
Val native_fold(Matcher *matcher, NodeId node);
Val native_cse(Matcher *matcher, NodeId node);
Val native_inline(Matcher *matcher, NodeId call);

/* These change the graph themselves, and return how often. */
uint64_t native_dce(Matcher *matcher);
uint64_t native_raise(Matcher *matcher);
uint64_t native_nested_graphs(Graph *graph);
uint64_t native_gather_groups(Matcher *matcher, const NodeFilter *filter);
uint64_t native_order_nodes(Graph *graph);

#endif
