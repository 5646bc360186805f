#include "batch/tasks.h"

#include "base/file.h"
#include "engine/format.h"
#include <assert.h>

typedef struct Planner {
    Tasks *tasks;
    Arena *arena;
    const TasksRequest *request;
    Diags *diags;
} Planner;

static bool is_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool names_a_file(const char *path)
{
    const char *extension = format_by_extension(path)->extension;
    return is_stream(path) || (extension && path_has_extension(path, extension));
}

static const char *name_in_format(Arena *arena, const char *name, rg_format format)
{
    if (format == RG_FORMAT_AUTO)
        return name;
    return arena_printf(arena, "%.*s%.*s%s", STR_ARG(path_folder(str_of(name))), STR_ARG(path_stem(str_of(name))),
                        format_by_id(format)->extension);
}

static void add_file(const Planner *planner, const char *input, const char *name)
{
    const TasksRequest *request = planner->request;
    Task task = {.input = input, .output = input, .name = name};
    if (!request->in_place)
        task.output =
            folder_join(planner->arena, request->output, name_in_format(planner->arena, name, request->format));
    vec_push(planner->arena->heap, &planner->tasks->list, task);
}

static bool add_folder(const Planner *planner, const char *folder)
{
    FolderSearch search = {NULL, planner->request->output, planner->arena, .diags = planner->diags};
    bool ok = format_search(&search, folder);
    if (ok && !search.found.count) {
        diag_error(planner->diags, SPAN_OF_FILE(folder), "it holds no " FORMAT_INPUT_EXTENSIONS " file with a graph");
        return false;
    }
    size_t prefix = strlen(folder_join(planner->arena, folder, ""));
    vec_each (path, &search.found)
        add_file(planner, *path, *path + prefix);
    vec_free(planner->arena->heap, &search.found);
    return ok;
}

static rg_status add_all(const Planner *planner)
{
    rg_status status = RG_OK;
    vec_each (path, &planner->request->inputs) {
        if (!folder_exists(*path))
            add_file(planner, *path, path_base(str_of(*path)).data);
        else if (!add_folder(planner, *path))
            status = RG_FAILED;
    }
    return status;
}

/* Why the inputs cannot be written under their own names, or NULL. */
static const char *objection(const Planner *planner)
{
    const TasksRequest *request = planner->request;
    if (request->in_place && request->output)
        return "`--in-place` writes over the inputs, so it excludes -o";
    if (request->in_place && request->format != RG_FORMAT_AUTO)
        return "`--in-place` keeps the format of each file, so it excludes --to";
    if (!request->in_place && !request->output)
        return "several inputs, or a folder of them, need `-o FOLDER` or `--in-place`";
    if (!request->in_place && names_a_file(request->output) && !folder_exists(request->output))
        return arena_printf(planner->arena, "several inputs, or a folder of them, are written to a folder, not to `%s`",
                            request->output);
    vec_each (path, &request->inputs)
        if (is_stream(*path))
            return "standard input has no name, so name the output file with -o";
    return NULL;
}

static rg_status add_named(const Planner *planner)
{
    const char *reason = objection(planner);
    if (!reason)
        return add_all(planner);
    diag_error(planner->diags, (Span){0}, "%s", reason);
    return RG_MISUSE;
}

const char *task_source(const Task *task)
{
    return is_stream(task->input) ? OS_STDIN_PATH : task->input;
}

bool tasks_output_is_folder(const char *output)
{
    return output && (folder_exists(output) || path_names_folder(output));
}

rg_status tasks_plan(Tasks *tasks, Arena *arena, const TasksRequest *request, Diags *diags)
{
    assert(request->inputs.count > 0);
    const char *first = request->inputs.items[0], *output = request->output;
    *tasks = (Tasks){.is_batch = request->is_batch || request->inputs.count > 1 || folder_exists(first),
                     .in_place = request->in_place};
    rg_status status = RG_OK;
    if (tasks->is_batch || request->in_place || tasks_output_is_folder(output))
        status = add_named(&(Planner){tasks, arena, request, diags});
    else
        vec_push(arena->heap, &tasks->list, (Task){first, .output = output && !is_stream(output) ? output : NULL});
    return status;
}
