/* Control flow in compiler IR.
 *
 * A region that has blocks still has one list of nodes, in topological order. A block is a stretch of it: a label, the
 * block's arguments, other nodes, and a *terminator*, whose attribute `successors` lists blocks. The first block has no
 * arguments but the region's inputs, and is nobody's successor.
 *
 * Rules can only take edges away. So what `blocks_analyse` has found to dominate a block goes on doing so. */
#ifndef GRAPH_BLOCKS_H
#define GRAPH_BLOCKS_H

#include "graph/uses.h"

#define SUCCESSORS_KEY "successors"

typedef struct Block {
    RegionId region;
    NodeId label; /* NO_NODE until it is started */
    uint32_t argument_count;
    uint32_t rank; /* a writer that is free to choose puts blocks in this order */

    /* From `blocks_analyse`. */
    BlockId next;                 /* in the list */
    uint32_t place, size;         /* as in a DominatorTree */
    BlockId only_predecessor;     /* of those that can be reached; NO_BLOCK if there are several */
    uint32_t first_in, first_out; /* its edges, in the region's list; those that leave it follow each other */
    uint32_t live_edges;          /* those into it that can still be taken, and close no loop; 1 for the first block */
} Block;

/* From a block that could be reached when the region was analysed. */
typedef struct Edge {
    NodeId terminator; /* NO_NODE once that has been replaced, or can no longer be reached */
    BlockId from, to;
    uint32_t first_input; /* of a `branch`: the one for the first argument */
    uint32_t next_in;
} Edge;

static inline Block *blocks_at(const Graph *graph, BlockId block)
{
    assert(block != NO_BLOCK && block < graph->blocks.count);
    return &graph->blocks.items[block];
}

/* The block of a label or an argument. */
static inline BlockId blocks_named_by(const Graph *graph, NodeId node)
{
    assert(graph_op(graph, node) == OP_BLOCK || graph_op(graph, node) == OP_ARGUMENT);
    return graph->nodes[node].operands[0];
}

/* NO_BLOCK for a region without blocks. */
static inline BlockId blocks_first(const Graph *graph, RegionId region)
{
    NodeId first = graph_region(graph, region)->first;
    return graph_op(graph, first) == OP_BLOCK ? blocks_named_by(graph, first) : NO_BLOCK;
}

static inline Str blocks_name(const Graph *graph, BlockId block)
{
    return graph_name(graph, blocks_at(graph, block)->label);
}

#define blocks_each_argument(argument, graph, block)                            \
    for (NodeId argument = (graph)->infos[blocks_at(graph, block)->label].next; \
         graph_op(graph, argument) == OP_ARGUMENT; (argument) = (graph)->infos[argument].next)

/* The first edge from `index` on, among those into one block, that is still there; else NULL. */
static inline const Edge *blocks_edge_from(const Graph *graph, BlockId block, uint32_t index)
{
    const Edge *edges = graph_region(graph, blocks_at(graph, block)->region)->edges.items;
    while (index && !edges[index].terminator)
        index = edges[index].next_in;
    return index ? &edges[index] : NULL;
}

#define blocks_each_edge(edge, graph, block)                                                           \
    for (const Edge *(edge) = blocks_edge_from(graph, block, blocks_at(graph, block)->first_in); edge; \
         (edge) = blocks_edge_from(graph, block, (edge)->next_in))

/* What an edge gives to an argument; NO_NODE unless it is a `branch`'s. */
static inline NodeId blocks_passed(const Graph *graph, const Edge *edge, NodeId argument)
{
    if (!(graph_op_of(graph, edge->terminator)->flags & OP_BRANCH))
        return NO_NODE;
    return graph_operand(graph, edge->terminator, edge->first_input + graph->nodes[argument].operands[1]);
}

/* Loading: declare a block before a branch names it, and start it where it stands. Then analyse the region, and check
 * the whole graph after `graph_finish`. */

BlockId blocks_declare(Graph *graph, RegionId region);
/* Each appends its node. If a block has been started after other nodes, the first block's label goes before those. */
NodeId blocks_start(Graph *graph, BlockId block);
NodeId blocks_add_argument(Graph *graph, BlockId block);
/* Every successor must be a started block of the region. */
void blocks_analyse(Graph *graph, RegionId region);

typedef struct BlockFault {
    const char *message; /* NULL if there is none */
    NodeId node;
    uint32_t operand; /* ANY_COUNT, or the one whose name is to go before the message */
} BlockFault;

/* Whether terminators are in their places and fit their successors, and each value dominates its readers. It tracks
 * the graph if that has blocks. */
BlockFault blocks_check(Graph *graph);
/* Why a node cannot pass its inputs to its successors, or NULL. */
const char *blocks_check_branch(Graph *graph, NodeId node);

/* A list of blocks; empty for most nodes. */
Val blocks_successors(const Graph *graph, NodeId node);
/* How many inputs of a `branch` are its own. The others are arguments. */
uint32_t blocks_own_inputs(const Graph *graph, NodeId branch);
NodeId blocks_terminator(const Graph *graph, BlockId id);
/* Whether the node is the last of a block. */
bool blocks_is_terminator(const Graph *graph, NodeId node);

/* These need a tracked graph. */

/* Whether a node just after `place` could read the value: it dominates that place, and no operator isolates it. */
bool blocks_can_read(const Graph *graph, NodeId value, NodeId place);
/* Call it before the terminator is replaced by `fresh`. */
void blocks_note_replacement(Graph *graph, NodeId terminator, NodeId fresh);

#endif
