/* ONNX: its operators as a dialect, and its files in and out. */
#ifndef DIALECTS_ONNX_ONNX_H
#define DIALECTS_ONNX_ONNX_H

#include "base/file.h"
#include "base/folder.h"
#include "graph/dialect.h"

extern const Dialect onnx_dialect;

/* Fills a fresh graph, and sets its dialect and domains. `bytes` must outlive the graph. `path` names the file in
 * messages and locates external data; it may be NULL. After a failure the graph is of no use. */
bool onnx_read(Graph *graph, Str bytes, const char *path, Diags *diags);
/* A hash of all the external data of a graph that `onnx_read` filled. */
uint64_t onnx_data_digest(const Graph *graph);
/* Whether a file is to be read as a model. `start` is its first byte or more. */
bool onnx_is_model(const char *path, Str start);

/* What a graph that `onnx_read` filled has beside what it computes, and what of that the engine does not model. */
enum { ONNX_HAS_NODE_NAMES = 1, ONNX_HAS_METADATA = 2, ONNX_HAS_TRAINING = 4, ONNX_HAS_UNMODELLED = 8 };
unsigned onnx_extras(const Graph *graph);

/* The files of external data that a model names, whether or not they exist; none for what is no model. It looks at
 * `bytes` if they have data, else at the file. The list grows in the arena's heap. */
Paths onnx_data_paths(Arena *arena, const char *path, Str bytes);
/* Where a model's data goes if it can, and where it waits while an older model still needs that file. */
const char *onnx_usual_data_path(Arena *arena, const char *path);
const char *onnx_spare_data_path(Arena *arena, const char *path);

/* What the writer may do to the files beside a model. With no rights, it names the data after its contents. */
enum {
    DATA_MAY_WRITE_USUAL = 1,
    DATA_MAY_WRITE_SPARE = 2,
    DATA_MAY_DROP_OLD = 4 /* the replaced model's data, if that is named after its contents */
};

/* Commits the file, after its external data. It may replace the one that the graph was read from. `seal` may be
 * NULL. */
bool onnx_write_file(Graph *graph, AtomicFile *file, unsigned data_rights, const FileSeal *seal, Diags *diags);
/* Whether a writer that died has left a spare copy of the data beside the model. Writing it again removes that. */
bool onnx_was_interrupted(Arena *arena, const char *path, unsigned data_rights);
/* With every tensor inline. Errors of `out` are left in it. */
bool onnx_write(Graph *graph, Writer *out, Diags *diags);

#endif
