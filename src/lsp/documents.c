#include "lsp/documents.h"

#include "base/file.h"
#include "lsp/diagnostics.h"
#include "lsp/lenses.h"
#include "lsp/uri.h"

/* Documents */

void documents_open(Request *request)
{
    const Json *item = request->params;
    Str uri, language, text;
    int64_t version;
    if (!request_string(request, item, "textDocument.uri", &uri) ||
        !request_string(request, item, "textDocument.languageId", &language) ||
        !request_integer(request, item, "textDocument.version", &version) ||
        !request_string(request, item, "textDocument.text", &text))
        return;
    const char *path = uri_to_path(&request->arena, uri);
    Document *document = workspace_document(request->workspace, path);
    if (!document)
        document = workspace_add(request->workspace, uri);
    document_edit(document, 0, document->lines.text.length, text);
    document->version = version;
    document->has_lost_edit = false;
    document->is_graph = path_has_extension(path, ".graph") ||
                         (!path_has_extension(path, ".rules") && str_ends_with(language, str_of("graph")));
    diagnostics_mark_all(request->workspace);
}

static bool apply_change(Request *request, Document *document, const Json *change)
{
    Str text;
    Position from = {0}, to = {UINT32_MAX, 0};
    if (!request_string(request, change, "text", &text))
        return false;
    if (request_get(request, change, "range") && !(request_position(request, change, "range.start", &from) &&
                                                   request_position(request, change, "range.end", &to)))
        return false;
    uint32_t start = lines_offset(&document->lines, request->workspace->encoding, from);
    uint32_t end = lines_offset(&document->lines, request->workspace->encoding, to);
    document_edit(document, MIN(start, end), MAX(start, end), text);
    document->has_lost_edit &= request_get(request, change, "range") != NULL;
    return true;
}

void documents_change(Request *request)
{
    Document *document = request_document(request);
    const Json *changes = request_get(request, request->params, "contentChanges");
    if (!changes || changes->kind != JSON_LIST)
        request_fail(request, LSP_INVALID_PARAMS, "`contentChanges` must be a list");
    if (!document)
        return;
    request_integer(request, request->params, "textDocument.version", &document->version);
    diagnostics_mark_readers(request->workspace, document);
    json_each (change, changes)
        if (request->error || !apply_change(request, document, change))
            break;
    if (request->error)
        document->has_lost_edit = true;
}

void documents_lose_message(Request *request)
{
    const char *text = request->message.text.data;
    vec_each (document, &request->workspace->documents)
        (*document)->has_lost_edit |= strstr(text, "didChange\"") && strstr(text, (*document)->uri);
}

void documents_save(Request *request)
{
    Document *document = request_document(request);
    diagnostics_mark_all(request->workspace);
    if (document)
        diagnostics_check_conflicts(request, document);
}

void documents_close(Request *request)
{
    Document *document = request_document(request);
    if (!document)
        return;
    diagnostics_withdraw(request, document);
    workspace_remove(request->workspace, document);
    diagnostics_mark_all(request->workspace);
}

void documents_watch_files(Request *request)
{
    if (request_client_can(request, "workspace.didChangeWatchedFiles.dynamicRegistration"))
        request_ask(request, "client/registerCapability",
                    "{\"registrations\":[{\"id\":\"files\",\"method\":\"workspace/didChangeWatchedFiles\","
                    "\"registerOptions\":{\"watchers\":[{\"globPattern\":\"**/*.{rules,graph,onnx,mlir}\"}]}}]}");
}

void documents_change_files(Request *request)
{
    diagnostics_mark_all(request->workspace);
    if (request->workspace->configuration.graph)
        lenses_refresh(request);
}

/* Folders */

static void remove_folder(Request *request, const Json *from, const char *key)
{
    Workspace *workspace = request->workspace;
    Str uri;
    if (!request_string(request, from, key, &uri))
        return;
    const char *path = uri_to_path(&request->arena, uri);
    size_t kept = 0;
    vec_each (folder, &workspace->folders) {
        if (strcmp(*folder, path) != 0)
            workspace->folders.items[kept++] = *folder;
        else
            heap_free(&workspace->heap, (char *)*folder);
    }
    workspace->folders.count = kept;
}

static void add_folder(Request *request, const Json *from, const char *key)
{
    Workspace *workspace = request->workspace;
    Str uri;
    if (!request_string(request, from, key, &uri))
        return;
    const char *path = uri_to_path(&request->arena, uri);
    if (!uri_path_is_absolute(path))
        return;
    vec_push(&workspace->heap, &workspace->folders, path_copy(&workspace->heap, path));
}

void documents_start(Request *request)
{
    const Json *folders = request_get(request, request->params, "workspaceFolders");
    json_each (folder, folders)
        add_folder(request, folder, "uri");
    if (!request->workspace->folders.count && request_get(request, request->params, "rootUri"))
        add_folder(request, request->params, "rootUri");
}

void documents_change_folders(Request *request)
{
    const Json *removed = request_get(request, request->params, "event.removed");
    const Json *added = request_get(request, request->params, "event.added");
    diagnostics_mark_all(request->workspace);
    json_each (folder, removed)
        remove_folder(request, folder, "uri");
    json_each (folder, added)
        add_folder(request, folder, "uri");
}
