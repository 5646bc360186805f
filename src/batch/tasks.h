/* Which inputs a run has, and where each goes. */
#ifndef BATCH_TASKS_H
#define BATCH_TASKS_H

#include "base/folder.h"
#include "regraft.h"

/* Only strings and numbers, so it can be sent to wherever the work is done. */
typedef struct Task {
    const char *input;
    const char *output;   /* NULL: the config's descriptor */
    const char *name;     /* its path below the folder that was named; NULL unless it goes into a folder, or in place */
    Str text;             /* if it has data, the input itself, which `input` only names */
    unsigned data_rights; /* what may be done to the files beside the output; `clashes_settle` sets them */
} Task;

typedef struct Tasks {
    Vec(Task) list;
    bool is_batch; /* several inputs were named, or a folder */
    bool in_place;
} Tasks;

typedef struct TasksRequest {
    Paths inputs;       /* at least one: files, folders, or `-` for standard input */
    const char *output; /* a file, a folder, or NULL */
    rg_format format;
    bool in_place;
    bool is_batch; /* even if the only input is a file */
} TasksRequest;

/* The path to open for its input. */
const char *task_source(const Task *task);
/* Whether outputs go into it under their own names. It may be NULL. */
bool tasks_output_is_folder(const char *output);
/* Writes nothing. RG_MISUSE if the request makes no sense. After RG_FAILED the tasks that were found can still be
 * done. None may be before `clashes_settle`. */
rg_status tasks_plan(Tasks *tasks, Arena *arena, const TasksRequest *request, Diags *diags);

#endif
