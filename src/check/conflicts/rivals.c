/* The rules of a pass that may match a term, found by the pass's decision tree, so that not all pairs are compared. */
#include <stdlib.h>

#include "check/conflicts/checker.h"
#include "compile/code.h"

typedef struct Descent {
    Checker *checker;
    const Tree *tree;
    Term *tested[MAX_TREE_DEPTH]; /* at each level; NULL for what may be anything */
    IdVec *found;
} Descent;

/* A dialect may store a literal as an attribute, or a named operand as an input. */
static Term *input_of(const Descent *descent, Term *parent, uint32_t index)
{
    if (!parent || parent->kind != TERM_NODE || parent->output || index >= parent->count)
        return NULL;
    Term *input = term_find(parent->items[index]);
    return input->kind == TERM_NODE || !descent->checker->program->dialect ? input : NULL;
}

/* What the tree would find in the graph of this term; false if that depends on its holes. */
static bool find_key(const Term *term, uint32_t index, int64_t *key)
{
    if (term && term->kind == TERM_LITERAL && ir_is_literal(term->literal)) {
        *key = index == TREE_VALUE ? term->literal->value.integer : OP_CONST;
        return term->literal->value.kind == VAL_INT;
    }
    if (!term || term->kind != TERM_NODE || term->output || index == TREE_VALUE)
        return false;
    *key = term_find(term->head)->op;
    return term_find(term->head)->kind == TERM_OPERATOR;
}

static int compare_keys(const void *key, const void *known)
{
    int64_t a = *(const int64_t *)key, b = ((const TreeCase *)known)->key;
    return (a > b) - (a < b);
}

static void descend(Descent *descent, uint32_t at, uint32_t level)
{
    const Tree *tree = descent->tree;
    const TreeNode *node = &tree->nodes.items[at];
    if (node->is_leaf) {
        for (uint32_t i = 0; i < node->count; i++)
            vec_push(descent->checker->heap, descent->found, tree->members.items[node->first + i]);
        return;
    }
    uint32_t index = tree->positions.items[node->position].index;
    Term *term = descent->tested[node->parent_level];
    if (level && index != TREE_VALUE)
        term = input_of(descent, term, index);
    descent->tested[level] = term;
    const TreeCase *cases = tree->cases.items + node->first;
    int64_t key;
    if (find_key(term, level ? index : 0, &key)) {
        const TreeCase *taken = bsearch(&key, cases, node->count, sizeof *cases, compare_keys);
        descend(descent, taken ? taken->next : node->otherwise, level + 1);
        return;
    }
    for (uint32_t i = 0; i < node->count; i++)
        descend(descent, cases[i].next, level + 1);
    descend(descent, node->otherwise, level + 1);
}

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

void rivals_sort(IdVec *ids)
{
    if (!ids->count)
        return;
    qsort(ids->items, ids->count, sizeof *ids->items, compare_ids);
    size_t kept = 1;
    vec_each (id, ids)
        if (*id != ids->items[kept - 1])
            ids->items[kept++] = *id;
    ids->count = kept;
}

IdVec rivals_at(Checker *checker, const Pass *pass, Term *term)
{
    IdVec found = {0};
    descend(&(Descent){checker, &checker->compiled->trees[pass->def.index], {term_find(term)}, &found}, 0, 0);
    rivals_sort(&found);
    return found;
}
