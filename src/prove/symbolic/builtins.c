/* The built-in functions, as lang/builtin/ has them. One that is not here is translated only for plain arguments. */
#include "lang/builtin/wide.h"
#include "prove/symbolic/symbolic.h"

typedef enum Takes {
    TAKES_ANY,      /* as they are, vertices and unknown too */
    TAKES_NUMBERS,  /* known scalars */
    TAKES_INTEGERS, /* the same */
    TAKES_WORD,     /* the same, and the first is a width */
    TAKES_LIST,     /* one list, or its items */
} Takes;

typedef struct Translation {
    const char *name;
    Takes takes;
    Sym (*run)(Explorer *explorer, const Sym *arguments, uint32_t count, int variant);
    int variant;
} Translation;

static Sym number(Explorer *explorer, int64_t integer)
{
    return sym_of(explorer, val_int(integer));
}

/* Integers */

static Sym bitwise(Explorer *explorer, const Sym *arguments, uint32_t count, int op)
{
    Smt *smt = &explorer->smt;
    Exact a = sym_as_integer(explorer, arguments[0]), b = sym_as_integer(explorer, arguments[count - 1]);
    return sym_integer_result(explorer, op == SMT_BIT_NOT ? exact_not(smt, a) : exact_apply(smt, op, a, b), a, b);
}

static Sym shift(Explorer *explorer, const Sym *arguments, uint32_t count, int op)
{
    Smt *smt = &explorer->smt;
    Exact by = sym_as_whole(explorer, arguments[count - 1]), a = sym_as_integer(explorer, arguments[0]);
    explore_fault(explorer, exact_is_negative(smt, by));
    if (op == SMT_SHIFT_RIGHT)
        return sym_integer(exact_shift_right(smt, sym_as_whole(explorer, arguments[0]), by));
    unsigned limit = explorer->path.frame.wrapping ? WIDE_BITS : 64;
    return sym_integer_result(explorer, exact_shift_left(smt, a, by, limit), a, a);
}

static Sym mask(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    Smt *smt = &explorer->smt;
    Exact width = sym_as_whole(explorer, arguments[0]);
    explore_fault(explorer,
                  smt_or(smt, exact_is_negative(smt, width), exact_less(smt, exact_of(smt, val_int(64)), width)));
    Term high = smt_shift(smt, SMT_SHIFT_LEFT, smt_bits(smt, UINT64_MAX, 64), width.bits);
    return sym_integer((Exact){.bits = smt_apply(smt, SMT_BIT_NOT, high, NEVER)});
}

typedef enum WordFunction { WRAP, SIGNED, ONES, LEADING, TRAILING, ROTATE_LEFT, ROTATE_RIGHT } WordFunction;

static Sym on_word(Explorer *explorer, const Sym *arguments, uint32_t count, int function)
{
    Smt *smt = &explorer->smt;
    Term word = exact_resize(smt, sym_as_integer(explorer, arguments[1]), (unsigned)arguments[0].plain.integer);
    switch ((WordFunction)function) {
    case WRAP:
    case SIGNED: return sym_integer((Exact){word, .is_signed = function == SIGNED});
    case ONES: return sym_integer(exact_count_ones(smt, word));
    case LEADING:
    case TRAILING: return sym_integer(exact_count_zeros(smt, word, function == LEADING));
    default:
        return sym_integer(
            exact_rotate(smt, word, sym_as_whole(explorer, arguments[count - 1]), function == ROTATE_LEFT));
    }
}

/* Numbers */

static Sym logarithm(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    Smt *smt = &explorer->smt;
    if (sym_is_real(arguments[0]))
        return explore_opaque(explorer, "`log2` of a float is not translated");
    Exact a = sym_as_whole(explorer, arguments[0]), highest = exact_of(smt, val_int(0));
    explore_fault(explorer, smt_not(smt, exact_less(smt, highest, a)));
    for (unsigned bit = 1; bit < smt_width(smt, a.bits); bit++)
        highest = exact_if(smt, smt_is_set(smt, a.bits, bit), exact_of(smt, val_int(bit)), highest);
    return sym_integer(highest);
}

static Sym absolute(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    Smt *smt = &explorer->smt;
    Sym a = arguments[0];
    if (sym_is_real(a) && explorer->path.frame.follows_ieee)
        return sym_real(smt_apply(smt, SMT_FLOAT_ABS, sym_as_real(explorer, a).number, NEVER));
    Term is_negative = sym_holds(explorer, sym_binary(explorer, BINARY_LESS, a, number(explorer, 0)));
    Term guard = explore_guard(explorer, is_negative);
    Sym negated = sym_negate(explorer, a);
    explorer->path.frame.guard = guard;
    return sym_if(explorer, is_negative, negated, a);
}

/* SMT_FLOAT_OF_FLOAT stands for no change. */
static Sym on_float(Explorer *explorer, const Sym *arguments, uint32_t count, int op)
{
    (void)count;
    Smt *smt = &explorer->smt;
    if (op >= SMT_FLOAT_FLOOR && op <= SMT_FLOAT_ROUND && sym_is_integer(arguments[0]))
        return sym_integer(sym_as_integer(explorer, arguments[0]));
    Term a = sym_as_real(explorer, arguments[0]).number;
    if (op == SMT_FLOAT_ROOT && !explorer->path.frame.follows_ieee)
        explore_fault(explorer, smt_test_floats(smt, SMT_FLOAT_LESS, a, smt_float(smt, 0, DTYPE_F64)));
    return sym_real(op == SMT_FLOAT_OF_FLOAT ? a : smt_apply(smt, op, a, NEVER));
}

static Term is_finite_number(Smt *smt, Term a)
{
    return smt_not(
        smt, smt_or(smt, smt_test_floats(smt, SMT_IS_NAN, a, NEVER), smt_test_floats(smt, SMT_IS_INFINITE, a, NEVER)));
}

static Sym is_finite(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    Smt *smt = &explorer->smt;
    Sym given = arguments[0], element = sym_scalar(explorer, given);
    if (element.unknown == ALWAYS || element.kind == SYM_OPAQUE)
        return element;
    if (!sym_is_real(element) && !sym_is_integer(element))
        return explore_fault(explorer, smt_not(smt, element.unknown));
    Term truth = sym_is_real(element) ? is_finite_number(smt, sym_as_real(explorer, element).number) : ALWAYS;
    if (given.kind == SYM_VERTEX && sym_is_real(element) && vertex_is_mixed(explorer, given.vertex))
        truth = smt_and(smt, truth, explore_variable(explorer, 0));
    return sym_or_unknown(explorer, sym_truth(truth), element.unknown);
}

static Sym sign_bit(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    return sym_truth(
        smt_test_floats(&explorer->smt, SMT_IS_NEGATIVE, sym_as_real(explorer, arguments[0]).number, NEVER));
}

static Sym to_integer(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    enum { WIDTH = 66 };
    Smt *smt = &explorer->smt;
    if (sym_is_integer(arguments[0]))
        return sym_integer(sym_as_integer(explorer, arguments[0]));
    Path *path = &explorer->path;
    Term a = sym_as_real(explorer, arguments[0]).number, finite = is_finite_number(smt, a);
    Term is_small = smt_test_floats(smt, SMT_FLOAT_LESS, smt_apply(smt, SMT_FLOAT_ABS, a, NEVER),
                                    smt_float(smt, 0x1p65, DTYPE_F64));
    explore_fault(explorer, smt_not(smt, path->frame.wrapping ? finite : is_small));
    if (path->frame.wrapping) {
        explore_approximate(explorer, "`int` of a float beyond 2^65 is not translated");
        Term is_reached = smt_and(smt, path->assumed, path->frame.guard);
        path->beyond =
            smt_or(smt, path->beyond, smt_and(smt, is_reached, smt_and(smt, finite, smt_not(smt, is_small))));
    }
    Exact zero = exact_of(smt, val_int(0));
    Term bits = smt_intern(smt, (SmtTerm){.parts = {a}, .width = WIDTH, .op = SMT_SIGNED_OF_FLOAT});
    return sym_integer_result(explorer, (Exact){bits, .is_signed = true}, zero, zero);
}

/* Lists */

static Sym length(Explorer *explorer, const Sym *items, uint32_t count, int variant)
{
    (void)items, (void)variant;
    return number(explorer, count);
}

static Sym extreme(Explorer *explorer, const Sym *items, uint32_t count, int is_no_worse)
{
    Smt *smt = &explorer->smt;
    if (!count)
        return explore_fault(explorer, ALWAYS);
    Sym best = sym_scalar(explorer, items[0]);
    for (uint32_t i = 1; i < count; i++) {
        Sym item = sym_scalar(explorer, items[i]);
        Term stays = sym_holds(explorer, sym_binary(explorer, is_no_worse, best, item));
        Term unknown = smt_or(smt, best.unknown, item.unknown);
        if (!sym_is_integer(best) || !sym_is_integer(item))
            unknown =
                smt_not(smt, smt_or(smt, stays, sym_holds(explorer, sym_binary(explorer, is_no_worse, item, best))));
        best = sym_or_unknown(explorer, sym_if(explorer, stays, best, item), unknown);
    }
    return best;
}

static Sym accumulate(Explorer *explorer, const Sym *items, uint32_t count, int binary)
{
    Sym total = number(explorer, binary == BINARY_MULTIPLY);
    for (uint32_t i = 0; i < count; i++)
        total = sym_binary(explorer, binary, total, items[i]);
    return total;
}

static Sym quantify(Explorer *explorer, const Sym *items, uint32_t count, int is_any)
{
    Sym truth = sym_truth(!is_any);
    for (uint32_t i = 0; i < count; i++)
        truth = sym_connect(explorer, is_any, truth, sym_as_truth(explorer, items[i]));
    return truth;
}

/* Any values */

static Sym known(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    return sym_truth(sym_is_known(explorer, arguments[0]));
}

static Sym holds(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    return sym_truth(sym_holds(explorer, arguments[0]));
}

static Sym contents(Explorer *explorer, const Sym *arguments, uint32_t count, int is_of_constant)
{
    (void)count;
    Sym given = arguments[0];
    if (given.kind == SYM_VERTEX && !is_of_constant && !vertex_is_constant(explorer, given.vertex, false))
        return explore_opaque(explorer, "what inference knows of a value is not translated");
    if (is_of_constant && given.kind != SYM_VERTEX && !given.dtype)
        return explore_opaque(explorer, "`uniform` of what is no value of the graph is not translated");
    Sym element = sym_scalar(explorer, given);
    element.dtype = DTYPE_UNKNOWN;
    if (given.kind != SYM_VERTEX || element.unknown == ALWAYS)
        return element;
    if (!is_of_constant && explore_decide(explorer, vertex_has_axes(explorer, given.vertex)))
        return explore_opaque(explorer, "a tensor as a list is not translated");
    if (is_of_constant && vertex_is_mixed(explorer, given.vertex))
        return sym_or_unknown(explorer, sym_of(explorer, NONE), given.unknown);
    return element;
}

/* Of a constant, these tell whether it has other elements. */
static Sym extent(Explorer *explorer, const Sym *arguments, uint32_t count, int role)
{
    (void)count;
    Smt *smt = &explorer->smt;
    Vertex *vertex = arguments->kind == SYM_VERTEX ? vertex_find(arguments->vertex) : NULL;
    if (!vertex || vertex->kind != VERTEX_CONSTANT || !explorer->program->dialect)
        return explore_opaque(explorer, "shapes are not translated");
    Sym result = sym_integer((Exact){.bits = vertex_variable(explorer, vertex, role, role == ROLE_SIZE ? 63 : 32)});
    if (role == ROLE_HAS_AXES) {
        Term is_scalar = sym_identical(explorer, result, number(explorer, 0));
        explore_assume(explorer, smt_equal(smt, is_scalar, smt_not(smt, vertex_has_axes(explorer, vertex))));
    }
    return sym_or_unknown(explorer, result, arguments->unknown);
}

typedef enum TypeQuestion { ASKS_DTYPE, ASKS_BITS, ASKS_FLOAT, ASKS_INTEGER, ASKS_SIGNED } TypeQuestion;

static Sym on_type(Explorer *explorer, const Sym *arguments, uint32_t count, int question)
{
    (void)count;
    Sym given = arguments[0];
    DType dtype = given.kind == SYM_VERTEX ? vertex_dtype(explorer, given.vertex) : given.dtype;
    if (given.kind == SYM_PLAIN && given.plain.kind == VAL_DTYPE && question != ASKS_DTYPE)
        dtype = (DType)given.plain.integer;
    if (given.unknown == ALWAYS)
        return SYM_UNKNOWN;
    if (!dtype || dtype == DTYPE_STRING)
        return explore_opaque(explorer, "it asks for the type of a value that no operator gives one");
    Val answers[] = {val_dtype(dtype), val_int(dtype_width(dtype)), val_bool(dtype_is_float(dtype)),
                     val_bool(dtype_is_integer(dtype)), val_bool(dtype_class(dtype) == CLASS_SIGNED)};
    if (given.kind == SYM_VERTEX && explorer->program->dialect && vertex_find(given.vertex)->kind != VERTEX_CONSTANT)
        given =
            sym_or_unknown(explorer, given, vertex_variable(explorer, vertex_find(given.vertex), ROLE_LACKS_DTYPE, 0));
    return sym_or_unknown(explorer, sym_of(explorer, answers[question]), given.unknown);
}

static Sym operator_of(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    Sym given = arguments[0];
    if (sym_is_none(given) || given.unknown == ALWAYS)
        return given;
    if (given.kind != SYM_VERTEX)
        return explore_opaque(explorer, "`operator` of what is no value of the graph is not translated");
    given.kind = SYM_OPERATOR;
    return given;
}

static Sym type_of(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    Sym value = arguments[0], type = explore_opaque(explorer, "`type_of` is not translated");
    if (value.kind == SYM_VERTEX && !value.unknown && !vertex_find(value.vertex)->is_new)
        type.identity = vertex_variable(explorer, vertex_find(value.vertex), ROLE_TYPE, IDENTITY_BITS);
    return type;
}

static Sym symbol(Explorer *explorer, const Sym *arguments, uint32_t count, int variant)
{
    (void)count, (void)variant;
    enum { NOT_FOUND = 1, FIRST_VERTEX };
    Sym value = arguments[0], name = arguments[1], opaque = explore_opaque(explorer, "`symbol` is not translated");
    if (value.kind != SYM_VERTEX || vertex_find(value.vertex)->is_new || name.kind != SYM_OPAQUE || !name.identity)
        return opaque;
    uint32_t *answer = explore_answer(explorer, ASKS_SYMBOL, vertex_find(value.vertex)->number, name.identity);
    if (!*answer && explore_choose(explorer, 2))
        *answer = NOT_FOUND;
    if (!*answer)
        *answer = FIRST_VERTEX + vertex_new(explorer, VERTEX_OPERATION)->number;
    if (*answer == NOT_FOUND)
        return SYM_UNKNOWN;
    return sym_or_unknown(explorer, sym_vertex(explorer->vertices.items[*answer - FIRST_VERTEX]),
                          smt_or(&explorer->smt, value.unknown, name.unknown));
}

static const Translation TRANSLATIONS[] = {
    {"abs", TAKES_NUMBERS, absolute, 0},
    {"all", TAKES_LIST, quantify, false},
    {"any", TAKES_LIST, quantify, true},
    {"bit_and", TAKES_INTEGERS, bitwise, SMT_BIT_AND},
    {"bit_not", TAKES_INTEGERS, bitwise, SMT_BIT_NOT},
    {"bit_or", TAKES_INTEGERS, bitwise, SMT_BIT_OR},
    {"bit_xor", TAKES_INTEGERS, bitwise, SMT_BIT_XOR},
    {"bits", TAKES_ANY, on_type, ASKS_BITS},
    {"ceil", TAKES_NUMBERS, on_float, SMT_FLOAT_CEILING},
    {"count_ones", TAKES_WORD, on_word, ONES},
    {"dtype", TAKES_ANY, on_type, ASKS_DTYPE},
    {"float", TAKES_NUMBERS, on_float, SMT_FLOAT_OF_FLOAT},
    {"floor", TAKES_NUMBERS, on_float, SMT_FLOAT_FLOOR},
    {"holds", TAKES_ANY, holds, 0},
    {"int", TAKES_NUMBERS, to_integer, 0},
    {"is_finite", TAKES_ANY, is_finite, 0},
    {"is_float", TAKES_ANY, on_type, ASKS_FLOAT},
    {"is_integer", TAKES_ANY, on_type, ASKS_INTEGER},
    {"is_signed_integer", TAKES_ANY, on_type, ASKS_SIGNED},
    {"known", TAKES_ANY, known, 0},
    {"leading_zeros", TAKES_WORD, on_word, LEADING},
    {"len", TAKES_LIST, length, 0},
    {"log2", TAKES_NUMBERS, logarithm, 0},
    {"mask", TAKES_INTEGERS, mask, 0},
    {"max", TAKES_LIST, extreme, BINARY_GREATER_EQUAL},
    {"min", TAKES_LIST, extreme, BINARY_LESS_EQUAL},
    {"operator", TAKES_ANY, operator_of, 0},
    {"product", TAKES_LIST, accumulate, BINARY_MULTIPLY},
    {"rank", TAKES_ANY, extent, ROLE_HAS_AXES},
    {"rotate_left", TAKES_WORD, on_word, ROTATE_LEFT},
    {"rotate_right", TAKES_WORD, on_word, ROTATE_RIGHT},
    {"round", TAKES_NUMBERS, on_float, SMT_FLOAT_ROUND},
    {"shl", TAKES_INTEGERS, shift, SMT_SHIFT_LEFT},
    {"shr", TAKES_INTEGERS, shift, SMT_SHIFT_RIGHT},
    {"sign_bit", TAKES_NUMBERS, sign_bit, 0},
    {"signed", TAKES_WORD, on_word, SIGNED},
    {"size", TAKES_ANY, extent, ROLE_SIZE},
    {"sqrt", TAKES_NUMBERS, on_float, SMT_FLOAT_ROOT},
    {"sum", TAKES_LIST, accumulate, BINARY_ADD},
    {"symbol", TAKES_ANY, symbol, 0},
    {"trailing_zeros", TAKES_WORD, on_word, TRAILING},
    {"type_of", TAKES_ANY, type_of, 0},
    {"uniform", TAKES_ANY, contents, true},
    {"value", TAKES_ANY, contents, false},
    {"wrap", TAKES_WORD, on_word, WRAP},
};

static const Translation *translation_of(const Builtin *builtin)
{
    for (size_t i = 0; i < COUNT_OF(TRANSLATIONS) && !(builtin->flags & BY_HOST); i++)
        if (strcmp(TRANSLATIONS[i].name, builtin->name) == 0)
            return &TRANSLATIONS[i];
    return NULL;
}

static Sym not_translated(Explorer *explorer, const Builtin *builtin)
{
    return explore_opaque(explorer, arena_printf(&explorer->arena, "`%s` is not translated", builtin->name));
}

static Val plain_call(Call *call, const void *builtin)
{
    return ((const Builtin *)builtin)->run(call);
}

/* Makes the width plain, by a choice if need be. False if it is none. */
static bool choose_width(Explorer *explorer, Sym *width)
{
    if (width->kind == SYM_PLAIN)
        return width->plain.kind == VAL_INT && width->plain.integer >= 1 && width->plain.integer <= 64;
    for (int64_t bits = 1; bits <= 64; bits++) {
        if (explore_decide(explorer, sym_identical(explorer, *width, number(explorer, bits)))) {
            *width = number(explorer, bits);
            return true;
        }
    }
    return false;
}

static Sym call_known(Explorer *explorer, const Builtin *builtin, Sym *arguments, uint32_t count)
{
    const Translation *translation = translation_of(builtin);
    Sym result;
    if (sym_run_plain(explorer, plain_call, builtin, sym_list(arguments, count), &result))
        return result;
    for (uint32_t i = 0; i < count; i++)
        if (arguments[i].kind == SYM_OPAQUE)
            return arguments[i];
    if (!translation || (translation->takes == TAKES_LIST && count == 1 && arguments->kind != SYM_LIST))
        return not_translated(explorer, builtin);
    if (translation->takes == TAKES_LIST && count == 1)
        return translation->run(explorer, arguments->items, arguments->count, translation->variant);
    for (uint32_t i = 0; i < count; i++)
        if (!sym_is_integer(arguments[i]) &&
            (!sym_is_real(arguments[i]) || translation->takes == TAKES_INTEGERS || translation->takes == TAKES_WORD))
            return explore_fault(explorer, ALWAYS);
    if (translation->takes == TAKES_WORD && !choose_width(explorer, arguments))
        return explore_fault(explorer, ALWAYS);
    return translation->run(explorer, arguments, count, translation->variant);
}

Sym sym_call(Explorer *explorer, const Builtin *builtin, Sym arguments)
{
    Smt *smt = &explorer->smt;
    const Translation *translation = translation_of(builtin);
    if (translation && translation->takes == TAKES_ANY)
        return translation->run(explorer, arguments.items, arguments.count, translation->variant);
    Sym *scalars = arena_new(&explorer->arena, Sym, arguments.count);
    Term unknown = NEVER;
    for (uint32_t i = 0; i < arguments.count; i++) {
        /* Only the translated functions are known to read nothing but the contents, and to pass unknown on. */
        if (!translation &&
            (arguments.items[i].kind == SYM_VERTEX || arguments.items[i].dtype || arguments.items[i].unknown > ALWAYS))
            return not_translated(explorer, builtin);
        if (translation && translation->takes == TAKES_LIST && arguments.count == 1 &&
            arguments.items->kind == SYM_VERTEX)
            return explore_opaque(explorer, "a tensor as a list is not translated");
        scalars[i] = sym_scalar(explorer, arguments.items[i]);
        if (translation)
            unknown = smt_or(smt, unknown, scalars[i].unknown);
    }
    if (builtin->flags & (READS_GRAPH | BY_HOST))
        return not_translated(explorer, builtin);
    if (unknown == ALWAYS)
        return SYM_UNKNOWN;
    Term guard = explore_guard(explorer, smt_not(smt, unknown));
    Sym result = call_known(explorer, builtin, scalars, arguments.count);
    explorer->path.frame.guard = guard;
    return sym_or_unknown(explorer, result, unknown);
}
