/* What the parts of the reader share. A fault jumps out of them all: what they leave behind goes with the heap. */
#ifndef FORMATS_ONNX_READER_H
#define FORMATS_ONNX_READER_H

#include "base/file_type.h"
#include "dialects/onnx/fields.h"
#include "dialects/onnx/source.h"
#include "dialects/onnx/wire.h"

typedef struct Scope Scope;

/* A name that some graph defines. */
typedef struct Definition {
    Str name;
    Scope *scope;
    uint32_t step; /* the node that produces it, counted from 1; 0 for inputs and initializers */
    NodeId value;  /* once it is built */
} Definition;

/* A node that is read but not yet built. */
typedef struct Step {
    NodeSource *source;
    OpId op;
    Attr *attrs;
    uint32_t attr_count;
    uint32_t first_output;                        /* in the scope's `outputs` */
    uint32_t first_need, input_count, need_count; /* in its `needs`: inputs, then what nested graphs capture */
    uint32_t needs_met;
    Scope *nested;
    enum { STEP_WAITING, STEP_VISITED, STEP_BUILT } state;
} Step;

/* A graph or a function is read in two passes: all names are resolved, then the nodes are built in order. */
struct Scope {
    Scope *parent, *next_nested;
    RegionId region;
    uint32_t depth;
    bool is_function;
    RegionSource *source;
    StrMap names; /* to definitions */
    Vec(Step) steps;
    Step *reading;        /* the node whose attributes are being read */
    IdVec outputs, needs; /* definitions; 0 for what is left out */
    IdVec results;
    ValueSource *result_sources;
};

typedef struct Reader {
    Graph *graph;
    Heap *heap;
    Arena *arena;
    Diags *diags;
    const char *path; /* may be NULL */
    ModelSource *model;
    jmp_buf escape;

    Vec(Definition) definitions; /* the first is not used */
    StrMap trained;              /* names that training_info mentions */
    StrMap data_files;           /* locations, to their places in the model's list, counted from 1 */
    StrMap distinct_files;       /* their devices and inodes */
    uint64_t stored_bytes;       /* in those files */
    uint64_t named_bytes;        /* of the tensors that lie in them */
    StrMap attr_names;           /* to places in `attr_texts`, counted from 1 */
    Vec(const char *) attr_texts;
    IdVec attr_seen; /* for each of them, the last node that had it */
    uint32_t attr_lists;
    bool has_shadows, is_reordered;

    Vec(int64_t) numbers; /* scratch, for functions that call no others that use it */
    IdVec ids;
    Writer text;
} Reader;

/* read_fields.c */

PRINTF_LIKE(2) _Noreturn void read_fail(Reader *reader, const char *format, ...);
_Noreturn void read_fail_at(Reader *reader, const char *place);
/* A name as a message may show it: short, and in printable ASCII. */
const char *read_shown(Reader *reader, Str name);

static inline const char *read_file_name(const Reader *reader)
{
    return reader->path ? reader->path : "model";
}

static inline bool read_next(Reader *reader, Wire *wire, Field *field)
{
    const char *place = wire->at;
    if (wire_next(wire, field))
        return true;
    if (UNLIKELY(wire->fault))
        read_fail_at(reader, place);
    return false;
}

static inline Str read_bytes(Reader *reader, const Field *field)
{
    if (UNLIKELY(field->type != WIRE_BYTES || field->bytes.length > UINT32_MAX))
        read_fail_at(reader, field->whole.data);
    return field->bytes;
}

int64_t read_integer(Reader *reader, const Field *field);
/* For a message that may occur once: protobuf would merge several. */
void read_once(Reader *reader, const Field *field, Str *message);
/* The one such field of a message; no data if there is none. */
Str read_only(Reader *reader, Str message, uint32_t number);
/* A field that holds a message. If it occurs several times, its parts are joined in a copy, as protobuf merges them. */
Str read_merged(Reader *reader, Str message, uint32_t number);
/* The payload of a repeated number, packed or not; `type` is that of one item. */
Str read_packed(Reader *reader, const Field *field, WireType type);
/* Appends the items of a repeated varint to `numbers`. */
void read_varints(Reader *reader, const Field *field);
uint32_t read_count(Reader *reader, Str message, uint32_t number);

/* read_tensor.c */

TensorSource *read_tensor(Reader *reader, Str message);
TensorSource *read_sparse(Reader *reader, Str message);
/* For a tensor that is passed on as it stands, and so cannot point into another file. */
void read_require_inline(Reader *reader, Str tensor);

/* read_external.c: the `size` bytes that an external tensor names. */
const char *read_external(Reader *reader, const TensorSource *source, size_t size);

/* read_type.c */

const Type *read_type(Reader *reader, Str message);
ValueSource read_value_info(Reader *reader, Str message);

/* read_attr.c. Without a scope, a graph is opaque. */
Attr read_attr(Reader *reader, Scope *scope, Str message);
const char *read_attr_name(Reader *reader, Str name);
void read_require_distinct(Reader *reader, const Attr *attrs, uint32_t count, Str owner);

/* read_graph.c */

OpId read_op(Reader *reader, Str domain, Str type, Str overload);
/* The first pass. It recurses, by way of read_attr, as graphs nest: a nested one joins the node that its parent is
 * reading. */
Scope *read_scope(Reader *reader, Str message, RegionKind kind, Scope *parent);
/* The definition that a scope sees under this name, or 0. */
uint32_t read_lookup(const Scope *scope, Str name);

/* read_build.c: the second pass, over a scope and those nested in it. */
void read_build(Reader *reader, Scope *scope);

/* read_mentions.c: values that parts of a model outside its graph refer to. */

void read_training(Reader *reader, Str message);
/* Makes them further results of the main graph. */
void read_keep_mentioned(Reader *reader, Scope *scope);

/* read_function.c */

void read_function(Reader *reader, Str message);
/* Once all operators are known: which functions are foreign, and which are pure. */
void read_settle_functions(Reader *reader);

#endif
