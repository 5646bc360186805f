#include "cli/judge.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/signals.h"

#define FILE_VARIABLE "REGRAFT_FILE"
#define GRACE_SECONDS 0.5

enum { MAX_SAID = 2000, POLL_MICROSECONDS = 2000, SHELL_CANNOT_RUN = 126, SHELL_NOT_FOUND = 127 };

extern char **environ;

/* The script */

/* `open` is a stack of the quotes and parentheses that the shell is inside. */
static char innermost(const Writer *open)
{
    return (char)(open->length ? open->data[open->length - 1] : 0);
}

static void follow_quotes(Writer *open, char previous, char next)
{
    char inside = innermost(open);
    bool is_quoted = inside == '\'' || inside == '"';
    if (inside && next == (inside == '(' ? ')' : inside))
        open->length--;
    else if (is_quoted ? inside == '"' && previous == '$' && next == '(' : strchr("'\"(", next) != NULL)
        writer_char(open, next);
}

/* The shell never reads the file's name, only a variable that holds it. It is one word however `{}` is quoted. */
static const char *script_of(Heap *heap, const char *command)
{
    Writer script = writer_to_memory(heap), open = writer_to_memory(heap);
    for (const char *at = command; *at; at++) {
        char inside = innermost(&open);
        if (at[0] == '{' && at[1] == '}') {
            const char *leave = inside == '\'' ? "'" : inside == '"' ? "\"" : "";
            writer_printf(&script, "%s\"$" FILE_VARIABLE "\"%s", leave, leave);
            at++;
        } else if (at[0] == '\\' && at[1] && inside != '\'') {
            writer_bytes(&script, at++, 2);
        } else {
            writer_char(&script, *at);
            follow_quotes(&open, (char)(at > command ? at[-1] : 0), *at);
        }
    }
    return writer_contents(&script).data;
}

/* The folder */

/* Links are removed, never followed. */
static void empty_folder(int parent, const char *name)
{
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            unlinkat(descriptor, entry->d_name, 0) == 0)
            continue;
        empty_folder(descriptor, entry->d_name);
        unlinkat(descriptor, entry->d_name, AT_REMOVEDIR);
    }
    if (folder)
        closedir(folder);
}

static void remove_folder(void *context)
{
    const Judge *judge = context;
    if (judge->folder) {
        empty_folder(AT_FDCWD, judge->folder);
        rmdir(judge->folder);
    }
}

Judge *judge_new(Cli *cli, const char *command)
{
    Judge *judge = heap_defer(&cli->heap, sizeof(Judge), remove_folder);
    *judge = (Judge){cli, .script = script_of(&cli->heap, command)};
    const char *given = getenv("TMPDIR"), *parent = given && *given ? given : "/tmp";
    signals_catch_stop();
    judge->folder = mkdtemp(arena_printf(&cli->arena, "%s%s/regraft-XXXXXX", *parent == '/' ? "" : "./", parent));
    if (!judge->folder)
        diag_error(cli->diags, SPAN_OF_FILE(parent), "cannot make a folder in it: %s", strerror(errno));
    return judge->folder ? judge : NULL;
}

/* The process */

/* It gets a process group of its own, so that all of it can be ended. Returns an errno. */
static int start(const Judge *judge, const char *log, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *words[] = {"sh", "-c", (char *)judge->script, NULL};
    int error = posix_spawn(child, "/bin/sh", &files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static void end_group(pid_t child)
{
    double deadline = clock_seconds() + GRACE_SECONDS;
    bool has_ended = false;
    for (kill(-child, SIGTERM); !has_ended && clock_seconds() < deadline; usleep(POLL_MICROSECONDS))
        has_ended = waitpid(child, NULL, WNOHANG) != 0;
    kill(-child, SIGKILL);
    if (!has_ended)
        waitpid(child, NULL, 0);
}

/* As `waitpid` gives it; -1 if the program is to stop. */
static int await(pid_t child)
{
    int status = -1;
    while (!signals_stop_was_asked() && waitpid(child, &status, WNOHANG) == 0)
        usleep(POLL_MICROSECONDS);
    if (status == -1)
        end_group(child);
    return status;
}

static Str read_tail(Cli *cli, const char *log)
{
    Heap *heap = heap_child(&cli->heap);
    Str all = {"", 0};
    file_map_regular(heap, log, &all);
    size_t length = MIN(all.length, MAX_SAID);
    Str tail = length ? arena_str(&cli->arena, (Str){all.data + all.length - length, length}) : str_of("");
    heap_close(heap);
    return tail;
}

Judgement judge_ask(Judge *judge, const char *path)
{
    Cli *cli = judge->cli;
    const char *log = folder_join(&cli->arena, judge->folder, ".said");
    pid_t child = 0;
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, no exit status is kept */
    int error = setenv(FILE_VARIABLE, path, true) ? ENOMEM : start(judge, log, &child);
    int status = error ? -1 : await(child);
    judge->said = read_tail(cli, log);
    empty_folder(AT_FDCWD, judge->folder);
    if (error)
        diag_error(cli->diags, (Span){0}, "cannot start the check: %s", strerror(error));
    if (status == -1)
        return JUDGED_NOTHING;
    if (WIFEXITED(status) && (WEXITSTATUS(status) == SHELL_CANNOT_RUN || WEXITSTATUS(status) == SHELL_NOT_FOUND)) {
        diag_error(cli->diags, (Span){0}, "the shell cannot run the check");
        return JUDGED_NOTHING;
    }
    return status == 0 ? JUDGED_GOOD : JUDGED_BAD;
}
