/* Exact integers as bit-vectors: each result is wide enough for any operands. */
#include "lang/builtin/integers.h"

#include "prove/symbolic/symbolic.h"

static unsigned width_of(const Smt *smt, Exact a)
{
    return smt_width(smt, a.bits);
}

static unsigned signed_width(const Smt *smt, Exact a)
{
    return width_of(smt, a) + !a.is_signed;
}

static unsigned common_width(const Smt *smt, Exact a, Exact b)
{
    if (a.is_signed || b.is_signed)
        return MAX(signed_width(smt, a), signed_width(smt, b));
    return MAX(width_of(smt, a), width_of(smt, b));
}

static Exact small(Smt *smt, unsigned number)
{
    return exact_of(smt, val_int(number));
}

Exact exact_of(Smt *smt, Val integer)
{
    Wide wide = integers_widen(integer);
    bool is_negative = wide.is_truncated || wide_is_negative(wide);
    unsigned width = wide.is_truncated ? WIDE_BITS : MAX(wide_length(wide) + is_negative, 1);
    Term bits = smt_bits(smt, wide_low_bits(wide), MIN(width, 64));
    for (unsigned done = 64; done < width; done += 32)
        bits = smt_concat(smt, smt_bits(smt, wide.limbs[done / 32], MIN(width - done, 32)), bits);
    return (Exact){bits, is_negative, wide.is_truncated};
}

Exact exact_of_truth(Smt *smt, Term truth)
{
    return (Exact){.bits = smt_if(smt, truth, smt_bits(smt, 1, 1), smt_bits(smt, 0, 1))};
}

Term exact_resize(Smt *smt, Exact a, unsigned width)
{
    return smt_resize(smt, a.bits, width, a.is_signed);
}

/* Only the least number over -1 needs a bit more, so that bit is made apart from the division. */
static Exact divide(Smt *smt, bool is_quotient, Exact a, Exact b)
{
    unsigned width = common_width(smt, a, b);
    Term dividend = exact_resize(smt, a, width), divisor = exact_resize(smt, b, width);
    if (dividend == divisor) /* the caller has seen to 0 */
        return small(smt, is_quotient);
    SmtTerm modulus = smt_at(smt, b.bits);
    if (!is_quotient && !a.is_signed && !b.is_signed && modulus.op == SMT_CONSTANT && bit_count(modulus.number) == 1)
        return modulus.number == 1 ? small(smt, 0) : exact_wrap(smt, a, lowest_bit(modulus.number), false);
    if (!a.is_signed && !b.is_signed) {
        Exact result = {.bits = smt_apply(smt, is_quotient ? SMT_DIVIDE : SMT_REMAINDER, dividend, divisor)};
        return exact_wrap(smt, result, width_of(smt, is_quotient ? a : b), false);
    }
    Term result = smt_apply(smt, is_quotient ? SMT_DIVIDE_SIGNED : SMT_REMAINDER_SIGNED, dividend, divisor);
    if (!is_quotient)
        return (Exact){result, .is_signed = true};
    Term are_negative = smt_and(smt, exact_is_negative(smt, a), exact_is_negative(smt, b));
    Term sign = smt_if(smt, are_negative, smt_bits(smt, 0, 1), smt_extract(smt, result, width - 1, 1));
    return (Exact){smt_concat(smt, sign, result), .is_signed = true};
}

Exact exact_apply(Smt *smt, SmtOp op, Exact a, Exact b)
{
    if (op == SMT_DIVIDE || op == SMT_REMAINDER)
        return divide(smt, op == SMT_DIVIDE, a, b);
    unsigned width = common_width(smt, a, b) + (op == SMT_ADD || op == SMT_SUBTRACT);
    Exact result = {.is_signed = a.is_signed || b.is_signed || op == SMT_SUBTRACT,
                    .is_truncated = smt_or(smt, a.is_truncated, b.is_truncated)};
    if (op == SMT_MULTIPLY)
        width = width_of(smt, a) + width_of(smt, b);
    if (op == SMT_BIT_AND && !(a.is_signed && b.is_signed)) {
        width = MIN(a.is_signed ? width : width_of(smt, a), b.is_signed ? width : width_of(smt, b));
        result.is_signed = false;
    }
    if (op == SMT_MULTIPLY || op == SMT_BIT_AND) /* a zero may make it whole again */
        result.is_truncated = smt_and(smt, a.is_truncated, b.is_truncated);
    result.bits = smt_apply(smt, op, exact_resize(smt, a, width), exact_resize(smt, b, width));
    return result;
}

Exact exact_not(Smt *smt, Exact a)
{
    return (Exact){smt_apply(smt, SMT_BIT_NOT, exact_resize(smt, a, signed_width(smt, a)), NEVER), true,
                   a.is_truncated};
}

static unsigned largest(const Smt *smt, Exact count, unsigned limit)
{
    SmtTerm term = smt_at(smt, count.bits);
    if (term.op == SMT_CONSTANT)
        return (unsigned)MIN(term.number, limit);
    return term.width < 16 ? MIN((1U << term.width) - 1, limit) : limit;
}

Exact exact_shift_left(Smt *smt, Exact a, Exact count, unsigned limit)
{
    unsigned most = largest(smt, count, limit);
    Term bits = smt_shift(smt, SMT_SHIFT_LEFT, exact_resize(smt, a, width_of(smt, a) + most), count.bits);
    Term is_kept = ALWAYS;
    if (most == limit)
        is_kept = smt_or(smt, exact_less(smt, count, small(smt, limit)), exact_equal(smt, a, small(smt, 0)));
    return (Exact){bits, a.is_signed, smt_or(smt, a.is_truncated, smt_not(smt, is_kept))};
}

Exact exact_shift_right(Smt *smt, Exact a, Exact count)
{
    a.bits = smt_shift(smt, a.is_signed ? SMT_SHIFT_SIGNED : SMT_SHIFT_RIGHT, a.bits, count.bits);
    return a;
}

Exact exact_if(Smt *smt, Term condition, Exact a, Exact b)
{
    unsigned width = common_width(smt, a, b);
    return (Exact){smt_if(smt, condition, exact_resize(smt, a, width), exact_resize(smt, b, width)),
                   a.is_signed || b.is_signed, smt_if(smt, condition, a.is_truncated, b.is_truncated)};
}

Term exact_less(Smt *smt, Exact a, Exact b)
{
    unsigned width = common_width(smt, a, b);
    return smt_test(smt, a.is_signed || b.is_signed ? SMT_LESS_SIGNED : SMT_LESS, exact_resize(smt, a, width),
                    exact_resize(smt, b, width));
}

Term exact_equal(Smt *smt, Exact a, Exact b)
{
    unsigned width = common_width(smt, a, b);
    return smt_equal(smt, exact_resize(smt, a, width), exact_resize(smt, b, width));
}

Term exact_is_negative(Smt *smt, Exact a)
{
    return a.is_signed ? smt_is_set(smt, a.bits, width_of(smt, a) - 1) : NEVER;
}

Exact exact_wrap(Smt *smt, Exact a, unsigned width, bool is_signed)
{
    return (Exact){exact_resize(smt, a, width), .is_signed = is_signed};
}

Term exact_fits(Smt *smt, Exact a, unsigned width, bool is_signed)
{
    return smt_and(smt, smt_not(smt, a.is_truncated), exact_equal(smt, a, exact_wrap(smt, a, width, is_signed)));
}

Exact exact_count_ones(Smt *smt, Term word)
{
    unsigned width = smt_width(smt, word), half = width / 2;
    if (width == 1)
        return (Exact){.bits = word};
    Exact sum = exact_apply(smt, SMT_ADD, exact_count_ones(smt, smt_extract(smt, word, 0, half)),
                            exact_count_ones(smt, smt_extract(smt, word, half, width - half)));
    return exact_wrap(smt, sum, width_of(smt, small(smt, width)), false);
}

Exact exact_count_zeros(Smt *smt, Term word, bool from_top)
{
    unsigned width = smt_width(smt, word);
    Exact count = small(smt, width);
    for (unsigned zeros = width; zeros-- > 0;)
        count = exact_if(smt, smt_is_set(smt, word, from_top ? width - 1 - zeros : zeros), small(smt, zeros), count);
    return count;
}

Exact exact_rotate(Smt *smt, Term word, Exact count, bool is_left)
{
    unsigned width = smt_width(smt, word);
    Exact modulus = small(smt, width), by;
    if (width > 1 && !(width & (width - 1))) {
        by = exact_wrap(smt, count, width_of(smt, modulus) - 1, false);
    } else {
        by = exact_apply(smt, SMT_REMAINDER, count, modulus);
        by = exact_if(smt, exact_is_negative(smt, by), exact_apply(smt, SMT_ADD, by, modulus), by);
    }
    Term rest = exact_apply(smt, SMT_SUBTRACT, modulus, by).bits;
    return (Exact){.bits = smt_apply(smt, SMT_BIT_OR, smt_shift(smt, SMT_SHIFT_LEFT, word, is_left ? by.bits : rest),
                                     smt_shift(smt, SMT_SHIFT_RIGHT, word, is_left ? rest : by.bits))};
}
