/* What a rewrite is to do, and what it has done. */
#ifndef REWRITE_CHANGE_H
#define REWRITE_CHANGE_H

#include "graph/graph.h"

/* What a rewrite did. Ids may name nodes that it then freed: those are not attached. */
typedef struct Change {
    IdVec built;      /* inputs first */
    IdVec normal;     /* those of them that `normal()` has finished */
    IdVec rewired;    /* nodes that read a new value */
    IdVec retyped;    /* those of them to which it has another type, or is newly constant */
    NodeId exchanged; /* a result that has taken the id of its root, whose many readers are therefore not listed */
} Change;

static inline void change_free(Heap *heap, Change *change)
{
    vec_free(heap, &change->built);
    vec_free(heap, &change->normal);
    vec_free(heap, &change->rewired);
    vec_free(heap, &change->retyped);
}

typedef struct Replacement {
    NodeId root, result; /* no result: an effect is removed */
} Replacement;

#endif
