#include "base/printable.h"

#include "base/utf8.h"

static bool is_printable(uint32_t code)
{
    static const struct {
        uint32_t first, last;
    } EXCLUDED[] = {
        {0x00, 0x1F},     /* controls */
        {0x7F, 0x9F},     /* controls */
        {0x2028, 0x202E}, /* line and paragraph separators, embeddings and overrides of direction */
        {0x2066, 0x2069}, /* isolates of direction */
    };
    for (size_t i = 0; i < COUNT_OF(EXCLUDED); i++)
        if (code >= EXCLUDED[i].first && code <= EXCLUDED[i].last)
            return false;
    return true;
}

size_t printable_length(Str text)
{
    uint32_t code;
    size_t length = utf8_decode(text, &code);
    return length && is_printable(code) ? length : 0;
}

void printable_escape(Writer *out, char byte)
{
    static const char DIGITS[] = "0123456789abcdef";
    writer_bytes(out, (char[]){'\\', 'x', DIGITS[(unsigned char)byte >> 4], DIGITS[byte & 15]}, 4);
}

void printable_write(Writer *out, Str text)
{
    for (size_t at = 0, length; at < text.length; at += MAX(length, 1)) {
        length = printable_length((Str){text.data + at, text.length - at});
        if (length)
            writer_bytes(out, text.data + at, length);
        else
            printable_escape(out, text.data[at]);
    }
}

void printable_vprintf(Writer *out, const char *format, va_list arguments)
{
    Writer raw = writer_to_memory(out->heap);
    writer_vprintf(&raw, format, arguments);
    printable_write(out, writer_contents(&raw));
    writer_free(&raw);
}

void printable_line(Writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printable_vprintf(out, format, arguments);
    va_end(arguments);
    writer_char(out, '\n');
}

void printable_printf(Writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printable_vprintf(out, format, arguments);
    va_end(arguments);
}

void printable_quote(Writer *out, Str text, char quote)
{
    static const char special[] = "\n\r\t\\\"", letters[] = "nrt\\\"";
    writer_char(out, quote);
    for (size_t i = 0, length; i < text.length; i += MAX(length, 1)) {
        const char *found = memchr(special, text.data[i], sizeof special - 1);
        length = printable_length((Str){text.data + i, text.length - i});
        if (found)
            writer_bytes(out, (char[]){'\\', letters[found - special]}, 2);
        else if (length && text.data[i] != quote)
            writer_bytes(out, text.data + i, length);
        else
            printable_escape(out, text.data[i]);
    }
    writer_char(out, quote);
}
