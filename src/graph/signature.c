/* Choices of types. */
#include "graph/signature.h"

static uint32_t index_of(const TypeVariable *variable, DType dtype)
{
    uint32_t index = 0;
    while (index < variable->count && variable->dtypes[index] != dtype)
        index++;
    return index;
}

bool type_variable_has(const TypeVariable *variable, DType dtype)
{
    return index_of(variable, dtype) < variable->count;
}

bool signature_bind(const Signature *signature, TypeChoice *choice, uint8_t variable, DType dtype)
{
    if (variable == UNTYPED || !dtype)
        return true;
    assert(variable < signature->variable_count);
    if (!choice->dtypes[variable] && type_variable_has(&signature->variables[variable], dtype))
        choice->dtypes[variable] = dtype;
    return choice->dtypes[variable] == dtype;
}

static bool is_allowed(const Signature *signature, const TypeChoice *choice)
{
    uint32_t index = 0;
    for (uint32_t i = 0; signature->allows && i < signature->variable_count; i++)
        index = index * signature->variables[i].count + index_of(&signature->variables[i], choice->dtypes[i]);
    return !signature->allows || signature->allows[index];
}

bool signature_next_choice(const Signature *signature, const TypeChoice *given, uint32_t *cursor, TypeChoice *choice)
{
    do {
        uint32_t rest = (*cursor)++;
        *choice = *given;
        for (uint32_t i = signature->variable_count; i-- > 0;) {
            const TypeVariable *variable = &signature->variables[i];
            if (given->dtypes[i])
                continue;
            choice->dtypes[i] = variable->dtypes[variable->count - 1 - rest % variable->count];
            rest /= variable->count;
        }
        if (rest)
            return false;
    } while (!is_allowed(signature, choice));
    return true;
}

bool signature_narrow(const Signature *signature, TypeChoice *choice)
{
    TypeChoice given = *choice, other;
    uint32_t cursor = 0;
    if (!signature_next_choice(signature, &given, &cursor, choice))
        return false;
    while (memcmp(choice, &given, sizeof given) != 0 && signature_next_choice(signature, &given, &cursor, &other))
        for (uint32_t i = 0; i < signature->variable_count; i++)
            if (other.dtypes[i] != choice->dtypes[i])
                choice->dtypes[i] = DTYPE_UNKNOWN;
    return true;
}

TypeChoice signature_choice_of(Graph *graph, NodeId node)
{
    const Signature *signature = signature_of(graph, node);
    TypeChoice choice = {0};
    signature_bind(signature, &choice, signature->result, type_dtype(graph_type(graph, node)));
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        DType dtype = type_dtype(graph_type(graph, graph_operand(graph, node, i)));
        signature_bind(signature, &choice, signature_place(signature, i), dtype);
    }
    signature_narrow(signature, &choice);
    return choice;
}

bool signature_implies_dtype(Graph *graph, NodeId node, uint32_t operand)
{
    const Signature *signature = signature_of(graph, node);
    uint8_t place = signature_place(signature, operand);
    if (place == UNTYPED || signature->variables[place].count == 1)
        return place != UNTYPED;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId other = graph_operand(graph, node, i);
        if (signature_place(signature, i) == place && type_dtype(graph_type(graph, other)) &&
            (i < operand || !graph_constant(graph, other)))
            return true;
    }
    return false;
}

bool signature_literal_fits(Val literal, DType dtype)
{
    if (literal.kind == VAL_UINT)
        return !dtype_is_integer(dtype) || dtype_width(dtype) == 64;
    if (literal.kind != VAL_INT || !dtype_is_integer(dtype))
        return true;
    unsigned width = dtype_width(dtype);
    return dtype_holds(dtype_integer(width, literal.integer < 0), literal.integer);
}

NodeId signature_constant(Graph *graph, Val number, DType dtype)
{
    if (!val_is_number(number))
        return NO_NODE;
    Tensor *tensor = tensor_new(graph->heap, dtype, 0, NULL);
    if (dtype_is_float(dtype)) {
        tensor_set_float(tensor, 0, val_real_for(number, dtype));
    } else if (number.kind != VAL_FLOAT && dtype_is_integer(dtype)) {
        tensor_set_int(tensor, 0, number.integer);
    } else if (!val_store(tensor, 0, number)) {
        tensor_release(graph->heap, tensor);
        return NO_NODE;
    }
    return graph_draft_constant(graph, tensor);
}
