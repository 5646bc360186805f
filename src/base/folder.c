#include "base/folder.h"

#include <stdlib.h>

#include "base/file.h"
#include "os/folder.h"

bool folder_exists(const char *path)
{
    return os_file_info(path).kind == FILE_FOLDER;
}

const char *folder_join(Arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, path_names_folder(folder) ? "" : "/", name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void close_listing(void *listing)
{
    os_close_listing(listing);
}

int folder_list(Arena *arena, const char *folder, Paths *entries)
{
    Listing **listing = heap_defer(arena->heap, sizeof(Listing *), close_listing);
    int error = os_list_folder(folder, listing);
    for (const char *name; !error && (error = os_next_entry(*listing, &name)) == 0 && name;)
        vec_push(arena->heap, entries, folder_join(arena, folder, name));
    os_close_listing(listing);
    if (entries->items)
        qsort(entries->items, entries->count, sizeof *entries->items, by_name);
    return error;
}

/* What cannot be examined, such as a link that leads nowhere, is found, so that reading it says what is wrong. */
static bool search_entry(FolderSearch *search, const char *path)
{
    FileInfo info = os_file_info(path);
    if (info.kind == FILE_MISSING || info.kind == FILE_REGULAR) {
        if (search->is_wanted(path))
            vec_push(search->arena->heap, &search->found, path);
        return true;
    }
    if (info.kind != FILE_FOLDER || (search->skipped && os_is_same_file(info, os_file_info(search->skipped))))
        return true;
    if (os_entry_info(path).kind != FILE_LINK)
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
