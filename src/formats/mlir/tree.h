/* The syntax tree of a file. It points into the text, and stays with the graph, whose nodes point into it: what no rule
 * has touched is written as it was spelt. */
#ifndef FORMATS_MLIR_TREE_H
#define FORMATS_MLIR_TREE_H

#include "base/diag.h"
#include "base/map.h"
#include "graph/graph.h"

/* The attribute that holds properties which are no dictionary, with their angle brackets. */
#define MLIR_PROPERTIES_KEY "<properties>"

#define mlir_each(item, list) for (__typeof__(*(list)) *(item) = (list); item; (item) = (item)->next)

/* A result, an operand, an argument, a successor or a type. */
typedef struct MlirName {
    Str text;        /* without `%` or `^` */
    uint32_t number; /* how many results the name stands for; which of them an operand is */
    struct MlirName *next;
} MlirName;

typedef struct MlirArgument {
    Str name, type, location;
    struct MlirArgument *next;
} MlirArgument;

typedef enum MlirForm { FORM_OTHER, FORM_UNIT, FORM_NUMBER, FORM_STRING, FORM_WORD, FORM_LIST } MlirForm;

/* An entry of a dictionary, an item of a list, or the definition of an alias. It is the `source` of an Attr. */
typedef struct MlirAttribute {
    Str text; /* of the whole value; first, as graph/ir.h asks */
    MlirForm form;
    bool is_property;
    Str key;  /* with its quotes, if any */
    Str type; /* after a colon */
    struct MlirAttribute *items, *next;
} MlirAttribute;

/* `source` of a node that is as it was read, and `metadata` of those that have taken its place. */
typedef struct MlirOp {
    Str gap;  /* the comments before it, if any */
    Str name; /* without quotes */
    Str properties, attributes, signature, location;
    MlirName *results, *operands, *successors, *input_types, *result_types;
    MlirAttribute *entries; /* of both dictionaries */
    struct MlirRegion *regions;
    struct MlirOp *next;
} MlirOp;

/* `source` of a label. */
typedef struct MlirBlock {
    Str gap, name;
    MlirArgument *arguments;
    MlirOp *ops;
    struct MlirBlock *next;
} MlirBlock;

/* `source` of a Region. */
typedef struct MlirRegion {
    MlirBlock *blocks;
    Str opening, gap;
    struct MlirRegion *next;
    const MlirOp *returns; /* from the reader: the terminator whose operands have become the outputs */
} MlirRegion;

/* A value that is read above its definition, as a graph region allows, becomes both an output of the region and, after
 * the others, an input. This is how many there are. */
static inline uint32_t mlir_read_ahead(const Graph *graph, const Region *region)
{
    const MlirRegion *tree = region->source;
    return tree && !tree->returns ? graph_arity(graph, region->result) : 0;
}

typedef struct MlirConstant {
    const MlirOp *op;
    const Type *type;
} MlirConstant;

/* `dialect_data` of the graph. */
typedef struct MlirFile {
    Str text;
    MlirRegion top;
    Vec(Str) head;               /* the definitions before the last operator, each with the comments above it */
    Str tail;                    /* all that follows that operator */
    MlirAttribute *aliases;      /* the last first */
    Vec(MlirConstant) constants; /* the first of each operator and dtype, as a scalar and as a tensor */
} MlirFile;

/* `text` starts with a string's opening quote. */
static inline Str mlir_unquoted(Str text)
{
    return text.length && text.data[0] == '"' ? (Str){text.data + 1, text.length - 2} : text;
}

static inline Span mlir_span(const Source *source, Str text)
{
    return (Span){source, (uint32_t)(text.data - source->text.data), (uint32_t)text.length};
}

/* What stands before the first dot of an operator's name. */
static inline Str mlir_dialect_of(Str name)
{
    const char *dot = name.length ? memchr(name.data, '.', name.length) : NULL;
    return (Str){name.data, dot ? (size_t)(dot - name.data) : name.length};
}

/* Of a scalar type that the engine models. A signless integer counts as signed, so `si32`, which is another type, has
 * none. */
DType mlir_dtype(Str text);

/* NULL after an error. */
MlirFile *mlir_parse(Arena *arena, const Source *source, Diags *diags);

#endif
