#include "base/json.h"

/* The length of the well-formed character that `text` starts with, or 0. */
static size_t character_length(Str text)
{
    static const uint32_t LEAST[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > text.length)
        return 0;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < LEAST[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

void json_write_string(Writer *out, Str text)
{
    writer_char(out, '"');
    for (size_t at = 0, length; at < text.length; at += MAX(length, 1)) {
        unsigned char first = (unsigned char)text.data[at];
        length = character_length((Str){text.data + at, text.length - at});
        if (!length)
            writer_char(out, '?');
        else if (first == '"' || first == '\\')
            writer_printf(out, "\\%c", first);
        else if (first < ' ' || first == 0x7F)
            writer_printf(out, "\\u%04x", first);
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
