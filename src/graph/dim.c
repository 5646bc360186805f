/* Arithmetic on dimensions, and their order. Each needs the other: a quotient depends on a sign, and a proof of order
 * on a difference. */
#include "base/hash.h"
#include "graph/dim_table.h"

enum { PROOF_DEPTH = 3, MAX_BROADCAST = 8 };

static int compare_factors(const Term *a, const Term *b)
{
    for (int i = 0; i < MAX_FACTORS; i++)
        if (a->factors[i] != b->factors[i])
            return a->factors[i] < b->factors[i] ? -1 : 1;
    return 0;
}

static void add_term(Poly *poly, Term term)
{
    Term *at = poly->terms, *end = at + poly->count;
    if (!term.coefficient)
        return;
    while (at < end && compare_factors(at, &term) > 0)
        at++;
    if (at < end && compare_factors(at, &term) == 0) {
        poly->failed |= ADD_OVERFLOWS(at->coefficient, term.coefficient, &at->coefficient);
        if (!at->coefficient) {
            memmove(at, at + 1, (size_t)(end - at - 1) * sizeof(Term));
            poly->count--;
        }
    } else if (poly->count < MAX_TERMS) {
        memmove(at + 1, at, (size_t)(end - at) * sizeof(Term));
        *at = term;
        poly->count++;
    } else {
        poly->failed = true;
    }
}

static bool multiply_terms(const Term *a, const Term *b, Term *product)
{
    int i = 0, j = 0;
    for (int k = 0; k < MAX_FACTORS; k++) {
        if (a->factors[i] > b->factors[j])
            product->factors[k] = a->factors[i++];
        else
            product->factors[k] = b->factors[j++];
    }
    bool fits = (i == MAX_FACTORS || !a->factors[i]) && (j == MAX_FACTORS || !b->factors[j]);
    return fits && !MUL_OVERFLOWS(a->coefficient, b->coefficient, &product->coefficient);
}

static bool divide_terms(const Term *a, const Term *b, Term *quotient)
{
    if (a->coefficient == INT64_MIN || a->coefficient % b->coefficient)
        return false;
    *quotient = (Term){a->coefficient / b->coefficient, {0}};
    int j = 0, k = 0;
    for (int i = 0; i < MAX_FACTORS && a->factors[i]; i++) {
        if (a->factors[i] == b->factors[j])
            j++;
        else
            quotient->factors[k++] = a->factors[i];
    }
    return j == MAX_FACTORS || !b->factors[j];
}

static void add_multiple(Poly *sum, const Poly *poly, Term factor)
{
    sum->failed |= poly->failed;
    for (uint32_t i = 0; i < poly->count; i++) {
        Term product;
        if (multiply_terms(&poly->terms[i], &factor, &product))
            add_term(sum, product);
        else
            sum->failed = true;
    }
}

static Dim add_scaled(DimTable *table, Dim a, Dim b, int64_t scale)
{
    Poly sum, other;
    dim_expand(table, a, &sum);
    dim_expand(table, b, &other);
    add_multiple(&sum, &other, (Term){scale, {0}});
    return dim_intern(table, &sum);
}

static Dim multiply(DimTable *table, Dim a, Dim b)
{
    Poly left, right, product;
    dim_expand(table, a, &left);
    dim_expand(table, b, &right);
    product.count = 0;
    product.failed = left.failed || right.failed;
    for (uint32_t i = 0; i < left.count; i++)
        add_multiple(&product, &right, left.terms[i]);
    return dim_intern(table, &product);
}

/* a + scale * b, or a * b for a scale of 0. One of the two is not a number. */
static Dim combine(DimTable *table, Dim a, Dim b, int64_t scale)
{
    DimMemo *memo = &table->memos[hash_mix(hash_mix((uint64_t)scale, (uint64_t)a), (uint64_t)b) % DIM_MEMOS];
    if (memo->a == a && memo->b == b && memo->scale == scale)
        return memo->result;
    if (scale == 0)
        *memo = (DimMemo){a, b, multiply(table, a, b), scale};
    else
        *memo = (DimMemo){a, b, add_scaled(table, a, b, scale), scale};
    return memo->result;
}

Dim dim_add(DimTable *table, Dim a, Dim b)
{
    int64_t sum;
    if (dim_is_number(a) && dim_is_number(b))
        return ADD_OVERFLOWS(a, b, &sum) ? DIM_UNKNOWN : dim_of(sum);
    if (a == 0)
        return b;
    if (b == 0)
        return a;
    return combine(table, a, b, 1);
}

Dim dim_sub(DimTable *table, Dim a, Dim b)
{
    int64_t difference;
    if (dim_is_number(a) && dim_is_number(b))
        return SUB_OVERFLOWS(a, b, &difference) ? DIM_UNKNOWN : dim_of(difference);
    if (b == 0)
        return a;
    return combine(table, a, b, -1);
}

Dim dim_mul(DimTable *table, Dim a, Dim b)
{
    int64_t number;
    if (dim_is_number(a) && dim_is_number(b))
        return MUL_OVERFLOWS(a, b, &number) ? DIM_UNKNOWN : dim_of(number);
    if (a == 1)
        return b;
    if (b == 1)
        return a;
    return combine(table, a, b, 0);
}

Dim dim_exact_div(DimTable *table, Dim a, Dim b)
{
    if (b == 0)
        return DIM_UNKNOWN;
    if (b == 1)
        return a;
    Poly rest, divisor, quotient;
    dim_expand(table, a, &rest);
    dim_expand(table, b, &divisor);
    quotient.count = 0;
    quotient.failed = divisor.failed;
    while (rest.count && !rest.failed && !quotient.failed) {
        Term term;
        if (!divide_terms(rest.terms, divisor.terms, &term))
            return DIM_UNKNOWN;
        add_term(&quotient, term);
        term.coefficient = -term.coefficient;
        add_multiple(&rest, &divisor, term);
    }
    quotient.failed |= rest.failed;
    return dim_intern(table, &quotient);
}

static int64_t floor_of(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* floor((floor(x / c) + y) / d) is floor((x + c*y) / (c*d)), so strides that follow each other make one atom. */
static Dim floor_atom(DimTable *table, const Poly *poly, int64_t divisor)
{
    Dim dividend = dim_intern(table, poly);
    for (const Term *term = poly->terms; term < poly->terms + poly->count; term++) {
        Dim atom = dim_at(term->factors[0]);
        if (term->coefficient != 1 || term->factors[1] || !dim_has_kind(table, atom, KIND_FLOOR))
            continue;
        DimEntry inner = *dim_entry(table, atom);
        if (inner.b <= INT32_MAX / divisor)
            return dim_floor_div(table, add_scaled(table, inner.a, dim_sub(table, dividend, atom), inner.b),
                                 inner.b * divisor);
    }
    return dim_atom(table, KIND_FLOOR, dividend, divisor);
}

/* Multiples of the divisor are taken out, and the rest is reduced, so that equal quotients are spelt alike. */
Dim dim_floor_div(DimTable *table, Dim a, int64_t divisor)
{
    if (a == DIM_UNKNOWN || divisor <= 0)
        return DIM_UNKNOWN;
    if (dim_is_number(a))
        return dim_of(floor_of(a, divisor));
    Poly poly, whole = {0}, rest = {0};
    dim_expand(table, a, &poly);
    int64_t common = divisor;
    for (uint32_t i = 0; i < poly.count; i++)
        if (poly.terms[i].factors[0])
            common = common_divisor(MAX(poly.terms[i].coefficient, -poly.terms[i].coefficient), common);
    divisor /= common;
    for (uint32_t i = 0; i < poly.count; i++) {
        Term term = poly.terms[i];
        int64_t reduced = floor_of(term.coefficient, common);
        term.coefficient = term.factors[0] ? reduced / divisor : floor_of(reduced, divisor);
        add_term(&whole, term);
        term.coefficient = reduced - term.coefficient * divisor;
        add_term(&rest, term);
    }
    Dim fraction = floor_atom(table, &rest, divisor);
    return dim_add(table, dim_intern(table, &whole), fraction);
}

Dim dim_ceil_div(DimTable *table, Dim a, int64_t divisor)
{
    if (divisor <= 0)
        return DIM_UNKNOWN;
    return dim_add(table, dim_floor_div(table, dim_sub(table, a, 1), divisor), 1);
}

Dim dim_div(DimTable *table, Dim a, Dim b)
{
    if (b == 0 || (a == INT64_MIN && b == -1))
        return DIM_UNKNOWN;
    if (dim_is_number(a) && dim_is_number(b))
        return dim_of(a / b);
    Dim exact = dim_exact_div(table, a, b);
    if (exact != DIM_UNKNOWN)
        return exact;
    if (dim_is_number(b) && b > 0 && dim_at_most(table, 0, a))
        return dim_floor_div(table, a, b);
    return dim_atom(table, KIND_QUOTIENT, a, b);
}

/* Comparing dimensions, and choosing between them */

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
    int64_t min, max;
    dim_bounds(table, dim, &min, &max);
    if (min >= 0 || max < 0 || depth == 0)
        return min >= 0;
    Poly poly;
    dim_expand(table, dim, &poly);
    for (uint32_t i = 0; i < poly.count; i++)
        if (holds_without(table, dim, &poly.terms[i], depth - 1))
            return true;
    return false;
}

bool dim_at_most(DimTable *table, Dim a, Dim b)
{
    int64_t a_min, a_max, b_min, b_max;
    dim_bounds(table, a, &a_min, &a_max);
    dim_bounds(table, b, &b_min, &b_max);
    if (a_max <= b_min || a_min > b_max)
        return a_max <= b_min;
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
    int64_t min, max;
    dim_bounds(table, dim, &min, &max);
    return min > number || max < number;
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

/* min(N, 512) is 1 only where N is, so it broadcasts with N to N. And max(N - 1, 0) is N - 1 where that is a size. */
static bool absorbs(const DimTable *table, Dim whole, Dim part)
{
    if (dim_has_kind(table, part, KIND_MAX)) {
        const DimEntry *entry = dim_entry(table, part);
        return whole == part || (entry->a == whole && entry->b == 0) || (entry->b == whole && entry->a == 0);
    }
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
    if (a == 1)
        return b;
    if (a == b || b == 1 || dim_is_number(a))
        return a;
    if (dim_is_number(b))
        return b;
    if (excludes(table, a, 1))
        return a;
    if (excludes(table, b, 1))
        return b;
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
