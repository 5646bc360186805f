/* Configs, tasks and outcomes as bytes, for work that is done in another process. Each `out` is an empty memory
 * writer. What is opened points into its message; false means that it is damaged, or from another release. */
#ifndef BATCH_MESSAGE_H
#define BATCH_MESSAGE_H

#include "batch/config.h"
#include "batch/outcome.h"
#include "batch/tasks.h"

typedef struct SentConfig {
    JobConfig config;   /* without rules and settings */
    const char *folder; /* where the sender's relative paths start */
    Str rules;          /* for `rg_rules_unpack` */
    SettingTexts settings;
} SentConfig;

/* False, with an error, if the current folder is gone. */
bool message_of_config(const JobConfig *config, Writer *out, Diags *diags);
bool message_open_config(Str message, Heap *heap, SentConfig *sent);

/* The task has an output, and no text. */
void message_of_task(const Task *task, Writer *out);
/* `mark` is for `message_input_mark`. */
bool message_open_task(Str message, Task *task, uint64_t *mark);
/* Changes when the file is replaced, and is the same on every machine that sees it. */
uint64_t message_input_mark(const char *path);

/* `hidden` is left out of the messages, wherever it stands. */
void message_of_outcome(const JobOutcome *outcome, const JobConfig *config, const Task *task, Str hidden, Writer *out);
/* Fills an empty outcome, with a copy. False also if it answers another config or task. `trap` is for its heaps. */
bool message_open_outcome(Str message, const JobConfig *config, const Task *task, JobOutcome *outcome, jmp_buf *trap);

#endif
