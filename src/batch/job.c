#include "batch/job.h"

#include "analysis/histogram.h"
#include "batch/cache_record.h"
#include "os/clock.h"

/* Reading */

static rg_status read_input(Job *job)
{
    const JobConfig *config = job->config;
    const char *path = job->task->text.data ? job->task->input : task_source(job->task);
    OpenRequest request = {config->rules, path, job->task->text, config->rules_are_implied};
    rg_status status = engine_open(job->arena.heap, &request, &job->graph, job->diags);
    if (status != RG_OK)
        return config->is_batch ? RG_FAILED : status;
    job->outcome->is_model = job->graph->format->is_binary;
    job->outcome->nodes_before = job->outcome->nodes_after = job->graph->graph->operator_count;
    return RG_OK;
}

/* Rewriting */

static bool required_rules_fired(const Job *job)
{
    bool all = true;
    vec_each (rule, &job->config->required) {
        if (engine_fired(job->graph, *rule))
            continue;
        diag_error(job->diags, SPAN_OF_FILE(job->graph->source.path), "rule `%s` did not fire", *rule);
        if (!job->config->wants_status)
            diag_help(job->diags, "`--status` shows whether it matched, and what stopped it");
        diag_help(job->diags, "`regraft explain --rule %s` shows why, node by node", *rule);
        all = false;
    }
    return all;
}

static void take_counts(JobOutcome *outcome, const rg_graph *handle)
{
    const Graph *graph = handle->graph;
    outcome->is_counted = true;
    outcome->nodes_after = graph->operator_count;
    outcome->saturation = handle->saturation;
    for (uint32_t rule = 0; rule < handle->rules->program->rules.count; rule++)
        if (handle->counts[rule].fired || handle->counts[rule].needed_version || handle->counts[rule].match_seconds > 0)
            vec_push(&outcome->heap, &outcome->rules, (RuleUse){rule, handle->counts[rule]});
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs)
        outcome->held_back += graph_extra(graph, *input)->initial && graph->nodes[*input].refs > 1;
}

static rg_status rewrite(Job *job)
{
    if (!job_watch(job))
        return RG_FAILED;
    double start = os_clock();
    RunEnd end = engine_run(job->graph, job->config->settings, job->hooks, job->diags);
    job->outcome->rewrite_seconds = os_clock() - start;
    take_counts(job->outcome, job->graph);
    bool is_fine = job_end_watching(job, end);
    if (end == RUN_DONE && !(is_fine && required_rules_fired(job)))
        return RG_FAILED;
    if (end == RUN_MISUSED && job->config->is_batch) /* other files may have the name */
        return RG_FAILED;
    return engine_status(end);
}

/* Writing */

static bool save(Job *job, CacheRecord *record)
{
    const Task *task = job->task;
    const char *folder = arena_str(&job->arena, path_folder(str_of(task->output))).data;
    int error = task->name && !folder_exists(folder) ? file_make_folder(job->arena.heap, folder) : 0;
    if (error) {
        diag_error(job->diags, SPAN_OF_FILE(folder), "cannot make this folder: %s", strerror(error));
        return false;
    }
    FileSeal seal = {cache_record_apply, record};
    SavePlan plan = {task->output, job->config->format, .data_rights = task->data_rights,
                     .seal = record ? &seal : NULL};
    if (job->config->is_batch && !file_would_replace(task->output, task->input))
        plan.is_folder_due = &job->outcome->is_folder_due;
    return engine_save(job->graph, &plan, job->diags);
}

static bool keep(Job *job)
{
    Writer printed = writer_to_memory(&job->outcome->heap);
    if (!engine_print(job->graph, &printed, job->config->format, 0, job->diags))
        return false;
    job->outcome->printed = writer_contents(&printed);
    return true;
}

static bool deliver(Job *job, CacheRecord *record)
{
    const JobConfig *config = job->config;
    if (job->task->output)
        return save(job, record);
    if (config->descriptor < 0)
        return keep(job);
    rg_format format = config->format == RG_FORMAT_AUTO ? format_printed(job->graph->format) : config->format;
    return engine_write(job->graph, config->descriptor, format, config->stream_flags, job->diags);
}

static bool write_output(Job *job, CacheRecord *record)
{
    if (!job->task->output && job->before_printing)
        job->before_printing(job->context, job->outcome);
    double start = os_clock();
    bool ok = deliver(job, record);
    job->outcome->write_seconds = os_clock() - start;
    return ok;
}

static void add_size(TextTable *text_table, double bytes)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1000;
    table_cell(text_table, "%.*f %s", unit > 0, bytes, UNITS[unit]);
}

static void describe_changes(Job *job, const Histogram *before)
{
    TextTable text_table = {.arena.heap = job->arena.heap};
    table_row(&text_table, "operator");
    table_cell(&text_table, "before");
    table_cell(&text_table, "after");
    histogram_add_changes(job->graph->graph, before, &text_table);
    const char *output = job->task->output;
    if (output && format_by_extension(output)->is_binary && os_file_info(output).kind != FILE_MISSING) {
        table_row(&text_table, "file size");
        add_size(&text_table, (double)job->graph->source.text.length);
        add_size(&text_table, (double)os_file_info(output).size);
    }
    Writer text = writer_to_memory(&job->outcome->heap);
    table_finish(&text_table, &text);
    job->outcome->changes = writer_contents(&text);
}

/* The whole */

static rg_status process(Job *job)
{
    JobOutcome *outcome = job->outcome;
    double start = os_clock();
    rg_status status = read_input(job);
    CacheRecord *record = NULL;
    if (status == RG_OK && job->config->keeps_records && job->task->output)
        record = cache_record_new(job);
    outcome->is_skipped = record && job->config->resumes && cache_record_is_current(record);
    outcome->read_seconds = os_clock() - start;
    if (status != RG_OK || outcome->is_skipped)
        return status;
    bool describes = job->config->wants_changes && outcome->is_model;
    Histogram before = {0};
    if (describes)
        before = histogram_take(job->graph->graph);
    status = rewrite(job);
    if (status == RG_OK && !write_output(job, record))
        status = RG_FAILED;
    if (status == RG_OK && describes)
        describe_changes(job, &before);
    return status;
}

static void set_traps(Job *job, jmp_buf *trap)
{
    job->arena.heap->trap = job->outcome->heap.trap = job->diags->heap.trap = trap;
}

/* After a jump, nothing that the outcome held can be trusted. */
static rg_status report_jump(Job *job)
{
    outcome_free(job->outcome);
    set_traps(job, job->arena.heap->trap);
    if (!job->lost_input) {
        diag_error(job->diags, SPAN_OF_FILE(job->task->input), "out of memory");
        return RG_NO_MEMORY;
    }
    diag_error(job->diags, SPAN_OF_FILE(job->task->input), "it, or its external data, shrank while it was being read");
    return RG_FAILED;
}

static rg_status guarded(Job *job, rg_status (*step)(Job *))
{
    jmp_buf trap;
    if (setjmp(trap)) {
        set_traps(job, NULL);
        job->outcome->log.exhausted = true;
        return RG_NO_MEMORY;
    }
    set_traps(job, &trap);
    rg_status status = step(job);
    set_traps(job, NULL);
    return status;
}

void job_run(Job *job)
{
    Heap heap = {.never_maps = job->config->never_maps};
    job->arena.heap = &heap;
    job->diags = &job->outcome->log.diags;
    rg_status status = guarded(job, process);
    job->graph = NULL;
    heap_close(&heap);
    if (status == RG_NO_MEMORY)
        status = guarded(job, report_jump);
    job->outcome->status = status;
    job->arena = (Arena){0};
}

/* It takes the way out that running out of memory does. */
void job_lose_input(Job *job)
{
    job->lost_input = true;
    if (job->diags && job->diags->heap.trap)
        heap_exhausted(&job->diags->heap);
}
