/* The operators of expressions, as lang/builtin/operators.c has them. */
#include "prove/symbolic/symbolic.h"

bool sym_run_plain(Explorer *explorer, PlainFunction *function, const void *context, Sym arguments, Sym *result)
{
    Val *plain = arena_new(&explorer->arena, Val, arguments.count);
    for (uint32_t i = 0; i < arguments.count; i++)
        if (!sym_to_val(explorer, arguments.items[i], &plain[i]))
            return false;
    const Frame *frame = &explorer->path.frame;
    Call call = {.arena = &explorer->arena,
                 .tensors = &explorer->tensors,
                 .args = plain,
                 .count = arguments.count,
                 .wrapping = frame->wrapping,
                 .follows_ieee = frame->follows_ieee};
    Val value = function(&call, context);
    *result = call.fault ? explore_fault(explorer, ALWAYS) : sym_of(explorer, value);
    if (!call.fault && value.kind == VAL_TENSOR)
        *result = explore_opaque(explorer, "`tensor` is not translated");
    return true;
}

/* Numbers */

Exact sym_as_whole(Explorer *explorer, Sym value)
{
    Exact integer = sym_as_integer(explorer, value);
    explore_fault(explorer, integer.is_truncated);
    integer.is_truncated = NEVER;
    return integer;
}

static Term is_unsigned_only(Smt *smt, Exact a)
{
    return smt_and(smt, smt_not(smt, exact_fits(smt, a, 64, true)), exact_fits(smt, a, 64, false));
}

Sym sym_integer_result(Explorer *explorer, Exact result, Exact a, Exact b)
{
    Smt *smt = &explorer->smt;
    unsigned width = smt_width(smt, result.bits);
    if (width > SMT_MAX_WIDTH)
        explore_unsupported(explorer, "an integer may need more than %d bits", SMT_MAX_WIDTH);
    if (explorer->path.frame.wrapping || width + !result.is_signed <= 64)
        return sym_integer(result);
    Term may_be_unsigned = smt_or(smt, is_unsigned_only(smt, a), is_unsigned_only(smt, b));
    Term fits = smt_or(smt, exact_fits(smt, result, 64, true),
                       smt_and(smt, may_be_unsigned, exact_fits(smt, result, 64, false)));
    explore_fault(explorer, smt_not(smt, fits));
    return sym_integer(exact_wrap(smt, result, 64 + (result.is_signed && may_be_unsigned), result.is_signed));
}

static Sym integer_arithmetic(Explorer *explorer, Binary binary, Sym a, Sym b)
{
    static const SmtOp OPS[] = {SMT_ADD, SMT_SUBTRACT, SMT_MULTIPLY, SMT_DIVIDE, SMT_REMAINDER};
    Smt *smt = &explorer->smt;
    Exact (*read)(Explorer *, Sym) = binary >= BINARY_DIVIDE ? sym_as_whole : sym_as_integer;
    Exact left = read(explorer, a), right = read(explorer, b);
    if (binary >= BINARY_DIVIDE)
        explore_fault(explorer, exact_equal(smt, right, exact_of(smt, val_int(0))));
    return sym_integer_result(explorer, exact_apply(smt, OPS[binary], left, right), left, right);
}

static Term is_zero(Smt *smt, Term number)
{
    return smt_test_floats(smt, SMT_FLOAT_EQUAL, number, smt_float(smt, 0, DTYPE_F64));
}

static Term is_infinite(Smt *smt, Term number)
{
    return smt_test_floats(smt, SMT_IS_INFINITE, number, NEVER);
}

static Sym float_arithmetic(Explorer *explorer, Binary binary, Term a, Term b)
{
    static const SmtOp OPS[] = {SMT_FLOAT_ADD, SMT_FLOAT_SUBTRACT, SMT_FLOAT_MULTIPLY, SMT_FLOAT_DIVIDE};
    Smt *smt = &explorer->smt;
    if (binary == BINARY_REMAINDER)
        return explore_opaque(explorer, "the remainder of floats is not translated");
    Term result = smt_apply(smt, OPS[binary], a, b);
    if (explorer->path.frame.follows_ieee)
        return sym_real(result);
    Term had_infinity = smt_or(smt, is_infinite(smt, a), is_infinite(smt, b));
    explore_fault(explorer, smt_and(smt, is_infinite(smt, result), smt_not(smt, had_infinity)));
    if (binary == BINARY_DIVIDE)
        explore_fault(explorer, is_zero(smt, b));
    return sym_real(result);
}

/* Whether a stored float is what one that is not stored rounds to. */
static Term is_rounding_of(Smt *smt, Real stored, Real written)
{
    if (!stored.stored || written.is_stored == ALWAYS)
        return NEVER;
    Term rounded = smt_round(smt, smt_round(smt, written.number, stored.stored), DTYPE_F64);
    if (rounded == written.number)
        return NEVER;
    Term is_ordinary = smt_not(smt, smt_or(smt, is_infinite(smt, rounded), is_zero(smt, rounded)));
    Term applies = smt_and(smt, stored.is_stored, smt_not(smt, written.is_stored));
    return smt_and(smt, smt_and(smt, applies, is_ordinary),
                   smt_test_floats(smt, SMT_FLOAT_EQUAL, stored.number, rounded));
}

static bool is_exact_as_double(Explorer *explorer, Sym number)
{
    if (number.kind == SYM_PLAIN && number.plain.kind == VAL_INT)
        return val_numbers_equal(number.plain, val_float(val_real(number.plain)));
    return sym_is_real(number) ||
           smt_width(&explorer->smt, sym_as_integer(explorer, number).bits) <= smt_format(DTYPE_F64).precision;
}

/* `binary` is one of == < and <=. */
static Sym compare_numbers(Explorer *explorer, Binary binary, Sym a, Sym b)
{
    Smt *smt = &explorer->smt;
    if (sym_is_integer(a) && sym_is_integer(b)) {
        Exact left = sym_as_whole(explorer, a), right = sym_as_whole(explorer, b);
        if (binary == BINARY_EQUAL)
            return sym_truth(sym_identical(explorer, a, b));
        if (binary == BINARY_LESS)
            return sym_truth(exact_less(smt, left, right));
        return sym_truth(smt_not(smt, exact_less(smt, right, left)));
    }
    if (!is_exact_as_double(explorer, a) || !is_exact_as_double(explorer, b))
        return explore_opaque(explorer, "comparing a float with an integer of more than 53 bits is not translated");
    Real left = sym_as_real(explorer, a), right = sym_as_real(explorer, b);
    Term rounds = NEVER, less = smt_test_floats(smt, SMT_FLOAT_LESS, left.number, right.number);
    if (sym_is_real(a) && sym_is_real(b))
        rounds = smt_or(smt, is_rounding_of(smt, left, right), is_rounding_of(smt, right, left));
    if (binary == BINARY_LESS)
        return sym_truth(smt_and(smt, less, smt_not(smt, rounds)));
    Term equal = smt_or(smt, smt_test_floats(smt, SMT_FLOAT_EQUAL, left.number, right.number), rounds);
    return sym_truth(binary == BINARY_EQUAL ? equal : smt_or(smt, less, equal));
}

static bool is_number(Sym value)
{
    return sym_is_integer(value) || sym_is_real(value);
}

/* Other values */

Sym sym_connect(Explorer *explorer, bool is_or, Sym a, Sym b)
{
    Smt *smt = &explorer->smt;
    assert(a.kind == SYM_TRUTH && b.kind == SYM_TRUTH);
    Term first_decides = smt_and(smt, smt_not(smt, a.unknown), smt_equal(smt, a.truth, is_or));
    Term second_decides = smt_and(smt, smt_not(smt, b.unknown), smt_equal(smt, b.truth, is_or));
    Term is_decided = smt_or(smt, first_decides, second_decides);
    return (Sym){SYM_TRUTH, smt_and(smt, smt_not(smt, is_decided), smt_or(smt, a.unknown, b.unknown)),
                 .truth = smt_equal(smt, is_decided, is_or)};
}

static Sym truth_of(Explorer *explorer, Binary binary, Sym a, Sym b)
{
    return sym_as_truth(explorer, sym_binary(explorer, binary, a, b));
}

static Sym contains(Explorer *explorer, Sym item, Sym list)
{
    Sym found = sym_truth(NEVER);
    for (uint32_t i = 0; i < list.count && (found.truth != ALWAYS || found.unknown); i++)
        found = sym_connect(explorer, true, found, truth_of(explorer, BINARY_EQUAL, item, list.items[i]));
    return sym_or_unknown(explorer, found, list.unknown);
}

static Sym combine_lists(Explorer *explorer, Binary binary, Sym a, Sym b)
{
    if (binary == BINARY_EQUAL) {
        Sym equal = sym_truth(a.count == b.count);
        for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
            equal = sym_connect(explorer, false, equal, truth_of(explorer, binary, a.items[i], b.items[i]));
        return equal;
    }
    if (binary != BINARY_ADD)
        return explore_fault(explorer, ALWAYS);
    Sym *items = arena_new(&explorer->arena, Sym, (size_t)a.count + b.count);
    for (uint32_t i = 0; i < a.count + b.count; i++, explore_step(explorer))
        items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
    return sym_list(items, a.count + b.count);
}

/* Two operators, of which `a` is a vertex's. */
static Sym compare_operators(Explorer *explorer, Sym a, Sym b)
{
    Vertex *own = vertex_find(a.vertex), *other = b.kind == SYM_OPERATOR ? vertex_find(b.vertex) : NULL;
    if (other && own == other)
        return sym_truth(ALWAYS);
    if (other && other->op)
        b = sym_of(explorer, val_id(VAL_OP, other->op));
    if (b.kind == SYM_PLAIN && b.plain.kind == VAL_OP)
        return sym_truth(vertex_has_operator(explorer, own, b.plain.id, false));
    if (other && own->op)
        return compare_operators(explorer, b, a);
    if (other && own->kind == VERTEX_OPERATION && other->kind == VERTEX_OPERATION) {
        for (OpId op = OP_FIRST; op < explorer->program->ops.ops.count; op++)
            if (vertex_has_operator(explorer, own, op, false))
                return compare_operators(explorer, b, a);
        return explore_opaque(explorer, "`$` may be an operator that has no meaning");
    }
    if (sym_is_none(b) && own->kind == VERTEX_OPERATION)
        return sym_truth(NEVER);
    return explore_opaque(explorer, "it is not known whether a value has an operator");
}

static Sym compare_values(Explorer *explorer, Sym a, Sym b)
{
    if (a.kind == SYM_OPERATOR || b.kind == SYM_OPERATOR)
        return a.kind == SYM_OPERATOR ? compare_operators(explorer, a, b) : compare_operators(explorer, b, a);
    if (sym_is_none(a) || sym_is_none(b))
        return sym_truth(sym_is_none(a) && sym_is_none(b));
    if (a.kind == SYM_VERTEX && b.kind == SYM_VERTEX)
        return sym_truth(vertex_is_same(explorer, a.vertex, b.vertex, false));
    return explore_opaque(explorer, "a comparison of values of different kinds is not translated");
}

static Val plain_binary(Call *call, const void *binary)
{
    return operators_binary(call, *(const Binary *)binary, call->args[0], call->args[1]);
}

static Sym apply_known(Explorer *explorer, Binary binary, Sym a, Sym b)
{
    Sym result;
    if (sym_run_plain(explorer, plain_binary, &binary, sym_list((Sym[]){a, b}, 2), &result))
        return result;
    if (a.kind == SYM_OPAQUE)
        return binary == BINARY_EQUAL ? sym_opaque_equal(explorer, a, b) : a;
    if (b.kind == SYM_OPAQUE)
        return binary == BINARY_EQUAL ? sym_opaque_equal(explorer, b, a) : b;
    if (a.kind == SYM_LIST && b.kind == SYM_LIST)
        return combine_lists(explorer, binary, a, b);
    if (binary == BINARY_EQUAL && !(is_number(a) && is_number(b)))
        return compare_values(explorer, a, b);
    if (!is_number(a) || !is_number(b) || binary == BINARY_IN)
        return explore_opaque(explorer, "an operator on strings or lists is not translated");
    if (binary >= BINARY_EQUAL)
        return compare_numbers(explorer, binary, a, b);
    if (sym_is_integer(a) && sym_is_integer(b))
        return integer_arithmetic(explorer, binary, a, b);
    return float_arithmetic(explorer, binary, sym_as_real(explorer, a).number, sym_as_real(explorer, b).number);
}

/* Whether `==` asks what the values are, and not what they hold. */
static bool compares_identity(Explorer *explorer, Sym a, Sym b)
{
    if (a.kind == SYM_VERTEX && b.kind == SYM_VERTEX)
        return !vertex_is_constant(explorer, a.vertex, false) || !vertex_is_constant(explorer, b.vertex, false) ||
               explore_decide(explorer, smt_or(&explorer->smt, vertex_has_axes(explorer, a.vertex),
                                               vertex_has_axes(explorer, b.vertex)));
    Sym other = a.kind == SYM_VERTEX ? b : a;
    return other.kind == SYM_OPERATOR || sym_is_none(other) || (other.kind == SYM_PLAIN && other.plain.kind == VAL_OP);
}

/* A constant with axes is no number. Comparing it with one gives unknown, and anything else a fault. */
static Sym operand_of(Explorer *explorer, Binary binary, Sym value, Sym other)
{
    if (value.kind != SYM_VERTEX)
        return value;
    if (other.kind == SYM_OPAQUE)
        return other;
    if (other.kind == SYM_LIST || binary == BINARY_IN)
        return explore_opaque(explorer, "a tensor as a list is not translated");
    Sym number = sym_scalar(explorer, value);
    return binary == BINARY_EQUAL ? sym_or_unknown(explorer, number, vertex_has_axes(explorer, value.vertex)) : number;
}

Sym sym_binary(Explorer *explorer, Binary binary, Sym a, Sym b)
{
    Smt *smt = &explorer->smt;
    explore_step(explorer);
    if (binary == BINARY_GREATER || binary == BINARY_GREATER_EQUAL)
        return sym_binary(explorer, binary == BINARY_GREATER ? BINARY_LESS : BINARY_LESS_EQUAL, b, a);
    if (binary == BINARY_UNEQUAL) {
        Sym equal = truth_of(explorer, BINARY_EQUAL, a, b);
        equal.truth = smt_not(smt, equal.truth);
        return equal;
    }
    if (binary == BINARY_IN && b.kind == SYM_LIST)
        return contains(explorer, a, b);
    if (binary != BINARY_EQUAL || !compares_identity(explorer, a, b)) {
        Sym first = operand_of(explorer, binary, a, b);
        b = operand_of(explorer, binary, b, a);
        a = first;
    }
    Term unknown = smt_or(smt, a.unknown, b.unknown);
    if (unknown == ALWAYS)
        return SYM_UNKNOWN;
    Term guard = explore_guard(explorer, smt_not(smt, unknown));
    Sym result = apply_known(explorer, binary, a, b);
    explorer->path.frame.guard = guard;
    return sym_or_unknown(explorer, result, unknown);
}

Sym sym_negate(Explorer *explorer, Sym a)
{
    a = sym_scalar(explorer, a);
    if (!sym_is_real(a))
        return sym_binary(explorer, BINARY_SUBTRACT, sym_of(explorer, val_int(0)), a);
    a.dtype = DTYPE_UNKNOWN;
    if (a.kind == SYM_PLAIN)
        a.plain.real = -a.plain.real;
    else
        a.real.number = smt_apply(&explorer->smt, SMT_FLOAT_NEGATE, a.real.number, NEVER);
    return a;
}
