/* The model and its external data, as files. */

#include "formats/onnx/data_file.h"
#include "formats/onnx/onnx_file.h"
#include "graph/dialect.h"

#define MAX_MODEL_BYTES INT32_MAX /* what protobuf's parsers take */

static bool is_typed(const Type *type)
{
    return type && (type->kind != TYPE_TENSOR || type->dtype);
}

/* The first input or output that lacks a type, or NO_NODE. */
static NodeId untyped_port(Graph *graph)
{
    const Region *region = graph_region(graph, MAIN_REGION);
    vec_each (input, &region->inputs)
        if (!is_typed(graph_extra(graph, *input)->declared) && !is_typed(graph_type(graph, *input)))
            return *input;
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++) {
        NodeId value = graph_operand(graph, region->result, i);
        if (!is_typed(region->outputs[i].declared) && !is_typed(graph_type(graph, value)))
            return value;
    }
    return NO_NODE;
}

static bool lacks_output_rank(Graph *graph)
{
    const Region *region = graph_region(graph, MAIN_REGION);
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++) {
        const Type *type = graph_type(graph, graph_operand(graph, region->result, i));
        if (!region->outputs[i].declared && type && type->kind == TYPE_TENSOR && type->rank == RANK_UNKNOWN)
            return true;
    }
    return false;
}

/* Graph text may leave types out, but ONNX may not. */
static void complete_types(Graph *graph, const char *path, Diags *diags)
{
    if (graph->dialect_data || (!untyped_port(graph) && !lacks_output_rank(graph)))
        return;
    if (graph->dialect && graph->dialect->infer_all)
        graph->dialect->infer_all(graph, (ShapePolicy){.trust = true}, diags);
    if (untyped_port(graph)) {
        diag_warning(diags, SPAN_OF_FILE(path),
                     "an input or an output has no type, so runtimes will reject this model");
        diag_help(diags, "give them types, as in `graph main(x: f32[N, 8])`");
    }
}

static bool report(const Emitter *emitter, const char *path, Diags *diags)
{
    if (emitter->error) {
        diag_error(diags, SPAN_OF_FILE(path), "cannot write ONNX: %s", emitter->error);
    } else if (encoder_size(&emitter->out) > MAX_MODEL_BYTES) {
        diag_error(diags, SPAN_OF_FILE(path), "cannot write ONNX: the model would exceed 2 GB");
        if (emitter->graph->data_place == DATA_INLINE)
            diag_help(diags, "it needs external data, so leave out `--external-data no`");
        else if (!emitter->external.location.length)
            diag_help(diags, "write it to a file, which can have external data");
    }
    return !emitter->error && encoder_size(&emitter->out) <= MAX_MODEL_BYTES;
}

bool onnx_write(Graph *graph, Writer *out, Diags *diags)
{
    const char *path = graph->path ? graph->path : "model";
    if (graph->data_place == DATA_EXTERNAL) {
        diag_error(diags, SPAN_OF_FILE(path), "external data lies beside the model, so that must be written to a file");
        return false;
    }
    complete_types(graph, path, diags);
    Emitter emitter;
    emit_model(&emitter, graph, (ExternalPolicy){0});
    bool is_fine = report(&emitter, path, diags);
    if (is_fine)
        encoder_write(&emitter.out, out);
    emit_free(&emitter);
    return is_fine;
}

/* To a file */

static void emit_again(Emitter *emitter, const char *data_path, bool is_eager)
{
    Graph *graph = emitter->graph;
    emit_free(emitter);
    emit_model(emitter, graph, (ExternalPolicy){path_base(str_of(data_path)), is_eager});
}

static bool write_encoded(const Emitter *emitter, AtomicFile *file, Diags *diags)
{
    if (!report(emitter, file->path, diags))
        return false;
    encoder_write(&emitter->out, &file->writer);
    return file_check_written(writer_flush(&file->writer), file->path, diags);
}

/* Two files cannot be renamed at once. So the old model first gives way to the new one with its data under a spare
 * name, which frees the proper name. Whichever model is there at any moment has its own data. */
static bool free_data_name(Emitter *emitter, const AtomicFile *model, const DataPlan *plan, Diags *diags)
{
    const char *path = model->path;
    emit_again(emitter, plan->spare, emitter->external.is_eager);
    AtomicFile *bridge;
    int error = file_create(emitter->heap, path, &bridge);
    bool ok = file_check_written(error, path, diags) && write_encoded(emitter, bridge, diags) &&
              file_check_written(data_write(emitter, plan, plan->spare, model->is_precious), plan->spare, diags) &&
              file_check_written(file_commit(bridge), path, diags);
    file_abandon(bridge);
    if (!bridge->is_published)
        os_remove(plan->spare);
    return ok;
}

static bool place_data(Emitter *emitter, const AtomicFile *model, const DataPlan *plan, Diags *diags)
{
    if (!plan->path || plan->is_there)
        return true;
    if (plan->is_taken && !free_data_name(emitter, model, plan, diags))
        return false;
    if (plan->is_taken) /* for room. A hard link to the spare would save writing, but the onnx package refuses those */
        os_remove(plan->path);
    return file_check_written(data_write(emitter, plan, plan->path, model->is_precious), plan->path, diags);
}

static void warn_of_old_data(const Emitter *emitter, const char *path, const DataPlan *plan, Diags *diags)
{
    if (!emitter->model || !emitter->model->data_files.count || (plan->path && data_is_input(emitter, plan->path)))
        return;
    diag_warning(diags, SPAN_OF_FILE(path), "it no longer needs its old external data, such as `%s`",
                 path_beside(&emitter->graph->arena, path, emitter->model->data_files.items[0].location));
    diag_help(diags, "check that no other model uses that file before you delete it");
}

static bool write_with_data(Graph *graph, AtomicFile *file, unsigned data_rights, const FileSeal *seal, Diags *diags)
{
    complete_types(graph, file->path, diags);
    bool in_place = graph->path && file_would_replace(file->path, graph->path);
    const char *usual = onnx_usual_data_path(&graph->arena, file->path);
    Emitter emitter;
    ExternalPolicy policy = {.is_eager = graph->data_place == DATA_EXTERNAL};
    if (graph->data_place != DATA_INLINE)
        policy.location = path_base(str_of(usual));
    emit_model(&emitter, graph, policy);
    if (encoder_size(&emitter.out) > MAX_MODEL_BYTES && graph->data_place == DATA_AS_READ)
        emit_again(&emitter, usual, true);
    DataPlan plan = data_plan(&emitter, file->path, data_rights);
    if (plan.path || plan.obsolete.count) /* the names must reach the disk in their order */
        file->is_folder_due = NULL;
    bool is_displaced = plan.path && strcmp(plan.path, usual) != 0;
    if (is_displaced)
        emit_again(&emitter, plan.path, emitter.external.is_eager);
    bool ok = write_encoded(&emitter, file, diags) && place_data(&emitter, file, &plan, diags) &&
              file_check_written(file_seal_and_commit(file, seal, plan.path), file->path, diags);
    vec_each (obsolete, &plan.obsolete)
        if (ok)
            os_remove(*obsolete);
    if (ok && in_place)
        warn_of_old_data(&emitter, file->path, &plan, diags);
    else if (ok && is_displaced)
        diag_warning(diags, SPAN_OF_FILE(file->path), "its external data is `%s`, since another model may need `%s`",
                     path_base(str_of(plan.path)).data, path_base(str_of(usual)).data);
    vec_free(graph->heap, &plan.obsolete);
    emit_free(&emitter);
    return ok;
}

bool onnx_write_file(Graph *graph, AtomicFile *file, unsigned data_rights, const FileSeal *seal, Diags *diags)
{
    if (file->is_direct) /* nothing can lie beside it */
        return onnx_write(graph, &file->writer, diags) && file_check_written(file_commit(file), file->path, diags);
    return write_with_data(graph, file, data_rights, seal, diags);
}
