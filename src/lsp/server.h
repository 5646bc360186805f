/* The language server. */
#ifndef LSP_SERVER_H
#define LSP_SERVER_H

#include "lsp/workspace.h"

/* Serves the client on standard input and output until that says `exit` or goes away. True if it had asked for a
 * shutdown before. */
bool lsp_serve(Heap *heap, Plugins plugins);

#endif
