
#include "cli/habits.h"
#include "cli/signals.h"
#include "os/process.h"
#include "os/signals.h"
#include "os/terminal.h"

static const Command *const COMMANDS[] = {
    &RUN_COMMAND,   &TUNE_COMMAND,   &COMPARE_COMMAND, &TEST_COMMAND, &CHECK_COMMAND, &PROVE_COMMAND, &EXPLAIN_COMMAND,
    &DEBUG_COMMAND, &BISECT_COMMAND, &SHOW_COMMAND,    &LIST_COMMAND, &FMT_COMMAND,   &LSP_COMMAND};

static void write_overview(Writer *out)
{
    writer_text(out, "regraft rewrites graphs with rules.\n\nusage: regraft COMMAND [FLAG...] [FILE...]\n\n");
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        writer_printf(out, "  %-9s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    writer_text(out, "\n`regraft COMMAND --help` lists a command's flags, and `regraft --version` names this release.\n"
                     "\n"
                     "exit codes:\n"
                     "  0  done\n"
                     "  1  an input, a rule file, a test or a check failed\n"
                     "  2  wrong usage\n"
                     "  3  the rules reached no fixed point\n");
}

static bool choose_command(Cli *cli, char **words)
{
    const char *name = words[0];
    Suggestion suggestion = {.wrong = str_of(name)};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (strcmp(COMMANDS[i]->name, name) == 0) {
            cli->command = COMMANDS[i];
            return true;
        }
        suggestion_offer(&suggestion, str_of(COMMANDS[i]->name));
    }
    suggestion_offer(&suggestion, str_of("--help"));
    suggestion_offer(&suggestion, str_of("--version"));
    diag_error(cli->diags, (Span){0}, "there is no command `%s`", name);
    if (!habits_help_with_command(cli, words) && !diag_suggest(cli->diags, &suggestion))
        diag_help(cli->diags, "the command comes first; `regraft --help` lists them");
    return false;
}

static ExitCode help(Cli *cli, char **words)
{
    if (!words[0])
        write_overview(&cli->out);
    else if (choose_command(cli, words))
        cli_write_help(cli);
    else
        return EXIT_USAGE;
    return EXIT_DONE;
}

/* With `>>`, what is printed would be added to the file. With `>`, the shell has emptied it already. */
static bool prints_into(Cli *cli, Paths paths)
{
    FileInfo output = os_descriptor_info(OS_STDOUT);
    vec_each (path, &paths) {
        FileInfo input = strcmp(*path, "-") == 0 ? os_descriptor_info(OS_STDIN) : os_file_info(*path);
        if (output.kind != FILE_REGULAR || !os_is_same_file(output, input))
            continue;
        diag_error(cli->diags, SPAN_OF_FILE(*path), "standard output is redirected to this file, which is an input");
        diag_help(cli->diags, "redirect it to another file");
        return true;
    }
    return false;
}

static ExitCode dispatch(Cli *cli, char **words)
{
    if (!words[0]) {
        write_overview(&cli->err);
        return EXIT_USAGE;
    }
    Str first = str_of(words[0]);
    if (str_is(first, "--help") || str_is(first, "-h") || str_is(first, "help"))
        return help(cli, words + 1);
    if (str_is(first, "--version")) {
        writer_printf(&cli->out, "regraft %s\n", rg_version());
        return EXIT_DONE;
    }
    if (!choose_command(cli, words) || !cli_parse(cli, words + 1))
        return EXIT_USAGE;
    if (prints_into(cli, cli->operands) || prints_into(cli, cli_values(cli, "rules")) ||
        prints_into(cli, cli_values(cli, "plugin")))
        return EXIT_USAGE;
    if (cli_value(cli, "help"))
        return help(cli, words);
    return cli_load_plugins(cli) ? cli->command->run(cli) : EXIT_FAILED;
}

static ExitCode out_of_memory(void)
{
    static const char MESSAGE[] = "error: out of memory\n";
    os_write(OS_STDERR, MESSAGE, sizeof MESSAGE - 1);
    return EXIT_FAILED;
}

static ExitCode run_guarded(Cli *cli, char **words)
{
    jmp_buf trap;
    if (setjmp(trap))
        return out_of_memory();
    cli->diags = &cli->log->diags;
    cli->heap.trap = cli->diags->heap.trap = &trap;
    ExitCode code = dispatch(cli, words);
    if (writer_flush(&cli->out)) {
        diag_error(cli->diags, (Span){0}, "cannot write to standard output: %s", strerror(cli->out.error));
        code = EXIT_FAILED;
    }
    cli_flush(cli);
    cli->heap.trap = cli->diags->heap.trap = NULL;
    return code;
}

int main(int count, char **words)
{
    words = os_start_program(words);
    Cli cli = {
        .arena.heap = &cli.heap,
        .out = writer_to_descriptor(&cli.heap, OS_STDOUT),
        .err = writer_to_descriptor(&cli.heap, OS_STDERR),
        .log = rg_log_new(),
        .colour = os_terminal_has_colour(OS_STDERR),
    };
    signals_start();
    ExitCode code = cli.log && words ? run_guarded(&cli, words + (count > 0)) : out_of_memory();
    heap_close(&cli.heap);
    rg_log_free(cli.log);
    os_obey_stop();
    return (int)code;
}
