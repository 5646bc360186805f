/* What a family of operators, such as ONNX, tells the engine. The core names no operator of any dialect. */
#ifndef GRAPH_DIALECT_H
#define GRAPH_DIALECT_H

#include "graph/coverage.h"
#include "graph/datum.h"
#include "graph/floats.h"
#include "graph/graph.h"

/* A node as a rule or graph text writes it. */
typedef struct NodeSpec {
    OpId op;
    const Val *inputs; /* nodes, `none`, tensors, or literals: numbers, strings and lists of them */
    uint32_t input_count;
    const Attr *attrs; /* named operands, each name once; the values may be short-lived, nodes, or `none` */
    uint32_t attr_count;
    uint32_t output_count; /* 0: as many as the operator needs */
    /* Graph text describes what exists, however odd, and may leave dtypes open. A rule builds only what is
     * provably valid in this graph. */
    bool lenient;
    bool may_stay_open; /* the caller will settle it: see signature.h */
} NodeSpec;

/* A named operand of one node. */
typedef struct Operand {
    /* Its effective value: as stored, or the contents of a constant input, or the default, or `none`. Unknown for
     * an input that is not constant, and for a default that depends on something unknown. */
    Val value;
    const Attr *attr; /* where it is stored, if it is an attribute */
    uint32_t input;   /* which input it is in this graph's version, counted from 1; else 0 */
    bool is_axis;     /* an axis or a list of axes: negative ones count back from `axis_rank` */
    int32_t axis_rank;
} Operand;

/* The arithmetic of one run of a node, without that of its nested graphs. */
typedef struct OpCost {
    bool is_listed; /* else the dialect does not know what the operator costs */
    Dim multiply_adds, other_flops;
    Dim rounds;          /* how often its nested graphs run */
    bool takes_one_body; /* they are alternatives */
    bool only_views;     /* it moves no element: its result is its input in another shape, or that shape */
} OpCost;

typedef enum Discard { DISCARD_NONE, DISCARD_OUTPUTS, DISCARD_ALL } Discard;

/* Where the shapes of values come from. */
typedef struct ShapePolicy {
    bool trust;      /* also from declarations that no run enforces */
    Discard discard; /* declared shapes that are neither used nor checked */
    bool skip_inference;
} ShapePolicy;

/* Whether a dialect's usual runtime can run a node. */
typedef enum KernelStatus {
    KERNEL_FOUND,
    KERNEL_DOUBTFUL, /* only with some of the types that its inputs may have */
    KERNEL_LACKING,
    KERNEL_FOREIGN, /* the operator is not the runtime's concern */
} KernelStatus;

/* One run of a node, with all that is nested in it or that it calls. */
typedef struct Execution {
    const NodeId *reads; /* the node's operands, and then what its nested graphs capture; none is itself a capture */
    const Datum *inputs; /* for each of those */
    uint32_t read_count;
    Datum *outputs;          /* absent at first, and after a failure */
    size_t max_bytes;        /* for the outputs of each node */
    uint64_t work, max_work; /* in nested graphs and functions: the elements computed there, and their arithmetic */
    Coverage *coverage;      /* is added to */
    bool is_invalid;         /* it failed at a node that no runtime may accept with these inputs */
    NodeId undefined;        /* a node whose operator cannot be computed on any input, if it came to one */
} Execution;

/* Where it could not be done, a function sets `*why` to a short phrase in `scratch` or in static memory. */
struct Dialect {
    const char *name;
    int64_t default_version; /* for graph text that names none */

    /* For checking rule files. These cover every version. */

    /* Fills in the flags, counts and `schema` of an operator that it knows by `op->name`. */
    bool (*describe)(const Dialect *dialect, Op *op);
    void (*suggest_op)(const Dialect *dialect, Suggestion *suggestion);
    /* Whether `key` names an attribute or an input; if not, the names that exist are offered. */
    bool (*has_operand)(const Op *op, const char *key, Suggestion *suggestion);

    /* For nodes whose operator is OP_IN_DIALECT. */

    Operand (*operand)(Graph *graph, Arena *scratch, NodeId node, const char *key);
    /* Whether leaving the attribute out would provably mean the same. */
    bool (*at_default)(Graph *graph, Arena *scratch, NodeId node, const Attr *attr);
    /* The name of an operand that is not at its default, though only the number of outputs says so; or NULL. */
    const char *(*implied)(Graph *graph, Arena *scratch, NodeId node);
    /* Whether the inputs of this node broadcast against each other. */
    bool (*broadcasts)(Graph *graph, NodeId node);

    /* For all nodes whose operator no rule file declares. */

    /* Says nothing of the node's own nested graphs. */
    bool (*is_pure)(Graph *graph, NodeId node);
    /* A draft in the form that this graph's version requires, not yet inferred; or NO_NODE. */
    NodeId (*build)(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why);

    /* Versions. A dialect has all of these, or none. */

    const char *version_rules; /* the built-in rule file that raises a graph to a later one */
    int64_t (*newest_version)(void);
    /* Leaves the nodes as they are. */
    void (*set_version)(Graph *graph, int64_t version);
    /* A new reference to what means at the graph's version what the node meant at the older one, `from`: the node
     * itself, or a draft with as many outputs; or NO_NODE. */
    NodeId (*raise)(Graph *graph, Arena *scratch, NodeId node, int64_t from, const char **why);
    /* The first later version in which a spec that `build` has refused could be built; else 0. */
    int64_t (*version_needed)(Graph *graph, Arena *scratch, const NodeSpec *spec);

    const char *element_rules; /* the built-in rule file with the meanings of its operators on one element, or NULL */

    /* Surgery. A dialect that infers types may have all of these; else it has none. */

    const char *dtype_rules; /* the built-in rule file that converts floats to the option `target_dtype` */
    /* A draft of the value in another dtype, or NO_NODE. */
    NodeId (*convert)(Graph *graph, NodeId value, DType dtype);
    /* The sizes of the graph's inputs have changed, and the node's first input and output had these types. If it holds
     * one of the old sizes, a draft that does the same at the new ones; else NO_NODE. */
    NodeId (*follow_resize)(Graph *graph, NodeId node, const Type *old_input, const Type *old_output);
    /* Likewise: whether it picked from the whole of an axis that has changed, and still gives the old size there. */
    bool (*ignores_resize)(Graph *graph, NodeId node, const Type *old_input, const Type *old_output);

    /* What can be run and written. A dialect has all of these, or none. */

    const char *runtime; /* the name of its usual one */
    KernelStatus (*kernel)(Graph *graph, NodeId node);
    /* Whether a value of this type can be an output under a second name. */
    bool (*can_copy)(Graph *graph, const Type *type);
    /* Whether the region can hold a new constant of this dtype. */
    bool (*can_store)(Graph *graph, RegionId region, DType dtype);

    /* Gives every value its type. It runs once, before the first rule. */
    void (*infer_all)(Graph *graph, ShapePolicy policy, Diags *diags);
    /* Adds what the operands now tell to the types of the node's outputs, and says whether that was anything.
     * The node may be a draft. */
    bool (*infer)(Graph *graph, NodeId node);
    /* Whether what is known of the operands proves that the node cannot run. `infer` gives such a node no shape. */
    bool (*is_impossible)(Graph *graph, NodeId node);
    /* Computes one new tensor for each output from one for each input (NULL for an omitted one), reading only the
     * operator and attributes of `node`. False, and nothing to release, if it cannot do so exactly as specified or
     * the outputs would exceed `max_bytes`. */
    bool (*evaluate)(Graph *graph, NodeId node, Tensor *const *inputs, Tensor **outputs, size_t max_bytes);
    /* A dialect has both of these, or neither. The first is `evaluate` for any node and any kind of value. The second
     * says whether that can compute an operator although it is not OP_IN_DIALECT. */
    bool (*execute)(Graph *graph, NodeId node, Execution *execution);
    bool (*knows_meaning)(Graph *graph, OpId op);

    /* Whether the body of a local function may hold a constant of this dtype. */
    bool (*function_holds)(Graph *graph, DType dtype);
    /* A dialect has both of these, or neither. The first sorts any operator into a class of the dialect's own, which
     * the second is given. `known` has the facts of the node's operands, by id. */
    uint32_t (*float_class)(const Op *op);
    FloatFacts (*float_facts)(Graph *graph, NodeId node, uint32_t class_index, const FloatFacts *known);
    OpCost (*cost)(Graph *graph, NodeId node);
    /* If the node calls a local function, visits its body, whose values meanwhile have the types of this call, and
     * says so. `visit` may reorder the body, and change nothing else. */
    bool (*enter_call)(Graph *graph, NodeId node, bool (*visit)(Graph *, RegionId, void *), void *context);
};

#endif
