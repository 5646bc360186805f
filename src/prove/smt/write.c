/* Formulas as SMT-LIB. No name in a query comes from a rule file. */
#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "prove/smt/smt.h"

static const char *const NAMES[SMT_OP_COUNT] = {
    [SMT_NOT] = "not",
    [SMT_AND] = "and",
    [SMT_OR] = "or",
    [SMT_EQUAL] = "=",
    [SMT_IF] = "ite",
    [SMT_ADD] = "bvadd",
    [SMT_SUBTRACT] = "bvsub",
    [SMT_MULTIPLY] = "bvmul",
    [SMT_BIT_AND] = "bvand",
    [SMT_BIT_OR] = "bvor",
    [SMT_BIT_XOR] = "bvxor",
    [SMT_BIT_NOT] = "bvnot",
    [SMT_SHIFT_LEFT] = "bvshl",
    [SMT_SHIFT_RIGHT] = "bvlshr",
    [SMT_SHIFT_SIGNED] = "bvashr",
    [SMT_DIVIDE] = "bvudiv",
    [SMT_REMAINDER] = "bvurem",
    [SMT_DIVIDE_SIGNED] = "bvsdiv",
    [SMT_REMAINDER_SIGNED] = "bvsrem",
    [SMT_LESS] = "bvult",
    [SMT_LESS_SIGNED] = "bvslt",
    [SMT_CONCAT] = "concat",
    [SMT_FLOAT_ADD] = "fp.add RNE",
    [SMT_FLOAT_MULTIPLY] = "fp.mul RNE",
    [SMT_FLOAT_DIVIDE] = "fp.div RNE",
    [SMT_FLOAT_ROOT] = "fp.sqrt RNE",
    [SMT_FLOAT_NEGATE] = "fp.neg",
    [SMT_FLOAT_ABS] = "fp.abs",
    [SMT_FLOAT_FLOOR] = "fp.roundToIntegral RTN",
    [SMT_FLOAT_CEILING] = "fp.roundToIntegral RTP",
    [SMT_FLOAT_ROUND] = "fp.roundToIntegral RNE",
    [SMT_FLOAT_LESS] = "fp.lt",
    [SMT_FLOAT_EQUAL] = "fp.eq",
    [SMT_IS_NAN] = "fp.isNaN",
    [SMT_IS_INFINITE] = "fp.isInfinite",
    [SMT_IS_NEGATIVE] = "fp.isNegative",
};

static uint64_t encoded(SmtTerm constant)
{
    double number;
    memcpy(&number, &constant.number, sizeof number);
    float single = (float)number;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    switch (constant.format) {
    case DTYPE_F16: return dtype_narrow_f16(number);
    case DTYPE_BF16: return dtype_narrow_bf16(number);
    case DTYPE_F32: return bits;
    default: return constant.number;
    }
}

static void write_conversion(Writer *out, const char *name, DType format)
{
    writer_printf(out, "(_ %s %u %u)", name, smt_format(format).exponent, smt_format(format).precision);
}

static void write_operand(const Smt *smt, Term operand, Writer *out)
{
    SmtTerm term = smt_at(smt, operand);
    if (term.op != SMT_CONSTANT) {
        writer_printf(out, "%c%u", term.op == SMT_VARIABLE ? 'v' : 't', operand);
    } else if (term.format) {
        writer_char(out, '(');
        write_conversion(out, "to_fp", term.format);
        writer_printf(out, " (_ bv%" PRIu64 " %u))", encoded(term), dtype_bits(term.format));
    } else if (term.width) {
        writer_printf(out, "(_ bv%" PRIu64 " %u)", term.number, term.width);
    } else {
        writer_text(out, operand == ALWAYS ? "true" : "false");
    }
}

static void write_operator(const Smt *smt, SmtTerm term, Writer *out)
{
    unsigned lowest = (unsigned)term.number, added = term.width - smt_width(smt, term.parts[0]);
    switch (term.op) {
    case SMT_EXTRACT: writer_printf(out, "(_ extract %u %u)", lowest + term.width - 1, lowest); break;
    case SMT_ZERO_EXTEND: writer_printf(out, "(_ zero_extend %u)", added); break;
    case SMT_SIGN_EXTEND: writer_printf(out, "(_ sign_extend %u)", added); break;
    case SMT_SIGNED_OF_FLOAT: writer_printf(out, "(_ fp.to_sbv %u) RTZ", term.width); break;
    case SMT_FLOAT_OF_BITS: write_conversion(out, "to_fp", term.format); break;
    case SMT_FLOAT_OF_FLOAT:
    case SMT_FLOAT_OF_SIGNED:
    case SMT_FLOAT_OF_UNSIGNED:
        write_conversion(out, term.op == SMT_FLOAT_OF_UNSIGNED ? "to_fp_unsigned" : "to_fp", term.format);
        writer_text(out, " RNE");
        break;
    default:
        assert(NAMES[term.op]);
        writer_text(out, NAMES[term.op]);
        break;
    }
}

static int by_number(const void *a, const void *b)
{
    return (*(const Term *)a > *(const Term *)b) - (*(const Term *)a < *(const Term *)b);
}

Terms smt_terms_of(const Smt *smt, Term formula)
{
    Terms terms = {0};
    IntMap seen = {0};
    vec_push(smt->heap, &terms, formula);
    for (size_t next = 0; next < terms.count; next++) {
        SmtTerm term = smt_at(smt, terms.items[next]);
        for (size_t i = 0; i < SMT_MAX_PARTS && term.parts[i]; i++)
            if (!(*intmap_at(smt->heap, &seen, term.parts[i]))++)
                vec_push(smt->heap, &terms, term.parts[i]);
    }
    intmap_free(smt->heap, &seen);
    qsort(terms.items, terms.count, sizeof(Term), by_number);
    return terms;
}

static void write_declarations(const Smt *smt, const Terms *terms, Writer *out, Terms *variables)
{
    bool has_floats = false;
    vec_each (term, terms)
        has_floats |= smt_at(smt, *term).format != DTYPE_UNKNOWN;
    writer_printf(out, "(set-option :produce-models true)\n(set-logic %s)\n", has_floats ? "QF_BVFP" : "QF_BV");
    vec_each (term, terms) {
        if (smt_at(smt, *term).op != SMT_VARIABLE)
            continue;
        vec_push(smt->heap, variables, *term);
        if (smt_width(smt, *term))
            writer_printf(out, "(declare-const v%u (_ BitVec %u))\n", *term, smt_width(smt, *term));
        else
            writer_printf(out, "(declare-const v%u Bool)\n", *term);
    }
}

void smt_write_query(const Smt *smt, Term formula, Writer *out, Terms *variables)
{
    Terms terms = smt_terms_of(smt, formula);
    write_declarations(smt, &terms, out, variables);
    size_t open = 1;
    writer_text(out, "(assert\n");
    vec_each (each, &terms) {
        SmtTerm term = smt_at(smt, *each);
        if (!term.parts[0])
            continue;
        writer_printf(out, " (let ((t%u (", *each);
        write_operator(smt, term, out);
        for (size_t i = 0; i < SMT_MAX_PARTS && term.parts[i]; i++) {
            writer_char(out, ' ');
            write_operand(smt, term.parts[i], out);
        }
        writer_text(out, ")))\n");
        open++;
    }
    writer_char(out, ' ');
    write_operand(smt, formula, out);
    while (open--)
        writer_char(out, ')');
    writer_text(out, "\n(check-sat)\n");
    vec_free(smt->heap, &terms);
}
