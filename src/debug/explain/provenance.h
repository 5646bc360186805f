/* Follows one node through a run: by which rewrites it comes from which nodes of the input, and what becomes of it.
 * Where a rewrite hands the node's name on, the node that takes the name is followed. */
#ifndef DEBUG_EXPLAIN_PROVENANCE_H
#define DEBUG_EXPLAIN_PROVENANCE_H

#include "debug/explain/nodes.h"

typedef struct Provenance Provenance;

/* Lives until the heap closes, and keeps `name`. */
Provenance *provenance_new(Heap *heap, Str name);
/* Takes in what has happened, and gives the node; NO_NODE while it is not in the graph. Call it before the rest. */
NodeId provenance_catch_up(Provenance *provenance, Graph *graph);
/* For each step that a controller lets fire. */
void provenance_note_step(Provenance *provenance, Graph *graph, const Event *step);

/* False, with an error, if the node has not been in the graph. */
bool provenance_check(const Provenance *provenance, Diags *diags);
/* Long lists are cut unless `all` is set. `now` is what to call the present moment. */
void provenance_write(const Provenance *provenance, Graph *graph, const char *now, bool all, Writer *out);

#endif
