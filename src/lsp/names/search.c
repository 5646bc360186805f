#include "lsp/names/search.h"

#include <stdlib.h>

#include "ir/lower.h"

typedef struct Searcher {
    Request *request;
    const Symbol *symbol;
    Str home;       /* the identity of the file that defines it; or empty */
    StrMap indexed; /* identities */
    StrMap files;   /* from identities to `search.files`, counted from 1 */
    Search search;
} Searcher;

bool search_may_mention(Str text, Str name)
{
    for (size_t i = 0; i < name.length; i++)
        if (strchr("\\`\"", name.data[i]) || (unsigned char)name.data[i] < ' ')
            return true; /* it is written with escapes */
    for (size_t at = 0; at + name.length <= text.length; at++) {
        char before = at ? text.data[at - 1] | 0x20 : ' ';
        if (text.data[at] == name.data[0] && !(before >= 'a' && before <= 'z') &&
            memcmp(text.data + at, name.data, name.length) == 0)
            return true;
    }
    return false;
}

bool search_depends_on_importer(const Symbol *symbol)
{
    return symbol->definition.source && (symbol->kind == SYMBOL_OPERATOR || symbol->kind == SYMBOL_ATTRIBUTE);
}

static FileHits *file_of(Searcher *searcher, const Program *program, const Source *source)
{
    Request *request = searcher->request;
    Arena *arena = &request->arena;
    Str identity = source_identity(arena, program, source);
    uint32_t *number = strmap_at(request->heap, &searcher->files, identity);
    if (!*number) {
        bool is_builtin = source_is_builtin(program, source);
        Source copy = {is_builtin ? identity.data : arena_str(arena, str_of(source->path)).data,
                       request_keep_text(request, source->text)};
        vec_push(request->heap, &searcher->search.files, (FileHits){copy, .is_builtin = is_builtin});
        *number = (uint32_t)searcher->search.files.count;
    }
    return &searcher->search.files.items[*number - 1];
}

static void collect(Searcher *searcher, const Index *index, const Symbol *wanted)
{
    const Source *source = NULL;
    FileHits *file = NULL;
    vec_each (occurrence, &index->occurrences) {
        const Symbol *symbol = index_symbol(index, occurrence);
        searcher->search.has_namesake |= symbol != wanted && symbol->kind == SYMBOL_ATTRIBUTE &&
                                         wanted->kind == SYMBOL_ATTRIBUTE && str_equal(symbol->name, wanted->name);
        if (symbol != wanted)
            continue;
        if (!file || occurrence->span.source != source)
            file = file_of(searcher, index->program, source = occurrence->span.source);
        vec_push(searcher->request->heap, &file->hits,
                 (Hit){occurrence->span.offset, occurrence->span.length, index_defines(index, occurrence)});
    }
}

/* The symbol as another index has it; or NULL. Two files may both declare an operator, and either may count. */
static const Symbol *counterpart(const Symbol *wanted, const Index *index, const Source *home)
{
    vec_each (symbol, &index->symbols)
        if (symbol->kind == wanted->kind && symbol->definition.source == home &&
            symbol->definition.offset == wanted->definition.offset &&
            (home || (str_equal(symbol->name, wanted->name) && str_equal(symbol->owner, wanted->owner))))
            return symbol;
    const Occurrence *declaration =
        search_depends_on_importer(wanted) ? index_find(index, home, wanted->definition.offset) : NULL;
    return declaration ? index_symbol(index, declaration) : NULL;
}

static bool needs_index(Searcher *searcher, const Program *program, const Module *module)
{
    Request *request = searcher->request;
    const Symbol *symbol = searcher->symbol;
    if (module->is_builtin && !symbol->definition.source)
        return false; /* the library reads `Add` and `rank` everywhere */
    bool is_new =
        !(*strmap_at(request->heap, &searcher->indexed, source_identity(&request->arena, program, &module->source)))++;
    return (is_new || search_depends_on_importer(symbol)) &&
           (symbol->kind == SYMBOL_FILE || search_may_mention(module->source.text, symbol->name));
}

/* Whether a file that cannot be read whole uses the name without defining it: a lost import may have led to it. */
static void check_stranger(Searcher *searcher, Heap *heap, Loaded loaded)
{
    const Symbol *wanted = searcher->symbol;
    const Module *module = loaded.module;
    if (searcher->search.broken || !module || !module->is_broken ||
        !search_may_mention(module->source.text, wanted->name))
        return;
    ir_lower(loaded.program, loaded.diags);
    Index *index = index_new(heap, loaded.program);
    index_add_module(index, module);
    vec_each (symbol, &index->symbols)
        if (!symbol->definition.source && (symbol->kind == SYMBOL_UNKNOWN || symbol->kind == wanted->kind) &&
            str_equal(symbol->name, wanted->name))
            searcher->search.broken = arena_str(&searcher->request->arena, str_of(module->source.path)).data;
}

static void search_program(Searcher *searcher, Heap *heap, const char *root)
{
    Request *request = searcher->request;
    Loaded loaded = workspace_load(request->workspace, heap, root);
    const Source *home = NULL;
    vec_each (module, &loaded.program->modules)
        if (str_equal(source_identity(&loaded.program->arena, loaded.program, &(*module)->source), searcher->home))
            home = &(*module)->source;
    if (searcher->home.length && !home) {
        check_stranger(searcher, heap, loaded);
        return;
    }
    vec_push(request->heap, &searcher->search.roots, root);
    Index *index = NULL;
    vec_each (module, &loaded.program->modules) {
        if (!needs_index(searcher, loaded.program, *module))
            continue;
        if (!index) {
            ir_lower(loaded.program, loaded.diags);
            index = index_new(heap, loaded.program);
        }
        if ((*module)->is_broken && !searcher->search.broken)
            searcher->search.broken = arena_str(&request->arena, str_of((*module)->source.path)).data;
        index_add_module(index, *module);
    }
    const Symbol *symbol = index ? counterpart(searcher->symbol, index, home) : NULL;
    if (symbol)
        collect(searcher, index, symbol);
}

static int compare_hits(const void *a, const void *b)
{
    uint32_t first = ((const Hit *)a)->offset, second = ((const Hit *)b)->offset;
    return (first > second) - (first < second);
}

static void drop_repeats(FileHits *file)
{
    qsort(file->hits.items, file->hits.count, sizeof(Hit), compare_hits);
    size_t count = 0;
    vec_each (hit, &file->hits)
        if (!count || hit->offset != file->hits.items[count - 1].offset)
            file->hits.items[count++] = *hit;
    file->hits.count = count;
}

static bool is_local(const Focus *focus)
{
    SymbolKind kind = focus->symbol->kind;
    return !focus->module || kind == SYMBOL_UNKNOWN || kind == SYMBOL_VARIABLE || kind == SYMBOL_VALUE ||
           kind == SYMBOL_BLOCK;
}

Search search_workspace(Request *request, const Focus *focus)
{
    Searcher searcher = {request, .symbol = focus->symbol};
    if (is_local(focus)) {
        collect(&searcher, focus->index, focus->symbol);
        vec_push(request->heap, &searcher.search.roots, focus->source->path);
        searcher.search.broken = focus->is_broken ? focus->source->path : NULL;
        searcher.search.has_namesake = false;
        return searcher.search;
    }
    if (focus->symbol->definition.source)
        searcher.home = source_identity(&request->arena, focus->index->program, focus->symbol->definition.source);
    Paths roots = workspace_rule_files(request->workspace, &request->arena);
    vec_each (root, &roots) {
        Heap *heap = heap_child(request->heap);
        search_program(&searcher, heap, *root);
        heap_close(heap);
    }
    vec_each (file, &searcher.search.files)
        drop_repeats(file);
    return searcher.search;
}
