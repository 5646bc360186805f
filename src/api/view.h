#ifndef API_VIEW_H
#define API_VIEW_H

#include "engine/handles.h"

/* Ends what `rg_graph_view` gave, if anything, and forgets its failure. It needs the graph's guard. */
void view_end(rg_graph *graph);

#endif
