#ifndef API_BUILD_H
#define API_BUILD_H

#include "engine/handles.h"

/* Lets the callback fill an empty graph. A failure is left in the graph's `host`. */
void api_build(Graph *graph, const Program *program, rg_visitor *build, void *data);

#endif
