/* One node as shape rules and kernels see it: its attributes, what is known of its inputs, and its outputs so far.
 * To "fail" below is to set `failed`, which stays set. */
#ifndef DIALECTS_ONNX_SHAPE_CONTEXT_H
#define DIALECTS_ONNX_SHAPE_CONTEXT_H

#include "graph/graph.h"

enum {
    MAX_RANK = 16,     /* a higher rank counts as unknown */
    MAX_CONTENTS = 64, /* the elements of a larger tensor are not followed */
    FIXED_INPUTS = 9,  /* so many inputs and outputs can always be indexed */
    FIXED_OUTPUTS = 5,
};

/* The call of a local function, which gives the parameters in its body their values. */
typedef struct Caller {
    NodeId node;
    const Region *function;
    const struct Caller *outer;
} Caller;

typedef struct Equality {
    Dim a, b;
    const struct Equality *next;
} Equality;

typedef struct OpContext {
    Graph *graph;
    DimTable *dims;
    Arena *scratch;
    NodeId node;
    const Caller *caller;
    int64_t version;
    int variant; /* tells apart the operators that share a rule or a kernel */
    uint32_t input_count, output_count;
    const Type **in;  /* never NULL; an omitted input has an unknown rank */
    Tensor **tensors; /* of constant inputs */
    Type *out;        /* in `scratch`, with all that they point to */
    Tensor **results; /* for kernels */
    const Equality *enforced;
    size_t room;            /* the bytes that further results may take */
    double *steps_left;     /* the multiplications that kernels may still do, or NULL; negative once one was refused */
    bool failed;            /* the node is invalid, or too little is known: nothing but dtypes may be believed */
    bool is_impossible;     /* it failed because what is known contradicts itself */
    bool has_unknown_attrs; /* then not even a dtype that the rule chose */
} OpContext;

/* A list of integers, from an attribute or an input. Items may be symbolic or unknown. */
typedef struct Ints {
    int32_t count; /* 0 if it is not given, and -1 if not even its length is known */
    bool given;
    const Dim *items;
} Ints;

static inline bool dtype_is_exact(DType dtype)
{
    return dtype == DTYPE_BOOL || dtype_is_integer(dtype);
}

/* Counts a negative index from the end. */
static inline int64_t wrap_index(int64_t index, int64_t size)
{
    return index < 0 ? index + size : index;
}

/* With all inputs omitted and nothing known of the outputs. */
void ctx_open(OpContext *ctx, Graph *graph, Arena *scratch, NodeId node);
/* A NULL type knows nothing; `tensor` may be NULL. */
void ctx_set_input(OpContext *ctx, uint32_t index, const Type *type, Tensor *tensor);
bool ctx_has(const OpContext *ctx, uint32_t input);

/* Fails unless `truth` holds, and says whether nothing has failed so far. */
static inline bool ctx_require(OpContext *ctx, bool truth)
{
    ctx->failed |= !truth;
    return !ctx->failed;
}

/* The same, for what every run of the node needs, whatever is not known yet. */
static inline bool ctx_need(OpContext *ctx, bool truth)
{
    ctx->is_impossible |= !truth && !ctx->failed;
    return ctx_require(ctx, truth);
}

/* Attributes. One of the wrong kind fails. */

Val ctx_attr(OpContext *ctx, const char *name); /* `none` if it is not given */
int64_t ctx_int(OpContext *ctx, const char *name, int64_t otherwise);
bool ctx_flag(OpContext *ctx, const char *name, bool otherwise); /* runtimes differ on anything but 0 and 1 */
double ctx_real(OpContext *ctx, const char *name, double otherwise);
Str ctx_text(OpContext *ctx, const char *name, const char *otherwise);
DType ctx_dtype(OpContext *ctx, const char *name, DType otherwise);
/* The place of a string among `choices`, which end in NULL and start with the default. */
int ctx_choice(OpContext *ctx, const char *name, const char *const *choices);
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Operands */

/* The elements of an integer or bool input. */
Ints ctx_input_ints(OpContext *ctx, uint32_t input);
Ints ctx_attr_ints(OpContext *ctx, const char *name);
/* What was an attribute in early versions, and is an input now. */
Ints ctx_ints(OpContext *ctx, const char *name, uint32_t input);
/* The one element of an integer input, or DIM_UNKNOWN. */
Dim ctx_scalar(OpContext *ctx, uint32_t input, Dim otherwise);
/* All unknown unless `tensor` is one of `count` integers or bools. */
Ints ints_of(Arena *arena, const Tensor *tensor, int32_t count);
bool ints_are_numbers(Ints ints);
/* An item of a list whose length is right, if it is known. `otherwise` stands for the items of one that is not given.
 */
Dim ints_item(Ints ints, int32_t index, Dim otherwise);

/* Counts a negative axis from the end. One that is out of range fails, and gives 0. */
int32_t ctx_axis(OpContext *ctx, int64_t axis, int32_t rank);
/* One bit for each axis. They must be known, in range and distinct. */
uint32_t ctx_axes(OpContext *ctx, Ints axes, int32_t rank);
/* The same, for an operator that no runtime runs on an axis twice. The axes are numbers. */
uint32_t ctx_distinct_axes(OpContext *ctx, Ints axes, int32_t rank);

/* Dimensions */

/* Gives an output its rank, and returns its dimensions to be filled in: a copy of `dims`, or all unknown. */
Dim *ctx_shape(OpContext *ctx, uint32_t output, int32_t rank, const Dim *dims);
/* The same, with the shape of `type`. */
Dim *ctx_shape_like(OpContext *ctx, uint32_t output, const Type *type);
#define ctx_shape_of(ctx, output, ...) \
    ctx_shape(ctx, output, (int32_t)COUNT_OF(((const Dim[]){__VA_ARGS__})), (const Dim[]){__VA_ARGS__})
/* A dimension of an input, counted from the end if negative; unknown if there is none. */
Dim ctx_dim(const OpContext *ctx, uint32_t input, int32_t axis);
/* Fails if the input is known to have another rank. */
bool ctx_require_rank(OpContext *ctx, uint32_t input, int32_t rank);
/* The better spelling of two sizes that must be equal. Different numbers fail. */
Dim ctx_unify(OpContext *ctx, Dim a, Dim b);
/* The same, where ONNX Runtime is known to fail on different sizes, even if the tensors are empty. */
Dim ctx_enforce(OpContext *ctx, Dim a, Dim b);
Dim ctx_product(OpContext *ctx, const Dim *dims, int32_t count);
/* Broadcasts `dims` into the last of the `rank` dimensions at `into`. */
void ctx_broadcast(OpContext *ctx, Dim *into, int32_t rank, const Dim *dims, int32_t count);

#endif
