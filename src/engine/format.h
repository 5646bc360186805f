/* The formats that graphs are read from and written in, and what a file's name says of its format. */
#ifndef ENGINE_FORMAT_H
#define ENGINE_FORMAT_H

#include "base/file.h"
#include "base/folder.h"
#include "formats/data_rights.h"
#include "lang/program.h"
#include "regraft.h"

/* Flags for writing, beside those of `rg_graph_write`. */
enum {
    WRITE_DECLARATIONS = 1 << 16,    /* bare terms keep their `use` lines and types */
    WRITE_WARNS_OF_ELISION = 1 << 17 /* with RG_ELIDE, where the user may expect the whole graph */
};

typedef struct Format {
    rg_format id;
    const char *name;      /* as `--to` takes it; may be NULL */
    const char *extension; /* of the files that are written in it */
    const char *other_extension;
    bool is_binary;
    const Dialect *dialect; /* the only one that it can hold; NULL for any */

    /* Whether a file is in it, by its name and first bytes. What no format claims is graph text. */
    bool (*sniff)(const char *path, Str start);
    /* NULL if it is only written. Formats that share a reader hold the same things. If the format has a dialect, the
     * reader gives the graph that and its version. */
    bool (*read)(Graph *graph, const Source *source, const Program *program, Diags *diags);
    /* `flags` are those above and those of `rg_graph_write`. Errors of `out` are left in it. */
    bool (*write)(Graph *graph, Writer *out, unsigned flags, Diags *diags);
    /* May be NULL. Says what the graph, which it has read, loses by being written to `path` as `other`, which
     * is "graph text" or "JSON". */
    void (*warn_of_losses)(const Graph *graph, const char *path, const char *other, Diags *diags);

    /* A format that keeps data in files beside the graph has all of these, and any other has none. */
    bool (*write_with_data)(Graph *graph, AtomicFile *file, unsigned data_rights, const FileSeal *seal, Diags *diags);
    /* The files that a model names, whether or not they exist; none for a file in another format. It looks at `bytes`
     * if they have data, else at the file. The list grows in the arena's heap. */
    Paths (*data_paths)(Arena *arena, const char *path, Str bytes);
    /* Where a model's data goes if it can, and where it waits while an older model still needs that file. */
    const char *(*usual_data_path)(Arena *arena, const char *path);
    const char *(*spare_data_path)(Arena *arena, const char *path);
    uint64_t (*digest_data)(const Graph *graph);
    bool (*was_interrupted)(Arena *arena, const char *path, unsigned data_rights);
} Format;

/* For messages and `--help`. */
#define FORMAT_NAMES "`graph`, `term`, `dot`, `onnx`, `mlir` or `json`"
#define FORMAT_EXTENSIONS ".onnx, .mlir, .json, .graph or .dot"
#define FORMAT_INPUT_EXTENSIONS ".onnx, .mlir, .json or .graph"

bool format_exists(rg_format id);
/* These four never return NULL. Where no format fits, they give that of RG_FORMAT_AUTO, whose members are all zero. */
const Format *format_by_id(rg_format id);
const Format *format_by_name(const char *name);
const Format *format_by_extension(const char *path);
/* As by extension, but `.txt`, which any text may have, means graph text too. */
const Format *format_of_path(const char *path);
/* What a result that was read in this format is printed as: the same, or graph text for a binary one. */
rg_format format_printed(const Format *format);
/* The one that is to read a file. */
const Format *format_sniff(const char *path, Str start);
/* The next one after `previous`, or the first for NULL, that keeps data in other files; NULL at the end. It must be
 * `wanted`, unless that is RG_FORMAT_AUTO. */
const Format *format_next_with_data(rg_format wanted, const Format *previous);
/* The `data_paths` of a file in any format. */
Paths format_data_paths(Arena *arena, const char *path, Str bytes);
/* Whether the extension is that of a format that is read. */
bool format_names_input(const char *path);
/* Reports and configurations are JSON too. These say whether a file exists and is a graph in JSON, or other JSON. */
bool format_is_json_graph(Heap *heap, const char *path);
bool format_is_other_json(Heap *heap, const char *path);
/* `folder_search` for graphs, with an `is_wanted` of its own. It passes over `.json` files that are none, and over
 * MLIR beside other graphs, which is seldom meant for the same rules. */
bool format_search(FolderSearch *search, const char *folder);
/* How a graph in the format says that it has this dialect, as advice. */
const char *format_advise_dialect(Arena *arena, const Format *format, const char *dialect);

/* False, with an error, if `format` is left to the name and that promises one which is not written. A name without an
 * extension, a temporary one, and one that ends as the input's does, promise the input's format. */
bool format_check_path(const char *path, rg_format format, const char *input, Diags *diags);
/* The same for a file that a shell has opened, which may be a log of any name: only a picture, an archive and the model
 * of another framework are refused. */
bool format_check_redirection(const char *path, Diags *diags);

#endif
