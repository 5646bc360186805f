/* The status of one run as plain bytes, and such bytes added up. The bytes are a Packed and then, for each table, a
 * PackedTable and its PackedRows, each followed by its PackedReasons, each followed by its text and a NUL. */
#include "observe/status_table.h"

typedef struct Packed {
    uint64_t tables, has_times;
} Packed;

typedef struct PackedTable {
    uint64_t pass, order, end, rounds, runs, rows;
} PackedTable;

typedef struct PackedRow {
    uint64_t rule, was_enabled, reasons;
    Totals totals;
} PackedRow;

typedef struct PackedReason {
    uint64_t miss, nodes;
} PackedReason;

static void pack_row(Writer *out, const Row *row)
{
    PackedRow packed = {row->rule->def.index, row->was_enabled, row->reasons.count, row->totals};
    writer_bytes(out, &packed, sizeof packed);
    vec_each (reason, &row->reasons) {
        writer_bytes(out, &(PackedReason){reason->miss, reason->nodes}, sizeof(PackedReason));
        writer_bytes(out, reason->text, strlen(reason->text) + 1);
    }
}

Str status_pack(const Status *status, Heap *heap)
{
    Writer out = writer_to_memory(heap);
    writer_bytes(&out, &(Packed){status->tables.count, status->has_times}, sizeof(Packed));
    vec_each (table, &status->tables) {
        PackedTable packed = {table->pass->def.index, table->order, table->end,
                              table->rounds,          table->runs,  table->rows.count};
        writer_bytes(&out, &packed, sizeof packed);
        vec_each (row, &table->rows)
            pack_row(&out, row);
    }
    return writer_contents(&out);
}

static void take(const char **rest, void *item, size_t size)
{
    memcpy(item, *rest, size);
    *rest += size;
}

/* Of two late rounds that share a cell, only the later can get a column. */
static void add_totals(Totals *sum, const Totals *more)
{
    for (size_t i = 0; i < COUNT_OF(sum->cells); i++) {
        if (more->cells[i].round > sum->cells[i].round)
            sum->cells[i] = more->cells[i];
        else if (more->cells[i].round == sum->cells[i].round)
            sum->cells[i].fired += more->cells[i].fired;
    }
    sum->fired += more->fired;
    for (Miss miss = 0; miss < MISS_COUNT; miss++)
        sum->misses[miss] += more->misses[miss];
    sum->match_seconds += more->match_seconds;
    sum->replace_seconds += more->replace_seconds;
}

static void add_row(Status *status, Table *table, const char **rest)
{
    PackedRow packed;
    take(rest, &packed, sizeof packed);
    Row *row = status_row(status, table, status->program->rules.items[packed.rule]);
    row->was_enabled |= packed.was_enabled;
    add_totals(&row->totals, &packed.totals);
    for (uint64_t i = 0; i < packed.reasons; i++) {
        PackedReason reason;
        take(rest, &reason, sizeof reason);
        status_reason(status, row, (Miss)reason.miss, *rest)->nodes += reason.nodes;
        *rest += strlen(*rest) + 1;
    }
}

static void add_table(Status *status, const char **rest)
{
    PackedTable packed;
    take(rest, &packed, sizeof packed);
    Table *table = status_table(status, status->program->passes.items[packed.pass]);
    table->order = (Order)packed.order;
    table->end = MAX(table->end, (PassEnd)packed.end);
    table->rounds = MAX(table->rounds, packed.rounds);
    table->runs += packed.runs;
    table->files++;
    for (uint64_t i = 0; i < packed.rows; i++)
        add_row(status, table, rest);
}

void status_add(Status *status, Str bytes)
{
    const char *rest = bytes.data;
    Packed packed;
    take(&rest, &packed, sizeof packed);
    status->has_times |= packed.has_times;
    for (uint64_t i = 0; i < packed.tables; i++)
        add_table(status, &rest);
}
