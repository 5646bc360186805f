#include "onnx/io/data_file.h"

#include <sys/stat.h>

#include "base/hash.h"
#include "onnx/onnx.h"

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

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool data_is_input(const Emitter *emitter, const char *path)
{
    struct stat status;
    if (!emitter->model || stat(path, &status) != 0)
        return false;
    vec_each (file, &emitter->model->data_files)
        if (file->device == status.st_dev && file->inode == status.st_ino)
            return true;
    return false;
}

static bool contains(Str text, Str part)
{
    for (size_t at = 0; at + part.length <= text.length; at++)
        if (text.data[at] == part.data[0] && memcmp(text.data + at, part.data, part.length) == 0)
            return true;
    return false;
}

/* A model that needs the file has its name in it. */
static bool old_model_needs(Heap *heap, const char *model_path, const char *data_path)
{
    Str old;
    return exists(data_path) && file_map(heap, model_path, &old) == 0 && contains(old, path_base(str_of(data_path)));
}

static const char *path_by_contents(const Emitter *emitter, const char *model_path)
{
    uint64_t hash = 0;
    vec_each (piece, &emitter->pieces)
        hash = hash_mix(hash, hash_bytes(piece->bytes.data, piece->bytes.length));
    return arena_printf(&emitter->graph->arena, "%s.%016llx.data", model_path, (unsigned long long)hash);
}

static const char *spare_path(Arena *arena, const char *model_path)
{
    return arena_printf(arena, "%s.next.data", model_path);
}

bool onnx_was_interrupted(Arena *arena, const char *path)
{
    return exists(spare_path(arena, path));
}

const char *data_usual_path(Graph *graph, const char *model_path)
{
    return arena_printf(&graph->arena, "%s.data", model_path);
}

DataPlan data_plan(const Emitter *emitter, const char *model_path, bool in_place)
{
    if (!emitter->pieces.count)
        return (DataPlan){0};
    const char *usual = data_usual_path(emitter->graph, model_path);
    const char *spare = spare_path(&emitter->graph->arena, model_path);
    DataPlan plan = {usual, holds_the_data(emitter, usual),
                     .spare = in_place || data_is_input(emitter, spare) ? NULL : spare};
    if (plan.is_there || !exists(usual))
        return plan;
    if (!plan.spare || data_is_input(emitter, usual)) {
        plan.path = path_by_contents(emitter, model_path);
        plan.is_there = holds_the_data(emitter, plan.path);
    } else {
        plan.is_taken = old_model_needs(emitter->heap, model_path, usual);
    }
    return plan;
}

int data_write(const Emitter *emitter, const char *path, bool is_precious)
{
    AtomicFile *file;
    int error = file_create(emitter->heap, path, &file);
    if (error)
        return error;
    file->is_precious = is_precious;
    uint64_t size = 0;
    vec_each (piece, &emitter->pieces) {
        for (; size < piece->offset; size++)
            writer_char(&file->writer, 0);
        writer_str(&file->writer, piece->bytes);
        size += piece->bytes.length;
    }
    return file_commit(file);
}
