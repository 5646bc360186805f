/* What watches a job's run. */
#include "base/file.h"
#include "batch/job.h"
#include "verify/verify.h"

static void observe(rg_graph *graph, Observer observer)
{
    Observer *kept = heap_new(&graph->handle.heap, Observer, 1);
    *kept = observer;
    kept->next = graph->observers;
    graph->observers = kept;
}

static void watch_status(Job *job)
{
    rg_graph *graph = job->graph;
    job->status = status_new(&graph->handle.heap, graph->rules->program, graph->timed ? graph->counts : NULL);
    observe(graph, status_observer(job->status));
}

static void watch_dump(Job *job)
{
    job->dump = arena_new(&job->arena, Dump, 1);
    job->dump->folder = config_dump_folder(job->config, &job->arena, job->task->name);
    job->dump->diags = job->diags;
    observe(job->graph, dump_observer(job->dump));
}

static bool watch_trace(Job *job)
{
    const char *path = config_trace_path(job->config, &job->arena, job->task->name);
    if (job->config->is_batch)
        file_make_folder(job->arena.heap, arena_str(&job->arena, path_folder(str_of(path))).data);
    const char *input = job->shown_input ? job->shown_input : job->task->input;
    job->trace = trace_open(job->graph->graph, job->graph->rules->program, input, path, job->diags);
    if (job->trace)
        observe(job->graph, trace_observer(job->trace));
    return job->trace;
}

bool job_watch(Job *job)
{
    job->graph->timed = job->config->is_timed;
    if (job->config->wants_status)
        watch_status(job);
    if (job->config->dump_folder)
        watch_dump(job);
    return !job->config->trace_path || watch_trace(job);
}

bool job_end_watching(Job *job, rg_status status)
{
    if (job->status)
        job->outcome->table = status_pack(job->status, &job->outcome->heap);
    if (job->graph->verifier && status == RG_OK) {
        Writer text = writer_to_memory(&job->outcome->heap);
        verify_write_summary(job->graph->verifier, &text);
        job->outcome->verified = writer_contents(&text);
    }
    RunEnd end = status == RG_OK ? RUN_DONE : status == RG_UNSETTLED ? RUN_UNSETTLED : RUN_FAILED;
    return (!job->trace || trace_close(job->trace, end, job->diags)) && (!job->dump || !job->dump->failed);
}
