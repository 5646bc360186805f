/* Runs an operator: its shape rule checks the node and sizes the results, then its kernel fills them in. */
#include "onnx/eval/eval.h"

#include "onnx/eval/operators.h"
#include "onnx/schema/schema.h"

/* Whatever the caller allows: more than this is more likely a mistake than a weight. */
#define MOST_RESULT_BYTES (UINT64_C(1) << 32)

static DType dtype_for(const Call *call, char letter)
{
    switch (letter) {
    case '?': return DTYPE_UNKNOWN;
    case 'b': return DTYPE_BOOL;
    case 'i': return DTYPE_I32;
    case 'l': return DTYPE_I64;
    case 'u': return DTYPE_U8;
    case 'f': return DTYPE_F32;
    case 's': return DTYPE_STRING;
    default: return type_dtype(call->in[letter - '0']);
    }
}

static void set_dtypes(const Operator *standard, Call *call)
{
    const char *letter = standard->dtypes;
    for (uint32_t i = 0; i < call->output_count; i++, letter += letter[1] != 0)
        call->out[i] = (Type){TYPE_TENSOR, dtype_for(call, *letter), .rank = RANK_UNKNOWN};
}

bool operator_shape(const Operator *standard, Call *call)
{
    call->variant = standard->variant;
    set_dtypes(standard, call);
    bool shaped = standard->rule(call) && !call->failed;
    if (call->has_unknown_attrs)
        set_dtypes(standard, call);
    return shaped;
}

/* Results whose size depends on the elements are left to the kernel. */
static bool make_results(const Operator *standard, Call *call)
{
    bool has_work = standard->follow == FOLLOW_OWN;
    for (uint32_t i = 0; i < call->output_count && standard->follow != FOLLOW_OWN; i++) {
        const Tensor *result = eval_allocate(call, i);
        has_work |= result && result->count;
    }
    return has_work;
}

bool operator_run(const Operator *standard, Call *call, size_t most_bytes)
{
    call->results = arena_new(call->scratch, Tensor *, MAX(call->output_count, FIXED_OUTPUTS));
    call->room = (size_t)MIN(most_bytes, MOST_RESULT_BYTES);
    for (uint32_t i = 0; i < standard->needs; i++)
        call_require(call, call->tensors[i]);
    if (!call->failed && make_results(standard, call) && !call->failed)
        call_require(call, standard->kernel(call));
    for (uint32_t i = 0; i < call->output_count; i++)
        call_require(call, call->results[i]);
    for (uint32_t i = 0; call->failed && i < call->output_count; i++)
        tensor_release(call->graph->heap, call->results[i]);
    return !call->failed;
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
static bool follows_schema(const Call *call)
{
    const Schema *schema = schema_of(call->graph, graph_op(call->graph, call->node));
    const NodeExtra *extra = graph_extra(call->graph, call->node);
    DType bound[SCHEMA_MOST_VARIABLES] = {0};
    for (uint32_t i = 0; i < extra->attr_count; i++)
        if (!schema_attr_named(schema, extra->attrs[i].name))
            return false;
    for (uint32_t i = 0; i < MAX(call->input_count, schema->least_inputs); i++) {
        const SchemaPort *port = schema_port(schema->inputs, i);
        const Tensor *tensor = call->tensors[i];
        if (tensor ? !port_allows(schema, port, tensor->dtype, bound) : port && port->form != PORT_OPTIONAL)
            return false;
    }
    for (uint32_t i = 0; i < call->output_count; i++)
        if (!port_allows(schema, schema_port(schema->outputs, i), call->out[i].dtype, bound))
            return false;
    return true;
}

bool onnx_evaluate(Graph *graph, NodeId node, Tensor *const *inputs, Tensor **outputs, size_t most_bytes)
{
    const Operator *standard = operator_find(graph, graph_op(graph, node));
    if (!standard || !standard->kernel)
        return false;
    Arena scratch = {.heap = graph->heap};
    Call call;
    call_open(&call, graph, &scratch, node);
    for (uint32_t i = 0; i < call.input_count; i++)
        if (inputs[i] && call_require(&call, inputs[i]->rank <= MOST_RANK))
            call_set_input(&call, i, type_of_tensor(&scratch, inputs[i]), inputs[i]);
    bool done = operator_shape(standard, &call) && follows_schema(&call) && operator_run(standard, &call, most_bytes);
    for (uint32_t i = 0; done && i < call.output_count; i++)
        outputs[i] = call.results[i];
    arena_free(&scratch);
    return done;
}
