/* Text files as editors save them. */
#include <errno.h>

#include "base/file.h"
#include "syntax/parse.h"

#define UTF8_MARK "\xEF\xBB\xBF"

static uint32_t unit_at(Str bytes, size_t at, bool big_endian)
{
    uint32_t first = (unsigned char)bytes.data[at], second = (unsigned char)bytes.data[at + 1];
    return big_endian ? first << 8 | second : second << 8 | first;
}

static Str from_utf16(Heap *heap, Str bytes, bool big_endian)
{
    static const uint32_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    Writer out = writer_to_memory(heap);
    for (size_t at = 2; at + 1 < bytes.length; at += 2) {
        uint32_t code = unit_at(bytes, at, big_endian);
        if (code >> 10 == 0x36 && at + 3 < bytes.length && unit_at(bytes, at + 2, big_endian) >> 10 == 0x37) {
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit_at(bytes, at, big_endian) & 0x3FF));
        }
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        writer_char(&out, (char)(leads[more] | code >> 6 * more));
        while (more--)
            writer_char(&out, (char)(0x80 | (code >> 6 * more & 0x3F)));
    }
    return writer_contents(&out);
}

static void write_unit(Writer *out, uint32_t unit, bool big_endian)
{
    writer_char(out, (char)(big_endian ? unit >> 8 : unit));
    writer_char(out, (char)(big_endian ? unit : unit >> 8));
}

/* `text` is made of characters that `from_utf16` gave, so it may hold half a surrogate pair. */
static void write_utf16(Writer *out, Str text, bool big_endian)
{
    write_unit(out, 0xFEFF, big_endian);
    for (size_t at = 0; at < text.length;) {
        uint32_t code = (unsigned char)text.data[at++];
        int more = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
        for (code &= 0x7FU >> more; more--;)
            code = code << 6 | (text.data[at++] & 0x3F);
        if (code >= 0x10000)
            write_unit(out, 0xD800 | (code - 0x10000) >> 10, big_endian);
        write_unit(out, code >= 0x10000 ? 0xDC00 | (code & 0x3FF) : code, big_endian);
    }
}

bool parse_is_utf16(Str saved)
{
    return str_starts_with(saved, str_of("\xFF\xFE")) || str_starts_with(saved, str_of("\xFE\xFF"));
}

Str parse_encode_as(Heap *heap, Str text, Str saved)
{
    Writer out = writer_to_memory(heap);
    if (str_starts_with(saved, str_of(UTF8_MARK)))
        writer_text(&out, UTF8_MARK);
    if (parse_is_utf16(saved))
        write_utf16(&out, text, saved.data[0] == '\xFE');
    else
        writer_str(&out, text);
    return writer_contents(&out);
}

static const char *find_lone_return(Str text, const char *from)
{
    const char *end = text.data + text.length;
    while ((from = memchr(from, '\r', (size_t)(end - from))) && from[1] == '\n')
        from++;
    return from;
}

/* A comment would otherwise swallow the rest of a file whose lines end in a carriage return alone. */
static Str with_line_feeds(Heap *heap, Str text)
{
    const char *found = find_lone_return(text, text.data);
    if (!found)
        return text;
    char *copy = memcpy(heap_new(heap, char, text.length + 1), text.data, text.length);
    for (; found; found = find_lone_return(text, found + 1))
        copy[found - text.data] = '\n';
    return (Str){copy, text.length};
}

Str parse_decode(Heap *heap, Str text)
{
    if (str_starts_with(text, str_of(UTF8_MARK)))
        text = (Str){text.data + 3, text.length - 3};
    else if (parse_is_utf16(text))
        text = from_utf16(heap, text, text.data[0] == '\xFE');
    return with_line_feeds(heap, text);
}

int parse_load_source(Heap *heap, const char *path, Source *source)
{
    Str text = {0};
    int error = file_read(heap, path, &text);
    if (error)
        return error;
    *source = (Source){path, parse_decode(heap, text)};
    return source->text.length < UINT32_MAX ? 0 : EFBIG;
}
