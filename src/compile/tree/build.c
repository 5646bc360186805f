/* Rows to a tree. Rows that do not care about a test are copied into all its branches, so a tree may hold GROWTH copies
 * of each row and no more. */
#include <stdlib.h>

#include "compile/tree/rows.h"

enum { GROWTH = 64, FEW_RULES = 6 };

/* A row on its way down the tree. */
typedef struct Pending {
    const Test *tests;
    const Prefilter *prefilter;
    uint32_t member;
    uint32_t untested; /* a bit for each test */
} Pending;

struct TreeBuilder {
    Program *program;
    const Prefilter *const *prefilters;
    Tree draft;
    Vec(Pending) rows;
    Arena scratch;
    uint32_t tested[MAX_TREE_DEPTH]; /* the position at each level */
};

/* The index of the row's remaining test of a position, or -1. */
static int find_test(Pending pending, uint32_t position)
{
    for (uint32_t left = pending.untested; left; left &= left - 1)
        if (pending.tests[lowest_bit(left)].position == position)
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

static Split split_rows(TreeBuilder *builder, const Pending *rows, uint32_t count, uint32_t position)
{
    Split split = {.caring = arena_take(&builder->scratch, count, sizeof(TreeCase)),
                   .indifferent = arena_take(&builder->scratch, count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < count; i++) {
        int test = find_test(rows[i], position);
        if (test < 0)
            split.indifferent[split.indifferent_count++] = i;
        else
            split.caring[split.caring_count++] = (TreeCase){rows[i].tests[test].key, i};
    }
    qsort(split.caring, split.caring_count, sizeof(TreeCase), compare_cases);
    for (uint32_t i = 0; i < split.caring_count; i++)
        split.keys += i == 0 || split.caring[i].key != split.caring[i - 1].key;
    return split;
}

/* The rows of one branch: those from `first` to `end` among the caring ones, merged with the indifferent. */
static Pending *branch_rows(TreeBuilder *builder, const Pending *rows, const Split *split, uint32_t first, uint32_t end,
                            uint32_t position, uint32_t *count)
{
    Pending *branch = arena_take(&builder->scratch, end - first + split->indifferent_count, sizeof(Pending));
    Pending *next = branch;
    OpId root = position == TREE_ROOT && first < end ? (OpId)split->caring[first].key : 0;
    for (uint32_t other = 0; first < end || other < split->indifferent_count;) {
        if (first == end ||
            (other < split->indifferent_count && split->indifferent[other] < split->caring[first].next)) {
            *next = rows[split->indifferent[other++]];
            next += !root || !next->prefilter || prefilter_admits(next->prefilter, root);
        } else {
            *next = rows[split->caring[first++].next];
            next->untested &= ~(1U << (unsigned)find_test(*next, position) % MAX_TESTS);
            next++;
        }
    }
    *count = (uint32_t)(next - branch);
    return branch;
}

static uint32_t add_leaf(TreeBuilder *builder, const Pending *rows, uint32_t count)
{
    Tree *tree = &builder->draft;
    TreeNode leaf = {.is_leaf = true, .first = (uint32_t)tree->members.count};
    for (uint32_t i = 0; i < count; i++)
        if (i == 0 || rows[i].member != rows[i - 1].member)
            vec_push(builder->program->heap, &tree->members, rows[i].member);
    leaf.count = (uint32_t)tree->members.count - leaf.first;
    vec_push(builder->program->heap, &tree->nodes, leaf);
    return (uint32_t)tree->nodes.count - 1;
}

/* Whether the few rules that have tests left can as well be told apart by their prefilters. */
static bool is_left_to_prefilters(const Pending *rows, const Pending *end)
{
    uint32_t rules = 0, last = UINT32_MAX;
    for (; rows < end; rows++) {
        if (!rows->untested || rows->member == last)
            continue;
        if (!rows->prefilter || ++rules > FEW_RULES)
            return false;
        last = rows->member;
    }
    return true;
}

static uint32_t add_node(TreeBuilder *builder, const Pending *rows, uint32_t count, uint32_t level, uint64_t budget)
{
    const Pending *first = rows;
    while (first < rows + count && !first->untested)
        first++;
    if (first == rows + count || level == MAX_TREE_DEPTH ||
        (level && (rows[0].member == rows[count - 1].member || is_left_to_prefilters(first, rows + count))))
        return add_leaf(builder, rows, count);
    Tree *tree = &builder->draft;
    ArenaMark mark = arena_mark(&builder->scratch);
    TreeNode node = {.position = first->tests[lowest_bit(first->untested)].position};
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

/* The rows of all the pass's rules, in `builder->rows`. */
static void gather_rows(TreeBuilder *builder, const Pass *pass)
{
    Heap *heap = builder->program->heap;
    RowMaker maker = {.program = builder->program, .tree = &builder->draft};
    builder->rows.count = 0;
    vec_reserve(heap, &builder->rows, pass->members.count + 1);
    for (uint32_t member = 0; member < pass->members.count; member++) {
        const Rule *rule = pass->members.items[member].rule;
        if (rule_is_whole(rule))
            continue; /* it works on the whole graph */
        const Prefilter *prefilter = builder->prefilters[rule->def.index];
        Rows rows;
        rows_of_rule(&maker, &rows, rule);
        for (const Row *row = rows.items; row < rows.items + rows.count; row++) {
            const Test *tests = arena_copy(&builder->scratch, row->tests, row->count, sizeof(Test));
            vec_push(heap, &builder->rows, (Pending){tests, prefilter, member, (1U << row->count) - 1});
        }
    }
    intmap_free(heap, &maker.positions);
}

static void start_tree(TreeBuilder *builder)
{
    Tree *draft = &builder->draft;
    draft->nodes.count = draft->cases.count = draft->positions.count = draft->members.count = 0;
    vec_push(builder->program->heap, &draft->positions, (TreePosition){0});
}

/* Makes a vector an exact copy of itself in the arena. */
#define COPY_TO_ARENA(arena, vec)                                                           \
    do {                                                                                    \
        (vec)->items = copy_items(arena, (vec)->items, (vec)->count, sizeof *(vec)->items); \
        (vec)->capacity = (vec)->count;                                                     \
    } while (0)

static void *copy_items(Arena *arena, const void *items, size_t count, size_t size)
{
    if (!count)
        return NULL;
    return arena_copy(arena, items, count, size);
}

static Tree finish_tree(TreeBuilder *builder)
{
    Arena *arena = &builder->program->arena;
    Tree tree = builder->draft;
    COPY_TO_ARENA(arena, &tree.nodes);
    COPY_TO_ARENA(arena, &tree.cases);
    COPY_TO_ARENA(arena, &tree.positions);
    COPY_TO_ARENA(arena, &tree.members);
    return tree;
}

TreeBuilder *tree_builder_new(Program *program, const Prefilter *const *prefilters)
{
    TreeBuilder *builder = heap_new(program->heap, TreeBuilder, 1);
    *builder = (TreeBuilder){program, prefilters, .scratch = {.heap = program->heap}};
    return builder;
}

void tree_builder_free(TreeBuilder *builder)
{
    Heap *heap = builder->program->heap;
    vec_free(heap, &builder->draft.nodes);
    vec_free(heap, &builder->draft.cases);
    vec_free(heap, &builder->draft.positions);
    vec_free(heap, &builder->draft.members);
    vec_free(heap, &builder->rows);
    arena_free(&builder->scratch);
    heap_free(heap, builder);
}

Tree tree_build(TreeBuilder *builder, const Pass *pass)
{
    ArenaMark mark = arena_mark(&builder->scratch);
    start_tree(builder);
    gather_rows(builder, pass);
    add_node(builder, builder->rows.items, (uint32_t)builder->rows.count, 0, GROWTH * (uint64_t)builder->rows.count);
    arena_rewind(&builder->scratch, mark);
    return finish_tree(builder);
}

Tree tree_build_flat(TreeBuilder *builder, const Pass *pass)
{
    Heap *heap = builder->program->heap;
    start_tree(builder);
    for (uint32_t member = 0; member < pass->members.count; member++)
        vec_push(heap, &builder->draft.members, member);
    vec_push(heap, &builder->draft.nodes, (TreeNode){.is_leaf = true, .count = (uint32_t)pass->members.count});
    return finish_tree(builder);
}
