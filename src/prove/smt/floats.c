/* Building floats. Rules compute in doubles, on which solvers are slow. So work moves to a narrower format wherever
 * that gives the same result. */
#include <assert.h>
#include <math.h>

#include "prove/smt/smt.h"

/* Marks in `narrowed`, beyond any width. */
enum { KEY_TESTED = 0xD000, KEY_EXACT = 0xE000, KEY_ROUNDED = 0xF000 };

FloatFormat smt_format(DType format)
{
    switch (format) {
    case DTYPE_F16: return (FloatFormat){5, 11};
    case DTYPE_BF16: return (FloatFormat){8, 8};
    case DTYPE_F32: return (FloatFormat){8, 24};
    default: assert(format == DTYPE_F64); return (FloatFormat){11, 53};
    }
}

static bool holds_all_of(DType wide, DType narrow)
{
    return smt_format(wide).exponent >= smt_format(narrow).exponent &&
           smt_format(wide).precision >= smt_format(narrow).precision;
}

Term smt_float(Smt *smt, double number, DType format)
{
    SmtTerm term = {.op = SMT_CONSTANT, .format = (uint8_t)format};
    if (isnan(number))
        number = NAN;
    memcpy(&term.number, &number, sizeof number);
    return smt_intern(smt, term);
}

static double number_of(SmtTerm constant)
{
    double number;
    memcpy(&number, &constant.number, sizeof number);
    return number;
}

static Term convert(Smt *smt, SmtOp op, Term a, DType format)
{
    return smt_intern(smt, (SmtTerm){.parts = {a}, .op = (uint8_t)op, .format = (uint8_t)format});
}

static bool is_conversion_of_integer(SmtTerm term)
{
    return term.op == SMT_FLOAT_OF_SIGNED || term.op == SMT_FLOAT_OF_UNSIGNED;
}

static Term remembered(Smt *smt, Term a, DType format, unsigned kind, Term (*compute)(Smt *, Term, DType))
{
    uint64_t key = (uint64_t)a << 16 | kind | format;
    uint32_t known = intmap_get(&smt->narrowed, key);
    if (!known) {
        known = compute(smt, a, format) + 1;
        *intmap_at(smt->heap, &smt->narrowed, key) = known;
    }
    return known - 1;
}

/* The same number in the format, or NEVER if it may not be one of those. */
static Term exactly_in(Smt *smt, Term a, DType format)
{
    SmtTerm term = smt_at(smt, a);
    if (term.format == format)
        return a;
    if (term.op == SMT_CONSTANT) {
        double number = number_of(term);
        return isnan(number) || dtype_round(format, number) == number ? smt_float(smt, number, format) : NEVER;
    }
    if (term.op == SMT_FLOAT_OF_FLOAT && holds_all_of(term.format, smt_at(smt, term.parts[0]).format))
        return exactly_in(smt, term.parts[0], format);
    if (is_conversion_of_integer(term) &&
        smt_width(smt, term.parts[0]) <= MIN(smt_format(format).precision, smt_format(term.format).precision))
        return convert(smt, term.op, term.parts[0], format);
    bool is_beyond_z3 = term.op >= SMT_FLOAT_FLOOR && format == DTYPE_BF16; /* it cannot make those whole */
    if (term.op >= SMT_FLOAT_NEGATE && term.op <= SMT_FLOAT_ROUND && !is_beyond_z3) {
        Term operand = remembered(smt, term.parts[0], format, KEY_EXACT, exactly_in);
        return operand ? smt_apply(smt, term.op, operand, NEVER) : NEVER;
    }
    if (term.op == SMT_IF) {
        Term then = remembered(smt, term.parts[1], format, KEY_EXACT, exactly_in);
        Term otherwise = remembered(smt, term.parts[2], format, KEY_EXACT, exactly_in);
        return then && otherwise ? smt_if(smt, term.parts[0], then, otherwise) : NEVER;
    }
    return holds_all_of(format, term.format) ? convert(smt, SMT_FLOAT_OF_FLOAT, a, format) : NEVER;
}

/* A double has more than twice the precision of any other format, plus two bits. So one step of arithmetic in doubles,
 * rounded again, gives what the step gives in the format of its operands. */
static Term rounded_to(Smt *smt, Term a, DType format)
{
    SmtTerm term = smt_at(smt, a);
    if (term.op == SMT_CONSTANT)
        return smt_float(smt, dtype_round(format, number_of(term)), format);
    if (term.op == SMT_FLOAT_OF_FLOAT && holds_all_of(term.format, smt_at(smt, term.parts[0]).format))
        return smt_round(smt, term.parts[0], format);
    if (is_conversion_of_integer(term) && smt_width(smt, term.parts[0]) <= smt_format(term.format).precision)
        return convert(smt, term.op, term.parts[0], format);
    if (term.op == SMT_IF && !holds_all_of(format, term.format))
        return smt_if(smt, term.parts[0], smt_round(smt, term.parts[1], format), smt_round(smt, term.parts[2], format));
    if (term.op >= SMT_FLOAT_ADD && term.op <= SMT_FLOAT_ROOT && term.format == DTYPE_F64) {
        Term first = exactly_in(smt, term.parts[0], format);
        Term second = term.parts[1] ? exactly_in(smt, term.parts[1], format) : NEVER;
        if (first && (second || !term.parts[1]))
            return smt_apply(smt, term.op, first, second);
    }
    Term exact = holds_all_of(format, term.format) ? NEVER : exactly_in(smt, a, format);
    if (exact)
        return exact;
    Term single = term.format == DTYPE_F64 ? exactly_in(smt, a, DTYPE_F32) : NEVER;
    return convert(smt, SMT_FLOAT_OF_FLOAT, single ? single : a, format);
}

Term smt_round(Smt *smt, Term a, DType format)
{
    return smt_at(smt, a).format == format ? a : remembered(smt, a, format, KEY_ROUNDED, rounded_to);
}

/* A test of a choice becomes a choice between tests. A solver then need not find out, bit by bit, that what is chosen
 * compares as the original does. */
static Term test_each_choice(Smt *smt, Term test, DType format)
{
    (void)format;
    SmtTerm term = smt_at(smt, test);
    SmtTerm first = smt_at(smt, term.parts[0]), second = smt_at(smt, term.parts[1]);
    bool splits_first = first.op == SMT_IF && (second.op != SMT_IF || term.parts[0] > term.parts[1]);
    SmtTerm choice = splits_first ? first : second;
    Term tests[2];
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        term.parts[splits_first ? 0 : 1] = choice.parts[1 + i];
        tests[i] = smt_test_floats(smt, term.op, term.parts[0], term.parts[1]);
    }
    return smt_if(smt, choice.parts[0], tests[0], tests[1]);
}

Term smt_test_floats(Smt *smt, SmtOp op, Term a, Term b)
{
    static const DType FORMATS[] = {DTYPE_F16, DTYPE_BF16, DTYPE_F32};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        Term first = exactly_in(smt, a, FORMATS[i]), second = b ? exactly_in(smt, b, FORMATS[i]) : NEVER;
        if (first && (second || !b)) {
            a = first;
            b = second;
            break;
        }
    }
    if (a != b && (smt_at(smt, a).op == SMT_IF || smt_at(smt, b).op == SMT_IF))
        return remembered(smt, smt_test(smt, op, a, b), DTYPE_UNKNOWN, KEY_TESTED, test_each_choice);
    return op == SMT_EQUAL ? smt_equal(smt, a, b) : smt_test(smt, op, a, b);
}
