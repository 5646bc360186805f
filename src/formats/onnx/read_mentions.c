/* Training information and quantization annotations are passed on as they stand, so what they name must stay. */
#include "formats/onnx/reader.h"

static void mention(Reader *reader, Str name)
{
    if (name.length)
        *strmap_at(reader->heap, &reader->trained, name) = 1;
}

static void scan_graph(Reader *reader, Str message, unsigned depth);

static void scan_attr(Reader *reader, Str message, unsigned depth)
{
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number == fields_of_attribute(ATTR_GRAPH) || field.number == fields_of_attribute(ATTR_GRAPHS))
            scan_graph(reader, read_bytes(reader, &field), depth + 1);
        else if (field.number == fields_of_attribute(ATTR_TENSOR) || field.number == fields_of_attribute(ATTR_TENSORS))
            read_require_inline(reader, read_bytes(reader, &field));
        else if (field.number == fields_of_attribute(ATTR_STRING) || field.number == fields_of_attribute(ATTR_STRINGS))
            mention(reader, read_bytes(reader, &field)); /* that is how Gradient names values */
    }
}

static void scan_node(Reader *reader, Str message, unsigned depth)
{
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number == CALL_INPUT)
            mention(reader, read_bytes(reader, &field));
        else if (field.number == CALL_ATTRIBUTE)
            scan_attr(reader, read_bytes(reader, &field), depth);
    }
}

static void scan_graph(Reader *reader, Str message, unsigned depth)
{
    if (depth >= MAX_NESTING)
        read_fail(reader, "the graphs of training_info are nested more than %d deep", MAX_NESTING);
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number == GRAPH_NODE)
            scan_node(reader, read_bytes(reader, &field), depth);
        else if (field.number == GRAPH_OUTPUT)
            mention(reader, read_only(reader, read_bytes(reader, &field), VALUE_NAME));
        else if (field.number == GRAPH_INITIALIZER)
            read_require_inline(reader, read_bytes(reader, &field));
    }
}

void read_training(Reader *reader, Str message)
{
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number == TRAINING_INITIALIZATION || field.number == TRAINING_ALGORITHM) {
            scan_graph(reader, read_bytes(reader, &field), 0);
        } else if (field.number == TRAINING_INITIAL_BINDING || field.number == TRAINING_UPDATE_BINDING) {
            mention(reader, read_only(reader, read_bytes(reader, &field), ENTRY_KEY));
            mention(reader, read_only(reader, field.bytes, ENTRY_VALUE));
        }
    }
}

static void keep(Reader *reader, Scope *scope, IntMap *kept, Str name)
{
    uint32_t found = read_lookup(scope, name);
    if (found && !(*intmap_at(reader->heap, kept, found))++)
        vec_push(reader->heap, &scope->results, found);
}

static void keep_annotated(Reader *reader, Scope *scope, IntMap *kept, Str annotation)
{
    Field field;
    for (Wire wire = wire_of(annotation); read_next(reader, &wire, &field);) {
        if (field.number == ANNOTATION_TENSOR)
            keep(reader, scope, kept, read_bytes(reader, &field));
        else if (field.number == ANNOTATION_PARAMETER)
            keep(reader, scope, kept, read_only(reader, read_bytes(reader, &field), ENTRY_VALUE));
    }
}

void read_keep_mentioned(Reader *reader, Scope *scope)
{
    IntMap kept = {0};
    vec_each (result, &scope->results)
        *intmap_at(reader->heap, &kept, *result) = 1;
    vec_each (entry, &reader->trained.entries)
        keep(reader, scope, &kept, (Str){entry->key, entry->length});
    Field field;
    for (Wire wire = wire_of(scope->source->bytes); read_next(reader, &wire, &field);)
        if (field.number == GRAPH_ANNOTATION)
            keep_annotated(reader, scope, &kept, read_bytes(reader, &field));
    intmap_free(reader->heap, &kept);
}
