/* What is done to every input of a run. Read-only once it is prepared, so threads can share it. */
#ifndef BATCH_CONFIG_H
#define BATCH_CONFIG_H

#include "base/folder.h"
#include "engine/engine.h"

typedef struct JobConfig {
    const rg_rules *rules;
    const rg_settings *settings;
    Paths required; /* rules that must fire */
    rg_format format;
    int descriptor;        /* for a task without an output; if negative, its outcome keeps the result */
    unsigned stream_flags; /* of what is written there */
    bool is_batch;
    bool rules_are_implied; /* see OpenRequest */
    bool never_maps;        /* for a caller that cannot handle SIGBUS */
    bool keeps_records;     /* each output gets the note that `resumes` goes by; `config_prepare` sets it */
    bool resumes;           /* a task whose output is current is skipped */

    /* What is watched. */
    bool wants_status, is_timed;
    bool wants_changes; /* the table of operators before and after */
    const char *dump_folder;
    const char *trace_path; /* in a batch, a folder is named after it */

    uint64_t digest; /* of all that decides what is written; `config_prepare` sets it */
} JobConfig;

/* False, with an error, if a required rule does not exist. */
bool config_prepare(JobConfig *config, bool in_place, Diags *diags);
uint64_t config_digest(const JobConfig *config);
/* Where the task of that name has its trace and its dumps. The config must ask for them. */
const char *config_trace_path(const JobConfig *config, Arena *arena, const char *name);
const char *config_dump_folder(const JobConfig *config, Arena *arena, const char *name);

#endif
