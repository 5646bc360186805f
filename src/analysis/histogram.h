/* How many nodes of each operator a graph has, nested graphs and local functions included. */
#ifndef ANALYSIS_HISTOGRAM_H
#define ANALYSIS_HISTOGRAM_H

#include "base/table.h"
#include "graph/graph.h"

typedef struct Histogram {
    size_t *counts; /* for each operator that the graph knew at the time; in its heap */
    size_t op_count, total;
} Histogram;

/* The rows of a table of operators: one for each, except that the groups of a back end share one. */
typedef struct HistogramRows {
    Arena arena;
    Vec(const char *) names;
    uint32_t *of_op;
} HistogramRows;

Histogram histogram_take(const Graph *graph);
HistogramRows histogram_rows(const Graph *graph);
void histogram_free_rows(HistogramRows *rows);
/* The commonest operator first, then the total. */
void histogram_add_rows(const Graph *graph, const Histogram *histogram, TextTable *text_table);
/* The operators whose count has changed since `before`, from the largest fall on, then the total. */
void histogram_add_changes(const Graph *graph, const Histogram *before, TextTable *text_table);

#endif
