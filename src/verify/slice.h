/* Both sides of a rewrite, cut out of the graph as one flat program.
 *
 * The cut runs just below the nodes that the rule has looked into. Of a value beneath it the rule knows only the type,
 * so the rewrite has to hold for any value of that type. */
#ifndef VERIFY_SLICE_H
#define VERIFY_SLICE_H

#include "analysis/sensitivity.h"
#include "driver/event.h"

typedef enum PartKind {
    PART_ABSENT, /* part 0, an omitted operand */
    PART_INPUT,
    PART_CONSTANT,
    PART_NODE,
    PART_OUTPUT, /* a further output, right after its node */
} PartKind;

/* How much freedom a runtime has in computing a node, from the least to the most. */
typedef enum Rounding {
    ROUNDING_PINNED,   /* IEEE 754 defines the result, and a reader depends on its last digit */
    ROUNDING_ONCE,     /* IEEE 754 defines the result */
    ROUNDING_SUM,      /* it adds up products, in any order */
    ROUNDING_FUNCTION, /* it is approximated */
    ROUNDING_ABSOLUTE, /* and a small result has an error as if it were near 1 */
} Rounding;

typedef struct Part {
    PartKind kind;
    NodeId value;
    bool is_new; /* the rewrite builds it */
    Rounding rounding;
    bool is_strict; /* where its meaning gives no value, it is poison or undefined, and not just hard to compute */
    bool is_exact;  /* a constant has not been rounded; a node does not round its operands */

    /* Of a node: its operands, and then what its nested graphs capture. */
    const NodeId *reads;
    const uint32_t *operands; /* their parts, which come before it */
    uint32_t read_count;
} Part;

typedef struct Sides {
    uint32_t before, after; /* the parts of a root and of what replaces it */
    Sensitivity sensitivity;
    bool loses_tail; /* only on the new side has a small result an error as if it were near 1 */
} Sides;

typedef struct Slice {
    Arena arena;
    Graph *graph;
    Matcher *matcher; /* NULL for a node that is raised */
    Vec(Part) parts;
    Vec(Sides) roots;
    IntMap part_of_value;
    const char *obstacle; /* why it cannot be computed, or NULL */
    const char *remedy;   /* for the obstacle, or NULL */
    bool is_ieee;         /* IEEE 754 defines the result of each node on both sides */
    bool regroups;        /* the rule says that it changes rounding, and may: round numbers get no special care */
    bool subtracts_mean;  /* the old side first takes a large constant from its input, which loses nothing */
    bool trusts_names;    /* the rule took axes of one name to have one size, so they get one */
    bool has_poison;      /* some meaning of the program gives poison, so an input may be that */
    bool has_demands;     /* see demands.h */

    /* Of a node that is raised */
    NodeId draft;
    int64_t old_version, new_version;
} Slice;

/* Of the rewrite that a controller is asked about. */
Slice slice_cut(Graph *graph, const Program *program, const Event *event);
/* Of raising one node from the graph's version. It has no roots if the node stays as it is, or cannot be raised. */
Slice slice_of_raise(Graph *graph, const Program *program, NodeId node, int64_t from, int64_t to);
void slice_free(Slice *slice);

/* For `has_poison`, which the caller sets. */
bool slice_can_have_poison(Heap *heap, const Program *program);

/* Of the nodes on the old side. */
Rounding slice_loosest(const Slice *slice);

#endif
