#include "check/conflicts/hints.h"

#include "lang/builtin/builtin.h"

enum { MAX_VALUES = 96, MAX_DEPTH = 200 };

typedef struct Gatherer {
    Heap *heap;
    Hints *hints;
    const Program *program;
    unsigned depth;
} Gatherer;

static void add_one(const Gatherer *gatherer, Val value)
{
    vec_each (known, &gatherer->hints->values)
        if (known->kind == value.kind && (value.kind == VAL_OP ? known->id == value.id : val_same(*known, value)))
            return;
    if (gatherer->hints->values.count < MAX_VALUES)
        vec_push(gatherer->heap, &gatherer->hints->values, value);
}

static void add_value(const Gatherer *gatherer, Val value)
{
    if (value.kind == VAL_NONE)
        return;
    add_one(gatherer, value);
    for (int step = 1; step >= -1; step -= 2) {
        if (value.kind == VAL_INT && value.integer > INT64_MIN && value.integer < INT64_MAX)
            add_one(gatherer, val_int(value.integer + step));
        if (value.kind == VAL_FLOAT)
            add_one(gatherer, val_float(value.real != 0 ? value.real * (1 + step / 16.0) : step));
    }
}

static bool is_literal_list(const Expr *expr)
{
    expr_each (item, expr->first)
        if (item->kind != EXPR_LITERAL || !val_is_number(item->value))
            return false;
    return expr->kind == EXPR_LIST && expr->count;
}

static void gather(Gatherer *gatherer, const Module *module, const Expr *exprs, bool is_pattern);

static void gather_name(Gatherer *gatherer, const Module *module, const Expr *expr)
{
    Hints *hints = gatherer->hints;
    const Def *def =
        program_lookup(gatherer->program, module, expr->kind == EXPR_CALL ? NAMES_CALLABLE : NAMES_OPTION, expr->name);
    const Builtin *builtin = !def && expr->kind == EXPR_CALL ? builtin_find(expr->name) : NULL;
    hints->reads |= builtin ? builtin->flags : 0;
    if (!def || (*intmap_at(gatherer->heap, &hints->seen, def->id))++)
        return;
    if (def->kind != DECL_OPTION) {
        gather(gatherer, def->module, def->decl->left, true);
        gather(gatherer, def->module, def->decl->clauses, false);
        gather(gatherer, def->module, def->decl->right, false);
    } else if (((const Option *)def)->initial.kind == VAL_BOOL) {
        vec_push(gatherer->heap, &hints->switches, def->index);
    } else if (val_is_number(((const Option *)def)->initial)) {
        add_value(gatherer, ((const Option *)def)->initial);
    }
}

/* What a pattern says itself is in the witness already. */
static void gather(Gatherer *gatherer, const Module *module, const Expr *exprs, bool is_pattern)
{
    gatherer->depth++;
    for (const Expr *expr = exprs; expr && gatherer->depth < MAX_DEPTH; expr = expr->next) {
        gatherer->hints->size += !is_pattern;
        if (expr->kind == EXPR_CALL || (expr->kind == EXPR_NAME && !is_pattern))
            gather_name(gatherer, module, expr);
        else if (expr->kind == EXPR_LITERAL && !is_pattern)
            add_value(gatherer, expr->value);
        else if (expr->kind == EXPR_OPERATOR && !is_pattern)
            add_one(gatherer, val_id(VAL_OP, expr->op));
        else if (is_literal_list(expr) && !is_pattern)
            vec_push(gatherer->heap, &gatherer->hints->lists, expr);
        gather(gatherer, module, expr->first, is_pattern);
    }
    gatherer->depth--;
}

void hints_add(Heap *heap, Hints *hints, const Program *program, const Rule *rule)
{
    Gatherer gatherer = {heap, hints, .program = program};
    gather(&gatherer, rule->def.module, rule->def.decl->clauses, false);
    gather(&gatherer, rule->def.module, rule->def.decl->left, true);
}

void hints_free(Heap *heap, Hints *hints)
{
    vec_free(heap, &hints->values);
    vec_free(heap, &hints->lists);
    vec_free(heap, &hints->switches);
    intmap_free(heap, &hints->seen);
}
