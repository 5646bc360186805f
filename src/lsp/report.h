/* Diagnostics, as the protocol has them. */
#ifndef LSP_REPORT_H
#define LSP_REPORT_H

#include "lsp/request.h"

/* What has been found in a document and in the files that it imports. */
typedef struct Found {
    const Document *document;
    const Module *module; /* NULL for a graph */
    const Diags *problems;
    const Diags *notes; /* that are only information; may be NULL */
} Found;

/* Fills a report that is zero but for its trap. */
void report_make(Request *request, Found found, Report *report);

#endif
