/* The number that a dimension is, once its symbols have sizes. */
#ifndef GRAPH_DIM_VALUE_H
#define GRAPH_DIM_VALUE_H

#include "graph/dim.h"

/* The size of a plain symbol, or DIM_UNKNOWN. */
typedef Dim SymbolSize(void *context, Dim symbol);

/* DIM_UNKNOWN where a symbol's size is, on overflow, and for sizes that do not broadcast. */
Dim dim_value(DimTable *table, Dim dim, SymbolSize *size_of, void *context);

#endif
