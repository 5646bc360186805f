/* The symbols of a document, and those of the workspace. */
#include "lsp/names/names.h"
#include "lsp/names/outline.h"
#include "syntax/parse.h"

enum { MAX_WORKSPACE_SYMBOLS = 2000 };

/* The protocol's SymbolKind; 0 for a declaration that names nothing. */
static int kind_of(const Declaration *declaration)
{
    static const struct {
        const char *keyword;
        int kind;
    } KINDS[] = {{"pipeline", 2}, {"pass", 3},   {"rule", 6},  {"pattern", 11}, {"fn", 12}, {"analysis", 12},
                 {"axiom", 6},    {"graph", 12}, {"test", 24}, {"option", 14},  {"op", 25}, {"type", 26}};
    LexemeKind name = declaration->name.kind;
    if (declaration->name.end > declaration->end || name == LEXEME_MARK || name == LEXEME_END)
        return 0;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (lexeme_is(declaration->keyword, KINDS[i].keyword))
            return KINDS[i].kind;
    return 0;
}

static Span name_span(const Source *source, const Declaration *declaration)
{
    return (Span){source, declaration->name.offset, declaration->name.end - declaration->name.offset};
}

/* It leaves the object open. */
static void start_symbol(Writer *out, const Declaration *declaration)
{
    json_separate(out);
    writer_printf(out, "{\"kind\":%d,\"name\":", kind_of(declaration));
    json_write_string(out, declaration->name.text);
}

static void write_flat(Request *request, const Source *source, const Outline *outline, const Declaration *declaration)
{
    Writer *out = &request->result;
    start_symbol(out, declaration);
    if (declaration->parent) {
        writer_text(out, ",\"containerName\":");
        json_write_string(out, outline->items[declaration->parent - 1].name.text);
    }
    writer_text(out, ",\"location\":");
    request_write_location(request, out, name_span(source, declaration));
    writer_char(out, '}');
}

/* Recursive, since a pass holds rules. */
static void write_nested(Request *request, const Source *source, const Outline *outline, size_t number)
{
    const Declaration *declaration = &outline->items[number];
    Writer *out = &request->result;
    if (!kind_of(declaration))
        return;
    start_symbol(out, declaration);
    writer_printf(out, ",\"detail\":\"%.*s\",\"range\":", STR_ARG(declaration->keyword.text));
    request_write_range(request, out,
                        (Span){source, declaration->keyword.offset, declaration->end - declaration->keyword.offset});
    writer_text(out, ",\"selectionRange\":");
    request_write_range(request, out, name_span(source, declaration));
    writer_text(out, ",\"children\":[");
    for (size_t i = number + 1; i < outline->count && outline->items[i].parent == number + 1; i++)
        write_nested(request, source, outline, i);
    writer_text(out, "]}");
}

void names_document_symbols(Request *request)
{
    const Document *document = request_document(request);
    if (!document)
        return;
    bool nests = request_client_can(request, "textDocument.documentSymbol.hierarchicalDocumentSymbolSupport");
    Outline outline = outline_of(request->heap, document->source.text, document->is_graph);
    writer_char(&request->result, '[');
    for (size_t i = 0; i < outline.count; i++) {
        if (nests && !outline.items[i].parent)
            write_nested(request, &document->source, &outline, i);
        else if (!nests && kind_of(&outline.items[i]))
            write_flat(request, &document->source, &outline, &outline.items[i]);
    }
    writer_char(&request->result, ']');
}

/* Whether the name has the query's characters in their order, in either case. */
static bool matches(Str name, Str query)
{
    size_t found = 0;
    for (size_t i = 0; i < name.length && found < query.length; i++)
        found += (name.data[i] | 0x20) == (query.data[found] | 0x20);
    return found == query.length;
}

void names_workspace_symbols(Request *request)
{
    Str query;
    if (!request_string(request, request->params, "query", &query))
        return;
    Paths paths = workspace_rule_files(request->workspace, &request->arena);
    size_t count = 0;
    writer_char(&request->result, '[');
    vec_each (path, &paths) {
        const Document *document = workspace_find(request->workspace, &request->arena, *path);
        Source source = {.path = *path};
        if (document)
            source = document->source;
        else if (parse_load_source(request->heap, *path, &source) != 0)
            continue;
        source.text = request_keep_text(request, source.text);
        Outline outline = outline_of(request->heap, source.text, false);
        vec_each (declaration, &outline)
            if (kind_of(declaration) && !lexeme_is(declaration->keyword, "test") &&
                matches(declaration->name.text, query) && count++ < MAX_WORKSPACE_SYMBOLS)
                write_flat(request, &source, &outline, declaration);
        vec_free(request->heap, &outline);
    }
    writer_char(&request->result, ']');
}
