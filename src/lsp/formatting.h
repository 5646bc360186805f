/* `regraft fmt`, as an edit. */
#ifndef LSP_FORMATTING_H
#define LSP_FORMATTING_H

#include "lsp/request.h"

void formatting_format(Request *request);

#endif
