/* Writing graphs: to memory, to a descriptor, or to a file. */
#include <assert.h>

#include "engine/engine.h"
#include "formats/text/text.h"

const Format *engine_output_format(const rg_graph *graph, const char *path, rg_format format)
{
    if (format != RG_FORMAT_AUTO)
        return format_by_id(format);
    bool is_named_as_input = path_has_extension(path, ".txt") && path_has_extension(graph->source.path, ".txt");
    if (is_named_as_input || format_of_path(path)->id == RG_FORMAT_AUTO)
        return graph->format;
    return format_of_path(path);
}

static bool can_hold(const Format *format, const rg_graph *input, Diags *diags)
{
    Graph *graph = input->graph;
    if (!format->dialect || graph->dialect == format->dialect)
        return true;
    diag_error(diags, SPAN_OF_FILE(graph->path), "its operators are not ONNX's, so it cannot be written as a model");
    diag_help(diags, "if they are, %s", format_advise_dialect(&graph->arena, input->format, format->dialect->name));
    return false;
}

/* A picture, or text that is only for reading, needs no warning. */
static void warn_of_losses(const rg_graph *graph, const char *path, const Format *format, unsigned flags, Diags *diags)
{
    if (graph->format->warn_of_losses && format->read && format->read != graph->format->read && !(flags & RG_ELIDE))
        graph->format->warn_of_losses(graph->graph, path, format->id == RG_FORMAT_JSON ? "JSON" : "graph text", diags);
}

bool engine_print(const rg_graph *graph, Writer *out, rg_format format, unsigned flags, Diags *diags)
{
    const Format *chosen = engine_output_format(graph, "", format);
    return can_hold(chosen, graph, diags) && chosen->write(graph->graph, out, flags, diags);
}

bool engine_write(const rg_graph *graph, int descriptor, rg_format format, unsigned flags, Diags *diags)
{
    assert(descriptor >= 0);
    Writer out = writer_to_descriptor(graph->graph->heap, descriptor);
    bool ok = engine_print(graph, &out, format, flags, diags);
    const char *redirection = file_of_descriptor(&graph->graph->arena, descriptor);
    if (ok && redirection)
        warn_of_losses(graph, redirection, engine_output_format(graph, "", format), flags, diags);
    if (!writer_flush(&out) && file_mapped_has_changed(out.heap))
        out.error = FILE_INPUT_CHANGED;
    if (ok && out.error)
        diag_error(diags, (Span){0}, "cannot write the graph: %s", file_error(out.error));
    writer_free(&out);
    return ok && !out.error;
}

/* To a file */

bool engine_plan_save(const rg_graph *graph, Heap *heap, Replacing replacing, SavePlan *plan, Diags *diags)
{
    rg_format format = engine_output_format(graph, plan->path, plan->format)->id;
    Heap *scratch = heap_child(heap);
    Footprint *footprint = footprint_new(scratch, graph->rules, replacing);
    if (graph->source.text.data)
        footprint_add_input(footprint, 0, graph->absolute_path, graph->source.text);
    footprint_add_output(footprint, 0, plan->path, graph->source.path, format);
    bool ok =
        footprint_check(footprint, diags) && format_check_path(plan->path, plan->format, graph->source.path, diags);
    if (ok)
        plan->data_rights = footprint_data_rights(footprint, plan->path, format);
    heap_close(scratch);
    return ok;
}

static bool fill_and_commit(const rg_graph *graph, AtomicFile *file, const Format *format, const SavePlan *plan,
                            Diags *diags)
{
    if (!can_hold(format, graph, diags))
        return false;
    if (format->write_with_data)
        return format->write_with_data(graph->graph, file, plan->data_rights, plan->seal, diags);
    if (!format->write(graph->graph, &file->writer, plan->flags | WRITE_DECLARATIONS, diags) ||
        !file_check_written(file_seal_and_commit(file, plan->seal, NULL), plan->path, diags))
        return false;
    if (!file->is_direct && !plan->is_temporary)
        warn_of_losses(graph, plan->path, format, plan->flags, diags);
    return true;
}

bool engine_save(const rg_graph *graph, const SavePlan *plan, Diags *diags)
{
    const Format *format = engine_output_format(graph, plan->path, plan->format);
    bool replaces_input = graph->source.text.data && file_would_replace(plan->path, graph->absolute_path);
    if (replaces_input && format->read != graph->format->read) {
        diag_error(diags, SPAN_OF_FILE(plan->path), "this is the input, and the other format cannot hold all of it");
        diag_help(diags, "write it under another name");
        return false;
    }
    AtomicFile *file;
    if (!file_check_written(file_create(graph->graph->heap, plan->path, &file), plan->path, diags))
        return false;
    file->is_folder_due = plan->is_folder_due;
    replaces_input &= !file->is_direct;
    if (replaces_input && format->read == text_read && text_write_comments(graph->source.text, &file->writer))
        diag_warning(diags, SPAN_OF_FILE(plan->path), "its comments have moved to the top");
    bool ok = fill_and_commit(graph, file, format, plan, diags);
    file_abandon(file);
    return ok;
}
