/* --plugin in a statically linked program, which has no loader. */
#include "cli/plugins.h"

bool plugins_open(Cli *cli)
{
    const char *path = cli_value(cli, "plugin");
    if (!path)
        return true;
    diag_error(cli->diags, SPAN_OF_FILE(path), "this regraft is linked statically, so it cannot load plug-ins");
    diag_help(cli->diags, "the command that comes with the Python wheel can, and so can one built from the source");
    return false;
}
