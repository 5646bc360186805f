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

static void add_pattern(RowMaker *maker, Rows *rows, const Expr *pattern, uint32_t position, unsigned nesting);

static bool has_tests(const Expr *pattern)
{
    return pattern->kind != EXPR_NAME;
}

/* Two ways to match, each of up to two patterns at their positions. */
static void add_choice(RowMaker *maker, Rows *rows, const Expr *ways[2][2], const uint32_t positions[2],
                       unsigned nesting)
{
    if (rows->count * 2 > MAX_ROWS)
        return;
    Rows sides[2];
    for (int way = 0; way < 2; way++) {
        sides[way].count = rows->count;
        memcpy(sides[way].items, rows->items, rows->count * sizeof(Row));
        for (int i = 0; i < 2 && ways[way][i]; i++)
            add_pattern(maker, &sides[way], ways[way][i], positions[i], nesting + MAX_PATTERN_NESTING / 12);
    }
    if (sides[0].count + sides[1].count > MAX_ROWS)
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

static void add_term(RowMaker *maker, Rows *rows, const Expr *term, uint32_t position, unsigned nesting)
{
    require(rows, position, term->op);
    uint32_t index = 0;
    if (!(maker->program->ops.ops.items[term->op].flags & OP_COMMUTATIVE)) {
        for (const Expr *input = term->first; is_input(input); input = input->next, index++)
            if (has_tests(input))
                add_pattern(maker, rows, input, child_position(maker, position, index), nesting);
    } else if (term->count == 2 && is_input(term->first) && is_input(term->first->next)) {
        const Expr *left = term->first, *right = left->next;
        uint32_t positions[] = {child_position(maker, position, 0), child_position(maker, position, 1)};
        if (has_tests(left) || has_tests(right))
            add_choice(maker, rows, (const Expr *[2][2]){{left, right}, {right, left}}, positions, nesting);
    }
}

static void add_call(RowMaker *maker, Rows *rows, const Expr *call, uint32_t position, unsigned nesting)
{
    const Module *module = maker->module;
    const Def *def = program_lookup(maker->program, module, NAMES_CALLABLE, call->name);
    if (def) {
        maker->module = def->module;
        add_pattern(maker, rows, def->decl->left, position, nesting);
        maker->module = module;
    } else if (str_is(call->name, "chain")) {
        require(rows, position, call->first->op);
    }
}

static void add_pattern(RowMaker *maker, Rows *rows, const Expr *pattern, uint32_t position, unsigned nesting)
{
    if (++nesting > MAX_PATTERN_NESTING)
        return;
    switch (pattern->kind) {
    case EXPR_OPERATOR:
    case EXPR_TERM: add_term(maker, rows, pattern, position, nesting); break;
    case EXPR_CALL: add_call(maker, rows, pattern, position, nesting); break;
    case EXPR_RUN:
    case EXPR_BIND: add_pattern(maker, rows, pattern->first, position, nesting); break;
    case EXPR_CONST:
    case EXPR_NEAR: require(rows, position, OP_CONST); break;
    case EXPR_OUTPUT:
        if (pattern->value.kind == VAL_NONE)
            break;
        if (pattern->value.integer)
            require(rows, position, OP_OUTPUT);
        else
            add_pattern(maker, rows, pattern->first, position, nesting);
        break;
    case EXPR_EITHER:
        add_choice(maker, rows, (const Expr *[2][2]){{pattern->first}, {pattern->first->next}}, (uint32_t[2]){position},
                   nesting);
        break;
    case EXPR_LITERAL:
        if (pattern->value.kind != VAL_NONE)
            require(rows, position, OP_CONST);
        if (pattern->value.kind == VAL_INT)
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
    rows->items[0].count = 1;
    rows->count = (uint32_t)ops->count;
    for (uint32_t i = 0; i < rows->count; i++) {
        rows->items[i] = rows->items[0];
        rows->items[i].tests[0] = (Test){TREE_ROOT, ops->items[i]};
    }
}

void rows_add_rule(RowMaker *maker, Rows *rows, const Rule *rule)
{
    maker->module = rule->def.module;
    if (!rule->native)
        add_pattern(maker, rows, rule->def.decl->left, TREE_ROOT, 0);
    else
        add_operators(rows, &rule->native->ops);
}
