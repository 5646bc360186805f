#include "lsp/names/focus.h"

#include "ir/lower.h"
#include "lsp/names/library.h"
#include "lsp/uri.h"

bool focus_of(Request *request, Focus *focus)
{
    const Document *document = request_document(request);
    *focus = (Focus){.document = document};
    if (!document || !request_offset(request, document, "position", &focus->offset))
        return false;
    if (document->is_graph) {
        focus->source = &document->source;
        focus->index = index_new(request->heap, NULL);
        focus->is_broken = !index_add_graph_text(focus->index, focus->source);
    } else {
        Loaded loaded = workspace_load(request->workspace, request->heap, document->source.path);
        if (!loaded.module)
            return false;
        ir_lower(loaded.program, loaded.diags);
        focus->module = loaded.module;
        focus->source = &loaded.module->source;
        focus->is_broken = loaded.module->is_broken;
        focus->index = index_new(request->heap, loaded.program);
        index_add_module(focus->index, loaded.module);
    }
    focus->occurrence = index_find(focus->index, focus->source, focus->offset);
    if (focus->occurrence)
        focus->symbol = index_symbol(focus->index, focus->occurrence);
    return true;
}

/* NULL for a file of the user's. */
static const char *library_path(const Program *program, const Source *source)
{
    for (size_t i = 0; program && i < program->modules.count; i++)
        if (&program->modules.items[i]->source == source && program->modules.items[i]->is_builtin)
            return source->path;
    return library_path_of_copy(source->path);
}

bool source_is_builtin(const Program *program, const Source *source)
{
    return library_path(program, source);
}

Str source_identity(Arena *arena, const Program *program, const Source *source)
{
    const char *normal = uri_normal_path(arena, source->path);
    if (source_is_builtin(program, source))
        return arena_str(arena, str_of(library_path_of_copy(normal) ? library_path_of_copy(normal) : normal));
    PathBuffer real;
    return arena_str(arena, str_of(os_real_path(source->path, &real) == 0 ? real.text : normal));
}
