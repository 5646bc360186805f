/* regraft fmt */

#include "base/file.h"
#include "cli/cli.h"
#include "syntax/format.h"

/* A link stays one, and a file that may not be written stays as it is. */
static int replace_file(Heap *heap, const char *path, Str contents)
{
    PathBuffer real;
    AtomicFile *file = NULL;
    int error = os_real_path(path, &real);
    if (!error)
        error = os_check_writable(real.text);
    if (!error)
        error = file_create(heap, real.text, &file);
    if (error)
        return error;
    writer_str(&file->writer, contents);
    return file_commit(file);
}

static bool format_file(Cli *cli, Heap *heap, const char *path)
{
    bool is_piped = strcmp(path, "-") == 0;
    const char *name = is_piped ? "<stdin>" : path;
    Str saved, formatted;
    int error = file_read(heap, is_piped ? OS_STDIN_PATH : path, &saved);
    if (error) {
        diag_error(cli->diags, SPAN_OF_FILE(name), "cannot read it: %s", strerror(error));
        return false;
    }
    if (!format_rules(heap, name, saved, cli->diags, &formatted))
        return false;
    bool is_same = str_equal(saved, formatted);
    if (cli_value(cli, "check")) {
        if (!is_same)
            diag_error(cli->diags, SPAN_OF_FILE(name), "it is not formatted");
        return is_same;
    }
    if (is_piped)
        writer_str(&cli->out, formatted);
    else if (!is_same && (error = replace_file(heap, path, formatted)))
        diag_error(cli->diags, SPAN_OF_FILE(name), "cannot write it: %s", file_error(error));
    return !error;
}

static ExitCode fmt(Cli *cli)
{
    Paths files = {0};
    ExitCode code = cli_rule_files(cli, &files);
    vec_each (file, &files) {
        Heap *heap = heap_child(&cli->heap);
        if (!format_file(cli, heap, *file))
            code = EXIT_FAILED;
        heap_close(heap);
        cli_flush(cli);
    }
    return code;
}

static const Flag FLAGS[] = {
    {.name = "check", 0, NULL, "only list the files that would change, and exit with 1 if there are any"},
    {0},
};

const Command FMT_COMMAND = {
    .name = "fmt",
    .operands = "FILE|FOLDER...",
    .summary = "format rule files in the standard style",
    .examples = "  regraft fmt my.rules\n"
                "  regraft fmt --check rules/\n"
                "  regraft fmt - < my.rules\n",
    .flags = FLAGS,
    .run = fmt,
};
