/* What the parts of the writer share. They only read the graph, so a model can be encoded twice. */
#ifndef FORMATS_ONNX_EMITTER_H
#define FORMATS_ONNX_EMITTER_H

#include "dialects/onnx/fields.h"
#include "dialects/onnx/source.h"
#include "formats/onnx/encoder.h"

/* A tensor's place in the file of external data. */
typedef struct DataPiece {
    Str bytes;
    uint64_t offset;
} DataPiece;

typedef struct ExternalPolicy {
    Str location;  /* empty: everything is inline */
    bool is_eager; /* every large tensor goes there, wherever it was */
} ExternalPolicy;

enum { USED = 1 << 0, USED_BY_NEW_NODE = 1 << 1 };

/* The operators of the main graph or of one function, for its opset imports. */
typedef struct UsedOps {
    uint8_t *marks; /* by OpId */
    IdVec ops;
} UsedOps;

typedef struct ParameterClass ParameterClass;

typedef struct Emitter {
    Graph *graph;
    Heap *heap;
    Arena arena;
    Encoder out;
    const ModelSource *model; /* NULL unless the graph was read from ONNX */
    int64_t ir_version, opset;
    bool is_raised;    /* the opset is newer than the file's */
    const char *error; /* the first */

    ExternalPolicy external;
    Vec(DataPiece) pieces;
    uint64_t data_size;

    Str *names;    /* by value */
    bool *is_read; /* by value; NULL until it is needed */
    uint32_t fresh_names;
    bool keeps_shadows; /* nothing has changed since reading, so names that clashed then are still harmless */

    OpId identity, constant;
    UsedOps model_ops, function_ops;

    StrMap parameter_numbers; /* a function and a name, to an index in `parameter_classes`, counted from 1 */
    ParameterClass *parameter_classes;
} Emitter;

typedef struct Result {
    Str name;
    bool needs_identity;
} Result;

/* A region while it is written. */
typedef struct Frame {
    const struct Frame *parent;
    RegionId id;
    const Region *region;
    const RegionSource *source; /* or NULL */
    bool in_function;
    StrMap values; /* from each name that it defines to the value that the name stands for */
    StrMap node_names;
    Result *results;
} Frame;

/* emitter.c */

/* Only the first error is kept. Writing goes on. */
PRINTF_LIKE(2) void emit_fail(Emitter *emitter, const char *format, ...);
void emit_free(Emitter *emitter);

/* write_model.c */

/* Afterwards `out` and `pieces` hold the model, unless `error` is set. */
void emit_model(Emitter *emitter, Graph *graph, ExternalPolicy external);

/* write_opsets.c */

void emit_note_op(Emitter *emitter, const Frame *frame, OpId op, bool is_new);
OpSource emit_spelling(const Emitter *emitter, OpId op);
/* The imports that the model's own lack. */
void emit_model_opsets(Emitter *emitter);
/* All imports of the function that has just been written. */
void emit_function_opsets(Emitter *emitter, const Frame *frame);

/* write_names.c */

/* Names every value and result of the region. */
void emit_enter(Emitter *emitter, Frame *frame, const Frame *parent, RegionId id);
void emit_leave(Emitter *emitter, Frame *frame);
/* The value that the frame, or one around it, calls so; else NO_NODE. */
NodeId emit_visible(const Frame *frame, Str name);
/* No data if the node has no name at all. */
Str emit_node_name(Emitter *emitter, Frame *frame, NodeId node);

/* write_graph.c */

/* Recurses, by way of emit_nodes, as graphs nest. */
void emit_graph(Emitter *emitter, const Frame *parent, uint32_t field, RegionId id);
void emit_function(Emitter *emitter, RegionId id);

/* write_constants.c */
/* Whether the value is a new constant that is read, and is an output whose declared shape is vague. ONNX's inference
 * would give an initializer that shape, and might then reject a node that takes sizes from it. */
bool emit_is_vague_output(const Emitter *emitter, const Frame *frame, NodeId value);
/* Whether a constant or an opaque value is written as an initializer, not as a node. */
bool emit_is_initializer(const Emitter *emitter, const Frame *frame, NodeId value);
/* Whether the value is an initializer that the file gave this region under this name. */
bool emit_is_at_home(const Emitter *emitter, const Frame *frame, NodeId value, Str name);

/* write_node.c */

void emit_nodes(Emitter *emitter, Frame *frame, uint32_t field);
/* `op` is the function itself for a default, and 0 if no operator has a say in the kind. */
void emit_attr(Emitter *emitter, const Frame *frame, uint32_t field, OpId op, const Attr *attr);

/* write_parameters.c */

/* For a graph that was not read from ONNX, before anything is written. */
void emit_infer_parameters(Emitter *emitter);
/* Of the parameter that an attribute of `op` reads or gives a value to; ATTR_UNDEFINED if it does neither. */
AttrKind emit_parameter_kind(Emitter *emitter, const Frame *frame, OpId op, const Attr *attr);

/* write_tensor.c */

/* The contents of a constant, an opaque value or an input's default. Neither is set for any other value. */
typedef struct Stored {
    const Tensor *tensor;
    const TensorSource *source;
} Stored;

Stored emit_stored(const Graph *graph, NodeId value);
Stored emit_stored_tensor(const Tensor *tensor);
/* A name without data leaves the tensor's own. */
void emit_tensor(Emitter *emitter, uint32_t field, Stored stored, Str name);

/* write_type.c */

void emit_type(Emitter *emitter, uint32_t field, const Type *type);
/* As the file had it while `type` is the one that was read. `source` may be NULL. */
void emit_value_info(Emitter *emitter, uint32_t field, const ValueSource *source, Str name, const Type *type);

#endif
