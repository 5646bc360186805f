/* Finds the occurrences of a symbol in all the files of the workspace, and in their imports. */
#ifndef LSP_NAMES_SEARCH_H
#define LSP_NAMES_SEARCH_H

#include "lsp/names/focus.h"

typedef struct Hit {
    uint32_t offset, length;
    bool defines;
} Hit;

typedef struct FileHits {
    Source source; /* a copy; the path of a built-in file is that in the library */
    bool is_builtin;
    Vec(Hit) hits; /* in the order of the text */
} FileHits;

/* It lives as long as the request. */
typedef struct Search {
    Vec(FileHits) files;
    Paths roots;        /* the files that see the definition */
    const char *broken; /* one that does not load, and so may have more; or NULL */
    bool has_namesake;  /* it is an attribute, and some other operator has one of its name */
} Search;

/* The focus must have a symbol. */
Search search_workspace(Request *request, const Focus *focus);

/* Whether a word of the text starts with the name. If none does, the text cannot refer to it. */
bool search_may_mention(Str text, Str name);
/* Whether a file can mean it only through one that imports both: operators belong to a whole program. */
bool search_depends_on_importer(const Symbol *symbol);

#endif
