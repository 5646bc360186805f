#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "os/clock.h"
#include "os/signals.h"

#define GRACE_SECONDS 0.5
#define QUOTED_FILE "\"$" OS_FILE_VARIABLE "\""

enum { POLL_MICROSECONDS = 2000, EXIT_NO_PROGRAM = 126, EXIT_NOT_FOUND = 127 };

extern char **environ;

const ShellSyntax OS_SHELL = {
    .quotes = "\"'",
    .escape = '\\',
    .plain_quote = '\'',
    .quoted_plain_quote = "'\\''",
    .has_substitution = true,
    .file = QUOTED_FILE,
    .file_in_double_quotes = "\"" QUOTED_FILE "\"",
    .file_in_single_quotes = "'" QUOTED_FILE "'",
};

const char *const OS_PYTHON_NAMES[] = {"python3", NULL};

char **os_start_program(char **words)
{
    return words;
}

const char *os_environment(const char *name)
{
    return getenv(name);
}

/* Shell commands */

/* It gets a process group of its own, so that all of it can be ended. */
static int start_shell(const ShellCommand *command, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, command->log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *words[] = {"sh", "-c", (char *)command->script, NULL};
    int error = posix_spawn(child, "/bin/sh", &files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static void end_group(pid_t child)
{
    double deadline = os_clock() + GRACE_SECONDS;
    bool has_ended = false;
    for (kill(-child, SIGTERM); !has_ended && os_clock() < deadline; usleep(POLL_MICROSECONDS))
        has_ended = waitpid(child, NULL, WNOHANG) != 0;
    kill(-child, SIGKILL);
    if (!has_ended)
        waitpid(child, NULL, 0);
}

static ShellEnd await_shell(pid_t child)
{
    int status = -1;
    while (!os_stop_was_asked() && waitpid(child, &status, WNOHANG) == 0)
        usleep(POLL_MICROSECONDS);
    if (status == -1) {
        end_group(child);
        return SHELL_STOPPED;
    }
    if (status == 0)
        return SHELL_SUCCEEDED;
    if (WIFEXITED(status) && (WEXITSTATUS(status) == EXIT_NO_PROGRAM || WEXITSTATUS(status) == EXIT_NOT_FOUND))
        return SHELL_CANNOT_RUN;
    return SHELL_FAILED;
}

int os_run_shell(const ShellCommand *command, ShellEnd *end)
{
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, no exit status is kept */
    if (setenv(OS_FILE_VARIABLE, command->file, true) != 0)
        return errno;
    pid_t child;
    int error = start_shell(command, &child);
    if (!error)
        *end = await_shell(child);
    return error;
}

/* Processes to talk to */

int os_program_path(PathBuffer *path)
{
#ifdef __APPLE__
    PathBuffer started;
    if (_NSGetExecutablePath(started.text, &(uint32_t){sizeof started.text}) != 0)
        return ENAMETOOLONG;
    return os_real_path(started.text, path);
#else
    return os_read_link("/proc/self/exe", path);
#endif
}

bool os_is_executable(const char *path)
{
    return access(path, X_OK) == 0;
}

int os_coprocess_start(Coprocess *process, const char *program, const char *argument)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return errno;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addclose(&files, ends[0]);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    char *words[] = {(char *)program, (char *)argument, NULL};
    pid_t child = 0;
    int error = posix_spawnp(&child, program, &files, NULL, words, environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    *process = (Coprocess){child, ends[0]};
    if (error)
        os_close(&process->descriptor);
    return error;
}

bool os_coprocess_has_output(const Coprocess *process, int milliseconds)
{
    return poll(&(struct pollfd){process->descriptor, .events = POLLIN}, 1, milliseconds) > 0;
}

void os_coprocess_terminate(const Coprocess *process)
{
    kill((pid_t)process->handle, SIGTERM);
}

void os_coprocess_finish(Coprocess *process)
{
    os_close(&process->descriptor);
    waitpid((pid_t)process->handle, NULL, 0);
}
