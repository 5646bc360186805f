/* What stands behind the public types. */
#ifndef ENGINE_HANDLES_H
#define ENGINE_HANDLES_H

#include "driver/replay.h"
#include "engine/format.h"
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

/* A shared library that the program has loaded. */
typedef struct Plugin {
    const char *path, *absolute_path;
    uint64_t digest; /* of its file */
    const rg_plugin *description;
    union Mutex *lock; /* one for all: an entry point need not be safe on several threads */
} Plugin;

typedef Vec(Plugin) Plugins;

struct rg_rules {
    Handle handle;
    Program *program;
    const Compiled *compiled;
    Vec(const Dialect *) dialects; /* ends with NULL */
    bool has_errors, is_sealed, has_callbacks;
    Plugins plugins;           /* that have added to them; not owned */
    const Step *version_steps; /* what the setting `opset` runs; NULL unless they have been loaded */
    const Step *dtype_steps;   /* the same for `dtype` */
};

typedef struct SettingText {
    const char *key, *value;
} SettingText;

typedef Vec(SettingText) SettingTexts;

struct rg_settings {
    Handle handle;
    const rg_rules *rules;
    Settings *settings;
    bool wants_status, wants_times;
    SettingTexts given; /* all that was set, in order */
};

struct rg_graph {
    Handle handle;
    const rg_rules *rules;
    Graph *graph;
    Source source;             /* the file's bytes, whatever their format; none if it was built */
    const char *absolute_path; /* of the source, whatever the current folder has become */
    const Format *format;      /* that it was read from; graph text if it was built */
    RuleCounts *counts;
    SaturationTotals saturation;
    struct Verifier *verifier; /* once a run has verified its rewrites */
    struct Status *status;     /* once a run has been asked for it */
    Writer printed;
    rg_context *view; /* or NULL */
    rg_watcher *watcher;
    void *watcher_data;
};

#endif
