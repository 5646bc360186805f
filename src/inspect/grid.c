#include "inspect/grid.h"

enum { GAP = 2 };

static uint32_t characters_in(Str text)
{
    uint32_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += ((unsigned char)text.data[i] & 0xC0) != 0x80;
    return count;
}

static void add(Grid *grid, uint32_t column, const char *format, va_list arguments)
{
    Heap *heap = grid->arena.heap;
    Str text = str_of(arena_vprintf(&grid->arena, format, arguments));
    vec_push(heap, &grid->cells, (GridCell){text, column});
    if (column == grid->widths.count)
        vec_push(heap, &grid->widths, 0);
    grid->widths.items[column] = MAX(grid->widths.items[column], characters_in(text));
}

void grid_row(Grid *grid, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(grid, 0, format, arguments);
    va_end(arguments);
}

void grid_cell(Grid *grid, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(grid, vec_last(&grid->cells).column + 1, format, arguments);
    va_end(arguments);
}

void grid_write_printable(Writer *out, Str text)
{
    for (size_t i = 0; i < text.length; i++)
        writer_char(out, (char)((unsigned char)text.data[i] < ' ' || text.data[i] == 0x7F ? '?' : text.data[i]));
}

void grid_finish(Grid *grid, Writer *out)
{
    uint32_t owed = 0; /* spaces after a first cell, written only if another follows */
    vec_each (cell, &grid->cells) {
        uint32_t slack = grid->widths.items[cell->column] - characters_in(cell->text);
        if (cell->column)
            writer_printf(out, "%*s", (int)(owed + GAP + slack), "");
        owed = cell->column ? 0 : slack;
        grid_write_printable(out, cell->text);
        if (cell == &vec_last(&grid->cells) || cell[1].column == 0)
            writer_char(out, '\n');
    }
    vec_free(grid->arena.heap, &grid->cells);
    vec_free(grid->arena.heap, &grid->widths);
    arena_free(&grid->arena);
}
