/* JSON-RPC, and the life cycle. */
#include "lsp/server.h"

#include <ctype.h>
#include <stdlib.h>

#include "lsp/configuration.h"
#include "lsp/diagnostics.h"
#include "lsp/documents.h"
#include "lsp/methods.h"
#include "lsp/workers.h"
#include "os/file.h"

typedef enum Stage { STAGE_NEW, STAGE_SERVING, STAGE_SHUT_DOWN } Stage;

struct Server {
    Heap *heap;
    Transport transport;
    Workspace workspace;
    Workers workers;
    JsonText initialize;
    Stage stage;
    bool has_ended;
};

/* The life cycle */

static const char *choose_encoding(Request *request)
{
    static const char *const NAMES[] = {"utf-16", "utf-8", "utf-32"};
    const Json *offered = request_get(request, request->params, "capabilities.general.positionEncodings");
    json_each (name, offered) {
        for (PositionEncoding encoding = 0; encoding < COUNT_OF(NAMES); encoding++) {
            if (str_is(span_text(json_span(&request->message, name)), NAMES[encoding])) {
                request->workspace->encoding = encoding;
                return NAMES[encoding];
            }
        }
    }
    return NAMES[POSITIONS_UTF16];
}

static void initialize(Request *request)
{
    Server *server = request->server;
    if (!request->params || request->params->kind != JSON_OBJECT) {
        request_fail(request, LSP_INVALID_PARAMS, "`params` must be an object");
        return;
    }
    documents_start(request);
    if (request->error)
        return;
    configuration_read(request, request_get(request, request->params, "initializationOptions"));
    Arena arena = {.heap = server->heap};
    server->initialize = (JsonText){{"initialize", arena_str(&arena, request->message.text)},
                                    arena_copy(&arena, request->params, request->params->size, sizeof(Json))};
    Writer *out = &request->result;
    writer_printf(out, "{\"capabilities\":{\"positionEncoding\":\"%s\"", choose_encoding(request));
    for (const Method *method = LSP_METHODS; method->name; method++)
        if (method->capability)
            writer_printf(out, ",%s", method->capability);
    writer_text(out, "},\"serverInfo\":{\"name\":\"regraft\",\"version\":\"" REGRAFT_VERSION "\"}}");
    server->stage = STAGE_SERVING;
}

static void shut_down(Server *server)
{
    server->stage = STAGE_SHUT_DOWN;
    workers_drain(&server->workers);
}

/* As JSON; empty if it is none. */
static Str id_of(const Request *request, const Json *id)
{
    if (!id)
        return (Str){0};
    Str text = span_text(json_span(&request->message, id));
    if (id->kind == JSON_STRING)
        return (Str){text.data - 1, text.length + 2};
    if (id->kind == JSON_NUMBER && isdigit((unsigned char)text.data[text.length - 1])) /* not `NaN` */
        return text;
    return (Str){0};
}

static void handle_notification(Request *request, Str name, const Method *method)
{
    if (str_is(name, "exit"))
        request->server->has_ended = true;
    else if (str_is(name, "$/cancelRequest"))
        workers_cancel(&request->server->workers, id_of(request, request_get(request, request->params, "id")));
    else if (request->server->stage == STAGE_SERVING && method->name && method->kind == METHOD_NOTIFICATION)
        method->handle(request);
}

static void handle_request(Request *request, Str name, const Method *method)
{
    Server *server = request->server;
    if (server->stage == STAGE_SERVING)
        diagnostics_refresh(request);
    if (server->stage == STAGE_SHUT_DOWN)
        request_fail(request, LSP_INVALID_REQUEST, "the server has been shut down");
    else if (server->stage == STAGE_NEW && str_is(name, "initialize"))
        initialize(request);
    else if (server->stage == STAGE_NEW)
        request_fail(request, LSP_NOT_INITIALIZED, "`initialize` must come first");
    else if (str_is(name, "initialize"))
        request_fail(request, LSP_INVALID_REQUEST, "`initialize` may be sent only once");
    else if (str_is(name, "shutdown"))
        shut_down(server);
    else if (method->name && method->kind == METHOD_REQUEST)
        method->handle(request);
    else
        request_fail(request, LSP_METHOD_NOT_FOUND, "there is no request `%.*s`", STR_ARG(name));
}

/* Messages */

/* A message that is no proper request or notification is answered even if it has no id. */
static void refuse(Request *request, ErrorCode code, const char *message)
{
    if (!request->id.length)
        request->id = str_of("null");
    request_fail(request, code, "%s", message);
}

static void dispatch(Request *request, const Json *root)
{
    Arena *arena = &request->arena;
    const Source *source = &request->message;
    const Json *id = json_member(arena, source, root, "id"), *name = request_get(request, root, "method");
    const Json *version = request_get(request, root, "jsonrpc");
    if (!name && (json_member(arena, source, root, "result") || request_get(request, root, "error")))
        return; /* a response; the server waits for none */
    request->id = id_of(request, id);
    request->params = request_get(request, root, "params");
    if (root->kind != JSON_OBJECT)
        refuse(request, LSP_INVALID_REQUEST, "a message must be an object");
    else if (id && !request->id.length)
        refuse(request, LSP_INVALID_REQUEST, "`id` must be an integer or a string");
    else if (!version || version->kind != JSON_STRING || !str_is(json_string(arena, source, version), "2.0"))
        refuse(request, LSP_INVALID_REQUEST, "`jsonrpc` must be \"2.0\"");
    else if (!name || name->kind != JSON_STRING)
        refuse(request, LSP_INVALID_REQUEST, "`method` must be a string");
    if (request->error)
        return;
    Str text = json_string(arena, source, name);
    const Method *method = LSP_METHODS;
    while (method->name && !str_is(text, method->name))
        method++;
    if (id)
        handle_request(request, text, method);
    else
        handle_notification(request, text, method);
}

static void parse(Request *request)
{
    Diags *diags = diag_new(request->heap);
    diags->keeps_parts = true;
    const Json *root = json_parse(request->heap, &request->message, diags);
    if (root) {
        dispatch(request, root);
        return;
    }
    refuse(request, LSP_PARSE_ERROR, diags->items.items[0].parts.items[0].text.data);
    documents_lose_message(request);
}

static void serve_message(Request *request, Received received)
{
    Server *server = request->server;
    switch (received) {
    case RECEIVED_MESSAGE: parse(request); break;
    case RECEIVED_NO_LENGTH: refuse(request, LSP_PARSE_ERROR, "the header has no valid Content-Length"); break;
    case RECEIVED_TOO_LONG:
        refuse(request, LSP_INVALID_REQUEST,
               arena_printf(&request->arena, "a message may have at most %d MiB", MAX_MESSAGE_MIB));
        break;
    case RECEIVED_END: server->has_ended = true; break;
    }
    /* Edits that have piled up are all made before any is checked. */
    if (server->stage == STAGE_SERVING && (request->work || !transport_has_input(&server->transport)))
        diagnostics_refresh(request);
    if (!request->work || !workers_add(&server->workers, request))
        request_answer(request);
}

/* If memory runs out on this thread, an edit may be lost, so the server has to end. */
static void serve(Server *server, Heap *heap)
{
    Request request = {server,
                       &server->workspace,
                       heap,
                       .arena.heap = heap,
                       .message.path = "message",
                       .initialize = &server->initialize,
                       .result = writer_to_memory(heap),
                       .transport = &server->transport};
    os_mutex_unlock(&server->workers.lock);
    Received received = transport_receive(&server->transport, heap, &request.message.text);
    os_mutex_lock(&server->workers.lock);
    serve_message(&request, received);
}

bool lsp_serve(Heap *heap, Plugins plugins)
{
    Server *server = heap_new(heap, Server, 1);
    server->heap = heap;
    server->workspace.plugins = plugins;
    transport_init(&server->transport);
    workers_init(&server->workers, &server->workspace);
    jmp_buf trap;
    if (setjmp(trap)) {
        static const char MESSAGE[] = "error: out of memory\n";
        os_write(OS_STDERR, MESSAGE, sizeof MESSAGE - 1);
        _Exit(EXIT_FAILURE); /* other threads may still use what the heap holds */
    }
    jmp_buf *outer = heap->trap;
    heap->trap = &trap;
    workspace_set_trap(&server->workspace, &trap);
    os_mutex_lock(&server->workers.lock);
    while (!server->has_ended) {
        Heap scratch = {.trap = &trap};
        serve(server, &scratch);
        heap_close(&scratch);
    }
    bool is_shut_down = server->stage == STAGE_SHUT_DOWN;
    if (!workers_end(&server->workers))
        _Exit(is_shut_down ? EXIT_SUCCESS : EXIT_FAILURE);
    workspace_close(&server->workspace);
    heap->trap = outer;
    return is_shut_down;
}
