/* What vertices compute, as exec/vm/evaluate.c has it. */
#include "prove/symbolic/symbolic.h"

static unsigned bits_for(uint64_t number)
{
    return number ? highest_bit(number) + 1 : 1;
}

/* An integer in the range that the untyped operators work on. */
static Sym bare_integer(Explorer *explorer, Vertex *vertex)
{
    Smt *smt = &explorer->smt;
    IntRange range = explorer->bare_range;
    unsigned width = bits_for(range.max);
    if (range.min < 0)
        width = MAX(width, bits_for(~(uint64_t)range.min)) + 1;
    assert(width <= 64);
    vertex->variable = vertex_variable(explorer, vertex, ROLE_VALUE, width);
    Exact integer = {vertex->variable, .is_signed = range.min < 0};
    Term is_outside = smt_or(smt, exact_less(smt, integer, exact_of(smt, val_int(range.min))),
                             exact_less(smt, exact_of(smt, val_unsigned(range.max)), integer));
    explore_assume(explorer, smt_not(smt, is_outside));
    return sym_integer(integer);
}

static Sym leaf_value(Explorer *explorer, Vertex *vertex)
{
    Smt *smt = &explorer->smt;
    if (!vertex->dtype && !vertex->is_bare)
        explore_unsupported(explorer, "it uses an input of an operator that has no meaning");
    DType dtype = vertex->dtype ? vertex->dtype : explorer->bare_dtype;
    explorer->has_bare_values |= !vertex->dtype;
    Sym value;
    if (!vertex->dtype && dtype_is_integer(dtype)) {
        value = bare_integer(explorer, vertex);
    } else {
        vertex->variable = vertex_variable(explorer, vertex, ROLE_VALUE, dtype == DTYPE_BOOL ? 1 : dtype_width(dtype));
        value = sym_element(explorer, vertex->variable, dtype);
    }
    explorer->path.size += smt_width(smt, vertex->variable);
    value.dtype = vertex->dtype;
    if (explorer->has_poison && vertex->kind != VERTEX_CONSTANT)
        value.unknown = vertex_variable(explorer, vertex, ROLE_POISON, 0);
    return value;
}

static Sym input_value(Explorer *explorer, Vertex *vertex, uint32_t index)
{
    Vertex *input = index < vertex->arity ? vertex_find(vertex->inputs[index]) : NULL;
    if (!input)
        return sym_of(explorer, NONE);
    Sym value = vertex_value(explorer, input);
    vertex->undefined = smt_or(&explorer->smt, vertex->undefined, input->undefined);
    return value;
}

static Sym arguments_of(Explorer *explorer, Vertex *vertex, Meaning meaning)
{
    assert(meaning.def);
    IrList parameters = meaning.def->ir->parameters;
    uint32_t count = parameters.count - (meaning.op->signature ? meaning.op->signature->variable_count : 0), next = 0;
    Sym *arguments = arena_new(&explorer->arena, Sym, (size_t)count + vertex->arity), *rest = arguments + count;
    for (uint32_t i = 0; i < count; i++) {
        const Ir *parameter = &parameters.items[i];
        if (parameter->kind == PATTERN_KEY) {
            arguments[i] = vertex_attribute(explorer, vertex, meaning_attribute(meaning, parameter->name));
        } else if (parameter->kind != PATTERN_RUN) {
            arguments[i] = input_value(explorer, vertex, next++);
        } else {
            arguments[i] = sym_list(rest, 0);
            while (next < vertex->arity)
                rest[arguments[i].count++] = input_value(explorer, vertex, next++);
        }
    }
    return sym_list(arguments, count);
}

/* Without a type of its own, a result must fit that of the first input. */
static Sym untyped_result(Explorer *explorer, Vertex *vertex, Sym result, Sym arguments)
{
    Smt *smt = &explorer->smt;
    const char *name = meaning_of(explorer, vertex->op).op->name.data;
    if (vertex->dtype || (arguments.count && arguments.items[0].dtype))
        explore_unsupported(explorer, "`%s` stands among typed values, but its result has no type", name);
    if (result.unknown != ALWAYS && !sym_is_integer(result) && !sym_is_real(result))
        explore_unsupported(explorer, "the meaning of `%s` gives no number", name);
    if (result.kind == SYM_INTEGER) {
        Term fits = smt_or(smt, exact_fits(smt, result.integer, 64, true), exact_fits(smt, result.integer, 64, false));
        explore_fault(explorer, smt_not(smt, smt_or(smt, fits, result.unknown)));
    }
    result.dtype = DTYPE_UNKNOWN;
    return result;
}

static Sym operation_value(Explorer *explorer, Vertex *vertex, Meaning meaning)
{
    Smt *smt = &explorer->smt;
    const Signature *signature = meaning.op->signature;
    Sym arguments = arguments_of(explorer, vertex, meaning);
    Suspended outer = explore_suspend(explorer);
    explorer->path.frame.is_meaning = true;
    explorer->path.frame.follows_ieee = signature != NULL;
    Sym result = sym_run(explorer, meaning.def->ir, arguments, &vertex->types);
    if (result.kind == SYM_VERTEX && !types_settle(explorer, result.vertex, vertex->dtype, false))
        result = SYM_UNKNOWN;
    result = sym_scalar(explorer, sym_eval(explorer, result));
    if (signature && signature->result != UNTYPED)
        result = sym_convert(explorer, result, vertex->dtype);
    else
        result = untyped_result(explorer, vertex, result, arguments);
    Failures failures = explore_resume(explorer, outer);
    vertex->undefined = smt_or(smt, vertex->undefined, failures.fault);
    return sym_or_unknown(explorer, result, failures.refusal);
}

/* A node whose meaning or inputs are not known may have any value. */
Sym vertex_value(Explorer *explorer, Vertex *vertex)
{
    vertex = vertex_find(vertex);
    Meaning meaning = meaning_of(explorer, vertex->op);
    if (meaning.def && !vertex->has_inputs && meaning.op->min_inputs == meaning.op->max_inputs) {
        vertex_make_inputs(explorer, vertex, meaning.op->min_inputs);
        for (uint32_t i = 0; i < vertex->arity; i++)
            vertex->inputs[i] = vertex_new(explorer, VERTEX_ANY);
    }
    types_choose(explorer);
    if (vertex->has_value)
        return vertex->value;
    if (vertex->kind == VERTEX_OPERATION && !meaning.def && !explorer->approximation)
        explorer->approximation =
            vertex->op ? meaning_is_lacking(explorer, vertex->op) : "`$` may be an operator that has no meaning";
    if (vertex->is_open)
        explore_approximate(explorer, "a pattern for any number or order of inputs is not translated");
    if (vertex_is_computed(explorer, vertex))
        vertex->value = operation_value(explorer, vertex, meaning);
    else
        vertex->value = leaf_value(explorer, vertex);
    vertex->has_value = true;
    return vertex->value;
}
