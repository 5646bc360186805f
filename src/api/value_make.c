/* The values that a callback makes, other than nodes. */
#include "api/context.h"

static rg_value make(rg_context *context, Val value)
{
    CONTEXT_GUARD(context, RG_NONE);
    return context_handle(context, value);
}

rg_value rg_bool(rg_context *context, int truth)
{
    return make(context, val_bool(truth));
}

rg_value rg_int(rg_context *context, int64_t number)
{
    return make(context, val_int(number));
}

rg_value rg_uint(rg_context *context, uint64_t number)
{
    return make(context, val_unsigned(number));
}

rg_value rg_float(rg_context *context, double number)
{
    return make(context, val_float(number));
}

rg_value rg_string(rg_context *context, const char *text)
{
    CONTEXT_GUARD(context, RG_NONE);
    if (!context_require(context, text && strlen(text) < UINT32_MAX, __func__, "a text"))
        return RG_NONE;
    return context_handle(context, val_string(arena_str(context->call->arena, str_of(text))));
}

rg_value rg_text(rg_context *context, const char *bytes, size_t size)
{
    CONTEXT_GUARD(context, RG_NONE);
    if (!context_require(context, bytes && size < UINT32_MAX, __func__, "a text"))
        return RG_NONE;
    return context_handle(context, val_string(arena_str(context->call->arena, (Str){bytes, size})));
}

rg_value rg_op(rg_context *context, const char *name)
{
    CONTEXT_GUARD(context, RG_NONE);
    if (!context_require(context, name && *name, __func__, "the name of an operator"))
        return RG_NONE;
    OpId op = graph_intern_op(context->graph, str_of(name));
    context_require(context, op, __func__, "fewer different operators");
    return context_handle(context, val_id(VAL_OP, op));
}

static bool nests_within(Val value, unsigned levels)
{
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        if (!levels || !nests_within(value.items[i], levels - 1))
            return false;
    return true;
}

rg_value rg_list(rg_context *context, const rg_value *items, size_t count)
{
    CONTEXT_GUARD(context, RG_NONE);
    Val list = context_values(context, __func__, items, count);
    context_require(context, nests_within(list, MAX_LIST_NESTING), __func__, "lists that are nested less deeply");
    return context_handle(context, list);
}

static Dim dim_from(rg_context *context, Val size)
{
    if (size.kind == VAL_STRING && size.count)
        return dim_named(context->graph->dims, val_text(size));
    if (size.kind == VAL_DIM || (size.kind == VAL_INT && size.integer >= 0))
        return size.integer;
    context_require(context, size.kind == VAL_UNKNOWN, "rg_type", "sizes from 0 up, symbols or names as dimensions");
    return DIM_UNKNOWN;
}

static Val type_from(rg_context *context, const char *name, Val shape)
{
    DType dtype = name && *name ? dtype_named(str_of(name)) : DTYPE_UNKNOWN;
    if (name && !dtype && !context->graph->dialect)
        dtype = dtype_of_any_width(str_of(name));
    if (name && !dtype && dtype_known_as(str_of(name)))
        context_misuse(context, "there is no dtype `%s`; did you mean `%s`?", name,
                       dtype_name(dtype_known_as(str_of(name))));
    else if (name && !dtype)
        context_misuse(context, "there is no dtype `%s`", name);
    if (shape.kind == VAL_UNKNOWN)
        return val_dtype(dtype);
    if (!context_require(context, shape.kind == VAL_LIST, "rg_type", "a list or RG_UNKNOWN as the shape"))
        return NONE;
    Dim *dims = arena_new(context->call->arena, Dim, shape.count);
    for (uint32_t i = 0; i < shape.count; i++)
        dims[i] = dim_from(context, shape.items[i]);
    return (Val){VAL_TYPE, .type = type_tensor(context->call->arena, dtype, (int32_t)shape.count, dims)};
}

rg_value rg_type(rg_context *context, const char *dtype, rg_value shape)
{
    CONTEXT_GUARD(context, RG_NONE);
    return context_handle(context, type_from(context, dtype, context_value(context, shape)));
}

static Val constant_from(rg_context *context, Val shape, const void *elements, size_t size)
{
    const Type *type = shape.kind == VAL_TYPE ? shape.type : NULL;
    size_t count = 0, needed = 0;
    bool is_fixed = type_dtype(type) && type->dtype != DTYPE_STRING && type_count(type) >= 0 &&
                    tensor_measure(type->dtype, (uint32_t)type->rank, type->dims, &count, &needed);
    if (is_fixed && size != needed)
        context_misuse(context, "`rg_constant` needs %zu byte%s for this type, not %zu", needed, plural_s(needed),
                       size);
    if (!context_require(context, is_fixed, "rg_constant", "a type of numbers with a fixed shape") ||
        !context_require(context, elements || !size, "rg_constant", "elements"))
        return NONE;
    Tensor *tensor = tensor_new(context->graph->heap, type->dtype, (uint32_t)type->rank, type->dims);
    vec_push(context->graph->heap, context->call->tensors, tensor);
    if (size)
        memcpy(tensor->data, elements, size);
    for (size_t i = 0; type->dtype >= DTYPE_ODD && i < count; i++)
        if (!context_require(context, dtype_holds(type->dtype, tensor_int(tensor, i)), "rg_constant",
                             "elements that fit their dtype"))
            break;
    return (Val){VAL_TENSOR, .tensor = tensor};
}

rg_value rg_constant(rg_context *context, rg_value type, const void *elements, size_t size)
{
    CONTEXT_GUARD(context, RG_NONE);
    return context_handle(context, constant_from(context, context_value(context, type), elements, size));
}

rg_value rg_named(rg_context *context, const char *name, rg_value value)
{
    CONTEXT_GUARD(context, RG_NONE);
    if (!context_require(context, name && *name, __func__, "a name"))
        return RG_NONE;
    Attr attr = {arena_str(context->call->arena, str_of(name)).data, context_operand(context, value), NULL};
    return context_handle(context, context_attribute_set(context, &attr, 1, NO_NODE));
}

static Val call_builtin(rg_context *context, const char *name, Val arguments)
{
    const Builtin *builtin = *name ? builtin_find(str_of(name)) : NULL;
    if (!builtin || arguments.count < builtin->min || arguments.count > builtin->max) {
        context_misuse(context, "there is no built-in function `%s` of %u argument%s", name, arguments.count,
                       plural_s(arguments.count));
        return NONE;
    }
    if (builtin->flags & READS_USES && !context->graph->links)
        return UNKNOWN;
    Call call = *context->call;
    call.args = arguments.items;
    call.count = arguments.count;
    call.fault = NULL;
    call.misuse = call.wrapping = false;
    Val result = builtin->run(&call);
    if (call.misuse)
        context_misuse(context, "in `%s`, %s", name, call.fault);
    return call.fault ? UNKNOWN : result;
}

rg_value rg_call(rg_context *context, const char *function, const rg_value *arguments, size_t count)
{
    CONTEXT_GUARD(context, RG_NONE);
    Val values = context_values(context, __func__, arguments, count);
    if (!context_require(context, function, __func__, "a name"))
        return RG_NONE;
    return context_handle(context, call_builtin(context, function, values));
}
