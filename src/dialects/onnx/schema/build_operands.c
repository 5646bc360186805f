/* Gives each literal among the inputs the dtype that its operator requires. */
#include "dialects/onnx/schema/build.h"
#include "dialects/onnx/schema/coerce.h"
#include "graph/operand.h"

static bool is_literal(Val input)
{
    return input.kind != VAL_NONE && input.kind != VAL_NODE && input.kind != VAL_TENSOR;
}

static DType dtype_of_input(Graph *graph, Val input)
{
    if (input.kind == VAL_TENSOR)
        return input.tensor->dtype;
    if (input.kind == VAL_NODE)
        return type_dtype(graph_type(graph, input.id));
    return DTYPE_UNKNOWN;
}

static DType first_dtype(TypeSet set)
{
    return (uint32_t)set ? (DType)lowest_bit((uint32_t)set) : DTYPE_UNKNOWN;
}

static DType free_dtype(TypeSet set, DType natural)
{
    const DType choices[] = {natural, DTYPE_I64, DTYPE_F32};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (schema_allows_dtype(set, choices[i]))
            return choices[i];
    return first_dtype(set);
}

/* An exponent of its own dtype could be rounded more coarsely than the base. */
static DType exponent_dtype(Builder *builder, TypeSet set, Val exponent)
{
    DType base = dtype_of_input(builder->graph, builder->inputs[0]);
    if (dtype_is_float(base))
        return free_dtype(set, base);
    if (base)
        return free_dtype(set, coerce_dtype_of(exponent));
    bool is_exact = val_is_number(exponent) && dtype_round(DTYPE_F32, val_real(exponent)) == val_real(exponent);
    return is_exact ? DTYPE_F32 : DTYPE_UNKNOWN;
}

/* Unknown if it has to agree with an input whose dtype is. */
static DType required_dtype(Builder *builder, uint32_t index, const SchemaPort *port)
{
    TypeSet set = schema_types(builder->schema, port);
    DType natural = coerce_dtype_of(builder->inputs[index]);
    if (!(set & (set - 1)))
        return first_dtype(set);
    bool is_bound = false;
    for (uint32_t i = 0; port->form != PORT_MIXED && i < builder->input_count; i++) {
        const SchemaPort *other = schema_port(builder->schema->inputs, i);
        Val input = builder->inputs[i];
        if (!other || other->variable != port->variable || input.kind == VAL_NONE)
            continue;
        DType dtype = dtype_of_input(builder->graph, input);
        if (dtype)
            return dtype;
        is_bound |= input.kind == VAL_NODE;
        if (!is_bound && coerce_dtype_of(input) == DTYPE_F32)
            natural = DTYPE_F32;
    }
    if (is_bound)
        return DTYPE_UNKNOWN;
    if (builder->op->schema & TRAIT_POW && index == 1)
        return exponent_dtype(builder, set, builder->inputs[1]);
    return free_dtype(set, natural);
}

/* Within a list, a constant of one element counts as its number. */
static Val without_nodes(Builder *builder, Val list)
{
    Val *items = arena_copy(builder->scratch, list.items, list.count, sizeof(Val));
    for (uint32_t i = 0; i < list.count; i++) {
        const Tensor *tensor = coerce_tensor_in(builder->graph, items[i]);
        if (items[i].kind == VAL_NODE && tensor && tensor->count == 1)
            items[i] = val_of_element(tensor, 0);
    }
    return val_list(items, list.count);
}

static NodeId make_literal(Builder *builder, uint32_t index)
{
    const SchemaPort *port = schema_port(builder->schema->inputs, index);
    const char *name = port ? port->name : "an input";
    Val *literal = &builder->inputs[index];
    if (literal->kind == VAL_LIST)
        *literal = without_nodes(builder, *literal);
    if (!val_is_known(*literal))
        return build_refuse(builder, "the value of `%s` is not known", name);
    DType dtype = port ? required_dtype(builder, index, port) : DTYPE_UNKNOWN;
    /* The free variables of bare terms stand for any dtype, so there a literal is read as it would be in the text. */
    if (!dtype && !builder->spec->lenient && !builder->graph->is_terms)
        return build_refuse(builder, "the dtype that `%s` must have is not known", name);
    Val value = *literal;
    if (literal->kind != VAL_LIST && port && facts_is_vector(builder->op, name))
        value = val_list(literal, 1);
    NodeId constant = operand_to_node(builder->graph, value, dtype);
    if (!constant && builder->spec->lenient)
        constant = operand_to_node(builder->graph, value, DTYPE_UNKNOWN);
    if (!constant)
        build_refuse(builder, "`%s` is %s that no %s tensor can hold", name, val_kind_name(literal->kind),
                     dtype_name(dtype));
    return constant;
}

/* A constant that stands for a list has rank 1, however it was given. */
static NodeId make_given(Builder *builder, uint32_t index)
{
    Graph *graph = builder->graph;
    Val input = builder->inputs[index];
    Tensor *tensor = coerce_tensor_in(graph, input);
    const SchemaPort *port = schema_port(builder->schema->inputs, index);
    if (tensor && tensor->rank == 0 && port && !builder->spec->lenient && facts_is_vector(builder->op, port->name))
        return graph_draft_constant(graph, tensor_reshaped(graph->heap, tensor, 1, (int64_t[]){1}));
    return operand_to_node(graph, input, DTYPE_UNKNOWN);
}

bool build_operands(Builder *builder, NodeId *operands)
{
    for (uint32_t i = 0; i < builder->input_count; i++) {
        if (builder->inputs[i].kind == VAL_NONE)
            continue;
        operands[i] = is_literal(builder->inputs[i]) ? make_literal(builder, i) : make_given(builder, i);
        if (!operands[i])
            return false;
    }
    return true;
}
