#include "inspect/status.h"

#include <inttypes.h>

#include "base/printable.h"
#include "inspect/grid.h"

/* Of many rounds the first and the last few get a column each, and those between share one. */
enum { FIRST_ROUNDS = 5, LAST_ROUNDS = 4, MOST_REASONS = 8 };

typedef enum Miss { MISS_CONDITION, MISS_REFUSED, MISS_LOST, MISS_COUNT } Miss;

static const char *const MISS_NAMES[MISS_COUNT] = {"condition", "refused", "lost"};

/* A cell says which round it counts, so that starting a round costs nothing for each rule. */
typedef struct Cell {
    uint64_t round, fired;
} Cell;

typedef struct Reason {
    Miss miss;
    const char *text;
    uint64_t nodes;
} Reason;

typedef struct Row {
    const Rule *rule;
    bool was_enabled; /* in any run of the pass */
    Cell cells[FIRST_ROUNDS + LAST_ROUNDS];
    uint64_t fired, misses[MISS_COUNT];
    IntMap missed; /* a node's id and a kind of miss, to the serial of the node that was counted */
    Vec(Reason) reasons;
    double match_seconds, replace_seconds;
} Row;

typedef struct Table {
    const Pass *pass;
    Order order;
    PassEnd end;
    uint64_t rounds, runs; /* the rounds of later runs are counted on */
    Vec(Row) rows;
    IntMap row_of_rule;
} Table;

struct Status {
    Arena arena;
    const RuleCounts *timed;
    Vec(Table) tables;
    uint32_t *table_of_pass; /* counted from 1 */
};

Status *status_new(Heap *heap, const Program *program, const RuleCounts *timed)
{
    Status *status = heap_new(heap, Status, 1);
    status->arena.heap = heap;
    status->timed = timed;
    status->table_of_pass = heap_new(heap, uint32_t, program->passes.count);
    return status;
}

/* Counting */

static Row *row_of(Status *status, Table *table, const Rule *rule)
{
    uint32_t *number = intmap_at(status->arena.heap, &table->row_of_rule, rule->def.index);
    if (!*number) {
        vec_push(status->arena.heap, &table->rows, (Row){.rule = rule});
        *number = (uint32_t)table->rows.count;
    }
    return &table->rows.items[*number - 1];
}

static Table *table_of(Status *status, const Pass *pass)
{
    uint32_t *number = &status->table_of_pass[pass->def.index];
    if (!*number) {
        vec_push(status->arena.heap, &status->tables, (Table){.pass = pass});
        *number = (uint32_t)status->tables.count;
        vec_each (member, &pass->members)
            row_of(status, &vec_last(&status->tables), member->rule);
    }
    return &status->tables.items[*number - 1];
}

static size_t cell_index(uint64_t round)
{
    return round <= FIRST_ROUNDS ? round - 1 : FIRST_ROUNDS + round % LAST_ROUNDS;
}

static void count_firing(Row *row, uint64_t round)
{
    Cell *cell = &row->cells[cell_index(round)];
    if (cell->round != round)
        *cell = (Cell){.round = round};
    cell->fired++;
    row->fired++;
}

static void count_reason(Status *status, Row *row, Miss miss, const char *text)
{
    static const char OTHERS[] = "other reasons";
    Reason *found = NULL;
    bool is_full = row->reasons.count >= MOST_REASONS;
    vec_each (reason, &row->reasons)
        if (!found && reason->miss == miss && (strcmp(reason->text, text) == 0 || reason->text == OTHERS))
            found = reason;
    if (!found) {
        const char *kept = is_full ? OTHERS : arena_str(&status->arena, str_of(text)).data;
        vec_push(status->arena.heap, &row->reasons, (Reason){miss, kept, 0});
        found = &vec_last(&row->reasons);
    }
    found->nodes++;
}

static void count_miss(Status *status, Table *table, const Graph *graph, const Event *event, Miss miss)
{
    Row *row = row_of(status, table, event->rule);
    uint32_t *counted = intmap_at(status->arena.heap, &row->missed, (uint64_t)event->node * MISS_COUNT + miss);
    if (*counted == graph->links[event->node].serial)
        return;
    *counted = graph->links[event->node].serial;
    row->misses[miss]++;
    if (event->reason)
        count_reason(status, row, miss, event->reason);
}

/* The run's times are for each rule, whatever the pass; a pass gets what they grow by while it runs. */
static void add_times(const Status *status, Table *table, double sign)
{
    if (!status->timed)
        return;
    vec_each (row, &table->rows) {
        row->match_seconds += sign * status->timed[row->rule->def.index].match_seconds;
        row->replace_seconds += sign * status->timed[row->rule->def.index].replace_seconds;
    }
}

static void notify(void *context, Graph *graph, const Event *event)
{
    Status *status = context;
    Table *table = table_of(status, event->pass);
    switch (event->kind) {
    case EVENT_PASS_BEGIN:
        table->runs++;
        table->order = event->order;
        for (size_t i = 0; i < event->pass->members.count; i++)
            row_of(status, table, event->pass->members.items[i].rule)->was_enabled |= event->enabled[i];
        add_times(status, table, -1);
        break;
    case EVENT_PASS_END:
        table->end = event->end;
        add_times(status, table, 1);
        break;
    case EVENT_ROUND: table->rounds++; break;
    case EVENT_FIRED:
        for (uint64_t i = 0; i < event->count; i++)
            count_firing(row_of(status, table, event->rule), MAX(table->rounds, 1));
        break;
    case EVENT_CONDITION: count_miss(status, table, graph, event, MISS_CONDITION); break;
    case EVENT_REFUSED: count_miss(status, table, graph, event, MISS_REFUSED); break;
    case EVENT_LOST: count_miss(status, table, graph, event, MISS_LOST); break;
    case EVENT_SWEEP_END:
    case EVENT_COMMITTED: break;
    }
}

Observer status_observer(Status *status)
{
    return (Observer){.notify = notify, .context = status, .detailed = true};
}

/* Printing */

static void write_title(const Table *table, Writer *out)
{
    static const char *const ENDS[] = {
        [PASS_SETTLED] = "fixed point after",      [PASS_RAN_ONCE] = "once, so",
        [PASS_UNSETTLED] = "no fixed point after", [PASS_FAILED] = "failed after",
        [PASS_STOPPED] = "stopped in the last of",
    };
    printable_printf(out, "pass %s, %s, %s %" PRIu64 " round%s", table->pass->def.name.data,
                     table->order == ORDER_RULE_FIRST ? "rule-first" : "node-first", ENDS[table->end], table->rounds,
                     table->rounds == 1 ? "" : "s");
    if (table->runs > 1)
        writer_printf(out, " in %" PRIu64 " runs", table->runs);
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
    const Cell *cell = &row->cells[cell_index(round)];
    return cell->round == round ? cell->fired : 0;
}

static uint64_t fired_between(const Row *row, const Columns *columns)
{
    uint64_t rest = row->fired;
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
    add_count(grid, row->fired);
    for (Miss miss = 0; miss < MISS_COUNT; miss++)
        add_count(grid, row->misses[miss]);
    if (timed) {
        grid_cell(grid, "%.3f", MAX(row->match_seconds, 0.0) * 1e3);
        grid_cell(grid, "%.3f", MAX(row->replace_seconds, 0.0) * 1e3);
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
    Grid grid = {.arena.heap = status->arena.heap};
    add_heads(&grid, &columns, status->timed);
    vec_each (row, &table->rows)
        if (row->was_enabled)
            add_row(&grid, row, &columns, status->timed);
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
