/* Graphs: counted nodes in one pool, arranged in regions.
 *
 * A node is also its first output, so a NodeId names a value. A node starts as a *draft*: it holds its operands,
 * but is in no region and is nobody's use. Attaching it gives it a place in a region's list, which is always in
 * topological order. A node is freed when its last reference goes, and its id is used again.
 *
 * Adding a node may move `nodes` and `infos`: keep ids, not pointers. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include <assert.h>

#include "base/diag.h"
#include "graph/op.h"
#include "graph/runs.h"

typedef uint32_t UseId;
typedef struct Dialect Dialect;
typedef struct Downstream Downstream;

enum { NO_NODE = 0, NO_USE = 0, NO_BLOCK = 0, MAIN_REGION = 0, INLINE_OPERANDS = 2, MAX_NESTING = 200 };

/* With this many inputs, outputs or uses, a walk over all of them for each of them would cost too much. */
enum { WIDE_NODE = 64 };

enum {
    NODE_ATTACHED = 1 << 0,
    NODE_PINNED = 1 << 1, /* its region holds it: an input, an effect, or a node that was loaded without readers */
    NODE_ATTRS = 1 << 2,
    NODE_SEVERAL = 1 << 3, /* it has more than one output */
    NODE_REGIONS = 1 << 4, /* an attribute is a nested graph */
    NODE_SPILLED = 1 << 5, /* operands[0] is an offset into `spill`, and operands[1] their count */
    NODE_NORMAL = 1 << 6,  /* a draft that `normal()` has finished */
    NODE_MARKED = 1 << 7,  /* for one walk, which clears it again */
};

/* What matching reads. OP_CONST keeps its Tensor in `operands`, OP_OUTPUT its producer and its index, and
 * OP_CAPTURE, after its operand, its index among the region's captures. OP_BLOCK keeps its block, and OP_ARGUMENT its
 * block and its index. */
typedef struct Node {
    uint16_t op;
    uint8_t flags;
    uint8_t inline_count;
    uint32_t refs;
    NodeId operands[INLINE_OPERANDS];
} Node;

/* What few nodes of a term, but most nodes of a model, have. */
typedef struct NodeExtra {
    const Attr *attrs;
    uint32_t attr_count;
    uint32_t output_count;
    NodeId *outputs; /* with NODE_SEVERAL; the first is the node itself */
    Str node_name;
    const Type *declared; /* the type that the file gave this value */
    Tensor *initial;      /* the default of an input that a caller may override */
    bool omitted;         /* an optional output that the file left out */
    /* The dialect's records of the file. A fresh value takes over `value_source` and `metadata`, never `source`. */
    const void *source, *value_source, *metadata;
} NodeExtra;

#define SOME_RULE UINT32_MAX

typedef struct NodeInfo {
    const char *name; /* of the value; NULL if it has none */
    uint32_t name_length;
    RegionId region;
    const Type *type;
    NodeExtra *extra;
    NodeId previous, next;
    uint32_t rule;   /* the rule that built it, counted from 1, or SOME_RULE; 0 if it was loaded */
    uint32_t origin; /* the id of the loaded node that it descends from */
} NodeInfo;

/* Kept only after `graph_track`. */
typedef struct NodeLinks {
    uint64_t position; /* grows along the region's list; 0 for inputs and captures */
    UseId first_use;
    UseId operand_uses; /* the first of one Use for each operand */
    uint32_t use_count;
    uint32_t serial; /* differs between the nodes that have had this id; 0 while none is attached */
    uint32_t digest; /* see digest.h; 0 if it has none */
    BlockId block;   /* of a node in the list of a region that has blocks; else NO_BLOCK */
} NodeLinks;

/* Orders the nodes of all regions: by region, and then by position. */
typedef struct GraphPlace {
    uint64_t position;
    RegionId region;
} GraphPlace;

/* Encloses the old and the new places of all nodes whose positions have been spread out again. */
typedef struct Renumbered {
    GraphPlace first, last;
    bool has_any;
} Renumbered;

typedef struct Use {
    NodeId user;
    UseId previous, next;
} Use;

typedef struct RegionOutput {
    Str name; /* empty: whatever the value is called */
    const Type *declared;
    const void *source;
} RegionOutput;

typedef enum RegionKind { REGION_FREED, REGION_MAIN, REGION_NESTED, REGION_FUNCTION } RegionKind;

/* The main graph, a nested graph, or the body of a local function. */
typedef struct Region {
    RegionKind kind;
    Str name;
    RegionId parent;        /* of a nested graph */
    NodeId owner;           /* the node whose attribute it is */
    RegionId original;      /* what a rule's result copied it from; stale once the owner is attached */
    OpId function;          /* the operator that a function defines */
    const Attr *parameters; /* of a function, each with its default or `none` */
    uint32_t parameter_count;
    bool foreign;       /* a function whose operators mean something else than in the main graph: it is left alone */
    bool holds_mirrors; /* its nodes stand for those of an e-graph, and no rewrite of them is committed */
    IdVec inputs, captures;
    Vec(struct Edge) edges; /* between its blocks, from 1; see blocks.h */
    NodeId first, last;     /* operators, constants, opaque values, and the labels and arguments of blocks */
    NodeId result;          /* OP_RETURN, once the outputs are set */
    RegionOutput *outputs;
    const void *source;
    uint64_t edited_at; /* in compiler IR; see edits.h */
} Region;

/* A version of an operator domain; the dialect's own has an empty name. */
typedef struct Domain {
    Str name;
    int64_t version;
} Domain;

/* What the callbacks of a program that embeds the engine have done on one graph. */
typedef struct HostState {
    const char *failure; /* once one has failed: nothing more is rewritten, and none is called again */
    bool is_misuse;
    uint32_t epochs; /* numbers the lifetimes of their values */
} HostState;

/* Where large tensors are written, in a format that can keep them in another file. */
typedef enum DataPlace { DATA_AS_READ, DATA_INLINE, DATA_EXTERNAL } DataPlace;

typedef struct Graph {
    Heap *heap;
    Arena arena; /* lasts as long as the graph */
    OpTable ops;
    DimTable *dims;
    const Dialect *dialect; /* or NULL */
    void *dialect_data, *inference_data;
    Vec(Domain) domains;
    StrMap domain_index; /* to places in `domains`, counted from 1 */
    const char *path;    /* for messages */
    bool is_terms;       /* it was read as bare terms */
    bool is_ir;          /* it is compiler IR: see ir.h */
    bool has_use;        /* its text has a `use` line */
    bool has_lost_names; /* it has been cut or renamed, so what its file says of a name may no longer hold */
    DataPlace data_place;
    Vec(Region *) regions;
    Vec(struct Block) blocks;  /* from 1 */
    const Type **scalar_types; /* by dtype; made on demand */

    Node *nodes;
    NodeInfo *infos;
    NodeLinks *links;
    uint32_t node_count, node_capacity;
    NodeId free_nodes;
    NodeExtra *free_extras;
    IdVec spill; /* these two have no `count`: their runs say which items are in use */
    Vec(Use) uses;
    IntMap kept_types;    /* see ir.c */
    IntMap capture_index; /* (region, value) to a capture; entries may be stale */
    IdVec dying, walk;    /* stacks: whoever pushes on one leaves it as it was */
    IdVec *released;      /* if set, receives each value that loses a use */
    uint32_t serials;
    uint64_t edits;
    double multiplications; /* that the dialect has spent on products of constants */
    Renumbered renumbered;  /* whoever keeps places reads those again, and clears it */
    size_t operator_count;  /* attached, in all regions */
    RunPool spill_runs, use_runs;
    HostState host;
    /* Made on demand while the graph is tracked, and then kept up to date by caches.h. */
    Downstream *downstream;
    struct SizeIndex *size_index;
    struct Lists *lists;
    struct Facts *facts;
    IntMap symbols;
    IdVec digested_drafts;
} Graph;

/* Lives until the heap closes. `ops` is the table of the rules that will run on it, or NULL. */
Graph *graph_new(Heap *heap, const OpTable *ops);
/* Call it before adding nodes. */
void graph_set_dialect(Graph *graph, const Dialect *dialect);
/* If the dialect knows the operator, its word replaces a declaration, but for the properties that this adds. */
bool graph_describe_op(const Dialect *dialect, Op *op);
/* Interns an operator, with what the dialect knows of it. 0 if there are too many. */
OpId graph_intern_op(Graph *graph, Str name);
/* 0 if the graph does not import the domain. */
int64_t graph_domain_version(const Graph *graph, Str name);
void graph_set_domain(Graph *graph, Str name, int64_t version);

/* Of the default domain: for ONNX, the opset. */
static inline int64_t graph_version(const Graph *graph)
{
    return graph_domain_version(graph, (Str){0});
}

/* Reading a node */

static inline OpId graph_op(const Graph *graph, NodeId node)
{
    return graph->nodes[node].op;
}

static inline const Op *graph_op_of(const Graph *graph, NodeId node)
{
    return &graph->ops.ops.items[graph_op(graph, node)];
}

static inline bool graph_has(const Graph *graph, NodeId node, unsigned flags)
{
    return graph->nodes[node].flags & flags;
}

static inline uint32_t graph_arity(const Graph *graph, NodeId node)
{
    const Node *hot = &graph->nodes[node];
    return hot->flags & NODE_SPILLED ? hot->operands[1] : hot->inline_count;
}

static inline NodeId *graph_operands(const Graph *graph, NodeId node)
{
    Node *hot = &graph->nodes[node];
    return hot->flags & NODE_SPILLED ? graph->spill.items + hot->operands[0] : hot->operands;
}

/* NO_NODE for an omitted input, and past the last. */
static inline NodeId graph_operand(const Graph *graph, NodeId node, uint32_t index)
{
    return index < graph_arity(graph, node) ? graph_operands(graph, node)[index] : NO_NODE;
}

static inline NodeId graph_producer(const Graph *graph, NodeId value)
{
    return graph_op(graph, value) == OP_OUTPUT ? graph->nodes[value].operands[0] : value;
}

static inline uint32_t graph_output_index(const Graph *graph, NodeId value)
{
    return graph_op(graph, value) == OP_OUTPUT ? graph->nodes[value].operands[1] : 0;
}

static inline uint32_t graph_output_count(const Graph *graph, NodeId node)
{
    if (!graph_has(graph, node, NODE_SEVERAL))
        return 1;
    assert(graph->infos[node].extra);
    return graph->infos[node].extra->output_count;
}

static inline NodeId graph_output(const Graph *graph, NodeId node, uint32_t index)
{
    if (index == 0)
        return node;
    assert(index < graph_output_count(graph, node));
    return graph->infos[node].extra->outputs[index];
}

/* The value that a capture stands for, through any nesting; any other value itself. */
static inline NodeId graph_uncaptured(const Graph *graph, NodeId value)
{
    while (graph_op(graph, value) == OP_CAPTURE)
        value = graph->nodes[value].operands[0];
    return value;
}

/* The contents of a constant, captured or not; else NULL. */
static inline Tensor *graph_constant(const Graph *graph, NodeId value)
{
    const Node *hot = &graph->nodes[graph_uncaptured(graph, value)];
    void *tensor = NULL;
    if (hot->op == OP_CONST)
        memcpy(&tensor, hot->operands, sizeof tensor);
    return tensor;
}

static inline Str graph_name(const Graph *graph, NodeId value)
{
    return (Str){graph->infos[value].name, graph->infos[value].name_length};
}

static inline Region *graph_region(const Graph *graph, RegionId region)
{
    return graph->regions.items[region];
}

static inline Region *graph_region_of(const Graph *graph, NodeId node)
{
    return graph_region(graph, graph->infos[node].region);
}

/* The main graph or the function that a region is, or lies in. */
static inline RegionId graph_outermost(const Graph *graph, RegionId region)
{
    while (graph_region(graph, region)->kind == REGION_NESTED)
        region = graph_region(graph, region)->parent;
    return region;
}

const Type *graph_type_of_constant(Graph *graph, NodeId value);

/* Looks through captures. A constant's type is its tensor's, and has no `contents`. */
static inline const Type *graph_type(Graph *graph, NodeId value)
{
    value = graph_uncaptured(graph, value);
    NodeInfo *info = &graph->infos[value];
    if (!info->type && graph_op(graph, value) == OP_CONST)
        info->type = graph_type_of_constant(graph, value);
    return info->type;
}

const Type *graph_scalar_type(Graph *graph, DType dtype);

/* All zero for a node that has none. */
static inline const NodeExtra *graph_extra(const Graph *graph, NodeId node)
{
    static const NodeExtra nothing;
    return graph->infos[node].extra ? graph->infos[node].extra : &nothing;
}

typedef bool RegionVisitor(Graph *graph, RegionId region, void *context);

bool graph_visit_nested(Graph *graph, NodeId node, RegionVisitor *visit, void *context);

/* Calls `visit` for each nested graph among the node's attributes, until it returns false. */
static inline bool graph_each_nested(Graph *graph, NodeId node, RegionVisitor *visit, void *context)
{
    return !graph_has(graph, node, NODE_REGIONS) || graph_visit_nested(graph, node, visit, context);
}

/* Pushes the values from outside that a nested graph reads, or those of all nested graphs of a node. One may come more
 * than once. */
void graph_push_region_reads(Graph *graph, RegionId region, IdVec *values);
void graph_push_outer_reads(Graph *graph, NodeId node, IdVec *values);

/* As stored, without defaults; else NULL. */
const Attr *graph_attr(const Graph *graph, NodeId node, const char *name);
/* Of all constants, and of the defaults of inputs. */
uint64_t graph_constant_bytes(const Graph *graph);
/* The rare cases of the two below. */
bool graph_proves_pure(Graph *graph, NodeId node);
bool graph_holds_effect(Graph *graph, NodeId node);

static inline bool graph_is_pure(Graph *graph, NodeId node)
{
    node = graph_producer(graph, node);
    if (graph_op_of(graph, node)->flags & OP_IMPURE)
        return false;
    return (!graph->dialect && !graph_has(graph, node, NODE_REGIONS)) || graph_proves_pure(graph, node);
}

/* It is an effect, or a nested graph of it holds one. */
static inline bool graph_is_effect(Graph *graph, NodeId node)
{
    return graph_op_of(graph, node)->flags & OP_EFFECT ||
           (graph_has(graph, node, NODE_REGIONS) && graph_holds_effect(graph, node));
}

#define graph_each_node(node, graph, region) \
    for (NodeId node = graph_region(graph, region)->first; node; (node) = (graph)->infos[node].next)

/* Drafts. The caller owns one reference to each. */

/* Omitted inputs at the end are kept as given. `operands` must not point into the graph. */
NodeId graph_draft(Graph *graph, OpId op, const NodeId *operands, uint32_t count);
/* Takes over the caller's reference to the tensor. */
NodeId graph_draft_constant(Graph *graph, Tensor *tensor);
/* The operator, attributes and number of outputs of `node`, on other operands. */
NodeId graph_draft_like(Graph *graph, NodeId node, const NodeId *operands, uint32_t count);

static inline NodeId graph_retain(Graph *graph, NodeId node)
{
    assert(node == NO_NODE || graph_op(graph, node) != OP_ABSENT); /* it has not been freed */
    graph->nodes[node].refs += node != NO_NODE;
    return node;
}

void graph_free_node(Graph *graph, NodeId node);

static inline void graph_release(Graph *graph, NodeId node)
{
    assert(node == NO_NODE || graph->nodes[node].refs > 0);
    if (node && --graph->nodes[node].refs == 0)
        graph_free_node(graph, node);
}

/* Describing a node. Nothing is copied: names, types and attributes must last as long as the graph. */

void graph_set_name(Graph *graph, NodeId value, Str name);
void graph_set_type(Graph *graph, NodeId value, const Type *type);
NodeExtra *graph_edit_extra(Graph *graph, NodeId node);
/* The node comes to own each nested graph among them that has no owner yet. */
void graph_set_attrs(Graph *graph, NodeId node, const Attr *attrs, uint32_t count);
/* Only ever adds outputs. They live and die with the node. */
void graph_set_output_count(Graph *graph, NodeId node, uint32_t count);

/* Loading: add regions and their nodes in order, set each region's outputs, and end with `graph_finish`. */

RegionId graph_add_region(Graph *graph, RegionKind kind, RegionId parent);
NodeId graph_add_input(Graph *graph, RegionId region);
/* Puts a draft at the end of the region and pins it there, taking over the caller's reference. */
NodeId graph_append(Graph *graph, RegionId region, NodeId draft);
/* How `region` sees a value of itself or of a region around it: captures are added where they are missing.
 * Compiler IR has none. */
NodeId graph_capture(Graph *graph, RegionId region, NodeId value);
/* A new capture of a value of the parent, or of a draft that will be attached there. */
NodeId graph_add_capture(Graph *graph, RegionId region, NodeId outer);
/* Afterwards the caller may fill in the region's `outputs`. */
void graph_set_outputs(Graph *graph, RegionId region, const NodeId *values, uint32_t count);
/* Unpins all but inputs, arguments, effects and nodes without readers, so that nodes die with their last reader. */
void graph_finish(Graph *graph);
void graph_finish_region(Graph *graph, RegionId region);

/* Changing the arrangement */

/* Places a draft, whose operands are attached, before `before`, or last for NO_NODE. */
void graph_attach(Graph *graph, RegionId region, NodeId draft, NodeId before);
void graph_move_before(Graph *graph, NodeId node, NodeId before);
/* Gives a region's list another order, of the same nodes. */
void graph_reorder(Graph *graph, RegionId region, const NodeId *nodes, size_t count);
void graph_pin(Graph *graph, NodeId node);
void graph_unpin(Graph *graph, NodeId node);
/* Frees a region that is not the main one, and all that is in it. */
void graph_free_region(Graph *graph, RegionId id);

#endif
