#include <math.h>

#include "compile/tree/tree.h"

bool tree_constant_key(const Tensor *tensor, int64_t *key)
{
    Val first = tensor->count ? val_of_element(tensor, 0) : NONE;
    if (first.kind == VAL_FLOAT && fabs(first.real) <= 0x1p63 && first.real != 0x1p63 &&
        first.real == trunc(first.real))
        first = val_int((int64_t)first.real);
    *key = first.integer;
    return first.kind == VAL_INT || first.kind == VAL_BOOL;
}

static uint32_t choose(const Tree *tree, const TreeNode *node, int64_t key)
{
    const TreeCase *low = tree->cases.items + node->first;
    for (uint32_t count = node->count; count > 1; count -= count / 2)
        low += low[count / 2].key <= key ? count / 2 : 0;
    return low->key == key ? low->next : node->otherwise;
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
        node = &tree->nodes.items[has_key ? choose(tree, node, key) : node->otherwise];
    }
    return (Candidates){node->count ? tree->members.items + node->first : NULL, node->count};
}
