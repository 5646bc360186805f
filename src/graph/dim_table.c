/* Interning dimensions, their bounds, and their spelling. */
#include "graph/dim_table.h"

#include <assert.h>

enum { MAX_WEIGHT = 200 };

/* Beyond this, a formula would overflow at run time for ordinary sizes, and so not be a polynomial. */
#define MAX_COEFFICIENT (INT64_C(1) << 40)

Dim dim_add_entry(DimTable *table, DimEntry entry)
{
    if (table->entries.count >= UINT32_MAX)
        heap_exhausted(table->arena->heap);
    vec_push(table->arena->heap, &table->entries, entry);
    return dim_at((uint32_t)table->entries.count - 1);
}

DimTable *dim_table_new(Arena *arena)
{
    DimTable *table = arena_new(arena, DimTable, 1);
    table->arena = arena;
    dim_add_entry(table, (DimEntry){.youngest = UINT32_MAX, .min = INT64_MIN, .max = INT64_MAX});
    return table;
}

/* `key` must last as long as the table. */
static Dim add_keyed(DimTable *table, StrMap *map, Str key, DimEntry entry)
{
    Dim dim = dim_add_entry(table, entry);
    *strmap_at(table->arena->heap, map, key) = (uint32_t)(dim - DIM_UNKNOWN);
    return dim;
}

Dim dim_named(DimTable *table, Str name)
{
    uint32_t index = strmap_get(&table->names, name);
    if (index)
        return dim_at(index);
    name = arena_str(table->arena, name);
    return add_keyed(table, &table->names, name, (DimEntry){.weight = 1, .name = name, .max = INT64_MAX});
}

Dim dim_fresh(DimTable *table)
{
    return dim_add_entry(table, (DimEntry){.weight = 1, .youngest = (uint32_t)table->entries.count, .max = INT64_MAX});
}

bool dim_is_anonymous(const DimTable *table, Dim dim)
{
    return !dim_is_number(dim) && dim_entry(table, dim)->youngest;
}

Str dim_name(const DimTable *table, Dim dim)
{
    return dim_is_number(dim) ? (Str){0} : dim_entry(table, dim)->name;
}

uint64_t dim_cost(const DimTable *table, Dim dim)
{
    if (dim_is_number(dim))
        return 0;
    const DimEntry *entry = dim_entry(table, dim);
    return (uint64_t)entry->youngest << 32 | entry->weight;
}

void dim_bounds(const DimTable *table, Dim dim, int64_t *min, int64_t *max)
{
    if (dim_is_number(dim)) {
        *min = *max = dim;
        return;
    }
    *min = dim_entry(table, dim)->min;
    *max = dim_entry(table, dim)->max;
}

/* Intervals, whose ends stick at the infinities */

typedef struct Interval {
    int64_t min, max;
} Interval;

static bool is_infinite(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t bound_sum(int64_t a, int64_t b, int64_t infinity)
{
    int64_t sum;
    if (is_infinite(a) || is_infinite(b) || ADD_OVERFLOWS(a, b, &sum))
        return infinity;
    return sum;
}

static int64_t bound_product(int64_t a, int64_t b)
{
    int64_t product;
    if (a && b && (is_infinite(a) || is_infinite(b) || MUL_OVERFLOWS(a, b, &product)))
        return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return a * b;
}

static Interval interval_product(Interval a, Interval b)
{
    int64_t p = bound_product(a.min, b.min), q = bound_product(a.min, b.max);
    int64_t r = bound_product(a.max, b.min), s = bound_product(a.max, b.max);
    return (Interval){MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s))};
}

static int64_t bound_floor(int64_t bound, int64_t divisor)
{
    assert(divisor > 0);
    if (is_infinite(bound))
        return bound;
    return bound / divisor - (bound % divisor < 0);
}

static Interval atom_interval(DimKind kind, Interval a, Interval b)
{
    switch (kind) {
    case KIND_FLOOR: return (Interval){bound_floor(a.min, b.min), bound_floor(a.max, b.min)};
    case KIND_MIN: return (Interval){MIN(a.min, b.min), MIN(a.max, b.max)};
    case KIND_MAX: return (Interval){MAX(a.min, b.min), MAX(a.max, b.max)};
    case KIND_BROADCAST: return (Interval){MAX(MIN(a.min, b.min), 0), MAX(a.max, b.max)};
    default: return interval_product(a, (Interval){b.min < 0 ? -1 : 0, 1});
    }
}

/* Counts `part` towards the weight and age of `entry`, and gives its bounds. */
static Interval include(const DimTable *table, DimEntry *entry, Dim part)
{
    if (dim_is_number(part))
        return (Interval){part, part};
    const DimEntry *inner = dim_entry(table, part);
    entry->weight += inner->weight;
    entry->youngest = MAX(entry->youngest, inner->youngest);
    return (Interval){inner->min, inner->max};
}

/* Formulas */

void dim_expand(const DimTable *table, Dim dim, Poly *poly)
{
    poly->failed = dim == DIM_UNKNOWN;
    if (dim_has_kind(table, dim, KIND_SUM)) {
        poly->count = dim_entry(table, dim)->term_count;
        memcpy(poly->terms, dim_entry(table, dim)->terms, poly->count * sizeof(Term));
    } else if (dim_is_number(dim)) {
        poly->count = dim != 0;
        poly->terms[0] = (Term){dim, {0}};
    } else {
        poly->count = !poly->failed;
        poly->terms[0] = (Term){1, {(uint32_t)(dim - DIM_UNKNOWN)}};
    }
}

static Dim add_sum(DimTable *table, const Poly *poly, Str key)
{
    DimEntry entry = {KIND_SUM, .weight = poly->count, .term_count = poly->count};
    for (const Term *term = poly->terms; term < poly->terms + poly->count; term++) {
        if (term->coefficient > MAX_COEFFICIENT || term->coefficient < -MAX_COEFFICIENT)
            return DIM_UNKNOWN;
        Interval range = {term->coefficient, term->coefficient};
        for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
            range = interval_product(range, include(table, &entry, dim_at(term->factors[i])));
        entry.min = bound_sum(entry.min, range.min, INT64_MIN);
        entry.max = bound_sum(entry.max, range.max, INT64_MAX);
    }
    if (entry.weight > MAX_WEIGHT)
        return DIM_UNKNOWN;
    entry.terms = arena_copy(table->arena, poly->terms, poly->count, sizeof(Term));
    return add_keyed(table, &table->formulas, (Str){(const char *)entry.terms, key.length}, entry);
}

Dim dim_intern(DimTable *table, const Poly *poly)
{
    const Term *first = poly->terms;
    if (poly->failed)
        return DIM_UNKNOWN;
    if (!poly->count)
        return 0;
    if (!first->factors[0])
        return dim_of(first->coefficient);
    if (poly->count == 1 && first->coefficient == 1 && !first->factors[1])
        return dim_at(first->factors[0]);
    Str key = {(const char *)first, poly->count * sizeof(Term)};
    uint32_t index = strmap_get(&table->formulas, key);
    if (index)
        return dim_at(index);
    return add_sum(table, poly, key);
}

Dim dim_atom(DimTable *table, DimKind kind, Dim a, Dim b)
{
    if (a == DIM_UNKNOWN || b == DIM_UNKNOWN)
        return DIM_UNKNOWN;
    const int64_t words[] = {kind, a, b}; /* shorter than a term, so it is no sum's key */
    Str key = {(const char *)words, sizeof words};
    uint32_t index = strmap_get(&table->formulas, key);
    if (index)
        return dim_at(index);
    DimEntry entry = {kind, .weight = 2, .a = a, .b = b};
    Interval left = include(table, &entry, a);
    Interval range = atom_interval(kind, left, include(table, &entry, b));
    if (entry.weight > MAX_WEIGHT)
        return DIM_UNKNOWN;
    if (range.min == range.max && !is_infinite(range.min))
        return dim_of(range.min);
    entry.min = range.min;
    entry.max = range.max;
    return add_keyed(table, &table->formulas, arena_str(table->arena, key), entry);
}

/* Spelling */

static void write_term(Writer *out, const DimTable *table, const Term *term, bool first)
{
    int64_t size = MAX(term->coefficient, -term->coefficient);
    bool started = size != 1 || !term->factors[0];
    if (term->coefficient < 0)
        writer_char(out, '-');
    else if (!first)
        writer_char(out, '+');
    if (started)
        writer_int(out, size);
    for (int i = MAX_FACTORS - 1; i >= 0; i--) {
        if (!term->factors[i])
            continue;
        if (started)
            writer_char(out, '*');
        dim_write(out, table, dim_at(term->factors[i]));
        started = true;
    }
}

void dim_write(Writer *out, const DimTable *table, Dim dim)
{
    static const char *const functions[] = {[KIND_FLOOR] = "floordiv(",
                                            [KIND_QUOTIENT] = "div(",
                                            [KIND_MIN] = "min(",
                                            [KIND_MAX] = "max(",
                                            [KIND_BROADCAST] = "broadcast("};
    if (dim_is_number(dim)) {
        writer_int(out, dim);
        return;
    }
    const DimEntry *entry = dim_entry(table, dim);
    if (entry->youngest) {
        writer_char(out, '?');
    } else if (entry->kind == KIND_SYMBOL) {
        writer_str(out, entry->name);
    } else if (entry->kind == KIND_SUM) {
        for (uint32_t i = 0; i < entry->term_count; i++)
            write_term(out, table, &entry->terms[i], i == 0);
    } else {
        writer_text(out, functions[entry->kind]);
        dim_write(out, table, entry->a);
        writer_char(out, ',');
        dim_write(out, table, entry->b);
        writer_char(out, ')');
    }
}
