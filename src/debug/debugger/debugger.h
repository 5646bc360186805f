/* A debugger for rules. It stands inside the real driver, before the next step, so going on costs what it costs in a
 * run; to go back it runs again from the input. It reads and prints through a console. */
#ifndef DEBUG_DEBUGGER_DEBUGGER_H
#define DEBUG_DEBUGGER_DEBUGGER_H

#include <signal.h>

#include "driver/replay.h"

typedef struct Console {
    void *context;
    /* Shows `out` and `diags`, and clears them. */
    void (*flush)(void *context);
    /* The next command, which lasts until the next call; false if there are no more. */
    bool (*read)(void *context, Str *line);
    /* These two say in `diags` why they fail. What was loaded before must stay valid. */
    bool (*reload)(void *context, Replay *replay);
    bool (*save)(void *context, Graph *graph, const char *path);
    Writer *out;
    Diags *diags;
    volatile sig_atomic_t *interrupted; /* set it to stop a command; the debugger clears it */
    bool is_interactive;                /* then an empty line repeats `step` or `back` */
} Console;

typedef struct Debugger Debugger;

typedef struct SessionEnd {
    bool has_mistakes; /* some command has failed */
    RunEnd run;        /* RUN_STOPPED unless the session was left at the end of the run */
} SessionEnd;

/* Lives until the heap closes. */
Debugger *debugger_new(Heap *heap, Replay replay, const Console *console);
/* Obeys commands until `quit`, or until there are no more. */
SessionEnd debugger_run(Debugger *debugger);

typedef struct Completions {
    Str word; /* the end of the line, which each choice starts with */
    const Str *choices;
    size_t count;
} Completions;

/* For the line so far, while the console reads. The result lasts until the next call or command. */
Completions debugger_complete(Debugger *debugger, Str line);

#endif
