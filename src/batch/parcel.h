/* Recipes, tasks and outcomes as bytes, for work that is done in another process. Each `out` is an empty memory
 * writer. What is opened points into its parcel; false means that it is damaged, or from another release. */
#ifndef BATCH_PARCEL_H
#define BATCH_PARCEL_H

#include "batch/outcome.h"
#include "batch/recipe.h"
#include "batch/tasks.h"

typedef struct SentRecipe {
    JobRecipe recipe; /* without rules and settings */
    bool rules_are_implied;
    const char *folder; /* where the sender's relative paths start */
    Str rules;          /* for `rg_rules_unpack` */
    Vec(SettingText) settings;
} SentRecipe;

/* False, with an error, if the current folder is gone. */
bool parcel_of_recipe(const JobRecipe *recipe, Writer *out, Diags *diags);
bool parcel_open_recipe(Str parcel, Heap *heap, SentRecipe *sent);

/* The task has an output, and no text. */
Str parcel_of_task(const Task *task, Writer *out);
/* `mark` is for `parcel_input_mark`. */
bool parcel_open_task(Str parcel, Task *task, uint64_t *mark);
/* Changes when the file is replaced, and is the same on every machine that sees it. */
uint64_t parcel_input_mark(const char *path);

/* `hidden` is left out of the messages, wherever it stands. */
void parcel_of_outcome(const JobOutcome *outcome, const JobRecipe *recipe, const Task *task, Str hidden, Writer *out);
/* Fills an empty outcome, with a copy. False also if it answers another recipe or task. `trap` is for its heaps. */
bool parcel_open_outcome(Str parcel, const JobRecipe *recipe, const Task *task, JobOutcome *outcome, jmp_buf *trap);

#endif
