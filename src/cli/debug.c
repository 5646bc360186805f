/* regraft debug */
#include "base/file.h"
#include "cli/inputs.h"
#include "cli/prompt.h"

typedef struct Terminal {
    Cli *cli;
    Prompt *prompt;
    const rg_graph *input;
} Terminal;

static void flush(void *context)
{
    cli_flush(((Terminal *)context)->cli);
}

static bool read_line(void *context, Str *line)
{
    return prompt_read(((Terminal *)context)->prompt, line);
}

/* The input as it was read, for other rules or with another graph. It owns nothing. */
static rg_graph view_of(const rg_graph *input, const rg_rules *rules, Graph *graph)
{
    return (rg_graph){.rules = rules,
                      .graph = graph,
                      .source = input->source,
                      .absolute_path = input->absolute_path,
                      .format = input->format};
}

static bool reload(void *context, Replay *replay)
{
    const Terminal *terminal = context;
    Inputs inputs;
    if (inputs_load_rules(terminal->cli, &inputs) != EXIT_DONE)
        return false;
    rg_graph *view = arena_new(&terminal->cli->arena, rg_graph, 1);
    *view = view_of(terminal->input, inputs.rules, NULL);
    *replay = engine_replay(view, inputs.settings);
    return true;
}

static bool save(void *context, Graph *graph, const char *path)
{
    const Terminal *terminal = context;
    Cli *cli = terminal->cli;
    if (file_would_replace(path, terminal->input->source.path)) {
        diag_error(cli->diags, SPAN_OF_FILE(path), "this is the input file, which the debugger needs to step back");
        diag_help(cli->diags, "save under another name");
        return false;
    }
    rg_graph view = view_of(terminal->input, terminal->input->rules, graph);
    writer_flush(&cli->out);
    bool ok = cli_write_graph(cli, &view, path, RG_FORMAT_AUTO, 0) == RG_OK;
    heap_close(&view.handle.heap); /* saving allocates there */
    return ok;
}

static ExitCode debug(Cli *cli)
{
    if (cli->operands.count == 1 && strcmp(cli->operands.items[0], "-") == 0)
        return cli_usage(cli, "standard input is for the commands, so the graph must come from a file or -e");
    Inputs inputs;
    ExitCode code = inputs_load(cli, &inputs);
    if (code != EXIT_DONE)
        return code;
    Terminal terminal = {cli, prompt_open(cli), inputs.graph};
    Console console = {&terminal,
                       flush,
                       read_line,
                       reload,
                       save,
                       &cli->out,
                       cli->diags,
                       prompt_interrupted(terminal.prompt),
                       prompt_is_interactive(terminal.prompt)};
    Debugger *debugger = debugger_new(heap_child(&cli->heap), engine_replay(inputs.graph, inputs.settings), &console);
    prompt_complete_with(terminal.prompt, debugger);
    if (console.is_interactive)
        writer_text(&cli->err, "`help` lists the commands.\n");
    writer_flush(&cli->err);
    SessionEnd end = debugger_run(debugger);
    if (console.is_interactive)
        return EXIT_DONE;
    if (end.run == RUN_UNSETTLED)
        return EXIT_UNSETTLED;
    if (end.run == RUN_MISUSED)
        return EXIT_USAGE;
    if (end.has_mistakes || end.run == RUN_FAILED)
        return EXIT_FAILED;
    return EXIT_DONE;
}

static const Flag FLAGS[] = {
    {FLAG_RULES}, {FLAG_INCLUDE}, {FLAG_PLUGIN}, {FLAG_EXPRESSION}, FLAGS_OF_SETTINGS, {0},
};

const Command DEBUG_COMMAND = {
    .name = "debug",
    .operands = "FILE",
    .summary = "step forward and backward through a run",
    .examples = "  regraft debug -r my.rules model.onnx                  then `help`\n"
                "  printf 'goto 120\\nsave half.onnx\\n' | regraft debug model.onnx\n",
    .flags = FLAGS,
    .run = debug,
};
