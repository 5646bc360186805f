#include "lsp/names/library.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"
#include "engine/engine.h"
#include "lsp/uri.h"
#include "os/process.h"

#define COPIES "/regraft/built-in-"

enum { DIGEST_DIGITS = 16, READ_ONLY = 0444 };

static const char *cache_folder(Arena *arena)
{
    static const struct {
        const char *variable, *below;
    } PLACES[] = {{"XDG_CACHE_HOME", ""}, {"LOCALAPPDATA", ""}, {"HOME", "/.cache"}};
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        const char *value = os_environment(PLACES[i].variable);
        const char *folder = uri_normal_path(arena, arena_printf(arena, "%s%s", value ? value : "", PLACES[i].below));
        if (value && *value && uri_path_is_absolute(folder))
            return folder;
    }
    return NULL;
}

static int copy_file(Arena *arena, const char *path, Str text)
{
    Str old;
    if (file_read(arena->heap, path, &old) == 0 && str_equal(old, text))
        return 0;
    AtomicFile *file;
    int error = file_make_folder(arena->heap, arena_str(arena, path_folder(str_of(path))).data);
    if (!error && file_exists(path))
        error = os_remove(path);
    if (!error)
        error = file_create_expendable(arena->heap, path, &file);
    if (error)
        return error;
    writer_str(&file->writer, text);
    file->mode = READ_ONLY;
    return file_commit(file);
}

int library_copy(Arena *arena, const char **folder)
{
    const char *cache = cache_folder(arena);
    if (!cache)
        return ENOENT;
    uint64_t digest = 0;
    for (const BuiltinFile *file = engine_library; file->path; file++)
        digest = hash_mix(digest, hash_bytes(file->text.data, file->text.length));
    *folder = arena_printf(arena, "%s" COPIES "%0*" PRIx64, cache, DIGEST_DIGITS, digest);
    int error = 0;
    for (const BuiltinFile *file = engine_library; file->path && !error; file++)
        error = copy_file(arena, arena_printf(arena, "%s/%s", *folder, file->path), file->text);
    return error;
}

const char *library_path_of_copy(const char *path)
{
    const char *digest = strstr(path, COPIES);
    if (!digest)
        return NULL;
    digest += strlen(COPIES);
    bool is_digest = strspn(digest, "0123456789abcdef") == DIGEST_DIGITS && digest[DIGEST_DIGITS] == '/';
    return is_digest ? digest + DIGEST_DIGITS + 1 : NULL;
}
