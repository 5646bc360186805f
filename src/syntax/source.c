/* Text files as editors save them. */
#include <assert.h>
#include <errno.h>

#include "base/file.h"
#include "base/utf16.h"
#include "syntax/parse.h"

#define UTF8_MARK "\xEF\xBB\xBF"

typedef enum Encoding { ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;

static Encoding encoding_of(Str saved)
{
    if (str_starts_with(saved, str_of("\xFF\xFE")))
        return ENCODING_UTF16_LITTLE;
    if (str_starts_with(saved, str_of("\xFE\xFF")))
        return ENCODING_UTF16_BIG;
    return ENCODING_UTF8;
}

static int convert(Heap *heap, Encoding from, Encoding to, Str *text)
{
    if (from == to)
        return 0;
    char *out = heap_alloc(heap, text->length + 1, 2);
    bool is_whole;
    if (from == ENCODING_UTF8)
        is_whole = utf16_from_utf8(*text, to == ENCODING_UTF16_BIG, out, &text->length);
    else
        is_whole = utf16_to_utf8(*text, from == ENCODING_UTF16_BIG, out, &text->length);
    text->data = out;
    return is_whole ? 0 : EILSEQ;
}

Str parse_encode_as(Heap *heap, Str text, Str saved)
{
    Writer out = writer_to_memory(heap);
    if (encoding_of(saved) != ENCODING_UTF8 || str_starts_with(saved, str_of(UTF8_MARK)))
        writer_text(&out, UTF8_MARK);
    writer_str(&out, text);
    Str encoded = writer_contents(&out);
    int error = convert(heap, ENCODING_UTF8, encoding_of(saved), &encoded);
    assert(!error); /* the text came from that encoding */
    (void)error;
    return encoded;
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

int parse_decode(Heap *heap, Str *text)
{
    int error = convert(heap, encoding_of(*text), ENCODING_UTF8, text);
    if (str_starts_with(*text, str_of(UTF8_MARK)))
        *text = (Str){text->data + strlen(UTF8_MARK), text->length - strlen(UTF8_MARK)};
    if (text->length >= UINT32_MAX)
        return EFBIG;
    *text = with_line_feeds(heap, *text);
    return error;
}

int parse_load_source(Heap *heap, const char *path, Source *source)
{
    *source = (Source){.path = path};
    int error = file_read(heap, path, &source->text);
    if (!error)
        error = parse_decode(heap, &source->text);
    return error;
}

const char *parse_source_error(int error)
{
    switch (error) {
    case EILSEQ: return "this UTF-16 text has half a surrogate pair, or ends in the middle of a character";
    case EFBIG: return "text must be smaller than 4 GiB";
    default: return strerror(error);
    }
}
