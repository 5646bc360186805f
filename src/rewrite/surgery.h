/* Changes to the main graph that a user asks for by the names of its values. Unlike a rewrite, they change its
 * interface. The graph must be tracked. Each function is false after an error, and leaves the graph sane. */
#ifndef REWRITE_SURGERY_H
#define REWRITE_SURGERY_H

#include "graph/dialect.h"

/* lookup.c */

/* From each name of a value or of an output to the value. The caller frees it. */
StrMap lookup_index(Graph *graph);
/* An error, with the nearest name in the index. */
void lookup_report_missing(Graph *graph, const StrMap *index, Str name, Diags *diags);
Str lookup_output_name(const Graph *graph, uint32_t output);

/* cut.c */

/* Each item is a list as it is typed: `a,b:f16`, in which `...` stands for the present inputs or outputs. */
typedef Vec(Str) PortLists;

/* Whether the name is one of those listed. */
bool cut_lists(const PortLists *lists, Str name);
/* Gives the graph these inputs and outputs, and removes what the outputs do not need. No list is the same as `...`.
 * New inputs and outputs are declared with the types that their values have. */
bool cut_graph(Graph *graph, const PortLists *inputs, const PortLists *outputs, Diags *diags);

/* rename.c */

typedef struct Renaming {
    Str from, to;
} Renaming;

/* All at once, so two values can swap their names. */
bool rename_values(Graph *graph, const Renaming *renamings, size_t count, Diags *diags);

/* resize.c */

/* An axis of an input that had a fixed size, and has been declared with another or with none. */
typedef struct ResizedAxis {
    NodeId input;
    int32_t axis;
    int64_t old_size;
} ResizedAxis;

typedef Vec(ResizedAxis) ResizedAxes;

/* Brings the nodes that hold an old size, and all declared shapes, in line with the inputs. */
void resize_graph(Graph *graph, const ResizedAxes *axes, Diags *diags);
/* Whether the graph suits the new sizes, and for symbolic axes others than before. Types must be inferred anew. */
bool resize_check(Graph *graph, const ResizedAxes *axes, Diags *diags);
/* Whether every node of the main graph can run, as far as the inferred types tell. */
bool resize_check_nodes(Graph *graph, Diags *diags);

#endif
