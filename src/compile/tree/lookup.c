#include <math.h>

#include "compile/tree/tree.h"

bool tree_scalar_key(Val scalar, int64_t *key)
{
    if (scalar.kind == VAL_FLOAT && fabs(scalar.real) <= 0x1p63 && scalar.real != 0x1p63 &&
        scalar.real == trunc(scalar.real))
        scalar = val_int((int64_t)scalar.real);
    *key = scalar.integer;
    return scalar.kind == VAL_INT || scalar.kind == VAL_BOOL;
}

bool tree_constant_key(const Tensor *tensor, int64_t *key)
{
    return tree_scalar_key(tensor->count ? val_of_element(tensor, 0) : NONE, key);
}

Candidates tree_lookup(const Tree *tree, const Graph *graph, NodeId value)
{
    NodeId values[MAX_TREE_DEPTH];
    values[0] = value;
    const TreeNode *node = tree->nodes.items;
    for (uint32_t level = 0; !node->is_leaf; level++) {
        uint32_t index = tree->positions.items[node->position].index;
        NodeId parent = values[node->parent_level];
        int64_t key;
        bool has_key = true;
        if (index == TREE_VALUE) {
            values[level] = parent;
            has_key = tree_constant_key(graph_constant(graph, parent), &key);
        } else {
            values[level] = level ? graph_operand(graph, parent, index) : value;
            key = graph_op(graph, values[level]);
            if (key == OP_CAPTURE && graph_constant(graph, values[level]))
                key = OP_CONST;
        }
        node = &tree->nodes.items[has_key ? tree_branch(tree, node, key) : node->otherwise];
    }
    return (Candidates){node->count ? tree->members.items + node->first : NULL, node->count};
}
