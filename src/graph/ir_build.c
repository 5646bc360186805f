/* Giving a new node of compiler IR, and the numbers that are its inputs, their types. */
#include "graph/ir.h"
#include "graph/operand.h"
#include "graph/signature.h"
#include "graph/uses.h"

enum { MAX_FILLED_ELEMENTS = 1 << 20 };

/* A constant draft of the type, whose every element is the number; or NO_NODE. */
static NodeId fill(Graph *graph, Val number, const Type *type)
{
    int64_t count = type_count(type);
    if (!dtype_is_numeric(type_dtype(type)) || count < 0 || count > MAX_FILLED_ELEMENTS)
        return NO_NODE;
    if (dtype_is_integer(type->dtype) && number.kind != VAL_FLOAT && signature_literal_fits(number, type->dtype))
        number = val_wrapped((uint64_t)number.integer, type->dtype);
    Tensor *tensor = tensor_new(graph->heap, type->dtype, (uint32_t)type->rank, type->dims);
    NodeId constant = graph_draft_constant(graph, tensor);
    graph->infos[constant].type = type;
    for (size_t i = 0; i < tensor->count; i++) {
        if (!val_store(tensor, i, number)) {
            graph_release(graph, constant);
            return NO_NODE;
        }
    }
    return constant;
}

/* The type of the nearest input that has one, looking back first; `otherwise` if none does. */
static const Type *type_beside(Graph *graph, const NodeSpec *spec, uint32_t index, const Type *otherwise)
{
    for (uint32_t i = 1; i < spec->input_count; i++) {
        Val input = spec->inputs[i <= index ? index - i : i];
        if (input.kind == VAL_NODE && graph_type(graph, input.id))
            return graph_type(graph, input.id);
    }
    return otherwise;
}

/* Graph text may leave the rank of a scalar out. */
static const Type *exact(Graph *graph, const Type *type)
{
    if (type_dtype(type) && type->rank == RANK_UNKNOWN && !type->spelling)
        return graph_scalar_type(graph, type->dtype);
    return type;
}

static const char *type_literals(Graph *graph, Arena *scratch, NodeId draft, const NodeSpec *spec)
{
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++) {
        const Type *type = NULL;
        if (val_is_number(spec->inputs[i]))
            type = exact(graph, type_beside(graph, spec, i, graph->infos[draft].type));
        NodeId constant = type ? fill(graph, spec->inputs[i], type) : NO_NODE;
        if (type && !constant && !spec->lenient)
            return arena_printf(scratch,
                                "input %u of `%s` cannot have the type of its neighbour; write it with `tensor`", i + 1,
                                graph_op_of(graph, draft)->name.data);
        if (constant)
            graph_set_operand(graph, draft, i, constant);
        graph_release(graph, constant);
    }
    return NULL;
}

/* Takes `to` out of the attributes, if it is a type that a rule has given. */
static const Type *take_result_type(Graph *graph, Arena *scratch, NodeSpec *spec)
{
    const Type *type = NULL;
    Attr *attrs = arena_new(scratch, Attr, spec->attr_count);
    uint32_t count = 0;
    for (const Attr *attr = spec->attrs; attr && attr < spec->attrs + spec->attr_count; attr++) {
        bool is_key = !spec->lenient && !attr->source && strcmp(attr->name, RESULT_TYPE_KEY) == 0;
        if (is_key && attr->value.kind == VAL_DTYPE)
            type = graph_scalar_type(graph, (DType)attr->value.integer);
        else if (is_key && attr->value.kind == VAL_TYPE)
            type = type_copy(&graph->arena, attr->value.type);
        else
            attrs[count++] = *attr;
    }
    spec->attrs = attrs;
    spec->attr_count = count;
    return type;
}

NodeId ir_build(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why)
{
    NodeSpec rest = *spec;
    const Type *type = take_result_type(graph, scratch, &rest);
    NodeId draft = operand_build_plain(graph, scratch, &rest, why);
    if (!draft)
        return NO_NODE;
    graph->infos[draft].type = type;
    *why = type_literals(graph, scratch, draft, spec);
    if (*why) {
        graph_release(graph, draft);
        return NO_NODE;
    }
    const Type *first = graph_type(graph, graph_operand(graph, draft, 0));
    if (!type && !spec->lenient && ir_keeps_type(graph, spec->op, first))
        graph->infos[draft].type = first;
    return draft;
}
