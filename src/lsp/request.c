#include "lsp/request.h"

#include <stdlib.h>

#include "lsp/uri.h"
#include "os/clock.h"

void request_fail(Request *request, ErrorCode code, const char *format, ...)
{
    if (request->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    request->error_message = arena_vprintf(&request->arena, format, arguments);
    va_end(arguments);
    request->error = code;
}

bool request_should_stop(void *request)
{
    const Request *asked = request;
    return asked->is_cancelled || os_clock() > asked->deadline;
}

/* Sending */

void request_tell(Request *request, const char *method, Str params)
{
    const char *text = arena_printf(&request->arena, "{\"jsonrpc\":\"2.0\",\"method\":\"%s\",\"params\":%.*s}", method,
                                    STR_ARG(params));
    transport_send(request->transport, str_of(text));
}

void request_ask(Request *request, const char *method, const char *params)
{
    Writer out = writer_to_memory(request->heap);
    writer_printf(&out, "{\"jsonrpc\":\"2.0\",\"id\":%u,\"method\":\"%s\"", ++request->transport->last_id, method);
    if (params)
        writer_printf(&out, ",\"params\":%s", params);
    writer_char(&out, '}');
    transport_send(request->transport, writer_contents(&out));
}

void request_tell_user(Request *request, const char *method, MessageType type, Str text)
{
    Writer params = writer_to_memory(request->heap);
    writer_printf(&params, "{\"type\":%d,\"message\":", type);
    json_write_string(&params, text);
    writer_char(&params, '}');
    request_tell(request, method, writer_contents(&params));
}

void request_answer(Request *request)
{
    if (!request->id.length) {
        if (request->error)
            request_tell_user(request, "window/logMessage", MESSAGE_ERROR, str_of(request->error_message));
        return;
    }
    Writer out = writer_to_memory(request->heap);
    writer_printf(&out, "{\"jsonrpc\":\"2.0\",\"id\":%.*s,", STR_ARG(request->id));
    if (request->error) {
        writer_printf(&out, "\"error\":{\"code\":%d,\"message\":", request->error);
        json_write_text(&out, request->error_message);
        writer_char(&out, '}');
    } else {
        writer_text(&out, "\"result\":");
        writer_str(&out, request->result.length ? writer_contents(&request->result) : str_of("null"));
    }
    writer_char(&out, '}');
    transport_send(request->transport, writer_contents(&out));
}

/* Reading */

static const Json *follow(Arena *arena, const Source *source, const Json *json, const char *path)
{
    while (json && *path) {
        Str key = arena_str(arena, (Str){path, strcspn(path, ".")});
        json = json_member(arena, source, json, key.data);
        path += key.length + (path[key.length] == '.');
    }
    return json && json->kind != JSON_NULL ? json : NULL;
}

const Json *request_get(Request *request, const Json *from, const char *path)
{
    return follow(&request->arena, &request->message, from, path);
}

bool request_string(Request *request, const Json *from, const char *path, Str *string)
{
    const Json *json = request_get(request, from, path);
    if (!json || json->kind != JSON_STRING) {
        request_fail(request, LSP_INVALID_PARAMS, "`%s` must be a string", path);
        return false;
    }
    *string = arena_str(&request->arena, json_string(&request->arena, &request->message, json));
    return true;
}

bool request_integer(Request *request, const Json *from, const char *path, int64_t *integer)
{
    enum { MAX_DIGITS = 18 };
    const Json *json = request_get(request, from, path);
    if (json && json->kind == JSON_NUMBER && json->length <= MAX_DIGITS) {
        const char *start = request->message.text.data + json->offset;
        char *end;
        *integer = strtoll(start, &end, 10);
        if (end == start + json->length)
            return true;
    }
    request_fail(request, LSP_INVALID_PARAMS, "`%s` must be an integer", path);
    return false;
}

static bool read_count(Request *request, const Json *from, const char *path, uint32_t *count)
{
    int64_t integer;
    if (!request_integer(request, from, path, &integer))
        return false;
    if (integer < 0)
        request_fail(request, LSP_INVALID_PARAMS, "`%s` must not be negative", path);
    *count = (uint32_t)MIN(integer, (int64_t)INT32_MAX);
    return integer >= 0;
}

bool request_position(Request *request, const Json *from, const char *path, Position *position)
{
    return read_count(request, from, arena_printf(&request->arena, "%s.line", path), &position->line) &&
           read_count(request, from, arena_printf(&request->arena, "%s.character", path), &position->character);
}

bool request_client_can(Request *request, const char *path)
{
    const JsonText *initialize = request->initialize;
    const char *whole = arena_printf(&request->arena, "capabilities.%s", path);
    const Json *json = follow(&request->arena, &initialize->source, initialize->root, whole);
    return json && json->kind == JSON_TRUE;
}

/* An answer about another text than the editor's would mislead, and an edit would garble it. */
static bool check_is_current(Request *request, const Document *document)
{
    if (!document->has_lost_edit || !request->id.length)
        return true;
    request_fail(request, LSP_REQUEST_FAILED, "an edit of `%s` could not be read: close it and open it again",
                 document->uri);
    return false;
}

Document *request_document(Request *request)
{
    Str uri;
    if (!request_string(request, request->params, "textDocument.uri", &uri))
        return NULL;
    Document *document = workspace_document(request->workspace, uri_to_path(&request->arena, uri));
    if (!document)
        request_fail(request, LSP_INVALID_PARAMS, "`%s` is not open", uri.data);
    if (!document || !check_is_current(request, document))
        return NULL;
    return document;
}

bool request_offset(Request *request, const Document *document, const char *path, uint32_t *offset)
{
    Position position;
    if (!request_position(request, request->params, path, &position))
        return false;
    uint32_t found = lines_offset(&document->lines, request->workspace->encoding, position);
    *offset = found - MIN(found, document->mark);
    return true;
}

/* Writing */

/* They have a copy of the text, since the heap of its source may close before that of the request. */
static const Lines *lines_for(Request *request, Str text)
{
    vec_each (lines, &request->lines)
        if (lines->text.data == text.data || str_equal(lines->text, text))
            return lines;
    Lines lines = lines_of(request->heap, arena_str(&request->arena, text));
    vec_push(request->heap, &request->lines, lines);
    return &vec_last(&request->lines);
}

Str request_keep_text(Request *request, Str text)
{
    vec_each (document, &request->workspace->documents)
        if ((*document)->source.text.data == text.data)
            return text;
    return lines_for(request, text)->text;
}

static Position position_in(Request *request, const Source *source, uint32_t offset)
{
    PositionEncoding encoding = request->workspace->encoding;
    vec_each (document, &request->workspace->documents)
        if ((*document)->source.text.data == source->text.data)
            return lines_position(&(*document)->lines, encoding, offset + (*document)->mark);
    return lines_position(lines_for(request, source->text), encoding, offset);
}

void request_write_range(Request *request, Writer *out, Span span)
{
    Position start = position_in(request, span.source, span.offset);
    Position end = position_in(request, span.source, span.offset + span.length);
    writer_printf(out, "{\"start\":{\"line\":%u,\"character\":%u},\"end\":{\"line\":%u,\"character\":%u}}", start.line,
                  start.character, end.line, end.character);
}

bool request_write_location(Request *request, Writer *out, Span span)
{
    const char *uri = workspace_uri(request->workspace, &request->arena, span.source->path);
    if (!uri)
        return false;
    writer_text(out, "{\"uri\":");
    json_write_text(out, uri);
    writer_text(out, ",\"range\":");
    request_write_range(request, out, span);
    writer_char(out, '}');
    return true;
}

void request_write_edit(Request *request, Writer *out, Span span, Str replacement)
{
    const Document *document = workspace_document(request->workspace, span.source->path);
    if (document)
        check_is_current(request, document);
    writer_text(out, "{\"range\":");
    request_write_range(request, out, span);
    writer_text(out, ",\"newText\":");
    json_write_string(out, replacement);
    writer_char(out, '}');
}

void json_separate(Writer *out)
{
    if (out->length && !strchr("[{", out->data[out->length - 1]))
        writer_char(out, ',');
}
