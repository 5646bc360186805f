#include "lang/builtin/call.h"

#include <math.h>

void call_vfail(Call *call, const char *format, va_list arguments)
{
    if (call->fault)
        return;
    if (call->is_terse && !call->misuse)
        call->fault = "";
    else
        call->fault = arena_vprintf(call->arena, format, arguments);
}

Val call_fail(Call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    call_vfail(call, format, arguments);
    va_end(arguments);
    return UNKNOWN;
}

Val call_misuse(Call *call, const char *wanted, Val found)
{
    /* These depend on the graph: an absent input, a constant of another rank. */
    if (!call->fault)
        call->misuse = found.kind != VAL_NONE && found.kind != VAL_NODE && found.kind != VAL_TENSOR;
    const Tensor *tensor = found.kind == VAL_NODE ? call_tensor(call, found) : NULL;
    if (tensor)
        return call_fail(call, "%s is needed, not a constant of %s and rank %u", wanted, dtype_name(tensor->dtype),
                         tensor->rank);
    return call_fail(call, "%s is needed, not %s", wanted, val_kind_name(found.kind));
}

Tensor *call_tensor(const Call *call, Val value)
{
    if (value.kind == VAL_TENSOR)
        return value.tensor;
    if (value.kind == VAL_NODE)
        return graph_constant(call->graph, value.id);
    return NULL;
}

Val call_scalar(const Call *call, Val value)
{
    const Tensor *tensor = call_tensor(call, value);
    if (tensor && tensor->rank == 0)
        return val_of_element(tensor, 0);
    if (!tensor && value.kind == VAL_NODE)
        return UNKNOWN;
    return value;
}

Val call_text(const Call *call, Val value)
{
    const Tensor *tensor = call_tensor(call, value);
    return tensor && tensor->dtype == DTYPE_STRING ? call_scalar(call, value) : value;
}

static bool expect(Call *call, Val value, bool fits, const char *wanted)
{
    if (!fits && value.kind != VAL_UNKNOWN && value.kind != VAL_DIM)
        call_misuse(call, wanted, value);
    return fits;
}

bool call_number(Call *call, Val *value)
{
    *value = call_scalar(call, *value);
    if (value->kind == VAL_BOOL)
        value->kind = VAL_INT;
    if (value->kind == VAL_WIDE)
        call_fail(call, "integer overflow");
    return expect(call, *value, val_is_number(*value) || value->kind == VAL_DIM, "a number");
}

bool call_integer(Call *call, Val *value)
{
    bool from_graph = value->kind == VAL_NODE;
    if (!call_number(call, value))
        return false;
    if (from_graph && value->kind == VAL_FLOAT)
        call_fail(call, "an integer is needed, not a float");
    if (value->kind == VAL_UINT)
        call_fail(call, "integer overflow");
    return expect(call, *value, value->kind == VAL_INT, "an integer");
}

bool call_list(Call *call, Val *value)
{
    const Tensor *tensor = call_tensor(call, *value);
    if (tensor && tensor->count > MAX_LIST_ITEMS)
        return call_items(call, tensor->count) != NULL;
    if (tensor && tensor->rank) {
        call->work += tensor->count;
        *value = val_of_tensor(call->arena, tensor);
    } else if (!tensor && value->kind == VAL_NODE) {
        *value = UNKNOWN;
    }
    return expect(call, *value, value->kind == VAL_LIST, "a list");
}

bool call_string(Call *call, Val *value)
{
    *value = val_spelt(call_scalar(call, *value));
    return expect(call, *value, value->kind == VAL_STRING, "a string");
}

bool call_node(Call *call, Val *value)
{
    return expect(call, *value, value->kind == VAL_NODE, "a graph value");
}

Val call_truth(Call *call, Val value)
{
    value = call_scalar(call, value);
    return expect(call, value, value.kind == VAL_BOOL, "a boolean") ? value : UNKNOWN;
}

Val *call_items(Call *call, size_t count)
{
    if (count > MAX_LIST_ITEMS) {
        call_fail(call, "a list would have more than %d items", MAX_LIST_ITEMS);
        return NULL;
    }
    call->work += count;
    return arena_take(call->arena, count, sizeof(Val));
}

bool call_supports(const Call *call, OpId op)
{
    if (!call->supported || call->supported->kind != VAL_LIST || op < OP_FIRST)
        return true;
    for (uint32_t i = 0; i < call->supported->count; i++)
        if (call->supported->items[i].id == op)
            return true;
    RegionId body = intmap_get(call->functions, op);
    return call->graph->ops.ops.items[op].flags & OP_IDENTITY || (body && !graph_region(call->graph, body)->foreign);
}

bool call_is_close(Call *call, double number, double wanted, double tolerance)
{
    if (number == wanted)
        return true;
    bool is_close = isfinite(wanted) && fabs(number - wanted) <= tolerance * fabs(wanted);
    if (is_close && call->read_set)
        call->read_set->slack = fmax(call->read_set->slack, fabs(number - wanted) / fabs(wanted));
    return is_close;
}
