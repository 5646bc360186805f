/* Calling back, and the handles of values. */
#include "api/context.h"

#include "driver/run.h"
#include "exec/vm/vm.h"
#include "graph/blocks.h"

/* Above a handle's low half stand a tag and one of these flags. The low half is an attached node, tagged with its
 * serial, or a place in the context's values, tagged with the epoch. So a stale handle is noticed. A block has
 * the handle of its label, so no callback holds a label as a value of the graph. */
#define HANDLE_NODE (UINT64_C(1) << 62)
#define HANDLE_LOCAL (UINT64_C(1) << 63)
enum { TAG_MASK = (1 << 30) - 1 };

static rg_value tagged(uint64_t flag, uint32_t tag, uint32_t low)
{
    return flag | (uint64_t)(tag & TAG_MASK) << 32 | low;
}

static rg_value node_handle(const Graph *graph, NodeId node)
{
    return tagged(HANDLE_NODE, graph->links ? graph->links[node].serial : 0, node);
}

rg_value context_handle(rg_context *context, Val value)
{
    Graph *graph = context->graph;
    if (value.kind == VAL_NONE || context_has_failed(context))
        return RG_NONE;
    if (value.kind == VAL_UNKNOWN || value.kind == VAL_PARAMETER || value.kind == VAL_OPAQUE)
        return RG_UNKNOWN;
    if (value.kind == VAL_BLOCK)
        return node_handle(graph, blocks_at(graph, value.id)->label);
    if (value.kind == VAL_NODE && graph_has(graph, value.id, NODE_ATTACHED))
        return node_handle(graph, value.id);
    if (context->values.count == UINT32_MAX)
        heap_exhausted(graph->heap);
    vec_push(graph->heap, &context->values, value);
    return tagged(HANDLE_LOCAL, context->epoch, (uint32_t)context->values.count - 1);
}

Val context_value(rg_context *context, rg_value handle)
{
    const Graph *graph = context->graph;
    uint32_t low = (uint32_t)handle;
    if (handle == RG_NONE)
        return NONE;
    if (handle == RG_UNKNOWN)
        return UNKNOWN;
    if (handle == RG_MAIN)
        return val_id(VAL_REGION, MAIN_REGION);
    if (low < context->values.count && handle == tagged(HANDLE_LOCAL, context->epoch, low))
        return context->values.items[low];
    if (low < graph->node_count && graph_op(graph, low) != OP_ABSENT && graph_op(graph, low) != OP_RETURN &&
        graph_has(graph, low, NODE_ATTACHED) && handle == node_handle(graph, low))
        return graph_op(graph, low) == OP_BLOCK ? val_id(VAL_BLOCK, blocks_named_by(graph, low)) : val_node(low);
    context_misuse(context, "it used a value that is gone, or never was one");
    return NONE;
}

Val context_operand(rg_context *context, rg_value handle)
{
    if (handle == RG_MAIN)
        context_misuse(context, "the main graph cannot be an argument, an attribute or a result");
    return context_value(context, handle);
}

Val context_values(rg_context *context, const char *function, const rg_value *handles, size_t count)
{
    if (!context_require(context, handles || !count, function, "an array") ||
        !context_require(context, count <= MAX_LIST_ITEMS, function, "fewer values"))
        return NONE;
    Val *items = arena_new(context->call->arena, Val, count);
    for (size_t i = 0; i < count; i++)
        items[i] = context_operand(context, handles[i]);
    return context_has_failed(context) ? NONE : val_list(items, count);
}

void context_forget(rg_context *context)
{
    context->values.count = 0;
    context->epoch = ++context->graph->host.epochs;
}

void context_open(rg_context *context)
{
    Graph *graph = context->graph;
    context->own_arena.heap = graph->heap;
    context->own_call = (Call){.graph = graph, .arena = &context->own_arena, .tensors = &context->own_tensors};
    context->call = &context->own_call;
    context->outer_trap = graph->heap->trap;
    if (context->matcher) {
        context->call = &context->matcher->call;
        context->outer_diags_trap = context->matcher->diags->heap.trap;
    }
    context_forget(context);
}

bool context_enter(rg_context *context, jmp_buf *trap)
{
    if (context->exhausted || context_has_failed(context))
        return false;
    context->graph->heap->trap = trap;
    if (context->matcher)
        context->matcher->diags->heap.trap = trap;
    return true;
}

void context_return(rg_context *context)
{
    context->graph->heap->trap = context->outer_trap;
    if (context->matcher)
        context->matcher->diags->heap.trap = context->outer_diags_trap;
    if (context->exhausted)
        heap_exhausted(context->graph->heap);
}

void context_close(rg_context *context)
{
    Heap *heap = context->graph->heap;
    vec_each (tensor, &context->own_tensors)
        tensor_release(heap, *tensor);
    vec_free(heap, &context->own_tensors);
    vec_free(heap, &context->values);
    vec_free(heap, &context->entered);
    vec_free(heap, &context->asked);
    arena_free(&context->own_arena);
}

Val context_call(rg_context *context, rg_function *function, void *data, const Val *arguments, uint32_t count)
{
    if (context_has_failed(context))
        return UNKNOWN;
    rg_value *handles = arena_new(context->call->arena, rg_value, count);
    for (uint32_t i = 0; i < count; i++)
        handles[i] = context_handle(context, arguments[i]);
    rg_value handle = function(context, handles, count, data);
    context_return(context);
    Val result = context_operand(context, handle);
    return context_has_failed(context) ? UNKNOWN : result;
}

Val context_call_on_inputs(rg_context *context, rg_function *function, void *data)
{
    uint32_t count = graph_arity(context->graph, context->self);
    Val *inputs = arena_new(context->call->arena, Val, count);
    for (uint32_t i = 0; i < count; i++)
        inputs[i] = val_node(graph_operand(context->graph, context->self, i));
    return context_call(context, function, data, inputs, count);
}

void context_visit(rg_context *context, rg_visitor *visitor, void *data)
{
    if (!context_has_failed(context))
        visitor(context, data);
    context_return(context);
}

void context_note_opened(rg_context *context, NodeId node)
{
    call_note_opened(context->call, node);
    if (context->matcher && !graph_is_pure(context->graph, node))
        vec_push(context->graph->heap, &context->matcher->impure, node);
}

static void fail(rg_context *context, bool is_misuse, const char *message)
{
    Graph *graph = context->graph;
    if (context_has_failed(context))
        return;
    const char *who =
        context->name ? arena_printf(&graph->arena, "%s `%s`", context->what, context->name) : context->what;
    graph->host.failure = arena_printf(&graph->arena, "%s failed: %s", who, message);
    graph->host.is_misuse = is_misuse;
}

rg_value context_misuse(rg_context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(context->call->arena, format, arguments);
    va_end(arguments);
    fail(context, true, message);
    return RG_NONE;
}

rg_status context_report(Graph *graph, rg_status status, Diags *diags)
{
    if (run_report_callback(graph, diags))
        status = RG_FAILED;
    if (graph->host.is_misuse)
        status = RG_MISUSE;
    graph->host.is_misuse = false;
    return status;
}

rg_value rg_self(rg_context *context)
{
    CONTEXT_GUARD(context, RG_NONE);
    return context_handle(context, val_node(context->self));
}

void rg_fail(rg_context *context, const char *message)
{
    CONTEXT_GUARD(context, );
    if (context_require(context, message, __func__, "a message"))
        fail(context, false, message);
}

rg_status rg_context_status(rg_context *context, const char **message)
{
    const HostState *host = &context->graph->host;
    if (message)
        *message = context->exhausted ? "out of memory" : host->failure;
    if (context->exhausted)
        return RG_NO_MEMORY;
    if (!host->failure)
        return RG_OK;
    return host->is_misuse ? RG_MISUSE : RG_FAILED;
}

rg_value rg_decline(rg_context *context, const char *reason)
{
    CONTEXT_GUARD(context, RG_NONE);
    if (context_require(context, reason, __func__, "a reason"))
        call_fail(context->call, "%s", reason);
    return RG_NONE;
}
