/* Errors and warnings on standard error. */

#include "cli/cli.h"

#define RED "\033[1;31m"
#define YELLOW "\033[1;33m"
#define CYAN "\033[1;36m"
#define PLAIN "\033[0m"

/* Paints the first `part` in the line that starts it or follows a space, and says whether there was one. */
static bool paint(Writer *out, Str line, Str part, const char *colour)
{
    for (size_t at = 0; at < line.length; at++) {
        Str rest = {line.data + at, line.length - at};
        if ((at == 0 || line.data[at - 1] == ' ') && str_starts_with(rest, part)) {
            writer_printf(out, "%.*s%s%.*s" PLAIN, (int)at, line.data, colour, STR_ARG(part));
            writer_bytes(out, rest.data + part.length, rest.length - part.length);
            return true;
        }
    }
    return false;
}

static bool paint_line(Writer *out, Str line, bool is_first, rg_severity severity)
{
    static const char *const COLOURS[] = {[RG_WARNING] = YELLOW, [RG_ERROR] = RED};
    static const char *const LABELS[] = {[RG_WARNING] = "warning:", [RG_ERROR] = "error:"};
    const char *colour = COLOURS[severity];
    size_t margin = strspn(line.data, " 0123456789"), indent = strspn(line.data, " |");
    if (is_first)
        return paint(out, line, str_of(LABELS[severity]), colour);
    if (line.data[margin] != '|')
        return paint(out, line, str_of("help:"), CYAN) || paint(out, line, str_of("note:"), CYAN);
    return line.data[indent] == '^' && paint(out, line, (Str){line.data + indent, line.length - indent}, colour);
}

static void write_in_colour(Writer *out, const char *message, rg_severity severity)
{
    for (const char *rest = message; *rest;) {
        Str line = {rest, strcspn(rest, "\n")};
        if (!paint_line(out, line, rest == message, severity))
            writer_str(out, line);
        writer_char(out, '\n');
        rest += line.length + (rest[line.length] == '\n');
    }
}

void cli_write_log(Cli *cli, const rg_log *log)
{
    rg_severity severity;
    const char *message;
    for (size_t i = 0; (message = rg_log_message(log, i, &severity)); i++) {
        if (cli->colour)
            write_in_colour(&cli->err, message, severity);
        else
            writer_text(&cli->err, message);
    }
}

void cli_flush(Cli *cli)
{
    writer_flush(&cli->out);
    cli_write_log(cli, cli->log);
    rg_log_clear(cli->log);
    writer_flush(&cli->err);
}

ExitCode cli_usage(Cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(&cli->arena, format, arguments);
    va_end(arguments);
    diag_error(cli->diags, (Span){0}, "%s", message);
    diag_help(cli->diags, "see `regraft %s --help`", cli->command->name);
    return EXIT_USAGE;
}

ExitCode cli_exit_code(rg_status status)
{
    switch (status) {
    case RG_OK: return EXIT_DONE;
    case RG_MISUSE: return EXIT_USAGE;
    case RG_UNSETTLED: return EXIT_UNSETTLED;
    default: return EXIT_FAILED;
    }
}
