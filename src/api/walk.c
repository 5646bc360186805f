/* How a callback finds its way through a graph. */
#include "api/context.h"
#include "api/guard.h"
#include "api/view.h"
#include "exec/vm/vm.h"
#include "graph/blocks.h"
#include "graph/operand.h"

/* The operator that computes a value, or NO_NODE. */
static NodeId open_node(rg_context *context, Val value)
{
    NodeId node = value.kind == VAL_NODE ? graph_producer(context->graph, value.id) : NO_NODE;
    if (graph_op(context->graph, node) < OP_FIRST)
        return NO_NODE;
    context_note_opened(context, node);
    return node;
}

/* What may rewrite must not look out of a nested graph. */
static rg_value handle_of(rg_context *context, NodeId value)
{
    return context_handle(context, val_node(context->matcher ? value : graph_uncaptured(context->graph, value)));
}

const char *rg_operator(rg_context *context, rg_value node)
{
    CONTEXT_GUARD(context, NULL);
    NodeId opened = open_node(context, context_value(context, node));
    return opened ? graph_op_of(context->graph, opened)->name.data : NULL;
}

int rg_is(rg_context *context, rg_value node, const char *op)
{
    CONTEXT_GUARD(context, 0);
    NodeId opened = open_node(context, context_value(context, node));
    return context_require(context, op, __func__, "the name of an operator") && opened &&
           str_is(graph_op_of(context->graph, opened)->name, op);
}

static void note_asked(rg_context *context, NodeId node, const char *name)
{
    if (context->role == ROLE_RULE)
        vec_push(context->graph->heap, &context->asked, (AskedAttr){node, name});
}

static Val attribute_of(rg_context *context, Val owner, const char *name)
{
    for (uint32_t i = 0; owner.kind == VAL_ATTRS && i < owner.count; i++)
        if (strcmp(owner.attrs[i].name, name) == 0)
            return owner.attrs[i].value;
    NodeId node = open_node(context, owner);
    if (!node)
        return NONE;
    Operand operand = operand_get(context->graph, context->call->arena, node, name);
    if (operand.attr)
        note_asked(context, node, operand.attr->name);
    return operand.value;
}

rg_value rg_attribute(rg_context *context, rg_value node, const char *name)
{
    CONTEXT_GUARD(context, RG_NONE);
    if (!context_require(context, name, __func__, "a name"))
        return RG_NONE;
    return context_handle(context, attribute_of(context, context_value(context, node), name));
}

Val context_attribute_set(rg_context *context, const Attr *attrs, uint32_t count, NodeId source)
{
    Attr *set = arena_new(context->call->arena, Attr, (size_t)count + 1);
    for (uint32_t i = 0; i < count; i++)
        set[i] = attrs[i];
    set[count].value = val_node(source);
    return (Val){VAL_ATTRS, count, .attrs = set};
}

rg_value rg_attributes(rg_context *context, rg_value node)
{
    CONTEXT_GUARD(context, RG_NONE);
    NodeId opened = open_node(context, context_value(context, node));
    if (!opened)
        return RG_NONE;
    note_asked(context, opened, NULL);
    const NodeExtra *extra = graph_extra(context->graph, opened);
    return context_handle(context, context_attribute_set(context, extra->attrs, extra->attr_count, opened));
}

/* It points into the graph, so it lasts until a node is added. */
typedef struct Ports {
    const NodeId *values;
    size_t count;
} Ports;

static rg_value port_handle(rg_context *context, Ports ports, size_t index)
{
    if (index >= ports.count)
        return RG_NONE;
    return handle_of(context, ports.values[index]);
}

static Ports operands_of(const Graph *graph, NodeId node)
{
    return (Ports){graph_operands(graph, node), graph_arity(graph, node)};
}

static Ports inputs_of(rg_context *context, Val owner)
{
    if (owner.kind == VAL_REGION) {
        const IdVec *inputs = &graph_region(context->graph, owner.id)->inputs;
        return (Ports){inputs->items, inputs->count};
    }
    NodeId node = open_node(context, owner);
    if (node && context->role == ROLE_RULE)
        vec_push(context->graph->heap, &context->entered, node);
    return operands_of(context->graph, node);
}

size_t rg_input_count(rg_context *context, rg_value owner)
{
    CONTEXT_GUARD(context, 0);
    return inputs_of(context, context_value(context, owner)).count;
}

rg_value rg_input(rg_context *context, rg_value owner, size_t index)
{
    CONTEXT_GUARD(context, RG_NONE);
    Ports inputs = inputs_of(context, context_value(context, owner));
    return port_handle(context, inputs, index);
}

/* `only` is where the one output of a node is kept. */
static Ports outputs_of(const Graph *graph, Val owner, NodeId *only)
{
    if (owner.kind == VAL_REGION)
        return operands_of(graph, graph_region(graph, owner.id)->result);
    if (owner.kind != VAL_NODE)
        return (Ports){0};
    *only = graph_producer(graph, owner.id);
    uint32_t count = graph_output_count(graph, *only);
    return (Ports){count > 1 ? graph_extra(graph, *only)->outputs : only, count};
}

size_t rg_output_count(rg_context *context, rg_value owner)
{
    CONTEXT_GUARD(context, 0);
    NodeId only;
    return outputs_of(context->graph, context_value(context, owner), &only).count;
}

rg_value rg_output(rg_context *context, rg_value owner, size_t index)
{
    CONTEXT_GUARD(context, RG_NONE);
    NodeId only;
    Ports outputs = outputs_of(context->graph, context_value(context, owner), &only);
    return port_handle(context, outputs, index);
}

rg_value rg_first(rg_context *context, rg_value graph)
{
    CONTEXT_GUARD(context, RG_NONE);
    Val region = context_value(context, graph);
    if (region.kind != VAL_REGION)
        return RG_NONE;
    return handle_of(context, graph_region(context->graph, region.id)->first);
}

rg_value rg_next(rg_context *context, rg_value node)
{
    CONTEXT_GUARD(context, RG_NONE);
    const Graph *graph = context->graph;
    /* What a pass has looked at so far was no part of the next node's match. */
    if (context->role == ROLE_PASS) {
        context->matcher->impure.count = vm_attempt(context->matcher)->start.impure;
        vm_settle_fault(context->matcher);
    }
    if (node && node == context->replaced) {
        context->replaced = RG_NONE;
        return context->resumed;
    }
    Val value = context_value(context, node);
    if (value.kind == VAL_BLOCK)
        value = val_node(blocks_at(graph, value.id)->label);
    if (value.kind != VAL_NODE || !graph_has(graph, value.id, NODE_ATTACHED))
        return RG_NONE;
    return handle_of(context, graph->infos[graph_producer(graph, value.id)].next);
}

rg_status rg_graph_walk(rg_graph *graph, rg_visitor *walk, void *data, rg_log *log)
{
    if (!walk)
        return guard_misuse(log, "a walk needs a callback");
    GUARD(guard, &graph->handle, log);
    view_end(graph);
    graph->handle.is_calling_back = true;
    graph_track(graph->graph);
    rg_context context = {ROLE_READER, graph->graph, .what = "the walk"};
    context_open(&context);
    context_visit(&context, walk, data);
    context_close(&context);
    graph->handle.is_calling_back = false;
    return guard_leave(&guard, context_report(graph->graph, RG_OK, &log->diags));
}
