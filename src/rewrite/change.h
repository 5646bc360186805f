/* What a rewrite is to do, and what it has done. */
#ifndef REWRITE_CHANGE_H
#define REWRITE_CHANGE_H

#include "graph/graph.h"

/* What a rewrite did. Ids may name nodes that it then freed: those are not attached. */
typedef struct Change {
    IdVec built;   /* inputs first */
    IdVec rewired; /* nodes that read a new value */
    IdVec retyped; /* those of them to which it has another type, or is newly constant */
    NodeId crowd;  /* a result that has taken the id of its root, whose many readers are therefore not listed */
} Change;

typedef struct Replacement {
    NodeId root, result; /* no result: an effect is removed */
} Replacement;

#endif
