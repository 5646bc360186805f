/* What a callback can ask of a value, other than its place in the graph. */
#include "api/context.h"
#include "graph/blocks.h"

static rg_kind kind_of_node(const Graph *graph, NodeId value)
{
    OpId op = graph_op(graph, graph_producer(graph, value));
    if (graph_constant(graph, value))
        return RG_KIND_CONSTANT;
    if (op >= OP_FIRST)
        return RG_KIND_NODE;
    if (op == OP_ARGUMENT)
        return RG_KIND_ARGUMENT;
    return op == OP_OPAQUE ? RG_KIND_UNKNOWN : RG_KIND_INPUT;
}

rg_kind rg_kind_of(rg_context *context, rg_value value)
{
    CONTEXT_GUARD(context, RG_KIND_NONE);
    Val meant = context_value(context, value);
    switch (meant.kind) {
    case VAL_NONE: return RG_KIND_NONE;
    case VAL_BOOL: return RG_KIND_BOOL;
    case VAL_INT: return RG_KIND_INT;
    case VAL_UINT: return RG_KIND_UINT;
    case VAL_FLOAT: return RG_KIND_FLOAT;
    case VAL_STRING: return RG_KIND_STRING;
    case VAL_LIST: return RG_KIND_LIST;
    case VAL_DIM: return RG_KIND_SYMBOL;
    case VAL_DTYPE:
    case VAL_TYPE: return RG_KIND_TYPE;
    case VAL_ATTRS: return RG_KIND_ATTRIBUTES;
    case VAL_OP: return RG_KIND_OPERATOR;
    case VAL_TENSOR: return RG_KIND_CONSTANT;
    case VAL_NODE: return kind_of_node(context->graph, meant.id);
    case VAL_REGION: return RG_KIND_GRAPH;
    case VAL_BLOCK: return RG_KIND_BLOCK;
    default: return RG_KIND_UNKNOWN;
    }
}

static Val scalar(rg_context *context, rg_value value)
{
    return call_scalar(context->call, context_value(context, value));
}

int rg_to_int(rg_context *context, rg_value value, int64_t *number)
{
    CONTEXT_GUARD(context, 0);
    Val meant = scalar(context, value);
    if (!context_require(context, number, __func__, "a place for the number") ||
        (meant.kind != VAL_INT && meant.kind != VAL_BOOL))
        return 0;
    *number = meant.integer;
    return 1;
}

int rg_to_uint(rg_context *context, rg_value value, uint64_t *number)
{
    CONTEXT_GUARD(context, 0);
    Val meant = scalar(context, value);
    bool fits = meant.kind == VAL_UINT || meant.kind == VAL_BOOL || (meant.kind == VAL_INT && meant.integer >= 0);
    if (!context_require(context, number, __func__, "a place for the number") || !fits)
        return 0;
    *number = (uint64_t)meant.integer;
    return 1;
}

int rg_to_float(rg_context *context, rg_value value, double *number)
{
    CONTEXT_GUARD(context, 0);
    Val meant = scalar(context, value);
    if (!context_require(context, number, __func__, "a place for the number") || !val_is_number(meant))
        return 0;
    *number = val_real(meant);
    return 1;
}

const char *rg_to_text(rg_context *context, rg_value value, size_t *size)
{
    if (size)
        *size = 0;
    CONTEXT_GUARD(context, NULL);
    Val meant = val_spelt(scalar(context, value));
    if (meant.kind != VAL_STRING)
        return NULL;
    if (size)
        *size = meant.count;
    return arena_str(context->call->arena, val_text(meant)).data;
}

const char *rg_to_string(rg_context *context, rg_value value)
{
    return rg_to_text(context, value, NULL);
}

const char *rg_spelling(rg_context *context, rg_value value)
{
    CONTEXT_GUARD(context, NULL);
    Graph *graph = context->graph;
    Val meant = context_value(context, value);
    if (meant.kind != VAL_TYPE && meant.kind != VAL_DTYPE && meant.kind != VAL_DIM)
        return NULL;
    Writer text = writer_to_memory(graph->heap);
    if (meant.kind == VAL_DIM)
        dim_write(&text, graph->dims, meant.integer);
    else
        type_write(&text, graph->dims, context_type(context, meant));
    const char *kept = arena_str(context->call->arena, writer_contents(&text)).data;
    writer_free(&text);
    return kept;
}

const void *rg_elements(rg_context *context, rg_value constant, size_t *size)
{
    if (size)
        *size = 0;
    CONTEXT_GUARD(context, NULL);
    const Tensor *tensor = call_tensor(context->call, context_value(context, constant));
    if (!tensor || tensor->dtype == DTYPE_STRING)
        return NULL;
    if (size)
        *size = tensor->size;
    return tensor->size ? tensor->data : "";
}

size_t rg_item_count(rg_context *context, rg_value list)
{
    CONTEXT_GUARD(context, 0);
    Val meant = context_value(context, list);
    return meant.kind == VAL_LIST || meant.kind == VAL_ATTRS ? meant.count : 0;
}

rg_value rg_item(rg_context *context, rg_value list, size_t index)
{
    CONTEXT_GUARD(context, RG_NONE);
    Val meant = context_value(context, list);
    if (meant.kind == VAL_ATTRS && index < meant.count)
        return context_handle(context, context_attribute_set(context, &meant.attrs[index], 1, NO_NODE));
    if (meant.kind != VAL_LIST || index >= meant.count)
        return RG_NONE;
    return context_handle(context, meant.items[index]);
}

static Str name_of(const Graph *graph, Val value)
{
    switch (value.kind) {
    case VAL_NODE: return graph_name(graph, graph_uncaptured(graph, value.id));
    case VAL_REGION: return graph_region(graph, value.id)->name;
    case VAL_BLOCK: return blocks_name(graph, value.id);
    case VAL_DIM: return dim_name(graph->dims, value.integer);
    case VAL_OP: return graph->ops.ops.items[value.id].name;
    case VAL_ATTRS: return value.count == 1 ? str_of(value.attrs->name) : (Str){0};
    default: return (Str){0};
    }
}

const char *rg_name(rg_context *context, rg_value value)
{
    CONTEXT_GUARD(context, NULL);
    Str name = name_of(context->graph, context_value(context, value));
    return name.length ? arena_str(context->call->arena, name).data : NULL;
}

const Type *context_type(rg_context *context, Val value)
{
    switch (value.kind) {
    case VAL_NODE: return graph_type(context->graph, value.id);
    case VAL_TENSOR: return type_of_tensor(context->call->arena, value.tensor);
    case VAL_DTYPE: return type_tensor(context->call->arena, (DType)value.integer, RANK_UNKNOWN, NULL);
    case VAL_TYPE: return value.type;
    default: return NULL;
    }
}

const char *rg_dtype(rg_context *context, rg_value value)
{
    CONTEXT_GUARD(context, NULL);
    DType dtype = type_dtype(context_type(context, context_value(context, value)));
    return dtype ? dtype_name(dtype) : NULL;
}

static Val shape_of(Arena *arena, const Type *type)
{
    if (type_rank(type) == RANK_UNKNOWN)
        return UNKNOWN;
    Val *dims = arena_new(arena, Val, (size_t)type->rank);
    for (int32_t axis = 0; axis < type->rank; axis++)
        dims[axis] = val_dim(type->dims[axis]);
    return val_list(dims, (size_t)type->rank);
}

rg_value rg_shape(rg_context *context, rg_value value)
{
    CONTEXT_GUARD(context, RG_NONE);
    const Type *type = context_type(context, context_value(context, value));
    return context_handle(context, shape_of(context->call->arena, type));
}

/* Without the contents, which would be wrong for another value that is given this type. */
static Val without_contents(Arena *arena, const Type *type)
{
    if (!type)
        return UNKNOWN;
    Type *copy = arena_copy(arena, type, 1, sizeof(Type));
    copy->contents = NULL;
    return (Val){VAL_TYPE, .type = copy};
}

rg_value rg_type_of(rg_context *context, rg_value value)
{
    CONTEXT_GUARD(context, RG_NONE);
    const Type *type = context_type(context, context_value(context, value));
    return context_handle(context, without_contents(context->call->arena, type));
}
