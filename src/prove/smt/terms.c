/* Building Booleans and bit-vectors. */
#include <assert.h>

#include "base/hash.h"
#include "prove/smt/smt.h"

static bool are_alike(SmtTerm a, SmtTerm b)
{
    return a.op == b.op && a.number == b.number && a.width == b.width && a.format == b.format &&
           memcmp(a.parts, b.parts, sizeof a.parts) == 0;
}

static bool commutes(SmtOp op)
{
    return op == SMT_AND || op == SMT_OR || op == SMT_EQUAL || op == SMT_ADD ||
           (op >= SMT_MULTIPLY && op <= SMT_BIT_XOR) || op == SMT_FLOAT_ADD || op == SMT_FLOAT_MULTIPLY ||
           op == SMT_FLOAT_EQUAL;
}

Term smt_intern(Smt *smt, SmtTerm term)
{
    Term first = term.parts[0], second = term.parts[1];
    if (commutes(term.op)) {
        term.parts[0] = MIN(first, second);
        term.parts[1] = MAX(first, second);
    }
    uint64_t hash = hash_mix(term.number, (uint64_t)term.width << 16 | (unsigned)term.op << 8 | term.format);
    for (size_t i = 0; i < SMT_MAX_PARTS; i++)
        hash = hash_mix(hash, term.parts[i]);
    for (hash >>= 2;; hash++) {
        uint32_t *found = intmap_at(smt->heap, &smt->index, hash);
        if (!*found) {
            vec_push(smt->heap, &smt->terms, term);
            *found = (uint32_t)smt->terms.count;
        }
        if (are_alike(smt_at(smt, *found - 1), term))
            return *found - 1;
    }
}

Smt smt_new(Heap *heap)
{
    Smt smt = {.heap = heap};
    smt_intern(&smt, (SmtTerm){NEVER, .op = SMT_CONSTANT});
    smt_intern(&smt, (SmtTerm){ALWAYS, .op = SMT_CONSTANT});
    return smt;
}

Term smt_variable(Smt *smt, uint64_t key, unsigned width)
{
    return smt_intern(smt, (SmtTerm){key, .width = (uint16_t)width, .op = SMT_VARIABLE});
}

/* Booleans */

static bool is_constant(const Smt *smt, Term a)
{
    return smt_at(smt, a).op == SMT_CONSTANT;
}

Term smt_not(Smt *smt, Term a)
{
    if (is_constant(smt, a))
        return a == NEVER;
    if (smt_at(smt, a).op == SMT_NOT)
        return smt_at(smt, a).parts[0];
    return smt_test(smt, SMT_NOT, a, NEVER);
}

static Term connect(Smt *smt, SmtOp op, Term decisive, Term a, Term b)
{
    if (a == decisive || b == decisive || a == smt_not(smt, b))
        return decisive;
    if (is_constant(smt, a) || a == b)
        return b;
    return is_constant(smt, b) ? a : smt_test(smt, op, a, b);
}

Term smt_and(Smt *smt, Term a, Term b)
{
    return connect(smt, SMT_AND, NEVER, a, b);
}

Term smt_or(Smt *smt, Term a, Term b)
{
    return connect(smt, SMT_OR, ALWAYS, a, b);
}

Term smt_equal(Smt *smt, Term a, Term b)
{
    if (a == b || (is_constant(smt, a) && is_constant(smt, b)))
        return a == b;
    if (a <= ALWAYS || b <= ALWAYS)
        return MIN(a, b) == ALWAYS ? MAX(a, b) : smt_not(smt, MAX(a, b));
    return smt_test(smt, SMT_EQUAL, a, b);
}

Term smt_if(Smt *smt, Term condition, Term a, Term b)
{
    if (is_constant(smt, condition) || a == b)
        return condition == NEVER ? b : a;
    if (a <= ALWAYS || b <= ALWAYS)
        return smt_or(smt, smt_and(smt, condition, a), smt_and(smt, smt_not(smt, condition), b));
    SmtTerm like = smt_at(smt, a);
    return smt_intern(smt, (SmtTerm){0, {condition, a, b}, like.width, SMT_IF, like.format});
}

Term smt_test(Smt *smt, SmtOp op, Term a, Term b)
{
    assert(!b || smt_width(smt, a) == smt_width(smt, b));
    return smt_intern(smt, (SmtTerm){.parts = {a, b}, .op = (uint8_t)op});
}

/* Bit-vectors */

Term smt_bits(Smt *smt, uint64_t bits, unsigned width)
{
    assert(width > 0 && width <= UINT16_MAX);
    if (width < 64)
        bits &= (UINT64_C(1) << width) - 1;
    return smt_intern(smt, (SmtTerm){bits, .width = (uint16_t)width, .op = SMT_CONSTANT});
}

Term smt_apply(Smt *smt, SmtOp op, Term a, Term b)
{
    SmtTerm like = smt_at(smt, a);
    if (op == SMT_FLOAT_SUBTRACT) /* so that the two spellings are one term */
        return smt_apply(smt, SMT_FLOAT_ADD, a, smt_apply(smt, SMT_FLOAT_NEGATE, b, NEVER));
    if (op == SMT_FLOAT_NEGATE && like.op == SMT_FLOAT_NEGATE)
        return like.parts[0];
    assert(!b || (like.width == smt_width(smt, b) && like.format == smt_at(smt, b).format));
    return smt_intern(smt, (SmtTerm){0, {a, b}, like.width, (uint8_t)op, like.format});
}

Term smt_concat(Smt *smt, Term high, Term low)
{
    uint16_t width = (uint16_t)(smt_width(smt, high) + smt_width(smt, low));
    return smt_intern(smt, (SmtTerm){.parts = {high, low}, .width = width, .op = SMT_CONCAT});
}

Term smt_extract(Smt *smt, Term a, unsigned lowest, unsigned width)
{
    assert(width > 0 && lowest + width <= smt_width(smt, a));
    if (is_constant(smt, a))
        return smt_bits(smt, lowest < 64 ? smt_at(smt, a).number >> lowest : 0, width);
    if (width == smt_width(smt, a))
        return a;
    return smt_intern(smt, (SmtTerm){lowest, {a}, (uint16_t)width, .op = SMT_EXTRACT});
}

Term smt_is_set(Smt *smt, Term a, unsigned bit)
{
    return smt_equal(smt, smt_extract(smt, a, bit, 1), smt_bits(smt, 1, 1));
}

static Term extend(Smt *smt, Term a, unsigned width, bool is_signed)
{
    SmtTerm term = smt_at(smt, a);
    if (term.op == SMT_ZERO_EXTEND || (term.op == SMT_SIGN_EXTEND && is_signed))
        return extend(smt, term.parts[0], width, term.op == SMT_SIGN_EXTEND);
    if (term.op == SMT_CONSTANT && (!is_signed || smt_is_set(smt, a, term.width - 1U) == NEVER))
        return smt_bits(smt, term.number, width);
    if (term.op == SMT_CONSTANT && width <= 64)
        return smt_bits(smt, term.number | UINT64_MAX << term.width, width);
    SmtOp op = is_signed ? SMT_SIGN_EXTEND : SMT_ZERO_EXTEND;
    return smt_intern(smt, (SmtTerm){.parts = {a}, .width = (uint16_t)width, .op = (uint8_t)op});
}

/* Exact arithmetic makes wide terms, of which an operator mostly keeps a word. This spares the solver the rest. */
static Term low_bits(Smt *smt, Term a, unsigned width)
{
    SmtTerm term = smt_at(smt, a);
    Term first = term.parts[0], second = term.parts[1];
    if (term.op == SMT_ZERO_EXTEND || term.op == SMT_SIGN_EXTEND)
        return smt_resize(smt, first, width, term.op == SMT_SIGN_EXTEND);
    if (term.op == SMT_CONCAT && width <= smt_width(smt, second))
        return smt_resize(smt, second, width, false);
    if (term.op == SMT_IF)
        return smt_if(smt, first, smt_resize(smt, second, width, false), smt_resize(smt, term.parts[2], width, false));
    if (term.op == SMT_SHIFT_LEFT)
        return smt_shift(smt, SMT_SHIFT_LEFT, smt_resize(smt, first, width, false), second);
    if (term.op < SMT_ADD || term.op > SMT_SHIFT_LEFT)
        return smt_extract(smt, a, 0, width);
    first = smt_resize(smt, first, width, false);
    return smt_apply(smt, term.op, first, second ? smt_resize(smt, second, width, false) : NEVER);
}

Term smt_resize(Smt *smt, Term a, unsigned width, bool is_signed)
{
    assert(smt_width(smt, a) > 0 && width > 0 && width <= UINT16_MAX);
    if (width >= smt_width(smt, a))
        return width == smt_width(smt, a) ? a : extend(smt, a, width, is_signed);
    uint64_t key = (uint64_t)a << 16 | width;
    Term low = intmap_get(&smt->narrowed, key);
    if (!low) {
        low = low_bits(smt, a, width);
        *intmap_at(smt->heap, &smt->narrowed, key) = low;
    }
    return low;
}

/* A count with all bits set shifts everything out, as any larger one would. */
Term smt_shift(Smt *smt, SmtOp op, Term a, Term count)
{
    unsigned width = smt_width(smt, a);
    if (smt_at(smt, count).op == SMT_ZERO_EXTEND)
        count = smt_at(smt, count).parts[0];
    Term fitted = smt_resize(smt, count, width, false);
    if (smt_width(smt, count) > width) {
        unsigned excess = smt_width(smt, count) - width;
        Term fits = smt_equal(smt, smt_extract(smt, count, width, excess), smt_bits(smt, 0, excess));
        fitted = smt_if(smt, fits, fitted, smt_resize(smt, smt_bits(smt, 1, 1), width, true));
    }
    return smt_apply(smt, op, a, fitted);
}
