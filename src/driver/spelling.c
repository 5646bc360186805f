/* A rule file without `use` may name any operator. Once the graph brings a dialect, the names can be checked. */
#include "driver/driver.h"

enum { IS_MATCHED = 1, IS_BUILT = 2, IS_EXPLAINED = IS_MATCHED | IS_BUILT };

typedef struct SpellCheck {
    Graph *graph;
    Diags *diags;
    uint8_t *roles; /* for each operator. One that rules both build and match is a stage of their own. */
} SpellCheck;

static bool names_operator(const Expr *expr)
{
    return expr->kind == EXPR_TERM || expr->kind == EXPR_OPERATOR;
}

static void note_roles(SpellCheck *check, const Expr *expr, bool is_pattern)
{
    if (names_operator(expr))
        check->roles[expr->op] |= is_pattern ? IS_MATCHED : IS_BUILT;
    expr_each (part, expr->first)
        note_roles(check, part, is_pattern || (expr->kind == EXPR_IS && part != expr->first));
}

static void check_operator(SpellCheck *check, const Expr *term, const Op *op)
{
    const Dialect *dialect = check->graph->dialect;
    if (check->roles[term->op] == IS_EXPLAINED || op->flags & OP_DECLARED || op_domain(op->name).length)
        return;
    check->roles[term->op] = IS_EXPLAINED;
    Suggestion suggestion = {.wrong = op->name};
    dialect->suggest_op(dialect, &suggestion);
    diag_warning(check->diags, expr_head(term), "%s has no operator `%s`", dialect->name, op->name.data);
    if (!diag_suggest(check->diags, &suggestion))
        diag_help(check->diags, "declare it with `op` if it is your own");
}

static void check_keys(SpellCheck *check, const Expr *term, const Op *op)
{
    expr_each (key, term->first) {
        if (key->kind != EXPR_KEY)
            continue;
        Suggestion suggestion = {.wrong = key->name};
        const char *name = arena_str(&check->graph->arena, key->name).data;
        if (check->graph->dialect->has_operand(op, name, &suggestion))
            continue;
        diag_warning(check->diags, expr_head(key), "`%s` has no attribute `%s`", op->name.data, name);
        diag_suggest(check->diags, &suggestion);
    }
}

static void check_names(SpellCheck *check, const Expr *expr, bool is_pattern)
{
    if (names_operator(expr)) {
        const Op *op = &check->graph->ops.ops.items[expr->op];
        if (op->flags & OP_IN_DIALECT)
            check_keys(check, expr, op);
        else
            check_operator(check, expr, op);
    }
    expr_each (part, expr->first)
        check_names(check, part, is_pattern);
}

static bool is_unchecked(const Module *module)
{
    return module && !module->is_builtin && !module->is_strict;
}

static void visit_definitions(SpellCheck *check, const Program *program,
                              void (*visit)(SpellCheck *, const Expr *, bool))
{
    vec_each (def, &program->defs) {
        const Decl *decl = (*def)->decl;
        if (!decl || !is_unchecked((*def)->module) ||
            (decl->kind != DECL_RULE && decl->kind != DECL_FN && decl->kind != DECL_PATTERN))
            continue;
        expr_each (root, decl->left)
            visit(check, root, true);
        expr_each (clause, decl->clauses)
            visit(check, clause, false);
        expr_each (result, decl->right)
            visit(check, result, false);
    }
}

void spelling_check(Driver *driver)
{
    Graph *graph = driver->graph;
    bool is_needed = false;
    vec_each (module, &driver->program->modules)
        is_needed |= is_unchecked(*module);
    if (!is_needed || !graph->dialect)
        return;
    SpellCheck check = {graph, driver->diags, heap_new(graph->heap, uint8_t, graph->ops.ops.count)};
    for (NodeId node = 1; node < graph->node_count; node++)
        check.roles[graph_op(graph, node)] = IS_EXPLAINED;
    visit_definitions(&check, driver->program, note_roles);
    visit_definitions(&check, driver->program, check_names);
    heap_free(graph->heap, check.roles);
}
