/* The user's settings. */
#ifndef LSP_CONFIGURATION_H
#define LSP_CONFIGURATION_H

#include "lsp/request.h"

/* They stand in the object or in its member `regraft`. False, and nothing changes, if it has none. */
bool configuration_read(Request *request, const Json *settings);
void configuration_change(Request *request);

#endif
