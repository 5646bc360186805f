/* What the files of this folder share. */
#ifndef DIALECTS_ONNX_INFER_INTERNAL_H
#define DIALECTS_ONNX_INFER_INTERNAL_H

#include "dialects/onnx/eval/operators.h"
#include "graph/dialect.h"

/* What a graph's operator is to inference: one from the tables, a local function, or neither. */
typedef struct Meaning {
    bool resolved;
    const Operator *standard;
    RegionId function;
} Meaning;

typedef struct SavedType {
    NodeId value;
    const Type *type;
} SavedType;

typedef struct Axis {
    Dim name, symbol;
    uint32_t equal; /* the place of an earlier axis that has its size in every run, or its own */
} Axis;

/* The named axes of the main graph's inputs, in their order. */
typedef struct Axes {
    Vec(Axis) list;
    IntMap places; /* from a symbol to its place, counted from 1 */
    IntMap counts; /* of the axes of each name */
    uint32_t next;
    bool have_merged; /* since the last rewind */
} Axes;

/* How the types that the file declares are used, during `onnx_infer_all`. */
typedef struct Declarations {
    ShapePolicy policy;
    Diags *diags;
    Axes axes;
    IntMap input_symbols; /* a set of dimensions */
    IntMap outputs;       /* from a value to its place among its region's outputs, counted from 1 */
    bool contradicted, relied_on;
} Declarations;

enum { RECENT_TYPES = 256 };

/* Nested loops and calls can make trials exponential, so they live on an allowance that each node tops up. */
enum { MAX_ALLOWANCE = 1 << 19 };

/* A *trial* infers a body for some types of its inputs, and then puts the body's own types back. It makes no new
 * symbols, so that what it finds means something outside the body. */
typedef struct Inference {
    Graph *graph;
    Arena scratch; /* for one node */
    Arena held;    /* for one node outside any trial */
    Vec(Meaning) meanings;
    IntMap functions; /* from an operator to its body, among the first `indexed_regions` */
    RegionId indexed_regions;
    const Type *recent[RECENT_TYPES]; /* by hash, so that equal types mostly share their memory */
    IntMap loop_operands;             /* from a body to a hash of the types that it was last tried with */
    Declarations *declarations;       /* NULL when a single node is inferred again */
    Vec(SavedType) trail;
    const Caller *caller;
    uint32_t trial_depth;
    int64_t allowance; /* how many more nodes trials may visit */
} Inference;

/* state.c */

Inference *inference_of(Graph *graph);
/* With the node's inputs, and within the current call. */
void infer_open_context(Inference *inference, OpContext *ctx, NodeId node);
Meaning infer_meaning(Inference *inference, OpId op);
/* Whether the region is the operator's body, and may be looked into. */
bool infer_defines(const Graph *graph, RegionId id, OpId op);
/* Adds to a value's type, and says whether it did. */
bool infer_learn(Inference *inference, NodeId value, const Type *type);
/* The type of a value as it enters or leaves a body: a small constant's has its contents. */
const Type *infer_value_type(Inference *inference, NodeId value);

/* infer.c. These two recurse, by way of control.c, as graphs nest and functions call each other. */

void infer_region(Inference *inference, RegionId region);
/* The types of the region's outputs, which are NULL where nothing was found. `inputs` has one type for each input. */
const Type **infer_trial(Inference *inference, RegionId id, const Type *const *inputs);

/* control.c. The first two fill in one type for each output. The first says whether the inputs of a body learnt
 * anything. */

bool infer_control(Inference *inference, const Operator *standard, NodeId node, const Type **types);
void infer_function_call(Inference *inference, RegionId function, NodeId node, const Type **types);
bool infer_is_calling(const Inference *inference, const Region *function);
/* DIM_UNKNOWN unless the value has one element, and inference has followed it. */
Dim infer_only_element(const Type *type);

/* contents.c */

void infer_contents(OpContext *ctx, const Operator *standard);
const Type *infer_with_contents(Arena *arena, const Type *type, const Tensor *tensor);

/* axes.c */

/* The symbol of the next axis, which bears this name. */
Dim axes_next(Axes *axes, Graph *graph, Dim name);
/* Notes that every run needs the two sizes equal. Only axes of one name are merged. */
void axes_equate(Axes *axes, Dim a, Dim b);
void axes_rewind(Axes *axes);
void axes_free(Axes *axes, Heap *heap);

/* declared.c */

/* Forgets all types, except those of the main graph's inputs and of values that the engine does not model. */
void declared_reset(Inference *inference);
/* Gives the other values what may be taken from their declarations, without inference. */
void declared_take_all(Inference *inference);
void declared_enter(Inference *inference, RegionId id);
/* As `infer_learn`. During `onnx_infer_all` it also checks the declared type, and adds what may be taken from it. */
bool declared_learn(Inference *inference, NodeId value, const Type *type);
void declared_leave(Inference *inference, RegionId id);

#endif
