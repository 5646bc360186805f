/* Text in columns: the first is set to the left, and the others, which hold numbers, to the right. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/arena.h"
#include "base/vec.h"
#include "base/writer.h"

typedef struct TableCell {
    Str text;
    uint32_t column;
} TableCell;

/* Start one as `(TextTable){.arena.heap = heap}`. */
typedef struct TextTable {
    Arena arena;
    Vec(TableCell) cells;
    IdVec widths;
} TextTable;

/* Starts a row with its first cell. Cells are made printable. */
PRINTF_LIKE(2) void table_row(TextTable *text_table, const char *format, ...);
PRINTF_LIKE(2) void table_cell(TextTable *text_table, const char *format, ...);
/* Writes the text_table and frees it. */
void table_finish(TextTable *text_table, Writer *out);

#endif
