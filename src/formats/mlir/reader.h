/* What the files of the reader share. Each function that can fail reports why. */
#ifndef FORMATS_MLIR_READER_H
#define FORMATS_MLIR_READER_H

#include "formats/mlir/tree.h"

/* A value that has been read above its definition, and the input that stands for it. */
typedef struct ReadAhead {
    uint32_t binding, index;
} ReadAhead;

/* A region that is being read. */
typedef struct MlirScope {
    RegionId region;
    StrMap blocks;
    bool may_read_ahead; /* it has one block, or the current one cannot be reached */
    Vec(ReadAhead) read_ahead;
    uint32_t depth;
} MlirScope;

/* The name of an argument, or of a group of results. */
typedef struct Binding {
    Str name;
    uint32_t count;
    NodeId node; /* NO_NODE until it is built */
    uint32_t first_output;
    uint32_t hidden; /* the binding of an outer region with the same name */
    MlirScope *scope;
} Binding;

typedef struct MlirReader {
    Graph *graph;
    const Source *source;
    Diags *diags;
    MlirFile *file;
    Arena scratch;
    MlirScope *scope;
    Vec(Binding) bindings; /* from 1 */
    StrMap names;          /* to the innermost binding */
    IntMap stand_ins;      /* from a binding and an index to the input */
    StrMap type_index, keys, aliases;
    Vec(const Type *) types;     /* from 1 */
    Vec(const char *) key_names; /* from 1 */
    Vec(Str) alias_texts;        /* from 1 */
    IntMap namesakes, constant_kinds;
    size_t spare_bytes; /* for the elements of splats */
} MlirReader;

PRINTF_LIKE(3) bool mlir_fail(MlirReader *reader, Str place, const char *format, ...);

/* read.c */

/* The one function through which reading recurses. */
bool mlir_read_region(MlirReader *reader, MlirRegion *tree, RegionId region);
/* NO_NODE after an error. */
NodeId mlir_find_value(MlirReader *reader, const MlirName *operand, const Type *type);

/* read_node.c */

/* The operands, in the scratch arena; NULL after an error. */
NodeId *mlir_read_operands(MlirReader *reader, const MlirOp *op, uint32_t *count);
NodeId mlir_read_node(MlirReader *reader, const MlirOp *op);

/* types.c */

/* Any text is a type; one that the engine does not model is opaque. Equal texts give one pointer. */
const Type *mlir_type(MlirReader *reader, Str text);
/* The same, but a vector counts as a tensor. */
const Type *mlir_shaped_type(MlirReader *reader, Str text);

/* attributes.c */

Val mlir_attribute(MlirReader *reader, const MlirAttribute *attribute);

/* elements.c: where they cannot give the value exactly, they give none, and it stays opaque */

/* The number, `true` or `false` that `text` starts with, as a scalar of a dtype holds it. */
Val mlir_scalar(MlirReader *reader, Str text, DType dtype);
/* `array<i32: 1, 2>` */
Val mlir_array(MlirReader *reader, Str text);
/* A new tensor for a number or for `dense<...>`, or NULL. */
Tensor *mlir_tensor(MlirReader *reader, Str text, const Type *type);

#endif
