#include "lsp/configuration.h"

#include "base/file.h"
#include "lsp/diagnostics.h"
#include "lsp/lenses.h"
#include "lsp/uri.h"

static void warn(Request *request, const char *message)
{
    request_tell_user(request, "window/showMessage", MESSAGE_WARNING, str_of(message));
}

/* A relative one starts in the first folder of the workspace. */
static const char *read_path(Request *request, Arena *kept, const Json *string)
{
    Arena *arena = &request->arena;
    const char *path = uri_to_path(arena, json_string(arena, &request->message, string));
    if (!uri_path_is_absolute(path) && request->workspace->folders.count)
        path = folder_join(arena, request->workspace->folders.items[0], path);
    if (!uri_path_is_absolute(path))
        path = path_absolute(arena, path);
    return arena_str(kept, str_of(uri_normal_path(arena, path))).data;
}

static bool is_list_of_strings(const Json *json)
{
    json_each (item, json)
        if (item->kind != JSON_STRING)
            return false;
    return json->kind == JSON_LIST;
}

static bool has_key(Request *request, const Json *object, const char *key)
{
    return object && json_member(&request->arena, &request->message, object, key);
}

bool configuration_read(Request *request, const Json *settings)
{
    if (has_key(request, settings, "regraft"))
        settings = request_get(request, settings, "regraft");
    else if (!has_key(request, settings, "graph") && !has_key(request, settings, "include"))
        return false;
    Configuration *configuration = &request->workspace->configuration;
    heap_close(&configuration->heap);
    *configuration = (Configuration){.heap = configuration->heap};
    Arena kept = {.heap = &configuration->heap};
    const Json *graph = request_get(request, settings, "graph"), *folders = request_get(request, settings, "include");
    if (graph && graph->kind != JSON_STRING)
        warn(request, "regraft: the setting `graph` must be a path");
    else if (graph && graph->length)
        configuration->graph = read_path(request, &kept, graph);
    if (folders && !is_list_of_strings(folders)) {
        warn(request, "regraft: the setting `include` must be a list of folders");
        folders = NULL;
    }
    json_each (folder, folders)
        vec_push(kept.heap, &configuration->include_folders, read_path(request, &kept, folder));
    return true;
}

void configuration_change(Request *request)
{
    bool had_graph = request->workspace->configuration.graph;
    if (!configuration_read(request, request_get(request, request->params, "settings")))
        return;
    diagnostics_mark_all(request->workspace);
    if (had_graph || request->workspace->configuration.graph)
        lenses_refresh(request);
}
