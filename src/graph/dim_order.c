/* Comparing dimensions, and choosing between them. */
#include "graph/dim_table.h"

enum { PROOF_DEPTH = 3, MAX_BROADCAST = 8 };

static bool never_negative(DimTable *table, Dim dim, int depth);

/* Tries again with bounds in the place of the atom that `term`, which is part of `sum`, is a multiple of. */
static bool holds_without(DimTable *table, Dim sum, const Term *term, int depth)
{
    Dim atom = dim_at(term->factors[0]);
    DimEntry entry = *dim_entry(table, atom);
    if (term->factors[1] || entry.kind == KIND_SYMBOL || entry.kind == KIND_QUOTIENT)
        return false;
    Dim rest = dim_sub(table, sum, dim_mul(table, atom, term->coefficient));
    if (entry.kind == KIND_FLOOR) { /* a - b + 1 <= b * atom <= a */
        Dim bound = term->coefficient < 0 ? entry.a : dim_sub(table, entry.a, entry.b - 1);
        Dim scaled = dim_add(table, dim_mul(table, rest, entry.b), dim_mul(table, bound, term->coefficient));
        return never_negative(table, dim_add(table, scaled, entry.b - 1), depth);
    }
    bool either_will_do = entry.kind == (term->coefficient < 0 ? KIND_MIN : KIND_MAX);
    bool first = never_negative(table, dim_add(table, rest, dim_mul(table, entry.a, term->coefficient)), depth);
    if (first == either_will_do)
        return first;
    return never_negative(table, dim_add(table, rest, dim_mul(table, entry.b, term->coefficient)), depth);
}

static bool never_negative(DimTable *table, Dim dim, int depth)
{
    int64_t least, most;
    dim_bounds(table, dim, &least, &most);
    if (least >= 0 || most < 0 || depth == 0)
        return least >= 0;
    Poly poly;
    dim_expand(table, dim, &poly);
    for (uint32_t i = 0; i < poly.count; i++)
        if (holds_without(table, dim, &poly.terms[i], depth - 1))
            return true;
    return false;
}

bool dim_at_most(DimTable *table, Dim a, Dim b)
{
    int64_t a_least, a_most, b_least, b_most;
    dim_bounds(table, a, &a_least, &a_most);
    dim_bounds(table, b, &b_least, &b_most);
    if (a_most <= b_least || a_least > b_most)
        return a_most <= b_least;
    return never_negative(table, dim_sub(table, b, a), PROOF_DEPTH);
}

static Dim choose(DimTable *table, DimKind kind, Dim a, Dim b)
{
    if (a == DIM_UNKNOWN || b == DIM_UNKNOWN)
        return DIM_UNKNOWN;
    if (dim_at_most(table, a, b))
        return kind == KIND_MIN ? a : b;
    if (dim_at_most(table, b, a))
        return kind == KIND_MIN ? b : a;
    return dim_atom(table, kind, MIN(a, b), MAX(a, b));
}

Dim dim_min(DimTable *table, Dim a, Dim b)
{
    return choose(table, KIND_MIN, a, b);
}

Dim dim_max(DimTable *table, Dim a, Dim b)
{
    return choose(table, KIND_MAX, a, b);
}

static bool excludes(const DimTable *table, Dim dim, int64_t number)
{
    int64_t least, most;
    dim_bounds(table, dim, &least, &most);
    return least > number || most < number;
}

bool dim_zero_implies(DimTable *table, Dim a, Dim b)
{
    if (excludes(table, a, 0) || b == 0 || dim_same(a, b))
        return true;
    if (dim_is_number(a) || dim_is_number(b))
        return false;
    Poly poly;
    dim_expand(table, a, &poly);
    if (poly.count != 1)
        return dim_exact_div(table, b, a) != DIM_UNKNOWN || (dim_at_most(table, 0, b) && dim_at_most(table, b, a));
    for (int i = 0; i < MAX_FACTORS && poly.terms[0].factors[i]; i++) {
        Dim factor = dim_at(poly.terms[0].factors[i]);
        DimEntry entry = *dim_entry(table, factor);
        bool is_choice = entry.kind == KIND_MIN || entry.kind == KIND_MAX || entry.kind == KIND_BROADCAST;
        if (!excludes(table, factor, 0) && dim_exact_div(table, b, factor) == DIM_UNKNOWN &&
            !(is_choice && dim_zero_implies(table, entry.a, b) && dim_zero_implies(table, entry.b, b)))
            return false;
    }
    return true;
}

/* min(N, 512) is 1 only where N is, so it broadcasts with N to N. */
static bool absorbs(const DimTable *table, Dim whole, Dim part)
{
    if (!dim_has_kind(table, part, KIND_MIN))
        return whole == part;
    const DimEntry *entry = dim_entry(table, part);
    return whole == part || (entry->a == whole && excludes(table, entry->b, 1)) ||
           (entry->b == whole && excludes(table, entry->a, 1));
}

typedef struct Sizes {
    Dim items[2 * MAX_BROADCAST];
    int count;
} Sizes;

static void add_size(const DimTable *table, Sizes *sizes, Dim size)
{
    int kept = 0;
    for (int i = 0; i < sizes->count; i++)
        if (absorbs(table, sizes->items[i], size))
            return;
    for (int i = 0; i < sizes->count; i++)
        if (!absorbs(table, size, sizes->items[i]))
            sizes->items[kept++] = sizes->items[i];
    sizes->count = kept + 1;
    for (; kept > 0 && sizes->items[kept - 1] > size; kept--)
        sizes->items[kept] = sizes->items[kept - 1];
    sizes->items[kept] = size;
}

static void add_sizes(const DimTable *table, Sizes *sizes, Dim dim)
{
    for (; dim_has_kind(table, dim, KIND_BROADCAST); dim = dim_entry(table, dim)->b)
        add_size(table, sizes, dim_entry(table, dim)->a);
    add_size(table, sizes, dim);
}

Dim dim_broadcast(DimTable *table, Dim a, Dim b)
{
    if (a == b || a == 1 || b == 1)
        return a == 1 ? b : a;
    if (dim_is_number(a) || dim_is_number(b))
        return dim_is_number(a) ? a : b;
    if (excludes(table, a, 1) || excludes(table, b, 1))
        return excludes(table, a, 1) ? a : b;
    if (a == DIM_UNKNOWN || b == DIM_UNKNOWN)
        return DIM_UNKNOWN;
    Sizes sizes = {0};
    add_sizes(table, &sizes, a);
    add_sizes(table, &sizes, b);
    if (sizes.count > MAX_BROADCAST)
        return DIM_UNKNOWN;
    Dim result = sizes.items[sizes.count - 1];
    for (int i = sizes.count - 2; i >= 0; i--)
        result = dim_atom(table, KIND_BROADCAST, sizes.items[i], result);
    return result;
}
