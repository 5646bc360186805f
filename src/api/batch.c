/* rg_batch: planning, handing tasks out, and merging their outcomes. */
#include "api/batch.h"

#include "api/bytes.h"
#include "api/guard.h"
#include "api/table.h"
#include "batch/clashes.h"
#include "batch/job.h"
#include "batch/message.h"
#include "batch/report.h"

static const char PLANNED[] = "this batch has already been planned";

/* Planning */

/* For a batch that has its tasks. */
static rg_status prepare(rg_batch *batch, rg_log *log)
{
    JobConfig *config = &batch->config;
    if (config->resumes && !batch->tasks.list.items[0].output)
        return guard_misuse(log, "`resume` looks at output files, so it needs an output");
    if (config->resumes && config->rules->has_callbacks)
        return guard_misuse(log, "`resume` cannot tell whether callbacks have changed");
    config->wants_status |= config->is_timed;
    if (!config_prepare(config, batch->request.in_place, &log->diags))
        return RG_MISUSE;
    const char *report = batch->report_path;
    if (!clashes_settle(&batch->tasks, batch->arena.heap, config, report, &log->diags))
        return RG_MISUSE;
    if (report && !report_create(&batch->arena, report, batch->tasks.list.items, &batch->report, &log->diags))
        return RG_FAILED;
    batch->totals = totals_new(batch->arena.heap, config);
    return RG_OK;
}

static rg_status plan(rg_batch *batch, rg_log *log)
{
    if (batch->config.rules->has_callbacks)
        return guard_misuse(log, BATCH_OF_CALLBACKS);
    if (!batch->request.inputs.count)
        return guard_misuse(log, "a batch needs an input");
    batch->request.is_batch = batch->config.is_batch = true;
    rg_status found = tasks_plan(&batch->tasks, &batch->arena, &batch->request, &log->diags);
    if (found != RG_OK)
        return found;
    return prepare(batch, log);
}

rg_status rg_batch_plan(rg_batch *batch, size_t *task_count, rg_log *log)
{
    *task_count = 0;
    if (batch->totals)
        return guard_misuse(log, PLANNED);
    GUARD(guard, &batch->handle, log);
    rg_status status = plan(batch, log);
    if (status == RG_OK)
        *task_count = batch->tasks.list.count;
    return guard_leave(&guard, status);
}

/* Handing out */

static bool is_open(const rg_batch *batch)
{
    return batch->totals && !batch->is_finished && !batch->handle.exhausted;
}

static rg_status pack_config(const void *config, Writer *out, Diags *diags)
{
    return message_of_config(config, out, diags) ? RG_OK : RG_FAILED;
}

rg_status rg_batch_recipe(const rg_batch *batch, rg_bytes **config, rg_log *log)
{
    *config = NULL;
    if (!is_open(batch) || !batch->config.is_batch)
        return guard_misuse(log, "only a planned batch has a configuration");
    return api_bytes_new(pack_config, &batch->config, config, log);
}

static rg_status pack_task(const void *task, Writer *out, Diags *diags)
{
    (void)diags;
    message_of_task(task, out);
    return RG_OK;
}

rg_status rg_batch_task(const rg_batch *batch, size_t index, rg_bytes **task, rg_log *log)
{
    *task = NULL;
    if (!is_open(batch) || !batch->config.is_batch || index >= batch->tasks.list.count)
        return guard_misuse(log, "the batch has no such task");
    return api_bytes_new(pack_task, &batch->tasks.list.items[index], task, log);
}

/* Merging */

/* NULL if no outcome is awaited. */
static const Task *next_task(const rg_batch *batch)
{
    bool awaits = is_open(batch) && totals_count(batch->totals) < batch->tasks.list.count;
    return awaits ? &batch->tasks.list.items[totals_count(batch->totals)] : NULL;
}

/* Returns the task's entry in the report. */
static const char *merge_latest(rg_batch *batch, const Task *task, rg_log *log)
{
    const JobOutcome *outcome = batch->latest;
    log->exhausted |= outcome->log.exhausted;
    vec_each (message, &outcome->log.diags.items)
        diag_add_rendered(&log->diags, message->severity, (Str){message->text.data, message->text.length});
    totals_add(batch->totals, task, outcome);
    if (batch->report)
        report_add(&batch->report->writer, batch->totals, task, outcome);
    batch->json.length = 0;
    report_write_entry(&batch->json, batch->totals, task, outcome);
    return writer_contents(&batch->json).data;
}

rg_status rg_batch_add(rg_batch *batch, const void *outcome, size_t size, const char **entry, rg_log *log)
{
    const Task *task = next_task(batch);
    *entry = NULL;
    if (!task)
        return guard_misuse(log, "the batch awaits no outcome");
    GUARD(guard, &batch->handle, log);
    outcome_free(batch->latest);
    if (!outcome)
        outcome_of_lost_task(batch->latest, task->input, &guard.trap);
    else if (!message_open_outcome((Str){outcome, size}, &batch->config, task, batch->latest, &guard.trap))
        return guard_leave(&guard, guard_misuse(log, "this is not the outcome of the batch's next task"));
    *entry = merge_latest(batch, task, log);
    return guard_leave(&guard, RG_OK);
}

static rg_status finish(rg_batch *batch, const char **json, rg_table **table, rg_log *log)
{
    batch->is_finished = true;
    if (!totals_sync_folders(batch->totals, &log->diags))
        return RG_FAILED;
    if (batch->report) {
        report_finish(&batch->report->writer, batch->totals);
        if (!file_check_written(file_commit(batch->report), batch->report_path, &log->diags))
            return RG_FAILED;
    }
    batch->json.length = 0;
    writer_text(&batch->json, "{\n");
    report_write_totals(&batch->json, batch->totals);
    *json = writer_contents(&batch->json).data;
    return api_table_new(batch->totals->status, table, log);
}

rg_status rg_batch_finish(rg_batch *batch, const char **totals, rg_table **table, rg_log *log)
{
    *totals = NULL;
    *table = NULL;
    if (!is_open(batch) || next_task(batch))
        return guard_misuse(log, "a batch is finished once, after its last outcome");
    GUARD(guard, &batch->handle, log);
    return guard_leave(&guard, finish(batch, totals, table, log));
}

/* One input, here */

static rg_status plan_one(rg_batch *batch, Str given, rg_log *log)
{
    const TasksRequest *request = &batch->request;
    if (request->inputs.count != 1 || (!given.data && folder_exists(request->inputs.items[0])))
        return guard_misuse(log, "this takes one model; several, or a folder of them, are a batch");
    if (!given.data)
        return tasks_plan(&batch->tasks, &batch->arena, request, &log->diags);
    if (request->in_place || tasks_output_is_folder(request->output))
        return guard_misuse(log, "a model in memory has no name, so the output must be a file");
    vec_push(batch->arena.heap, &batch->tasks.list, (Task){request->inputs.items[0], request->output, .text = given});
    return RG_OK;
}

static rg_status run_one(rg_batch *batch, Str given, const char **entry, rg_log *log)
{
    rg_status status = plan_one(batch, given, log);
    if (status != RG_OK || (status = prepare(batch, log)) != RG_OK)
        return status;
    const Task *task = next_task(batch);
    job_run(&(Job){&batch->config, task, .outcome = batch->latest});
    *entry = merge_latest(batch, task, log);
    return batch->latest->status;
}

rg_status rg_batch_run_one(rg_batch *batch, const void *input, size_t size, const char **entry, rg_log *log)
{
    *entry = NULL;
    if (batch->tasks.list.count)
        return guard_misuse(log, PLANNED);
    GUARD(guard, &batch->handle, log);
    return guard_leave(&guard, run_one(batch, (Str){input, size}, entry, log));
}

const void *rg_batch_result(const rg_batch *batch, size_t *size)
{
    Str printed = batch->handle.exhausted ? (Str){0} : batch->latest->printed;
    *size = printed.length;
    return printed.data;
}
