/* What the editor has open, and the rules as they are with its unsaved changes. */
#ifndef LSP_WORKSPACE_H
#define LSP_WORKSPACE_H

#include "base/folder.h"
#include "engine/engine.h"
#include "lsp/lines.h"

/* A quick fix, and the bytes of the diagnostic that it is for. */
typedef struct Fix {
    uint32_t start, end;
    Str action; /* a CodeAction, as JSON */
} Fix;

/* What has been found in a document. */
typedef struct Report {
    Heap heap;
    uint64_t digest; /* of all that it depends on */
    Paths sources;   /* that were read for it */
    Vec(Fix) fixes;
    Str notification; /* which publishes it */
} Report;

typedef struct Document {
    Heap heap;       /* of the members up to `mark` */
    const char *uri; /* as the client spells it */
    Lines lines;     /* of the text as the client has it */
    Source source;   /* as the parser reads it; its path is from `uri_to_path` */
    uint32_t mark;   /* the bytes of a byte-order mark, which `lines` has and `source` lacks */
    int64_t version;
    bool is_graph;      /* graph text, not rules */
    bool has_lost_edit; /* so the editor's text is another, until it sends the whole */
    bool is_stale;      /* its report may be out of date */
    Report report;      /* as it was last published */
} Document;

/* What the user has configured. Paths are absolute. */
typedef struct Configuration {
    Heap heap;
    Paths include_folders;
    const char *graph; /* or NULL */
} Configuration;

/* Start one as zero. */
typedef struct Workspace {
    Heap heap;
    Vec(Document *) documents;
    Paths folders;
    Configuration configuration;
    PositionEncoding encoding;
    Plugins plugins; /* not owned */
} Workspace;

void workspace_close(Workspace *workspace);
/* Fills one that is zero but for its trap, for another thread. Reports are left out. */
void workspace_copy(Workspace *copy, const Workspace *workspace);
/* For the allocations of all its heaps. */
void workspace_set_trap(Workspace *workspace, jmp_buf *trap);

/* The open document at a path, however that is spelt; or NULL. */
Document *workspace_find(const Workspace *workspace, Arena *arena, const char *path);
/* The same, but only by the path of its source. */
Document *workspace_document(const Workspace *workspace, const char *path);
/* An empty one. */
Document *workspace_add(Workspace *workspace, Str uri);
void workspace_remove(Workspace *workspace, Document *document);
/* Replaces the bytes from `start` to `end` of its `lines`. */
void document_edit(Document *document, size_t start, size_t end, Str text);

/* The rule files in the workspace's folders and the open ones, each once. */
Paths workspace_rule_files(const Workspace *workspace, Arena *arena);
/* The URI of a source's path; NULL for a built-in file. */
const char *workspace_uri(const Workspace *workspace, Arena *arena, const char *path);

/* A rule file with its imports, loaded as far as its mistakes allow. */
typedef struct Loaded {
    rg_rules *rules; /* not compiled */
    Program *program;
    const Module *module; /* of the file itself; NULL if it cannot be read */
    Diags *diags;         /* with their parts */
} Loaded;

/* `path` is that of a document or of any file, or the name of a built-in set. Open documents win over the disk. The
 * result lives until the heap closes or a document changes. For the IR, call `ir_lower` or `engine_compile`. */
Loaded workspace_load(const Workspace *workspace, Heap *heap, const char *path);
/* Only what is built in or comes from plug-ins, with no file loaded. */
Loaded workspace_start_rules(const Workspace *workspace, Heap *heap);

#endif
