/* Finds the files of external data that a model names, without loading it. It seeks past weights and maps nothing, so
 * it is cheap on a model of any size, and safe on one that is damaged or changes meanwhile. */

#include "base/map.h"
#include "dialects/onnx/fields.h"
#include "dialects/onnx/wire.h"
#include "formats/onnx/onnx_file.h"

enum { WINDOW_BYTES = 8192, MAX_HEADER_BYTES = 20, MAX_DEPTH = 1000 };

typedef enum Message {
    IN_OTHER,
    IN_MODEL,
    IN_TRAINING,
    IN_FUNCTION,
    IN_GRAPH,
    IN_NODE,
    IN_ATTRIBUTE,
    IN_SPARSE,
    IN_TENSOR,
    IN_ENTRY,
    MESSAGE_COUNT
} Message;

enum { FIELD_COUNT = MODEL_FUNCTION + 1 };

/* For each message, the fields that may lead to a tensor. */
static const uint8_t NESTED[MESSAGE_COUNT][FIELD_COUNT] = {
    [IN_MODEL] = {[MODEL_GRAPH] = IN_GRAPH, [MODEL_TRAINING] = IN_TRAINING, [MODEL_FUNCTION] = IN_FUNCTION},
    [IN_TRAINING] = {[TRAINING_INITIALIZATION] = IN_GRAPH, [TRAINING_ALGORITHM] = IN_GRAPH},
    [IN_FUNCTION] = {[FUNCTION_NODE] = IN_NODE, [FUNCTION_DEFAULT] = IN_ATTRIBUTE},
    [IN_GRAPH] = {[GRAPH_NODE] = IN_NODE, [GRAPH_INITIALIZER] = IN_TENSOR, [GRAPH_SPARSE_INITIALIZER] = IN_SPARSE},
    [IN_NODE] = {[CALL_ATTRIBUTE] = IN_ATTRIBUTE},
    /* The numbers of `fields_of_attribute`, for one value and for a list. */
    [IN_ATTRIBUTE] =
        {[5] = IN_TENSOR, [10] = IN_TENSOR, [6] = IN_GRAPH, [11] = IN_GRAPH, [22] = IN_SPARSE, [23] = IN_SPARSE},
    [IN_SPARSE] = {[SPARSE_VALUES] = IN_TENSOR, [SPARSE_INDICES] = IN_TENSOR},
    [IN_TENSOR] = {[TENSOR_EXTERNAL] = IN_ENTRY},
};

typedef struct Scan {
    Arena *arena;
    const char *path;
    int descriptor; /* negative if the window is the whole model */
    Str window;
    uint64_t window_start;
    StrMap locations;
    Paths found;
    char buffer[WINDOW_BYTES];
} Scan;

/* Fewer bytes at the end of the file, and if they exceed a window. They last until the next call. */
static Str bytes_at(Scan *scan, uint64_t at, uint64_t length)
{
    bool is_held = at >= scan->window_start && at + length <= scan->window_start + scan->window.length;
    if (!is_held && scan->descriptor >= 0) {
        scan->window = (Str){scan->buffer, os_read_at(scan->descriptor, scan->buffer, sizeof scan->buffer, at)};
        scan->window_start = at;
    }
    size_t offset = at - scan->window_start;
    return (Str){scan->window.data + offset, MIN(length, scan->window.length - offset)};
}

static void note_entry(Scan *scan, Str entry)
{
    Str location = wire_find(entry, ENTRY_VALUE);
    if (!str_is(wire_find(entry, ENTRY_KEY), "location") || !location.length || strmap_get(&scan->locations, location))
        return;
    *strmap_at(scan->arena->heap, &scan->locations, arena_str(scan->arena, location)) = 1;
    vec_push(scan->arena->heap, &scan->found, path_beside(scan->arena, scan->path, location));
}

/* Reads what stands between a tag and the rest of its field, and returns the length of that rest. */
static uint64_t payload_length(Wire *wire, WireType type)
{
    switch (type) {
    case WIRE_VARINT: wire_varint(wire); return 0;
    case WIRE_BYTES: return wire_varint(wire);
    case WIRE_FIXED32: return 4;
    case WIRE_FIXED64: return 8;
    default: return 0;
    }
}

static void scan_message(Scan *scan, Message message, uint64_t at, uint64_t end, unsigned depth)
{
    while (at < end) {
        Str header = bytes_at(scan, at, MIN(end - at, MAX_HEADER_BYTES));
        Wire wire = wire_of(header);
        uint64_t tag = wire_varint(&wire), number = tag >> 3;
        WireType type = (WireType)(tag & 7);
        uint64_t length = payload_length(&wire, type);
        at += (uint64_t)(wire.at - header.data);
        if (wire.fault || !number || type > WIRE_FIXED32 || length > end - at)
            return;
        Message nested = type == WIRE_BYTES && number < FIELD_COUNT ? NESTED[message][number] : IN_OTHER;
        if (nested == IN_ENTRY)
            note_entry(scan, bytes_at(scan, at, length));
        else if (nested != IN_OTHER && depth < MAX_DEPTH)
            scan_message(scan, nested, at, at + length, depth + 1);
        at += length;
    }
}

static void close_scan(void *data)
{
    Scan *scan = data;
    os_close(&scan->descriptor);
}

Paths onnx_data_paths(Arena *arena, const char *path, Str bytes)
{
    Heap *heap = heap_child(arena->heap);
    Scan *scan = heap_defer(heap, sizeof(Scan), close_scan);
    *scan = (Scan){arena, path, .descriptor = -1, .window = bytes};
    uint64_t size = bytes.length;
    if (!bytes.data) {
        FileInfo info = os_file_info(path);
        if (info.kind == FILE_REGULAR && os_open(path, OPEN_READ_AT_ONCE, &scan->descriptor) == 0)
            size = info.size;
    }
    if (size && onnx_is_model(path, bytes_at(scan, 0, 1)))
        scan_message(scan, IN_MODEL, 0, size, 0);
    Paths found = scan->found;
    strmap_free(arena->heap, &scan->locations);
    heap_close(heap);
    return found;
}
