/* Finding files in folders. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/cli.h"

bool cli_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *cli_join(Cli *cli, const char *folder, const char *name)
{
    return arena_printf(&cli->arena, "%s%s%s", folder, str_ends_with(str_of(folder), str_of("/")) ? "" : "/", name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool list_folder(Cli *cli, const char *folder, Paths *entries)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        diag_error(cli->diags, SPAN_OF_FILE(folder), "cannot read it: %s", strerror(errno));
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            vec_push(&cli->heap, entries, cli_join(cli, folder, entry->d_name));
    closedir(listing);
    if (entries->items)
        qsort(entries->items, entries->count, sizeof *entries->items, by_name);
    return true;
}

static bool is_at(const struct stat *status, const char *path)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == status->st_dev && other.st_ino == status->st_ino;
}

static bool has_one_of(const char *path, const char *const *extensions)
{
    while (*extensions && !path_has_extension(path, *extensions))
        extensions++;
    return *extensions;
}

bool cli_find_files(Cli *cli, const char *folder, const char *const *extensions, const char *skipped, Paths *found)
{
    Paths entries = {0};
    bool ok = list_folder(cli, folder, &entries);
    vec_each (path, &entries) {
        struct stat status;
        bool is_folder = lstat(*path, &status) == 0 && S_ISDIR(status.st_mode);
        if (is_folder && !is_at(&status, skipped))
            ok &= cli_find_files(cli, *path, extensions, skipped, found);
        else if (!is_folder && has_one_of(*path, extensions))
            vec_push(&cli->heap, found, *path);
    }
    vec_free(&cli->heap, &entries);
    return ok;
}

ExitCode cli_rule_files(Cli *cli, Paths *files)
{
    static const char *const EXTENSIONS[] = {".rules", NULL};
    *files = cli_values(cli, "rules");
    if (!files->count && !cli->operands.count)
        return cli_usage(cli, "`%s` needs a rule file or a folder of them", cli->command->name);
    vec_each (path, &cli->operands) {
        size_t before = files->count;
        if (!cli_is_folder(*path))
            vec_push(&cli->heap, files, *path);
        else if (!cli_find_files(cli, *path, EXTENSIONS, NULL, files))
            return EXIT_FAILED;
        if (files->count == before) {
            diag_error(cli->diags, SPAN_OF_FILE(*path), "it holds no .rules file");
            return EXIT_FAILED;
        }
    }
    return EXIT_DONE;
}
