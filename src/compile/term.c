/* Terms that a rule builds, and calls. */
#include "compile/compiler.h"

static Reg compile_value(Compiler *compiler, const Ir *ir, bool normalise);

static Reg normal_form(Compiler *compiler, Reg term)
{
    Reg normal = EMIT_PURE(compiler, I_NORMAL, term);
    Numbered *numbered = emit_find_numbered(compiler, term);
    if (numbered)
        numbered->normal = normal;
    return normal;
}

/* Without a dialect, the rules cannot know that the graph's dialect holds an operator impure. */
static Reg emit_term(Compiler *compiler, Opcode opcode, size_t start, bool is_pure)
{
    size_t end = compiler->compiled->code.count;
    Reg term = emit_pushed(compiler, opcode, start, is_pure);
    if (compiler->compiled->code.count == end && opcode != I_BUILTIN && !compiler->program->dialect)
        EMIT(compiler, I_SHARE, term);
    return term;
}

/* Under `normal`, each subterm is normalised as soon as it is built. That is what innermost rewriting does anyway,
 * and the result can then use the normal form of any subterm that it shares with a condition. */
static Reg compile_build(Compiler *compiler, const Ir *term, bool normalise)
{
    size_t start = emit_push(compiler, term->op);
    emit_push(compiler, term->op ? 0 : compile_expression(compiler, ir_operator(term)));
    emit_push(compiler, term->input_count);
    ir_each (input, ir_inputs(term)) {
        if (input->kind == IR_SPLICE)
            emit_push(compiler, emit_item(compile_expression(compiler, ir_part(input, 0)), true));
        else
            emit_push(compiler, emit_item(compile_value(compiler, input, normalise), false));
    }
    ir_each (attribute, ir_attributes(term)) {
        emit_push(compiler, attribute->kind == IR_KEY ? emit_key(compiler, attribute->name) : NO_KEY);
        emit_push(compiler, compile_expression(compiler, ir_part(attribute, 0)));
    }
    Reg built = emit_term(compiler, I_BUILD, start, term->is_pure);
    if (normalise)
        return normal_form(compiler, built);
    const Numbered *numbered = compiler->reuses_normal_forms ? emit_find_numbered(compiler, built) : NULL;
    if (numbered && numbered->normal != NO_REG)
        return numbered->normal;
    return built;
}

static Reg compile_value(Compiler *compiler, const Ir *ir, bool normalise)
{
    if (ir->kind == IR_BUILD)
        return compile_build(compiler, ir, normalise);
    if (ir->kind == IR_SELECT)
        return EMIT_PURE(compiler, I_SELECT, compile_value(compiler, ir_part(ir, 0), false), ir->index);
    return compile_expression(compiler, ir);
}

Reg compile_term(Compiler *compiler, const Ir *ir)
{
    return compile_value(compiler, ir, false);
}

static Reg compile_normal(Compiler *compiler, const Ir *term)
{
    Reg value = compile_value(compiler, term, true);
    return term->kind == IR_BUILD ? value : normal_form(compiler, value);
}

static Reg compile_tree(Compiler *compiler, const Ir *call)
{
    Reg op = compile_expression(compiler, ir_part(call, 0)), leaves = compile_expression(compiler, ir_part(call, 1));
    Reg like = call->parts.count > 2 ? compile_expression(compiler, ir_part(call, 2)) : emit_load(compiler, NONE);
    return EMIT_PURE(compiler, I_BUILD_TREE, op, leaves, like);
}

static Reg compile_inline(Compiler *compiler, const Ir *call)
{
    size_t start = emit_push(compiler, compile_expression(compiler, ir_part(call, 0)));
    emit_push(compiler, compile_list(compiler, ir_skip(call->parts, 1), compile_term));
    return emit_pushed(compiler, I_INLINE, start, false);
}

static Reg emit_call(Compiler *compiler, const Ir *call, Opcode opcode, uint32_t callee, unsigned flags)
{
    bool wrapping = compiler->wrapping;
    size_t start = emit_push(compiler, callee);
    emit_push(compiler, wrapping);
    for (uint32_t i = 0; i < call->parts.count; i++) {
        compiler->wrapping = wrapping || (flags & WRAPS && i + 1 == call->parts.count);
        emit_push(compiler, compile_expression(compiler, &call->parts.items[i]));
    }
    compiler->wrapping = wrapping;
    bool is_pure = opcode == I_BUILTIN ? !(flags & BY_HOST) : !compiler->functions_are_impure;
    return emit_term(compiler, opcode, start, is_pure);
}

Reg compile_call(Compiler *compiler, const Ir *call)
{
    switch (call->kind) {
    case IR_BUILTIN:
        return emit_call(compiler, call, I_BUILTIN, emit_builtin(compiler, call->builtin), call->builtin->flags);
    case IR_FACT:
        return EMIT_PURE(compiler, I_FACT, ((const Analysis *)call->def)->number,
                         compile_term(compiler, ir_part(call, 0)));
    case IR_NORMAL: return compile_normal(compiler, ir_part(call, 0));
    case IR_EVAL: return EMIT_PURE(compiler, I_EVAL, compile_term(compiler, ir_part(call, 0)));
    case IR_CHAIN: return compile_tree(compiler, call);
    case IR_INLINE: return compile_inline(compiler, call);
    case IR_ERROR:
        return emit_value(compiler, I_ERROR, &(Reg){compile_expression(compiler, ir_part(call, 0))}, 1, false);
    default: assert(call->kind == IR_CALL); return emit_call(compiler, call, I_CALL, call->def->index, 0);
    }
}
