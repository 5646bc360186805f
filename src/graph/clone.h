/* Copies of regions. */
#ifndef GRAPH_CLONE_H
#define GRAPH_CLONE_H

#include "graph/graph.h"

/* Drafts that compute the body of `region` where its owner, or `call`, stands: captures become the values that
 * they capture, inputs become `arguments`, and parameters the attributes of `call`. Every new draft is pushed on
 * `held`, whose references the caller releases; the region's outputs are pushed on `outputs`. False if the body cannot
 * be copied. */
bool clone_body(Graph *graph, RegionId region, NodeId call, const NodeId *arguments, IdVec *held, IdVec *outputs);

/* Gives a draft its own copy of each nested graph that it shares with another node. */
void clone_nested(Graph *graph, NodeId draft);

#endif
