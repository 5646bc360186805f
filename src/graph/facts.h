/* What the analyses of rule files have found out about each value. A value has a fact only while its operands have
 * theirs, so forgetting facts costs no more than computing them did. */
#ifndef GRAPH_FACTS_H
#define GRAPH_FACTS_H

#include "graph/graph.h"

typedef enum FactState { FACT_ABSENT, FACT_OPEN /* it is being computed */, FACT_DONE } FactState;

typedef struct Facts {
    uint32_t analyses;
    size_t capacity; /* in nodes */
    Val *values;     /* these two by `facts_key` */
    uint8_t *states;
    bool look_inside; /* an analysis, or a function that it may call, reads the graphs that a node holds */
    bool has_guesses; /* some that are done rest on a guess, and may yet change */
    Arena arena;      /* for what the values point to */
} Facts;

/* Those of a tracked graph, with room for all its nodes. */
Facts *facts_of(Graph *graph, uint32_t analyses);

static inline size_t facts_key(const Facts *facts, NodeId value, uint32_t analysis)
{
    assert(value < facts->capacity && analysis < facts->analyses);
    return (size_t)value * facts->analyses + analysis;
}

/* Forgets those of one value, and says whether it had any. */
bool facts_drop(Facts *facts, NodeId value);
/* Forgets those of the node, and of all that depends on it. */
void facts_forget(Graph *graph, NodeId node);
void facts_free(Graph *graph);

#endif
