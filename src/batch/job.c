#include "batch/job.h"

#include <errno.h>

#include "analysis/histogram.h"
#include "batch/stamp.h"
#include "engine/write.h"
#include "os/clock.h"

/* Reading */

static rg_status read_with(Job *job, const rg_rules *rules, rg_graph **graph)
{
    const Task *task = job->task;
    rg_log *log = &job->outcome->log;
    if (task->text.data)
        return rg_graph_parse(rules, task->input, task->text.data, task->text.length, graph, log);
    return (job->config->never_maps ? rg_graph_read_unmapped : rg_graph_read)(rules, task_source(task), graph, log);
}

static void free_graph(void *graph)
{
    rg_graph_free(*(rg_graph **)graph);
}

/* Rules that nobody named are for ONNX, and would lend their dialect to any text. So text is first read without. */
static rg_status read_for_default_rules(Job *job)
{
    rg_graph **plain = heap_defer(job->arena.heap, sizeof(rg_graph *), free_graph);
    rg_status status = read_with(job, job->config->no_rules, plain);
    if (status != RG_OK)
        return status;
    Source source = (*plain)->source;
    if (!(*plain)->graph->dialect) {
        diag_error(job->diags, SPAN_OF_FILE(source.path), "there are no rules to run on this text");
        diag_help(job->diags, "name them with `-r FILE`, or start the text with `use onnx` for the built-in ones");
        return job->config->is_batch ? RG_FAILED : RG_MISUSE;
    }
    status = rg_graph_parse(job->config->rules, source.path, source.text.data, source.text.length, &job->graph,
                            &job->outcome->log);
    rg_graph_free(*plain);
    *plain = NULL;
    return status;
}

static rg_status read_input(Job *job)
{
    bool may_be_plain = job->config->no_rules && !path_has_extension(job->task->input, ".onnx");
    rg_status status = may_be_plain ? read_for_default_rules(job) : read_with(job, job->config->rules, &job->graph);
    if (status != RG_OK)
        return status;
    job->graph->handle.heap.trap = job->arena.heap->trap;
    job->outcome->is_model = job->graph->is_onnx;
    job->outcome->nodes_before = job->outcome->nodes_after = rg_graph_node_count(job->graph);
    return RG_OK;
}

/* Rewriting */

static bool required_rules_fired(const Job *job)
{
    bool all = true;
    vec_each (rule, &job->config->required) {
        if (rg_graph_fired(job->graph, *rule))
            continue;
        diag_error(job->diags, SPAN_OF_FILE(job->graph->source.path), "rule `%s` did not fire", *rule);
        if (!job->config->wants_status)
            diag_help(job->diags, "`--status` shows whether it matched, and what stopped it");
        all = false;
    }
    return all;
}

static void take_counts(JobOutcome *outcome, const rg_graph *handle)
{
    const Graph *graph = handle->graph;
    outcome->is_counted = true;
    outcome->nodes_after = rg_graph_node_count(handle);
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
    rg_status status = rg_run(job->config->settings, job->graph, &job->outcome->log);
    job->outcome->rewrite_seconds = os_clock() - start;
    if (status == RG_NO_MEMORY)
        return status;
    take_counts(job->outcome, job->graph);
    bool is_fine = job_end_watching(job, status);
    return status == RG_OK && !(is_fine && required_rules_fired(job)) ? RG_FAILED : status;
}

/* Writing */

static rg_status save(Job *job, Stamp *stamp)
{
    const Task *task = job->task;
    const char *folder = arena_str(&job->arena, path_folder(str_of(task->output))).data;
    int error = task->name && !folder_exists(folder) ? file_make_folder(job->arena.heap, folder) : 0;
    if (error) {
        diag_error(job->diags, SPAN_OF_FILE(folder), "cannot make this folder: %s", strerror(error));
        return RG_FAILED;
    }
    FileSeal seal = {stamp_apply, stamp};
    SavePlan plan = {task->output, job->config->format, .data_rights = task->data_rights, .seal = stamp ? &seal : NULL};
    return api_save(job->graph, &plan, &job->outcome->log);
}

static rg_status keep(Job *job)
{
    Str printed;
    rg_status status =
        rg_graph_print(job->graph, job->config->format, 0, &printed.data, &printed.length, &job->outcome->log);
    if (status == RG_OK)
        job->outcome->printed = arena_str(&(Arena){.heap = &job->outcome->heap}, printed);
    return status;
}

static rg_status write_output(Job *job, Stamp *stamp)
{
    const JobConfig *config = job->config;
    rg_format streamed = config->format == RG_FORMAT_AUTO ? RG_FORMAT_TEXT : config->format;
    if (!job->task->output && job->before_printing)
        job->before_printing(job->context, job->outcome);
    double start = os_clock();
    rg_status status = job->task->output        ? save(job, stamp)
                       : config->descriptor < 0 ? keep(job)
                                                : rg_graph_write(job->graph, config->descriptor, streamed,
                                                                 config->stream_flags, &job->outcome->log);
    job->outcome->write_seconds = os_clock() - start;
    return status;
}

static void add_size(TextTable *text_table, double bytes)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1000;
    table_cell(text_table, "%.*f %s", unit ? 1 : 0, bytes, UNITS[unit]);
}

static void describe_changes(Job *job, const Histogram *before)
{
    TextTable text_table = {.arena.heap = job->arena.heap};
    table_row(&text_table, "operator");
    table_cell(&text_table, "before");
    table_cell(&text_table, "after");
    histogram_add_changes(job->graph->graph, before, &text_table);
    const char *output = job->task->output;
    if (output && path_has_extension(output, ".onnx") && os_file_info(output).kind != FILE_MISSING) {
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
    Stamp *stamp = status == RG_OK && job->config->stamps && job->task->output ? stamp_new(job) : NULL;
    outcome->is_skipped = stamp && job->config->resumes && stamp_is_current(stamp);
    outcome->read_seconds = os_clock() - start;
    if (status != RG_OK || outcome->is_skipped)
        return status;
    bool describes = job->config->wants_changes && outcome->is_model;
    Histogram before = describes ? histogram_take(job->graph->graph) : (Histogram){0};
    status = rewrite(job);
    if (status == RG_OK)
        status = write_output(job, stamp);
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
    diag_error(job->diags, SPAN_OF_FILE(job->task->input), "%s",
               job->lost_input ? "it, or its external data, shrank while it was being read" : "out of memory");
    return job->lost_input ? RG_FAILED : RG_NO_MEMORY;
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
    rg_graph_free(job->graph);
    job->graph = NULL;
    heap_close(&heap);
    if (status == RG_NO_MEMORY)
        status = guarded(job, report_jump);
    job->outcome->status = status;
    job->arena = (Arena){0};
}

/* Every entry point of the library makes its own trap the log's, so this takes the way that exhaustion does. */
void job_lose_input(Job *job)
{
    job->lost_input = true;
    if (job->diags && job->diags->heap.trap)
        heap_exhausted(&job->diags->heap);
}
