/* Symbolic values, and conversions between them. */
#include "lang/builtin/integers.h"
#include "prove/symbolic/symbolic.h"

Sym sym_of(Explorer *explorer, Val value)
{
    if (value.kind != VAL_LIST)
        return (Sym){SYM_PLAIN, value.kind == VAL_UNKNOWN, .plain = value};
    for (uint32_t i = 0; i < value.count; i++)
        explore_step(explorer);
    Sym *items = arena_new(&explorer->arena, Sym, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        items[i] = sym_of(explorer, value.items[i]);
    return sym_list(items, value.count);
}

Sym sym_truth(Term truth)
{
    return (Sym){SYM_TRUTH, .truth = truth};
}

Sym sym_integer(Exact integer)
{
    return (Sym){SYM_INTEGER, .integer = integer};
}

Sym sym_real(Term number)
{
    return (Sym){SYM_REAL, .real = {.number = number}};
}

Sym sym_vertex(Vertex *vertex)
{
    return vertex ? (Sym){SYM_VERTEX, .vertex = vertex} : (Sym){SYM_PLAIN, .plain = NONE};
}

Sym sym_list(const Sym *items, uint32_t count)
{
    return (Sym){SYM_LIST, .items = items, .count = count};
}

Sym sym_or_unknown(Explorer *explorer, Sym value, Term unknown)
{
    value.unknown = smt_or(&explorer->smt, value.unknown, unknown);
    return value.unknown == ALWAYS ? SYM_UNKNOWN : value;
}

bool sym_to_val(Explorer *explorer, Sym value, Val *plain)
{
    if (value.kind == SYM_TRUTH && value.truth <= ALWAYS)
        value = sym_of(explorer, val_bool(value.truth));
    if (value.kind == SYM_PLAIN)
        *plain = value.plain;
    if (value.kind != SYM_LIST)
        return value.kind == SYM_PLAIN;
    Val *items = arena_new(&explorer->arena, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++) {
        explore_step(explorer);
        if (value.items[i].unknown == ALWAYS)
            items[i] = UNKNOWN;
        else if (value.items[i].unknown || !sym_to_val(explorer, value.items[i], &items[i]))
            return false;
    }
    *plain = val_list(items, value.count);
    return true;
}

static bool is_plain(Sym value, ValKind kind)
{
    return value.kind == SYM_PLAIN && value.plain.kind == kind;
}

bool sym_is_truth(Sym value)
{
    return value.kind == SYM_TRUTH || is_plain(value, VAL_BOOL);
}

bool sym_is_integer(Sym value)
{
    return value.kind == SYM_INTEGER || sym_is_truth(value) ||
           (value.kind == SYM_PLAIN && is_integer_value(value.plain));
}

bool sym_is_real(Sym value)
{
    return value.kind == SYM_REAL || is_plain(value, VAL_FLOAT);
}

bool sym_is_none(Sym value)
{
    return is_plain(value, VAL_NONE);
}

Term sym_is_known(Explorer *explorer, Sym value)
{
    explore_step(explorer);
    Term known = value.kind == SYM_OPAQUE ? explore_variable(explorer, 0) : smt_not(&explorer->smt, value.unknown);
    for (uint32_t i = 0; value.kind == SYM_LIST && i < value.count; i++)
        known = smt_and(&explorer->smt, known, sym_is_known(explorer, value.items[i]));
    return known;
}

Exact sym_as_integer(Explorer *explorer, Sym value)
{
    assert(sym_is_integer(value));
    if (value.kind == SYM_PLAIN)
        return exact_of(&explorer->smt, value.plain);
    return value.kind == SYM_TRUTH ? exact_of_truth(&explorer->smt, value.truth) : value.integer;
}

/* An integer beyond 64 bits is no number where a float is wanted. */
static Term float_of_integer(Explorer *explorer, Sym value, DType format)
{
    Smt *smt = &explorer->smt;
    if (value.kind == SYM_PLAIN && value.plain.kind != VAL_WIDE)
        return smt_float(smt, dtype_round(format, val_real_for(value.plain, format)), format);
    if (value.kind == SYM_TRUTH)
        return smt_if(smt, value.truth, smt_float(smt, 1, format), smt_float(smt, 0, format));
    Exact integer = sym_as_integer(explorer, value);
    if (smt_width(smt, integer.bits) > 64) {
        explore_fault(explorer, smt_not(smt, smt_or(smt, exact_fits(smt, integer, 64, true),
                                                    exact_fits(smt, integer, 64, false))));
        integer = exact_wrap(smt, integer, 65, true);
    }
    SmtOp op = integer.is_signed ? SMT_FLOAT_OF_SIGNED : SMT_FLOAT_OF_UNSIGNED;
    return smt_intern(smt, (SmtTerm){.parts = {integer.bits}, .op = (uint8_t)op, .format = (uint8_t)format});
}

Real sym_as_real(Explorer *explorer, Sym value)
{
    if (value.kind == SYM_REAL)
        return value.real;
    if (is_plain(value, VAL_FLOAT))
        return (Real){smt_float(&explorer->smt, value.plain.real, DTYPE_F64), (DType)value.plain.count,
                      value.plain.count != 0};
    return (Real){.number = float_of_integer(explorer, value, DTYPE_F64)};
}

Sym sym_scalar(Explorer *explorer, Sym value)
{
    if (value.kind != SYM_VERTEX)
        return value;
    if (!vertex_is_constant(explorer, value.vertex, false))
        return SYM_UNKNOWN;
    return sym_or_unknown(explorer, vertex_value(explorer, value.vertex), value.unknown);
}

Sym sym_as_truth(Explorer *explorer, Sym value)
{
    value = sym_scalar(explorer, value);
    if (value.kind == SYM_OPAQUE)
        return (Sym){SYM_TRUTH, explore_variable(explorer, 0), .truth = explore_variable(explorer, 0)};
    if (sym_is_truth(value))
        return (Sym){SYM_TRUTH, value.unknown, .truth = value.kind == SYM_TRUTH ? value.truth : value.plain.integer};
    explore_fault(explorer, smt_not(&explorer->smt, value.unknown));
    return (Sym){SYM_TRUTH, ALWAYS, .truth = NEVER};
}

Term sym_holds(Explorer *explorer, Sym value)
{
    value = sym_as_truth(explorer, value);
    return smt_and(&explorer->smt, value.truth, smt_not(&explorer->smt, value.unknown));
}

static bool merge_reals(Explorer *explorer, Term condition, Real a, Real b, Sym *both)
{
    Smt *smt = &explorer->smt;
    both->kind = SYM_REAL;
    both->real = (Real){smt_if(smt, condition, a.number, b.number), a.stored ? a.stored : b.stored,
                        smt_if(smt, condition, a.is_stored, b.is_stored)};
    return !a.stored || !b.stored || a.stored == b.stored;
}

static Sym merge_lists(Explorer *explorer, Term condition, Sym a, Sym b)
{
    Sym *items = arena_new(&explorer->arena, Sym, a.count);
    for (uint32_t i = 0; i < a.count; i++)
        items[i] = sym_if(explorer, condition, a.items[i], b.items[i]);
    return sym_list(items, a.count);
}

static bool merge(Explorer *explorer, Term condition, Sym a, Sym b, Sym *both)
{
    Smt *smt = &explorer->smt;
    if (a.unknown == ALWAYS || b.kind == SYM_OPAQUE)
        *both = b;
    else if (b.unknown == ALWAYS || a.kind == SYM_OPAQUE ||
             (a.kind == SYM_PLAIN && b.kind == SYM_PLAIN && a.plain.kind != VAL_WIDE &&
              a.plain.count == b.plain.count && val_identical(a.plain, b.plain)))
        *both = a;
    else if (sym_is_truth(a) && sym_is_truth(b))
        *both = sym_truth(smt_if(smt, condition, sym_as_truth(explorer, a).truth, sym_as_truth(explorer, b).truth));
    else if (sym_is_integer(a) && sym_is_integer(b) && !sym_is_truth(a) && !sym_is_truth(b))
        *both = sym_integer(exact_if(smt, condition, sym_as_integer(explorer, a), sym_as_integer(explorer, b)));
    else if (a.kind == SYM_LIST && b.kind == SYM_LIST && a.count == b.count)
        *both = merge_lists(explorer, condition, a, b);
    else
        return sym_is_real(a) && sym_is_real(b) &&
               merge_reals(explorer, condition, sym_as_real(explorer, a), sym_as_real(explorer, b), both);
    return true;
}

Sym sym_if(Explorer *explorer, Term condition, Sym a, Sym b)
{
    Sym both = {0};
    explore_step(explorer);
    if (condition <= ALWAYS || !merge(explorer, condition, a, b, &both))
        return explore_decide(explorer, condition) ? a : b;
    if (both.kind == SYM_OPAQUE)
        both = (Sym){SYM_OPAQUE, .obstacle = both.obstacle};
    both.unknown = smt_if(&explorer->smt, condition, a.unknown, b.unknown);
    if (a.dtype != b.dtype && a.unknown != ALWAYS && b.unknown != ALWAYS)
        both.dtype = DTYPE_UNKNOWN;
    else
        both.dtype = a.dtype ? a.dtype : b.dtype;
    return both;
}

static Sym stored_float(Explorer *explorer, Term number, DType dtype)
{
    return (Sym){SYM_REAL, .dtype = dtype, .real = {smt_round(&explorer->smt, number, DTYPE_F64), dtype, ALWAYS}};
}

Sym sym_element(Explorer *explorer, Term bits, DType dtype)
{
    Smt *smt = &explorer->smt;
    if (dtype == DTYPE_BOOL)
        return (Sym){SYM_TRUTH, .dtype = dtype, .truth = smt_is_set(smt, bits, 0)};
    if (dtype_is_integer(dtype))
        return (Sym){SYM_INTEGER, .dtype = dtype, .integer = {bits, .is_signed = dtype_class(dtype) == CLASS_SIGNED}};
    if (!dtype_is_float(dtype))
        explore_unsupported(explorer, "values of %s are not translated", dtype_name(dtype));
    SmtTerm number = {.parts = {bits}, .op = SMT_FLOAT_OF_BITS, .format = (uint8_t)dtype};
    return stored_float(explorer, smt_intern(smt, number), dtype);
}

static Sym convert_plain(Explorer *explorer, Val number, DType dtype)
{
    if (is_integer_value(number) && dtype_is_integer(dtype))
        return sym_of(explorer, val_wrapped(integers_low_bits(number), dtype));
    if (val_is_number(number) && dtype_is_float(dtype))
        return sym_of(explorer, val_stored_float(dtype_round(dtype, val_real_for(number, dtype)), dtype));
    Tensor *tensor = tensor_new(explorer->heap, dtype, 0, NULL);
    Val element = val_store(tensor, 0, number) ? val_of_element(tensor, 0) : UNKNOWN;
    tensor_release(explorer->heap, tensor);
    return element.kind == VAL_UNKNOWN ? explore_fault(explorer, ALWAYS) : sym_of(explorer, element);
}

static Sym convert_known(Explorer *explorer, Sym number, DType dtype)
{
    Smt *smt = &explorer->smt;
    if (number.kind == SYM_PLAIN)
        return convert_plain(explorer, number.plain, dtype);
    if (number.kind == SYM_REAL && dtype_is_float(dtype))
        return stored_float(explorer, smt_round(smt, number.real.number, dtype), dtype);
    if (!sym_is_integer(number))
        explore_unsupported(explorer, "making a constant of %s from this value is not translated", dtype_name(dtype));
    if (dtype_is_float(dtype))
        return stored_float(explorer, float_of_integer(explorer, number, dtype), dtype);
    if (number.kind == SYM_TRUTH && dtype == DTYPE_BOOL)
        return number;
    Exact integer = sym_as_integer(explorer, number);
    if (dtype == DTYPE_BOOL)
        explore_fault(explorer, smt_not(smt, exact_fits(smt, integer, 1, false)));
    return sym_element(explorer, exact_resize(smt, integer, dtype == DTYPE_BOOL ? 1 : dtype_width(dtype)), dtype);
}

Sym sym_convert(Explorer *explorer, Sym number, DType dtype)
{
    if (number.kind == SYM_OPAQUE)
        explore_unsupported(explorer, "%s", number.obstacle);
    if (!dtype_is_numeric(dtype))
        explore_unsupported(explorer, "values of %s are not translated", dtype_name(dtype));
    if (number.unknown == ALWAYS)
        return SYM_UNKNOWN;
    Term guard = explore_guard(explorer, smt_not(&explorer->smt, number.unknown));
    Sym element = convert_known(explorer, number, dtype);
    explorer->path.frame.guard = guard;
    element.dtype = dtype;
    return sym_or_unknown(explorer, element, number.unknown);
}

Term sym_identical(Explorer *explorer, Sym a, Sym b)
{
    Smt *smt = &explorer->smt;
    if (a.unknown == ALWAYS || b.unknown == ALWAYS)
        return a.unknown == b.unknown;
    if (sym_is_truth(a) && sym_is_truth(b))
        return smt_equal(smt, sym_as_truth(explorer, a).truth, sym_as_truth(explorer, b).truth);
    if (sym_is_integer(a) && sym_is_integer(b))
        return exact_equal(smt, sym_as_integer(explorer, a), sym_as_integer(explorer, b));
    if (!(sym_is_real(a) || sym_is_integer(a)) || !(sym_is_real(b) || sym_is_integer(b)))
        explore_unsupported(explorer, "only numbers and booleans are translated");
    return smt_test_floats(smt, SMT_EQUAL, sym_as_real(explorer, a).number, sym_as_real(explorer, b).number);
}
