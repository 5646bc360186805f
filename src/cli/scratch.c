#include "cli/scratch.h"

#include "base/file.h"
#include "os/folder.h"
#include "os/signals.h"

static void remove_folder(void *context)
{
    const char *folder = *(const char **)context;
    if (folder)
        os_remove_folder(folder);
}

const char *scratch_folder(Cli *cli)
{
    const char **made = heap_defer(&cli->heap, sizeof(const char *), remove_folder);
    const char *parent = os_temporary_folder();
    char *folder = arena_printf(&cli->arena, "%s%s/regraft-XXXXXX", path_is_rooted(parent) ? "" : "./", parent);
    os_catch_stop();
    int error = os_make_private_folder(folder);
    if (error)
        diag_error(cli->diags, SPAN_OF_FILE(parent), "cannot make a folder in it: %s", strerror(error));
    else
        *made = folder;
    return *made;
}
