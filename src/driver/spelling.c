/* A rule file without `use` may name any operator. Once the graph brings a dialect, the names can be checked. */
#include "driver/driver.h"

enum { IS_MATCHED = 1, IS_BUILT = 2, IS_EXPLAINED = IS_MATCHED | IS_BUILT };

typedef struct SpellCheck {
    Graph *graph;
    Diags *diags;
    uint8_t *roles; /* for each operator. One that rules both build and match is a stage of their own. */
} SpellCheck;

static bool names_operator(const Ir *ir)
{
    return (ir->kind == PATTERN_NODE || ir->kind == IR_BUILD || ir->kind == IR_OPERATOR) && ir->op;
}

static void note_roles(SpellCheck *check, const Ir *ir)
{
    if (names_operator(ir))
        check->roles[ir->op] |= ir->kind == PATTERN_NODE ? IS_MATCHED : IS_BUILT;
    ir_each (part, ir_written_parts(ir))
        note_roles(check, part);
}

static void check_operator(SpellCheck *check, const Ir *term, const Op *op)
{
    const Dialect *dialect = check->graph->dialect;
    if (check->roles[term->op] == IS_EXPLAINED || op->flags & OP_DECLARED || op_domain(op->name).length)
        return;
    check->roles[term->op] = IS_EXPLAINED;
    Suggestion suggestion = {.wrong = op->name};
    dialect->suggest_op(dialect, &suggestion);
    diag_warning(check->diags, ir_head(term, op->name), "%s has no operator `%s`", dialect->name, op->name.data);
    if (!diag_suggest(check->diags, &suggestion))
        diag_help(check->diags, "declare it with `op` if it is your own");
}

static void check_keys(SpellCheck *check, const Ir *term, const Op *op)
{
    ir_each (key, ir_attributes(term)) {
        if (key->kind != PATTERN_KEY && key->kind != IR_KEY)
            continue;
        Suggestion suggestion = {.wrong = key->name};
        const char *name = arena_str(&check->graph->arena, key->name).data;
        if (check->graph->dialect->has_operand(op, name, &suggestion))
            continue;
        diag_warning(check->diags, ir_head(key, key->name), "`%s` has no attribute `%s`", op->name.data, name);
        diag_suggest(check->diags, &suggestion);
    }
}

static void check_names(SpellCheck *check, const Ir *ir)
{
    if (names_operator(ir)) {
        const Op *op = &check->graph->ops.ops.items[ir->op];
        if (op->flags & OP_IN_DIALECT)
            check_keys(check, ir, op);
        else
            check_operator(check, ir, op);
    }
    ir_each (part, ir_written_parts(ir))
        check_names(check, part);
}

static bool is_unchecked(const Module *module)
{
    return module && !module->is_builtin && !module->is_strict;
}

static void visit_definitions(SpellCheck *check, const Program *program, void (*visit)(SpellCheck *, const Ir *))
{
    vec_each (def, &program->defs) {
        const RuleIR *rule = (*def)->ir;
        if (!rule || !is_unchecked((*def)->module) || (*def)->kind == DECL_OP)
            continue;
        if ((*def)->kind == DECL_PATTERN)
            visit(check, rule->pattern);
        vec_each (root, &rule->roots)
            visit(check, &root->pattern);
        ir_each (clause, rule->clauses)
            visit(check, clause);
        ir_each (result, rule->results)
            visit(check, result);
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
