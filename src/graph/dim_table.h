/* How dimensions are stored: for the files behind dim.h only. */
#ifndef GRAPH_DIM_TABLE_H
#define GRAPH_DIM_TABLE_H

#include "base/map.h"
#include "graph/dim.h"

enum { MAX_FACTORS = 6, MAX_TERMS = 12 };

/* The factors are entries that are not sums, in falling order and padded with 0. */
typedef struct Term {
    int64_t coefficient;
    uint32_t factors[MAX_FACTORS];
} Term;

/* Terms in falling lexical order of their factors, so a constant comes last. */
typedef struct Poly {
    uint32_t count;
    bool failed; /* it is unknown, overflowed, or grew too large */
    Term terms[MAX_TERMS];
} Poly;

typedef enum DimKind {
    KIND_SYMBOL, /* `a` is the symbol that it is a namesake of, or 0 */
    KIND_SUM,
    KIND_FLOOR,    /* a / b rounded down, for a number b > 1 */
    KIND_QUOTIENT, /* a / b rounded towards 0 */
    KIND_MIN,
    KIND_MAX,
    KIND_BROADCAST, /* a list in rising order: `a` is an item, and `b` the rest */
} DimKind;

typedef struct DimEntry {
    DimKind kind;
    uint32_t weight;   /* the size of its formula, which is limited and so bounds all recursion */
    uint32_t youngest; /* the last anonymous symbol that it is built on, or 0 */
    uint32_t term_count;
    const Term *terms;
    Str name;
    Dim a, b;
    int64_t min, max;
} DimEntry;

/* A model asks for the same few sums and products again and again. */
typedef struct DimMemo {
    Dim a, b, result;
    int64_t scale; /* of `b` in a sum; 0 for a product */
} DimMemo;

enum { DIM_MEMOS = 256 };

struct DimTable {
    Arena *arena;
    Vec(DimEntry) entries; /* the first is DIM_UNKNOWN */
    StrMap names, formulas;
    DimMemo memos[DIM_MEMOS];
};

static inline Dim dim_at(uint32_t index)
{
    return DIM_UNKNOWN + index;
}

/* Not for a number. The pointer lasts until the next dimension is made. */
static inline const DimEntry *dim_entry(const DimTable *table, Dim dim)
{
    return &table->entries.items[dim - DIM_UNKNOWN];
}

static inline bool dim_has_kind(const DimTable *table, Dim dim, DimKind kind)
{
    return !dim_is_number(dim) && dim_entry(table, dim)->kind == kind;
}

Dim dim_add_entry(DimTable *table, DimEntry entry);
void dim_expand(const DimTable *table, Dim dim, Poly *poly);
Dim dim_intern(DimTable *table, const Poly *poly);
Dim dim_atom(DimTable *table, DimKind kind, Dim a, Dim b);

#endif
