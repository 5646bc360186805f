/* For each float value of a graph: what it can be, found going forward, and how sensitive its readers are, found going
 * backward. Both go through nested graphs and local functions. */
#ifndef ANALYSIS_NUMERICS_H
#define ANALYSIS_NUMERICS_H

#include "analysis/sensitivity.h"

typedef struct Numerics Numerics;

Numerics *numerics_new(Graph *graph);
void numerics_free(Numerics *numerics);

/* Analyses the whole graph anew. It must be tracked, and have a dialect that describes floats. */
void numerics_analyse(Numerics *numerics);
/* These follow a rewrite: first each new node, operands before their readers, and then each replacement. Values only
 * ever become more sensitive by this. */
void numerics_add_node(Numerics *numerics, NodeId node);
void numerics_replace(Numerics *numerics, NodeId from, NodeId to);
/* After that, for each value that has lost a reader. Lowers what is asked of it and of those below it, where their
 * readers plainly ask less now, and adds those to `relaxed`. The next analysis finds the others. */
void numerics_relax(Numerics *numerics, NodeId value, IdVec *relaxed);

/* Works out the facts of a draft, whose operands have theirs. */
void numerics_describe_draft(Numerics *numerics, NodeId draft);
/* The same for a constant that is attached outside the graph proper. It is read only once. */
void numerics_describe_constant(Numerics *numerics, NodeId constant);
/* Overrules what has been worked out for such a draft. */
void numerics_assume(Numerics *numerics, NodeId draft, const FloatFacts *facts, Sensitivity asked);
/* By node id. Valid until the next call of a function above. */
const FloatFacts *numerics_facts(const Numerics *numerics);
Sensitivity numerics_sensitivity(const Numerics *numerics, NodeId value);

#endif
