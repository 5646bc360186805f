/* Expressions and conditions. */
#include "compile/compiler.h"

static Reg compile_name(Compiler *compiler, const Expr *name)
{
    const Binding *binding = scope_find(compiler, name->name, compiler->scope_start);
    if (binding)
        return binding->reg;
    if (expr_is_name(name, "self") && compiler->self != NO_REG) {
        compiler->routine->reads |= READS_SELF;
        return compiler->self;
    }
    const Def *option = program_lookup(compiler->program, compiler->module, NAMES_OPTION, name->name);
    if (option)
        return EMIT_PURE(compiler, I_OPTION, option->index);
    if (expr_is_name(name, "_") || expr_is_name(name, "self"))
        return compile_error(compiler, name->span, "this has no value here",
                             "bind the value to a variable, and use that");
    Suggestion suggestion = {.wrong = name->name};
    for (size_t i = compiler->scope_start; i < compiler->scope.count; i++)
        suggestion_offer(&suggestion, compiler->scope.items[i].name);
    program_suggest(compiler->program, compiler->module, NAMES_OPTION, &suggestion);
    diag_error(compiler->diags, name->span, "unbound variable `%.*s`", STR_ARG(name->name));
    if (dtype_known_as(name->name))
        diag_help(compiler->diags, "did you mean `%s`?", dtype_name(dtype_known_as(name->name)));
    else if (!diag_suggest(compiler->diags, &suggestion))
        diag_help(compiler->diags,
                  "bind it in the pattern, or with `let`; an operator starts with an upper-case letter");
    return emit_registers(compiler, 1);
}

/* Code that fails unless the condition holds. A later failure tries the next binding of an `is`. */
static void compile_goal(Compiler *compiler, const Expr *condition, Reg verdict)
{
    compiler->routine->reads |= READS_DEEP;
    if (condition->kind == EXPR_AND) {
        compile_goal(compiler, condition->first, verdict);
        compile_goal(compiler, condition->first->next, verdict);
        return;
    }
    Reg value = compile_expression(compiler, condition->kind == EXPR_IS ? condition->first : condition);
    note_begin(compiler, NOTE_GOAL, condition, value);
    if (condition->kind != EXPR_IS) {
        EMIT(compiler, I_TEST, value, verdict);
        note_end(compiler, NO_REG);
        return;
    }
    EMIT(compiler, I_SUBJECT, value, verdict);
    bool quiet = compiler->quiet;
    uint32_t depth = compiler->routine->depth;
    compiler->quiet = true;
    compile_closed_pattern(compiler, condition->first->next, (Site){value, NO_REG, 0, true});
    compiler->quiet = quiet;
    compiler->routine->depth = depth;
    note_end(compiler, NO_REG);
}

void compile_clauses(Compiler *compiler, const Expr *clauses)
{
    expr_each (clause, clauses) {
        compiler->routine->reads |= READS_DEEP;
        if (clause->kind == EXPR_KEY)
            scope_bind(compiler,
                       (Binding){clause->name, compile_expression(compiler, clause->first), .context = NO_REG});
        else
            compile_goal(compiler, clause, NO_REG);
    }
}

static bool binds(const Expr *condition)
{
    return condition->kind == EXPR_IS ||
           (condition->kind == EXPR_AND && (binds(condition->first) || binds(condition->first->next)));
}

/* The truth of a condition. What an `is` binds stays in scope, but has a value only where the condition is true. */
static Reg compile_condition(Compiler *compiler, const Expr *condition)
{
    if (!binds(condition))
        return EMIT_PURE(compiler, I_TRUTH, compile_expression(compiler, condition));
    size_t numbered = compiler->numbered.count;
    Reg verdict = emit_registers(compiler, 2), guard = verdict + 1;
    EMIT(compiler, I_LOAD, verdict, emit_constant(compiler, val_bool(false)));
    uint32_t failed = EMIT(compiler, I_GUARD, guard, 0);
    compile_goal(compiler, condition, verdict);
    EMIT(compiler, I_LOAD, verdict, emit_constant(compiler, val_bool(true)));
    emit_land(compiler, failed, 2);
    EMIT(compiler, I_CUT, guard);
    scope_restore(compiler, (ScopeMark){compiler->scope.count, numbered});
    return verdict;
}

static Reg compile_closed_condition(Compiler *compiler, const Expr *condition)
{
    size_t variables = compiler->scope.count;
    Reg truth = compile_condition(compiler, condition);
    compiler->scope.count = variables;
    return truth;
}

/* The right side is skipped where the left one decides. */
static Reg compile_logic(Compiler *compiler, const Expr *expr)
{
    Reg left = compile_closed_condition(compiler, expr->first), result = emit_registers(compiler, 1);
    Reg undecided = expr->kind == EXPR_AND ? left : EMIT_PURE(compiler, I_NOT, left);
    EMIT(compiler, I_MOVE, result, left);
    ScopeMark mark = scope_mark(compiler);
    uint32_t branch = EMIT(compiler, I_BRANCH, undecided, 0, 0);
    emit_land(compiler, branch, 3);
    Reg right = compile_closed_condition(compiler, expr->first->next);
    EMIT(compiler, expr->kind == EXPR_AND ? I_AND : I_OR, result, left, right);
    emit_land(compiler, branch, 2);
    scope_restore(compiler, mark);
    return result;
}

static Reg compile_if(Compiler *compiler, const Expr *expr)
{
    compiler->branches++;
    size_t variables = compiler->scope.count;
    Reg truth = compile_condition(compiler, expr->first), result = emit_registers(compiler, 1);
    ScopeMark mark = {variables, compiler->numbered.count};
    EMIT(compiler, I_MOVE, result, truth);
    uint32_t branch = EMIT(compiler, I_BRANCH, truth, 0, 0);
    Reg value = compile_expression(compiler, expr_child(expr, 1));
    EMIT(compiler, I_MOVE, result, value);
    uint32_t done = EMIT(compiler, I_JUMP, 0);
    scope_restore(compiler, mark);
    emit_land(compiler, branch, 2);
    value = compile_expression(compiler, expr_child(expr, 2));
    EMIT(compiler, I_MOVE, result, value);
    scope_restore(compiler, mark);
    emit_land(compiler, branch, 3);
    emit_land(compiler, done, 1);
    compiler->branches--;
    return result;
}

static uint32_t compile_item(Compiler *compiler, const Expr *item, Reg (*compile)(Compiler *, const Expr *))
{
    return item->kind == EXPR_RUN ? emit_item(compile_expression(compiler, item->first), true)
                                  : emit_item(compile(compiler, item), false);
}

Reg compile_list(Compiler *compiler, const Expr *items, Reg (*compile)(Compiler *, const Expr *))
{
    IdVec words = {0};
    expr_each (item, items) {
        uint32_t word = compile_item(compiler, item, compile);
        vec_push(compiler->heap, &words, word);
    }
    Reg list = emit_value(compiler, I_LIST, words.items, words.count, true);
    vec_free(compiler->heap, &words);
    return list;
}

/* A list of literals and operators is a constant. */
static Reg compile_plain_list(Compiler *compiler, const Expr *list)
{
    expr_each (item, list->first)
        if (item->kind != EXPR_LITERAL && item->kind != EXPR_OPERATOR)
            return compile_list(compiler, list->first, compile_expression);
    Val *items = heap_new(compiler->heap, Val, list->count), *next = items;
    expr_each (item, list->first)
        *next++ = item->kind == EXPR_LITERAL ? item->value : val_id(VAL_OP, item->op);
    return emit_load(compiler, val_list(items, list->count));
}

/* One clause of a comprehension and, inside it, those that follow. Jumps that are taken when the list becomes
 * unknown are recorded in `unknown`. */
static void compile_loops(Compiler *compiler, const Expr *element, const Expr *clause, Reg result, IdVec *unknown)
{
    if (!clause) {
        uint32_t item = compile_item(compiler, element, compile_expression);
        EMIT(compiler, I_APPEND, result, item);
        return;
    }
    if (clause->kind != EXPR_FOR) {
        Reg truth = compile_condition(compiler, clause);
        uint32_t branch = EMIT(compiler, I_BRANCH, truth, 0, 0);
        vec_push(compiler->heap, unknown, branch);
        compile_loops(compiler, element, clause->next, result, unknown);
        emit_land(compiler, branch, 2);
        return;
    }
    uint32_t count = clause->count - 1;
    Reg list = compile_expression(compiler, expr_child(clause, count)), rest = emit_registers(compiler, count + 1);
    uint32_t start = EMIT(compiler, I_ITERATE, rest, list, 0);
    vec_push(compiler->heap, unknown, start);
    uint32_t loop = EMIT(compiler, I_NEXT, rest + 1, rest, 0);
    if (count > 1)
        EMIT(compiler, I_UNPACK, rest + 1, rest + 1, count);
    for (uint32_t i = 0; i < count; i++)
        if (!expr_is_name(expr_child(clause, i), "_"))
            scope_bind(compiler, (Binding){expr_child(clause, i)->name, rest + 1 + i, .context = NO_REG});
    compile_loops(compiler, element, clause->next, result, unknown);
    EMIT(compiler, I_JUMP, loop);
    emit_land(compiler, loop, 3);
}

static Reg compile_comprehension(Compiler *compiler, const Expr *expr)
{
    compiler->branches++;
    ScopeMark mark = scope_mark(compiler);
    Reg result = emit_value(compiler, I_LIST, NULL, 0, false);
    IdVec unknown = {0};
    compile_loops(compiler, expr->first, expr->first->next, result, &unknown);
    uint32_t done = EMIT(compiler, I_JUMP, 0);
    vec_each (jump, &unknown)
        emit_land(compiler, *jump, 3);
    EMIT(compiler, I_LOAD, result, emit_constant(compiler, UNKNOWN));
    emit_land(compiler, done, 1);
    vec_free(compiler->heap, &unknown);
    compiler->branches--;
    scope_restore(compiler, mark);
    return result;
}

/* `f32[2, n]` is a type, and so is `t[2, n]` or `t[]` for a dtype `t`; with one index, the base decides. */
static Reg compile_index(Compiler *compiler, const Expr *expr)
{
    Reg base = compile_expression(compiler, expr->first);
    const Expr *index = expr->first->next;
    if (expr->count == 2 && index->kind != EXPR_RUN)
        return EMIT_PURE(compiler, I_INDEX, base, compile_expression(compiler, index));
    return EMIT_PURE(compiler, I_TYPE, base, compile_list(compiler, index, compile_expression));
}

static Reg compile_operation(Compiler *compiler, const Expr *expr)
{
    Reg parts[4] = {0}, *part = parts;
    expr_each (child, expr->first)
        *part++ = compile_expression(compiler, child);
    if (expr->kind == EXPR_NEGATE)
        return EMIT_PURE(compiler, I_NEGATE, compiler->wrapping, parts[0]);
    if (expr->kind == EXPR_BINARY)
        return EMIT_PURE(compiler, I_BINARY, expr->binary, compiler->wrapping, parts[0], parts[1]);
    return EMIT_PURE(compiler, I_SLICE, parts[0], parts[1], parts[2], parts[3]);
}

static Reg compile_by_kind(Compiler *compiler, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_LITERAL: return emit_load(compiler, expr->value);
    case EXPR_NAME: return compile_name(compiler, expr);
    case EXPR_OPERATOR: return emit_load(compiler, val_id(VAL_OP, expr->op));
    case EXPR_TERM:
    case EXPR_DYNAMIC:
    case EXPR_OUTPUT: return compile_term(compiler, expr);
    case EXPR_CALL: return compile_call(compiler, expr);
    case EXPR_LIST: return compile_plain_list(compiler, expr);
    case EXPR_COMPREHENSION: return compile_comprehension(compiler, expr);
    case EXPR_NEGATE:
    case EXPR_BINARY:
    case EXPR_SLICE: return compile_operation(compiler, expr);
    case EXPR_NOT: return EMIT_PURE(compiler, I_NOT, compile_closed_condition(compiler, expr->first));
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_IS: return binds(expr) ? compile_closed_condition(compiler, expr) : compile_logic(compiler, expr);
    case EXPR_IF: return compile_if(compiler, expr);
    case EXPR_INDEX: return compile_index(compiler, expr);
    case EXPR_GRAPH:
        return compile_error(compiler, expr->span, "a rule cannot write out a graph",
                             "bind one in the pattern, as an attribute");
    case EXPR_KEY:
    case EXPR_REST:
    case EXPR_RUN:
    case EXPR_TYPED:
    case EXPR_DOLLAR:
    case EXPR_QUESTION:
        return compile_error(compiler, expr->span, "this cannot stand here", "a plain expression is needed");
    default:
        return compile_error(compiler, expr->span, "this can stand only in a pattern",
                             "to match inside an expression, write `value is PATTERN`");
    }
}

Reg compile_expression(Compiler *compiler, const Expr *expr)
{
    note_begin(compiler, NOTE_VALUE, expr, NO_REG);
    Reg value = compile_by_kind(compiler, expr);
    note_end(compiler, value);
    return value;
}
