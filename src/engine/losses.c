#include "engine/losses.h"

#include "dialects/onnx/onnx.h"
#include "formats/text/text.h"

void losses_warn(const rg_graph *graph, const char *path, rg_format format, unsigned flags, Diags *diags)
{
    static const struct {
        unsigned extra;
        const char *name;
    } LOST[] = {{ONNX_HAS_NODE_NAMES, "node names"},
                {ONNX_HAS_METADATA, "metadata"},
                {ONNX_HAS_TRAINING, "training information"}};
    if (!graph->is_onnx || format == RG_FORMAT_ONNX || format == RG_FORMAT_DOT || flags & RG_ELIDE)
        return;
    unsigned extras = onnx_extras(graph->graph);
    if (extras & ONNX_HAS_UNMODELLED) {
        diag_warning(diags, SPAN_OF_FILE(path),
                     "graph text has no form for a part of this model, so it cannot be read back");
        diag_help(diags, "that is a sparse tensor, an unknown dtype, or a function with operator versions of its own");
    }
    Writer names = writer_to_memory(graph->graph->heap);
    for (size_t i = 0; i < COUNT_OF(LOST); i++)
        if (extras & LOST[i].extra)
            writer_printf(&names, "%s%s", names.length ? " and " : "", LOST[i].name);
    if (names.length)
        diag_warning(diags, SPAN_OF_FILE(path), "graph text leaves out the model's %s", writer_contents(&names).data);
    writer_free(&names);
}

bool losses_allow_replacing(const rg_graph *graph, const char *path, rg_format format, Diags *diags)
{
    if (format != RG_FORMAT_DOT && graph->is_onnx == (format == RG_FORMAT_ONNX))
        return true;
    diag_error(diags, SPAN_OF_FILE(path), "this is the input, and the other format cannot hold all of it");
    diag_help(diags, "write it under another name");
    return false;
}

void losses_keep_comments(const rg_graph *graph, AtomicFile *file, Diags *diags)
{
    if (text_write_comments(graph->source.text, &file->writer))
        diag_warning(diags, SPAN_OF_FILE(file->path), "its comments have moved to the top");
}
