#include "match/tree.h"

#include <math.h>
#include <stdlib.h>

/* A rule gives one row for each way round that its alternatives and commutative operators can stand, up to
 * MOST_ROWS; what would need more is left to the bytecode. Rows that do not care about a test are copied into all
 * its branches, so a tree may hold GROWTH copies of each row and no more. */
enum { MOST_ROWS = 8, MOST_TESTS = 24, MOST_PATTERN_NESTING = 64, GROWTH = 64, FEW_RULES = 6 };

typedef struct Test {
    uint32_t position;
    int64_t key;
} Test;

typedef struct Row {
    uint32_t member, count;
    const Sieve *sieve;
    Test tests[MOST_TESTS]; /* a position comes after its parent */
} Row;

typedef struct Rows {
    Row items[MOST_ROWS];
    uint32_t count;
} Rows;

/* A row on its way down the tree. */
typedef struct Pending {
    const Row *row;
    uint32_t untested; /* a bit for each test */
} Pending;

typedef struct Builder {
    Program *program;
    Tree *tree;
    Arena scratch;
    IntMap positions;
    const Module *module;
    uint32_t tested[MOST_TREE_DEPTH]; /* the position at each level */
} Builder;

static uint32_t child_position(Builder *builder, uint32_t parent, uint32_t index)
{
    uint32_t *known = intmap_at(builder->program->heap, &builder->positions, (uint64_t)parent << 32 | index);
    if (!*known) {
        *known = (uint32_t)builder->tree->positions.count;
        vec_push(builder->program->heap, &builder->tree->positions, (TreePosition){parent, index});
    }
    return *known;
}

static void require(Rows *rows, uint32_t position, int64_t key)
{
    for (Row *row = rows->items; row < rows->items + rows->count; row++) {
        bool is_known = false;
        for (uint32_t i = 0; i < row->count; i++)
            is_known |= row->tests[i].position == position;
        if (!is_known && row->count < MOST_TESTS)
            row->tests[row->count++] = (Test){position, key};
    }
}

static void add_pattern(Builder *builder, Rows *rows, const Expr *pattern, uint32_t position, unsigned nesting);

static bool has_tests(const Expr *pattern)
{
    return pattern->kind != EXPR_NAME;
}

/* Two ways to match, each of up to two patterns at their positions. */
static void add_choice(Builder *builder, Rows *rows, const Expr *ways[2][2], const uint32_t positions[2],
                       unsigned nesting)
{
    if (rows->count * 2 > MOST_ROWS)
        return;
    Rows sides[2];
    for (int way = 0; way < 2; way++) {
        sides[way].count = rows->count;
        memcpy(sides[way].items, rows->items, rows->count * sizeof(Row));
        for (int i = 0; i < 2 && ways[way][i]; i++)
            add_pattern(builder, &sides[way], ways[way][i], positions[i], nesting + MOST_PATTERN_NESTING / 12);
    }
    if (sides[0].count + sides[1].count > MOST_ROWS)
        return;
    rows->count = 0;
    for (int way = 0; way < 2; way++)
        for (uint32_t i = 0; i < sides[way].count; i++)
            rows->items[rows->count++] = sides[way].items[i];
}

static bool is_input(const Expr *argument)
{
    return argument && argument->kind != EXPR_KEY && argument->kind != EXPR_REST && argument->kind != EXPR_RUN &&
           argument->kind != EXPR_OPTIONAL;
}

static void add_term(Builder *builder, Rows *rows, const Expr *term, uint32_t position, unsigned nesting)
{
    require(rows, position, term->op);
    uint32_t index = 0;
    if (!(builder->program->ops.ops.items[term->op].flags & OP_COMMUTATIVE)) {
        for (const Expr *input = term->first; is_input(input); input = input->next, index++)
            if (has_tests(input))
                add_pattern(builder, rows, input, child_position(builder, position, index), nesting);
    } else if (term->count == 2 && is_input(term->first) && is_input(term->first->next)) {
        const Expr *left = term->first, *right = left->next;
        uint32_t positions[] = {child_position(builder, position, 0), child_position(builder, position, 1)};
        if (has_tests(left) || has_tests(right))
            add_choice(builder, rows, (const Expr *[2][2]){{left, right}, {right, left}}, positions, nesting);
    }
}

static void add_call(Builder *builder, Rows *rows, const Expr *call, uint32_t position, unsigned nesting)
{
    const Module *module = builder->module;
    const Def *def = program_lookup(builder->program, module, NAMES_CALLABLE, call->name);
    if (def) {
        builder->module = def->module;
        add_pattern(builder, rows, def->decl->left, position, nesting);
        builder->module = module;
    } else if (str_is(call->name, "chain")) {
        require(rows, position, call->first->op);
    }
}

static void add_pattern(Builder *builder, Rows *rows, const Expr *pattern, uint32_t position, unsigned nesting)
{
    if (++nesting > MOST_PATTERN_NESTING)
        return;
    switch (pattern->kind) {
    case EXPR_OPERATOR:
    case EXPR_TERM: add_term(builder, rows, pattern, position, nesting); break;
    case EXPR_CALL: add_call(builder, rows, pattern, position, nesting); break;
    case EXPR_RUN:
    case EXPR_BIND: add_pattern(builder, rows, pattern->first, position, nesting); break;
    case EXPR_CONST:
    case EXPR_NEAR: require(rows, position, OP_CONST); break;
    case EXPR_OUTPUT:
        if (pattern->value.kind == VAL_NONE)
            break;
        if (pattern->value.integer)
            require(rows, position, OP_OUTPUT);
        else
            add_pattern(builder, rows, pattern->first, position, nesting);
        break;
    case EXPR_EITHER:
        add_choice(builder, rows, (const Expr *[2][2]){{pattern->first}, {pattern->first->next}},
                   (uint32_t[2]){position}, nesting);
        break;
    case EXPR_LITERAL:
        if (pattern->value.kind != VAL_NONE)
            require(rows, position, OP_CONST);
        if (pattern->value.kind == VAL_INT)
            require(rows, child_position(builder, position, TREE_VALUE), pattern->value.integer);
        break;
    default: break;
    }
}

/* The index of the row's remaining test of a position, or -1. */
static int find_test(Pending pending, uint32_t position)
{
    for (uint32_t left = pending.untested; left; left &= left - 1)
        if (pending.row->tests[__builtin_ctz(left)].position == position)
            return __builtin_ctz(left);
    return -1;
}

static int compare_cases(const void *left, const void *right)
{
    const TreeCase *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->next > b->next) - (a->next < b->next);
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
            next += !root || !next->row->sieve || sieve_admits(next->row->sieve, root);
        } else {
            *next = rows[split->caring[first++].next];
            next->untested &= ~(1U << (unsigned)find_test(*next, position) % MOST_TESTS);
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

/* Whether the few rules that have tests left can as well be told apart by their sieves. */
static bool is_left_to_sieves(const Pending *rows, const Pending *end)
{
    uint32_t rules = 0, last = UINT32_MAX;
    for (; rows < end; rows++) {
        if (!rows->untested || rows->row->member == last)
            continue;
        if (!rows->row->sieve || ++rules > FEW_RULES)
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
    if (first == rows + count || level == MOST_TREE_DEPTH ||
        (level && (rows[0].row->member == rows[count - 1].row->member || is_left_to_sieves(first, rows + count))))
        return add_leaf(builder, rows, count);
    Tree *tree = builder->tree;
    ArenaMark mark = arena_mark(&builder->scratch);
    TreeNode node = {.position = first->row->tests[__builtin_ctz(first->untested)].position};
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
        node.otherwise = add_node(builder, branch, size, level + 1, budget * size / total);
        if (start < end)
            tree->cases.items[node.first + node.count] = (TreeCase){split.caring[start].key, node.otherwise};
    }
    node.count = split.keys;
    tree->nodes.items[index] = node;
    arena_rewind(&builder->scratch, mark);
    return index;
}

void tree_build(Program *program, const Pass *pass, const Sieve *const *sieves, Tree *tree)
{
    Builder builder = {.program = program, .tree = tree, .scratch = {.heap = program->heap}};
    Vec(Row) all = {0};
    vec_push(program->heap, &tree->positions, (TreePosition){0});
    for (uint32_t member = 0; member < pass->members.count; member++) {
        const Def *rule = &pass->members.items[member].rule->def;
        if (pass->members.items[member].rule->native >= NATIVE_DCE)
            continue; /* it works on the whole graph */
        Rows rows;
        rows.count = 1;
        rows.items[0] = (Row){.member = member, .sieve = sieves[rule->index]};
        builder.module = rule->module;
        if (rule->decl)
            add_pattern(&builder, &rows, rule->decl->left, TREE_ROOT, 0);
        for (uint32_t i = 0; i < rows.count; i++)
            vec_push(program->heap, &all, rows.items[i]);
    }
    Pending *pending = arena_new(&builder.scratch, Pending, all.count);
    for (size_t i = 0; i < all.count; i++)
        pending[i] = (Pending){&all.items[i], (1U << all.items[i].count) - 1};
    add_node(&builder, pending, (uint32_t)all.count, 0, GROWTH * (uint64_t)all.count);
    vec_free(program->heap, &all);
    intmap_free(program->heap, &builder.positions);
    arena_free(&builder.scratch);
}

void tree_build_flat(Program *program, const Pass *pass, Tree *tree)
{
    vec_push(program->heap, &tree->positions, (TreePosition){0});
    for (uint32_t member = 0; member < pass->members.count; member++)
        vec_push(program->heap, &tree->members, member);
    vec_push(program->heap, &tree->nodes, (TreeNode){.is_leaf = true, .count = (uint32_t)pass->members.count});
}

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
    NodeId values[MOST_TREE_DEPTH];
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
