/* Evaluates a node for constant folding, if it is valid and its operator has a kernel. */
#include "dialects/onnx/eval/eval.h"

#include "dialects/onnx/eval/contrib.h"
#include "dialects/onnx/schema/schema.h"

/* `bound` holds the dtype that each type variable has had so far. */
static bool port_allows(const Schema *schema, const SchemaPort *port, DType dtype, DType *bound)
{
    if (!port || !schema_allows_dtype(schema_types(schema, port), dtype))
        return false;
    if (!bound[port->variable])
        bound[port->variable] = dtype;
    return bound[port->variable] == dtype;
}

/* Folding would hide that a node is invalid, and an unknown attribute might change what it means. */
static bool follows_schema(const OpContext *ctx)
{
    const Schema *schema = schema_of(ctx->graph, graph_op(ctx->graph, ctx->node));
    const NodeExtra *extra = graph_extra(ctx->graph, ctx->node);
    DType bound[SCHEMA_MAX_VARIABLES] = {0};
    for (uint32_t i = 0; i < extra->attr_count; i++)
        if (!schema_attr_named(schema, extra->attrs[i].name))
            return false;
    for (uint32_t i = 0; i < MAX(ctx->input_count, schema->min_inputs); i++) {
        const SchemaPort *port = schema_port(schema->inputs, i);
        const Tensor *tensor = ctx->tensors[i];
        if (tensor && !port_allows(schema, port, tensor->dtype, bound))
            return false;
        if (!tensor && port && port->form != PORT_OPTIONAL)
            return false;
    }
    for (uint32_t i = 0; i < ctx->output_count; i++)
        if (!port_allows(schema, schema_port(schema->outputs, i), ctx->out[i].dtype, bound))
            return false;
    return true;
}

bool eval_in_context(OpContext *ctx, size_t max_bytes)
{
    const Operator *standard = operator_find(ctx->graph, graph_op(ctx->graph, ctx->node));
    const Operator *found = standard;
    if (!found)
        found = contrib_find(ctx->graph, graph_op(ctx->graph, ctx->node));
    if (!found || !found->kernel)
        return false;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        Tensor *input = ctx->tensors[i];
        if (input && input->rank > MAX_RANK)
            return false;
        if (input)
            ctx_set_input(ctx, i, type_of_tensor(ctx->scratch, input), input);
    }
    if (!standard)
        return operator_shape(found, ctx) && contrib_accepts(ctx) && operator_run(found, ctx, max_bytes);
    return operator_shape(standard, ctx) && ctx_need(ctx, follows_schema(ctx)) && operator_run(found, ctx, max_bytes);
}

bool onnx_evaluate(Graph *graph, NodeId node, Tensor *const *inputs, Tensor **outputs, size_t max_bytes)
{
    Arena scratch = {.heap = graph->heap};
    OpContext ctx;
    ctx_open(&ctx, graph, &scratch, node);
    for (uint32_t i = 0; i < ctx.input_count; i++)
        ctx.tensors[i] = inputs[i];
    bool done = eval_in_context(&ctx, max_bytes);
    for (uint32_t i = 0; done && i < ctx.output_count; i++)
        outputs[i] = ctx.results[i];
    arena_free(&scratch);
    return done;
}
