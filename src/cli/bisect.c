/* regraft bisect */
#include <inttypes.h>

#include "base/printable.h"
#include "cli/inputs.h"
#include "cli/oracle.h"
#include "os/signals.h"
#include "os/terminal.h"

typedef struct Session {
    Cli *cli;
    Replay replay;
    rg_graph stage; /* holds one replay at a time */
    Diags unheard;  /* what each replay would say again */
    Oracle *oracle;
    SavePlan output; /* without a path if the first bad graph is not kept, and with `-` if it is printed */
    uint64_t steps;
    Str complaint; /* of the oracle, at the earliest bad step so far */
} Session;

static Heap *clear_stage(Session *session)
{
    heap_close(&session->stage.handle.heap);
    diag_clear(&session->unheard);
    return &session->stage.handle.heap;
}

static void close_session(void *session)
{
    clear_stage(session);
}

static bool is_printed(const SavePlan *plan)
{
    return strcmp(plan->path, "-") == 0;
}

static bool save_after(Session *session, uint64_t steps, const SavePlan *plan)
{
    Cli *cli = session->cli;
    session->stage.graph = replay_steps(&session->replay, clear_stage(session), steps, &session->unheard).graph;
    if (!session->stage.graph) {
        diag_error(cli->diags, (Span){0}, "the input cannot be read again");
        return false;
    }
    if (!is_printed(plan))
        return engine_save(&session->stage, plan, cli->diags);
    cli_flush(cli);
    return engine_write(&session->stage, OS_STDOUT, format_printed(session->stage.format), cli_stream_flags(cli),
                        cli->diags);
}

static OracleAnswer ask_after(void *context, uint64_t steps)
{
    Session *session = context;
    Cli *cli = session->cli;
    const Format *format = session->stage.format;
    if (cli_value(cli, "to"))
        format = format_by_name(cli_value(cli, "to"));
    const char *path =
        arena_printf(&cli->arena, "%s/step-%" PRIu64 "%s", session->oracle->folder, steps, format->extension);
    SavePlan plan = {path, format->id, .data_rights = DATA_MAY_WRITE_USUAL,
                     .is_temporary = true}; /* the folder is empty */
    if (os_stop_was_asked() || !save_after(session, steps, &plan))
        return ORACLE_FAILED;
    OracleAnswer answer = oracle_ask(session->oracle, path);
    if (answer != ORACLE_GOOD)
        session->complaint = session->oracle->said;
    if (answer != ORACLE_FAILED && !cli_value(cli, "quiet")) {
        writer_printf(&cli->err, "after %" PRIu64 " of %" PRIu64 " step%s: %s\n", steps, session->steps,
                      plural_s(session->steps), answer == ORACLE_GOOD ? "good" : "bad");
        writer_flush(&cli->err);
    }
    return answer;
}

static void write_complaint(Writer *out, Str text)
{
    for (const char *label = "check"; text.length; label = "") {
        const char *end = memchr(text.data, '\n', text.length);
        size_t length = end ? (size_t)(end - text.data) : text.length, taken = length + (end != NULL);
        length -= length && end && end[-1] == '\r';
        writer_printf(out, "  %-8s", label);
        printable_write(out, (Str){text.data, length});
        writer_char(out, '\n');
        text = (Str){text.data + taken, text.length - taken};
    }
}

/* A run that fails or never ends is searched as far as it gets. */
static bool count_steps(Session *session)
{
    Cli *cli = session->cli;
    RunEnd end = bisect_count_steps(&session->replay, clear_stage(session), &session->steps, cli->diags);
    cli_flush(cli);
    if (end != RUN_DONE && session->steps)
        writer_text(&cli->err, "note: only the steps before that are searched\n");
    return end == RUN_DONE || session->steps;
}

static ExitCode search(Session *session)
{
    Cli *cli = session->cli;
    uint64_t step = 0;
    BisectEnd end = bisect_search(session->steps, ask_after, session, &step);
    if (end == BISECT_FOUND) {
        writer_printf(&cli->out, "step %" PRIu64 " of %" PRIu64 " is the first bad one: ", step, session->steps);
        bisect_write_step(&cli->out, &session->replay, clear_stage(session), step, &session->unheard);
        write_complaint(&cli->out, session->complaint);
        return !session->output.path || save_after(session, step, &session->output) ? EXIT_DONE : EXIT_FAILED;
    }
    if (end == BISECT_ALL_GOOD)
        diag_error(cli->diags, (Span){0}, "the check passes on the result, so there is no bad rewrite to find");
    if (end == BISECT_BAD_INPUT) {
        diag_error(cli->diags, (Span){0}, "the check fails before any rewrite");
        diag_help(cli->diags, "it must exit with 0 for a good graph, such as the input");
    }
    cli_flush(cli);
    if (!os_stop_was_asked())
        write_complaint(&cli->err, session->complaint);
    return EXIT_FAILED;
}

static ExitCode check_usage(Cli *cli)
{
    const char *command = cli_value(cli, "check"), *to = cli_value(cli, "to");
    if (!command || !strstr(command, "{}"))
        return cli_usage(cli, "`bisect` needs `--check 'COMMAND {}'`, where {} stands for the file to check");
    if (to && !format_by_name(to)->read)
        return cli_usage(cli, "`--to` takes a format that can be read, such as `graph` or `onnx`, not `%s`", to);
    return EXIT_DONE;
}

static ExitCode bisect_graph(Cli *cli, rg_graph *input, const rg_settings *settings)
{
    Session *session = heap_defer(&cli->heap, sizeof(Session), close_session);
    *session = (Session){cli, engine_replay(input, settings),
                         .stage = {.rules = input->rules, .source.path = input->source.path, .format = input->format}};
    session->output.path = cli_value(cli, "output");
    if (session->output.path && !is_printed(&session->output) &&
        !engine_plan_save(input, &cli->heap, REPLACE_NO_INPUT, &session->output, cli->diags))
        return EXIT_USAGE;
    session->stage.handle.heap.trap = session->unheard.heap.trap = cli->heap.trap;
    if (count_steps(session))
        session->oracle = oracle_new(cli, cli_value(cli, "check"), "the check");
    ExitCode code = session->oracle ? search(session) : EXIT_FAILED;
    clear_stage(session);
    return code;
}

static ExitCode bisect(Cli *cli)
{
    if (check_usage(cli) != EXIT_DONE)
        return EXIT_USAGE;
    Inputs inputs;
    ExitCode code = inputs_load(cli, &inputs);
    if (code != EXIT_DONE)
        return code;
    return bisect_graph(cli, inputs.graph, inputs.settings);
}

static const Flag FLAGS[] = {
    {.name = "check", 0, "COMMAND", "a shell command that exits with 0 if the graph in the file {} is good"},
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {FLAG_EXPRESSION},
    {.name = "to", 0, "FORMAT", "the format that the check gets, such as graph or onnx; by default, the input's"},
    {.name = "output", 'o', "FILE", "write the first bad graph to this file, or print it for -"},
    FLAGS_OF_SETTINGS,
    {.name = "quiet", 'q', NULL, "print only the result"},
    {0},
};

const Command BISECT_COMMAND = {
    .name = "bisect",
    .operands = "FILE",
    .summary = "find the first rewrite after which your own check fails",
    .examples = "  regraft bisect model.onnx --check 'python same.py model.onnx {}'\n"
                "  regraft bisect -r onnx -r my.rules model.onnx --check './accuracy.sh {}' -o bad.onnx\n",
    .flags = FLAGS,
    .run = bisect,
};
