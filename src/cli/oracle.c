#include "cli/oracle.h"

#include "base/file.h"
#include "cli/scratch.h"
#include "os/folder.h"
#include "os/process.h"

enum { MAX_SAID = 2000 };

/* The script */

/* `open` is a stack of the quotes and parentheses that the shell is inside. */
static char innermost(const Writer *open)
{
    return (char)(open->length ? open->data[open->length - 1] : 0);
}

static bool is_quote(char c)
{
    return c && strchr(OS_SHELL.quotes, c);
}

static void follow_quotes(Writer *open, char previous, char next)
{
    char inside = innermost(open);
    bool closes = is_quote(inside) ? next == inside : inside == '(' && next == ')';
    bool starts_substitution = OS_SHELL.has_substitution && inside == '"' && previous == '$' && next == '(';
    if (closes)
        open->length--;
    else if (starts_substitution || (!is_quote(inside) && (is_quote(next) || next == '(')))
        writer_char(open, next);
}

static const char *spell_file(char inside)
{
    switch (inside) {
    case '"': return OS_SHELL.file_in_double_quotes;
    case '\'': return OS_SHELL.file_in_single_quotes;
    default: return OS_SHELL.file;
    }
}

/* The shell never reads the file's name, only a variable that holds it. It is one word however `{}` is quoted. */
static const char *script_of(Heap *heap, const char *command)
{
    Writer script = writer_to_memory(heap), open = writer_to_memory(heap);
    for (const char *at = command; *at; at++) {
        char inside = innermost(&open);
        if (at[0] == '{' && at[1] == '}') {
            writer_text(&script, spell_file(inside));
            at++;
        } else if (at[0] == OS_SHELL.escape && at[1] && inside != OS_SHELL.plain_quote) {
            writer_bytes(&script, at++, 2);
        } else {
            writer_char(&script, *at);
            follow_quotes(&open, (char)(at > command ? at[-1] : 0), *at);
        }
    }
    return writer_contents(&script).data;
}

Oracle *oracle_new(Cli *cli, const char *command, const char *role)
{
    Oracle *oracle = heap_new(&cli->heap, Oracle, 1);
    *oracle = (Oracle){cli, role, script_of(&cli->heap, command), .folder = scratch_folder(cli)};
    return oracle->folder ? oracle : NULL;
}

/* The process */

static Str read_tail(Cli *cli, const char *log)
{
    Heap *heap = heap_child(&cli->heap);
    Str all = {"", 0};
    file_map_regular(heap, log, &all);
    size_t length = MIN(all.length, MAX_SAID);
    Str tail = arena_str(&cli->arena, (Str){all.data + all.length - length, length});
    heap_close(heap);
    return tail;
}

OracleAnswer oracle_ask(Oracle *oracle, const char *path)
{
    Cli *cli = oracle->cli;
    const char *log = folder_join(&cli->arena, oracle->folder, ".said");
    ShellEnd end = SHELL_STOPPED;
    int error = os_run_shell(&(ShellCommand){oracle->script, path, log}, &end);
    oracle->said = read_tail(cli, log);
    os_empty_folder(oracle->folder);
    if (error)
        diag_error(cli->diags, (Span){0}, "cannot start %s: %s", oracle->role, strerror(error));
    if (end == SHELL_CANNOT_RUN)
        diag_error(cli->diags, (Span){0}, "the shell cannot run %s", oracle->role);
    switch (end) {
    case SHELL_SUCCEEDED: return ORACLE_GOOD;
    case SHELL_FAILED: return ORACLE_BAD;
    default: return ORACLE_FAILED;
    }
}
