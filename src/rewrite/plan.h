/* The engine's checks, which turn what a rule proposes into a plan that cannot go wrong. */
#ifndef REWRITE_PLAN_H
#define REWRITE_PLAN_H

#include "exec/vm/vm.h"

/* Makes the open attempt ready, or records a refusal. Both arguments are lists. */
bool plan_rewrite(Matcher *matcher, Val roots, Val results);

/* Its steps that concern the order of nodes; false after a refusal. The first fills in the placements. */
bool plan_placements(Matcher *matcher, Plan *plan);
bool plan_avoids_recursion(Matcher *matcher, const Plan *plan);
bool plan_keeps_effects(Matcher *matcher, const Plan *plan);

/* False after a refusal. It needs the placements. */
bool plan_keeps_floats(Matcher *matcher, const Plan *plan);

/* False after a refusal. It may open and end further attempts. */
bool plan_is_supported(Matcher *matcher, const Plan *plan);

/* False after a refusal. */
bool plan_is_runnable(Matcher *matcher, const Plan *plan);
/* Whether new nodes must have a kernel in the dialect's usual runtime. */
bool plan_checks_kernels(const Matcher *matcher);

#endif
