/* What the commands that write JSON share. Jansson fails only for want of memory, and then gives NULL. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <jansson.h>

#include "cli/cli.h"

/* A path or a name may be any bytes, but JSON is UTF-8. NULL becomes null. */
json_t *cli_json_text(Cli *cli, const char *text);
/* Writes the value with a newline, and releases it. False if memory ran out, here or in making it. */
bool cli_json_write(json_t *value, Writer *out);

#endif
