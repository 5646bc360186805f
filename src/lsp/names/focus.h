/* The document and the place that a request is about. */
#ifndef LSP_NAMES_FOCUS_H
#define LSP_NAMES_FOCUS_H

#include "lsp/names/index.h"
#include "lsp/request.h"

typedef struct Focus {
    const Document *document;
    uint32_t offset;
    const Module *module; /* NULL for graph text */
    const Source *source; /* the document's text, as the spans of the index point to it */
    Index *index;
    bool is_broken;               /* by a syntax error or a missing import, so that the index may lack names */
    const Occurrence *occurrence; /* at the offset, or NULL */
    const Symbol *symbol;
} Focus;

/* False if the request has failed. */
bool focus_of(Request *request, Focus *focus);

/* Whether it is a built-in file, or a copy of one. */
bool source_is_builtin(const Program *program, const Source *source);
/* The same for each spelling of a file's path, and for a built-in file and its copy. */
Str source_identity(Arena *arena, const Program *program, const Source *source);

#endif
