/* Rows to a tree. Rows that do not care about a test are copied into all its branches, so a tree may hold GROWTH copies
 * of each row and no more. */
#include <stdlib.h>

#include "compile/tree/rows.h"

enum { GROWTH = 64, FEW_RULES = 6 };

/* A row on its way down the tree. */
typedef struct Pending {
    const Row *row;
    uint32_t untested; /* a bit for each test */
} Pending;

typedef struct Builder {
    Program *program;
    Tree *tree;
    Arena scratch;
    uint32_t tested[MAX_TREE_DEPTH]; /* the position at each level */
} Builder;

/* The index of the row's remaining test of a position, or -1. */
static int find_test(Pending pending, uint32_t position)
{
    for (uint32_t left = pending.untested; left; left &= left - 1)
        if (pending.row->tests[lowest_bit(left)].position == position)
            return (int)lowest_bit(left);
    return -1;
}

static int compare_cases(const void *left, const void *right)
{
    const TreeCase *a = left, *b = right;
    if (a->key != b->key)
        return (a->key > b->key) - (a->key < b->key);
    return (a->next > b->next) - (a->next < b->next);
}

/* The rows, split by what they ask of one position. Both lists hold indices of rows, in rising order for each key. */
typedef struct Split {
    TreeCase *caring;
    uint32_t *indifferent;
    uint32_t caring_count, indifferent_count, keys;
} Split;

static Split split_rows(Builder *builder, const Pending *rows, uint32_t count, uint32_t position)
{
    Split split = {.caring = arena_take(&builder->scratch, count, sizeof(TreeCase)),
                   .indifferent = arena_take(&builder->scratch, count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < count; i++) {
        int test = find_test(rows[i], position);
        if (test < 0)
            split.indifferent[split.indifferent_count++] = i;
        else
            split.caring[split.caring_count++] = (TreeCase){rows[i].row->tests[test].key, i};
    }
    qsort(split.caring, split.caring_count, sizeof(TreeCase), compare_cases);
    for (uint32_t i = 0; i < split.caring_count; i++)
        split.keys += i == 0 || split.caring[i].key != split.caring[i - 1].key;
    return split;
}

/* The rows of one branch: those from `first` to `end` among the caring ones, merged with the indifferent. */
static Pending *branch_rows(Builder *builder, const Pending *rows, const Split *split, uint32_t first, uint32_t end,
                            uint32_t position, uint32_t *count)
{
    Pending *branch = arena_take(&builder->scratch, end - first + split->indifferent_count, sizeof(Pending));
    Pending *next = branch;
    OpId root = position == TREE_ROOT && first < end ? (OpId)split->caring[first].key : 0;
    for (uint32_t other = 0; first < end || other < split->indifferent_count;) {
        if (first == end ||
            (other < split->indifferent_count && split->indifferent[other] < split->caring[first].next)) {
            *next = rows[split->indifferent[other++]];
            next += !root || !next->row->prefilter || prefilter_admits(next->row->prefilter, root);
        } else {
            *next = rows[split->caring[first++].next];
            next->untested &= ~(1U << (unsigned)find_test(*next, position) % MAX_TESTS);
            next++;
        }
    }
    *count = (uint32_t)(next - branch);
    return branch;
}

static uint32_t add_leaf(Builder *builder, const Pending *rows, uint32_t count)
{
    Tree *tree = builder->tree;
    TreeNode leaf = {.is_leaf = true, .first = (uint32_t)tree->members.count};
    for (uint32_t i = 0; i < count; i++)
        if (i == 0 || rows[i].row->member != rows[i - 1].row->member)
            vec_push(builder->program->heap, &tree->members, rows[i].row->member);
    leaf.count = (uint32_t)tree->members.count - leaf.first;
    vec_push(builder->program->heap, &tree->nodes, leaf);
    return (uint32_t)tree->nodes.count - 1;
}

/* Whether the few rules that have tests left can as well be told apart by their prefilters. */
static bool is_left_to_prefilters(const Pending *rows, const Pending *end)
{
    uint32_t rules = 0, last = UINT32_MAX;
    for (; rows < end; rows++) {
        if (!rows->untested || rows->row->member == last)
            continue;
        if (!rows->row->prefilter || ++rules > FEW_RULES)
            return false;
        last = rows->row->member;
    }
    return true;
}

static uint32_t add_node(Builder *builder, const Pending *rows, uint32_t count, uint32_t level, uint64_t budget)
{
    const Pending *first = rows;
    while (first < rows + count && !first->untested)
        first++;
    if (first == rows + count || level == MAX_TREE_DEPTH ||
        (level && (rows[0].row->member == rows[count - 1].row->member || is_left_to_prefilters(first, rows + count))))
        return add_leaf(builder, rows, count);
    Tree *tree = builder->tree;
    ArenaMark mark = arena_mark(&builder->scratch);
    TreeNode node = {.position = first->row->tests[lowest_bit(first->untested)].position};
    Split split = split_rows(builder, rows, count, node.position);
    uint64_t total = split.caring_count + (uint64_t)(split.keys + 1) * split.indifferent_count;
    if (level && total > budget)
        return add_leaf(builder, rows, count);
    while (level && builder->tested[node.parent_level] != tree->positions.items[node.position].parent)
        node.parent_level++;
    builder->tested[level] = node.position;
    uint32_t index = (uint32_t)tree->nodes.count;
    node.first = (uint32_t)tree->cases.count;
    vec_push(builder->program->heap, &tree->nodes, node);
    for (uint32_t i = 0; i < split.keys; i++)
        vec_push(builder->program->heap, &tree->cases, (TreeCase){0});
    for (uint32_t start = 0, end = 0; node.count <= split.keys; start = end, node.count++) {
        while (end < split.caring_count && split.caring[end].key == split.caring[start].key)
            end++;
        uint32_t size;
        const Pending *branch = branch_rows(builder, rows, &split, start, end, node.position, &size);
        node.otherwise = add_node(builder, branch, size, level + 1, budget * size / MAX(total, 1));
        if (start < end)
            tree->cases.items[node.first + node.count] = (TreeCase){split.caring[start].key, node.otherwise};
    }
    node.count = split.keys;
    tree->nodes.items[index] = node;
    arena_rewind(&builder->scratch, mark);
    return index;
}

void tree_build(Program *program, const Pass *pass, const Prefilter *const *prefilters, Tree *tree)
{
    Builder builder = {.program = program, .tree = tree, .scratch = {.heap = program->heap}};
    RowMaker maker = {.program = program, .tree = tree};
    Vec(Row) all = {0};
    vec_push(program->heap, &tree->positions, (TreePosition){0});
    for (uint32_t member = 0; member < pass->members.count; member++) {
        const Rule *rule = pass->members.items[member].rule;
        if (rule_is_whole(rule))
            continue; /* it works on the whole graph */
        Rows rows;
        rows.count = 1;
        rows.items[0] = (Row){.member = member, .prefilter = prefilters[rule->def.index]};
        rows_add_rule(&maker, &rows, rule);
        for (uint32_t i = 0; i < rows.count; i++)
            vec_push(program->heap, &all, rows.items[i]);
    }
    Pending *pending = arena_new(&builder.scratch, Pending, all.count);
    for (size_t i = 0; i < all.count; i++)
        pending[i] = (Pending){&all.items[i], (1U << all.items[i].count) - 1};
    add_node(&builder, pending, (uint32_t)all.count, 0, GROWTH * (uint64_t)all.count);
    vec_free(program->heap, &all);
    intmap_free(program->heap, &maker.positions);
    arena_free(&builder.scratch);
}

void tree_build_flat(Program *program, const Pass *pass, Tree *tree)
{
    vec_push(program->heap, &tree->positions, (TreePosition){0});
    for (uint32_t member = 0; member < pass->members.count; member++)
        vec_push(program->heap, &tree->members, member);
    vec_push(program->heap, &tree->nodes, (TreeNode){.is_leaf = true, .count = (uint32_t)pass->members.count});
}
