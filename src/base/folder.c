#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *folder_join(Arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, str_ends_with(str_of(folder), str_of("/")) ? "" : "/", name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void close_listing(void *data)
{
    DIR **listing = data;
    if (*listing)
        closedir(*listing);
    *listing = NULL;
}

int folder_list(Arena *arena, const char *folder, Paths *entries)
{
    DIR **listing = heap_defer(arena->heap, sizeof(DIR *), close_listing);
    *listing = opendir(folder);
    if (!*listing)
        return errno;
    for (const struct dirent *entry; errno = 0, (entry = readdir(*listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            vec_push(arena->heap, entries, folder_join(arena, folder, entry->d_name));
    int error = errno;
    close_listing(listing);
    if (entries->items)
        qsort(entries->items, entries->count, sizeof *entries->items, by_name);
    return error;
}

/* What cannot be examined, such as a link that leads nowhere, is found, so that reading it says what is wrong. */
static bool search_entry(FolderSearch *search, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) {
        if (path_has_any_extension(path, search->extensions))
            vec_push(search->arena->heap, &search->found, path);
        return true;
    }
    if (!S_ISDIR(status.st_mode) || (search->skipped && file_is_same(path, search->skipped)))
        return true;
    if (!file_is_link(path))
        return folder_search(search, path);
    diag_warning(search->diags, SPAN_OF_FILE(path), "a link to a folder is searched only if it is named itself");
    return true;
}

bool folder_search(FolderSearch *search, const char *folder)
{
    Paths entries = {0};
    int error = folder_list(search->arena, folder, &entries);
    if (error)
        diag_error(search->diags, SPAN_OF_FILE(folder), "cannot read it: %s", strerror(error));
    bool ok = !error;
    vec_each (path, &entries)
        if (path_base(str_of(*path)).data[0] != '.')
            ok &= search_entry(search, *path);
    vec_free(search->arena->heap, &entries);
    return ok;
}
