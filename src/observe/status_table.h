/* What counting, merging and printing the status share. */
#ifndef OBSERVE_STATUS_TABLE_H
#define OBSERVE_STATUS_TABLE_H

#include "observe/status.h"

/* Of many rounds the first and the last few get a column each, and those between share one. */
enum { FIRST_ROUNDS = 5, LAST_ROUNDS = 4, MAX_REASONS = 8 };

typedef enum Miss { MISS_CONDITION, MISS_REFUSED, MISS_LOST, MISS_COUNT } Miss;

/* Only saturation has the last two. */
typedef enum Count { COUNT_FIRED, COUNT_MATCHES, COUNT_NODES, COUNT_KINDS } Count;

/* A cell says which round it counts, so that starting a round costs nothing for each rule. */
typedef struct Cell {
    uint64_t round, counts[COUNT_KINDS];
} Cell;

typedef struct Reason {
    Miss miss;
    const char *text;
    uint64_t nodes;
} Reason;

typedef struct Totals {
    Cell cells[FIRST_ROUNDS + LAST_ROUNDS];
    uint64_t counts[COUNT_KINDS], misses[MISS_COUNT];
    uint64_t held_back; /* rounds */
    double match_seconds, replace_seconds;
} Totals;

typedef struct Row {
    const Rule *rule;
    bool was_enabled; /* in any run of the pass */
    Totals totals;
    IntMap missed;     /* a node's id and a kind of miss, to the serial of the node that was counted */
    IntMap missed_why; /* the same keys, to the index of the reason that was counted, from 1 */
    Vec(Reason) reasons;
} Row;

typedef struct Table {
    const Pass *pass;
    Order order;
    PassEnd end;
    uint64_t rounds, runs; /* the rounds of later runs are counted on */
    uint64_t files;        /* whose tables were added up; `rounds` is then the most of any */
    SaturationTotals saturation;
    Vec(Row) rows;
    IntMap row_of_rule;
} Table;

struct Status {
    Arena arena;
    const Program *program;
    const RuleCounts *timed;
    bool has_times;
    Vec(Table) tables;
    uint32_t *table_of_pass; /* counted from 1 */
};

static inline size_t status_cell(uint64_t round)
{
    assert(round > 0);
    return round <= FIRST_ROUNDS ? round - 1 : FIRST_ROUNDS + round % LAST_ROUNDS;
}

/* Each finds its item, or adds it with nothing counted. */
Table *status_table(Status *status, const Pass *pass);
Row *status_row(Status *status, Table *table, const Rule *rule);
Reason *status_reason(Status *status, Row *row, Miss miss, const char *text);

#endif
