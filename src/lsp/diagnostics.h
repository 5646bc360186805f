/* Finds the mistakes of open documents, and publishes them. */
#ifndef LSP_DIAGNOSTICS_H
#define LSP_DIAGNOSTICS_H

#include "lsp/request.h"

/* Say which reports are stale: all, or those of a document and of the ones that import it. */
void diagnostics_mark_all(Workspace *workspace);
void diagnostics_mark_readers(Workspace *workspace, Document *changed);
/* Checks the stale ones, and publishes what has changed. */
void diagnostics_refresh(Request *request);
/* Looks for overlaps and loops in the background. They show until the document or an import changes. */
void diagnostics_check_conflicts(Request *request, const Document *document);
void diagnostics_withdraw(Request *request, const Document *document);

void diagnostics_offer_fixes(Request *request);

#endif
