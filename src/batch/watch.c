/* What watches a job's run. */
#include "base/file.h"
#include "batch/job.h"
#include "verify/verify.h"

static void observe(Job *job, Observer observer)
{
    observer.next = job->hooks.observers;
    job->hooks.observers = arena_copy(&job->arena, &observer, 1, sizeof observer);
}

static void watch_status(Job *job)
{
    rg_graph *graph = job->graph;
    job->status = status_new(&graph->handle.heap, graph->rules->program, job->hooks.is_timed ? graph->counts : NULL);
    observe(job, status_observer(job->status));
}

static void watch_dump(Job *job)
{
    job->dump = arena_new(&job->arena, Dump, 1);
    job->dump->folder = config_dump_folder(job->config, &job->arena, job->task->name);
    job->dump->diags = job->diags;
    observe(job, dump_observer(job->dump));
}

static bool watch_trace(Job *job)
{
    const char *path = config_trace_path(job->config, &job->arena, job->task->name);
    if (job->config->is_batch)
        file_make_folder(job->arena.heap, arena_str(&job->arena, path_folder(str_of(path))).data);
    const char *input = job->shown_input ? job->shown_input : job->task->input;
    job->trace = trace_open(job->graph->graph, job->graph->rules->program, input, path, job->diags);
    if (job->trace)
        observe(job, trace_observer(job->trace));
    return job->trace;
}

bool job_watch(Job *job)
{
    job->hooks.is_timed = job->config->is_timed;
    if (job->config->wants_status)
        watch_status(job);
    if (job->config->dump_folder)
        watch_dump(job);
    return !job->config->trace_path || watch_trace(job);
}

bool job_end_watching(Job *job, RunEnd end)
{
    if (job->status)
        job->outcome->table = status_pack(job->status, &job->outcome->heap);
    if (job->graph->verifier && end == RUN_DONE) {
        Writer text = writer_to_memory(&job->outcome->heap);
        verify_write_summary(job->graph->verifier, &text);
        job->outcome->verified = writer_contents(&text);
    }
    return (!job->trace || trace_close(job->trace, end, job->diags)) && (!job->dump || !job->dump->failed);
}
