/* The values of attributes and of the rule language's expressions. */
#ifndef GRAPH_VAL_H
#define GRAPH_VAL_H

#include "graph/type.h"

typedef uint32_t NodeId;
typedef uint32_t OpId;
typedef uint32_t RegionId;
typedef uint32_t BlockId;

typedef enum ValKind {
    VAL_NONE,
    VAL_UNKNOWN,
    VAL_BOOL,
    VAL_INT,
    VAL_FLOAT,
    VAL_STRING,
    VAL_DTYPE,
    VAL_LIST,
    VAL_DIM, /* a symbolic dimension */
    VAL_TYPE,
    VAL_TENSOR,
    VAL_OP,
    VAL_NODE,
    VAL_REGION,
    VAL_ATTRS,     /* what `..attrs` binds */
    VAL_PARAMETER, /* in a function's body, the caller's attribute of this name: unknown to rules */
    VAL_OPAQUE,    /* an attribute that only the dialect's writer understands: unknown to rules */
    VAL_UINT,      /* an integer from 2^63 to 2^64 - 1, whose bits are in `integer` */
    VAL_WIDE,      /* any other that is no VAL_INT. It exists only inside `wrap`: see lang/builtin/integers.h */
    VAL_BLOCK,
} ValKind;

typedef struct Val {
    ValKind kind;
    /* Bytes of a string or parameter, items of a list, or attributes. For a float, the DType that it was stored
     * in, if any: it then equals whatever rounds to it, so that a stored 0.1f is 0.1. */
    uint32_t count;
    union {
        int64_t integer; /* also a bool, a dtype or a Dim */
        double real;
        uint32_t id; /* an operator, a node, a region or a block */
        const char *text;
        const struct Val *items;
        const struct Attr *attrs;
        const Type *type;
        Tensor *tensor;
        const void *opaque;
    };
} Val;

typedef struct Attr {
    const char *name;
    Val value;
    const void *source; /* how the file stored it, for the dialect's writer; NULL if it is new */
} Attr;

#define NONE ((Val){.kind = VAL_NONE})
#define UNKNOWN ((Val){.kind = VAL_UNKNOWN})

static inline Val val_bool(bool truth)
{
    return (Val){VAL_BOOL, .integer = truth};
}

static inline Val val_int(int64_t number)
{
    return (Val){VAL_INT, .integer = number};
}

static inline Val val_unsigned(uint64_t number)
{
    return (Val){number > INT64_MAX ? VAL_UINT : VAL_INT, .integer = (int64_t)number};
}

static inline Val val_float(double number)
{
    return (Val){VAL_FLOAT, .real = number};
}

static inline Val val_stored_float(double number, DType dtype)
{
    return (Val){VAL_FLOAT, dtype, .real = number};
}

static inline Val val_string(Str text)
{
    return (Val){VAL_STRING, (uint32_t)text.length, .text = text.data};
}

static inline Val val_dtype(DType dtype)
{
    return dtype == DTYPE_UNKNOWN ? UNKNOWN : (Val){VAL_DTYPE, .integer = dtype};
}

static inline Val val_list(const Val *items, size_t count)
{
    return (Val){VAL_LIST, (uint32_t)count, .items = items};
}

/* A list as it is, and any other value as a list of one item, which is `*value` itself. */
static inline Val val_as_list(const Val *value)
{
    return value->kind == VAL_LIST ? *value : val_list(value, 1);
}

/* The first item of a list; `none` if it is empty. */
static inline Val val_first(Val list)
{
    return list.count ? list.items[0] : NONE;
}

static inline Val val_dim(Dim dim)
{
    if (dim_is_number(dim))
        return val_int(dim);
    if (dim == DIM_UNKNOWN)
        return UNKNOWN;
    return (Val){VAL_DIM, .integer = dim};
}

static inline Val val_id(ValKind kind, uint32_t id)
{
    Val value = {.kind = kind};
    value.id = id;
    return value;
}

/* An absent input is `none`. */
static inline Val val_node(NodeId node)
{
    return val_id(node ? VAL_NODE : VAL_NONE, node);
}

static inline Str val_text(Val value)
{
    return (Str){value.text, value.count};
}

/* The text of `opaque("...")` as a string; anything else as it is. */
static inline Val val_spelt(Val value)
{
    if (value.kind == VAL_TYPE && value.type && value.type->spelling)
        return val_string(str_of(value.type->spelling));
    return value;
}

static inline bool val_is_number(Val value)
{
    return value.kind == VAL_INT || value.kind == VAL_FLOAT || value.kind == VAL_BOOL || value.kind == VAL_UINT;
}

static inline double val_real(Val number)
{
    if (number.kind == VAL_UINT)
        return (double)(uint64_t)number.integer;
    return number.kind == VAL_FLOAT ? number.real : (double)number.integer;
}

/* The element of an integer dtype that has these low bits. */
static inline Val val_wrapped(uint64_t bits, DType dtype)
{
    int64_t number = dtype_wrap(dtype, bits);
    return dtype == DTYPE_U64 ? val_unsigned(bits) : val_int(number);
}

/* A double that rounds to the same element of a float dtype as the number does. */
double val_real_for(Val number, DType dtype);
/* "a list", "an integer": for messages. */
const char *val_kind_name(ValKind kind);
/* Whether two numbers are equal. Integers compare exactly; NaN equals nothing. */
bool val_numbers_equal(Val a, Val b);
/* The order of two numbers, as `strcmp` gives it; 0 if one is NaN. Two integers compare exactly. */
int val_compare(Val a, Val b);
/* Provably interchangeable as attributes: NaN is NaN, 0.0 is not -0.0, a dtype is its number, and what is
 * opaque is its text. */
bool val_same(Val a, Val b);
/* The same and of one kind, item by item: 1 is not 1.0. */
bool val_identical(Val a, Val b);
/* Neither it nor an item is unknown or symbolic. */
bool val_is_known(Val value);
/* A deep copy that lasts as long as the arena; tensors are retained. */
Val val_copy(Arena *arena, Val value);

/* One element; unknown for an opaque dtype. */
Val val_of_element(const Tensor *tensor, size_t index);
/* A scalar's element, or else all elements as one flat list. */
Val val_of_tensor(Arena *arena, const Tensor *tensor);
/* Stores a number or a string, whose bytes must outlive the tensor. False if the dtype cannot hold it. */
bool val_store(Tensor *tensor, size_t index, Val value);
/* bool, i64, u64, string or `float_dtype`, as a scalar or the items of nested lists suggest. */
DType val_natural_dtype(Val value, DType float_dtype);
/* A new tensor of those. An unknown dtype becomes the natural one. NULL if they are ragged or do not fit. */
Tensor *val_to_tensor(Arena *arena, Val value, DType dtype, DType float_dtype);

#endif
