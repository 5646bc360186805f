/* The steps of `plan_rewrite`. Each returns its refusal, or NULL. */
#ifndef REWRITE_CHECKS_H
#define REWRITE_CHECKS_H

#include "graph/dialect.h"
#include "graph/uses.h"
#include "rewrite/rewrite.h"

/* Fills in the placements, which the others need for a plan for the graph. */
const char *plan_place(Rewriter *rewriter, Plan *plan);
/* For compiler IR. The first gives the results the types that they lack, so it comes before the check of types. */
void plan_lend_type(Graph *graph, NodeId root, NodeId result);
const char *plan_check_ir(Rewriter *rewriter, const Plan *plan);
const char *plan_check_recursion(Rewriter *rewriter, const Plan *plan);
const char *plan_check_effects(Rewriter *rewriter, const Proposal *proposal, const Plan *plan);
const char *plan_check_floats(Rewriter *rewriter, const Proposal *proposal, const Plan *plan);

#endif
