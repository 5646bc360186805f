/* The types of vertices: chosen for those that are matched, and settled for new ones as graph/settle.c does. */
#include "prove/symbolic/symbolic.h"

static bool gather(const Vertex *vertex, const Signature *signature, TypeChoice *choice)
{
    bool fits = signature_bind(signature, choice, signature->result, vertex->dtype);
    for (uint32_t i = 0; i < vertex->arity; i++)
        if (vertex->inputs[i])
            fits &=
                signature_bind(signature, choice, signature_place(signature, i), vertex_find(vertex->inputs[i])->dtype);
    return fits;
}

bool types_is_left_out(const Explorer *explorer, const TypeVariable *variable, DType dtype)
{
    for (uint32_t i = 0; dtype_width(dtype) > explorer->max_bits && i < variable->count; i++)
        if (dtype_width(variable->dtypes[i]) <= explorer->max_bits)
            return true;
    return false;
}

/* The first that are listed come first. */
static TypeChoice choose_among(Explorer *explorer, const Signature *signature, const TypeChoice *given)
{
    TypeChoice choice;
    uint32_t count = 0;
    for (uint32_t cursor = 0; signature_next_choice(signature, given, &cursor, &choice);)
        count++;
    for (uint32_t cursor = 0, left = count - explore_choose(explorer, count); left; left--)
        signature_next_choice(signature, given, &cursor, &choice);
    for (uint32_t i = 0; i < signature->variable_count; i++)
        if (!given->dtypes[i] && types_is_left_out(explorer, &signature->variables[i], choice.dtypes[i]))
            explore_abandon(explorer);
    return choice;
}

static void choose_for(Explorer *explorer, Vertex *vertex)
{
    Meaning meaning = meaning_of(explorer, vertex->op);
    const Signature *signature = meaning.op->signature;
    vertex->has_types = true;
    if (signature && !gather(vertex, signature, &vertex->types))
        explore_abandon(explorer);
    if (signature)
        vertex->types = choose_among(explorer, signature, &vertex->types);
    if (signature && signature->result != UNTYPED)
        vertex->dtype = vertex->types.dtypes[signature->result];
    for (uint32_t i = 0; i < vertex->arity; i++) {
        Vertex *input = vertex_find(vertex->inputs[i]);
        uint8_t place = signature ? signature_place(signature, i) : UNTYPED;
        if (input && place == UNTYPED)
            input->is_bare |= meaning.def != NULL;
        else if (input && input->dtype && input->dtype != vertex->types.dtypes[place])
            explore_abandon(explorer); /* it stands in two places */
        else if (input && !input->dtype && input->has_value)
            explore_unsupported(explorer, "a value is read both with and without a type");
        else if (input)
            input->dtype = vertex->types.dtypes[place];
    }
}

static bool has_choice(const Signature *signature)
{
    for (uint32_t i = 0; signature && i < signature->variable_count; i++)
        if (signature->variables[i].count > 1)
            return true;
    return false;
}

static void choose_for_each(Explorer *explorer, bool with_choice)
{
    for (size_t i = 0; i < explorer->vertices.count; i++) {
        Vertex *vertex = explorer->vertices.items[i];
        if (!vertex->same && !vertex->is_new && vertex->op && !vertex->has_types &&
            has_choice(meaning_of(explorer, vertex->op).op->signature) == with_choice)
            choose_for(explorer, vertex);
    }
}

/* Fixed types come first, so that `max_bits` leaves out none that they demand of their neighbours. */
void types_choose(Explorer *explorer)
{
    choose_for_each(explorer, false);
    choose_for_each(explorer, true);
    for (size_t i = explorer->pending.count; i-- > 0;) {
        Pending pending = explorer->pending.items[i];
        if (!vertex_find(pending.vertex)->dtype && !vertex_find(pending.vertex)->is_bare)
            continue;
        explorer->pending.items[i] = vec_pop(&explorer->pending);
        match_pending(explorer, pending);
    }
}

DType vertex_dtype(Explorer *explorer, Vertex *vertex)
{
    types_choose(explorer);
    return vertex_find(vertex)->dtype;
}

/* New vertices */

static bool refuse(Explorer *explorer, const Vertex *vertex)
{
    if (!explorer->refusal)
        explorer->refusal = explore_text(explorer, "the new `%s` does not fit the types of its inputs and its place",
                                         meaning_of(explorer, vertex->op).op->name.data);
    explore_refuse(explorer, ALWAYS);
    return false;
}

/* A dialect does not wrap a number that does not fit. */
static void settle_literal(Explorer *explorer, Vertex *literal, DType dtype)
{
    Sym element = sym_convert(explorer, literal->value, dtype);
    if (explorer->program->dialect && dtype_is_integer(dtype) && sym_is_integer(literal->value))
        explore_refuse(explorer, smt_not(&explorer->smt, sym_identical(explorer, element, literal->value)));
    literal->value = element;
    literal->dtype = dtype;
}

static bool settle_inputs(Explorer *explorer, Vertex *vertex, const Signature *signature)
{
    for (uint32_t i = 0; i < vertex->arity; i++) {
        Vertex *input = vertex_find(vertex->inputs[i]);
        uint8_t place = signature ? signature_place(signature, i) : UNTYPED;
        DType dtype = place == UNTYPED ? DTYPE_UNKNOWN : vertex->types.dtypes[place];
        if (!input)
            continue;
        if (place != UNTYPED && !dtype)
            explore_unsupported(explorer, "nothing says which type the new `%s` has",
                                meaning_of(explorer, vertex->op).op->name.data);
        if (!types_settle(explorer, input, dtype, false))
            return false;
        if (dtype && !input->dtype)
            explore_unsupported(explorer, "a value is read both with and without a type");
        if (dtype && input->dtype != dtype)
            return refuse(explorer, vertex);
    }
    return true;
}

bool types_settle(Explorer *explorer, Vertex *vertex, DType wanted, bool may_stay_open)
{
    types_choose(explorer);
    if (!vertex->is_new || vertex->has_types)
        return true;
    if (vertex->kind == VERTEX_CONSTANT) {
        vertex->has_types = true;
        if (wanted)
            settle_literal(explorer, vertex, wanted);
        return true;
    }
    const Op *op = meaning_of(explorer, vertex->op).op;
    const Signature *signature = op->signature;
    if (vertex->number < explorer->path.frame.first_vertex)
        explore_unsupported(explorer, "the type of the new `%s` depends on a branch; give it with `to=`",
                            op->name.data);
    if (signature) {
        TypeChoice *choice = &vertex->types;
        *choice = (TypeChoice){0};
        if (!signature_bind(signature, choice, signature->result, vertex->dtype ? DTYPE_UNKNOWN : wanted) ||
            !gather(vertex, signature, choice) || !signature_narrow(signature, choice))
            return refuse(explorer, vertex);
        if (signature->result != UNTYPED)
            vertex->dtype = choice->dtypes[signature->result];
        if (signature->result != UNTYPED && !vertex->dtype && may_stay_open)
            return true;
        if (signature->result != UNTYPED && !vertex->dtype)
            explore_unsupported(explorer, "nothing says which type the new `%s` has", op->name.data);
    }
    vertex->has_types = settle_inputs(explorer, vertex, signature);
    return vertex->has_types;
}
