/* What the server can do, beside starting and ending. */
#ifndef LSP_METHODS_H
#define LSP_METHODS_H

#include "lsp/request.h"

typedef enum MethodKind { METHOD_REQUEST, METHOD_NOTIFICATION } MethodKind;

typedef struct Method {
    const char *name;
    void (*handle)(Request *request);
    MethodKind kind;
    const char *capability; /* the member of `capabilities` that announces it, as JSON; or NULL */
} Method;

/* Ends with a zero entry. */
extern const Method LSP_METHODS[];

#endif
