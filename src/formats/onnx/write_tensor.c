/* TensorProto, with its elements inline or in the file of external data. */
#include "dialects/onnx/wire.h"
#include "formats/onnx/emitter.h"

/* Runtimes map what starts on a page. */
enum { MIN_EXTERNAL = 1024, MIN_PAGE_ALIGNED = 1 << 20, PAGE_ALIGNMENT = 4096, ALIGNMENT = 16 };
enum { MAX_INLINE_INDICES = 1 << 16, MAX_INLINE_SCALES = 16 };

#define ELEMENT_FIELDS                                                                                        \
    (FIELD_BIT(TENSOR_FLOATS) | FIELD_BIT(TENSOR_INT32S) | FIELD_BIT(TENSOR_INT64S) | FIELD_BIT(TENSOR_RAW) | \
     FIELD_BIT(TENSOR_DOUBLES) | FIELD_BIT(TENSOR_UINT64S) | FIELD_BIT(TENSOR_EXTERNAL) | FIELD_BIT(TENSOR_LOCATION))

Stored emit_stored_tensor(const Tensor *tensor)
{
    const TensorSource *source = tensor->source;
    return (Stored){tensor, source && source->tensor == tensor ? source : NULL};
}

Stored emit_stored(const Graph *graph, NodeId value)
{
    const NodeExtra *extra = graph_extra(graph, value);
    const Tensor *tensor = graph_op(graph, value) == OP_CONST ? graph_constant(graph, value) : extra->initial;
    if (tensor)
        return emit_stored_tensor(tensor);
    const NodeSource *source = extra->source;
    if (!source || !source->stored)
        return (Stored){0};
    return (Stored){source->stored->tensor, source->stored};
}

/* Whether it may hold sizes, axes, scales or bounds. A runtime's shape inference reads those, and fails on one that is
 * external, even if it is equal to a tensor that was external with no harm. */
static bool may_decide_a_shape(const Tensor *tensor)
{
    bool is_index = tensor->dtype == DTYPE_I64 || tensor->dtype == DTYPE_I32;
    return tensor->rank <= 1 && tensor->count <= (is_index ? MAX_INLINE_INDICES : MAX_INLINE_SCALES);
}

static bool goes_external(const Emitter *emitter, Stored stored)
{
    if (!emitter->external.location.length || !stored.tensor || stored.tensor->dtype == DTYPE_STRING ||
        may_decide_a_shape(stored.tensor))
        return false;
    if (stored.source && stored.source->is_external)
        return true;
    bool joins_others = !stored.source && emitter->model && emitter->model->data_files.count;
    return stored.tensor->size >= MIN_EXTERNAL && (joins_others || emitter->external.is_eager);
}

static void emit_entry(Encoder *out, const char *key, Str value)
{
    OpenMessage entry = encoder_open(out, TENSOR_EXTERNAL);
    encoder_bytes(out, ENTRY_KEY, str_of(key));
    encoder_bytes(out, ENTRY_VALUE, value);
    encoder_close(out, entry);
}

static Str decimal(Emitter *emitter, uint64_t number)
{
    return str_of(arena_printf(&emitter->arena, "%llu", (unsigned long long)number));
}

static void emit_external(Emitter *emitter, Str bytes)
{
    uint64_t alignment = bytes.length >= MIN_PAGE_ALIGNED ? PAGE_ALIGNMENT : ALIGNMENT;
    uint64_t offset = (emitter->data_size + alignment - 1) / alignment * alignment;
    vec_push(emitter->heap, &emitter->pieces, (DataPiece){bytes, offset});
    emitter->data_size = offset + bytes.length;
    emit_entry(&emitter->out, "location", emitter->external.location);
    emit_entry(&emitter->out, "offset", decimal(emitter, offset));
    emit_entry(&emitter->out, "length", decimal(emitter, bytes.length));
    encoder_integer(&emitter->out, TENSOR_LOCATION, LOCATION_EXTERNAL);
}

static void emit_elements(Emitter *emitter, const Tensor *tensor, bool is_external)
{
    Str bytes = {tensor->data, tensor->size};
    if (is_external)
        emit_external(emitter, bytes);
    else if (tensor->dtype != DTYPE_STRING)
        encoder_bytes(&emitter->out, TENSOR_RAW, bytes);
    for (size_t i = 0; tensor->dtype == DTYPE_STRING && i < tensor->count; i++)
        encoder_bytes(&emitter->out, TENSOR_STRINGS, tensor_string(tensor, i));
}

/* A sparse tensor has the name of its values. */
static void emit_sparse_renamed(Encoder *out, Str sparse, Str name)
{
    OpenMessage values = encoder_open(out, SPARSE_VALUES);
    encoder_copy_except(out, wire_find(sparse, SPARSE_VALUES), FIELD_BIT(TENSOR_NAME));
    encoder_bytes(out, TENSOR_NAME, name);
    encoder_close(out, values);
    encoder_copy_except(out, sparse, FIELD_BIT(SPARSE_VALUES));
}

static void emit_anew(Emitter *emitter, Stored stored, Str name, bool is_external)
{
    Encoder *out = &emitter->out;
    bool moves = !stored.source || stored.source->is_external || is_external;
    assert(stored.tensor || !moves);
    if (stored.source) {
        uint32_t changed = 0;
        if (name.data)
            changed |= FIELD_BIT(TENSOR_NAME);
        if (moves)
            changed |= ELEMENT_FIELDS;
        encoder_copy_except(out, stored.source->bytes, changed);
    } else {
        for (uint32_t i = 0; i < stored.tensor->rank; i++)
            encoder_integer(out, TENSOR_DIMS, stored.tensor->dims[i]);
        encoder_integer(out, TENSOR_DTYPE, stored.tensor->dtype);
    }
    if (name.data)
        encoder_bytes(out, TENSOR_NAME, name);
    if (moves)
        emit_elements(emitter, stored.tensor, is_external);
}

void emit_tensor(Emitter *emitter, uint32_t field, Stored stored, Str name)
{
    const TensorSource *source = stored.source;
    bool is_external = goes_external(emitter, stored);
    if (source && !source->is_external && !is_external && (!name.data || str_equal(name, source->name))) {
        encoder_bytes(&emitter->out, field, source->bytes);
        return;
    }
    OpenMessage message = encoder_open(&emitter->out, field);
    if (source && source->is_sparse)
        emit_sparse_renamed(&emitter->out, source->bytes, name);
    else
        emit_anew(emitter, stored, name, is_external);
    encoder_close(&emitter->out, message);
}
