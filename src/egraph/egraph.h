/* An e-graph: e-nodes in classes of equal ones, with hash-consing and deferred rebuilding. It knows no operator and no
 * rule. An e-node is a *head* applied to classes, and a class is named by one of its e-nodes, its leader. */
#ifndef EGRAPH_EGRAPH_H
#define EGRAPH_EGRAPH_H

#include <assert.h>

#include "base/vec.h"

/* An e-node, or the class that it is in. 0 is an omitted operand. */
typedef uint32_t EId;

enum { INLINE_ARGS = 2 };

typedef struct EHead {
    uint32_t arity;
    uint16_t op;  /* what patterns ask for */
    bool follows; /* its first operand is not read: it only has to come first */
} EHead;

typedef struct ENode {
    uint32_t head, arity;
    EId args[INLINE_ARGS]; /* of more, the first is their offset in `spill` */
} ENode;

/* What hash-consing does not read. */
typedef struct EState {
    uint32_t changed; /* the first round that sees its present operands */
    uint32_t moved;   /* the same for its class */
    EId next_member;  /* in a list that starts at the leader */
    bool is_dead;     /* another e-node has turned out to be the same */
    bool is_pending;
    /* Of a leader */
    uint32_t first_use, weight;
    uint32_t touched; /* the first round that sees what is now known of the class */
    uint32_t data;    /* the owner's; 0 for none */
} EState;

typedef struct EUse {
    EId reader;
    uint32_t next;
} EUse;

typedef struct ESlot {
    uint32_t hash;
    EId node;
} ESlot;

typedef struct EGraph {
    Heap *heap;
    Vec(EHead) heads; /* from 1 */
    ENode *nodes;
    EState *states;
    EId *leaders;
    uint32_t count, capacity; /* of ids */
    IdVec spill, pending, scratch;
    Vec(EUse) uses; /* one for each operand, in a list for its class */
    ESlot *slots;
    uint32_t mask;
    uint32_t node_count, operand_count, class_count; /* of what is alive */
    uint32_t last_op;                                /* the highest of any head */
    /* Since the last index: the e-nodes that have been timestamped, and the classes that have been touched. */
    IdVec news, touched;
    bool has_touched;   /* ever */
    uint32_t timestamp; /* for what changes now: the next round */
    /* Unless they are NULL, they hear of each new e-node, and of each pair that is found congruent. */
    struct Proofs *proofs;
    void (*note_node)(struct Proofs *proofs, EId node);
    void (*note_congruence)(struct Proofs *proofs, EId a, EId b);
    /* Called when a class that has data is merged. It returns the data of the union. */
    uint32_t (*merge_data)(void *context, EId kept, EId gone);
    void *context;
} EGraph;

/* It lives until the heap closes. */
EGraph *egraph_new(Heap *heap);
uint32_t egraph_add_head(EGraph *egraph, EHead head);

static inline EId egraph_find(const EGraph *egraph, EId id)
{
    EId *leaders = egraph->leaders;
    while (leaders[id] != id)
        id = leaders[id] = leaders[leaders[id]];
    return id;
}

/* They are leaders only after a rebuild. Adding an e-node may move them. */
static inline EId *egraph_args(const EGraph *egraph, EId node)
{
    ENode *stored = &egraph->nodes[node];
    if (stored->arity > INLINE_ARGS)
        return egraph->spill.items + stored->args[0];
    return stored->args;
}

/* For these three, `args` has one leader for each operand, and does not point into the e-graph. */

/* The e-node, or 0. Between rebuilds it may miss one. */
EId egraph_lookup(const EGraph *egraph, uint32_t head, const EId *args);
/* The e-node. A new one gets a class of its own. */
EId egraph_add(EGraph *egraph, uint32_t head, const EId *args);
/* The same, but a new one joins the class of the leader `into`. */
EId egraph_add_to(EGraph *egraph, uint32_t head, const EId *args, EId into);

/* Whether they were two classes. */
bool egraph_merge(EGraph *egraph, EId a, EId b);
/* Something new is known of the class, so it and its readers count as changed. */
void egraph_touch(EGraph *egraph, EId id);
/* Merges what is congruent, until all operands are leaders and no two live e-nodes are the same. */
void egraph_rebuild(EGraph *egraph);
/* After a rebuild: the live e-node that is the same as this one. */
EId egraph_survivor(EGraph *egraph, EId node);

#endif
