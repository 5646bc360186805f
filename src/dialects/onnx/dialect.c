#include "dialects/onnx/eval/contrib.h"
#include "dialects/onnx/eval/eval.h"
#include "dialects/onnx/execute/execute.h"
#include "dialects/onnx/floats/floats.h"
#include "dialects/onnx/infer/infer.h"
#include "dialects/onnx/onnx.h"
#include "dialects/onnx/runtime/runtime.h"
#include "dialects/onnx/schema/build.h"
#include "dialects/onnx/schema/raise.h"
#include "dialects/onnx/schema/version.h"
#include "dialects/onnx/source.h"
#include "dialects/onnx/surgery.h"

static uint32_t widened(uint8_t count)
{
    return count == SCHEMA_ANY_COUNT ? ANY_COUNT : count;
}

static bool describe(const Dialect *dialect, Op *op)
{
    (void)dialect;
    op->schema = schema_find(op->name);
    if (!op->schema)
        return false;
    SchemaRun versions = schema_op(op)->versions;
    op->min_inputs = ANY_COUNT;
    op->max_inputs = op->max_outputs = 0;
    for (uint32_t i = 0; i < versions.count; i++) {
        const Schema *schema = &schema_versions[versions.first + i];
        op->min_inputs = MIN(op->min_inputs, schema->min_inputs);
        op->max_inputs = MAX(op->max_inputs, widened(schema->max_inputs));
        op->max_outputs = MAX(op->max_outputs, widened(schema->max_outputs));
    }
    facts_describe(op);
    return true;
}

static void suggest_op(const Dialect *dialect, Suggestion *suggestion)
{
    (void)dialect;
    for (size_t i = 0; i < schema_op_count; i++)
        suggestion_offer(suggestion, str_of(schema_ops[i].name));
}

static bool has_operand(const Op *op, const char *key, Suggestion *suggestion)
{
    if (!op->schema)
        return false;
    if (named_exists(op, key))
        return true;
    SchemaRun versions = schema_op(op)->versions;
    for (uint32_t i = versions.count; suggestion && i-- > 0;) {
        const Schema *schema = &schema_versions[versions.first + i];
        for (uint32_t j = 0; j < schema->attrs.count; j++)
            suggestion_offer(suggestion, str_of(schema_attrs[schema->attrs.first + j].name));
        for (uint32_t j = 0; j < schema->inputs.count; j++)
            suggestion_offer(suggestion, str_of(schema_ports[schema->inputs.first + j].name));
    }
    return false;
}

/* Before opset 14, a BatchNormalization with several outputs is one that trains. */
static const char *implied(Graph *graph, Arena *scratch, NodeId node)
{
    static const char KEY[] = "training_mode";
    const Schema *schema = schema_of(graph, graph_op(graph, node));
    if (!schema || facts_default(graph_op_of(graph, node), KEY) != DEFAULT_TRAINING ||
        schema_attr_named(schema, "is_test"))
        return NULL;
    Operand training = named_operand(graph, scratch, node, KEY);
    if (training.attr || training.input || training.value.kind != VAL_INT || !training.value.integer)
        return NULL;
    return KEY;
}

static bool broadcasts(Graph *graph, NodeId node)
{
    return graph_op_of(graph, node)->schema & TRAIT_BROADCASTS;
}

static bool is_pure(Graph *graph, NodeId node)
{
    uint32_t flags = graph_op_of(graph, node)->flags;
    if (!schema_of(graph, graph_op(graph, node))) {
        const OpSource *source = source_of_op(graph, graph_op(graph, node));
        if (source && source->function)
            return source->is_pure;
        return contrib_find(graph, graph_op(graph, node)) && !onnx_function_of(graph, graph_op(graph, node));
    }
    if (!(flags & OP_SOMETIMES_IMPURE))
        return !(flags & OP_IMPURE);
    Arena scratch = {.heap = graph->heap};
    Val training = named_operand(graph, &scratch, node, "training_mode").value;
    arena_free(&scratch);
    return val_is_number(training) && val_real(training) == 0;
}

/* A function has no initializers. */
static bool function_holds(Graph *graph, DType dtype)
{
    return schema_constant_holds(graph_version(graph), dtype);
}

/* Nor has a nested graph new ones, where they must be listed as inputs. */
static bool can_store(Graph *graph, RegionId region, DType dtype)
{
    const ModelSource *model = graph->dialect_data;
    RegionKind kind = graph_region(graph, region)->kind;
    return kind == REGION_MAIN || (kind == REGION_NESTED && !(model && source_lists_initializers(model->ir_version))) ||
           function_holds(graph, dtype);
}

const Dialect onnx_dialect = {
    .name = "onnx",
    .default_version = 21,
    .describe = describe,
    .suggest_op = suggest_op,
    .has_operand = has_operand,
    .operand = named_operand,
    .at_default = named_at_default,
    .implied = implied,
    .broadcasts = broadcasts,
    .is_pure = is_pure,
    .build = build_node,
    .element_rules = "elements",
    .dtype_rules = "dtype",
    .convert = onnx_convert,
    .follow_resize = onnx_follow_resize,
    .ignores_resize = onnx_ignores_resize,
    .version_rules = "opset",
    .newest_version = version_newest,
    .set_version = version_set,
    .raise = raise_node,
    .version_needed = version_needed,
    .runtime = "ONNX Runtime",
    .kernel = runtime_kernel,
    .can_copy = runtime_copies,
    .can_store = can_store,
    .infer_all = onnx_infer_all,
    .infer = onnx_infer,
    .is_impossible = onnx_is_impossible,
    .evaluate = onnx_evaluate,
    .execute = onnx_execute,
    .knows_meaning = onnx_knows_meaning,
    .function_holds = function_holds,
    .float_class = onnx_float_class,
    .float_facts = onnx_float_facts,
    .cost = onnx_cost,
    .enter_call = onnx_enter_call,
};
