#include "lsp/workspace.h"

#include <assert.h>

#include "base/file.h"
#include "lsp/uri.h"
#include "syntax/parse.h"

void workspace_close(Workspace *workspace)
{
    while (workspace->documents.count)
        workspace_remove(workspace, vec_last(&workspace->documents));
    heap_close(&workspace->configuration.heap);
    heap_close(&workspace->heap);
}

void workspace_set_trap(Workspace *workspace, jmp_buf *trap)
{
    workspace->heap.trap = workspace->configuration.heap.trap = trap;
    vec_each (document, &workspace->documents)
        (*document)->heap.trap = trap;
}

void workspace_copy(Workspace *copy, const Workspace *workspace)
{
    Configuration *configuration = &copy->configuration;
    copy->encoding = workspace->encoding;
    copy->plugins = workspace->plugins;
    vec_each (folder, &workspace->folders)
        vec_push(&copy->heap, &copy->folders, path_copy(&copy->heap, *folder));
    vec_each (folder, &workspace->configuration.include_folders)
        vec_push(&configuration->heap, &configuration->include_folders, path_copy(&configuration->heap, *folder));
    if (workspace->configuration.graph)
        configuration->graph = path_copy(&configuration->heap, workspace->configuration.graph);
    vec_each (original, &workspace->documents) {
        Document *document = workspace_add(copy, str_of((*original)->uri));
        document_edit(document, 0, 0, (*original)->lines.text);
        document->version = (*original)->version;
        document->is_graph = (*original)->is_graph;
    }
}

/* Documents */

Document *workspace_document(const Workspace *workspace, const char *path)
{
    vec_each (document, &workspace->documents)
        if (strcmp((*document)->source.path, path) == 0)
            return *document;
    return NULL;
}

Document *workspace_find(const Workspace *workspace, Arena *arena, const char *path)
{
    Document *named = workspace_document(workspace, uri_normal_path(arena, path));
    if (named)
        return named;
    FileInfo file = os_file_info(path);
    vec_each (document, &workspace->documents)
        if (!file.error && os_is_same_file(file, os_file_info((*document)->source.path)))
            return *document;
    return NULL;
}

/* The old members last until the new ones are complete. */
static void set_contents(Document *document, Str uri, const Str pieces[3])
{
    Heap heap = {.trap = document->heap.trap};
    Arena arena = {.heap = &heap};
    Writer joined = writer_to_memory(&heap);
    for (size_t i = 0; i < 3; i++)
        writer_str(&joined, pieces[i]);
    Str text = writer_contents(&joined);
    Lines lines = lines_of(&heap, text);
    Source source = {uri_to_path(&arena, uri), text};
    parse_decode(&heap, &source.text); /* it cannot fail, since JSON is UTF-8 */
    document->uri = arena_str(&arena, uri).data;
    document->lines = lines;
    document->source = source;
    document->mark = (uint32_t)(text.length - source.text.length);
    heap_close(&document->heap);
    document->heap = heap;
}

Document *workspace_add(Workspace *workspace, Str uri)
{
    Document *document = heap_new(&workspace->heap, Document, 1);
    document->heap.trap = workspace->heap.trap;
    set_contents(document, uri, (Str[3]){{0}});
    vec_push(&workspace->heap, &workspace->documents, document);
    return document;
}

void workspace_remove(Workspace *workspace, Document *document)
{
    size_t kept = 0;
    vec_each (other, &workspace->documents)
        if (*other != document)
            workspace->documents.items[kept++] = *other;
    workspace->documents.count = kept;
    heap_close(&document->heap);
    heap_close(&document->report.heap);
    heap_free(&workspace->heap, document);
}

void document_edit(Document *document, size_t start, size_t end, Str text)
{
    Str old = document->lines.text;
    assert(start <= end && end <= old.length);
    set_contents(document, str_of(document->uri), (Str[]){{old.data, start}, text, {old.data + end, old.length - end}});
}

/* Files */

static bool names_rules(const char *path)
{
    return path_has_extension(path, ".rules");
}

Paths workspace_rule_files(const Workspace *workspace, Arena *arena)
{
    FolderSearch search = {names_rules, NULL, arena, .diags = diag_new(arena->heap)};
    vec_each (folder, &workspace->folders)
        folder_search(&search, *folder);
    Paths files = {0};
    StrMap seen = {0};
    vec_each (document, &workspace->documents)
        if (!(*document)->is_graph)
            vec_push(arena->heap, &files, (*document)->source.path);
    vec_each (path, &search.found)
        if (!(*strmap_at(arena->heap, &seen, str_of(*path)))++ && !workspace_find(workspace, arena, *path))
            vec_push(arena->heap, &files, *path);
    return files;
}

const char *workspace_uri(const Workspace *workspace, Arena *arena, const char *path)
{
    const Document *document = workspace_document(workspace, path);
    return document ? document->uri : uri_from_path(arena, path);
}

/* Loading */

typedef struct Loader {
    Buffers buffers;
    const Workspace *workspace;
    Arena *arena;
} Loader;

static const Source *find_buffer(void *context, const char *path)
{
    Loader *loader = context;
    const Document *document = workspace_find(loader->workspace, loader->arena, path);
    return document ? &document->source : NULL;
}

static rg_rules *new_rules(const Workspace *workspace, Heap *heap)
{
    rg_rules *rules = engine_new_rules(heap);
    Program *program = rules->program;
    Loader *loader = heap_new(heap, Loader, 1);
    *loader = (Loader){{find_buffer, loader}, workspace, &program->arena};
    program->buffers = &loader->buffers;
    vec_each (folder, &workspace->configuration.include_folders)
        vec_push(program->heap, &program->include_folders, *folder);
    return rules;
}

static void clear_log(void *log)
{
    log_clear(log);
}

Loaded workspace_start_rules(const Workspace *workspace, Heap *heap)
{
    rg_log *log = heap_defer(heap, sizeof(rg_log), clear_log);
    log->diags = (Diags){.heap.trap = heap->trap, .keeps_parts = true};
    rg_rules *rules = new_rules(workspace, heap);
    if (engine_extend(rules, &workspace->plugins, log))
        log_clear(log); /* their warnings were printed before the server started */
    if (rules->handle.exhausted)
        heap_exhausted(heap);
    if (rules->is_sealed)
        rules = new_rules(workspace, heap);
    return (Loaded){rules, rules->program, .diags = &log->diags};
}

Loaded workspace_load(const Workspace *workspace, Heap *heap, const char *path)
{
    Loaded loaded = workspace_start_rules(workspace, heap);
    Program *program = loaded.program;
    vec_each (folder, &workspace->folders) /* a document that has no folder yet */
        if (!uri_path_is_absolute(path))
            vec_push(program->heap, &program->include_folders, *folder);
    size_t of_plugins = program->roots.count;
    engine_load_rules(loaded.rules, path, NULL, loaded.diags);
    if (program->roots.count > of_plugins)
        loaded.module = program->roots.items[of_plugins];
    return loaded;
}
