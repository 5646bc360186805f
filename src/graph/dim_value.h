/* What a dimension is, once its symbols have sizes or stand for others. */
#ifndef GRAPH_DIM_VALUE_H
#define GRAPH_DIM_VALUE_H

#include "graph/dim.h"

/* The size of a plain symbol, or DIM_UNKNOWN. */
typedef Dim SymbolSize(void *context, Dim symbol);

/* DIM_UNKNOWN where a symbol's size is, on overflow, and for sizes that do not broadcast. */
Dim dim_value(DimTable *table, Dim dim, SymbolSize *size_of, void *context);

/* A new symbol for a further axis that bears the name of `symbol`, but may have another size. It is spelt `N'2`. */
Dim dim_namesake(DimTable *table, Dim symbol, uint32_t number);
/* What the dimension would be if equal names were equal sizes. */
Dim dim_as_named(DimTable *table, Dim dim);
/* Whether they would then be equal, at least for large inputs. */
bool dim_likely_equal(DimTable *table, Dim a, Dim b);

#endif
