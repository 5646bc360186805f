/* regraft show */
#include "cli/cli.h"
#include "inspect/census.h"

static void write_stats(Cli *cli, const Graph *graph)
{
    Census census = census_take(graph);
    Grid grid = {.arena.heap = &cli->heap};
    census_add_rows(graph, &census, &grid);
    grid_finish(&grid, &cli->out);
}

static ExitCode show_graph(Cli *cli, rg_graph *graph, rg_format format)
{
    if (cli_value(cli, "stats")) {
        write_stats(cli, graph->graph);
        return EXIT_DONE;
    }
    bool types = cli_value(cli, "types");
    if (types && graph->graph->dialect)
        graph->graph->dialect->infer_all(graph->graph, SHAPES_TRUST, cli->diags);
    if (cli->diags->errors)
        return EXIT_FAILED;
    return cli_exit_code(cli_write_graph(cli, graph, cli_value(cli, "output"), format, types ? RG_ALL_TYPES : 0));
}

static ExitCode show(Cli *cli)
{
    if (cli->operands.count + (cli_value(cli, "expression") != NULL) != 1)
        return cli_usage(cli, "`show` needs one file, or -e");
    if (cli_value(cli, "stats") && (cli_value(cli, "to") || cli_value(cli, "output") || cli_value(cli, "types")))
        return cli_usage(cli, "`--stats` prints counts instead of the graph, so it excludes --to, -o and --types");
    rg_format format;
    ExitCode code = cli_format(cli, &format);
    if (code != EXIT_DONE)
        return code;
    Paths files = cli_values(cli, "rules");
    const rg_rules *rules = cli_rules(cli, &files);
    rg_graph *graph;
    if (!rules || cli_read_graph(cli, rules, cli->operands.count ? cli->operands.items[0] : NULL, &graph) != RG_OK)
        return EXIT_FAILED;
    code = show_graph(cli, graph, format);
    rg_graph_free(graph);
    return code;
}

static const Flag FLAGS[] = {
    {FLAG_EXPRESSION},
    {.name = "output", 'o', "FILE", "write a file, its format by extension: .onnx, .graph or .dot"},
    {FLAG_TO},
    {FLAG_FULL},
    {.name = "types", 0, NULL, "infer and show the type of every value"},
    {.name = "stats", 0, NULL, "count the nodes of each operator instead"},
    {.name = "rules", 'r', "FILE", "take the dialect and the operators from these rules, but run none"},
    {FLAG_INCLUDE},
    {0},
};

const Command SHOW_COMMAND = {
    .name = "show",
    .operands = "FILE",
    .summary = "print a graph, or convert it",
    .examples = "  regraft show model.onnx --types\n"
                "  regraft show model.onnx --to dot | dot -Tsvg > model.svg\n"
                "  regraft show model.graph -o model.onnx\n",
    .flags = FLAGS,
    .run = show,
};
