#include "cli/harness_setup.h"

#include <math.h>
#include <stdlib.h>

#include "base/printable.h"
#include "cli/scratch.h"
#include "measure/feed.h"
#include "measure/generate.h"
#include "os/signals.h"

enum { MAX_THREADS = 1024, MAX_MODELS = 2 };

static ExitCode read_threads(Cli *cli, size_t *threads)
{
    const char *text = cli_value(cli, "threads");
    if (!text)
        return EXIT_DONE;
    char *end;
    *threads = strtoul(text, &end, 10);
    if (*text < '1' || *text > '9' || *end || *threads > MAX_THREADS)
        return cli_usage(cli, "`--threads` takes a number from 1 to %d, not `%s`", MAX_THREADS, text);
    return EXIT_DONE;
}

ExitCode harness_start(Cli *cli, const rg_graph *model, Harness *harness)
{
    *harness = (Harness){&cli->arena, model->rules, .tolerance = USUAL_TOLERANCE};
    size_t threads = 0;
    if (cli_read_number(cli, "atol", &harness->tolerance.absolute) != EXIT_DONE ||
        cli_read_number(cli, "rtol", &harness->tolerance.relative) != EXIT_DONE ||
        read_threads(cli, &threads) != EXIT_DONE)
        return EXIT_USAGE;
    if (cli_value(cli, "inputs-from") && (cli_value(cli, "dim") || cli_value(cli, "input-shape")))
        return cli_usage(cli, "`--inputs-from` gives the sizes too, so it excludes --dim and --input-shape");
    harness->folder = scratch_folder(cli);
    if (!harness->folder)
        return EXIT_FAILED;
    harness->runtime = runtime_start(&cli->heap, harness->folder, threads);
    const Dialect *dialect = model->graph->dialect;
    harness->is_foreign = dialect && !dialect->runtime;
    return os_stop_was_asked() ? EXIT_FAILED : EXIT_DONE;
}

rg_graph *harness_read_model(Cli *cli, const rg_rules *rules, const char *path, Model *model)
{
    if (strcmp(path, "-") == 0 || os_file_info(path).kind == FILE_SPECIAL) {
        diag_error(cli->diags, SPAN_OF_FILE(path), "`%s` reads a model several times, so it needs a plain file",
                   cli->command->name);
        return NULL;
    }
    rg_graph *graph = cli_read_graph(cli, rules, path);
    if (graph)
        *model = (Model){path, path, graph->format->id == RG_FORMAT_ONNX};
    return graph;
}

static ExitCode read_feeds(Cli *cli, Harness *harness, Graph *const *graphs, size_t count)
{
    Paths files = cli_values(cli, "inputs-from");
    vec_each (path, &files) {
        Feed feed = {.path = *path};
        if (!runtime_read(harness->runtime, *path, &cli->arena, &feed.values, cli->diags) ||
            !feed_check(&feed.values, *path, graphs, count, cli->diags) || !harness_add_feed(harness, feed, cli->diags))
            return EXIT_FAILED;
    }
    return EXIT_DONE;
}

/* Gives a copy of the first graph the sizes that the flags name, as a run would. */
static ExitCode size_inputs(Cli *cli, const rg_graph *graph, rg_graph **sized)
{
    rg_settings *settings = cli_new_settings(cli, graph->rules);
    if (!settings)
        return EXIT_FAILED;
    vec_each (argument, &cli->arguments) {
        const char *flag = argument->flag->name;
        bool is_size = strcmp(flag, "dim") == 0 || strcmp(flag, "input-shape") == 0;
        if (is_size && rg_settings_set(settings, flag, argument->value, cli->log) != RG_OK)
            return EXIT_USAGE;
    }
    *sized = cli_read_graph(cli, graph->rules, graph->source.path);
    if (!*sized)
        return EXIT_FAILED;
    if (run_prepare(settings->settings, (*sized)->graph, cli->diags) != RUN_DONE)
        return EXIT_USAGE;
    return EXIT_DONE;
}

ExitCode harness_make_feeds(Cli *cli, Harness *harness, rg_graph *const *models, size_t count)
{
    assert(count >= 1 && count <= MAX_MODELS);
    Graph *graphs[MAX_MODELS];
    for (size_t i = 0; i < count; i++) {
        graphs[i] = models[i]->graph;
        if (graphs[i]->dialect)
            continue;
        diag_error(cli->diags, SPAN_OF_FILE(graphs[i]->path), "this text names no dialect, so it cannot be computed");
        diag_help(cli->diags, "if its operators are ONNX's, start it with `use onnx`");
        return EXIT_FAILED;
    }
    if (cli_value(cli, "inputs-from"))
        return read_feeds(cli, harness, graphs, count);
    rg_graph *sized;
    ExitCode code = size_inputs(cli, models[0], &sized);
    if (code != EXIT_DONE)
        return code;
    graphs[0] = sized->graph;
    Feed feed = {0};
    if (!generate_feed(graphs, count, &cli->arena, &feed.values, cli->diags))
        return EXIT_FAILED;
    graphs[0] = models[0]->graph;
    if (!feed_check(&feed.values, "generated inputs", graphs, count, cli->diags))
        return EXIT_USAGE;
    return harness_add_feed(harness, feed, cli->diags) ? EXIT_DONE : EXIT_FAILED;
}

void harness_write_feeds(Cli *cli, const Harness *harness, Writer *out)
{
    vec_each (feed, &harness->feeds) {
        const char *inputs = feed_text(&cli->arena, &feed->values);
        if (feed->path)
            printable_line(out, "inputs from %s: %s", feed->path, inputs);
        else
            printable_line(out, "generated inputs: %s", inputs);
    }
}

void harness_help_with_feeds(Cli *cli, const Harness *harness)
{
    if (cli->diags->errors && !harness->feeds.items[0].path)
        diag_help(cli->diags, "if the generated inputs do not suit it, choose sizes with `--dim` or `--input-shape`, "
                              "or give real ones with `--inputs-from FILE.npz`");
}

static bool is_never_finite(const Tensor *tensor)
{
    if (!tensor || !dtype_is_float(tensor->dtype) || !tensor->count)
        return false;
    for (size_t i = 0; i < tensor->count; i++)
        if (isfinite(tensor_float(tensor, i)))
            return false;
    return true;
}

void harness_warn_of_nans(Cli *cli, Model model, const Values *outputs)
{
    vec_each (output, outputs) {
        if (!is_never_finite(output->datum.tensor))
            continue;
        diag_warning(cli->diags, SPAN_OF_FILE(model.label),
                     "the output `%.*s` is all NaN or infinite on these inputs, so comparing it shows little",
                     STR_ARG(output->name));
        diag_help(cli->diags, "give inputs that suit the model with `--inputs-from FILE.npz`");
        return;
    }
}
