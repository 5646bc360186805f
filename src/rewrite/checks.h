/* The steps of `plan_rewrite`. Each returns its refusal, or NULL. */
#ifndef REWRITE_CHECKS_H
#define REWRITE_CHECKS_H

#include "graph/dialect.h"
#include "graph/uses.h"
#include "rewrite/rewrite.h"

/* Fills in the placements, which the others need for a plan for the graph. */
const char *plan_place(Rewriter *rewriter, Plan *plan);
const char *plan_check_recursion(Rewriter *rewriter, const Plan *plan);
const char *plan_check_effects(Rewriter *rewriter, const Proposal *proposal, const Plan *plan);
const char *plan_check_floats(Rewriter *rewriter, const Proposal *proposal, const Plan *plan);

#endif
