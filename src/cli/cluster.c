/* Both ways, each message follows its size. We send the number of tasks, the config and the tasks, and the bridge reads
 * them all before it answers. An empty answer stands for a task that was lost. */
#include "cli/cluster.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/serialize.h"
#include "batch/message.h"
#include "cli/signals.h"

#define BRIDGE "regraft-dask"

enum { TICK_MILLISECONDS = 100 };

extern char **environ;

typedef struct Bridge {
    Results *results;
    pid_t process;
    int socket; /* its standard input and output */
} Bridge;

/* The one that was installed with this program, if there is one, even where that folder is not on the path. */
static const char *find_bridge(Arena *arena)
{
    char own[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", own, sizeof own);
    if (length <= 0)
        return BRIDGE;
    const char *beside = arena_printf(arena, "%.*s" BRIDGE, STR_ARG(path_folder((Str){own, (size_t)length})));
    return access(beside, X_OK) == 0 ? beside : BRIDGE;
}

/* Returns an errno. */
static int start(Bridge *bridge, const char *address)
{
    char *words[] = {(char *)find_bridge(&bridge->results->cli->arena), (char *)address, NULL};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return errno;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addclose(&files, ends[0]);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    int error = posix_spawnp(&bridge->process, words[0], &files, NULL, words, environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    bridge->socket = ends[0];
    if (error)
        close(ends[0]);
    return error;
}

static void send_message(Writer *out, Writer *message)
{
    wire_put_number(out, message->length);
    writer_str(out, writer_contents(message));
    message->length = 0;
}

static bool send_work(const Bridge *bridge, const Tasks *tasks)
{
    Cli *cli = bridge->results->cli;
    Writer out = writer_to_descriptor(&cli->heap, bridge->socket), message = writer_to_memory(&cli->heap);
    if (!message_of_config(bridge->results->tally->config, &message, cli->diags))
        return false;
    void (*usual)(int) = signal(SIGPIPE, SIG_IGN);
    wire_put_number(&out, tasks->list.count);
    send_message(&out, &message);
    vec_each (task, &tasks->list) {
        message_of_task(task, &message);
        send_message(&out, &message);
    }
    int error = writer_flush(&out);
    signal(SIGPIPE, usual);
    return !error;
}

static bool receive(const Bridge *bridge, const Task *awaited, void *buffer, size_t size)
{
    for (char *at = buffer; size;) {
        results_show_progress(bridge->results, tally_count(bridge->results->tally), awaited);
        int is_ready = poll(&(struct pollfd){bridge->socket, .events = POLLIN}, 1, TICK_MILLISECONDS) > 0;
        ssize_t count = is_ready ? read(bridge->socket, at, size) : 0;
        if (signals_stop_was_asked() || (is_ready && count <= 0))
            return false;
        at += count;
        size -= (size_t)count;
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
              message_open_outcome((Str){message, size}, bridge->results->tally->config, task, outcome, heap->trap);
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
    int error = start(&bridge, address);
    if (error) {
        diag_error(diags, (Span){0}, "`--dask` needs the command `" BRIDGE "`: %s", strerror(error));
        diag_help(diags, "it comes with the Python package: install `regraft[dask]`");
        return false;
    }
    signals_catch_stop();
    bool ok = send_work(&bridge, tasks) && receive_all(&bridge, tasks);
    if (signals_stop_was_asked())
        kill(bridge.process, SIGTERM); /* the scheduler forgets the tasks of a client that is gone */
    close(bridge.socket);
    waitpid(bridge.process, NULL, 0);
    if (!ok && (tally_count(results->tally) || signals_stop_was_asked()))
        results_interrupt(results, tally_count(results->tally));
    else if (!ok)
        diag_error(diags, (Span){0}, "no result came from the cluster at `%s`", address);
    return ok;
}
