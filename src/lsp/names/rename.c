/* Renaming. The edited files are loaded on trial: they must have no new error, and each name in them must mean what it
 * did. So no rule of scope is repeated here. */
#include "base/file.h"
#include "ir/lower.h"
#include "lsp/names/names.h"
#include "lsp/names/search.h"
#include "lsp/uri.h"
#include "syntax/lexeme.h"

typedef struct Trial {
    Request *request;
    const Focus *focus;
    Str new_name;
    Str bare_name;    /* without its quotes */
    Workspace edited; /* it borrows all but its list of documents */
    StrMap checked;   /* identities */
} Trial;

/* Refusals */

static void refuse(Request *request, const Symbol *symbol, const char *reason)
{
    request_fail(request, LSP_REQUEST_FAILED, "cannot rename `%.*s`: %s", STR_ARG(symbol->name), reason);
}

/* These names have an effect wherever they are defined, though nothing refers to them. */
static const char *special_role(const Program *program, SymbolKind kind, Str name)
{
    if (kind == SYMBOL_PIPELINE && str_is(name, "default"))
        return "the pipeline `default` is what a file runs";
    for (size_t i = 0; kind == SYMBOL_OPTION && i < BUILTIN_OPTION_COUNT; i++)
        if (str_equal(name, program->options.items[i]->def.name))
            return "the engine reads the option of that name";
    return NULL;
}

static const char *obstacle(Arena *arena, const Focus *focus)
{
    const Symbol *symbol = focus->symbol;
    const Program *program = focus->index->program;
    const Source *home = symbol->definition.source;
    if (symbol->kind == SYMBOL_FILE)
        return "it is a file";
    if (!home && (symbol->kind == SYMBOL_OPERATOR || symbol->kind == SYMBOL_ATTRIBUTE))
        return "no file defines it, so the name is that in the graphs";
    if (!home)
        return symbol->kind == SYMBOL_UNKNOWN || symbol->kind == SYMBOL_BLOCK ? "no file defines it" : "it is built in";
    if (source_is_builtin(program, home))
        return arena_printf(arena, "the built-in `%s` defines it", source_identity(arena, program, home).data);
    if (!symbol->definition.length)
        return "this pass is named after its file";
    return special_role(program, symbol->kind, symbol->name);
}

static bool find_renamable(Request *request, Focus *focus)
{
    if (!focus_of(request, focus))
        return false;
    if (!focus->symbol) {
        request_fail(request, LSP_REQUEST_FAILED,
                     focus->is_broken ? "there is no name here that parses" : "there is no name here");
        return false;
    }
    const char *why = obstacle(&request->arena, focus);
    if (why)
        refuse(request, focus->symbol, why);
    return !request->error;
}

static void check_search(Request *request, const Symbol *symbol, const Search *search)
{
    Arena *arena = &request->arena;
    if (search->broken)
        refuse(request, symbol,
               arena_printf(arena, "mend `%s` first: it, or an import, cannot be read, so uses could be missed",
                            path_base(str_of(search->broken)).data));
    if (search->has_namesake)
        refuse(request, symbol, "other operators have an attribute of this name, and rules may copy it between them");
    vec_each (file, &search->files)
        if (file->is_builtin)
            refuse(request, symbol, arena_printf(arena, "the built-in `%s` uses it", file->source.path));
}

static void check_spelling(Trial *trial)
{
    const Symbol *symbol = trial->focus->symbol;
    Arena *arena = &trial->request->arena;
    Str spelt = str_of(arena_printf(arena, "%s%s", symbol->kind == SYMBOL_BLOCK ? "^" : "", trial->new_name.data));
    Lexeme token = lexeme_at(spelt, 0);
    bool is_lower = token.kind == LEXEME_NAME, is_upper = token.kind == LEXEME_OPERATOR;
    const char *role = special_role(trial->focus->index->program, symbol->kind, trial->new_name), *fault = NULL;
    if (!trial->new_name.length || token.text.length != spelt.length ||
        strlen(trial->new_name.data) != trial->new_name.length || lexeme_is(token, "_"))
        fault = "is no name";
    else if (!is_lower && !is_upper && symbol->kind != SYMBOL_BLOCK)
        fault = token.kind == LEXEME_KEYWORD ? "is a keyword" : "is no name";
    else if (symbol->kind == SYMBOL_OPERATOR && !is_upper)
        fault = "is no name for an operator, which starts with an upper-case letter";
    else if (role)
        fault = arena_printf(arena, "is taken: %s", role);
    if (fault)
        refuse(trial->request, symbol, arena_printf(arena, "`%s` %s", trial->new_name.data, fault));
    size_t opening = strspn(trial->new_name.data, "%\"`");
    if (!fault && opening && opening < trial->new_name.length)
        trial->bare_name = (Str){trial->new_name.data + opening, trial->new_name.length - opening - 1};
}

/* The trial */

static void edit_files(Trial *trial, const Search *search)
{
    Request *request = trial->request;
    trial->edited = *request->workspace;
    memset(&trial->edited.documents, 0, sizeof trial->edited.documents);
    vec_each (file, &search->files) {
        Writer text = writer_to_memory(request->heap);
        const char *old = file->source.text.data;
        size_t done = 0;
        vec_each (hit, &file->hits) {
            writer_bytes(&text, old + done, hit->offset - done);
            writer_str(&text, trial->new_name);
            done = hit->offset + hit->length;
        }
        writer_bytes(&text, old + done, file->source.text.length - done);
        Document *document = heap_new(request->heap, Document, 1);
        document->source = (Source){uri_normal_path(&request->arena, file->source.path), writer_contents(&text)};
        vec_push(request->heap, &trial->edited.documents, document);
    }
    Workspace only_edited = trial->edited;
    only_edited.documents.items =
        arena_copy(&request->arena, trial->edited.documents.items, trial->edited.documents.count, sizeof(Document *));
    vec_each (open, &request->workspace->documents)
        if (!workspace_find(&only_edited, &request->arena, (*open)->source.path))
            vec_push(request->heap, &trial->edited.documents, *open);
}

static bool mean_alike(const Index *before, const Index *after, size_t i)
{
    if (i >= before->occurrences.count || i >= after->occurrences.count)
        return false;
    const Occurrence *old = &before->occurrences.items[i], *new = &after->occurrences.items[i];
    const Symbol *was = index_symbol(before, old), *is = index_symbol(after, new);
    return old->symbol == new->symbol && was->kind == is->kind &&
           !was->definition.source == !is->definition.source &&index_defines(before, old) == index_defines(after, new);
}

static void compare(Trial *trial, const Index *before, const Index *after)
{
    size_t same = 0;
    while (mean_alike(before, after, same))
        same++;
    if (same == before->occurrences.count && same == after->occurrences.count)
        return;
    Span place = (same < before->occurrences.count ? before : after)->occurrences.items[same].span;
    uint32_t line, column;
    span_position(place, &line, &column);
    refuse(trial->request, trial->focus->symbol,
           arena_printf(&trial->request->arena, "with the name `%s`, `%.*s` at %s:%u:%u would mean something else",
                        trial->new_name.data, STR_ARG(span_text(place)), path_base(str_of(place.source->path)).data,
                        line, column));
}

static void check_errors(Trial *trial, const Diags *before, const Diags *after)
{
    if (after->errors <= before->errors)
        return;
    Str headline = str_of("there would be an error");
    vec_each (made, &after->items) {
        bool is_old = made->severity != SEVERITY_ERROR;
        vec_each (old, &before->items)
            is_old |= str_equal(old->parts.items[0].text, made->parts.items[0].text);
        if (!is_old) {
            headline = made->parts.items[0].text;
            break;
        }
    }
    refuse(trial->request, trial->focus->symbol,
           arena_printf(&trial->request->arena, "with the name `%s`, %.*s", trial->new_name.data, STR_ARG(headline)));
}

static bool is_concerned(Trial *trial, const Program *program, const Module *module)
{
    Request *request = trial->request;
    const Symbol *symbol = trial->focus->symbol;
    bool is_new =
        !(*strmap_at(request->heap, &trial->checked, source_identity(&request->arena, program, &module->source)))++;
    return (search_depends_on_importer(symbol) || (is_new && !module->is_builtin)) &&
           (search_may_mention(module->source.text, symbol->name) ||
            search_may_mention(module->source.text, trial->bare_name));
}

static void try_rules(Trial *trial, Heap *heap, const char *root)
{
    Loaded before = workspace_load(trial->request->workspace, heap, root),
           after = workspace_load(&trial->edited, heap, root);
    ir_lower(before.program, before.diags);
    ir_lower(after.program, after.diags);
    check_errors(trial, before.diags, after.diags);
    Index *old = index_new(heap, before.program), *new = index_new(heap, after.program);
    for (size_t i = 0; i < MIN(before.program->modules.count, after.program->modules.count); i++) {
        if (is_concerned(trial, before.program, before.program->modules.items[i])) {
            index_add_module(old, before.program->modules.items[i]);
            index_add_module(new, after.program->modules.items[i]);
        }
    }
    compare(trial, old, new);
}

/* A value may hide another, but not one of its own graph; the index tells no more than that nothing is captured. */
static void check_namesakes(Trial *trial)
{
    const Focus *focus = trial->focus;
    const Symbol *renamed = focus->symbol;
    vec_each (symbol, &focus->index->symbols)
        if (symbol != renamed && symbol->kind == SYMBOL_VALUE && renamed->kind == SYMBOL_VALUE &&
            str_equal(symbol->owner, renamed->owner) && str_equal(symbol->name, trial->bare_name))
            refuse(trial->request, renamed,
                   arena_printf(&trial->request->arena, "its graph already has a value `%s`", trial->new_name.data));
}

static void try_edits(Trial *trial, const Search *search)
{
    Request *request = trial->request;
    edit_files(trial, search);
    check_namesakes(trial);
    if (!trial->focus->module) {
        Index *after = index_new(request->heap, NULL);
        index_add_graph_text(after, &trial->edited.documents.items[0]->source);
        compare(trial, trial->focus->index, after);
        return;
    }
    for (size_t i = 0; i < search->roots.count && !request->error; i++) {
        Heap *heap = heap_child(request->heap);
        try_rules(trial, heap, search->roots.items[i]);
        heap_close(heap);
    }
}

/* Requests */

void names_prepare_rename(Request *request)
{
    Focus focus;
    if (!find_renamable(request, &focus))
        return;
    Span span = focus.occurrence->span;
    Writer *out = &request->result;
    writer_text(out, "{\"range\":");
    request_write_range(request, out, span);
    writer_text(out, ",\"placeholder\":");
    json_write_string(out, span_text(span));
    writer_char(out, '}');
}

static void write_edits(Request *request, const Search *search, Str new_name)
{
    Writer *out = &request->result;
    writer_text(out, "{\"changes\":{");
    vec_each (file, &search->files) {
        json_separate(out);
        json_write_text(out, workspace_uri(request->workspace, &request->arena, file->source.path));
        writer_text(out, ":[");
        vec_each (hit, &file->hits) {
            json_separate(out);
            request_write_edit(request, out, (Span){&file->source, hit->offset, hit->length}, new_name);
        }
        writer_char(out, ']');
    }
    writer_text(out, "}}");
}

void names_rename(Request *request)
{
    Focus focus;
    Trial trial = {request, .focus = &focus};
    if (!request_string(request, request->params, "newName", &trial.new_name) || !find_renamable(request, &focus))
        return;
    trial.bare_name = trial.new_name;
    check_spelling(&trial);
    if (request->error)
        return;
    Search search = search_workspace(request, &focus);
    check_search(request, focus.symbol, &search);
    if (!request->error)
        try_edits(&trial, &search);
    write_edits(request, &search, trial.new_name);
}
