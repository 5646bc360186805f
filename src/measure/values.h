/* What goes into a whole graph, and what comes out, by name. */
#ifndef MEASURE_VALUES_H
#define MEASURE_VALUES_H

#include "graph/datum.h"
#include "graph/graph.h"

typedef struct NamedValue {
    Str name;
    Datum datum;
} NamedValue;

typedef Vec(NamedValue) Values;

/* NULL if there is none. */
const Datum *values_find(const Values *values, Str name);

/* An input or an output of the main graph. */
typedef struct Terminal {
    Str name;
    NodeId value;
    const Type *declared;
    bool has_default;
} Terminal;

typedef Vec(Terminal) Terminals;

/* Both lists live in the graph's heap. An output without a name is called by its number. */
Terminals values_inputs(Graph *graph);
Terminals values_outputs(Graph *graph);
/* NULL if there is none. */
const Terminal *values_terminal(const Terminals *terminals, Str name);

/* As in graph text. */
const char *values_type_text(Arena *arena, const Graph *graph, const Type *type);
const char *values_tensor_text(Arena *arena, const Tensor *tensor);

#endif
