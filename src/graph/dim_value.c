#include "graph/dim_value.h"

#include "base/hash.h"
#include "graph/dim_table.h"

enum { LARGE_TRIALS = 4 }; /* in each, two sizes may agree by chance */

static Dim sum_value(DimTable *table, const DimEntry *entry, SymbolSize *size_of, void *context)
{
    Dim sum = 0;
    for (const Term *term = entry->terms; term < entry->terms + entry->term_count; term++) {
        Dim product = dim_of(term->coefficient);
        for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
            product = dim_mul(table, product, dim_value(table, dim_at(term->factors[i]), size_of, context));
        sum = dim_add(table, sum, product);
    }
    return sum;
}

Dim dim_value(DimTable *table, Dim dim, SymbolSize *size_of, void *context)
{
    if (dim_is_number(dim) || dim == DIM_UNKNOWN)
        return dim;
    DimEntry entry = *dim_entry(table, dim);
    if (entry.kind == KIND_SYMBOL)
        return size_of(context, dim);
    if (entry.kind == KIND_SUM)
        return sum_value(table, &entry, size_of, context);
    Dim a = dim_value(table, entry.a, size_of, context), b = dim_value(table, entry.b, size_of, context);
    if (a == DIM_UNKNOWN || b == DIM_UNKNOWN)
        return DIM_UNKNOWN;
    switch (entry.kind) {
    case KIND_FLOOR: return dim_floor_div(table, a, b);
    case KIND_QUOTIENT: return dim_div(table, a, b);
    case KIND_MIN: return dim_min(table, a, b);
    case KIND_MAX: return dim_max(table, a, b);
    default: break;
    }
    if (dim_is_number(a) && dim_is_number(b) && a != b && a != 1 && b != 1)
        return DIM_UNKNOWN;
    return dim_broadcast(table, a, b);
}

Dim dim_namesake(DimTable *table, Dim symbol, uint32_t number)
{
    DimEntry entry = *dim_entry(table, symbol);
    entry.name = str_of(arena_printf(table->arena, "%.*s'%u", STR_ARG(entry.name), number));
    entry.a = symbol;
    return dim_add_entry(table, entry);
}

static Dim first_of_name(void *table, Dim symbol)
{
    Dim first = dim_entry(table, symbol)->a;
    return first ? first : symbol;
}

Dim dim_as_named(DimTable *table, Dim dim)
{
    return dim_value(table, dim, first_of_name, table);
}

/* Each symbol gets an arbitrary size, which the usual strides and heads divide. */
static Dim large_size(void *seed, Dim symbol)
{
    return 5040 * (Dim)(1 + hash_mix(hash_mix(*(uint64_t *)seed, (uint64_t)symbol), 1) % 1024);
}

bool dim_likely_equal(DimTable *table, Dim a, Dim b)
{
    a = dim_as_named(table, a);
    b = dim_as_named(table, b);
    if (dim_same(a, b))
        return true;
    for (uint64_t seed = 1; seed <= LARGE_TRIALS; seed++)
        if (!dim_same(dim_value(table, a, large_size, &seed), dim_value(table, b, large_size, &seed)))
            return false;
    return true;
}
