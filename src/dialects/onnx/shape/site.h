/* A site is one node as shape rules and kernels see it: its attributes, what is known of its inputs, and its outputs so
 * far. */
#ifndef DIALECTS_ONNX_SHAPE_SITE_H
#define DIALECTS_ONNX_SHAPE_SITE_H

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

typedef struct Site {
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
    bool failed;            /* the node is invalid, or too little is known: nothing but dtypes may be believed */
    bool is_impossible;     /* it failed because what is known contradicts itself */
    bool has_unknown_attrs; /* then not even a dtype that the rule chose */
} Site;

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

/* With all inputs omitted and nothing known of the outputs. */
void site_open(Site *site, Graph *graph, Arena *scratch, NodeId node);
/* A NULL type knows nothing; `tensor` may be NULL. */
void site_set_input(Site *site, uint32_t index, const Type *type, Tensor *tensor);
bool site_has(const Site *site, uint32_t input);

/* Fails the site unless `truth` holds, and says whether the site is still good. */
static inline bool site_require(Site *site, bool truth)
{
    site->failed |= !truth;
    return !site->failed;
}

/* The same, for what every run of the node needs, whatever is not known yet. */
static inline bool site_need(Site *site, bool truth)
{
    site->is_impossible |= !truth && !site->failed;
    return site_require(site, truth);
}

/* Attributes. One of the wrong kind fails the site. */

Val site_attr(Site *site, const char *name); /* `none` if it is not given */
int64_t site_int(Site *site, const char *name, int64_t otherwise);
bool site_flag(Site *site, const char *name, bool otherwise); /* runtimes differ on anything but 0 and 1 */
double site_real(Site *site, const char *name, double otherwise);
Str site_text(Site *site, const char *name, const char *otherwise);
DType site_dtype(Site *site, const char *name, DType otherwise);
/* The place of a string among `choices`, which end in NULL and start with the default. */
int site_choice(Site *site, const char *name, const char *const *choices);
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Operands */

/* The elements of an integer or bool input. */
Ints site_input_ints(Site *site, uint32_t input);
Ints site_attr_ints(Site *site, const char *name);
/* What was an attribute in early versions, and is an input now. */
Ints site_ints(Site *site, const char *name, uint32_t input);
/* The one element of an integer input, or DIM_UNKNOWN. */
Dim site_scalar(Site *site, uint32_t input, Dim otherwise);
/* All unknown unless `tensor` is one of `count` integers or bools. */
Ints ints_of(Arena *arena, const Tensor *tensor, int32_t count);
bool ints_are_numbers(Ints ints);

/* Counts a negative axis from the end. One that is out of range fails the site, and gives 0. */
int32_t site_axis(Site *site, int64_t axis, int32_t rank);
/* One bit for each axis. They must be known, in range and distinct. */
uint32_t site_axes(Site *site, Ints axes, int32_t rank);

/* Dimensions */

/* Gives an output its rank, and returns its dimensions to be filled in: a copy of `dims`, or all unknown. */
Dim *site_shape(Site *site, uint32_t output, int32_t rank, const Dim *dims);
/* The same, with the shape of `type`. */
Dim *site_shape_like(Site *site, uint32_t output, const Type *type);
#define site_shape_of(site, output, ...) \
    site_shape(site, output, (int32_t)COUNT_OF(((const Dim[]){__VA_ARGS__})), (const Dim[]){__VA_ARGS__})
/* A dimension of an input, counted from the end if negative; unknown if there is none. */
Dim site_dim(const Site *site, uint32_t input, int32_t axis);
/* Fails the site if the input is known to have another rank. */
bool site_require_rank(Site *site, uint32_t input, int32_t rank);
/* The better spelling of two sizes that must be equal. Different numbers fail the site. */
Dim site_unify(Site *site, Dim a, Dim b);
/* The same, where ONNX Runtime is known to fail on different sizes, even if the tensors are empty. */
Dim site_enforce(Site *site, Dim a, Dim b);
Dim site_product(Site *site, const Dim *dims, int32_t count);
/* Broadcasts `dims` into the last of the `rank` dimensions at `into`. */
void site_broadcast(Site *site, Dim *into, int32_t rank, const Dim *dims, int32_t count);

#endif
