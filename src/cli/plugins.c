#include "cli/plugins.h"

#include "base/file.h"
#include "base/hash.h"
#include "os/library.h"

/* What RG_PLUGIN defines. */
static const char SYMBOL[] = "regraft_plugin";

static bool digest_file(Cli *cli, const char *path, uint64_t *digest)
{
    FileKind kind = os_file_info(path).kind;
    if (kind != FILE_MISSING && kind != FILE_REGULAR) {
        diag_error(cli->diags, SPAN_OF_FILE(path), "a plug-in must be a plain file");
        return false;
    }
    Heap *scratch = heap_child(&cli->heap);
    Str contents;
    int error = file_read(scratch, path, &contents);
    bool is_whole = !error && !os_library_is_truncated(contents.data, contents.length);
    if (error)
        diag_error(cli->diags, SPAN_OF_FILE(path), "cannot read this plug-in: %s", strerror(error));
    else if (!is_whole)
        diag_error(cli->diags, SPAN_OF_FILE(path), "cannot load this plug-in: the end of the file is missing");
    else
        *digest = hash_bytes(contents.data, contents.length);
    heap_close(scratch);
    return is_whole;
}

static void report_unloadable(Cli *cli, const char *path, const char *why)
{
    diag_error(cli->diags, SPAN_OF_FILE(path), "cannot load this plug-in: %s", why);
    if (strstr(why, "undefined symbol: rg_"))
        diag_help(cli->diags, "regraft %s has no such function; was it built for a later release?", rg_version());
    else
        diag_help(cli->diags, "a plug-in is a shared library, as `cc -shared -fPIC my.c -o my.so` makes");
}

static bool check_description(Cli *cli, const char *path, const rg_plugin *description)
{
    if (!description || (description->interface_version == RG_PLUGIN_INTERFACE && !description->extend)) {
        diag_error(cli->diags, SPAN_OF_FILE(path), "this library is no plug-in: it has no entry point");
        diag_help(cli->diags, "name one with `RG_PLUGIN(my_function);`");
    } else if (description->interface_version != RG_PLUGIN_INTERFACE) {
        diag_error(cli->diags, SPAN_OF_FILE(path), "it was built for plug-in interface %d, and regraft %s has %d",
                   description->interface_version, rg_version(), RG_PLUGIN_INTERFACE);
        diag_help(cli->diags, "build it again with this release's regraft.h");
    } else if (!description->version || description->version() != rg_version()) { /* each copy has its own text */
        diag_error(cli->diags, SPAN_OF_FILE(path), "this plug-in has a copy of the regraft library of its own");
        diag_help(cli->diags, "link it without the library: the program provides every function of regraft.h");
    } else {
        return true;
    }
    return false;
}

static bool open_plugin(Cli *cli, const char *path)
{
    Plugin plugin = {path, .absolute_path = path_absolute(&cli->arena, path), .lock = &cli->plugin_lock};
    if (!digest_file(cli, path, &plugin.digest))
        return false;
    const char *why = NULL;
    SharedLibrary *library =
        os_library_open(path_is_rooted(path) ? path : arena_printf(&cli->arena, "./%s", path), &why);
    if (!library) {
        report_unloadable(cli, path, why);
        return false;
    }
    plugin.description = os_library_find(library, SYMBOL);
    if (!check_description(cli, path, plugin.description))
        return false;
    vec_each (earlier, &cli->plugins)
        if (earlier->description == plugin.description)
            return true;
    vec_push(&cli->heap, &cli->plugins, plugin);
    return true;
}

bool plugins_open(Cli *cli)
{
    os_mutex_init(&cli->plugin_lock);
    Paths paths = cli_values(cli, "plugin");
    vec_each (path, &paths)
        if (!open_plugin(cli, *path))
            return false;
    return true;
}
