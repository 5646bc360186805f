/* What stands behind the public types. The program looks inside them to inspect rules and runs. */
#ifndef ENGINE_HANDLES_H
#define ENGINE_HANDLES_H

#include "driver/replay.h"
#include "regraft.h"

struct rg_log {
    Diags diags;
    bool exhausted; /* memory ran out: a message that needs none stands before the others */
};

/* What each of the other three starts with. */
typedef struct Handle {
    Heap heap;
    bool exhausted;       /* the heap is closed, and the other members dangle */
    bool is_calling_back; /* so it cannot be entered again */
} Handle;

struct rg_rules {
    Handle handle;
    Program *program;
    const Compiled *compiled;
    Vec(const Dialect *) dialects; /* ends with NULL */
    bool has_errors, is_sealed, has_callbacks;
    bool is_lean; /* it gets no spare modules, since its maker knows the settings and has loaded what they need */
};

typedef struct SettingText {
    const char *key, *value;
} SettingText;

struct rg_settings {
    Handle handle;
    const rg_rules *rules;
    Settings *settings;
    bool wants_status, wants_times;
    Vec(SettingText) given; /* all that was set, in order */
};

struct rg_graph {
    Handle handle;
    const rg_rules *rules;
    Graph *graph;
    Source source;             /* the file's bytes, whatever their format; none if it was built */
    const char *absolute_path; /* of the source, whatever the current folder has become */
    bool is_onnx;              /* it was read from a model, not from text */
    RuleCounts *counts;
    struct Verifier *verifier; /* once a run has verified its rewrites */
    struct Status *status;     /* once a run has been asked for it */
    Writer printed;
    rg_watcher *watcher;
    void *watcher_data;
    /* For the next run. */
    const Observer *observers;
    const Controller *controller;
    bool timed;
};

/* Runs on fresh copies of the graph as it was read. Both must outlive the replay. */
Replay api_replay(rg_graph *graph, const rg_settings *settings);

/* Tells the graph's watcher of each event. */
Observer api_watcher(rg_graph *graph);

/* The files of rules/, which the build generates. Ends with a zero entry. */
extern const BuiltinFile api_library[];

#endif
