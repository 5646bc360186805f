#include "graph/type.h"

#include "base/printable.h"

const char *const TYPE_KIND_NAMES[] = {"tensor", "sequence", "optional", "map", "sparse", "opaque"};

/* NULL stands for all unknown. */
static Dim dim_or_unknown(const Dim *dims, int64_t index)
{
    return dims ? dims[index] : DIM_UNKNOWN;
}

Type *type_tensor(Arena *arena, DType dtype, int32_t rank, const Dim *dims)
{
    size_t count = (size_t)MAX(rank, 0);
    Type *type = arena_alloc(arena, 1, sizeof(Type) + count * sizeof(Dim));
    Dim *copy = (Dim *)(type + 1);
    for (size_t i = 0; i < count; i++)
        copy[i] = dim_or_unknown(dims, (int64_t)i);
    *type = (Type){TYPE_TENSOR, dtype, rank, .dims = copy};
    return type;
}

Type *type_opaque(Arena *arena, Str spelling)
{
    Type *type = arena_new(arena, Type, 1);
    *type = (Type){TYPE_OPAQUE, DTYPE_UNKNOWN, RANK_UNKNOWN, .spelling = arena_str(arena, spelling).data};
    return type;
}

Type *type_of_tensor(Arena *arena, const Tensor *tensor)
{
    return type_tensor(arena, tensor->dtype, (int32_t)tensor->rank, tensor->dims);
}

int64_t type_count(const Type *type)
{
    int64_t count = 1;
    if (type_rank(type) == RANK_UNKNOWN)
        return -1;
    for (int32_t i = 0; i < type->rank; i++)
        if (type->dims[i] < 0 || MUL_OVERFLOWS(count, type->dims[i], &count))
            return -1;
    return count;
}

static bool dims_equal(const Dim *a, const Dim *b, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (dim_or_unknown(a, i) != dim_or_unknown(b, i))
            return false;
    return true;
}

bool type_has_numbers(const Type *type)
{
    int64_t count = type_count(type);
    if (!type || (count != 0 && !type->contents))
        return false;
    /* Whether an empty value has contents depends on the order of inference, so its type decides. */
    if (count == 0 && (type->rank != 1 || !dtype_is_integer(type->dtype)))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!dim_is_number(type->contents[i]))
            return false;
    return true;
}

Tensor *type_contents_tensor(Heap *heap, const Type *type)
{
    if (!type_has_numbers(type))
        return NULL;
    int64_t count = type_count(type);
    Tensor *tensor = tensor_new(heap, type->dtype, (uint32_t)type->rank, type->dims);
    for (int64_t i = 0; i < count; i++)
        tensor_set_int(tensor, (size_t)i, type->contents[i]);
    return tensor;
}

static bool spellings_differ(const Type *a, const Type *b)
{
    return a->spelling != b->spelling && (!a->spelling || !b->spelling || strcmp(a->spelling, b->spelling) != 0);
}

bool type_equal(const Type *a, const Type *b)
{
    for (; a && b && a != b; a = a->element, b = b->element) {
        if (spellings_differ(a, b))
            return false;
        if (a->kind != b->kind || a->dtype != b->dtype || a->rank != b->rank || !dims_equal(a->dims, b->dims, a->rank))
            return false;
        if (a->contents != b->contents && !dims_equal(a->contents, b->contents, type_count(a)))
            return false;
    }
    return a == b;
}

static bool heads_conflict(const Type *a, const Type *b)
{
    return a->kind != b->kind || spellings_differ(a, b) || (a->dtype && b->dtype && a->dtype != b->dtype) ||
           (type_rank(a) != RANK_UNKNOWN && type_rank(b) != RANK_UNKNOWN && a->rank != b->rank);
}

bool type_conflicts(const DimTable *table, const Type *a, const Type *b)
{
    for (; a && b && a != b; a = a->element, b = b->element) {
        if (heads_conflict(a, b))
            return true;
        for (int32_t i = 0; i < MIN(type_rank(a), type_rank(b)); i++)
            if (a->dims[i] != b->dims[i] && !dim_is_anonymous(table, a->dims[i]) &&
                !dim_is_anonymous(table, b->dims[i]))
                return true;
    }
    return false;
}

/* `known` itself if `other` adds nothing. NULL stands for all unknown. */
static const Dim *merge_dims(Arena *arena, const DimTable *table, const Dim *known, const Dim *other, int64_t count)
{
    Dim *merged = NULL;
    for (int64_t i = 0; other && i < count; i++) {
        Dim old = dim_or_unknown(known, i);
        if (old == other[i] || dim_cost(table, other[i]) >= dim_cost(table, old))
            continue;
        if (!known)
            return arena_copy(arena, other, (size_t)count, sizeof(Dim));
        if (!merged)
            merged = arena_copy(arena, known, (size_t)count, sizeof(Dim));
        merged[i] = other[i];
    }
    return merged ? merged : known;
}

const Type *type_copy(Arena *arena, const Type *type)
{
    if (!type)
        return NULL;
    Type *copy = type_tensor(arena, type->dtype, type->rank, type->dims);
    copy->kind = type->kind;
    if (type->spelling)
        copy->spelling = arena_str(arena, str_of(type->spelling)).data;
    copy->element = type_copy(arena, type->element);
    if (type->contents)
        copy->contents = arena_copy(arena, type->contents, (size_t)type_count(type), sizeof(Dim));
    return copy;
}

const Type *type_merge(Arena *arena, const DimTable *table, const Type *known, const Type *other)
{
    if (!known)
        return type_copy(arena, other);
    if (!other || other == known || heads_conflict(known, other))
        return known;
    Type merged = *known;
    if (merged.dtype == DTYPE_UNKNOWN)
        merged.dtype = other->dtype;
    merged.element = type_merge(arena, table, known->element, other->element);
    if (known->rank == RANK_UNKNOWN && other->rank != RANK_UNKNOWN) {
        merged.rank = other->rank;
        merged.dims = arena_copy(arena, other->dims, (size_t)other->rank, sizeof(Dim));
    } else {
        merged.dims = merge_dims(arena, table, known->dims, other->dims, MIN(known->rank, other->rank));
    }
    if (other->contents && dims_equal(merged.dims, other->dims, merged.rank))
        merged.contents = merge_dims(arena, table, known->contents, other->contents, type_count(other));
    if (merged.dtype == known->dtype && merged.rank == known->rank && merged.dims == known->dims &&
        merged.element == known->element && merged.contents == known->contents)
        return known;
    return arena_copy(arena, &merged, 1, sizeof merged);
}

static const Dim *join_dims(Arena *arena, const Dim *a, const Dim *b, int64_t count)
{
    Dim *joined = arena_new(arena, Dim, (size_t)MAX(count, 0));
    for (int64_t i = 0; i < count; i++)
        joined[i] = a[i] == b[i] ? a[i] : DIM_UNKNOWN;
    return joined;
}

const Type *type_join(Arena *arena, const Type *a, const Type *b)
{
    if (a == b)
        return a;
    if (!a)
        return type_join(arena, b, NULL);
    if (!b)
        return type_dtype(a) ? type_tensor(arena, a->dtype, RANK_UNKNOWN, NULL) : NULL;
    if (a->kind != b->kind)
        return NULL;
    Type *joined = arena_new(arena, Type, 1);
    *joined = (Type){a->kind, a->dtype, a->rank, .element = type_join(arena, a->element, b->element)};
    if (a->dtype == DTYPE_UNKNOWN)
        joined->dtype = b->dtype;
    if (a->rank != b->rank)
        joined->rank = RANK_UNKNOWN;
    joined->dims = join_dims(arena, a->dims, b->dims, joined->rank);
    if (a->contents && b->contents && type_count(joined) >= 0)
        joined->contents = join_dims(arena, a->contents, b->contents, type_count(joined));
    return joined;
}

static const Dim *forget_dims(Arena *arena, const DimTable *table, const Dim *dims, int64_t count, Forget what)
{
    Dim *copy = NULL;
    for (int64_t i = 0; dims && i < count; i++) {
        if (dims[i] == DIM_UNKNOWN || dim_is_number(dims[i]))
            continue;
        if (what == FORGET_ANONYMOUS && !dim_is_anonymous(table, dims[i]))
            continue;
        if (!copy)
            copy = arena_copy(arena, dims, (size_t)count, sizeof(Dim));
        copy[i] = DIM_UNKNOWN;
    }
    return copy ? copy : dims;
}

const Type *type_forget(Arena *arena, const DimTable *table, const Type *type, Forget what)
{
    if (!type)
        return NULL;
    Type rest = {type->kind, type->dtype, RANK_UNKNOWN, .element = type_forget(arena, table, type->element, what),
                 .spelling = type->spelling};
    if (what != FORGET_SHAPE) {
        rest.rank = type->rank;
        rest.dims = forget_dims(arena, table, type->dims, type->rank, what);
        rest.contents = forget_dims(arena, table, type->contents, type_count(type), what);
    }
    if (type_equal(&rest, type))
        return type;
    return arena_copy(arena, &rest, 1, sizeof rest);
}

static void write_tensor(Writer *out, const DimTable *table, const Type *type, DimWriter *write_dim)
{
    writer_text(out, dtype_name(type->dtype));
    if (type->rank == RANK_UNKNOWN)
        return;
    writer_char(out, '[');
    for (int32_t i = 0; i < type->rank; i++) {
        if (i > 0)
            writer_text(out, ", ");
        write_dim(out, table, type->dims[i]);
    }
    writer_char(out, ']');
}

void type_write_with(Writer *out, const DimTable *table, const Type *type, DimWriter *write_dim)
{
    if (!type) {
        writer_char(out, '?');
    } else if (type->spelling) {
        writer_printf(out, "%s(", TYPE_KIND_NAMES[TYPE_OPAQUE]);
        printable_quote(out, str_of(type->spelling), '"');
        writer_char(out, ')');
    } else if (type->kind == TYPE_TENSOR) {
        write_tensor(out, table, type, write_dim);
    } else {
        writer_printf(out, "%s(", TYPE_KIND_NAMES[type->kind]);
        if (type->kind == TYPE_MAP)
            writer_printf(out, "%s, ", dtype_name(type->dtype));
        if (type->kind == TYPE_SPARSE)
            write_tensor(out, table, type, write_dim);
        else if (type->kind != TYPE_OPAQUE)
            type_write_with(out, table, type->element, write_dim);
        writer_char(out, ')');
    }
}

void type_write(Writer *out, const DimTable *table, const Type *type)
{
    type_write_with(out, table, type, dim_write);
}
