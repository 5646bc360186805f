/* The comments of graph text, which a graph does not hold. */
#include "formats/text/text.h"

/* `at` is an opening quote. Returns what follows the closing one. */
static const char *skip_quoted(const char *at, const char *end)
{
    char quote = *at++;
    while (at < end && *at != quote)
        at += *at == '\\' ? 2 : 1;
    return MIN(at + 1, end);
}

bool text_write_comments(Str text, Writer *out)
{
    bool has_code = false, has_moved = false;
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        if (*at == '#') {
            size_t length = strcspn(at, "\r\n");
            writer_bytes(out, at, length);
            writer_char(out, '\n');
            has_moved |= has_code;
            at += length;
        } else if (*at == '"' || *at == '`') {
            has_code = true;
            at = skip_quoted(at, end);
        } else {
            has_code |= (unsigned char)*at++ > ' ';
        }
    }
    return has_moved;
}
