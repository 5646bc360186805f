/* The driver's events, for a callback. */
#ifndef API_EVENTS_H
#define API_EVENTS_H

#include "engine/handles.h"

/* Tells the graph's watcher of each event. */
Observer api_watcher(rg_graph *graph);

#endif
