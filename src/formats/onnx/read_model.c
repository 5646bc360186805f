/* ModelProto, and files of other kinds that are given as one. */
#include "dialects/onnx/onnx.h"
#include "formats/onnx/onnx_file.h"
#include "formats/onnx/reader.h"

static void reject_other_formats(Reader *reader, Str bytes)
{
    if (!bytes.length)
        read_fail(reader, "the file is empty");
    if (sniff_file_type(bytes))
        read_fail(reader, "this is not an ONNX model but %s", sniff_file_type(bytes));
}

/* Every model that a protobuf library writes starts with its IR version, which no text does. */
static bool starts_as_model(Str bytes)
{
    return bytes.length && bytes.data[0] == (MODEL_IR_VERSION << 3 | WIRE_VARINT);
}

bool onnx_is_model(const char *path, Str start)
{
    return path_has_extension(path, ".onnx") || starts_as_model(start);
}

static void check_outline(Reader *reader, Str bytes)
{
    bool starts_well = starts_as_model(bytes), has_graph = false;
    Wire wire = wire_of(bytes);
    for (Field field; wire_next(&wire, &field);)
        has_graph |= field.number == MODEL_GRAPH && field.type == WIRE_BYTES;
    if (!starts_well && (wire.fault || !has_graph))
        read_fail(reader, "this is not an ONNX model");
    if (wire.fault == WIRE_TRUNCATED)
        read_fail(reader, "the model is truncated: it ends after %zu byte%s, in the middle of a field", bytes.length,
                  plural_s(bytes.length));
    if (!wire.fault && !has_graph)
        read_fail(reader, "the file holds no graph: it is truncated, or not an ONNX model");
}

/* Everything that reading the graph depends on. */
static void read_header(Reader *reader)
{
    Graph *graph = reader->graph;
    Field field;
    for (Wire wire = wire_of(reader->model->bytes); read_next(reader, &wire, &field);) {
        if (field.number == MODEL_IR_VERSION) {
            reader->model->ir_version = read_integer(reader, &field);
        } else if (field.number == MODEL_TRAINING) {
            read_training(reader, read_bytes(reader, &field));
        } else if (field.number == MODEL_OPSET) {
            /* Of several imports of one domain, the newest counts. */
            Domain domain = source_import(read_bytes(reader, &field));
            if (domain.version > graph_domain_version(graph, domain.name))
                graph_set_domain(graph, domain.name, domain.version);
        }
    }
    if (graph->domains.count)
        return;
    if (reader->model->ir_version >= 3)
        read_fail(reader, "the model imports no opset: it may be truncated");
    graph_set_domain(graph, (Str){0}, 1);
}

static void warn_of_new_opsets(Reader *reader)
{
    for (size_t i = 0; i < schema_domain_count; i++) {
        const SchemaDomain *domain = &schema_domains[i];
        int64_t version = graph_domain_version(reader->graph, str_of(domain->name));
        if (version > domain->newest)
            diag_warning(reader->diags, SPAN_OF_FILE(read_file_name(reader)),
                         "opset %lld of %s is newer than %d, the last that is known, so its operators count as unknown",
                         (long long)version, i ? domain->name : "ai.onnx", domain->newest);
    }
}

/* An operator that the model's opset lacks may mean anything. It keeps its `schema`, so that no rule builds it. */
static void undeclare_missing_ops(Graph *graph)
{
    for (OpId id = OP_FIRST; id < graph->ops.ops.count; id++) {
        Op *op = &graph->ops.ops.items[id];
        const OpSource *source = source_of_op(graph, id);
        /* A rule file may still import a domain that the model does not. */
        bool is_open = !source && !graph_domain_version(graph, op_domain(op->name));
        if (op->flags & OP_IN_DIALECT && !is_open && (!schema_of(graph, id) || (source && source->function)))
            op->flags = (op->flags & OP_IMPURE) | OP_SOMETIMES_IMPURE;
    }
}

static void read_model(Reader *reader)
{
    Str bytes = reader->model->bytes;
    reject_other_formats(reader, bytes);
    check_outline(reader, bytes);
    read_header(reader);
    vec_push(reader->heap, &reader->definitions, (Definition){0});
    Scope *scope = read_scope(reader, read_merged(reader, bytes, MODEL_GRAPH), REGION_MAIN, NULL);
    read_keep_mentioned(reader, scope);
    read_build(reader, scope);
    Field field;
    for (Wire wire = wire_of(bytes); read_next(reader, &wire, &field);)
        if (field.number == MODEL_FUNCTION)
            read_function(reader, read_bytes(reader, &field));
    warn_of_new_opsets(reader);
    undeclare_missing_ops(reader->graph);
    read_settle_functions(reader);
    graph_finish(reader->graph);
    if (reader->has_shadows && !reader->is_reordered)
        reader->model->shadowed = source_fingerprint(reader->graph);
}

static void free_reader(Reader *reader)
{
    Heap *heap = reader->heap;
    vec_free(heap, &reader->definitions);
    strmap_free(heap, &reader->trained);
    strmap_free(heap, &reader->data_files);
    strmap_free(heap, &reader->distinct_files);
    strmap_free(heap, &reader->attr_names);
    vec_free(heap, &reader->attr_texts);
    vec_free(heap, &reader->attr_seen);
    vec_free(heap, &reader->numbers);
    vec_free(heap, &reader->ids);
    writer_free(&reader->text);
}

static bool try_to_read(Reader *reader)
{
    if (setjmp(reader->escape))
        return false;
    read_model(reader);
    return true;
}

bool onnx_read(Graph *graph, Str bytes, const char *path, Diags *diags)
{
    Reader reader = {.graph = graph, .heap = graph->heap, .arena = &graph->arena, .diags = diags, .path = path};
    reader.text = writer_to_memory(graph->heap);
    graph->dialect_data = reader.model = arena_new(&graph->arena, ModelSource, 1);
    reader.model->bytes = bytes;
    if (path && !graph->path)
        graph->path = arena_str(&graph->arena, str_of(path)).data;
    graph_set_dialect(graph, &onnx_dialect);
    bool is_read = try_to_read(&reader);
    free_reader(&reader);
    return is_read;
}
