#include "cli/json.h"

json_t *cli_json_text(Cli *cli, const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    char *ascii = arena_printf(&cli->arena, "%s", text);
    for (char *c = ascii; *c; c++)
        if ((unsigned char)*c > 0x7F)
            *c = '?';
    return json_string(ascii);
}

static int put(const char *bytes, size_t size, void *writer)
{
    writer_bytes(writer, bytes, size);
    return 0;
}

bool cli_json_write(json_t *value, Writer *out)
{
    bool ok = json_dump_callback(value, put, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0;
    json_decref(value);
    writer_char(out, '\n');
    return ok;
}
