/* The status as text. */
#include <inttypes.h>

#include "base/printable.h"
#include "inspect/grid.h"
#include "inspect/status_table.h"

static const char *const MISS_NAMES[MISS_COUNT] = {"condition", "refused", "lost"};

static void write_title(const Table *table, Writer *out)
{
    static const char *const ENDS[] = {
        [PASS_SETTLED] = "fixed point after",      [PASS_RAN_ONCE] = "once, so",
        [PASS_UNSETTLED] = "no fixed point after", [PASS_FAILED] = "failed after",
        [PASS_STOPPED] = "stopped in the last of",
    };
    printable_printf(out, "pass %s, %s, %s %s%" PRIu64 " round%s", table->pass->def.name.data,
                     table->order == ORDER_RULE_FIRST ? "rule-first" : "node-first", ENDS[table->end],
                     table->files > 1 ? "up to " : "", table->rounds, table->rounds == 1 ? "" : "s");
    if (table->runs > MAX(table->files, 1))
        writer_printf(out, " in %" PRIu64 " runs", table->runs);
    if (table->files > 1)
        writer_printf(out, " on %" PRIu64 " files", table->files);
    writer_char(out, '\n');
}

/* The round of each column; 0 for the column of those in between. */
typedef struct Columns {
    uint64_t rounds[FIRST_ROUNDS + 1 + LAST_ROUNDS];
    size_t count;
} Columns;

static Columns choose_columns(uint64_t rounds)
{
    Columns columns = {0};
    for (uint64_t round = 1; round <= rounds; round++) {
        bool is_between = round > FIRST_ROUNDS && round + LAST_ROUNDS <= rounds;
        columns.rounds[columns.count++] = is_between ? 0 : round;
        if (is_between)
            round = rounds - LAST_ROUNDS;
    }
    return columns;
}

static uint64_t fired_in(const Row *row, uint64_t round)
{
    const Cell *cell = &row->totals.cells[status_cell(round)];
    return cell->round == round ? cell->fired : 0;
}

static uint64_t fired_between(const Row *row, const Columns *columns)
{
    uint64_t rest = row->totals.fired;
    for (size_t i = 0; i < columns->count; i++)
        rest -= columns->rounds[i] ? fired_in(row, columns->rounds[i]) : 0;
    return rest;
}

static void add_count(Grid *grid, uint64_t count)
{
    if (count)
        grid_cell(grid, "%" PRIu64, count);
    else
        grid_cell(grid, ".");
}

/* Spaces in the heads set the rounds off from the names and the totals. */
static void add_heads(Grid *grid, const Columns *columns, bool timed)
{
    grid_row(grid, "rule");
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->rounds[i])
            grid_cell(grid, "%*" PRIu64, i ? 2 : 3, columns->rounds[i]);
        else
            grid_cell(grid, "...");
    }
    grid_cell(grid, " fired");
    for (Miss miss = 0; miss < MISS_COUNT; miss++)
        grid_cell(grid, "%s", MISS_NAMES[miss]);
    if (timed) {
        grid_cell(grid, " match ms");
        grid_cell(grid, "replace ms");
    }
}

static void add_row(Grid *grid, const Row *row, const Columns *columns, bool timed)
{
    grid_row(grid, "%s", row->rule->def.name.data);
    for (size_t i = 0; i < columns->count; i++)
        add_count(grid, columns->rounds[i] ? fired_in(row, columns->rounds[i]) : fired_between(row, columns));
    add_count(grid, row->totals.fired);
    for (Miss miss = 0; miss < MISS_COUNT; miss++)
        add_count(grid, row->totals.misses[miss]);
    if (timed) {
        grid_cell(grid, "%.3f", MAX(row->totals.match_seconds, 0.0) * 1e3);
        grid_cell(grid, "%.3f", MAX(row->totals.replace_seconds, 0.0) * 1e3);
    }
}

static void write_reasons(const Row *row, Writer *out)
{
    vec_each (reason, &row->reasons) {
        writer_printf(out, "  %s, %s at %" PRIu64 " node%s: ", row->rule->def.name.data,
                      reason->miss == MISS_REFUSED ? "refused" : "condition not computed", reason->nodes,
                      reason->nodes == 1 ? "" : "s");
        printable_write(out, str_of(reason->text));
        writer_char(out, '\n');
    }
}

static void write_disabled(const Table *table, Writer *out)
{
    bool any = false;
    vec_each (row, &table->rows) {
        if (!row->was_enabled)
            writer_printf(out, "%s%s", any ? ", " : "  disabled: ", row->rule->def.name.data);
        any |= !row->was_enabled;
    }
    if (any)
        writer_char(out, '\n');
}

static void write_table(const Status *status, const Table *table, Writer *out)
{
    Columns columns = choose_columns(table->rounds);
    Grid grid = {.arena.heap = out->heap};
    add_heads(&grid, &columns, status->has_times);
    vec_each (row, &table->rows)
        if (row->was_enabled)
            add_row(&grid, row, &columns, status->has_times);
    write_title(table, out);
    grid_finish(&grid, out);
    vec_each (row, &table->rows)
        write_reasons(row, out);
    write_disabled(table, out);
}

void status_write(const Status *status, Writer *out)
{
    vec_each (table, &status->tables) {
        if (table != status->tables.items)
            writer_char(out, '\n');
        write_table(status, table, out);
    }
}
