#include "analysis/stats.h"

#include <stdlib.h>

#include "analysis/histogram.h"
#include "base/printable.h"
#include "graph/dim_value.h"

enum { MAX_NAMED = 8 };

static int by_cost(const void *first, const void *second)
{
    const StatsRow *a = first, *b = second;
    if (a->costs.flops != b->costs.flops)
        return a->costs.flops > b->costs.flops ? -1 : 1;
    if (a->nodes != b->nodes)
        return a->nodes > b->nodes ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void suggest_shape(Graph *graph, Stats *stats, NodeId input)
{
    const Type *type = graph_type(graph, input);
    Writer flag = writer_to_memory(graph->heap);
    writer_printf(&flag, "--input-shape %.*s=", STR_ARG(graph_name(graph, input)));
    if (type_rank(type) == RANK_UNKNOWN)
        writer_text(&flag, "SIZE,...");
    for (int32_t axis = 0; axis < type_rank(type); axis++) {
        if (axis > 0)
            writer_char(&flag, ',');
        if (dim_is_number(type->dims[axis]) && type->dims[axis] >= 0)
            writer_int(&flag, type->dims[axis]);
        else
            writer_text(&flag, "SIZE");
    }
    vec_push(graph->heap, &stats->mends, writer_contents(&flag).data);
}

static void suggest_mends(Graph *graph, Stats *stats)
{
    StrMap named = {0};
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        const Type *type = graph_type(graph, *input);
        bool needs_shape = !type || (type->kind == TYPE_TENSOR && type->rank == RANK_UNKNOWN);
        for (int32_t axis = 0; axis < type_rank(type); axis++) {
            Dim dim = type->dims[axis];
            Str name = dim_name(graph->dims, dim_as_named(graph->dims, dim));
            needs_shape |= !name.length && (!dim_is_number(dim) || dim < 0);
            if (name.length && !(*strmap_at(graph->heap, &named, name))++)
                vec_push(graph->heap, &stats->mends, arena_printf(&graph->arena, "--dim %.*s=SIZE", STR_ARG(name)));
        }
        if (needs_shape)
            suggest_shape(graph, stats, *input);
    }
    strmap_free(graph->heap, &named);
}

static void add_operators(Graph *graph, const Histogram *histogram, const Costs *by_op, Stats *stats)
{
    HistogramRows rows = histogram_rows(graph);
    StatsRow *sums = arena_new(&rows.arena, StatsRow, rows.names.count);
    for (OpId op = OP_FIRST; op < histogram->op_count; op++) {
        sums[rows.of_op[op]].nodes += histogram->counts[op];
        cost_add(&sums[rows.of_op[op]].costs, &by_op[op]);
    }
    for (size_t i = 0; i < rows.names.count; i++) {
        sums[i].name = arena_str(&graph->arena, str_of(rows.names.items[i])).data;
        if (sums[i].nodes)
            vec_push(graph->heap, &stats->rows, sums[i]);
    }
    histogram_free_rows(&rows);
}

Stats stats_take(Graph *graph)
{
    Histogram histogram = histogram_take(graph);
    GraphCosts costs = {0};
    if (graph->dialect)
        costs = cost_of_graph(graph);
    else
        costs.by_op = heap_new(graph->heap, Costs, histogram.op_count);
    Stats stats = {.total = {"all nodes", histogram.total, costs.total}};
    add_operators(graph, &histogram, costs.by_op, &stats);
    if (costs.by_op[OP_CONST].parameters > 0)
        vec_push(graph->heap, &stats.rows, (StatsRow){"(no reader)", 0, costs.by_op[OP_CONST]});
    if (stats.rows.count)
        qsort(stats.rows.items, stats.rows.count, sizeof(StatsRow), by_cost);
    if (graph->dialect)
        suggest_mends(graph, &stats);
    heap_free(graph->heap, costs.by_op);
    heap_free(graph->heap, histogram.counts);
    return stats;
}

const char *stats_gap_text(Gap gap)
{
    static const char *const TEXTS[GAP_COUNT] = {
        [GAP_OPERATOR] = "flops of operators whose cost is not known",
        [GAP_WORK] = "flops that depend on unknown sizes",
        [GAP_ROUNDS] = "all rounds but one of loops whose length is not known",
        [GAP_BYTES] = "memory of outputs whose size is not known",
        [GAP_GROUP] = "memory inside groups, which is up to their back end",
    };
    return TEXTS[gap];
}

typedef struct Unit {
    double factor;
    const char *suffixes[7];
} Unit;

static const Unit UNITS[] = {
    [STATS_COUNT] = {1000, {"", " k", " M", " G", " T", " P", " E"}},
    [STATS_BYTES] = {1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}},
};

bool stats_lacks_work(const Costs *costs)
{
    return costs->gaps[GAP_OPERATOR] || costs->gaps[GAP_WORK] || costs->gaps[GAP_ROUNDS];
}

void stats_add_amount(TextTable *text_table, double amount, StatsUnit kind, bool is_partial)
{
    const Unit *unit = &UNITS[kind];
    size_t power = 0;
    for (; amount >= 999.5 && power + 1 < COUNT_OF(unit->suffixes); power++)
        amount /= unit->factor;
    int decimals = 0;
    if (power > 0 && amount < 99.95)
        decimals = amount < 9.995 ? 2 : 1;
    if (amount == 0)
        table_cell(text_table, is_partial ? "?" : "-");
    else
        table_cell(text_table, "%.*f%s%s", decimals, amount, unit->suffixes[power], is_partial ? "+" : "");
}

static void add_row(TextTable *text_table, const StatsRow *row, const Stats *stats)
{
    const Costs *costs = &row->costs;
    bool lacks_work = stats_lacks_work(costs);
    table_row(text_table, "%s", row->name);
    table_cell(text_table, "%zu", row->nodes);
    stats_add_amount(text_table, costs->flops, STATS_COUNT, lacks_work);
    stats_add_amount(text_table, costs->multiply_adds, STATS_COUNT, lacks_work);
    stats_add_amount(text_table, costs->parameters, STATS_COUNT, false);
    stats_add_amount(text_table, costs->parameter_bytes, STATS_BYTES, false);
    stats_add_amount(text_table, costs->peak, STATS_BYTES, row->nodes && stats->total.costs.gaps[GAP_BYTES]);
}

static void write_gap(const Stats *stats, Gap gap, Writer *out)
{
    writer_printf(out, "not counted: %s", stats_gap_text(gap));
    size_t named = 0, left = stats->total.costs.gaps[gap];
    vec_each (row, &stats->rows) {
        if (!row->costs.gaps[gap] || named == MAX_NAMED)
            continue;
        writer_printf(out, "%s%zu ", named++ ? ", " : ": ", row->costs.gaps[gap]);
        printable_write(out, str_of(row->name));
        left -= row->costs.gaps[gap];
    }
    if (left)
        writer_printf(out, " and %zu more", left);
    writer_char(out, '\n');
}

static void write_help(const Stats *stats, Writer *out)
{
    const size_t *gaps = stats->total.costs.gaps;
    if (!gaps[GAP_WORK] && !gaps[GAP_BYTES])
        return;
    if (!stats->mends.count) {
        writer_text(out,
                    "help: these sizes do not follow from the inputs' shapes; `--types` shows where they are lost\n");
        return;
    }
    writer_text(out, "help: fix the sizes of the inputs with");
    vec_each (mend, &stats->mends) {
        writer_char(out, ' ');
        printable_write(out, str_of(*mend));
    }
    writer_char(out, '\n');
}

void stats_write(Heap *heap, const Stats *stats, Writer *out)
{
    static const char *const HEADS[] = {"nodes", "flops", "multiply-adds", "parameters", "weights", "peak memory"};
    TextTable text_table = {.arena.heap = heap};
    table_row(&text_table, "operator");
    for (size_t i = 0; i < COUNT_OF(HEADS); i++)
        table_cell(&text_table, "%s", HEADS[i]);
    vec_each (row, &stats->rows)
        add_row(&text_table, row, stats);
    add_row(&text_table, &stats->total, stats);
    table_finish(&text_table, out);
    for (Gap gap = 0; gap < GAP_COUNT; gap++)
        if (stats->total.costs.gaps[gap])
            write_gap(stats, gap, out);
    write_help(stats, out);
}
