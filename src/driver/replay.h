/* Running again from the input. The same input gives the same steps, so going back, bisecting and diagnosing a loop
 * need no history, and cost a plain run nothing. */
#ifndef DRIVER_REPLAY_H
#define DRIVER_REPLAY_H

#include "driver/run.h"

typedef struct Replay {
    const Compiled *compiled;
    const Settings *settings;
    bool (*read)(void *context, Graph *graph, Diags *diags); /* fills a fresh graph with the input */
    void *context;
} Replay;

typedef struct Replayed {
    Graph *graph; /* NULL if the input could not be read */
    RunEnd end;
    RuleCounts *counts;
} Replayed;

/* The result lives in `heap`. `observers` and `controller` may be NULL. */
Replayed replay_run(const Replay *replay, Heap *heap, const Observer *observers, const Controller *controller,
                    Diags *diags);
/* For any other request. It fills in the rules and the counts, and the settings if there are none. */
Replayed replay_request(const Replay *replay, Heap *heap, RunRequest request, Diags *diags);
/* Stops after that many steps, unless the run ends before. */
Replayed replay_steps(const Replay *replay, Heap *heap, uint64_t steps, Diags *diags);

#endif
