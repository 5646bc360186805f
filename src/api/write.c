/* Writing graphs: to a file, to a descriptor, or to memory. */
#include "api/write.h"

#include "api/guard.h"
#include "onnx/onnx.h"
#include "text/text.h"

static rg_format settle_format(const rg_graph *graph, const char *path, rg_format format)
{
    if (format != RG_FORMAT_AUTO)
        return format;
    if (path_has_extension(path, ".onnx"))
        return RG_FORMAT_ONNX;
    if (path_has_extension(path, ".dot") || path_has_extension(path, ".gv"))
        return RG_FORMAT_DOT;
    return graph->is_onnx && !path_has_extension(path, ".graph") ? RG_FORMAT_ONNX : RG_FORMAT_TEXT;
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

static rg_status save(Graph *graph, const char *path, rg_format format, unsigned flags, const FileSeal *seal,
                      Diags *diags)
{
    if (format == RG_FORMAT_ONNX)
        return is_onnx(graph, diags) && onnx_write_file(graph, path, seal, diags) ? RG_OK : RG_FAILED;
    AtomicFile *file;
    int error = file_create(graph->heap, path, &file);
    file->is_precious = file_would_replace(path, graph->path);
    rg_status status = error ? RG_FAILED : emit(graph, &file->writer, format, flags, diags);
    if (status == RG_OK)
        error = file_seal_and_commit(file, seal, NULL);
    file_abandon(file);
    if (error)
        diag_error(diags, SPAN_OF_FILE(path), "cannot write it: %s", file_error(error));
    return error ? RG_FAILED : status;
}

rg_status api_save(rg_graph *graph, const char *path, rg_format format, unsigned flags, const FileSeal *seal,
                   rg_log *log)
{
    GUARD(guard, &graph->handle, log);
    return guard_leave(&guard, save(graph->graph, path, settle_format(graph, path, format), flags, seal, &log->diags));
}

rg_status rg_graph_save(rg_graph *graph, const char *path, rg_format format, unsigned flags, rg_log *log)
{
    return api_save(graph, path, format, flags, NULL, log);
}

rg_status rg_graph_write(rg_graph *graph, int descriptor, rg_format format, unsigned flags, rg_log *log)
{
    if (descriptor < 0)
        return guard_misuse(log, "a descriptor cannot be negative");
    GUARD(guard, &graph->handle, log);
    Writer out = writer_to_descriptor(&graph->handle.heap, descriptor);
    rg_status status = emit(graph->graph, &out, settle_format(graph, "", format), flags, &log->diags);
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
