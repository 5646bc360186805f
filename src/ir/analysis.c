/* Lowering an analysis, to a function that tries its cases in turn, and its claim. */
#include "ir/lowerer.h"

/* Each case nests the rest one deeper. */
enum { MAX_CASES = 1000 };

static void lower_holding(Lowerer *lowerer, Ir *ir, const Expr *condition)
{
    if (condition->kind == EXPR_AND) {
        Ir *sides = lower_start(lowerer, ir, IR_AND, condition, 2);
        lower_holding(lowerer, &sides[0], condition->first);
        lower_holding(lowerer, &sides[1], condition->first->next);
    } else if (condition->kind == EXPR_IS) {
        lower_condition(lowerer, ir, condition);
    } else {
        ir->builtin = builtin_find(str_of("holds"));
        lower_expression(lowerer, lower_start(lowerer, ir, IR_BUILTIN, condition, 1), condition);
    }
}

/* `let x = e` is `e is x`. */
static void lower_case_clause(Lowerer *lowerer, Ir *ir, const Expr *clause)
{
    if (clause->kind != EXPR_KEY) {
        lower_holding(lowerer, ir, clause);
        return;
    }
    Ir *parts = lower_start(lowerer, ir, IR_IS, clause, 2);
    lower_expression(lowerer, &parts[0], clause->first);
    lower_start(lowerer, &parts[1], PATTERN_BIND, clause, 0);
    parts[1].variable = scope_define(lowerer, clause, (Place){0}, false);
}

/* `v is PATTERN and CLAUSES` */
static void lower_case_test(Lowerer *lowerer, Ir *ir, const Decl *branch, const IrVariable *value)
{
    Ir *match = ir;
    if (branch->clauses) {
        match = lower_start(lowerer, ir, IR_AND, branch->left, 2);
        ir = match + 1;
    }
    Ir *parts = lower_start(lowerer, match, IR_IS, branch->left, 2);
    lower_start(lowerer, &parts[0], IR_VARIABLE, branch->left, 0);
    parts[0].variable = value;
    lower_pattern(lowerer, &parts[1], branch->left, ROOT_PLACE);
    expr_each (clause, branch->clauses) {
        Ir *own = clause->next ? lower_start(lowerer, ir, IR_AND, clause, 2) : ir;
        lower_case_clause(lowerer, own, clause);
        ir = own + 1;
    }
}

void lower_cases(Lowerer *lowerer, Ir *ir, const Decl *analysis, const IrVariable *value)
{
    uint32_t size = 0;
    lowerer->branches++;
    expr_each (branch, analysis->body) {
        size += 1 + count_exprs(branch->clauses);
        if (size > MAX_CASES) {
            diag_error(lowerer->diags, branch->span, "an analysis has at most %d cases and clauses", MAX_CASES);
            break;
        }
        Ir *parts = lower_start(lowerer, ir, IR_IF, branch->left, 3);
        size_t variables = lowerer->scope.count;
        lower_case_test(lowerer, &parts[0], branch, value);
        lower_expression(lowerer, &parts[1], branch->right);
        scope_truncate(lowerer, variables);
        ir = &parts[2];
    }
    lowerer->branches--;
    *ir = (Ir){IR_BUILTIN, .span = analysis->span, .builtin = builtin_find(str_of("poison"))};
}

/* A fact is computed again when something below its value changes, and at no other time. */
static bool looks_elsewhere(const Ir *ir)
{
    static const char *const NAMES[] = {"feeds", "is_output",  "name",  "node_name",
                                        "nodes", "single_use", "users", "uses"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (ir_calls(ir, NAMES[i]))
            return true;
    return ir->kind == IR_NORMAL || ir->kind == PATTERN_CHAIN;
}

void lower_check_analysis(Lowerer *lowerer, const Def *analysis)
{
    const Ir *found = ir_search(lowerer->program->heap, lowerer->program, analysis->ir->results, looks_elsewhere);
    if (!found)
        return;
    diag_error(lowerer->diags, found->span, "the analysis `%s` cannot depend on this", analysis->name.data);
    diag_help(lowerer->diags, "a fact follows from a value's operands, not from its readers or its name");
}
