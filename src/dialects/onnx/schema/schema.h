/* ONNX's operator schemas at every version. The tables hold no pointers, so they cost nothing at start-up. */
#ifndef DIALECTS_ONNX_SCHEMA_SCHEMA_H
#define DIALECTS_ONNX_SCHEMA_SCHEMA_H

#include "graph/graph.h"

/* The numbers are those of AttributeProto. */
typedef enum AttrKind {
    ATTR_UNDEFINED,
    ATTR_FLOAT,
    ATTR_INT,
    ATTR_STRING,
    ATTR_TENSOR,
    ATTR_GRAPH,
    ATTR_FLOATS,
    ATTR_INTS,
    ATTR_STRINGS,
    ATTR_TENSORS,
    ATTR_GRAPHS,
    ATTR_SPARSE_TENSOR,
    ATTR_SPARSE_TENSORS,
    ATTR_TYPE_PROTO,
    ATTR_TYPE_PROTOS,
    ATTR_KIND_COUNT
} AttrKind;

enum { PORT_SINGLE, PORT_OPTIONAL, PORT_VARIADIC, PORT_MIXED /* variadic, and each of its own type */ };
enum { NEED_OPTIONAL, NEED_REQUIRED, NEED_DEFAULT };
enum { SCHEMA_ANY_COUNT = 255, SCHEMA_MAX_VARIABLES = 8, SCHEMA_MAX_PORTS = 16 };

/* Bit `dtype` for each kind of tensor, and bit 32 + TypeKind for other values. */
typedef uint64_t TypeSet;

typedef struct SchemaRun {
    uint16_t first, count;
} SchemaRun;

/* An input or an output. */
typedef struct SchemaPort {
    char name[30];
    uint8_t form, variable;
} SchemaPort;

typedef struct SchemaAttr {
    char name[32];
    uint8_t kind, need;
    char text[22]; /* a default string, or the items of a default list with spaces between them */
    double number; /* a default number */
} SchemaAttr;

/* One version of one operator. */
typedef struct Schema {
    uint8_t since;
    bool deprecated;
    uint8_t min_inputs, max_inputs, min_outputs, max_outputs;
    SchemaRun inputs, outputs, attrs;
    uint8_t types[SCHEMA_MAX_VARIABLES]; /* for each type variable, an index into `schema_type_sets` */
} Schema;

typedef struct SchemaOp {
    char name[42];
    uint8_t domain;
    SchemaRun versions; /* oldest first */
} SchemaOp;

typedef struct SchemaDomain {
    char name[31];
    uint8_t newest;
} SchemaDomain;

extern const SchemaDomain schema_domains[]; /* the default domain is the first */
extern const uint8_t schema_ir_versions[];  /* the oldest IR version for each default opset */
extern const TypeSet schema_type_sets[];
extern const SchemaPort schema_ports[];
extern const SchemaAttr schema_attrs[];
extern const Schema schema_versions[];
extern const SchemaOp schema_ops[]; /* sorted by name */
extern const size_t schema_domain_count, schema_op_count;

/* `Op.schema` holds an index into `schema_ops`, counted from 1, and above it the operator's traits. */
enum { SCHEMA_INDEX_MASK = 0xFFFF };

/* The index, or 0. */
uint32_t schema_find(Str name);

/* NULL for an operator that ONNX does not define. */
static inline const SchemaOp *schema_op(const Op *op)
{
    return op->schema ? &schema_ops[(op->schema & SCHEMA_INDEX_MASK) - 1] : NULL;
}

static inline const Schema *schema_newest(const SchemaOp *op)
{
    return &schema_versions[op->versions.first + op->versions.count - 1];
}

/* NULL if that version of its domain lacks the operator, or is newer than the tables. */
const Schema *schema_at(const SchemaOp *op, int64_t version);
/* What the operator means in this graph; NULL if that is not known. */
const Schema *schema_of(const Graph *graph, OpId id);

/* The port that an input or output falls to; NULL if there are too many. */
const SchemaPort *schema_port(SchemaRun ports, uint32_t index);
/* The position of the input of this name, counted from 1; else 0. */
uint32_t schema_input_named(const Schema *schema, const char *name);
const SchemaAttr *schema_attr_named(const Schema *schema, const char *name);
/* The same for an operator of a graph, which need not be known. */
const SchemaAttr *schema_attr_of(const Graph *graph, OpId id, const char *name);
/* `none` if it has no default. */
Val schema_default(Arena *arena, const SchemaAttr *attr);
/* The kind of a list's items; any other kind itself. */
AttrKind schema_item_kind(AttrKind kind);

static inline TypeSet schema_types(const Schema *schema, const SchemaPort *port)
{
    return schema_type_sets[schema->types[port->variable]];
}

static inline bool schema_allows_dtype(TypeSet set, DType dtype)
{
    return set >> dtype & 1;
}

/* Before opset 9 a Constant node holds only floats. */
bool schema_constant_holds(int64_t opset, DType dtype);
/* True unless the type is known to be outside the set. */
bool schema_allows(TypeSet set, const Type *type);

#endif
