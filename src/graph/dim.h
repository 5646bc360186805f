/* Dimensions: numbers, or polynomials over symbols. Equal polynomials are interned to the same Dim. What is no
 * polynomial, such as min(N, 512), is interned as an atom, on which polynomials are built as on a symbol. */
#ifndef GRAPH_DIM_H
#define GRAPH_DIM_H

#include "base/arena.h"
#include "base/writer.h"

/* A number stands for itself, negative ones too. A window of unlikely numbers holds the other kinds. */
typedef int64_t Dim;

#define DIM_UNKNOWN (-(INT64_C(1) << 62)) /* equal to nothing, not even to itself */
#define DIM_LAST_SYMBOLIC (DIM_UNKNOWN + (INT64_C(1) << 32))

typedef struct DimTable DimTable;

static inline bool dim_is_number(Dim dim)
{
    return dim < DIM_UNKNOWN || dim > DIM_LAST_SYMBOLIC;
}

static inline Dim dim_of(int64_t number)
{
    return dim_is_number(number) ? number : DIM_UNKNOWN;
}

/* Provably equal. */
static inline bool dim_same(Dim a, Dim b)
{
    return a == b && a != DIM_UNKNOWN;
}

DimTable *dim_table_new(Arena *arena);

/* Every symbol stands for a size, so it is at least 0. A name is opaque: "a+1" is one symbol. */
Dim dim_named(DimTable *table, Str name);
/* A new symbol without a name, for a size that is unknown but is the same wherever it flows. */
Dim dim_fresh(DimTable *table);
/* Unknown, or built on a symbol without a name: it may turn out to be anything. */
bool dim_is_anonymous(const DimTable *table, Dim dim);
/* The name of a plain symbol; empty for any other dimension. */
Str dim_name(const DimTable *table, Dim dim);
/* Of two spellings of one size, the one with the lower cost says more: a number, a name, a formula, anonymous ones
 * from the oldest on, and last DIM_UNKNOWN. */
uint64_t dim_cost(const DimTable *table, Dim dim);

/* Each gives DIM_UNKNOWN where an operand is, on overflow, and where the result is too complex. */
Dim dim_add(DimTable *table, Dim a, Dim b);
Dim dim_sub(DimTable *table, Dim a, Dim b);
Dim dim_mul(DimTable *table, Dim a, Dim b);
Dim dim_div(DimTable *table, Dim a, Dim b);                 /* truncates; 6*N / 3 is 2*N */
Dim dim_floor_div(DimTable *table, Dim a, int64_t divisor); /* for a positive divisor */
Dim dim_ceil_div(DimTable *table, Dim a, int64_t divisor);
Dim dim_exact_div(DimTable *table, Dim a, Dim b); /* unknown unless the quotient is a polynomial */
Dim dim_min(DimTable *table, Dim a, Dim b);
Dim dim_max(DimTable *table, Dim a, Dim b);
/* What two sizes broadcast to, given that they do. A size that cannot be 1 decides even against DIM_UNKNOWN. */
Dim dim_broadcast(DimTable *table, Dim a, Dim b);

/* Provably a <= b. */
bool dim_at_most(DimTable *table, Dim a, Dim b);
/* Provably, `b` is 0 whenever `a` is. */
bool dim_zero_implies(DimTable *table, Dim a, Dim b);
/* Bounds that hold for every value of the symbols; INT64_MIN and INT64_MAX where there is none. */
void dim_bounds(const DimTable *table, Dim dim, int64_t *min, int64_t *max);

/* Sizes to suppose for symbols: one for the `exception`, and one for all others and for DIM_UNKNOWN. */
typedef struct DimGuess {
    double usual;
    Dim exception;
    double exceptional;
} DimGuess;

/* `guess` may be NULL for a number. */
double dim_estimate(const DimTable *table, Dim dim, const DimGuess *guess);

/* A number, a name, a formula such as `2*N+1`, or `?` for an anonymous one. */
void dim_write(Writer *out, const DimTable *table, Dim dim);

#endif
