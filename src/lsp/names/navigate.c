/* Definitions, references and highlights. */
#include "base/file.h"
#include "lsp/names/library.h"
#include "lsp/names/names.h"
#include "lsp/names/search.h"

/* Gives a built-in file the path of its copy. `*folder` is NULL until the copies have been made. */
static bool point_to_copy(Request *request, Source *source, const char **folder)
{
    int error = *folder ? 0 : library_copy(&request->arena, folder);
    if (error)
        request_fail(request, LSP_REQUEST_FAILED,
                     "cannot copy the built-in `%s` into the cache folder: %s; XDG_CACHE_HOME can name another",
                     source->path, file_error(error));
    else
        source->path = arena_printf(&request->arena, "%s/%s", *folder, source->path);
    return !error;
}

void names_definition(Request *request)
{
    Focus focus;
    if (!focus_of(request, &focus) || !focus.symbol || !focus.symbol->definition.source)
        return;
    Span definition = focus.symbol->definition;
    Source source = *definition.source;
    const char *folder = NULL;
    bool needs_copy = source_is_builtin(focus.index->program, definition.source) && !library_path_of_copy(source.path);
    if (!needs_copy || point_to_copy(request, &source, &folder))
        request_write_location(request, &request->result, (Span){&source, definition.offset, definition.length});
}

void names_references(Request *request)
{
    Focus focus;
    if (!focus_of(request, &focus) || !focus.symbol)
        return;
    const Json *wants_definition = request_get(request, request->params, "context.includeDeclaration");
    Search search = search_workspace(request, &focus);
    Writer *out = &request->result;
    const char *folder = NULL;
    writer_char(out, '[');
    vec_each (file, &search.files) {
        if (file->is_builtin && !point_to_copy(request, &file->source, &folder))
            return;
        vec_each (hit, &file->hits) {
            if (hit->defines && !(wants_definition && wants_definition->kind == JSON_TRUE))
                continue;
            json_separate(out);
            request_write_location(request, out, (Span){&file->source, hit->offset, hit->length});
        }
    }
    writer_char(out, ']');
}

void names_highlight(Request *request)
{
    enum { HIGHLIGHT_READ = 2, HIGHLIGHT_WRITE = 3 };
    Focus focus;
    if (!focus_of(request, &focus) || !focus.symbol)
        return;
    Writer *out = &request->result;
    writer_char(out, '[');
    vec_each (occurrence, &focus.index->occurrences) {
        if (occurrence->symbol != focus.occurrence->symbol)
            continue;
        json_separate(out);
        writer_printf(
            out, "{\"kind\":%d,\"range\":", index_defines(focus.index, occurrence) ? HIGHLIGHT_WRITE : HIGHLIGHT_READ);
        request_write_range(request, out, occurrence->span);
        writer_char(out, '}');
    }
    writer_char(out, ']');
}
