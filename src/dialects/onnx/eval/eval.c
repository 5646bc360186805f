/* Runs an operator: its shape rule checks the node and sizes the results, then its kernel fills them in. */
#include "dialects/onnx/eval/eval.h"

#include "dialects/onnx/eval/contrib.h"
#include "dialects/onnx/schema/schema.h"

/* Whatever the caller allows: more than this is more likely a mistake than a weight. */
#define MAX_RESULT_BYTES (UINT64_C(1) << 32)

static DType dtype_for(const OpContext *ctx, char letter)
{
    switch (letter) {
    case '?': return DTYPE_UNKNOWN;
    case 'b': return DTYPE_BOOL;
    case 'i': return DTYPE_I32;
    case 'l': return DTYPE_I64;
    case 'u': return DTYPE_U8;
    case 'f': return DTYPE_F32;
    case 's': return DTYPE_STRING;
    default: return type_dtype(ctx->in[letter - '0']);
    }
}

static void set_dtypes(const Operator *standard, OpContext *ctx)
{
    const char *letter = standard->dtypes;
    for (uint32_t i = 0; i < ctx->output_count; i++, letter += letter[1] != 0)
        ctx->out[i] = (Type){TYPE_TENSOR, dtype_for(ctx, *letter), .rank = RANK_UNKNOWN};
}

bool operator_shape(const Operator *standard, OpContext *ctx)
{
    ctx->variant = standard->variant;
    set_dtypes(standard, ctx);
    bool shaped = standard->rule(ctx) && !ctx->failed;
    if (ctx->has_unknown_attrs)
        set_dtypes(standard, ctx);
    return shaped;
}

/* Results whose size depends on the elements are left to the kernel. */
static bool make_results(const Operator *standard, OpContext *ctx)
{
    bool has_work = standard->follow == FOLLOW_OWN;
    for (uint32_t i = 0; i < ctx->output_count && standard->follow != FOLLOW_OWN; i++) {
        const Tensor *result = eval_allocate(ctx, i);
        has_work |= result && result->count;
    }
    return has_work;
}

bool operator_run(const Operator *standard, OpContext *ctx, size_t max_bytes)
{
    ctx->results = arena_new(ctx->scratch, Tensor *, MAX(ctx->output_count, FIXED_OUTPUTS));
    ctx->room = (size_t)MIN(max_bytes, MAX_RESULT_BYTES);
    for (uint32_t i = 0; i < standard->needs; i++)
        ctx_require(ctx, ctx->tensors[i]);
    if (!ctx->failed && make_results(standard, ctx) && !ctx->failed)
        ctx_require(ctx, standard->kernel(ctx));
    for (uint32_t i = 0; i < ctx->output_count; i++)
        ctx_require(ctx, ctx->results[i]);
    for (uint32_t i = 0; ctx->failed && i < ctx->output_count; i++)
        tensor_release(ctx->graph->heap, ctx->results[i]);
    return !ctx->failed;
}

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
        if (tensor ? !port_allows(schema, port, tensor->dtype, bound) : port && port->form != PORT_OPTIONAL)
            return false;
    }
    for (uint32_t i = 0; i < ctx->output_count; i++)
        if (!port_allows(schema, schema_port(schema->outputs, i), ctx->out[i].dtype, bound))
            return false;
    return true;
}

bool onnx_knows_meaning(const Op *op)
{
    return contrib_find(op);
}

bool onnx_evaluate(Graph *graph, NodeId node, Tensor *const *inputs, Tensor **outputs, size_t max_bytes)
{
    const Operator *standard = operator_find(graph, graph_op(graph, node));
    const Operator *found = standard ? standard : contrib_find(graph_op_of(graph, node));
    if (!found || !found->kernel)
        return false;
    Arena scratch = {.heap = graph->heap};
    OpContext ctx;
    ctx_open(&ctx, graph, &scratch, node);
    for (uint32_t i = 0; i < ctx.input_count; i++)
        if (inputs[i] && ctx_require(&ctx, inputs[i]->rank <= MAX_RANK))
            ctx_set_input(&ctx, i, type_of_tensor(&scratch, inputs[i]), inputs[i]);
    bool is_valid = standard ? operator_shape(standard, &ctx) && follows_schema(&ctx) : contrib_prepare(found, &ctx);
    bool done = is_valid && operator_run(found, &ctx, max_bytes);
    for (uint32_t i = 0; done && i < ctx.output_count; i++)
        outputs[i] = ctx.results[i];
    arena_free(&scratch);
    return done;
}
