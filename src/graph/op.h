/* Operators by name and by number. A graph starts from a copy of its rules' table, so both agree on the numbers. */
#ifndef GRAPH_OP_H
#define GRAPH_OP_H

#include "base/map.h"
#include "graph/val.h"

/* The kinds of node that are not operators. */
enum {
    OP_ABSENT,   /* node 0, an omitted optional input; also a free node */
    OP_INPUT,    /* of a region */
    OP_CONST,    /* a tensor */
    OP_OPAQUE,   /* defined by the file in a form that the engine does not model */
    OP_OUTPUT,   /* an output after the first; the node itself is its first output */
    OP_CAPTURE,  /* a value of the enclosing region, which is its one operand */
    OP_RETURN,   /* its operands are the region's outputs */
    OP_BLOCK,    /* the label that starts a block; see blocks.h */
    OP_ARGUMENT, /* of the block whose label it follows */
    OP_FIRST,
    OP_LIMIT = UINT16_MAX + 1
};

enum {
    OP_COMMUTATIVE = 1 << 0,
    OP_ASSOCIATIVE = 1 << 1,
    OP_IMPURE = 1 << 2,
    OP_EFFECT = 1 << 3, /* always comes with OP_IMPURE */
    OP_NOFOLD = 1 << 4,
    OP_PROPERTIES = (1 << 5) - 1, /* those above */
    OP_DECLARED = 1 << 5,         /* by an `op` in a rule file */
    OP_IN_DIALECT = 1 << 6,       /* the dialect has a schema for it */
    OP_SOMETIMES_IMPURE = 1 << 7, /* the dialect decides for each node */
    OP_IDENTITY = 1 << 8,         /* what the writer adds when one value needs two names */
    OP_MARKER = 1 << 9,           /* stands for work still to be done; see docs/language.md */
    OP_PURE_CALL = 1 << 10,       /* of a local function that the engine has made of pure nodes */
    OP_PRODUCT = 1 << 11,         /* of matrices, or a convolution: one may do the work of another */
    OP_READS_TYPES = 1 << 12,     /* it has no signature, but its meaning asks for the types of its inputs */
    OP_BRANCH = 1 << 13,          /* it only jumps, and its last inputs are the arguments of its successors */
    OP_RETURNS = 1 << 14,         /* it ends a nested graph, whose outputs its inputs are */
    OP_ISOLATED = 1 << 15,        /* its nested graphs read no outer value */
    OP_ADDRESSED = 1 << 16,       /* something other than a successor may name the block that it stands in */
    /* In compiler IR: what holds of each of its nodes that were read, if there were any. */
    OP_KEEPS_TYPE = 1 << 17, /* it has the type of its first input */
    OP_NO_RESULT = 1 << 18,
    OP_ENDS_BLOCKS = 1 << 19,
};

#define ANY_COUNT UINT32_MAX

typedef struct Op {
    Str name; /* "Conv" or "com.microsoft::Gelu", followed by a NUL */
    uint32_t flags;
    uint32_t min_inputs, max_inputs, max_outputs; /* over all versions of a dialect */
    const Attr *defaults;                         /* of a declared operator */
    uint32_t default_count;
    uint32_t schema;                   /* the dialect's own index */
    const struct Signature *signature; /* of a typed operator; see signature.h */
} Op;

typedef struct OpTable {
    Vec(Op) ops;
    StrMap index; /* of those that `base` lacks */
    const struct OpTable *base;
    size_t base_count; /* it may have grown since */
    bool has_types;    /* some operator has a signature, or OP_READS_TYPES */
} OpTable;

/* `base` may be NULL, and otherwise must outlive the table. */
void op_table_init(Heap *heap, OpTable *table, const OpTable *base);
/* Both give 0 for none; `op_intern` only when the table is full. */
OpId op_find(const OpTable *table, Str name);
OpId op_intern(Arena *arena, OpTable *table, Str name);
/* What stands before `::`, or nothing. */
Str op_domain(Str name);

#endif
