/* What watches a job's run. */
#include "batch/job.h"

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
    const char *folder = job->recipe->dump_folder;
    job->dump = arena_new(&job->arena, Dump, 1);
    job->dump->folder = job->recipe->is_batch ? folder_join(&job->arena, folder, job->task->name) : folder;
    job->dump->diags = job->diags;
    observe(job->graph, dump_observer(job->dump));
}

void job_watch(Job *job)
{
    job->graph->timed = job->recipe->is_timed;
    if (job->recipe->wants_status)
        watch_status(job);
    if (job->recipe->dump_folder)
        watch_dump(job);
}

bool job_end_watching(Job *job)
{
    if (job->status)
        job->outcome->table = status_pack(job->status, &job->outcome->heap);
    return !job->dump || !job->dump->failed;
}
