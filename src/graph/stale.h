/* Declared types that do not agree with the inferred ones. */
#ifndef GRAPH_STALE_H
#define GRAPH_STALE_H

#include "graph/graph.h"

/* It has another kind, dtype, rank or number, or a number for a size that changes with the inputs. */
bool stale_type(DimTable *table, const Type *declared, const Type *inferred);
/* Corrects the stale types of outputs and of the inputs of nested graphs. Once one declaration is stale, or with
 * `distrust`, inner values lose each declared rank and number that inference does not confirm. */
void stale_remove(Graph *graph, bool distrust);
/* Whether inference has lost track of some value altogether, so that what is declared after it cannot be checked, or
 * cannot check a size that is declared as fixed. */
bool stale_could_hide(Graph *graph);
/* Puts the numbers that inference has found in place of the names in declared shapes. */
void stale_fix_sizes(Graph *graph);
/* An inferred type as it can be declared: each size is a number, a name of the inputs, or unknown. */
const Type *stale_declarable(Graph *graph, const Type *inferred);
/* For when the sizes of the inputs have changed: no other declaration keeps a number. */
void stale_forget_sizes(Graph *graph);
/* Gives the outputs of the main graph the numbers and names that inference has found. */
void stale_redeclare_outputs(Graph *graph);

#endif
