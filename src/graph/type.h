/* What is known of a value before it is computed. Types are immutable, and a NULL type knows nothing. */
#ifndef GRAPH_TYPE_H
#define GRAPH_TYPE_H

#include "graph/dim.h"
#include "graph/tensor.h"

typedef enum TypeKind { TYPE_TENSOR, TYPE_SEQUENCE, TYPE_OPTIONAL, TYPE_MAP, TYPE_SPARSE, TYPE_OPAQUE } TypeKind;

extern const char *const TYPE_KIND_NAMES[];

enum { RANK_UNKNOWN = -1 };

typedef struct Type {
    TypeKind kind;
    DType dtype; /* of a tensor's elements, or of a map's keys */
    int32_t rank;
    const Dim *dims;
    const struct Type *element; /* of a sequence, an optional or a map */
    /* The elements of a small integer or bool tensor whose dimensions are numbers, as far as they are known;
     * else NULL. This is how the result of a shape computation is followed. */
    const Dim *contents;
    /* How compiler IR writes it, where the members above do not say all; else NULL. Rules hold the attributes that
     * the engine does not model in this form too. */
    const char *spelling;
} Type;

/* Copies `dims`; NULL stands for all unknown. */
Type *type_tensor(Arena *arena, DType dtype, int32_t rank, const Dim *dims);
/* Copies the text. */
Type *type_opaque(Arena *arena, Str spelling);
Type *type_of_tensor(Arena *arena, const Tensor *tensor);

static inline DType type_dtype(const Type *type)
{
    return type && type->kind == TYPE_TENSOR ? type->dtype : DTYPE_UNKNOWN;
}

static inline int32_t type_rank(const Type *type)
{
    return type && type->kind == TYPE_TENSOR ? type->rank : RANK_UNKNOWN;
}

/* The number of elements, or -1 unless every dimension is a number. */
int64_t type_count(const Type *type);
/* Whether inference has found all the contents to be numbers. */
bool type_has_numbers(const Type *type);
/* A new tensor of those, or else NULL. */
Tensor *type_contents_tensor(Heap *heap, const Type *type);

/* They say the same, contents included. */
bool type_equal(const Type *a, const Type *b);
/* They differ in kind, dtype, rank, spelling, or a dimension that is anonymous in neither. */
bool type_conflicts(const DimTable *table, const Type *a, const Type *b);
/* All that two descriptions of one value know; `known` itself if `other` adds nothing. Of two dimensions the
 * one with the lower `dim_cost` is kept, so repeated merging settles. `known` wins a tie or a contradiction. */
const Type *type_merge(Arena *arena, const DimTable *table, const Type *known, const Type *other);

/* What holds for a value that has one type or the other. Both must have the same dtype, where it is known. */
const Type *type_join(Arena *arena, const Type *a, const Type *b);

typedef enum Forget { FORGET_ANONYMOUS, FORGET_SYMBOLS, FORGET_SHAPE } Forget;

/* Makes some dimensions and contents unknown; `type` itself if it has none of those. */
const Type *type_forget(Arena *arena, const DimTable *table, const Type *type, Forget what);
/* Copies what `type` points to as well. */
const Type *type_copy(Arena *arena, const Type *type);

/* As in graph text: `f32[N, 8]`, `f32` at an unknown rank, `?[2]`, `sequence(f32[2])`. */
void type_write(Writer *out, const DimTable *table, const Type *type);
typedef void DimWriter(Writer *out, const DimTable *table, Dim dim);
void type_write_with(Writer *out, const DimTable *table, const Type *type, DimWriter *write_dim);

#endif
