/* What the reader records of a file, so that the writer can pass on whatever has not changed. `bytes` is always the
 * whole message, in the mapped file. */
#ifndef DIALECTS_ONNX_SOURCE_H
#define DIALECTS_ONNX_SOURCE_H

#include "dialects/onnx/schema/schema.h"
#include "os/file.h"

typedef struct RegionSource RegionSource;

/* Tensor.source, and what a NodeSource has for an initializer that is no constant. */
typedef struct TensorSource {
    Str bytes, name;
    Tensor *tensor;           /* NULL if the engine cannot model it */
    const RegionSource *home; /* of an initializer */
    uint32_t order;           /* among the initializers there */
    bool is_sparse, is_external;
    bool is_input; /* the graph lists it among its inputs */
} TensorSource;

/* Attr.source, and what VAL_OPAQUE points to. */
typedef struct AttrSource {
    Str bytes;
    const char *name;
    Val value;
    AttrKind kind;
    bool is_verbatim; /* nothing in it has to be written anew: no graph, no external tensor */
} AttrSource;

/* NodeExtra.source and NodeExtra.metadata. */
typedef struct NodeSource {
    Str bytes; /* none for an initializer */
    Str name;
    NodeId node;                /* that it was read as: a copy has to find another name */
    uint32_t output_count;      /* with those at the end that are left out */
    bool has_more;              /* fields after the attributes in number */
    const Attr *constant;       /* the attribute of a Constant node */
    const TensorSource *stored; /* of an opaque value, or the sparse default of an input */
} NodeSource;

/* NodeExtra.value_source and RegionOutput.source: an input, an output or a value_info. A value may have several; the
 * first is its `value_source`. */
typedef struct ValueSource {
    Str bytes, name;
    const Type *type;
    const struct ValueSource *first; /* of the value that it describes; NULL if there was no such value */
    bool is_initializer;             /* an input that stands for a constant, as before IR version 4 */
    bool is_capture;                 /* it names a value of an outer graph */
} ValueSource;

/* Region.source. */
struct RegionSource {
    Str bytes;
    ValueSource *inputs, *infos;
    uint32_t input_count, info_count;
    uint32_t output_count; /* further outputs only keep values alive that other parts of the model name */
};

typedef struct OpSource {
    Str domain, type, overload;
    RegionId function; /* its body, if it is a local function */
    bool is_pure;      /* such a function */
} OpSource;

typedef struct DataFile {
    Str location, contents;
    FileInfo info;
} DataFile;

/* Graph.dialect_data. */
typedef struct ModelSource {
    Str bytes;
    int64_t ir_version;
    Vec(OpSource) ops; /* by OpId */
    Vec(DataFile) data_files;
    /* If some nested graph reuses a name from around it, and all nodes were in order, the `source_fingerprint` at the
     * end of reading; else 0. */
    uint64_t shadowed;
} ModelSource;

/* NULL for an operator that the file does not mention. */
const OpSource *source_of_op(const Graph *graph, OpId op);
/* "ai.onnx" is another name for the default domain. */
Str source_domain(Str name);
/* An OperatorSetIdProto. */
Domain source_import(Str message);
/* Whether every initializer must be an input too, and is a constant all the same. */
bool source_lists_initializers(int64_t ir_version);
/* Changes when any node, operand, name or place does. Never 0. */
uint64_t source_fingerprint(const Graph *graph);

#endif
