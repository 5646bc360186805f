#include "formats/onnx/data_file.h"

#include "base/hash.h"
#include "formats/onnx/onnx_file.h"

enum { HASH_DIGITS = 16 };

/* A link does not count: it may lead somewhere that only the old model was allowed to follow. */
static bool holds_the_data(const Emitter *emitter, const char *path)
{
    Str contents;
    if (file_map_regular(emitter->heap, path, &contents) != 0 || contents.length != emitter->data_size)
        return false;
    vec_each (piece, &emitter->pieces)
        if (!str_equal((Str){contents.data + piece->offset, piece->bytes.length}, piece->bytes))
            return false;
    return true;
}

bool data_is_input(const Emitter *emitter, const char *path)
{
    if (!emitter->model)
        return false;
    FileInfo info = os_file_info(path);
    vec_each (file, &emitter->model->data_files)
        if (os_is_same_file(file->info, info))
            return true;
    return false;
}

const char *onnx_usual_data_path(Arena *arena, const char *path)
{
    return arena_printf(arena, "%s.data", path);
}

const char *onnx_spare_data_path(Arena *arena, const char *path)
{
    return arena_printf(arena, "%s.next.data", path);
}

bool onnx_was_interrupted(Arena *arena, const char *path, unsigned data_rights)
{
    return data_rights & DATA_MAY_WRITE_SPARE && file_exists(onnx_spare_data_path(arena, path));
}

/* A file of that name with other contents is someone else's, or damaged, and stays. */
static void name_by_contents(const Emitter *emitter, const char *model_path, DataPlan *plan)
{
    uint64_t hash = 0;
    vec_each (piece, &emitter->pieces)
        hash = hash_mix(hash, hash_bytes(piece->bytes.data, piece->bytes.length));
    do {
        plan->path =
            arena_printf(&emitter->graph->arena, "%s.%0*llx.data", model_path, HASH_DIGITS, (unsigned long long)hash++);
        plan->is_there = holds_the_data(emitter, plan->path);
    } while (!plan->is_there && file_exists(plan->path));
}

static bool is_named_by_contents(const char *path, const char *model_path)
{
    if (!str_starts_with(str_of(path), str_of(model_path)))
        return false;
    const char *rest = path + strlen(model_path);
    return *rest == '.' && strspn(rest + 1, "0123456789abcdef") == HASH_DIGITS &&
           strcmp(rest + 1 + HASH_DIGITS, ".data") == 0;
}

/* New data is as private as the most private file of the old data, or else as the old model. */
static void find_predecessor(DataPlan *plan, const Paths *old_data, const char *model_path)
{
    vec_each (path, old_data) {
        FileInfo info = os_file_info(*path);
        if (info.kind == FILE_MISSING)
            continue;
        if (plan->predecessor.kind != FILE_MISSING)
            info.access.mode &= plan->predecessor.access.mode;
        plan->predecessor = info;
    }
    if (plan->predecessor.kind == FILE_MISSING)
        plan->predecessor = os_file_info(model_path);
}

static bool includes_file(const Paths *paths, const char *file)
{
    vec_each (path, paths)
        if (file_would_replace(file, *path))
            return true;
    return false;
}

DataPlan data_plan(const Emitter *emitter, const char *model_path, unsigned rights)
{
    if (!emitter->pieces.count)
        return (DataPlan){0};
    Arena *arena = &emitter->graph->arena;
    Paths old_data = onnx_data_paths(arena, model_path, (Str){0});
    DataPlan plan = {.path = onnx_usual_data_path(arena, model_path)};
    find_predecessor(&plan, &old_data, model_path);
    if (rights & DATA_MAY_WRITE_SPARE) {
        plan.spare = onnx_spare_data_path(arena, model_path);
        vec_push(arena->heap, &plan.obsolete, plan.spare);
    }
    plan.is_there = holds_the_data(emitter, plan.path);
    plan.is_taken = !plan.is_there && includes_file(&old_data, plan.path);
    if (!plan.is_there && (!(rights & DATA_MAY_WRITE_USUAL) || (plan.is_taken && !plan.spare))) {
        plan.is_taken = false;
        name_by_contents(emitter, model_path, &plan);
    }
    vec_each (old, &old_data)
        if (rights & DATA_MAY_DROP_OLD && is_named_by_contents(*old, model_path) && strcmp(*old, plan.path) != 0)
            vec_push(arena->heap, &plan.obsolete, *old);
    vec_free(arena->heap, &old_data);
    return plan;
}

int data_write(const Emitter *emitter, const DataPlan *plan, const char *path, bool is_precious)
{
    AtomicFile *file;
    int error = file_create(emitter->heap, path, &file);
    if (error)
        return error;
    if (plan->predecessor.kind != FILE_MISSING)
        file_inherit(file, plan->predecessor.access);
    file->is_precious |= is_precious;
    uint64_t size = 0;
    vec_each (piece, &emitter->pieces) {
        for (; size < piece->offset; size++)
            writer_char(&file->writer, 0);
        writer_str(&file->writer, piece->bytes);
        size += piece->bytes.length;
    }
    return file_commit(file);
}

uint64_t onnx_data_digest(const Graph *graph)
{
    const ModelSource *model = graph->dialect_data;
    uint64_t digest = 0;
    vec_each (file, &model->data_files)
        digest = hash_mix(digest, hash_bytes(file->contents.data, file->contents.length));
    return digest;
}
