#include "lsp/lines.h"

#include "base/utf8.h"

Lines lines_of(Heap *heap, Str text)
{
    Lines lines = {.text = text};
    vec_push(heap, &lines.starts, 0);
    for (size_t at = 0; at < text.length; at++) {
        char c = text.data[at];
        if (c == '\n' || (c == '\r' && (at + 1 == text.length || text.data[at + 1] != '\n')))
            vec_push(heap, &lines.starts, (uint32_t)at + 1);
    }
    return lines;
}

/* Moves over one character, and returns how many columns it takes. A byte that is not UTF-8 takes one. */
static uint32_t advance(Str text, PositionEncoding encoding, uint32_t *at)
{
    uint32_t code;
    uint32_t bytes = (uint32_t)utf8_decode((Str){text.data + *at, text.length - *at}, &code);
    bytes = MAX(bytes, 1);
    *at += bytes;
    if (encoding == POSITIONS_UTF8)
        return bytes;
    return 1 + (encoding == POSITIONS_UTF16 && bytes == 4);
}

uint32_t lines_offset(const Lines *lines, PositionEncoding encoding, Position position)
{
    Str text = lines->text;
    if (position.line >= lines->starts.count)
        return (uint32_t)text.length;
    uint32_t at = lines->starts.items[position.line], column = 0;
    while (column < position.character && at < text.length && text.data[at] != '\n' && text.data[at] != '\r')
        column += advance(text, encoding, &at);
    return at;
}

Position lines_position(const Lines *lines, PositionEncoding encoding, uint32_t offset)
{
    size_t low = 0, high = lines->starts.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (lines->starts.items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    Position position = {(uint32_t)low, 0};
    for (uint32_t at = lines->starts.items[low]; at < offset && at < lines->text.length;)
        position.character += advance(lines->text, encoding, &at);
    return position;
}
