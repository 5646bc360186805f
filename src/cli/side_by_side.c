#include "cli/side_by_side.h"

#include <math.h>

#include "analysis/refine.h"
#include "analysis/stats.h"
#include "measure/values.h"

/* A smaller one would be printed as 0.0%. */
#define MIN_CHANGE 0.0005

/* Of the inputs, or the outputs, that both have alike, only so many are listed. */
enum { MAX_ALIKE = 4 };

static TextTable start_table(Cli *cli, const char *title)
{
    TextTable text_table = {.arena.heap = &cli->heap};
    table_row(&text_table, "%s", title);
    table_cell(&text_table, "A");
    table_cell(&text_table, "B");
    writer_char(&cli->out, '\n');
    return text_table;
}

/* Costs */

static size_t nodes_of(const Stats *stats, const char *name)
{
    vec_each (row, &stats->rows)
        if (strcmp(row->name, name) == 0)
            return row->nodes;
    return 0;
}

static void add_counts(TextTable *text_table, const char *name, size_t a, size_t b)
{
    table_row(text_table, "%s", name);
    table_cell(text_table, a ? "%zu" : "-", a);
    table_cell(text_table, b ? "%zu" : "-", b);
    if (a != b)
        table_cell(text_table, "%+lld", (long long)b - (long long)a);
}

static void add_amounts(TextTable *text_table, const char *name, const double amounts[2], StatsUnit unit,
                        const bool is_partial[2])
{
    table_row(text_table, "%s", name);
    for (size_t side = 0; side < 2; side++)
        stats_add_amount(text_table, amounts[side], unit, is_partial[side]);
    if (amounts[0] > 0 && fabs(amounts[1] / amounts[0] - 1) >= MIN_CHANGE && !is_partial[0] && !is_partial[1])
        table_cell(text_table, "%+.1f%%", 100 * (amounts[1] / amounts[0] - 1));
}

void side_by_side_write_costs(Cli *cli, Graph *const graphs[2])
{
    Stats stats[2];
    for (size_t side = 0; side < 2; side++) {
        if (graphs[side]->dialect)
            refine_assume_scalars(graphs[side]);
        stats[side] = stats_take(graphs[side]);
    }
    TextTable text_table = start_table(cli, "operator");
    for (size_t side = 0; side < 2; side++)
        vec_each (row, &stats[side].rows)
            if (row->nodes && (side == 0 || !nodes_of(&stats[0], row->name)))
                add_counts(&text_table, row->name, nodes_of(&stats[0], row->name), nodes_of(&stats[1], row->name));
    add_counts(&text_table, "all nodes", stats[0].total.nodes, stats[1].total.nodes);
    const Costs *a = &stats[0].total.costs, *b = &stats[1].total.costs;
    const bool whole[2] = {0};
    add_amounts(&text_table, "flops", (double[]){a->flops, b->flops}, STATS_COUNT,
                (bool[]){stats_lacks_work(a), stats_lacks_work(b)});
    add_amounts(&text_table, "parameters", (double[]){a->parameters, b->parameters}, STATS_COUNT, whole);
    add_amounts(&text_table, "size of weights", (double[]){a->parameter_bytes, b->parameter_bytes}, STATS_BYTES, whole);
    add_amounts(&text_table, "peak memory", (double[]){a->peak, b->peak}, STATS_BYTES,
                (bool[]){a->gaps[GAP_BYTES] > 0, b->gaps[GAP_BYTES] > 0});
    table_row(&text_table, "opset");
    for (size_t side = 0; side < 2; side++)
        table_cell(&text_table, "%lld", (long long)graph_version(graphs[side]));
    table_finish(&text_table, &cli->out);
}

/* Interfaces */

/* An input or an output, as each graph has it; NULL for one that lacks it. */
typedef struct Pair {
    Str name;
    const Terminal *sides[2];
} Pair;

typedef Vec(Pair) Pairs;

static Pairs pair_up(Cli *cli, Graph *const graphs[2], Terminals (*list)(Graph *))
{
    Terminals terminals[2] = {list(graphs[0]), list(graphs[1])};
    Pairs pairs = {0};
    for (size_t side = 0; side < 2; side++) {
        vec_each (terminal, &terminals[side]) {
            const Terminal *other = values_terminal(&terminals[1 - side], terminal->name);
            Pair pair = {.name = terminal->name};
            pair.sides[side] = terminal;
            pair.sides[1 - side] = other;
            bool is_weight = terminal->has_default && (!other || other->has_default);
            if (!is_weight && (side == 0 || !other))
                vec_push(&cli->heap, &pairs, pair);
        }
    }
    return pairs;
}

/* No tensor has both types. */
static bool types_differ(const Pair *pair)
{
    if (!pair->sides[0] || !pair->sides[1])
        return false;
    const Type *a = pair->sides[0]->declared, *b = pair->sides[1]->declared;
    if (type_dtype(a) && type_dtype(b) && a->dtype != b->dtype)
        return true;
    if (type_rank(a) == RANK_UNKNOWN || type_rank(b) == RANK_UNKNOWN)
        return false;
    bool differ = a->rank != b->rank;
    for (int32_t axis = 0; !differ && axis < a->rank; axis++)
        differ = a->dims[axis] >= 0 && b->dims[axis] >= 0 && a->dims[axis] != b->dims[axis];
    return differ;
}

/* Of the types of outputs, only the computed ones count: what a model declares is often wrong. */
static const char *first_difference(Cli *cli, Graph *const graphs[2], const Pairs *pairs, bool are_inputs)
{
    Arena *arena = &cli->arena;
    const char *kind = are_inputs ? "input" : "output";
    vec_each (pair, pairs) {
        if (!pair->sides[0] || !pair->sides[1])
            return arena_printf(arena, "only %c has the %s `%.*s`", pair->sides[0] ? 'A' : 'B', kind,
                                STR_ARG(pair->name));
        if (are_inputs && types_differ(pair))
            return arena_printf(arena, "the input `%.*s` is %s in A and %s in B", STR_ARG(pair->name),
                                values_type_text(arena, graphs[0], pair->sides[0]->declared),
                                values_type_text(arena, graphs[1], pair->sides[1]->declared));
    }
    return NULL;
}

InterfaceMatch side_by_side_match(Cli *cli, Graph *const graphs[2])
{
    Pairs inputs = pair_up(cli, graphs, values_inputs), outputs = pair_up(cli, graphs, values_outputs);
    const char *difference = first_difference(cli, graphs, &inputs, true);
    if (!difference)
        difference = first_difference(cli, graphs, &outputs, false);
    bool a_lacks = false, b_lacks = false, is_retyped = false;
    vec_each (input, &inputs) {
        a_lacks |= !input->sides[0];
        b_lacks |= !input->sides[1];
        is_retyped |= types_differ(input);
    }
    return (InterfaceMatch){difference, !is_retyped && !(a_lacks && b_lacks)};
}

static void add_pairs(Cli *cli, TextTable *text_table, Graph *const graphs[2], const Pairs *pairs, const char *kind)
{
    size_t alike = 0, shown = cli_value(cli, "full") ? SIZE_MAX : MAX_ALIKE;
    vec_each (pair, pairs) {
        const char *types[2] = {"-", "-"};
        for (size_t side = 0; side < 2; side++)
            if (pair->sides[side])
                types[side] = values_type_text(&cli->arena, graphs[side], pair->sides[side]->declared);
        bool is_alike = strcmp(types[0], types[1]) == 0;
        if (is_alike && ++alike > shown)
            continue;
        table_row(text_table, "%-6s %.*s", kind, STR_ARG(pair->name));
        table_cell(text_table, "%s", types[0]);
        table_cell(text_table, "%s", is_alike ? "same" : types[1]);
    }
    if (alike > shown)
        table_row(text_table, "%-6s (%zu more, the same in both)", kind, alike - shown);
}

void side_by_side_write_interfaces(Cli *cli, Graph *const graphs[2])
{
    Pairs inputs = pair_up(cli, graphs, values_inputs), outputs = pair_up(cli, graphs, values_outputs);
    TextTable text_table = start_table(cli, "interface");
    add_pairs(cli, &text_table, graphs, &inputs, "input");
    add_pairs(cli, &text_table, graphs, &outputs, "output");
    table_finish(&text_table, &cli->out);
}
