#include "engine/format.h"
#include "dialects/onnx/onnx.h"
#include "formats/json/json_graph.h"
#include "formats/mlir/mlir.h"
#include "formats/onnx/onnx_file.h"
#include "formats/text/text.h"
#include <assert.h>

/* The table */

static bool write_graph(Graph *graph, Writer *out, unsigned flags, Diags *diags)
{
    TextOptions options = {.elide = flags & RG_ELIDE, .all_types = flags & RG_ALL_TYPES};
    if (text_write_graph(graph, out, options) && flags & WRITE_WARNS_OF_ELISION && writer_flush(out) == 0) {
        diag_warning(diags, (Span){0}, "long tensors were left out, so the printed graph cannot be read back");
        diag_help(diags, "`--full` keeps them");
    }
    return true;
}

static bool write_terms(Graph *graph, Writer *out, unsigned flags, Diags *diags)
{
    (void)flags;
    return text_write_terms(graph, out, diags);
}

static bool write_text(Graph *graph, Writer *out, unsigned flags, Diags *diags)
{
    if (!graph->is_terms || flags & RG_ALL_TYPES || text_terms_obstacle(graph))
        return write_graph(graph, out, flags, diags);
    if (!(flags & WRITE_DECLARATIONS))
        return write_terms(graph, out, flags, diags);
    if (!text_terms_hold_types(graph))
        return write_graph(graph, out, flags, diags);
    text_write_declared_terms(graph, out);
    return true;
}

static bool write_dot(Graph *graph, Writer *out, unsigned flags, Diags *diags)
{
    (void)flags, (void)diags;
    text_write_dot(graph, out);
    return true;
}

static bool read_onnx(Graph *graph, const Source *source, const Program *program, Diags *diags)
{
    (void)program;
    return onnx_read(graph, source->text, source->path, diags);
}

static bool write_onnx(Graph *graph, Writer *out, unsigned flags, Diags *diags)
{
    (void)flags;
    return onnx_write(graph, out, diags);
}

static void warn_of_onnx_losses(const Graph *graph, const char *path, const char *other, Diags *diags)
{
    static const struct {
        unsigned extra;
        const char *name;
    } LOST[] = {{ONNX_HAS_NODE_NAMES, "node names"},
                {ONNX_HAS_METADATA, "metadata"},
                {ONNX_HAS_TRAINING, "training information"}};
    unsigned extras = onnx_extras(graph);
    if (extras & ONNX_HAS_UNMODELLED) {
        diag_warning(diags, SPAN_OF_FILE(path), "%s has no form for a part of this model, so it cannot be read back",
                     other);
        diag_help(diags, "that is a sparse tensor, an unknown dtype, or a function with operator versions of its own");
    }
    Writer names = writer_to_memory(graph->heap);
    for (size_t i = 0; i < COUNT_OF(LOST); i++)
        if (extras & LOST[i].extra)
            writer_printf(&names, "%s%s", names.length ? " and " : "", LOST[i].name);
    if (names.length)
        diag_warning(diags, SPAN_OF_FILE(path), "%s leaves out the model's %s", other, writer_contents(&names).data);
    writer_free(&names);
}

static bool read_mlir(Graph *graph, const Source *source, const Program *program, Diags *diags)
{
    (void)program;
    return mlir_read(graph, source, diags);
}

static bool write_mlir(Graph *graph, Writer *out, unsigned flags, Diags *diags)
{
    (void)flags;
    return mlir_write(graph, out, diags);
}

static void warn_of_mlir_losses(const Graph *graph, const char *path, const char *other, Diags *diags)
{
    (void)graph;
    diag_warning(
        diags, SPAN_OF_FILE(path),
        "%s leaves out MLIR's aliases, locations, resources, the types of attributes, and operators that only return",
        other);
}

static bool write_json(Graph *graph, Writer *out, unsigned flags, Diags *diags)
{
    (void)diags;
    json_graph_write(graph, out, flags & RG_ALL_TYPES);
    return true;
}

static const Format FORMATS[] = {
    [RG_FORMAT_TEXT] = {RG_FORMAT_TEXT, NULL, ".graph", .read = text_read, .write = write_text},
    [RG_FORMAT_GRAPH] = {RG_FORMAT_GRAPH, "graph", ".graph", .read = text_read, .write = write_graph},
    [RG_FORMAT_TERM] = {RG_FORMAT_TERM, "term", ".graph", .read = text_read, .write = write_terms},
    [RG_FORMAT_DOT] = {RG_FORMAT_DOT, "dot", ".dot", ".gv", .write = write_dot},
    [RG_FORMAT_ONNX] = {RG_FORMAT_ONNX, "onnx", ".onnx", .is_binary = true, .dialect = &onnx_dialect,
                        .sniff = onnx_is_model, .read = read_onnx, .write = write_onnx,
                        .warn_of_losses = warn_of_onnx_losses, .write_with_data = onnx_write_file,
                        .data_paths = onnx_data_paths, .usual_data_path = onnx_usual_data_path,
                        .spare_data_path = onnx_spare_data_path, .digest_data = onnx_data_digest,
                        .was_interrupted = onnx_was_interrupted},
    [RG_FORMAT_MLIR] = {RG_FORMAT_MLIR, "mlir", ".mlir", .sniff = mlir_is_module, .read = read_mlir,
                        .write = write_mlir, .warn_of_losses = warn_of_mlir_losses},
    [RG_FORMAT_JSON] = {RG_FORMAT_JSON, "json", ".json", .sniff = json_graph_sniff, .read = json_graph_read,
                        .write = write_json},
};

/* Looking one up */

bool format_exists(rg_format id)
{
    return (size_t)id < COUNT_OF(FORMATS);
}

const Format *format_by_id(rg_format id)
{
    assert(format_exists(id));
    return &FORMATS[id];
}

const Format *format_by_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i].name && strcmp(FORMATS[i].name, name) == 0)
            return &FORMATS[i];
    return &FORMATS[RG_FORMAT_AUTO];
}

const Format *format_by_extension(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (path_has_any_extension(path, (const char *[]){FORMATS[i].extension, FORMATS[i].other_extension, NULL}))
            return &FORMATS[i];
    return &FORMATS[RG_FORMAT_AUTO];
}

const Format *format_of_path(const char *path)
{
    if (path_has_extension(path, ".txt"))
        return &FORMATS[RG_FORMAT_TEXT];
    return format_by_extension(path);
}

rg_format format_printed(const Format *format)
{
    return format->is_binary ? RG_FORMAT_TEXT : format->id;
}

const Format *format_sniff(const char *path, Str start)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i].sniff && FORMATS[i].sniff(path, start))
            return &FORMATS[i];
    return &FORMATS[RG_FORMAT_TEXT];
}

const Format *format_next_with_data(rg_format wanted, const Format *previous)
{
    for (const Format *format = previous ? previous + 1 : FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (format->write_with_data && (wanted == RG_FORMAT_AUTO || wanted == format->id))
            return format;
    return NULL;
}

Paths format_data_paths(Arena *arena, const char *path, Str bytes)
{
    Paths paths = {0};
    for (const Format *format = NULL; !paths.count && (format = format_next_with_data(RG_FORMAT_AUTO, format));)
        paths = format->data_paths(arena, path, bytes);
    return paths;
}

bool format_names_input(const char *path)
{
    return format_by_extension(path)->read;
}

const char *format_advise_dialect(Arena *arena, const Format *format, const char *dialect)
{
    if (format->id == RG_FORMAT_JSON)
        return arena_printf(arena, "give the graph `\"dialect\": \"%s\"`", dialect);
    return arena_printf(arena, "start the text with `use %s`", dialect);
}

/* Graphs among other JSON */

/* Of a plain file. */
static bool map_file(Heap *heap, const char *path, Str *bytes)
{
    return os_file_info(path).kind == FILE_REGULAR && file_map(heap, path, bytes) == 0;
}

bool format_is_json_graph(Heap *heap, const char *path)
{
    Heap *scratch = heap_child(heap);
    Str bytes;
    bool is_graph = map_file(scratch, path, &bytes) && json_graph_is_marked(scratch, bytes);
    heap_close(scratch);
    return is_graph;
}

bool format_is_other_json(Heap *heap, const char *path)
{
    Heap *scratch = heap_child(heap);
    Str bytes;
    bool is_other = path_has_extension(path, ".json") && map_file(scratch, path, &bytes) &&
                    json_graph_starts_as_json(bytes) && !json_graph_is_marked(scratch, bytes);
    heap_close(scratch);
    return is_other;
}

static bool is_graph_file(FolderSearch *search, const char *path)
{
    if (!path_has_extension(path, ".json"))
        return true;
    Heap *scratch = heap_child(search->arena->heap);
    Str bytes;
    bool is_graph = false;
    if (!map_file(scratch, path, &bytes))
        diag_warning(search->diags, SPAN_OF_FILE(path), "it cannot be read, so it is not taken for a graph");
    else if (json_graph_is_marked(scratch, bytes))
        is_graph = true;
    else if (json_graph_is_cut_off(scratch, bytes))
        diag_warning(search->diags, SPAN_OF_FILE(path),
                     "it ends too early to be valid JSON, so it is not taken for a graph");
    heap_close(scratch);
    return is_graph;
}

static bool is_no_mlir(FolderSearch *search, const char *path)
{
    (void)search;
    return !path_has_extension(path, ".mlir");
}

static void keep_only(FolderSearch *search, size_t first, bool (*is_kept)(FolderSearch *, const char *))
{
    size_t kept = first;
    for (size_t i = first; i < search->found.count; i++)
        if (is_kept(search, search->found.items[i]))
            search->found.items[kept++] = search->found.items[i];
    search->found.count = kept;
}

bool format_search(FolderSearch *search, const char *folder)
{
    size_t first = search->found.count;
    search->is_wanted = format_names_input;
    bool ok = folder_search(search, folder), has_others = false;
    keep_only(search, first, is_graph_file);
    for (size_t i = first; i < search->found.count; i++)
        has_others |= is_no_mlir(search, search->found.items[i]);
    size_t count = search->found.count;
    if (has_others)
        keep_only(search, first, is_no_mlir);
    if (search->found.count < count)
        diag_warning(search->diags, SPAN_OF_FILE(folder),
                     "its .mlir files are skipped, since it has other graphs; name them to include them");
    return ok;
}

/* Names that promise another format */

static const char *const PICTURES[] = {".png", ".svg", ".pdf", ".jpg", ".jpeg", ".gif", NULL};
static const char *const OTHER_BINARIES[] = {".ort", ".pb", ".pt", ".pth", ".tflite", ".gz", ".zip", NULL};

static bool refuse(const char *path, Diags *diags)
{
    diag_error(diags, SPAN_OF_FILE(path), "regraft writes no `%s` files", path_extension(path));
    if (path_has_any_extension(path, PICTURES))
        diag_help(diags, "Graphviz draws pictures: `--to dot | dot -T%s -o %s`", path_extension(path) + 1, path);
    else
        diag_help(diags, "end the name in " FORMAT_EXTENSIONS ", or give the format with `--to`");
    return false;
}

/* As in `model-v1.2`, `model.tmp`, and `tmp.a8Gk2`, which `mktemp` makes. */
static bool says_nothing(const char *path)
{
    const char *extension = path_extension(path);
    if (!extension[strspn(extension, ".0123456789")] || path_has_extension(path, ".tmp"))
        return true;
    return str_is(path_stem(str_of(path)), "tmp") && strlen(extension) >= strlen(".XXXXXX");
}

bool format_check_path(const char *path, rg_format format, const char *input, Diags *diags)
{
    if (format != RG_FORMAT_AUTO || format_of_path(path)->id != RG_FORMAT_AUTO || says_nothing(path) ||
        path_has_extension(input, path_extension(path)))
        return true;
    return refuse(path, diags);
}

bool format_check_redirection(const char *path, Diags *diags)
{
    if (path_has_any_extension(path, PICTURES) || path_has_any_extension(path, OTHER_BINARIES))
        return refuse(path, diags);
    return true;
}
