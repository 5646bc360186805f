/* What the look-ups remember between calls. */
#ifndef LANG_BUILTIN_LOOKUPS_H
#define LANG_BUILTIN_LOOKUPS_H

#include "graph/graph.h"

/* Where each input of a wide node starts along an axis, and where the last one ends. A rewrite keeps shapes, so these
 * stay true, though inference may come to know more. */
typedef struct Offsets {
    Vec(Dim) items;
    IntMap starts; /* from a node's serial and an axis to a place in `items`, counted from 1 */
} Offsets;

void lookups_forget(Heap *heap, Offsets *offsets);

#endif
