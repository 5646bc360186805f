#include "base/json.h"

#include "base/utf8.h"

static bool is_plain(char c)
{
    return c >= ' ' && c < 0x7F && c != '"' && c != '\\';
}

void json_write_string(Writer *out, Str text)
{
    writer_char(out, '"');
    size_t plain = 0;
    while (plain < text.length && is_plain(text.data[plain]))
        plain++;
    writer_bytes(out, text.data, plain);
    for (size_t at = plain, length; at < text.length; at += MAX(length, 1)) {
        uint32_t code;
        length = utf8_decode((Str){text.data + at, text.length - at}, &code);
        if (!length)
            writer_char(out, '?');
        else if (code == '"' || code == '\\')
            writer_printf(out, "\\%c", (char)code);
        else if (code < ' ' || code == 0x7F)
            writer_printf(out, "\\u%04x", code);
        else
            writer_bytes(out, text.data + at, length);
    }
    writer_char(out, '"');
}

void json_write_text(Writer *out, const char *text)
{
    if (text)
        json_write_string(out, str_of(text));
    else
        writer_text(out, "null");
}
