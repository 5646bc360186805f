/* Text files as editors save them. */
#include <errno.h>

#include "base/file.h"
#include "lang/parse.h"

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
    if (str_starts_with(text, str_of("\xEF\xBB\xBF")))
        text = (Str){text.data + 3, text.length - 3};
    else if (str_starts_with(text, str_of("\xFF\xFE")) || str_starts_with(text, str_of("\xFE\xFF")))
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
