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
static Str text_of(TextTable *text_table, const char *format, va_list arguments)
{
    if (!strchr(format, '%'))
        return arena_str(&text_table->arena, str_of(format));
    Writer shown = writer_to_memory(text_table->arena.heap);
    printable_vprintf(&shown, format, arguments);
    return writer_take(&shown, &text_table->arena);
}

static void add(TextTable *text_table, uint32_t column, const char *format, va_list arguments)
{
    Heap *heap = text_table->arena.heap;
    Str text = text_of(text_table, format, arguments);
    vec_push(heap, &text_table->cells, (TableCell){text, column});
    if (column == text_table->widths.count)
        vec_push(heap, &text_table->widths, 0);
    text_table->widths.items[column] = MAX(text_table->widths.items[column], characters_in(text));
}

void table_row(TextTable *text_table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(text_table, 0, format, arguments);
    va_end(arguments);
}

void table_cell(TextTable *text_table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(text_table, vec_last(&text_table->cells).column + 1, format, arguments);
    va_end(arguments);
}

void table_finish(TextTable *text_table, Writer *out)
{
    uint32_t owed = 0; /* spaces after a first cell, written only if another follows */
    vec_each (cell, &text_table->cells) {
        uint32_t slack = text_table->widths.items[cell->column] - characters_in(cell->text);
        for (uint32_t spaces = cell->column ? owed + GAP + slack : 0; spaces; spaces--)
            writer_char(out, ' ');
        owed = cell->column ? 0 : slack;
        writer_str(out, cell->text);
        if (cell == &vec_last(&text_table->cells) || cell[1].column == 0)
            writer_char(out, '\n');
    }
    vec_free(text_table->arena.heap, &text_table->cells);
    vec_free(text_table->arena.heap, &text_table->widths);
    arena_free(&text_table->arena);
}
