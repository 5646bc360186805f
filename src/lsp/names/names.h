/* The requests that are about names. */
#ifndef LSP_NAMES_NAMES_H
#define LSP_NAMES_NAMES_H

#include "lsp/request.h"

/* navigate.c */
void names_definition(Request *request);
void names_references(Request *request);
void names_highlight(Request *request);
/* rename.c */
void names_prepare_rename(Request *request);
void names_rename(Request *request);
/* symbols.c */
void names_document_symbols(Request *request);
void names_workspace_symbols(Request *request);
/* complete.c */
void names_complete(Request *request);
/* hover.c */
void names_hover(Request *request);
void names_signature_help(Request *request);

#endif
