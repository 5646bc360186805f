/* Dimensions at supposed sizes of their symbols. */
#include <math.h>

#include "graph/dim_table.h"

static double estimate_sum(const DimTable *table, const DimEntry *entry, const DimGuess *guess)
{
    double sum = 0;
    for (const Term *term = entry->terms; term < entry->terms + entry->term_count; term++) {
        double product = (double)term->coefficient;
        for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
            product *= dim_estimate(table, dim_at(term->factors[i]), guess);
        sum += product;
    }
    return sum;
}

double dim_estimate(const DimTable *table, Dim dim, const DimGuess *guess)
{
    if (dim_is_number(dim))
        return (double)dim;
    if (dim == DIM_UNKNOWN)
        return guess->usual;
    const DimEntry *entry = dim_entry(table, dim);
    if (entry->kind == KIND_SYMBOL)
        return dim == guess->exception ? guess->exceptional : guess->usual;
    if (entry->kind == KIND_SUM)
        return estimate_sum(table, entry, guess);
    double a = dim_estimate(table, entry->a, guess), b = dim_estimate(table, entry->b, guess);
    switch (entry->kind) {
    case KIND_FLOOR: return floor(a / b);
    case KIND_QUOTIENT: return b == 0 ? 0 : trunc(a / b);
    case KIND_MIN: return fmin(a, b);
    default: return fmax(a, b);
    }
}
