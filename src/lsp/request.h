/* One message from the client: reading its parameters, and writing the answer. */
#ifndef LSP_REQUEST_H
#define LSP_REQUEST_H

#include <stdatomic.h>

#include "base/json.h"
#include "base/json_tree.h"
#include "lsp/transport.h"
#include "lsp/workspace.h"

typedef enum ErrorCode {
    LSP_PARSE_ERROR = -32700,
    LSP_INVALID_REQUEST = -32600,
    LSP_METHOD_NOT_FOUND = -32601,
    LSP_INVALID_PARAMS = -32602,
    LSP_INTERNAL_ERROR = -32603,
    LSP_NOT_INITIALIZED = -32002,
    LSP_CANCELLED = -32800,
    LSP_REQUEST_FAILED = -32803,
} ErrorCode;

typedef struct Server Server;

/* A JSON value, with the text that it points into. */
typedef struct JsonText {
    Source source;
    const Json *root;
} JsonText;

typedef struct Request {
    Server *server;
    Workspace *workspace;
    Heap *heap; /* closes once the message is answered */
    Arena arena;
    Source message;
    const Json *params;         /* may be NULL */
    const JsonText *initialize; /* the parameters of that request */
    Str id;                     /* as JSON; empty for a notification */
    Writer result;              /* as JSON; if it stays empty, the result is `null` */
    ErrorCode error;
    const char *error_message;
    Vec(Lines) lines; /* of the files that the answer has pointed into */
    Transport *transport;

    /* A handler may leave the rest to `work`, which runs on another thread, with a copy of the request and of the
     * workspace. That in turn may set `conclude`, which gets the real workspace, and must not allocate. */
    void (*work)(struct Request *request);
    void (*conclude)(struct Request *request);
    void *state;      /* for `conclude` */
    const char *path; /* if set, later work of the same kind on that path cancels this */
    atomic_bool is_cancelled;
    double deadline; /* by `os_clock`; set it before asking `request_should_stop` */
} Request;

/* Sends the response. What is wrong with a notification goes to the client's log. */
void request_answer(Request *request);
/* Sends a notification. `params` is JSON. */
void request_tell(Request *request, const char *method, Str params);
/* Sends a request whose response is of no interest. `params` is JSON, or NULL. Only for the main thread. */
void request_ask(Request *request, const char *method, const char *params);
typedef enum MessageType { MESSAGE_ERROR = 1, MESSAGE_WARNING, MESSAGE_INFO, MESSAGE_LOG } MessageType;
/* `method` is "window/showMessage" or "window/logMessage". */
void request_tell_user(Request *request, const char *method, MessageType type, Str text);
/* Whether it is cancelled or past its deadline. It takes a Request. */
bool request_should_stop(void *request);

/* The answer is then this error, whatever `result` holds. The first one counts. */
PRINTF_LIKE(3) void request_fail(Request *request, ErrorCode code, const char *format, ...);

/* Reading. A path is keys with dots between them, such as "context.includeDeclaration". `from` may be NULL. */

/* NULL if it is missing or `null`. */
const Json *request_get(Request *request, const Json *from, const char *path);
/* These fail the request if it is missing or of another kind. The string is followed by a NUL. */
bool request_string(Request *request, const Json *from, const char *path, Str *string);
bool request_integer(Request *request, const Json *from, const char *path, int64_t *integer);
bool request_position(Request *request, const Json *from, const char *path, Position *position);
/* Whether a capability of the client is `true`: "textDocument.completion.completionItem.snippetSupport". */
bool request_client_can(Request *request, const char *path);

/* The one that `textDocument.uri` names. NULL, and the request fails, if that is not open. */
Document *request_document(Request *request);
/* A position among the parameters, such as "position" or "range.start", as an offset in the document's `source`. */
bool request_offset(Request *request, const Document *document, const char *path, uint32_t *offset);

/* Writing. A span is in a document's `source`, or in that of a module. */

/* A source's text, for as long as the request lasts. Places in it are written without comparing texts. */
Str request_keep_text(Request *request, Str text);
void request_write_range(Request *request, Writer *out, Span span);
/* False, with nothing written, for a built-in file. */
bool request_write_location(Request *request, Writer *out, Span span);
/* A TextEdit. The request fails if that document has lost an edit. */
void request_write_edit(Request *request, Writer *out, Span span, Str replacement);
/* Call it before each item of a list or an object: it writes a comma unless that has just been opened. */
void json_separate(Writer *out);

#endif
