/* Follows one node through a run: by which rewrites it comes from which nodes of the input, and what becomes of it.
 * Where a rewrite hands the node's name on, the story goes on with the heir. */
#ifndef DEBUG_EXPLAIN_STORY_H
#define DEBUG_EXPLAIN_STORY_H

#include "debug/explain/nodes.h"

typedef struct Story Story;

/* Lives until the heap closes, and keeps `name`. */
Story *story_new(Heap *heap, Str name);
/* Takes in what has happened, and gives the node; NO_NODE while it is not in the graph. Call it before the rest. */
NodeId story_catch_up(Story *story, Graph *graph);
/* For each step that a controller lets fire. */
void story_note_step(Story *story, Graph *graph, const Event *step);

/* False, with an error, if the node has not been in the graph. */
bool story_check(const Story *story, Diags *diags);
/* Long lists are cut unless `all` is set. `now` is what to call the present moment. */
void story_write(const Story *story, Graph *graph, const char *now, bool all, Writer *out);

#endif
