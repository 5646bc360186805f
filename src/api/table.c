/* The status table, as rows and as text. */
#include "api/table.h"

#include "api/guard.h"

enum { COLUMN_COUNT = RG_COLUMN_LOST + 1 };

typedef struct TableRow {
    const char *pass, *rule;
    uint64_t counts[COLUMN_COUNT];
} TableRow;

struct rg_table {
    Handle handle;
    Arena arena;
    Vec(TableRow) rows;
    const char *text;
};

static void copy_row(void *context, const StatusRow *row)
{
    rg_table *table = context;
    TableRow copy = {arena_str(&table->arena, row->pass->def.name).data,
                     arena_str(&table->arena, row->rule->def.name).data,
                     {row->fired, row->condition, row->refused, row->lost}};
    vec_push(&table->handle.heap, &table->rows, copy);
}

static rg_status fill(void *object, const void *status, rg_log *log)
{
    (void)log;
    rg_table *table = object;
    table->arena.heap = &table->handle.heap;
    Writer text = writer_to_memory(&table->handle.heap);
    if (status) {
        status_each_row(status, copy_row, table);
        status_write(status, &text);
    }
    table->text = writer_contents(&text).data;
    return RG_OK;
}

rg_status api_table_new(const Status *counted, rg_table **table, rg_log *log)
{
    rg_status status;
    *table = handle_new(sizeof(rg_table), fill, counted, log, &status);
    return status;
}

rg_status rg_table_new(const rg_graph *graph, rg_table **table, rg_log *log)
{
    *table = NULL;
    if (graph->handle.exhausted)
        return guard_misuse(log, "memory ran out in this graph");
    if (!graph->status)
        return guard_misuse(log, "a table needs a run with the setting `status` or `profile`");
    return api_table_new(graph->status, table, log);
}

const char *rg_table_text(const rg_table *table)
{
    return table->text;
}

size_t rg_table_row_count(const rg_table *table)
{
    return table->rows.count;
}

const char *rg_table_pass(const rg_table *table, size_t row)
{
    return row < table->rows.count ? table->rows.items[row].pass : NULL;
}

const char *rg_table_rule(const rg_table *table, size_t row)
{
    return row < table->rows.count ? table->rows.items[row].rule : NULL;
}

uint64_t rg_table_cell(const rg_table *table, size_t row, rg_column column)
{
    if (row >= table->rows.count || (unsigned)column >= COLUMN_COUNT)
        return 0;
    return table->rows.items[row].counts[column];
}

void rg_table_free(rg_table *table)
{
    handle_free(table);
}
