/* The model and its external data, as files. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "onnx/io/emitter.h"
#include "onnx/onnx.h"

#define MOST_MODEL_BYTES INT32_MAX /* what protobuf's parsers take */

static bool is_typed(const Type *type)
{
    return type && (type->kind != TYPE_TENSOR || type->dtype);
}

/* The first input or output that lacks a type, or NO_NODE. */
static NodeId untyped_port(Graph *graph)
{
    const Region *region = graph_region(graph, MAIN_REGION);
    vec_each (input, &region->inputs)
        if (!is_typed(graph_extra(graph, *input)->declared) && !is_typed(graph_type(graph, *input)))
            return *input;
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++) {
        NodeId value = graph_operand(graph, region->result, i);
        if (!is_typed(region->outputs[i].declared) && !is_typed(graph_type(graph, value)))
            return value;
    }
    return NO_NODE;
}

/* Graph text may leave types out, but ONNX may not. */
static void complete_types(Graph *graph, const char *path, Diags *diags)
{
    if (graph->dialect_data || !untyped_port(graph))
        return;
    if (graph->dialect && graph->dialect->infer_all)
        graph->dialect->infer_all(graph, SHAPES_TRUST, diags);
    if (untyped_port(graph)) {
        diag_warning(diags, SPAN_OF_FILE(path),
                     "an input or an output has no type, so runtimes will reject this model");
        diag_help(diags, "give them types, as in `graph main(x: f32[N, 8])`");
    }
}

static bool report(const Emitter *emitter, const char *path, Diags *diags)
{
    if (emitter->error) {
        diag_error(diags, SPAN_OF_FILE(path), "cannot write ONNX: %s", emitter->error);
    } else if (encoder_size(&emitter->out) > MOST_MODEL_BYTES) {
        diag_error(diags, SPAN_OF_FILE(path), "cannot write ONNX: the model would exceed 2 GB");
        if (!emitter->external.location.length)
            diag_help(diags, "write it to a file, which can have external data");
    }
    return !emitter->error && encoder_size(&emitter->out) <= MOST_MODEL_BYTES;
}

bool onnx_write(Graph *graph, Writer *out, Diags *diags)
{
    const char *path = graph->path ? graph->path : "model";
    complete_types(graph, path, diags);
    Emitter emitter;
    emit_model(&emitter, graph, (ExternalPolicy){0});
    bool is_fine = report(&emitter, path, diags);
    if (is_fine)
        encoder_write(&emitter.out, out);
    emit_free(&emitter);
    return is_fine;
}

/* External data */

static bool map_regular(Heap *heap, const char *path, Str *contents)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && file_map(heap, path, contents) == 0;
}

static bool holds_the_data(const Emitter *emitter, const char *path)
{
    Str contents;
    if (!map_regular(emitter->heap, path, &contents) || contents.length != emitter->data_size)
        return false;
    vec_each (piece, &emitter->pieces)
        if (!str_equal((Str){contents.data + piece->offset, piece->bytes.length}, piece->bytes))
            return false;
    return true;
}

static bool contains(Str text, Str part)
{
    for (size_t at = 0; at + part.length <= text.length; at++)
        if (text.data[at] == part.data[0] && memcmp(text.data + at, part.data, part.length) == 0)
            return true;
    return false;
}

/* Whether the model that was read, or the one about to be replaced, depends on the file. */
static bool is_needed(const Emitter *emitter, const char *data_path, const char *model_path)
{
    struct stat status;
    if (stat(data_path, &status) != 0)
        return false;
    for (size_t i = 0; emitter->model && i < emitter->model->data_files.count; i++) {
        const DataFile *file = &emitter->model->data_files.items[i];
        if (file->device == status.st_dev && file->inode == status.st_ino)
            return true;
    }
    Str replaced;
    return map_regular(emitter->heap, model_path, &replaced) && contains(replaced, path_base(str_of(data_path)));
}

static uint64_t data_hash(const Emitter *emitter)
{
    uint64_t hash = 0;
    vec_each (piece, &emitter->pieces)
        hash = hash_mix(hash, hash_bytes(piece->bytes.data, piece->bytes.length));
    return hash;
}

static int write_data(const Emitter *emitter, const char *path)
{
    AtomicFile *file;
    int error = file_create(emitter->heap, path, &file);
    if (error)
        return error;
    uint64_t size = 0;
    vec_each (piece, &emitter->pieces) {
        for (; size < piece->offset; size++)
            writer_char(&file->writer, 0);
        writer_str(&file->writer, piece->bytes);
        size += piece->bytes.length;
    }
    return file_commit(file);
}

static void emit_again(Emitter *emitter, const char *data_path, bool is_eager)
{
    Graph *graph = emitter->graph;
    emit_free(emitter);
    emit_model(emitter, graph, (ExternalPolicy){path_base(str_of(data_path)), is_eager});
}

/* Encodes the model, and returns the path of the data file that has to be written for it, if any. */
static const char *emit_for_file(Emitter *emitter, Graph *graph, const char *path)
{
    const char *data_path = arena_printf(&graph->arena, "%s.data", path);
    emit_model(emitter, graph, (ExternalPolicy){path_base(str_of(data_path)), false});
    if (encoder_size(&emitter->out) > MOST_MODEL_BYTES)
        emit_again(emitter, data_path, true);
    if (!emitter->pieces.count || holds_the_data(emitter, data_path))
        return NULL;
    if (!is_needed(emitter, data_path, path))
        return data_path;
    data_path = arena_printf(&graph->arena, "%s.%016llx.data", path, (unsigned long long)data_hash(emitter));
    emit_again(emitter, data_path, emitter->external.is_eager);
    return data_path;
}

static bool succeeded(int error, const char *path, Diags *diags)
{
    if (error)
        diag_error(diags, SPAN_OF_FILE(path), "cannot write: %s", strerror(error));
    return !error;
}

static bool write_with_data(Graph *graph, AtomicFile *file, Diags *diags)
{
    complete_types(graph, file->path, diags);
    Emitter emitter;
    const char *data_path = emit_for_file(&emitter, graph, file->path);
    bool is_fine = report(&emitter, file->path, diags);
    if (is_fine)
        encoder_write(&emitter.out, &file->writer);
    is_fine = is_fine && succeeded(writer_flush(&file->writer), file->path, diags) &&
              (!data_path || succeeded(write_data(&emitter, data_path), data_path, diags));
    emit_free(&emitter);
    return is_fine;
}

bool onnx_write_file(Graph *graph, const char *path, Diags *diags)
{
    AtomicFile *file;
    if (!succeeded(file_create(graph->heap, path, &file), path, diags))
        return false;
    /* Nothing can lie beside a device or a pipe. */
    if (file->temporary ? write_with_data(graph, file, diags) : onnx_write(graph, &file->writer, diags))
        return succeeded(file_commit(file), path, diags);
    file_abandon(file);
    return false;
}
