/* Text in columns: the first is set to the left, and the others, which hold numbers, to the right. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/arena.h"
#include "base/vec.h"
#include "base/writer.h"

typedef struct GridCell {
    Str text;
    uint32_t column;
} GridCell;

/* Start one as `(Grid){.arena.heap = heap}`. */
typedef struct Grid {
    Arena arena;
    Vec(GridCell) cells;
    IdVec widths;
} Grid;

/* Starts a row with its first cell. Cells are made printable. */
PRINTF_LIKE(2) void grid_row(Grid *grid, const char *format, ...);
PRINTF_LIKE(2) void grid_cell(Grid *grid, const char *format, ...);
/* Writes the grid and frees it. */
void grid_finish(Grid *grid, Writer *out);

#endif
