/* ONNX files, in and out. */
#ifndef FORMATS_ONNX_ONNX_FILE_H
#define FORMATS_ONNX_ONNX_FILE_H

#include "base/file.h"
#include "base/folder.h"
#include "formats/data_rights.h"
#include "graph/graph.h"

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

/* External data, as `Format` describes these. */
Paths onnx_data_paths(Arena *arena, const char *path, Str bytes);
const char *onnx_usual_data_path(Arena *arena, const char *path);
const char *onnx_spare_data_path(Arena *arena, const char *path);

/* Commits the file, after its external data. It may replace the one that the graph was read from. `seal` may be
 * NULL. */
bool onnx_write_file(Graph *graph, AtomicFile *file, unsigned data_rights, const FileSeal *seal, Diags *diags);
/* Whether a writer that died has left a spare copy of the data beside the model. Writing it again removes that. */
bool onnx_was_interrupted(Arena *arena, const char *path, unsigned data_rights);
/* With every tensor inline. Errors of `out` are left in it. */
bool onnx_write(Graph *graph, Writer *out, Diags *diags);

#endif
