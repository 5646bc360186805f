/* Graphs as JSON; docs/json.md has the schema. They hold what graph text holds. */
#ifndef FORMATS_JSON_JSON_GRAPH_H
#define FORMATS_JSON_JSON_GRAPH_H

#include "lang/program.h"

/* The key that makes JSON a graph, and its value. */
#define JSON_GRAPH_KEY "regraft_graph"
enum { JSON_GRAPH_VERSION = 1 };

/* Whether a file is to be read as JSON, by its name and first bytes. */
bool json_graph_sniff(const char *path, Str start);
/* Whether the bytes of a file start as a JSON object or list does. */
bool json_graph_starts_as_json(Str bytes);
/* Whether they are a graph, perhaps a broken one, rather than JSON of another kind. */
bool json_graph_is_marked(Heap *heap, Str bytes);
/* Whether they are empty, or end within their object, so that they may have lost the key. */
bool json_graph_is_cut_off(Heap *heap, Str bytes);

/* As `text_read`. */
bool json_graph_read(Graph *graph, const Source *source, const Program *program, Diags *diags);
/* Errors of `out` are left in it. */
void json_graph_write(Graph *graph, Writer *out, bool all_types);

#endif
