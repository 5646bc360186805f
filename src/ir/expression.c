/* Lowering expressions, conditions and the terms that a rule builds. */
#include "ir/lowerer.h"
#include "lang/constant.h"

typedef void Lower(Lowerer *lowerer, Ir *ir, const Expr *expr);

/* A node whose parts are the children of `expr`. */
static void lower_children(Lowerer *lowerer, Ir *ir, IrKind kind, const Expr *expr, Lower *lower)
{
    Ir *part = lower_start(lowerer, ir, kind, expr, expr->count);
    assert(part || !expr->first);
    expr_each (child, expr->first)
        lower(lowerer, part++, child);
}

static void lower_item(Lowerer *lowerer, Ir *ir, const Expr *item)
{
    if (item->kind == EXPR_RUN)
        lower_children(lowerer, ir, IR_SPLICE, item, lower_expression);
    else
        lower_expression(lowerer, ir, item);
}

static void lower_input(Lowerer *lowerer, Ir *ir, const Expr *input)
{
    if (input->kind == EXPR_RUN)
        lower_item(lowerer, ir, input);
    else
        lower_term(lowerer, ir, input);
}

void lower_terms(Lowerer *lowerer, Ir *items, const Expr *terms)
{
    expr_each (term, terms)
        lower_input(lowerer, items++, term);
}

static void lower_attribute(Lowerer *lowerer, Ir *ir, const Expr *term, const Expr *attribute)
{
    if (attribute->kind == EXPR_KEY) {
        if (lower_repeats_key(term, attribute))
            lower_error(lowerer, expr_head(attribute), "this attribute is given twice", "remove one of them");
        ir->name = attribute->name;
        lower_children(lowerer, ir, IR_KEY, attribute, lower_expression);
    } else if (attribute->name.length) {
        Expr name = {EXPR_NAME, .span = attribute->span, .name = attribute->name};
        lower_name(lowerer, lower_start(lowerer, ir, IR_REST, attribute, 1), &name);
    } else {
        lower_error(lowerer, attribute->span, "`..` in a result needs a name",
                    "bind the attributes with `..attrs` in the pattern");
    }
}

static void lower_build(Lowerer *lowerer, Ir *ir, const Expr *term)
{
    Ir *parts = lower_start_node(lowerer, ir, IR_BUILD, term);
    if (term->kind == EXPR_DYNAMIC)
        lower_name(lowerer, &parts[term->count], &(Expr){EXPR_NAME, .span = expr_head(term), .name = term->name});
    uint32_t input = 0, attribute = ir->input_count;
    expr_each (argument, term->first) {
        if (is_attribute(argument))
            lower_attribute(lowerer, &parts[attribute++], term, argument);
        else
            lower_input(lowerer, &parts[input++], argument);
    }
    bool is_impure = ir->op && lowerer->program->ops.ops.items[ir->op].flags & OP_IMPURE;
    if (!is_impure && (!ir->is_pure || lowerer->branches || !lowerer->rule->has_self))
        lowerer->rule->reads |= MAY_REPEAT;
}

static void lower_select(Lowerer *lowerer, Ir *ir, const Expr *expr)
{
    if (expr->value.kind == VAL_NONE) {
        lower_error(lowerer, expr->span, "`._` stands only in a pattern", "name the output, as in `.1`");
    } else if ((uint64_t)expr->value.integer > UINT16_MAX) {
        lower_error(lowerer, expr->span, "no node has that many outputs", "outputs are counted from 0");
    } else {
        ir->index = (uint32_t)expr->value.integer;
        lower_children(lowerer, ir, IR_SELECT, expr, lower_term);
    }
}

void lower_term(Lowerer *lowerer, Ir *ir, const Expr *expr)
{
    if (expr->kind == EXPR_OPERATOR)
        lower_build(lowerer, ir, expr);
    else
        lower_expression(lowerer, ir, expr);
}

static void lower_chain(Lowerer *lowerer, Ir *ir, const Expr *call)
{
    const Expr *like = call->first->next->next;
    if (like && (like->kind != EXPR_KEY || !str_is(like->name, "like"))) {
        lower_error(lowerer, like->span, "`chain` has no such argument", "write `like=value`");
        return;
    }
    Ir *parts = lower_start(lowerer, ir, IR_CHAIN, call, call->count);
    lower_expression(lowerer, &parts[0], call->first);
    lower_expression(lowerer, &parts[1], call->first->next);
    if (like) {
        lower_expression(lowerer, &parts[2], like->first);
        lowerer->rule->reads |= READS_USES;
    }
}

static void lower_inline(Lowerer *lowerer, Ir *ir, const Expr *call)
{
    Ir *part = lower_start(lowerer, ir, IR_INLINE, call, call->count);
    lower_expression(lowerer, part, call->first);
    lower_terms(lowerer, part + 1, call->first->next);
    lowerer->rule->reads |= READS_USES;
}

static void lower_form(Lowerer *lowerer, Ir *ir, const Expr *call, const Form *form)
{
    if (!builtin_check_count(call, form->min_arguments, form->max_arguments, lowerer->diags))
        return;
    if (form->kind == IR_NORMAL)
        lowerer->rule->reads |= READS_NORMAL | READS_DEEP;
    if (form->kind == IR_EVAL) /* it may come to any operator's meaning */
        lowerer->rule->reads |= lowerer->function_reads & READS_NORMAL;
    switch (form->kind) {
    case IR_CHAIN: lower_chain(lowerer, ir, call); break;
    case IR_INLINE: lower_inline(lowerer, ir, call); break;
    case IR_ERROR: lower_children(lowerer, ir, IR_ERROR, call, lower_expression); break;
    default: lower_children(lowerer, ir, form->kind, call, lower_term); break;
    }
}

static void lower_builtin(Lowerer *lowerer, Ir *ir, const Expr *call, const Builtin *builtin)
{
    builtin_check_count(call, builtin->min, builtin->max, lowerer->diags);
    lowerer->rule->reads |= builtin->flags & (READS_TYPES | READS_USES | READS_ORDER | READS_NESTED);
    if (builtin->flags & BY_HOST)
        lowerer->rule->reads |= READS_DEEP;
    ir->builtin = builtin;
    lower_children(lowerer, ir, IR_BUILTIN, call, lower_expression);
}

static void lower_call(Lowerer *lowerer, Ir *ir, const Expr *call)
{
    const Def *def = program_lookup(lowerer->program, lowerer->module, NAMES_CALLABLE, call->name);
    const Form *form;
    const Builtin *builtin;
    if (!def && (form = lower_find_form(call->name))) {
        lower_form(lowerer, ir, call, form);
    } else if (!def && (builtin = lower_find_builtin(lowerer, call->name))) {
        lower_builtin(lowerer, ir, call, builtin);
    } else if (def && def->kind == DECL_ANALYSIS) {
        bool has_value = builtin_check_count(call, 1, 1, lowerer->diags);
        lowerer->rule->reads |= READS_DEEP | READS_TYPES | HAS_TYPED_OPERATORS;
        ir->def = def;
        lower_children(lowerer, ir, has_value ? IR_FACT : IR_INVALID, call, lower_term);
    } else {
        bool is_function = lower_check_callable(lowerer, call, def, DECL_FN);
        lowerer->rule->reads |= (lowerer->function_reads & ~(unsigned)HAS_TYPED_OPERATORS) | READS_DEEP;
        ir->def = def;
        lower_children(lowerer, ir, is_function ? IR_CALL : IR_INVALID, call, lower_expression);
    }
}

static bool is_constant(const Ir *ir)
{
    if (ir->kind >= IR_CALL || ir->kind == IR_VARIABLE || ir->kind == IR_SELF || ir->kind == IR_OPTION)
        return false;
    ir_each (part, ir->parts)
        if (!is_constant(part))
            return false;
    return true;
}

/* One that cannot be computed fails when its rule is tried, and is explained there. */
static bool computes_false(Lowerer *lowerer, const Expr *constant)
{
    Program *program = lowerer->program;
    if (!lowerer->unreported)
        lowerer->unreported = diag_new(program->heap);
    ArenaMark mark = arena_mark(&program->arena);
    Val value;
    bool is_known = constant_value(&(ConstantContext){&program->arena, lowerer->unreported, .ops = &program->ops},
                                   constant, &value);
    arena_rewind(&program->arena, mark);
    return is_known && value.kind == VAL_BOOL && !value.integer;
}

void lower_condition(Lowerer *lowerer, Ir *ir, const Expr *condition)
{
    if (condition->kind == EXPR_AND) {
        lower_children(lowerer, ir, IR_AND, condition, lower_condition);
    } else if (condition->kind == EXPR_IS) {
        Ir *parts = lower_start(lowerer, ir, IR_IS, condition, 2);
        lower_expression(lowerer, &parts[0], condition->first);
        uint32_t depth = lowerer->rule->depth;
        lower_pattern(lowerer, &parts[1], condition->first->next, ROOT_PLACE);
        lowerer->rule->depth = depth;
        lowerer->rule->reads |= READS_DEEP;
    } else {
        lower_expression(lowerer, ir, condition);
    }
}

static void lower_guard(Lowerer *lowerer, Ir *ir, const Expr *condition)
{
    if (condition->kind == EXPR_AND) {
        lower_children(lowerer, ir, IR_AND, condition, lower_guard);
    } else {
        lower_condition(lowerer, ir, condition);
        ir->is_false = is_constant(ir) && computes_false(lowerer, condition);
    }
}

void lower_clauses(Lowerer *lowerer, Ir *items, const Expr *clauses)
{
    for (const Expr *clause = clauses; clause; clause = clause->next, items++) {
        lowerer->rule->reads |= READS_DEEP;
        if (clause->kind == EXPR_KEY) {
            lower_children(lowerer, items, IR_LET, clause, lower_expression);
            items->variable = scope_define(lowerer, clause, (Place){0}, false);
        } else {
            lower_guard(lowerer, items, clause);
        }
    }
}

static void lower_closed_condition(Lowerer *lowerer, Ir *ir, const Expr *condition)
{
    size_t variables = lowerer->scope.count;
    lower_condition(lowerer, ir, condition);
    scope_truncate(lowerer, variables);
}

static void lower_if(Lowerer *lowerer, Ir *ir, const Expr *expr)
{
    Ir *parts = lower_start(lowerer, ir, IR_IF, expr, 3);
    size_t variables = lowerer->scope.count;
    lowerer->branches++;
    lower_condition(lowerer, &parts[0], expr->first);
    lower_expression(lowerer, &parts[1], expr_child(expr, 1));
    scope_truncate(lowerer, variables);
    lower_expression(lowerer, &parts[2], expr_child(expr, 2));
    lowerer->branches--;
}

static void lower_for(Lowerer *lowerer, Ir *ir, const Expr *loop)
{
    Ir *part = lower_start(lowerer, ir, IR_FOR, loop, loop->count);
    lower_expression(lowerer, part++, expr_child(loop, loop->count - 1));
    for (const Expr *name = loop->first; name->next; name = name->next, part++) {
        lower_start(lowerer, part, PATTERN_ANY, name, 0);
        if (!expr_is_name(name, "_")) {
            part->kind = PATTERN_BIND;
            part->variable = scope_define(lowerer, name, (Place){0}, false);
        }
    }
}

static void lower_comprehension(Lowerer *lowerer, Ir *ir, const Expr *expr)
{
    assert(expr->count > 1);
    Ir *element = lower_start(lowerer, ir, IR_COMPREHENSION, expr, expr->count), *part = element + 1;
    size_t variables = lowerer->scope.count;
    lowerer->branches++;
    expr_each (clause, expr->first->next) {
        if (clause->kind == EXPR_FOR)
            lower_for(lowerer, part++, clause);
        else
            lower_condition(lowerer, part++, clause);
    }
    lower_item(lowerer, element, expr->first);
    lowerer->branches--;
    scope_truncate(lowerer, variables);
}

/* `f32[2, n]` is a type, and so is `t[2, n]` or `t[]` for a dtype `t`; with one index, the base decides. */
static void lower_index(Lowerer *lowerer, Ir *ir, const Expr *expr)
{
    if (expr->count == 2 && expr->first->next->kind != EXPR_RUN)
        lower_children(lowerer, ir, IR_INDEX, expr, lower_expression);
    else
        lower_children(lowerer, ir, IR_TYPE, expr, lower_item);
}

static void report_misplaced(Lowerer *lowerer, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_GRAPH:
        lower_error(lowerer, expr->span, "a rule cannot write out a graph", "bind one in the pattern, as an attribute");
        break;
    case EXPR_KEY:
    case EXPR_REST:
    case EXPR_RUN:
    case EXPR_TYPED:
    case EXPR_DOLLAR:
    case EXPR_BLOCK:
    case EXPR_QUESTION:
        lower_error(lowerer, expr->span, "this cannot stand here", "a plain expression is needed");
        break;
    default:
        lower_error(lowerer, expr->span, "this can stand only in a pattern",
                    "to match inside an expression, write `value is PATTERN`");
        break;
    }
}

void lower_expression(Lowerer *lowerer, Ir *ir, const Expr *expr)
{
    ir->span = expr->span;
    switch (expr->kind) {
    case EXPR_LITERAL:
        ir->kind = IR_LITERAL;
        ir->value = expr->value;
        break;
    case EXPR_OPERATOR:
        ir->kind = IR_OPERATOR;
        lower_operator(lowerer, ir, expr);
        break;
    case EXPR_BINARY:
        ir->binary = expr->binary;
        lower_children(lowerer, ir, IR_BINARY, expr, lower_expression);
        break;
    case EXPR_NAME: lower_name(lowerer, ir, expr); break;
    case EXPR_TERM:
    case EXPR_DYNAMIC: lower_build(lowerer, ir, expr); break;
    case EXPR_OUTPUT: lower_select(lowerer, ir, expr); break;
    case EXPR_CALL: lower_call(lowerer, ir, expr); break;
    case EXPR_LIST: lower_children(lowerer, ir, IR_LIST, expr, lower_item); break;
    case EXPR_COMPREHENSION: lower_comprehension(lowerer, ir, expr); break;
    case EXPR_NEGATE: lower_children(lowerer, ir, IR_NEGATE, expr, lower_expression); break;
    case EXPR_SLICE: lower_children(lowerer, ir, IR_SLICE, expr, lower_expression); break;
    case EXPR_NOT: lower_children(lowerer, ir, IR_NOT, expr, lower_expression); break;
    case EXPR_OR: lower_children(lowerer, ir, IR_OR, expr, lower_expression); break;
    case EXPR_AND:
    case EXPR_IS: lower_closed_condition(lowerer, ir, expr); break;
    case EXPR_IF: lower_if(lowerer, ir, expr); break;
    case EXPR_INDEX: lower_index(lowerer, ir, expr); break;
    default: report_misplaced(lowerer, expr); break;
    }
}
