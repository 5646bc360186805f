/* What the lenses run. The arguments are the URI of a document, the name of a test or a rule, and perhaps its line. */
#ifndef LSP_COMMANDS_H
#define LSP_COMMANDS_H

#include "lsp/request.h"

#define COMMAND_TEST "regraft.test"
#define COMMAND_PROVE "regraft.prove"
#define COMMAND_EXPLAIN "regraft.explain"

void commands_execute(Request *request);

#endif
