/* MLIR's generic form. */
#ifndef FORMATS_MLIR_MLIR_H
#define FORMATS_MLIR_MLIR_H

#include "graph/graph.h"

/* By the name, or else by how a module starts, also in custom syntax. */
bool mlir_is_module(const char *path, Str start);
/* The graph points into the source. */
bool mlir_read(Graph *graph, const Source *source, Diags *diags);
/* Writes nothing after an error. */
bool mlir_write(Graph *graph, Writer *out, Diags *diags);

#endif
