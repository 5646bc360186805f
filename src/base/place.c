#include "base/place.h"

#include "base/file.h"
#include "os/path.h"

/* `folder` is resolved, and ends in a slash. So does the result. */
static void enter(Writer *folder, Str name)
{
    if (str_is(name, "..")) {
        if (!path_is_root((Str){folder->data, folder->length}))
            folder->length = path_folder((Str){folder->data, folder->length - 1}).length;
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
    const char *absolute = path_absolute(arena, folder);
    size_t root = os_root_length(absolute, strlen(absolute));
    writer_text(&resolved, folder_join(arena, arena_str(arena, (Str){absolute, root}).data, ""));
    for (const char *rest = absolute + root; *rest;) {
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

Str place_key(Places *places, Str place)
{
    PathBuffer buffer;
    const char *path = place.data[place.length] ? arena_str(places->arena, place).data : place.data;
    const char *key = os_path_key(path, &buffer);
    return key == path ? place : arena_str(places->arena, str_of(key));
}

const char *place_follow(Places *places, const char *place)
{
    PathBuffer target;
    if (os_read_link(place, &target) != 0)
        return NULL;
    return place_of(places, path_beside(places->arena, place, str_of(target.text)));
}
