/* ModelProto. */
#include "dialects/onnx/onnx.h"
#include "dialects/onnx/wire.h"
#include "formats/onnx/emitter.h"
#include "formats/onnx/onnx_file.h"

/* The first IR versions in which an initializer need not be an input, with functions, and with all that one may have.
 */
enum { IR_OF_INITIALIZERS = 4, IR_OF_PLAIN_FUNCTIONS = 8, IR_OF_FUNCTIONS = 10 };

/* A model may import only other domains, and still need an Identity. */
static int64_t choose_opset(const Graph *graph, const ModelSource *model)
{
    int64_t opset = graph_version(graph);
    if (opset > 0)
        return opset;
    opset = onnx_dialect.default_version;
    while (model && schema_ir_versions[opset] > MAX(model->ir_version, schema_ir_versions[1]))
        opset--;
    return opset;
}

static int64_t choose_ir_version(const Graph *graph, int64_t opset)
{
    int64_t version = MAX(schema_ir_versions[MIN(opset, schema_domains[0].newest)], IR_OF_INITIALIZERS);
    vec_each (region, &graph->regions)
        if ((*region)->kind == REGION_FUNCTION)
            version = MAX(version, IR_OF_FUNCTIONS);
    return version;
}

/* The file's version of the default domain. Before IR version 3 it was not stated. */
static int64_t opset_as_read(const ModelSource *model)
{
    int64_t version = model->ir_version < 3;
    Field import;
    for (Wire wire = wire_of(model->bytes); wire_next(&wire, &import);)
        if (import.number == MODEL_OPSET && !source_import(import.bytes).name.length)
            version = MAX(version, source_import(import.bytes).version);
    return version;
}

/* A raised opset or a new function may need a newer IR version than the file had. */
static int64_t keep_ir_version(const Emitter *emitter)
{
    int64_t version = emitter->model->ir_version;
    if (emitter->is_raised)
        version = MAX(version, schema_ir_versions[emitter->opset]);
    vec_each (region, &emitter->graph->regions)
        if ((*region)->kind == REGION_FUNCTION && !(*region)->source)
            version = MAX(version, IR_OF_PLAIN_FUNCTIONS);
    return version;
}

static void start(Emitter *emitter, Graph *graph, ExternalPolicy external)
{
    const ModelSource *model = graph->dialect_data;
    *emitter = (Emitter){.graph = graph, .heap = graph->heap, .model = model, .external = external};
    emitter->arena.heap = graph->heap;
    emitter->out.buffer = writer_to_memory(graph->heap);
    emitter->opset = choose_opset(graph, model);
    emitter->is_raised = model && opset_as_read(model) && opset_as_read(model) < emitter->opset &&
                         emitter->opset <= schema_domains[0].newest;
    emitter->ir_version = model ? keep_ir_version(emitter) : choose_ir_version(graph, emitter->opset);
    emitter->names = arena_new(&emitter->arena, Str, graph->node_count);
    emitter->keeps_shadows = model && model->shadowed && model->shadowed == source_fingerprint(graph);
    emitter->identity = graph_intern_op(graph, str_of("Identity"));
    emitter->constant = graph_intern_op(graph, str_of("Constant"));
    emitter->model_ops.marks = arena_new(&emitter->arena, uint8_t, graph->ops.ops.count);
    emitter->function_ops.marks = arena_new(&emitter->arena, uint8_t, graph->ops.ops.count);
}

void emit_model(Emitter *emitter, Graph *graph, ExternalPolicy external)
{
    start(emitter, graph, external);
    if (!emitter->identity || !emitter->constant) {
        emit_fail(emitter, "the model has too many different operators");
        return;
    }
    if (graph->has_lost_names && emitter->model && onnx_extras(graph) & ONNX_HAS_TRAINING)
        emit_fail(emitter, "its training information names values, so it cannot be cut or renamed");
    if (!emitter->model)
        emit_infer_parameters(emitter);
    Encoder *out = &emitter->out;
    uint32_t before_graph = FIELD_BIT(MODEL_GRAPH) - 1;
    if (emitter->model && emitter->ir_version != emitter->model->ir_version) {
        encoder_integer(out, MODEL_IR_VERSION, emitter->ir_version);
        encoder_copy_only(out, emitter->model->bytes, before_graph & ~FIELD_BIT(MODEL_IR_VERSION));
    } else if (emitter->model) {
        encoder_copy_only(out, emitter->model->bytes, before_graph);
    } else {
        encoder_integer(out, MODEL_IR_VERSION, emitter->ir_version);
        encoder_bytes(out, MODEL_PRODUCER, str_of("regraft"));
        encoder_bytes(out, MODEL_PRODUCER_VERSION, str_of(REGRAFT_VERSION));
    }
    emit_graph(emitter, NULL, MODEL_GRAPH, MAIN_REGION);
    uint32_t written = before_graph | FIELD_BIT(MODEL_GRAPH) | FIELD_BIT(MODEL_FUNCTION);
    if (emitter->is_raised)
        written |= FIELD_BIT(MODEL_OPSET);
    if (emitter->model)
        encoder_copy_except(out, emitter->model->bytes, written);
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (graph_region(graph, id)->kind == REGION_FUNCTION)
            emit_function(emitter, id);
    emit_model_opsets(emitter);
}
