/* regraft show --stats */
#include "inspect/stats.h"

#include "cli/json.h"
#include "inspect/census.h"

static json_int_t whole(double amount)
{
    return amount < (double)INT64_MAX ? (json_int_t)amount : INT64_MAX;
}

static json_t *describe_row(const StatsRow *row, bool has_costs)
{
    const Costs *costs = &row->costs;
    if (!has_costs)
        return json_pack("{sI}", "nodes", (json_int_t)row->nodes);
    return json_pack("{sI sI sI sI sI sI}", "nodes", (json_int_t)row->nodes, "flops", whole(costs->flops),
                     "multiply_adds", whole(costs->multiply_adds), "parameters", whole(costs->parameters),
                     "parameter_bytes", whole(costs->parameter_bytes), "peak_bytes", whole(costs->peak));
}

static bool describe_gaps(Cli *cli, const StatsRow *row, json_t *gaps)
{
    bool ok = true;
    for (Gap gap = 0; gap < GAP_COUNT; gap++)
        if (row->costs.gaps[gap])
            ok &=
                !json_array_append_new(gaps, json_pack("{so sI ss}", "operator", cli_json_text(cli, row->name), "nodes",
                                                       (json_int_t)row->costs.gaps[gap], "what", stats_gap_text(gap)));
    return ok;
}

static bool write_json(Cli *cli, const Stats *stats, bool has_costs)
{
    json_t *operators = json_object(), *gaps = json_array(), *mends = json_array();
    bool ok = true;
    vec_each (row, &stats->rows) {
        json_t *name = cli_json_text(cli, row->name);
        ok &= !json_object_set_new(operators, json_string_value(name), describe_row(row, has_costs));
        ok &= describe_gaps(cli, row, gaps);
        json_decref(name);
    }
    vec_each (mend, &stats->mends)
        ok &= !json_array_append_new(mends, cli_json_text(cli, *mend));
    json_t *all = json_pack("{so so so so}", "total", describe_row(&stats->total, has_costs), "operators", operators,
                            "not_counted", gaps, "missing_sizes", mends);
    return cli_json_write(all, &cli->out) && ok;
}

static void write_census(Cli *cli, const Graph *graph)
{
    Census census = census_take(graph);
    Grid grid = {.arena.heap = &cli->heap};
    census_add_rows(graph, &census, &grid);
    grid_finish(&grid, &cli->out);
}

void cli_write_stats(Cli *cli, Graph *graph)
{
    bool as_json = cli_value(cli, "json");
    if (!graph->dialect && !as_json) {
        write_census(cli, graph);
        return;
    }
    Stats stats = stats_take(graph);
    if (!as_json)
        stats_write(&cli->heap, &stats, &cli->out);
    else if (!write_json(cli, &stats, graph->dialect))
        heap_exhausted(&cli->heap);
}
