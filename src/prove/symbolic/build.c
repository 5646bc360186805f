/* New nodes, and `eval`. */
#include "prove/symbolic/symbolic.h"

static Vertex *new_constant(Explorer *explorer, Sym value)
{
    Vertex *vertex = vertex_new(explorer, VERTEX_CONSTANT);
    value.unknown = NEVER;
    vertex->value = value;
    vertex->dtype = value.dtype;
    vertex->has_types = value.dtype != DTYPE_UNKNOWN;
    vertex->is_new = vertex->has_value = true;
    return vertex;
}

static Vertex *new_operation(Explorer *explorer, OpId op, uint32_t arity)
{
    if (!meaning_of(explorer, op).def)
        explore_unsupported(explorer, "%s", meaning_is_lacking(explorer, op));
    Vertex *vertex = vertex_new(explorer, VERTEX_OPERATION);
    vertex->is_new = true;
    vertex->op = op;
    vertex_make_inputs(explorer, vertex, arity);
    return vertex;
}

static Vertex *finish_operation(Explorer *explorer, Vertex *vertex)
{
    const Op *op = meaning_of(explorer, vertex->op).op;
    while (vertex->arity && !vertex->inputs[vertex->arity - 1])
        vertex->arity--;
    if (vertex->arity < op->min_inputs || vertex->arity > op->max_inputs)
        explore_unsupported(explorer, "the meaning of `%s` is not for %u input%s", op->name.data, vertex->arity,
                            plural_s(vertex->arity));
    return types_settle(explorer, vertex, DTYPE_UNKNOWN, true) ? vertex : NULL;
}

static OpId operator_in(Explorer *explorer, Sym value)
{
    if (value.kind == SYM_PLAIN && value.plain.kind == VAL_OP)
        return value.plain.id;
    if (value.kind != SYM_OPERATOR || !vertex_find(value.vertex)->op)
        explore_unsupported(explorer, "`$` may be an operator that has no meaning");
    return vertex_find(value.vertex)->op;
}

Vertex *vertex_of(Explorer *explorer, Sym value)
{
    if (value.kind == SYM_OPAQUE)
        explore_unsupported(explorer, "%s", value.obstacle);
    explore_refuse(explorer, value.unknown);
    if (value.unknown == ALWAYS || sym_is_none(value))
        return NULL;
    if (value.kind == SYM_VERTEX)
        return vertex_find(value.vertex);
    if (value.kind == SYM_OPERATOR || (value.kind == SYM_PLAIN && value.plain.kind == VAL_OP))
        return finish_operation(explorer, new_operation(explorer, operator_in(explorer, value), 0));
    if (!sym_is_integer(value) && !sym_is_real(value))
        explore_unsupported(explorer, "constants that are no numbers are not translated");
    if (!explorer->path.frame.is_meaning)
        value.dtype = DTYPE_UNKNOWN;
    return new_constant(explorer, value);
}

/* Whether its operator declares any but a type that has been given. */
static bool has_open_attributes(const Vertex *vertex, const Op *op)
{
    bool has_type = op->signature && op->signature->has_result_key && vertex->dtype;
    return op->default_count > has_type;
}

static void set_named_operand(Explorer *explorer, Vertex *vertex, const Ir *key, Sym value)
{
    Meaning meaning = meaning_of(explorer, vertex->op);
    if (key->kind == IR_REST && value.kind == SYM_OPAQUE && value.undeclared_by &&
        (value.undeclared_by == vertex->op || !has_open_attributes(vertex, meaning.op)))
        return;
    if (value.kind == SYM_OPAQUE)
        explore_unsupported(explorer, "%s", value.obstacle);
    explore_refuse(explorer, value.unknown);
    if (sym_is_none(value) || value.unknown == ALWAYS)
        return;
    if (key->kind == IR_REST)
        explore_unsupported(explorer, "copying attributes with `..` is not translated");
    uint32_t input = meaning_input(meaning, key->name), attribute = meaning_attribute(meaning, key->name);
    bool is_type = attribute == 0 && meaning.op->signature && meaning.op->signature->has_result_key;
    if (input != ANY_COUNT) {
        vertex->inputs[input] = vertex_of(explorer, value);
    } else if (is_type && value.kind == SYM_PLAIN && value.plain.kind == VAL_DTYPE) {
        vertex->dtype = (DType)value.plain.integer;
    } else if (attribute != ANY_COUNT && !is_type) {
        value = sym_scalar(explorer, value);
        explore_refuse(explorer, value.unknown);
        vertex_set_attribute(explorer, vertex, attribute, value);
    } else {
        explore_unsupported(explorer, "the attribute `%.*s` is not translated", STR_ARG(key->name));
    }
}

Sym sym_build(Explorer *explorer, const Ir *build)
{
    Sym chosen = build->op ? sym_of(explorer, val_id(VAL_OP, build->op)) : sym_evaluate(explorer, ir_operator(build));
    Sym inputs = sym_evaluate_list(explorer, ir_inputs(build));
    if (inputs.kind == SYM_OPAQUE)
        explore_unsupported(explorer, "%s", inputs.obstacle);
    Term unknown = smt_or(&explorer->smt, chosen.unknown, inputs.unknown);
    explore_refuse(explorer, unknown);
    if (unknown == ALWAYS)
        return SYM_UNKNOWN;
    OpId op = operator_in(explorer, chosen);
    uint32_t most = meaning_of(explorer, op).op->max_inputs;
    Vertex *vertex = new_operation(explorer, op, most == ANY_COUNT ? inputs.count + 1 : MAX(inputs.count, most));
    for (uint32_t i = 0; i < inputs.count; i++) {
        vertex->inputs[i] = vertex_of(explorer, inputs.items[i]);
        if (!vertex->inputs[i] && !sym_is_none(inputs.items[i]))
            return SYM_UNKNOWN;
    }
    ir_each (key, ir_attributes(build))
        set_named_operand(explorer, vertex, key, sym_evaluate(explorer, ir_part(key, 0)));
    return finish_operation(explorer, vertex) ? sym_vertex(vertex) : SYM_UNKNOWN;
}

/* `eval` would also compute a node of the graph that reads only constants, and a path knows of no such nodes. */
static void require_constants(Explorer *explorer, Vertex *vertex)
{
    explore_step(explorer);
    vertex = vertex_find(vertex);
    if (vertex->kind != VERTEX_CONSTANT && !vertex_is_computed(explorer, vertex))
        explore_unsupported(explorer, "`eval` of a value that is not known to be constant is not translated");
    for (uint32_t i = 0; i < vertex->arity; i++)
        if (vertex->inputs[i])
            require_constants(explorer, vertex->inputs[i]);
}

Sym sym_eval(Explorer *explorer, Sym term)
{
    if (term.kind != SYM_VERTEX && !(term.kind == SYM_PLAIN && term.plain.kind == VAL_OP))
        return term;
    Vertex *vertex = vertex_of(explorer, term);
    if (!vertex || !types_settle(explorer, vertex, DTYPE_UNKNOWN, false))
        return SYM_UNKNOWN;
    require_constants(explorer, vertex);
    Sym value = vertex_value(explorer, vertex);
    explore_fault(explorer, vertex->undefined);
    explore_refuse(explorer, value.unknown);
    return value.unknown == ALWAYS ? SYM_UNKNOWN : sym_vertex(new_constant(explorer, value));
}
