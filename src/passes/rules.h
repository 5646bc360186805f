/* The functions in the table of builtin.c. `Native` says what they return. */
#ifndef PASSES_RULES_H
#define PASSES_RULES_H

#include "exec/native.h"

Val native_fold(Matcher *matcher, NodeId node);
bool native_may_fold(Matcher *matcher, NodeId node);
bool native_may_merge(Matcher *matcher, NodeId node);
Val native_cse(Matcher *matcher, NodeId node);
Val native_inline(Matcher *matcher, NodeId call);

uint64_t native_dce(const PassContext *context);
uint64_t native_simplify_blocks(const PassContext *context);
uint64_t native_raise(const PassContext *context);
/* The same, but it leaves a graph that cannot be raised as it is, without a word. */
uint64_t native_try_raising(const PassContext *context);
uint64_t native_nested_graphs(const PassContext *context);
uint64_t native_gather_groups(const PassContext *context);
uint64_t native_order_nodes(const PassContext *context);

#endif
