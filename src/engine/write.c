/* Writing graphs: to a file, to a descriptor, or to memory. */
#include "engine/write.h"

#include "api/guard.h"
#include "dialects/onnx/onnx.h"
#include "engine/format.h"
#include "engine/losses.h"
#include "formats/text/text.h"

static rg_format settle_format(const rg_graph *graph, const char *path, rg_format format)
{
    bool is_named_as_input = path_has_extension(path, ".txt") && path_has_extension(graph->source.path, ".txt");
    if (format == RG_FORMAT_AUTO && !is_named_as_input)
        format = format_of_path(path);
    if (format != RG_FORMAT_AUTO)
        return format;
    return graph->is_onnx ? RG_FORMAT_ONNX : RG_FORMAT_TEXT;
}

static bool is_onnx(Graph *graph, Diags *diags)
{
    if (graph->dialect == &onnx_dialect)
        return true;
    diag_error(diags, SPAN_OF_FILE(graph->path), "its operators are not ONNX's, so it cannot be written as a model");
    diag_help(diags, "if they are, start the text with `use onnx`");
    return false;
}

static rg_status emit(Graph *graph, Writer *out, rg_format format, unsigned flags, Diags *diags)
{
    TextOptions options = {.elide = flags & RG_ELIDE, .all_types = flags & RG_ALL_TYPES};
    switch (format) {
    case RG_FORMAT_TEXT:
        if (graph->is_terms && !options.all_types && !text_terms_obstacle(graph))
            text_write_terms(graph, out, diags);
        else
            text_write_graph(graph, out, options);
        return RG_OK;
    case RG_FORMAT_GRAPH: text_write_graph(graph, out, options); return RG_OK;
    case RG_FORMAT_TERM: return text_write_terms(graph, out, diags) ? RG_OK : RG_FAILED;
    case RG_FORMAT_DOT: text_write_dot(graph, out); return RG_OK;
    case RG_FORMAT_ONNX: return is_onnx(graph, diags) && onnx_write(graph, out, diags) ? RG_OK : RG_FAILED;
    default: diag_error(diags, (Span){0}, "there is no format %d", (int)format); return RG_MISUSE;
    }
}

/* To a file */

static rg_status cannot_write(const char *path, int error, Diags *diags)
{
    diag_error(diags, SPAN_OF_FILE(path), "cannot write it: %s", file_error(error));
    return RG_FAILED;
}

static rg_status fill_and_commit(const rg_graph *graph, AtomicFile *file, const SavePlan *plan, Diags *diags)
{
    if (plan->format == RG_FORMAT_ONNX) {
        bool ok =
            is_onnx(graph->graph, diags) && onnx_write_file(graph->graph, file, plan->data_rights, plan->seal, diags);
        return ok ? RG_OK : RG_FAILED;
    }
    rg_status status = emit(graph->graph, &file->writer, plan->format, plan->flags, diags);
    if (status != RG_OK)
        return status;
    int error = file_seal_and_commit(file, plan->seal, NULL);
    if (error)
        return cannot_write(plan->path, error, diags);
    if (!file->is_direct && !plan->is_temporary)
        losses_warn(graph, plan->path, plan->format, plan->flags, diags);
    return RG_OK;
}

/* A sealed output is left to the system's cache unless it replaces its input: its stamp tells if it did not last. */
static rg_status save(const rg_graph *graph, SavePlan plan, Diags *diags)
{
    plan.format = settle_format(graph, plan.path, plan.format);
    bool replaces_input = graph->source.text.data && file_would_replace(plan.path, graph->absolute_path);
    if (replaces_input && !losses_allow_replacing(graph, plan.path, plan.format, diags))
        return RG_FAILED;
    AtomicFile *file;
    int error = file_create(graph->graph->heap, plan.path, &file);
    if (error)
        return cannot_write(plan.path, error, diags);
    replaces_input &= !file->is_direct;
    file->is_precious = replaces_input || (file->mode >= 0 && !plan.seal);
    if (replaces_input && !graph->is_onnx)
        losses_keep_comments(graph, file, diags);
    rg_status status = fill_and_commit(graph, file, &plan, diags);
    file_abandon(file);
    return status;
}

rg_status api_plan_save(const rg_graph *graph, Heap *heap, Replacing replacing, SavePlan *plan, Diags *diags)
{
    bool is_model = settle_format(graph, plan->path, plan->format) == RG_FORMAT_ONNX;
    Heap *scratch = heap_child(heap);
    Footprint *footprint = footprint_new(scratch, graph->rules->program, replacing);
    if (graph->source.text.data)
        footprint_add_input(footprint, 0, graph->absolute_path, graph->source.text);
    footprint_add_output(footprint, 0, plan->path, graph->source.path, is_model);
    bool ok =
        footprint_check(footprint, diags) && format_check_path(plan->path, plan->format, graph->source.path, diags);
    if (ok && is_model)
        plan->data_rights = footprint_data_rights(footprint, plan->path);
    heap_close(scratch);
    return ok ? RG_OK : RG_MISUSE;
}

rg_status api_save(rg_graph *graph, const SavePlan *plan, rg_log *log)
{
    GUARD(guard, &graph->handle, log);
    return guard_leave(&guard, save(graph, *plan, &log->diags));
}

static rg_status plan_and_save(rg_graph *graph, SavePlan plan, Diags *diags)
{
    rg_status status = api_plan_save(graph, &graph->handle.heap, REPLACE_OWN_INPUT, &plan, diags);
    return status == RG_OK ? save(graph, plan, diags) : status;
}

rg_status rg_graph_save(rg_graph *graph, const char *path, rg_format format, unsigned flags, rg_log *log)
{
    GUARD(guard, &graph->handle, log);
    return guard_leave(&guard, plan_and_save(graph, (SavePlan){path, format, .flags = flags}, &log->diags));
}

/* To a descriptor, and to memory */

static void warn_if_redirected(rg_graph *graph, int descriptor, rg_format format, unsigned flags, Diags *diags)
{
    const char *path = file_of_descriptor(&graph->graph->arena, descriptor);
    if (path && path_has_extension(path, ".graph"))
        losses_warn(graph, path, format, flags, diags);
}

rg_status rg_graph_write(rg_graph *graph, int descriptor, rg_format format, unsigned flags, rg_log *log)
{
    if (descriptor < 0)
        return guard_misuse(log, "a descriptor cannot be negative");
    GUARD(guard, &graph->handle, log);
    Writer out = writer_to_descriptor(&graph->handle.heap, descriptor);
    rg_status status = emit(graph->graph, &out, settle_format(graph, "", format), flags, &log->diags);
    if (status == RG_OK)
        warn_if_redirected(graph, descriptor, settle_format(graph, "", format), flags, &log->diags);
    if (!writer_flush(&out) && file_mapped_has_changed(out.heap))
        out.error = FILE_INPUT_CHANGED;
    if (status == RG_OK && out.error) {
        diag_error(&log->diags, (Span){0}, "cannot write the graph: %s", file_error(out.error));
        status = RG_FAILED;
    }
    writer_free(&out);
    return guard_leave(&guard, status);
}

rg_status rg_graph_print(rg_graph *graph, rg_format format, unsigned flags, const char **bytes, size_t *size,
                         rg_log *log)
{
    *bytes = "";
    if (size)
        *size = 0;
    GUARD(guard, &graph->handle, log);
    graph->printed.length = 0;
    rg_status status = emit(graph->graph, &graph->printed, settle_format(graph, "", format), flags, &log->diags);
    if (status == RG_OK)
        *bytes = writer_contents(&graph->printed).data;
    if (status == RG_OK && size)
        *size = graph->printed.length;
    return guard_leave(&guard, status);
}
