/* Formulas over Booleans, bit-vectors and floats. Terms that are built alike are one, so they compare by number. */
#ifndef PROVE_SMT_SMT_H
#define PROVE_SMT_SMT_H

#include "base/map.h"
#include "base/writer.h"
#include "graph/dtype.h"

typedef uint32_t Term;

enum { NEVER, ALWAYS }; /* the terms `false` and `true` */

typedef enum SmtOp {
    SMT_CONSTANT, /* `number` is its bits; for a float, those of a double */
    SMT_VARIABLE, /* `number` tells it from others */
    SMT_NOT,
    SMT_AND,
    SMT_OR,
    SMT_EQUAL,
    SMT_IF,

    SMT_ADD, /* up to SMT_SHIFT_LEFT, the low bits of a result need only those of the operands */
    SMT_SUBTRACT,
    SMT_MULTIPLY,
    SMT_BIT_AND,
    SMT_BIT_OR,
    SMT_BIT_XOR,
    SMT_BIT_NOT,
    SMT_SHIFT_LEFT,
    SMT_SHIFT_RIGHT,
    SMT_SHIFT_SIGNED,
    SMT_DIVIDE,
    SMT_REMAINDER,
    SMT_DIVIDE_SIGNED,
    SMT_REMAINDER_SIGNED,
    SMT_LESS,
    SMT_LESS_SIGNED,
    SMT_CONCAT,
    SMT_EXTRACT, /* `number` is the lowest bit */
    SMT_ZERO_EXTEND,
    SMT_SIGN_EXTEND,

    SMT_FLOAT_ADD, /* up to SMT_FLOAT_ROOT, these round */
    SMT_FLOAT_SUBTRACT,
    SMT_FLOAT_MULTIPLY,
    SMT_FLOAT_DIVIDE,
    SMT_FLOAT_ROOT,
    SMT_FLOAT_NEGATE, /* up to SMT_FLOAT_ROUND, these are exact in any format */
    SMT_FLOAT_ABS,
    SMT_FLOAT_FLOOR,
    SMT_FLOAT_CEILING,
    SMT_FLOAT_ROUND,
    SMT_FLOAT_LESS,
    SMT_FLOAT_EQUAL,
    SMT_IS_NAN,
    SMT_IS_INFINITE,
    SMT_IS_NEGATIVE,
    SMT_FLOAT_OF_BITS,
    SMT_FLOAT_OF_FLOAT,
    SMT_FLOAT_OF_SIGNED,
    SMT_FLOAT_OF_UNSIGNED,
    SMT_SIGNED_OF_FLOAT,
    SMT_OP_COUNT
} SmtOp;

enum { SMT_MAX_PARTS = 3, SMT_MAX_WIDTH = 4096 };

/* A float has a format, a bit-vector has a width, and a Boolean has neither. */
typedef struct SmtTerm {
    uint64_t number;
    Term parts[SMT_MAX_PARTS]; /* NEVER past the last; it is never a part */
    uint16_t width;
    uint8_t op, format;
} SmtTerm;

typedef struct Smt {
    Heap *heap;
    Vec(SmtTerm) terms;
    IntMap index;    /* from a hash to the term, counted from 1 */
    IntMap narrowed; /* from a term and a width or a format to what it is there */
} Smt;

static inline SmtTerm smt_at(const Smt *smt, Term term)
{
    return smt->terms.items[term];
}

static inline unsigned smt_width(const Smt *smt, Term term)
{
    return smt_at(smt, term).width;
}

/* terms.c */

Smt smt_new(Heap *heap);
Term smt_intern(Smt *smt, SmtTerm term);
/* A Boolean, for a width of 0. */
Term smt_variable(Smt *smt, uint64_t key, unsigned width);
Term smt_not(Smt *smt, Term a);
Term smt_and(Smt *smt, Term a, Term b);
Term smt_or(Smt *smt, Term a, Term b);
/* For floats, NaN equals itself and the zeros differ. */
Term smt_equal(Smt *smt, Term a, Term b);
Term smt_if(Smt *smt, Term condition, Term a, Term b);

Term smt_bits(Smt *smt, uint64_t bits, unsigned width);
/* These give a term of the sort of `a`, or a Boolean. `b` is NEVER for an operator with one operand. */
Term smt_apply(Smt *smt, SmtOp op, Term a, Term b);
Term smt_test(Smt *smt, SmtOp op, Term a, Term b);
Term smt_concat(Smt *smt, Term high, Term low);
Term smt_extract(Smt *smt, Term a, unsigned lowest, unsigned width);
Term smt_is_set(Smt *smt, Term a, unsigned bit);
/* Extends it, or computes only its low bits. */
Term smt_resize(Smt *smt, Term a, unsigned width, bool is_signed);
/* `count` is unsigned, and may have any width. */
Term smt_shift(Smt *smt, SmtOp op, Term a, Term count);

/* floats.c */

typedef struct FloatFormat {
    unsigned exponent, precision; /* in bits */
} FloatFormat;

FloatFormat smt_format(DType format);
/* The number must be one of the format. */
Term smt_float(Smt *smt, double number, DType format);
/* A float to the nearest one of a format. The work is done in that format where this gives the same. */
Term smt_round(Smt *smt, Term a, DType format);
/* As `smt_test`, in the narrowest format that holds both operands. It also takes SMT_EQUAL. */
Term smt_test_floats(Smt *smt, SmtOp op, Term a, Term b);

/* write.c */

typedef Vec(Term) Terms;

/* All that the formula holds, each after its parts. */
Terms smt_terms_of(const Smt *smt, Term formula);
/* An SMT-LIB script that asks whether the formula can hold. Its variables are added to the list; each is `vTERM`. */
void smt_write_query(const Smt *smt, Term formula, Writer *out, Terms *variables);

#endif
