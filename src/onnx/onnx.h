/* ONNX: its operators as a dialect, and its files in and out. */
#ifndef ONNX_ONNX_H
#define ONNX_ONNX_H

#include "base/file.h"
#include "graph/dialect.h"

extern const Dialect onnx_dialect;

/* Fills a fresh graph, and sets its dialect and domains. `bytes` must outlive the graph. `path` names the file in
 * messages and locates external data; it may be NULL. After a failure the graph is of no use. */
bool onnx_read(Graph *graph, Str bytes, const char *path, Diags *diags);
/* A hash of all the external data of a graph that `onnx_read` filled. */
uint64_t onnx_data_digest(const Graph *graph);
/* The file appears by rename, after its external data. It may be the file that the graph was read from. `seal`
 * may be NULL. */
bool onnx_write_file(Graph *graph, const char *path, const FileSeal *seal, Diags *diags);
/* Whether a writer that died has left a spare copy of the data beside the model. Writing it again removes that. */
bool onnx_was_interrupted(Arena *arena, const char *path);
/* With every tensor inline. Errors of `out` are left in it. */
bool onnx_write(Graph *graph, Writer *out, Diags *diags);

#endif
