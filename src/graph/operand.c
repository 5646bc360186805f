#include "graph/operand.h"

#include "graph/blocks.h"
#include "graph/clone.h"
#include "graph/ir.h"
#include "graph/signature.h"
#include "graph/uses.h"

static bool in_dialect(const Graph *graph, OpId op)
{
    return graph->dialect && graph->ops.ops.items[op].flags & OP_IN_DIALECT;
}

Val operand_default(const Op *op, const char *key)
{
    for (uint32_t i = 0; i < op->default_count; i++)
        if (strcmp(op->defaults[i].name, key) == 0)
            return op->defaults[i].value;
    return NONE;
}

Operand operand_get_plain(Graph *graph, Arena *scratch, NodeId node, const char *key)
{
    (void)scratch;
    const Attr *attr = graph_attr(graph, node, key);
    if (attr)
        return (Operand){attr->value, .attr = attr};
    return (Operand){.value = operand_default(graph_op_of(graph, node), key)};
}

bool operand_at_default_plain(Graph *graph, Arena *scratch, NodeId node, const Attr *attr)
{
    (void)scratch;
    return val_same(attr->value, operand_default(graph_op_of(graph, node), attr->name));
}

Operand operand_get(Graph *graph, Arena *scratch, NodeId node, const char *key)
{
    Operand operand;
    if (in_dialect(graph, graph_op(graph, node)))
        operand = graph->dialect->operand(graph, scratch, node, key);
    else
        operand = operand_get_plain(graph, scratch, node, key);
    if (operand.value.kind == VAL_PARAMETER || operand.value.kind == VAL_OPAQUE)
        operand.value = UNKNOWN;
    return operand;
}

bool operand_at_default(Graph *graph, Arena *scratch, NodeId node, const Attr *attr)
{
    if (in_dialect(graph, graph_op(graph, node)))
        return graph->dialect->at_default(graph, scratch, node, attr);
    return operand_at_default_plain(graph, scratch, node, attr);
}

NodeId operand_to_node(Graph *graph, Val value, DType dtype)
{
    if (value.kind == VAL_NODE)
        return graph_retain(graph, value.id);
    if (value.kind == VAL_TENSOR && graph->dialect && value.tensor->dtype >= DTYPE_ODD)
        return NO_NODE;
    if (value.kind == VAL_TENSOR)
        return graph_draft_constant(graph, tensor_retain(value.tensor));
    Tensor *tensor = val_to_tensor(&graph->arena, value, dtype, graph->dialect ? DTYPE_F32 : DTYPE_F64);
    return tensor ? graph_draft_constant(graph, tensor) : NO_NODE;
}

/* Attributes hold no nodes: a constant stands for its number or its tensor. */
static Val attribute_value(Graph *graph, Val value)
{
    if (value.kind != VAL_NODE)
        return value;
    Tensor *tensor = graph_constant(graph, value.id);
    if (!tensor)
        return UNKNOWN;
    if (tensor->rank == 0)
        return val_of_element(tensor, 0);
    return (Val){VAL_TENSOR, .tensor = tensor};
}

static Val storable(Graph *graph, Arena *scratch, Val value)
{
    if (value.kind == VAL_ATTRS || value.kind == VAL_DIM || value.kind == VAL_WIDE)
        return UNKNOWN;
    if (value.kind != VAL_LIST)
        return attribute_value(graph, value);
    Val *items = arena_new(scratch, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        if ((items[i] = storable(graph, scratch, value.items[i])).kind == VAL_UNKNOWN)
            return UNKNOWN;
    return val_list(items, value.count);
}

static uint32_t count_blocks(Val value)
{
    uint32_t count = value.kind == VAL_BLOCK;
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        count += count_blocks(value.items[i]);
    return count;
}

static bool has_stray_block(const char *name, Val value)
{
    bool is_flat = value.kind == VAL_LIST && strcmp(name, SUCCESSORS_KEY) == 0;
    for (uint32_t i = 0; is_flat && i < value.count; i++)
        is_flat = value.items[i].kind == VAL_BLOCK;
    return !is_flat && count_blocks(value);
}

static bool store_attrs(Graph *graph, Arena *scratch, NodeId draft, const NodeSpec *spec, const char **why)
{
    Attr *attrs = arena_new(&graph->arena, Attr, spec->attr_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < spec->attr_count; i++) {
        const Attr *given = &spec->attrs[i];
        Val value = storable(graph, scratch, given->value);
        if (value.kind == VAL_UNKNOWN) {
            *why = arena_printf(scratch, "the value of `%s` is not known", given->name);
            return false;
        }
        if (graph->blocks.count && has_stray_block(given->name, value)) {
            *why = "a block can stand only in the list `" SUCCESSORS_KEY "`, among other blocks";
            return false;
        }
        if (value.kind != VAL_NONE)
            attrs[count++] = (Attr){arena_str(&graph->arena, str_of(given->name)).data, val_copy(&graph->arena, value),
                                    given->source};
    }
    graph_set_attrs(graph, draft, attrs, count);
    return true;
}

NodeId operand_build_plain(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why)
{
    uint32_t count = spec->input_count, made = 0;
    while (count && spec->inputs[count - 1].kind == VAL_NONE)
        count--;
    NodeId few[4] = {0}, *operands = count <= COUNT_OF(few) ? few : arena_new(scratch, NodeId, count);
    for (; made < count; made++) {
        Val input = spec->inputs[made];
        if (input.kind == VAL_NONE)
            continue;
        operands[made] = operand_to_node(graph, input, DTYPE_UNKNOWN);
        if (!operands[made]) {
            *why = arena_printf(scratch, "input %u is %s, which is no constant", made + 1, val_kind_name(input.kind));
            break;
        }
    }
    NodeId draft = made == count ? graph_draft(graph, spec->op, operands, count) : NO_NODE;
    for (uint32_t i = 0; i < made; i++)
        graph_release(graph, operands[i]);
    if (draft && spec->attr_count && !store_attrs(graph, scratch, draft, spec, why)) {
        graph_release(graph, draft);
        return NO_NODE;
    }
    if (draft)
        graph_set_output_count(graph, draft, spec->output_count);
    return draft;
}

/* Beside an integer of another dtype, an i64 would mislead a meaning that asks for widths. */
static void retype_literals(Graph *graph, NodeId draft, const NodeSpec *spec)
{
    DType dtype = DTYPE_UNKNOWN;
    for (uint32_t i = 0; i < spec->input_count && !dtype_is_integer(dtype); i++)
        if (spec->inputs[i].kind == VAL_NODE)
            dtype = type_dtype(graph_type(graph, spec->inputs[i].id));
    for (uint32_t i = 0; i < spec->input_count && dtype_is_integer(dtype); i++) {
        NodeId constant = spec->inputs[i].kind == VAL_INT ? operand_to_node(graph, spec->inputs[i], dtype) : NO_NODE;
        if (constant)
            graph_set_operand(graph, draft, i, constant);
        graph_release(graph, constant);
    }
}

/* For an operator of a rule file, where some have types. */
static NodeId build_among_types(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why)
{
    const Op *op = &graph->ops.ops.items[spec->op];
    if (op->signature)
        return signature_build(graph, scratch, spec, why);
    for (uint32_t i = 0; i < spec->input_count; i++)
        if (spec->inputs[i].kind == VAL_NODE &&
            (*why = signature_settle(graph, scratch, spec->inputs[i].id, DTYPE_UNKNOWN, spec->lenient)))
            return NO_NODE;
    if (graph->is_ir)
        return ir_build(graph, scratch, spec, why);
    NodeId draft = operand_build_plain(graph, scratch, spec, why);
    if (draft && op->flags & OP_READS_TYPES && !spec->lenient)
        retype_literals(graph, draft, spec);
    return draft;
}

NodeId operand_build(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why)
{
    const Dialect *dialect = graph->dialect;
    bool by_dialect = dialect && !(graph->ops.ops.items[spec->op].flags & OP_DECLARED);
    NodeId draft;
    if (by_dialect)
        draft = dialect->build(graph, scratch, spec, why);
    else if (!dialect && (graph->ops.has_types || graph->is_ir))
        draft = build_among_types(graph, scratch, spec, why);
    else
        draft = operand_build_plain(graph, scratch, spec, why);
    if (!draft)
        return NO_NODE;
    clone_nested(graph, draft);
    if (by_dialect && dialect->infer && graph_op(graph, draft) >= OP_FIRST)
        dialect->infer(graph, draft);
    return draft;
}
