/* Arithmetic on dimensions. */
#include "base/hash.h"
#include "graph/dim_table.h"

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
        poly->failed |= __builtin_add_overflow(at->coefficient, term.coefficient, &at->coefficient);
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
    for (int k = 0; k < MAX_FACTORS; k++)
        product->factors[k] = a->factors[i] > b->factors[j] ? a->factors[i++] : b->factors[j++];
    bool fits = (i == MAX_FACTORS || !a->factors[i]) && (j == MAX_FACTORS || !b->factors[j]);
    return fits && !__builtin_mul_overflow(a->coefficient, b->coefficient, &product->coefficient);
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

/* One of the two is not a number. */
static Dim combine(DimTable *table, Dim a, Dim b, int64_t scale)
{
    DimMemo *memo = &table->memos[hash_mix(hash_mix((uint64_t)scale, (uint64_t)a), (uint64_t)b) % DIM_MEMOS];
    if (memo->a != a || memo->b != b || memo->scale != scale)
        *memo = (DimMemo){a, b, scale ? add_scaled(table, a, b, scale) : multiply(table, a, b), scale};
    return memo->result;
}

Dim dim_add(DimTable *table, Dim a, Dim b)
{
    int64_t sum;
    if (dim_is_number(a) && dim_is_number(b))
        return __builtin_add_overflow(a, b, &sum) ? DIM_UNKNOWN : dim_of(sum);
    return a == 0 ? b : b == 0 ? a : combine(table, a, b, 1);
}

Dim dim_sub(DimTable *table, Dim a, Dim b)
{
    int64_t difference;
    if (dim_is_number(a) && dim_is_number(b))
        return __builtin_sub_overflow(a, b, &difference) ? DIM_UNKNOWN : dim_of(difference);
    return b == 0 ? a : combine(table, a, b, -1);
}

Dim dim_mul(DimTable *table, Dim a, Dim b)
{
    int64_t number;
    if (dim_is_number(a) && dim_is_number(b))
        return __builtin_mul_overflow(a, b, &number) ? DIM_UNKNOWN : dim_of(number);
    return a == 1 ? b : b == 1 ? a : combine(table, a, b, 0);
}

Dim dim_exact_div(DimTable *table, Dim a, Dim b)
{
    if (b == 0 || b == 1)
        return b ? a : DIM_UNKNOWN;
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
    return rest.failed ? DIM_UNKNOWN : dim_intern(table, &quotient);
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
    return divisor > 0 ? dim_add(table, dim_floor_div(table, dim_sub(table, a, 1), divisor), 1) : DIM_UNKNOWN;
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
