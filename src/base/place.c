#include "base/place.h"

#include "base/file.h"

/* `folder` is resolved, and ends in a slash. So does the result. */
static void enter(Writer *folder, Str name)
{
    if (str_is(name, "..")) {
        Str without_slash = {folder->data, folder->length - 1};
        folder->length = MAX(path_folder(without_slash).length, 1);
        return;
    }
    if (!name.length || str_is(name, "."))
        return;
    writer_str(folder, name);
    PathBuffer real;
    if (os_real_path(writer_contents(folder).data, &real) == 0) {
        folder->length = 0;
        writer_text(folder, real.text);
    }
    if (folder->data[folder->length - 1] != '/')
        writer_char(folder, '/');
}

static const char *resolve_folder(Arena *arena, const char *folder)
{
    PathBuffer real;
    if (os_real_path(folder, &real) == 0)
        return folder_join(arena, real.text, "");
    Writer resolved = writer_to_memory(arena->heap);
    writer_char(&resolved, '/');
    for (const char *rest = path_absolute(arena, folder); *rest;) {
        Str name = {rest, strcspn(rest, "/")};
        enter(&resolved, name);
        rest += name.length + (rest[name.length] == '/');
    }
    return writer_take(&resolved, arena).data;
}

const char *place_of_folder(Places *places, Str folder)
{
    Arena *arena = places->arena;
    if (!folder.length)
        folder = str_of(".");
    if (!strmap_get(&places->folders, folder)) {
        folder = arena_str(arena, folder);
        vec_push(arena->heap, &places->resolved, resolve_folder(arena, folder.data));
        *strmap_at(arena->heap, &places->folders, folder) = (uint32_t)places->resolved.count;
    }
    return places->resolved.items[strmap_get(&places->folders, folder) - 1];
}

const char *place_of(Places *places, const char *path)
{
    Str folder = path_folder(str_of(path));
    return arena_printf(places->arena, "%s%s", place_of_folder(places, folder), path + folder.length);
}

const char *place_follow(Places *places, const char *place)
{
    PathBuffer target;
    if (os_read_link(place, &target) != 0)
        return NULL;
    return place_of(places, path_beside(places->arena, place, str_of(target.text)));
}
