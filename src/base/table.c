#include "base/table.h"

#include "base/printable.h"

enum { GAP = 2 };

static uint32_t characters_in(Str text)
{
    uint32_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += ((unsigned char)text.data[i] & 0xC0) != 0x80;
    return count;
}

/* Most cells of a status table are a bare dot. */
static Str text_of(Grid *grid, const char *format, va_list arguments)
{
    if (!strchr(format, '%'))
        return arena_str(&grid->arena, str_of(format));
    Writer shown = writer_to_memory(grid->arena.heap);
    printable_vprintf(&shown, format, arguments);
    Str text = arena_str(&grid->arena, writer_contents(&shown));
    writer_free(&shown);
    return text;
}

static void add(Grid *grid, uint32_t column, const char *format, va_list arguments)
{
    Heap *heap = grid->arena.heap;
    Str text = text_of(grid, format, arguments);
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

void grid_finish(Grid *grid, Writer *out)
{
    uint32_t owed = 0; /* spaces after a first cell, written only if another follows */
    vec_each (cell, &grid->cells) {
        uint32_t slack = grid->widths.items[cell->column] - characters_in(cell->text);
        for (uint32_t spaces = cell->column ? owed + GAP + slack : 0; spaces; spaces--)
            writer_char(out, ' ');
        owed = cell->column ? 0 : slack;
        writer_str(out, cell->text);
        if (cell == &vec_last(&grid->cells) || cell[1].column == 0)
            writer_char(out, '\n');
    }
    vec_free(grid->arena.heap, &grid->cells);
    vec_free(grid->arena.heap, &grid->widths);
    arena_free(&grid->arena);
}
