/* regraft show --stats */
#include "analysis/stats.h"

#include "analysis/histogram.h"
#include "analysis/refine.h"
#include "base/json.h"
#include "cli/cli.h"

static void write_amount(Writer *out, const char *key, double amount)
{
    writer_printf(out, ", \"%s\": ", key);
    writer_int(out, amount < (double)INT64_MAX ? (int64_t)amount : INT64_MAX);
}

static void write_row(Writer *out, const StatsRow *row, bool has_costs)
{
    writer_text(out, "{\"nodes\": ");
    writer_int(out, (int64_t)row->nodes);
    if (has_costs) {
        write_amount(out, "flops", row->costs.flops);
        write_amount(out, "multiply_adds", row->costs.multiply_adds);
        write_amount(out, "parameters", row->costs.parameters);
        write_amount(out, "parameter_bytes", row->costs.parameter_bytes);
        write_amount(out, "peak_bytes", row->costs.peak);
    }
    writer_char(out, '}');
}

static void write_gaps(Writer *out, const Stats *stats)
{
    size_t count = 0;
    vec_each (row, &stats->rows) {
        for (Gap gap = 0; gap < GAP_COUNT; gap++) {
            if (!row->costs.gaps[gap])
                continue;
            writer_printf(out, "%s\n    {\"operator\": ", count++ ? "," : "");
            json_write_text(out, row->name);
            write_amount(out, "nodes", (double)row->costs.gaps[gap]);
            writer_text(out, ", \"what\": ");
            json_write_text(out, stats_gap_text(gap));
            writer_char(out, '}');
        }
    }
    writer_text(out, count ? "\n  " : "");
}

static void write_json(Writer *out, const Stats *stats, bool has_costs)
{
    writer_text(out, "{\n  \"total\": ");
    write_row(out, &stats->total, has_costs);
    writer_text(out, ",\n  \"operators\": {");
    vec_each (row, &stats->rows) {
        writer_text(out, row == stats->rows.items ? "\n    " : ",\n    ");
        json_write_text(out, row->name);
        writer_text(out, ": ");
        write_row(out, row, has_costs);
    }
    writer_text(out, "\n  },\n  \"not_counted\": [");
    write_gaps(out, stats);
    writer_text(out, "],\n  \"missing_sizes\": [");
    vec_each (mend, &stats->mends) {
        writer_text(out, mend == stats->mends.items ? "" : ", ");
        json_write_text(out, *mend);
    }
    writer_text(out, "]\n}\n");
}

static void write_histogram(Cli *cli, const Graph *graph)
{
    Histogram histogram = histogram_take(graph);
    TextTable text_table = {.arena.heap = &cli->heap};
    histogram_add_rows(graph, &histogram, &text_table);
    table_finish(&text_table, &cli->out);
}

void cli_write_stats(Cli *cli, Graph *graph)
{
    bool as_json = cli_value(cli, "json");
    if (!graph->dialect && !as_json) {
        write_histogram(cli, graph);
        return;
    }
    refine_assume_scalars(graph);
    Stats stats = stats_take(graph);
    if (as_json)
        write_json(&cli->out, &stats, graph->dialect);
    else
        stats_write(&cli->heap, &stats, &cli->out);
}
