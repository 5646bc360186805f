/* Expressions and conditions. */
#include "compile/compiler.h"

/* Code that fails unless the condition holds. A later failure tries the next binding of an `is`. */
static void compile_goal(Compiler *compiler, const Ir *condition, Reg verdict)
{
    if (condition->kind == IR_AND) {
        ir_each (side, condition->parts)
            compile_goal(compiler, side, verdict);
        return;
    }
    Reg value = compile_expression(compiler, condition->kind == IR_IS ? ir_part(condition, 0) : condition);
    note_begin(compiler, NOTE_GOAL, condition, value);
    if (condition->kind == IR_IS) {
        EMIT(compiler, I_SCRUTINEE, value, verdict);
        bool quiet = compiler->quiet;
        compiler->quiet = true;
        compile_closed_pattern(compiler, ir_part(condition, 1), (MatchInput){value, NO_REG});
        compiler->quiet = quiet;
    } else {
        EMIT(compiler, I_TEST, value, verdict);
    }
    note_end(compiler, NO_REG);
}

void compile_clauses(Compiler *compiler, IrList clauses)
{
    ir_each (clause, clauses) {
        if (clause->kind == IR_LET)
            emit_bind(compiler, clause->variable,
                      (MatchInput){compile_expression(compiler, ir_part(clause, 0)), NO_REG});
        else
            compile_goal(compiler, clause, NO_REG);
    }
}

/* Whether it can only be a boolean or unknown. */
static bool is_truth(const Ir *ir)
{
    return ir_is_comparison(ir) || ir->kind == IR_AND || ir->kind == IR_OR || ir->kind == IR_NOT ||
           ir_calls(ir, "holds");
}

/* The truth of a condition. What an `is` binds has a value only where the condition is true. */
static Reg compile_condition(Compiler *compiler, const Ir *condition)
{
    if (!ir_binds(condition)) {
        Reg value = compile_expression(compiler, condition);
        return is_truth(condition) ? value : EMIT_PURE(compiler, I_TRUTH, value);
    }
    size_t numbered = compiler->numbered.count;
    Reg verdict = emit_registers(compiler, 2), guard = verdict + 1;
    EMIT(compiler, I_LOAD, verdict, emit_constant(compiler, val_bool(false)));
    uint32_t failed = EMIT(compiler, I_GUARD, guard, 0);
    compile_goal(compiler, condition, verdict);
    EMIT(compiler, I_LOAD, verdict, emit_constant(compiler, val_bool(true)));
    emit_land(compiler, failed, 2);
    EMIT(compiler, I_CUT, guard);
    emit_forget(compiler, numbered);
    return verdict;
}

/* The right side is skipped where the left one decides. */
static Reg compile_logic(Compiler *compiler, const Ir *ir)
{
    if (ir_binds(ir))
        return compile_condition(compiler, ir);
    Reg left = compile_condition(compiler, ir_part(ir, 0)), result = emit_registers(compiler, 1);
    size_t numbered = compiler->numbered.count;
    uint32_t decided = EMIT(compiler, I_DECIDED, result, left, ir->kind == IR_OR, 0);
    Reg right = compile_condition(compiler, ir_part(ir, 1));
    EMIT(compiler, ir->kind == IR_AND ? I_AND : I_OR, result, left, right);
    emit_land(compiler, decided, 4);
    emit_forget(compiler, numbered);
    return result;
}

/* Pushes the operators whose nodes the pattern may match. False if there may be others. */
static bool push_root_operators(Compiler *compiler, const Ir *pattern)
{
    if (pattern->kind == PATTERN_EITHER)
        return push_root_operators(compiler, ir_part(pattern, 0)) && push_root_operators(compiler, ir_part(pattern, 1));
    if (pattern->kind != PATTERN_NODE || !pattern->op)
        return pattern->kind == PATTERN_CONST;
    emit_push(compiler, pattern->op);
    return true;
}

/* For a condition that starts `v is F(x)`, as the cases of an analysis do: a jump past it, for the nodes of other
 * operators. Says whether it has made one, at `*at`. */
static bool emit_shortcut(Compiler *compiler, const Ir *condition, uint32_t *at)
{
    const Ir *first = condition->kind == IR_AND ? ir_part(condition, 0) : condition;
    if (compiler->compiled->notes || !ir_binds(condition) || first->kind != IR_IS ||
        ir_part(first, 0)->kind != IR_VARIABLE)
        return false;
    size_t start = emit_push(compiler, emit_read(compiler, ir_part(first, 0)->variable));
    emit_push(compiler, 0);
    bool has_roots = push_root_operators(compiler, ir_part(first, 1));
    if (has_roots)
        *at = emit_words(compiler, I_IF_OTHER, compiler->words.items + start, compiler->words.count - start);
    compiler->words.count = start;
    return has_roots;
}

static Reg compile_if(Compiler *compiler, const Ir *ir)
{
    uint32_t shortcut = 0;
    bool has_shortcut = emit_shortcut(compiler, ir_part(ir, 0), &shortcut);
    Reg truth = compile_condition(compiler, ir_part(ir, 0)), result = emit_registers(compiler, 1);
    size_t numbered = compiler->numbered.count;
    uint32_t branch = EMIT(compiler, I_BRANCH, truth, 0, 0);
    EMIT(compiler, I_MOVE, result, compile_expression(compiler, ir_part(ir, 1)));
    uint32_t done = EMIT(compiler, I_JUMP, 0);
    emit_forget(compiler, numbered);
    emit_land(compiler, branch, 3);
    EMIT(compiler, I_MOVE, result, truth);
    uint32_t unknown = EMIT(compiler, I_JUMP, 0);
    emit_land(compiler, branch, 2);
    if (has_shortcut)
        emit_land(compiler, shortcut, 2);
    EMIT(compiler, I_MOVE, result, compile_expression(compiler, ir_part(ir, 2)));
    emit_forget(compiler, numbered);
    emit_land(compiler, unknown, 1);
    emit_land(compiler, done, 1);
    return result;
}

static uint32_t compile_item(Compiler *compiler, const Ir *item, Reg (*compile)(Compiler *, const Ir *))
{
    if (item->kind == IR_SPLICE)
        return emit_item(compile_expression(compiler, ir_part(item, 0)), true);
    return emit_item(compile(compiler, item), false);
}

Reg compile_list(Compiler *compiler, IrList items, Reg (*compile)(Compiler *, const Ir *))
{
    size_t start = compiler->words.count;
    ir_each (item, items)
        emit_push(compiler, compile_item(compiler, item, compile));
    return emit_pushed(compiler, I_LIST, start, true);
}

static bool is_atom(const Ir *ir)
{
    return ir->kind == IR_LITERAL || ir->kind == IR_OPERATOR;
}

/* A literal, an operator, or a list of those. */
static bool is_constant(const Ir *ir)
{
    ir_each (item, ir->parts)
        if (!is_atom(item))
            return false;
    return is_atom(ir) || ir->kind == IR_LIST;
}

static Val constant_of(Compiler *compiler, const Ir *ir)
{
    if (ir->kind == IR_LITERAL)
        return ir->value;
    if (ir->kind == IR_OPERATOR)
        return val_id(VAL_OP, ir->op);
    Val *items = heap_new(compiler->heap, Val, ir->parts.count), *next = items;
    ir_each (item, ir->parts)
        *next++ = constant_of(compiler, item);
    return val_list(items, ir->parts.count);
}

/* The first of a comprehension's clauses and, inside it, those that follow. Jumps that are taken when the list becomes
 * unknown are recorded in `unknown`. */
static void compile_loops(Compiler *compiler, const Ir *element, IrList clauses, Reg result, IdVec *unknown)
{
    if (!clauses.count) {
        EMIT(compiler, I_APPEND, result, compile_item(compiler, element, compile_expression));
        return;
    }
    const Ir *clause = clauses.items;
    assert(clause);
    if (clause->kind != IR_FOR) {
        uint32_t branch = EMIT(compiler, I_BRANCH, compile_condition(compiler, clause), 0, 0);
        vec_push(compiler->heap, unknown, branch);
        compile_loops(compiler, element, ir_skip(clauses, 1), result, unknown);
        emit_land(compiler, branch, 2);
        return;
    }
    IrList variables = ir_skip(clause->parts, 1);
    Reg list = compile_expression(compiler, ir_part(clause, 0));
    Reg rest = emit_registers(compiler, variables.count + 1), item = rest + 1;
    uint32_t start = EMIT(compiler, I_ITERATE, rest, list, 0);
    vec_push(compiler->heap, unknown, start);
    uint32_t loop = EMIT(compiler, I_NEXT, item, rest, 0);
    if (variables.count > 1)
        EMIT(compiler, I_UNPACK, item, item, variables.count);
    ir_each (variable, variables)
        compile_variable(compiler, variable, (MatchInput){item++, NO_REG});
    compile_loops(compiler, element, ir_skip(clauses, 1), result, unknown);
    EMIT(compiler, I_JUMP, loop);
    emit_land(compiler, loop, 3);
}

static Reg compile_comprehension(Compiler *compiler, const Ir *ir)
{
    size_t numbered = compiler->numbered.count;
    Reg result = emit_value(compiler, I_LIST, NULL, 0, false);
    IdVec unknown = {0};
    compile_loops(compiler, ir_part(ir, 0), ir_skip(ir->parts, 1), result, &unknown);
    uint32_t done = EMIT(compiler, I_JUMP, 0);
    vec_each (jump, &unknown)
        emit_land(compiler, *jump, 3);
    EMIT(compiler, I_LOAD, result, emit_constant(compiler, UNKNOWN));
    emit_land(compiler, done, 1);
    vec_free(compiler->heap, &unknown);
    emit_forget(compiler, numbered);
    return result;
}

static Reg compile_type(Compiler *compiler, const Ir *type)
{
    Reg dtype = compile_expression(compiler, ir_part(type, 0));
    return EMIT_PURE(compiler, I_TYPE, dtype, compile_list(compiler, ir_skip(type->parts, 1), compile_expression));
}

/* An instruction of the words that have been pushed from `start` on, and then the operands. */
static Reg compile_operation(Compiler *compiler, Opcode opcode, size_t start, IrList operands)
{
    ir_each (operand, operands)
        emit_push(compiler, compile_expression(compiler, operand));
    return emit_pushed(compiler, opcode, start, true);
}

/* Annotated code has a note for the constant too. */
static Reg compile_binary(Compiler *compiler, const Ir *ir)
{
    size_t start = emit_push(compiler, ir->binary);
    emit_push(compiler, compiler->wrapping);
    if (!ir_is_comparison(ir) || !is_constant(ir_part(ir, 1)) || compiler->compiled->notes)
        return compile_operation(compiler, I_BINARY, start, ir->parts);
    emit_push(compiler, compile_expression(compiler, ir_part(ir, 0)));
    emit_push(compiler, emit_shared_constant(compiler, constant_of(compiler, ir_part(ir, 1))));
    return emit_pushed(compiler, I_COMPARE, start, true);
}

static Reg compile_by_kind(Compiler *compiler, const Ir *ir)
{
    if (is_constant(ir))
        return emit_load(compiler, constant_of(compiler, ir));
    size_t start = compiler->words.count;
    switch (ir->kind) {
    case IR_VARIABLE: return emit_read(compiler, ir->variable);
    case IR_SELF: compiler->has_read_self = true; return SELF;
    case IR_OPTION: return EMIT_PURE(compiler, I_OPTION, ir->def->index);
    case IR_BUILD:
    case IR_SELECT: return compile_term(compiler, ir);
    case IR_LIST: return compile_list(compiler, ir->parts, compile_expression);
    case IR_COMPREHENSION: return compile_comprehension(compiler, ir);
    case IR_NEGATE:
        emit_push(compiler, compiler->wrapping);
        return compile_operation(compiler, I_NEGATE, start, ir->parts);
    case IR_BINARY: return compile_binary(compiler, ir);
    case IR_INDEX: return compile_operation(compiler, I_INDEX, start, ir->parts);
    case IR_SLICE: return compile_operation(compiler, I_SLICE, start, ir->parts);
    case IR_TYPE: return compile_type(compiler, ir);
    case IR_NOT: return EMIT_PURE(compiler, I_NOT, compile_condition(compiler, ir_part(ir, 0)));
    case IR_AND:
    case IR_OR:
    case IR_IS: return compile_logic(compiler, ir);
    case IR_IF: return compile_if(compiler, ir);
    default: return compile_call(compiler, ir);
    }
}

Reg compile_expression(Compiler *compiler, const Ir *ir)
{
    if (!compiler->compiled->notes)
        return compile_by_kind(compiler, ir);
    notes_open(compiler, NOTE_VALUE, ir, NO_REG);
    Reg value = compile_by_kind(compiler, ir);
    notes_close(compiler, value);
    return value;
}
