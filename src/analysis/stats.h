/* What `show --stats` says of a graph that has a dialect. */
#ifndef ANALYSIS_STATS_H
#define ANALYSIS_STATS_H

#include "analysis/cost.h"
#include "base/table.h"

typedef struct StatsRow {
    const char *name;
    size_t nodes;
    Costs costs;
} StatsRow;

/* All of it lasts as long as the graph. */
typedef struct Stats {
    Vec(StatsRow) rows; /* the most flops first */
    StatsRow total;
    Vec(const char *) mends; /* flags that would make sizes known, such as `--dim batch=SIZE` */
} Stats;

/* The graph's types have been inferred. Without a dialect, only nodes are counted. */
Stats stats_take(Graph *graph);
/* What a gap leaves out, as a phrase. */
const char *stats_gap_text(Gap gap);
void stats_write(Heap *heap, const Stats *stats, Writer *out);

typedef enum StatsUnit { STATS_COUNT, STATS_BYTES } StatsUnit;

/* Whether the flops leave something out. */
bool stats_lacks_work(const Costs *costs);
/* A cell with three digits and a prefix. An amount that leaves something out has a `+`, or is `?` if it leaves out
 * everything. */
void stats_add_amount(TextTable *text_table, double amount, StatsUnit kind, bool is_partial);

#endif
