/* The status of one run as bytes for another process, and such bytes added up. */
#include "base/serialize.h"
#include "observe/status_table.h"

static void pack_row(Writer *out, const Row *row)
{
    serialize_number(out, row->rule->def.index);
    serialize_number(out, row->was_enabled);
    writer_bytes(out, &row->totals, sizeof row->totals);
    serialize_number(out, row->reasons.count);
    vec_each (reason, &row->reasons) {
        serialize_number(out, reason->miss);
        serialize_string(out, reason->text);
        serialize_number(out, reason->nodes);
    }
}

static void pack_table(Writer *out, const Table *table)
{
    serialize_number(out, table->pass->def.index);
    serialize_number(out, table->order);
    serialize_number(out, table->end);
    serialize_number(out, table->rounds);
    serialize_number(out, table->runs);
    writer_bytes(out, &table->saturation, sizeof table->saturation);
    serialize_number(out, table->rows.count);
    vec_each (row, &table->rows)
        pack_row(out, row);
}

Str status_pack(const Status *status, Heap *heap)
{
    Writer out = writer_to_memory(heap);
    serialize_number(&out, status->has_times);
    vec_each (table, &status->tables)
        pack_table(&out, table);
    return writer_contents(&out);
}

static void add_counts(uint64_t *sums, const uint64_t *more)
{
    for (Count kind = 0; kind < COUNT_KINDS; kind++)
        sums[kind] += more[kind];
}

/* Of two late rounds that share a cell, only the later can get a column. */
static void add_totals(Totals *sum, const Totals *more)
{
    for (size_t i = 0; i < COUNT_OF(sum->cells); i++) {
        if (more->cells[i].round > sum->cells[i].round)
            sum->cells[i] = more->cells[i];
        else if (more->cells[i].round == sum->cells[i].round)
            add_counts(sum->cells[i].counts, more->cells[i].counts);
    }
    add_counts(sum->counts, more->counts);
    sum->held_back += more->held_back;
    for (Miss miss = 0; miss < MISS_COUNT; miss++)
        sum->misses[miss] += more->misses[miss];
    sum->match_seconds += more->match_seconds;
    sum->replace_seconds += more->replace_seconds;
}

static void add_row(Status *status, Table *table, Str *bytes)
{
    uint64_t rule = deserialize_number(bytes);
    assert(rule < status->program->rules.count);
    Row *row = status_row(status, table, status->program->rules.items[rule]);
    row->was_enabled |= deserialize_number(bytes);
    Totals totals;
    deserialize_bytes(bytes, &totals, sizeof totals);
    add_totals(&row->totals, &totals);
    for (uint64_t reasons = deserialize_number(bytes); reasons > 0; reasons--) {
        Miss miss = (Miss)deserialize_number(bytes);
        Reason *reason = status_reason(status, row, miss, deserialize_text(bytes).data);
        reason->nodes += deserialize_number(bytes);
    }
}

static void add_table(Status *status, Str *bytes)
{
    uint64_t pass = deserialize_number(bytes);
    assert(pass < status->program->passes.count);
    Table *table = status_table(status, status->program->passes.items[pass]);
    table->order = (Order)deserialize_number(bytes);
    PassEnd end = (PassEnd)deserialize_number(bytes);
    table->end = MAX(table->end, end);
    uint64_t rounds = deserialize_number(bytes);
    table->rounds = MAX(table->rounds, rounds);
    table->runs += deserialize_number(bytes);
    table->files++;
    SaturationTotals saturation;
    deserialize_bytes(bytes, &saturation, sizeof saturation);
    saturation_add(&table->saturation, &saturation);
    for (uint64_t rows = deserialize_number(bytes); rows > 0; rows--)
        add_row(status, table, bytes);
}

void status_add(Status *status, Str bytes)
{
    status->has_times |= deserialize_number(&bytes);
    while (bytes.length)
        add_table(status, &bytes);
}
