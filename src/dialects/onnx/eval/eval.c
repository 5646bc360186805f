/* Runs an operator: its shape rule checks the node and sizes the results, then its kernel fills them in. */
#include "dialects/onnx/eval/eval.h"

#include "dialects/onnx/eval/contrib.h"
#include "dialects/onnx/schema/schema.h"

/* Whatever the caller allows: more than this is more likely a mistake than a weight. */
#define MAX_RESULT_BYTES (UINT64_C(1) << 32)

static DType dtype_for(const Site *site, char letter)
{
    switch (letter) {
    case '?': return DTYPE_UNKNOWN;
    case 'b': return DTYPE_BOOL;
    case 'i': return DTYPE_I32;
    case 'l': return DTYPE_I64;
    case 'u': return DTYPE_U8;
    case 'f': return DTYPE_F32;
    case 's': return DTYPE_STRING;
    default: return type_dtype(site->in[letter - '0']);
    }
}

static void set_dtypes(const Operator *standard, Site *site)
{
    const char *letter = standard->dtypes;
    for (uint32_t i = 0; i < site->output_count; i++, letter += letter[1] != 0)
        site->out[i] = (Type){TYPE_TENSOR, dtype_for(site, *letter), .rank = RANK_UNKNOWN};
}

bool operator_shape(const Operator *standard, Site *site)
{
    site->variant = standard->variant;
    set_dtypes(standard, site);
    bool shaped = standard->rule(site) && !site->failed;
    if (site->has_unknown_attrs)
        set_dtypes(standard, site);
    return shaped;
}

/* Results whose size depends on the elements are left to the kernel. */
static bool make_results(const Operator *standard, Site *site)
{
    bool has_work = standard->follow == FOLLOW_OWN;
    for (uint32_t i = 0; i < site->output_count && standard->follow != FOLLOW_OWN; i++) {
        const Tensor *result = eval_allocate(site, i);
        has_work |= result && result->count;
    }
    return has_work;
}

bool operator_run(const Operator *standard, Site *site, size_t max_bytes)
{
    site->results = arena_new(site->scratch, Tensor *, MAX(site->output_count, FIXED_OUTPUTS));
    site->room = (size_t)MIN(max_bytes, MAX_RESULT_BYTES);
    for (uint32_t i = 0; i < standard->needs; i++)
        site_require(site, site->tensors[i]);
    if (!site->failed && make_results(standard, site) && !site->failed)
        site_require(site, standard->kernel(site));
    for (uint32_t i = 0; i < site->output_count; i++)
        site_require(site, site->results[i]);
    for (uint32_t i = 0; site->failed && i < site->output_count; i++)
        tensor_release(site->graph->heap, site->results[i]);
    return !site->failed;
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
static bool follows_schema(const Site *site)
{
    const Schema *schema = schema_of(site->graph, graph_op(site->graph, site->node));
    const NodeExtra *extra = graph_extra(site->graph, site->node);
    DType bound[SCHEMA_MAX_VARIABLES] = {0};
    for (uint32_t i = 0; i < extra->attr_count; i++)
        if (!schema_attr_named(schema, extra->attrs[i].name))
            return false;
    for (uint32_t i = 0; i < MAX(site->input_count, schema->min_inputs); i++) {
        const SchemaPort *port = schema_port(schema->inputs, i);
        const Tensor *tensor = site->tensors[i];
        if (tensor ? !port_allows(schema, port, tensor->dtype, bound) : port && port->form != PORT_OPTIONAL)
            return false;
    }
    for (uint32_t i = 0; i < site->output_count; i++)
        if (!port_allows(schema, schema_port(schema->outputs, i), site->out[i].dtype, bound))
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
    Site site;
    site_open(&site, graph, &scratch, node);
    for (uint32_t i = 0; i < site.input_count; i++)
        if (inputs[i] && site_require(&site, inputs[i]->rank <= MAX_RANK))
            site_set_input(&site, i, type_of_tensor(&scratch, inputs[i]), inputs[i]);
    bool is_valid = standard ? operator_shape(standard, &site) && follows_schema(&site) : contrib_prepare(found, &site);
    bool done = is_valid && operator_run(found, &site, max_bytes);
    for (uint32_t i = 0; done && i < site.output_count; i++)
        outputs[i] = site.results[i];
    arena_free(&scratch);
    return done;
}
