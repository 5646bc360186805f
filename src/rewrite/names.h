/* The names of the nodes that a rewrite builds. */
#ifndef REWRITE_NAMES_H
#define REWRITE_NAMES_H

#include "rewrite/rewrite.h"

/* Gives each built node the name and metadata of a node of its kind that the plan frees, its root if that is one.
 * They are attached, with serials above `old_serials`, and no root is replaced yet. */
void names_hand_over(Graph *graph, const Plan *plan, const NodeId *built, size_t count, uint32_t old_serials);
/* Before a root is replaced: if it has no name, and converts a float that goes with it, the result is called as that
 * was. So a weight keeps its name in another dtype. */
void names_keep_converted(Graph *graph, NodeId root, NodeId result);

#endif
