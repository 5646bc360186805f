/* The decision tree of a pass. It tests operators and small constants, and leads to the few rules that can still
 * match a node, whose bytecode then decides. So the cost of a node hardly grows with the number of rules. */
#ifndef COMPILE_TREE_TREE_H
#define COMPILE_TREE_TREE_H

#include "compile/tree/prefilter.h"

enum { TREE_ROOT = 0, MAX_TREE_DEPTH = 48 };

/* As a position's index: not an operand, but the integer that a constant holds. */
#define TREE_VALUE UINT32_MAX

/* A path from the node that is being matched, which is position TREE_ROOT. */
typedef struct TreePosition {
    uint32_t parent, index;
} TreePosition;

typedef struct TreeCase {
    int64_t key; /* an operator, or an integer */
    uint32_t next;
} TreeCase;

typedef struct TreeNode {
    bool is_leaf;
    uint32_t position;
    uint32_t first, count; /* of a leaf's members, or of a test's cases, which are sorted */
    uint32_t otherwise;
    uint32_t parent_level; /* the level of the tree at which the position's parent was tested */
} TreeNode;

typedef struct Tree {
    Vec(TreeNode) nodes; /* the first is the root */
    Vec(TreeCase) cases;
    Vec(TreePosition) positions;
    IdVec members; /* indices into the pass's */
} Tree;

/* Indices into the pass's members, in rising order. */
typedef struct Candidates {
    const uint32_t *members;
    uint32_t count;
} Candidates;

/* The buffers in which one tree after another is built. `prefilters` has one for each rule, or NULL. */
typedef struct TreeBuilder TreeBuilder;
TreeBuilder *tree_builder_new(Program *program, const Prefilter *const *prefilters);
void tree_builder_free(TreeBuilder *builder);

/* It lives in the program's arena. */
Tree tree_build(TreeBuilder *builder, const Pass *pass);
/* A tree that tests nothing. */
Tree tree_build_flat(TreeBuilder *builder, const Pass *pass);
Candidates tree_lookup(const Tree *tree, const Graph *graph, NodeId value);
/* The integer by which a constant is looked up: its first element, if that is one. */
bool tree_constant_key(const Tensor *tensor, int64_t *key);
bool tree_scalar_key(Val scalar, int64_t *key);

/* The index of a test's case for the key, or else their count. */
static inline uint32_t tree_find_case(const Tree *tree, const TreeNode *node, int64_t key)
{
    const TreeCase *cases = tree->cases.items + node->first, *low = cases;
    for (uint32_t count = node->count; count > 1; count -= count / 2)
        low += low[count / 2].key <= key ? count / 2 : 0;
    return low->key == key ? (uint32_t)(low - cases) : node->count;
}

/* The node that a test leads to. */
static inline uint32_t tree_branch(const Tree *tree, const TreeNode *node, int64_t key)
{
    uint32_t found = tree_find_case(tree, node, key);
    return found < node->count ? tree->cases.items[node->first + found].next : node->otherwise;
}

#endif
