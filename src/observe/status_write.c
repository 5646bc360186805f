/* The status as text. */
#include <inttypes.h>

#include "base/printable.h"
#include "base/table.h"
#include "observe/status_table.h"

/* More rules than this that did nothing are counted, not listed. */
enum { MAX_LISTED = 20 };

/* With times, a rule that takes this share of its pass has a row, even if it never matched. */
#define MIN_TIME_SHARE 0.05

static const char *const MISS_NAMES[MISS_COUNT] = {"condition", "refused", "lost"};

static void write_title(const Table *table, Writer *out)
{
    static const char *const ENDS[] = {
        [PASS_SETTLED] = "fixed point after",      [PASS_RAN_ONCE] = "once, so",
        [PASS_UNSETTLED] = "no fixed point after", [PASS_FAILED] = "failed after",
        [PASS_AT_LIMIT] = "a limit after",         [PASS_STOPPED] = "stopped in the last of",
    };
    printable_printf(out, "pass %s, %s, ", table->pass->def.name.data, program_order_name(table->order));
    if (table->order == ORDER_SATURATE && table->end <= PASS_AT_LIMIT) {
        saturation_write_end(&table->saturation, out);
        writer_text(out, " after");
    } else {
        writer_text(out, ENDS[table->end]);
    }
    writer_printf(out, " %s%" PRIu64 " round%s", table->files > 1 ? "up to " : "", table->rounds,
                  plural_s(table->rounds));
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
        if (round > FIRST_ROUNDS && round + LAST_ROUNDS <= rounds) {
            columns.rounds[columns.count++] = 0;
            round = rounds - LAST_ROUNDS;
        } else {
            columns.rounds[columns.count++] = round;
        }
    }
    return columns;
}

static uint64_t count_in(const Row *row, Count kind, uint64_t round)
{
    const Cell *cell = &row->totals.cells[status_cell(round)];
    return cell->round == round ? cell->counts[kind] : 0;
}

static uint64_t count_between(const Row *row, Count kind, const Columns *columns)
{
    uint64_t rest = row->totals.counts[kind];
    for (size_t i = 0; i < columns->count; i++)
        if (columns->rounds[i])
            rest -= count_in(row, kind, columns->rounds[i]);
    return rest;
}

static void add_count(TextTable *text_table, uint64_t count)
{
    if (count)
        table_cell(text_table, "%" PRIu64, count);
    else
        table_cell(text_table, ".");
}

/* Spaces in the heads set the rounds off from the names and the totals. */
static void add_heads(TextTable *text_table, const Columns *columns, bool timed, bool saturates)
{
    table_row(text_table, "rule");
    if (saturates)
        table_cell(text_table, "%s", "");
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->rounds[i])
            table_cell(text_table, "%*" PRIu64, i ? 2 : 3, columns->rounds[i]);
        else
            table_cell(text_table, "...");
    }
    table_cell(text_table, saturates ? " total" : " fired");
    for (Miss miss = 0; miss < (saturates ? MISS_LOST : MISS_COUNT); miss++)
        table_cell(text_table, "%s", MISS_NAMES[miss]);
    if (timed && saturates) {
        table_cell(text_table, " ms");
    } else if (timed) {
        table_cell(text_table, " match ms");
        table_cell(text_table, "replace ms");
    }
}

static void add_counts(TextTable *text_table, const Row *row, Count kind, const Columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        add_count(text_table,
                  columns->rounds[i] ? count_in(row, kind, columns->rounds[i]) : count_between(row, kind, columns));
    add_count(text_table, row->totals.counts[kind]);
}

static void add_growth_rows(TextTable *text_table, const Row *row, const Columns *columns, bool timed)
{
    table_row(text_table, "%s", row->rule->def.name.data);
    table_cell(text_table, "matches");
    add_counts(text_table, row, COUNT_MATCHES, columns);
    for (Miss miss = 0; miss < MISS_LOST; miss++)
        add_count(text_table, row->totals.misses[miss]);
    if (timed)
        table_cell(text_table, "%.3f", MAX(row->totals.match_seconds, 0.0) * 1e3);
    if (!row->totals.counts[COUNT_FIRED])
        return;
    table_row(text_table, "%s", "");
    table_cell(text_table, "new nodes");
    add_counts(text_table, row, COUNT_NODES, columns);
    table_row(text_table, "%s", "");
    table_cell(text_table, "merges");
    add_counts(text_table, row, COUNT_FIRED, columns);
}

static void write_growth(const Table *table, Writer *out)
{
    const Row *most = NULL;
    uint64_t nodes = 0;
    vec_each (row, &table->rows) {
        nodes += row->totals.counts[COUNT_NODES];
        if (!most || row->totals.counts[COUNT_NODES] > most->totals.counts[COUNT_NODES])
            most = row;
        if (row->totals.held_back)
            writer_printf(out, "  %s was held back in %" PRIu64 " round%s\n", row->rule->def.name.data,
                          row->totals.held_back, plural_s(row->totals.held_back));
    }
    if (nodes && table->saturation.end > STOPPED_BY_WATCH)
        writer_printf(out, "  %s grew the e-graph most: %" PRIu64 " of %" PRIu64 " new nodes\n",
                      most->rule->def.name.data, most->totals.counts[COUNT_NODES], nodes);
}

static void add_row(TextTable *text_table, const Row *row, const Columns *columns, bool timed)
{
    table_row(text_table, "%s", row->rule->def.name.data);
    add_counts(text_table, row, COUNT_FIRED, columns);
    for (Miss miss = 0; miss < MISS_COUNT; miss++)
        add_count(text_table, row->totals.misses[miss]);
    if (timed) {
        table_cell(text_table, "%.3f", MAX(row->totals.match_seconds, 0.0) * 1e3);
        table_cell(text_table, "%.3f", MAX(row->totals.replace_seconds, 0.0) * 1e3);
    }
}

static void write_reasons(const Row *row, Writer *out)
{
    vec_each (reason, &row->reasons) {
        if (!reason->nodes)
            continue;
        writer_printf(out, "  %s, %s at %" PRIu64 " node%s: ", row->rule->def.name.data,
                      reason->miss == MISS_REFUSED ? "refused" : "condition not computed", reason->nodes,
                      plural_s(reason->nodes));
        printable_write(out, str_of(reason->text));
        writer_char(out, '\n');
    }
}

static void write_disabled(const Table *table, Writer *out)
{
    size_t count = 0;
    vec_each (row, &table->rows)
        count += !row->was_enabled;
    if (count > MAX_LISTED) {
        writer_printf(out, "  left out by the pipeline or a flag: %zu rules\n", count);
        return;
    }
    const char *separator = "  left out by the pipeline or a flag: ";
    vec_each (row, &table->rows) {
        if (row->was_enabled)
            continue;
        writer_printf(out, "%s%s", separator, row->rule->def.name.data);
        separator = ", ";
    }
    if (count)
        writer_char(out, '\n');
}

/* Which rows are shown */

static bool has_matched(const Row *row)
{
    uint64_t count = row->totals.counts[COUNT_FIRED] + row->totals.counts[COUNT_MATCHES];
    for (Miss miss = 0; miss < MISS_COUNT; miss++)
        count += row->totals.misses[miss];
    return count;
}

static bool is_users_own(const Rule *rule)
{
    return rule_has(rule, NATIVE_FROM_HOST) || (rule->def.module && !rule->def.module->is_builtin);
}

/* Whoever writes a rule wants to see that it never matched. Nobody wants that of hundreds. */
typedef struct Selection {
    bool shows_own;
    double min_seconds;
    size_t shown, hidden, disabled;
} Selection;

static bool is_shown(const Selection *selection, const Row *row)
{
    return row->was_enabled && (has_matched(row) || (selection->shows_own && is_users_own(row->rule)) ||
                                row->totals.match_seconds > selection->min_seconds);
}

static Selection select_rows(const Table *table)
{
    size_t own_unmatched = 0;
    double seconds = 0;
    vec_each (row, &table->rows) {
        own_unmatched += row->was_enabled && is_users_own(row->rule) && !has_matched(row);
        seconds += MAX(row->totals.match_seconds, 0.0) + MAX(row->totals.replace_seconds, 0.0);
    }
    Selection selection = {own_unmatched <= MAX_LISTED, .min_seconds = seconds * MIN_TIME_SHARE};
    vec_each (row, &table->rows) {
        selection.shown += is_shown(&selection, row);
        selection.disabled += !row->was_enabled;
    }
    selection.hidden = table->rows.count - selection.shown - selection.disabled;
    return selection;
}

static bool is_worth_a_table(const Table *table)
{
    Selection selection = select_rows(table);
    return selection.shown || selection.disabled || table->end > PASS_RAN_ONCE;
}

/* The whole */

static void write_rows(const Status *status, const Table *table, const Selection *selection, Writer *out)
{
    Columns columns = choose_columns(table->rounds);
    TextTable text_table = {.arena.heap = out->heap};
    bool saturates = table->order == ORDER_SATURATE;
    add_heads(&text_table, &columns, status->has_times, saturates);
    vec_each (row, &table->rows) {
        if (is_shown(selection, row) && saturates)
            add_growth_rows(&text_table, row, &columns, status->has_times);
        else if (is_shown(selection, row))
            add_row(&text_table, row, &columns, status->has_times);
    }
    table_finish(&text_table, out);
    vec_each (row, &table->rows)
        write_reasons(row, out);
    write_growth(table, out);
}

static void write_table(const Status *status, const Table *table, Writer *out)
{
    Selection selection = select_rows(table);
    write_title(table, out);
    if (selection.shown)
        write_rows(status, table, &selection, out);
    if (selection.hidden)
        writer_printf(out, "  never matched: %zu rule%s\n", selection.hidden, plural_s(selection.hidden));
    write_disabled(table, out);
}

void status_write(const Status *status, Writer *out)
{
    const char *separator = "";
    vec_each (table, &status->tables) {
        if (!is_worth_a_table(table))
            continue;
        writer_text(out, separator);
        write_table(status, table, out);
        separator = "\n";
    }
    bool has_idle = false;
    vec_each (table, &status->tables) {
        if (is_worth_a_table(table))
            continue;
        if (has_idle)
            writer_text(out, ", ");
        else
            writer_printf(out, "%spasses that matched nothing: ", separator);
        printable_printf(out, "%s", table->pass->def.name.data);
        has_idle = true;
    }
    if (has_idle)
        writer_char(out, '\n');
}
