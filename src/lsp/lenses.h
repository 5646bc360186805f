/* The lenses above tests and rules. */
#ifndef LSP_LENSES_H
#define LSP_LENSES_H

#include "lsp/request.h"

void lenses_list(Request *request);
/* Asks the client to list them again, if it can be asked. */
void lenses_refresh(Request *request);

#endif
