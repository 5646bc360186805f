/* regraft compare */
#include "base/printable.h"
#include "cli/harness_setup.h"
#include "cli/side_by_side.h"

/* Of outputs that agree, only so many are listed. */
enum { MAX_AGREEING = 8 };

/* How one output of both models came out, on the feed where it did worst. */
typedef struct OutputPair {
    Str name;
    Mismatch mismatch;
    size_t feed;
} OutputPair;

typedef struct Comparison {
    Cli *cli;
    Harness harness;
    Model models[2];
    Vec(OutputPair) pairs;
    bool is_random; /* a model differs from itself */
} Comparison;

static void note_pair(Comparison *comparison, OutputPair pair)
{
    vec_each (known, &comparison->pairs) {
        if (!str_equal(known->name, pair.name))
            continue;
        if (!mismatch_matters(&known->mismatch) &&
            (mismatch_matters(&pair.mismatch) || pair.mismatch.largest > known->mismatch.largest))
            *known = pair;
        return;
    }
    vec_push(&comparison->cli->heap, &comparison->pairs, pair);
}

static bool compare_on(Comparison *comparison, size_t feed, Heap *heap)
{
    Cli *cli = comparison->cli;
    Harness *harness = &comparison->harness;
    Values results[2];
    for (size_t side = 0; side < 2; side++)
        if (!harness_run(harness, comparison->models[side], feed, heap, &results[side], cli->diags))
            return false;
    harness_warn_of_nans(cli, comparison->models[0], &results[0]);
    bool differs = false, is_stable = true;
    vec_each (output, &results[0]) {
        const Datum *other = values_find(&results[1], output->name);
        if (!other)
            continue;
        Mismatch mismatch = mismatch_find(&cli->arena, &output->datum, other, harness->tolerance);
        note_pair(comparison, (OutputPair){arena_str(&cli->arena, output->name), mismatch, feed});
        differs |= mismatch_matters(&mismatch);
    }
    if (differs && !harness_run_again(harness, comparison->models[0], feed, &results[0], &is_stable, cli->diags))
        return false;
    comparison->is_random |= !is_stable;
    return true;
}

static bool compare_outputs(Comparison *comparison)
{
    bool is_done = true;
    for (size_t feed = 0; is_done && feed < comparison->harness.feeds.count; feed++) {
        Heap *heap = heap_child(&comparison->cli->heap);
        is_done = compare_on(comparison, feed, heap);
        heap_close(heap);
    }
    for (size_t side = 0; side < 2; side++)
        harness_unload(&comparison->harness, comparison->models[side]);
    return is_done;
}

static void add_pair(TextTable *text_table, Str name, const Mismatch *mismatch)
{
    table_row(text_table, "%.*s", STR_ARG(name));
    if (mismatch->types) {
        table_cell(text_table, "-");
        table_cell(text_table, "-");
    } else {
        table_cell(text_table, "%.3g", mismatch->largest);
        table_cell(text_table, "%.3g", mismatch->magnitude);
    }
    table_cell(text_table, mismatch_matters(mismatch) ? "differs" : "agrees");
}

static void write_pairs(const Comparison *comparison)
{
    Cli *cli = comparison->cli;
    TextTable text_table = {.arena.heap = &cli->heap};
    table_row(&text_table, "output");
    table_cell(&text_table, "largest difference");
    table_cell(&text_table, "largest value");
    Mismatch rest = {0};
    size_t agreeing = 0;
    vec_each (pair, &comparison->pairs) {
        if (mismatch_matters(&pair->mismatch) || ++agreeing <= MAX_AGREEING || cli_value(cli, "full")) {
            add_pair(&text_table, pair->name, &pair->mismatch);
        } else {
            rest.largest = MAX(rest.largest, pair->mismatch.largest);
            rest.magnitude = MAX(rest.magnitude, pair->mismatch.magnitude);
        }
    }
    if (agreeing > MAX_AGREEING && !cli_value(cli, "full"))
        add_pair(&text_table, str_of(arena_printf(&cli->arena, "(%zu more)", agreeing - MAX_AGREEING)), &rest);
    writer_char(&cli->out, '\n');
    table_finish(&text_table, &cli->out);
}

static void write_divergence(Comparison *comparison, const OutputPair *pair)
{
    Cli *cli = comparison->cli;
    const char *file = comparison->harness.feeds.items[pair->feed].path;
    printable_line(&cli->out, "the output `%s` differs%s%s: %s", pair->name.data, file ? " on " : "", file ? file : "",
                   mismatch_text(&cli->arena, &pair->mismatch));
    if (comparison->is_random) {
        printable_line(&cli->out,
                       "but so do two runs of %s: give inputs that turn its randomness off, with --inputs-from",
                       comparison->models[0].label);
        return;
    }
    writer_flush(&cli->out);
    Divergence first;
    if (!harness_find_divergence(&comparison->harness, comparison->models, pair->feed, &first, cli->diags) ||
        !first.value.length)
        return;
    printable_line(&cli->out, "the first value that differs is `%s` (%s in A, %s in B): %s", first.value.data,
                   first.operators[0], first.operators[1], first.how);
}

static ExitCode conclude(Comparison *comparison, const char *interface_difference)
{
    Cli *cli = comparison->cli;
    writer_char(&cli->out, '\n');
    if (interface_difference)
        printable_line(&cli->out, "the interfaces differ: %s", interface_difference);
    vec_each (pair, &comparison->pairs) {
        if (mismatch_matters(&pair->mismatch)) {
            write_divergence(comparison, pair);
            return EXIT_FAILED;
        }
    }
    if (interface_difference)
        return EXIT_FAILED;
    writer_printf(&cli->out, "the models agree, within %s\n",
                  mismatch_tolerance_text(&cli->arena, comparison->harness.tolerance));
    return EXIT_DONE;
}

/* Costs are counted at the sizes of the first feed, if there is one. */
static bool write_costs(Comparison *comparison, rg_graph *const declared[2])
{
    Cli *cli = comparison->cli;
    Graph *graphs[2];
    for (size_t side = 0; side < 2; side++) {
        rg_graph *graph = declared[side];
        if (comparison->harness.feeds.count)
            graph = harness_open(&comparison->harness, comparison->models[side], 0, &cli->heap, cli->diags);
        else if (graph->graph->dialect)
            graph->graph->dialect->infer_all(graph->graph, (ShapePolicy){0}, NULL);
        if (!graph)
            return false;
        graphs[side] = graph->graph;
    }
    side_by_side_write_costs(cli, graphs);
    return true;
}

static ExitCode compare_models(Comparison *comparison, rg_graph *const graphs[2])
{
    Cli *cli = comparison->cli;
    Harness *harness = &comparison->harness;
    Graph *both[2] = {graphs[0]->graph, graphs[1]->graph};
    InterfaceMatch match = side_by_side_match(cli, both);
    if (match.takes_same_feed) {
        ExitCode code = harness_make_feeds(cli, harness, graphs, 2);
        if (code != EXIT_DONE)
            return code;
    }
    cli_flush(cli);
    printable_line(&cli->out, "A: %s", comparison->models[0].label);
    printable_line(&cli->out, "B: %s", comparison->models[1].label);
    if (!write_costs(comparison, graphs))
        return EXIT_FAILED;
    side_by_side_write_interfaces(cli, both);
    if (!match.takes_same_feed)
        return conclude(comparison, match.difference);
    writer_char(&cli->out, '\n');
    harness_write_feeds(cli, harness, &cli->out);
    if (harness_uses_runtime(harness))
        printable_line(&cli->out, "computed by ONNX Runtime %s", harness->runtime->version);
    else
        writer_text(&cli->out, "computed by regraft's interpreter\n");
    writer_flush(&cli->out);
    if (!compare_outputs(comparison)) {
        harness_help_with_feeds(cli, harness);
        return EXIT_FAILED;
    }
    write_pairs(comparison);
    return conclude(comparison, match.difference);
}

static ExitCode compare(Cli *cli)
{
    if (cli->operands.count != 2)
        return cli_usage(cli, "`compare` needs two files");
    const rg_rules *rules = cli_rules(cli, &(Paths){0});
    if (!rules)
        return EXIT_FAILED;
    Comparison comparison = {.cli = cli};
    rg_graph *graphs[2];
    for (size_t side = 0; side < 2; side++) {
        graphs[side] = harness_read_model(cli, rules, cli->operands.items[side], &comparison.models[side]);
        if (!graphs[side])
            return EXIT_FAILED;
    }
    ExitCode code = harness_start(cli, graphs[0], &comparison.harness);
    return code == EXIT_DONE ? compare_models(&comparison, graphs) : code;
}

static const Flag FLAGS[] = {
    FLAGS_OF_HARNESS,
    {.name = "full", 0, NULL, "list every input and output, also where many are alike"},
    {FLAG_PLUGIN},
    {0},
};

const Command COMPARE_COMMAND = {
    .name = "compare",
    .operands = "A B",
    .summary = "show two models side by side, and check that their outputs agree",
    .examples = "  regraft compare model.onnx small.onnx\n"
                "  regraft compare model.onnx small.onnx --dim batch=4 --dim sequence=128\n"
                "  regraft compare model.onnx half.onnx --inputs-from real.npz --atol 0.05\n",
    .flags = FLAGS,
    .run = compare,
};
