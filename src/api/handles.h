/* What stands behind the public types. The program looks inside them to inspect rules and runs. */
#ifndef API_HANDLES_H
#define API_HANDLES_H

#include "driver/replay.h"
#include "regraft.h"

struct rg_log {
    Diags diags;
    bool exhausted; /* memory ran out: a message that needs none stands before the others */
};

/* What each of the other three starts with. */
typedef struct Handle {
    Heap heap;
    bool exhausted; /* the heap is closed, and the other members dangle */
} Handle;

struct rg_rules {
    Handle handle;
    Program *program;
    const Compiled *compiled;
    bool has_errors, is_sealed;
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
    Source source; /* the file's bytes, whatever their format */
    bool is_onnx;  /* it was read from a model, not from text */
    RuleCounts *counts;
    struct Verifier *verifier; /* once a run has verified its rewrites */
    struct Status *status;     /* once a run has been asked for it */
    Writer printed;
    /* For the next run. */
    const Observer *observers;
    const Pilot *pilot;
    bool timed;
};

/* Runs on fresh copies of the graph as it was read. Both must outlive the replay. */
Replay api_replay(rg_graph *graph, const rg_settings *settings);

/* The files of rules/, which the build generates. Ends with a zero entry. */
extern const BuiltinFile api_library[];

#endif
