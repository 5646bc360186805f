#include "compile/tree/rows.h"

enum { MAX_PATTERN_NESTING = 64 };

static uint32_t child_position(RowMaker *maker, uint32_t parent, uint32_t index)
{
    uint32_t *known = intmap_at(maker->program->heap, &maker->positions, (uint64_t)parent << 32 | index);
    if (!*known) {
        *known = (uint32_t)maker->tree->positions.count;
        vec_push(maker->program->heap, &maker->tree->positions, (TreePosition){parent, index});
    }
    return *known;
}

static void require(Rows *rows, uint32_t position, int64_t key)
{
    for (Row *row = rows->items; row < rows->items + rows->count; row++) {
        bool is_known = false;
        for (uint32_t i = 0; i < row->count; i++)
            is_known |= row->tests[i].position == position;
        if (!is_known && row->count < MAX_TESTS)
            row->tests[row->count++] = (Test){position, key};
    }
}

static void append_rows(Rows *rows, const Rows *more)
{
    assert(rows->count + more->count <= MAX_ROWS);
    for (const Row *row = more->items; row < more->items + more->count; row++) {
        Row *copy = &rows->items[rows->count++];
        copy->count = row->count;
        memcpy(copy->tests, row->tests, row->count * sizeof(Test));
    }
}

static void add_pattern(RowMaker *maker, Rows *rows, const Ir *pattern, uint32_t position, unsigned nesting);

/* Two ways to match, each of up to two patterns at their positions. */
static void add_choice(RowMaker *maker, Rows *rows, const Ir *ways[2][2], const uint32_t positions[2], unsigned nesting)
{
    if (rows->count * 2 > MAX_ROWS)
        return;
    Rows sides[2];
    for (int way = 0; way < 2; way++) {
        sides[way].count = 0;
        append_rows(&sides[way], rows);
        for (int i = 0; i < 2 && ways[way][i]; i++)
            add_pattern(maker, &sides[way], ways[way][i], positions[i], nesting + MAX_PATTERN_NESTING / 12);
    }
    if (sides[0].count + sides[1].count > MAX_ROWS)
        return;
    rows->count = 0;
    for (int way = 0; way < 2; way++)
        append_rows(rows, &sides[way]);
}

static void add_node(RowMaker *maker, Rows *rows, const Ir *node, uint32_t position, unsigned nesting)
{
    require(rows, position, node->op);
    const Ir *inputs = node->parts.items;
    if (!node->commutes) {
        for (uint32_t i = 0; i < node->input_count && ir_takes_one(&inputs[i]); i++)
            if (!ir_is_variable_pattern(&inputs[i]))
                add_pattern(maker, rows, &inputs[i], child_position(maker, position, i), nesting);
    } else if (node->parts.count == 2 && !ir_count(node->parts, PATTERN_RUN)) {
        const Ir *left = &inputs[0], *right = &inputs[1];
        uint32_t positions[] = {child_position(maker, position, 0), child_position(maker, position, 1)};
        if (!ir_is_variable_pattern(left) || !ir_is_variable_pattern(right))
            add_choice(maker, rows, (const Ir *[2][2]){{left, right}, {right, left}}, positions, nesting);
    }
}

static void add_pattern(RowMaker *maker, Rows *rows, const Ir *pattern, uint32_t position, unsigned nesting)
{
    if (++nesting > MAX_PATTERN_NESTING)
        return;
    switch (pattern->kind) {
    case PATTERN_NODE:
        if (pattern->op)
            add_node(maker, rows, pattern, position, nesting);
        break;
    case PATTERN_CHAIN: require(rows, position, pattern->op); break;
    case PATTERN_NAMED: add_pattern(maker, rows, ir_part(pattern, 0), position, nesting); break;
    case PATTERN_BOTH: add_pattern(maker, rows, ir_part(pattern, 1), position, nesting); break;
    case PATTERN_CONST:
    case PATTERN_NEAR: require(rows, position, OP_CONST); break;
    case PATTERN_OUTPUT:
        if (pattern->index == 0)
            add_pattern(maker, rows, ir_part(pattern, 0), position, nesting);
        else if (pattern->index != ANY_COUNT)
            require(rows, position, OP_OUTPUT);
        break;
    case PATTERN_EITHER:
        add_choice(maker, rows, (const Ir *[2][2]){{ir_part(pattern, 0)}, {ir_part(pattern, 1)}},
                   (uint32_t[2]){position}, nesting);
        break;
    case PATTERN_LITERAL:
        if (pattern->value.kind != VAL_NONE)
            require(rows, position, OP_CONST);
        if (pattern->value.kind == VAL_INT && (pattern->value.integer >= 0 || !maker->program->ops.has_types))
            require(rows, child_position(maker, position, TREE_VALUE), pattern->value.integer);
        break;
    default: break;
    }
}

/* With too many operators for the rows, the rule itself tests them. */
static void add_operators(Rows *rows, const IdVec *ops)
{
    if (!ops->count || ops->count > MAX_ROWS)
        return;
    rows->count = (uint32_t)ops->count;
    for (uint32_t i = 0; i < rows->count; i++) {
        rows->items[i].count = 1;
        rows->items[i].tests[0] = (Test){TREE_ROOT, ops->items[i]};
    }
}

void rows_of_rule(RowMaker *maker, Rows *rows, const Rule *rule)
{
    rows->count = 1;
    rows->items[0].count = 0;
    if (!rule->native)
        add_pattern(maker, rows, rule->def.ir->pattern, TREE_ROOT, 0);
    else
        add_operators(rows, &rule->native->ops);
}
