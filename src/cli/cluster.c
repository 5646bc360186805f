/* Both ways, each message follows its size. We send the number of tasks, the config and the tasks, and the bridge reads
 * them all before it answers. An empty answer stands for a task that was lost. */
#include "cli/cluster.h"

#include "base/serialize.h"
#include "batch/message.h"
#include "os/process.h"
#include "os/signals.h"

#define BRIDGE "regraft-dask"

enum { TICK_MILLISECONDS = 100 };

typedef struct Bridge {
    Results *results;
    Coprocess process;
} Bridge;

/* The one that was installed with this program, if there is one, even where that folder is not on the path. */
static const char *find_bridge(Arena *arena)
{
    PathBuffer own;
    if (os_program_path(&own) != 0)
        return BRIDGE;
    const char *beside = path_beside(arena, own.text, str_of(BRIDGE));
    return os_is_executable(beside) ? beside : BRIDGE;
}

static void send_message(Writer *out, Writer *message)
{
    serialize_number(out, message->length);
    writer_str(out, writer_contents(message));
    message->length = 0;
}

static bool send_work(const Bridge *bridge, const Tasks *tasks)
{
    Cli *cli = bridge->results->cli;
    Writer out = writer_to_descriptor(&cli->heap, bridge->process.descriptor), message = writer_to_memory(&cli->heap);
    if (!message_of_config(bridge->results->totals->config, &message, cli->diags))
        return false;
    os_survive_broken_pipes(true);
    serialize_number(&out, tasks->list.count);
    send_message(&out, &message);
    vec_each (task, &tasks->list) {
        message_of_task(task, &message);
        send_message(&out, &message);
    }
    int error = writer_flush(&out);
    os_survive_broken_pipes(false);
    return !error;
}

static bool receive(const Bridge *bridge, const Task *awaited, void *buffer, size_t size)
{
    for (char *at = buffer; size;) {
        results_show_progress(bridge->results, totals_count(bridge->results->totals), awaited);
        bool is_ready = os_coprocess_has_output(&bridge->process, TICK_MILLISECONDS);
        size_t count = 0;
        if (is_ready)
            os_read(bridge->process.descriptor, at, size, &count);
        if (os_stop_was_asked() || (is_ready && !count))
            return false;
        at += count;
        size -= count;
    }
    return true;
}

static bool receive_outcome(const Bridge *bridge, const Task *task, JobOutcome *outcome)
{
    Heap *heap = &bridge->results->cli->heap;
    uint64_t size;
    if (!receive(bridge, task, &size, sizeof size) || size > UINT32_MAX)
        return false;
    if (!size) {
        outcome_of_lost_task(outcome, task->input, heap->trap);
        return true;
    }
    char *message = heap_new(heap, char, size);
    bool ok = receive(bridge, task, message, size) &&
              message_open_outcome((Str){message, size}, bridge->results->totals->config, task, outcome, heap->trap);
    heap_free(heap, message);
    return ok;
}

static bool receive_all(const Bridge *bridge, const Tasks *tasks)
{
    JobOutcome *outcome = outcome_new(&bridge->results->cli->heap);
    vec_each (task, &tasks->list) {
        if (!receive_outcome(bridge, task, outcome))
            return false;
        results_add(bridge->results, task, outcome);
        outcome_free(outcome);
    }
    return true;
}

bool cluster_run(Results *results, const Tasks *tasks, const char *address)
{
    Diags *diags = results->cli->diags;
    Bridge bridge = {.results = results};
    int error = os_coprocess_start(&bridge.process, find_bridge(&results->cli->arena), address);
    if (error) {
        diag_error(diags, (Span){0}, "`--dask` needs the command `" BRIDGE "`: %s", strerror(error));
        diag_help(diags, "it comes with the Python package: install `regraft[dask]`");
        return false;
    }
    os_catch_stop();
    bool ok = send_work(&bridge, tasks) && receive_all(&bridge, tasks);
    if (os_stop_was_asked())
        os_coprocess_terminate(&bridge.process); /* the scheduler forgets the tasks of a client that is gone */
    os_coprocess_finish(&bridge.process);
    if (!ok && (totals_count(results->totals) || os_stop_was_asked()))
        results_interrupt(results, totals_count(results->totals));
    else if (!ok)
        diag_error(diags, (Span){0}, "no result came from the cluster at `%s`", address);
    return ok;
}
