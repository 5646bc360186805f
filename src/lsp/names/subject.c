#include "lsp/names/subject.h"

#include "ir/lower.h"
#include "lsp/names/library.h"
#include "lsp/uri.h"

bool subject_of(Request *request, Subject *subject)
{
    const Document *document = request_document(request);
    *subject = (Subject){.document = document};
    if (!document || !request_offset(request, document, "position", &subject->offset))
        return false;
    if (document->is_graph) {
        subject->source = &document->source;
        subject->index = index_new(request->heap, NULL);
        subject->is_broken = !index_add_graph_text(subject->index, subject->source);
    } else {
        Loaded loaded = workspace_load(request->workspace, request->heap, document->source.path);
        if (!loaded.module)
            return false;
        ir_lower(loaded.program, loaded.diags);
        subject->module = loaded.module;
        subject->source = &loaded.module->source;
        subject->is_broken = loaded.module->is_broken;
        subject->index = index_new(request->heap, loaded.program);
        index_add_module(subject->index, loaded.module);
    }
    subject->occurrence = index_find(subject->index, subject->source, subject->offset);
    if (subject->occurrence)
        subject->symbol = index_symbol(subject->index, subject->occurrence);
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
