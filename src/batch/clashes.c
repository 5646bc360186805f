#include "batch/clashes.h"

#include "base/file.h"
#include "engine/footprint.h"
#include "engine/format.h"

static void add_inputs(Footprint *footprint, const Tasks *tasks)
{
    vec_each (task, &tasks->list)
        footprint_add_input(footprint, (size_t)(task - tasks->list.items), task_source(task), task->text);
}

/* A wildcard of the shell names the data files too. */
static void drop_external_data(Tasks *tasks, Heap *heap, const JobConfig *config)
{
    Footprint *footprint = NULL;
    vec_each (task, &tasks->list) {
        if (footprint || format_of_path(task->input)->id != RG_FORMAT_AUTO)
            continue;
        footprint = footprint_new(heap, config->rules, REPLACE_NO_INPUT);
        add_inputs(footprint, tasks);
    }
    if (!footprint)
        return;
    size_t kept = 0;
    vec_each (task, &tasks->list)
        if (format_of_path(task->input)->id != RG_FORMAT_AUTO || !footprint_is_input_data(footprint, task->input))
            tasks->list.items[kept++] = *task;
    if (kept)
        tasks->list.count = kept;
}

/* RG_FORMAT_AUTO if it depends on the input, which has not been read yet. */
static rg_format output_format(const JobConfig *config, const Task *task)
{
    if (config->format != RG_FORMAT_AUTO)
        return config->format;
    return format_by_extension(task->output)->id;
}

static void add_writes(Footprint *footprint, Arena *arena, const JobConfig *config, const Tasks *tasks)
{
    vec_each (task, &tasks->list) {
        size_t job = (size_t)(task - tasks->list.items);
        const char *redirection;
        if (task->output)
            footprint_add_output(footprint, job, task->output, task->input, output_format(config, task));
        else if ((redirection = file_of_descriptor(arena, config->descriptor)))
            footprint_add_output(footprint, job, redirection, task->input, RG_FORMAT_TEXT); /* never with data */
    }
    vec_each (task, &tasks->list) {
        if (config->trace_path)
            footprint_add_trace(footprint, config_trace_path(config, arena, task->name));
        if (config->dump_folder)
            footprint_add_dumps(footprint, config_dump_folder(config, arena, task->name));
    }
}

/* A report whose value was forgotten takes the next word, which is an input more often than not. */
static bool names_fit_formats(const Tasks *tasks, const JobConfig *config, const char *report, Diags *diags)
{
    vec_each (task, &tasks->list)
        if (task->output && !format_check_path(task->output, config->format, task->input, diags))
            return false;
    if (!report || path_has_extension(report, ".json") ||
        (format_by_extension(report)->id == RG_FORMAT_AUTO && !path_has_extension(report, ".rules")))
        return true;
    diag_error(diags, SPAN_OF_FILE(report), "the report is JSON, so it is not written to a `%s` file",
               path_extension(report));
    return false;
}

/* In place, a link follows the input that it leads to, unless they only lead to each other. */
static void drop_followers(Footprint *footprint, Tasks *tasks)
{
    size_t kept = 0;
    vec_each (task, &tasks->list)
        if (os_file_info(task->input).kind == FILE_MISSING || !footprint_leads_to_output(footprint, task->input))
            tasks->list.items[kept++] = *task;
    tasks->list.count = kept;
}

static bool settle(Tasks *tasks, Heap *heap, const JobConfig *config, const char *report, Diags *diags)
{
    if (tasks->list.count > 1)
        drop_external_data(tasks, heap, config);
    Replacing replacing = tasks->in_place ? REPLACE_IN_PLACE : REPLACE_OWN_INPUT;
    Footprint *footprint = footprint_new(heap, config->rules, replacing);
    add_inputs(footprint, tasks);
    add_writes(footprint, &(Arena){.heap = heap}, config, tasks);
    if (report)
        footprint_add_report(footprint, report);
    if (!footprint_check(footprint, diags) || !names_fit_formats(tasks, config, report, diags))
        return false;
    if (tasks->in_place)
        drop_followers(footprint, tasks);
    vec_each (task, &tasks->list)
        if (task->output)
            task->data_rights = footprint_data_rights(footprint, task->output, output_format(config, task));
    return true;
}

bool clashes_settle(Tasks *tasks, Heap *heap, const JobConfig *config, const char *report, Diags *diags)
{
    Heap *scratch = heap_child(heap);
    bool ok = settle(tasks, scratch, config, report, diags);
    heap_close(scratch);
    return ok;
}
