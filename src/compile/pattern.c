/* Patterns for one value. */
#include "compile/compiler.h"

void compile_variable(Compiler *compiler, const Ir *pattern, MatchInput matched)
{
    assert(ir_is_variable_pattern(pattern));
    if (pattern->kind == PATTERN_BIND) {
        emit_bind(compiler, pattern->variable, matched);
    } else if (pattern->kind == PATTERN_SAME) {
        Reg earlier = emit_read(compiler, pattern->variable);
        EMIT(compiler, I_SAME, earlier, matched.value);
        vec_push(compiler->heap, &compiler->repeats, earlier);
    }
}

static void check_rest(Compiler *compiler, Deferred deferred)
{
    const Ir *node = deferred.pattern, *variable = NULL;
    uint32_t inputs = ir_count(ir_inputs(node), PATTERN_RUN) ? ANY_COUNT : node->input_count;
    Reg others = emit_registers(compiler, 1);
    size_t start = emit_push(compiler, others);
    emit_push(compiler, deferred.node);
    emit_push(compiler, inputs);
    size_t flags = emit_push(compiler, compiler->quiet ? REST_QUIET : 0);
    ir_each (attribute, ir_attributes(node)) {
        if (attribute->kind == PATTERN_KEY) {
            emit_push(compiler, emit_key(compiler, attribute->name));
        } else {
            variable = attribute->parts.items;
            compiler->words.items[flags] |= variable ? REST_OPEN | REST_BINDS : REST_OPEN;
        }
    }
    note_begin(compiler, NOTE_REST, node, deferred.node);
    emit_words(compiler, I_REST, compiler->words.items + start, compiler->words.count - start);
    compiler->words.count = start;
    if (variable)
        compile_variable(compiler, variable, (MatchInput){others, NO_REG});
    note_end(compiler, NO_REG);
}

void compile_closed_pattern(Compiler *compiler, const Ir *pattern, MatchInput matched)
{
    size_t start = compiler->deferred.count;
    compile_pattern(compiler, pattern, matched);
    for (size_t i = start; i < compiler->deferred.count; i++)
        check_rest(compiler, compiler->deferred.items[i]);
    compiler->deferred.count = start;
}

static void compile_optional(Compiler *compiler, const Ir *optional, MatchInput matched)
{
    size_t numbered = compiler->numbered.count, repeats = compiler->repeats.count;
    Reg first_own = compiler->routine->registers;
    uint32_t absent = EMIT(compiler, I_IF_NONE, matched.value, 0);
    compile_closed_pattern(compiler, ir_part(optional, 0), matched);
    uint32_t done = EMIT(compiler, I_JUMP, 0);
    emit_land(compiler, absent, 2);
    vec_each (variable, &optional->binds)
        EMIT(compiler, I_MOVE, emit_slot(compiler, *variable)->matched.value, matched.value);
    for (size_t i = repeats; i < compiler->repeats.count; i++)
        if (compiler->repeats.items[i] < first_own)
            EMIT(compiler, I_SAME, compiler->repeats.items[i], matched.value);
    emit_land(compiler, done, 1);
    emit_forget(compiler, numbered);
}

static void move_variables(Compiler *compiler, IrVariables variables, Reg first)
{
    for (uint32_t i = 0; i < variables.count; i++)
        EMIT(compiler, I_MOVE, first + i, emit_slot(compiler, variables.items[i])->matched.value);
}

/* Each side moves its variables into registers that both share. */
static void compile_either(Compiler *compiler, const Ir *either, MatchInput matched)
{
    size_t numbered = compiler->numbered.count;
    uint32_t choice = EMIT(compiler, I_CHOICE, 0);
    compile_closed_pattern(compiler, ir_part(either, 0), matched);
    Reg shared = emit_registers(compiler, either->binds.count);
    move_variables(compiler, either->binds, shared);
    uint32_t done = EMIT(compiler, I_JUMP, 0);
    emit_land(compiler, choice, 1);
    emit_forget(compiler, numbered);
    compile_closed_pattern(compiler, ir_part(either, 1), matched);
    move_variables(compiler, either->binds, shared);
    emit_land(compiler, done, 1);
    emit_forget(compiler, numbered);
    vec_each (variable, &either->binds)
        emit_bind(compiler, *variable, (MatchInput){shared++, NO_REG});
}

static void compile_key(Compiler *compiler, const Ir *key, Reg node)
{
    Reg value = emit_registers(compiler, 2);
    note_begin(compiler, NOTE_KEY, key, node);
    EMIT(compiler, I_KEY, value, node, emit_key(compiler, key->name), ir_may_be_absent(ir_part(key, 0)));
    compile_pattern(compiler, ir_part(key, 0), (MatchInput){value, value + 1});
    note_end(compiler, NO_REG);
}

static void compile_inputs(Compiler *compiler, const Ir *pattern, Reg node)
{
    IrList inputs = ir_inputs(pattern);
    Reg pair = emit_registers(compiler, 2);
    bool has_run = ir_count(inputs, PATTERN_RUN);
    if (has_run && inputs.count == 1 && ir_part(inputs.items, 0)->kind == PATTERN_ANY)
        return;
    if (has_run || (pattern->commutes && inputs.count > 2)) {
        EMIT(compiler, I_INPUTS, pair, node);
        compile_sequence(compiler, inputs, (MatchInput){pair, node}, pattern->commutes, node);
    } else if (pattern->commutes) {
        EMIT(compiler, I_SWAP, pair, node);
        ir_each (input, inputs)
            compile_pattern(compiler, input, (MatchInput){pair++, node});
    } else {
        for (uint32_t i = 0; i < inputs.count; i++) {
            Reg input = emit_registers(compiler, 1);
            EMIT(compiler, ir_may_be_absent(&inputs.items[i]) ? I_OPTIONAL : I_OPERAND, input, node, i);
            compile_pattern(compiler, &inputs.items[i], (MatchInput){input, node});
        }
    }
}

static void compile_node(Compiler *compiler, const Ir *pattern, Reg node)
{
    EMIT(compiler, I_NODE, node, pattern->op);
    if (!pattern->op) {
        Reg op = EMIT_PURE(compiler, I_BUILTIN, emit_builtin(compiler, builtin_find(str_of("operator"))), false, node);
        compile_variable(compiler, ir_operator(pattern), (MatchInput){op, NO_REG});
    }
    compile_inputs(compiler, pattern, node);
    ir_each (attribute, ir_attributes(pattern))
        if (attribute->kind == PATTERN_KEY)
            compile_key(compiler, attribute, node);
    vec_push(compiler->heap, &compiler->deferred, (Deferred){pattern, node});
}

static void compile_chain(Compiler *compiler, const Ir *chain, MatchInput matched)
{
    const Ir *leaves = ir_part(chain, 0);
    Reg list = emit_registers(compiler, 1);
    EMIT(compiler, I_CHAIN, list, matched.value, chain->op);
    if (leaves->kind == PATTERN_LIST)
        compile_sequence(compiler, leaves->parts, (MatchInput){list, list}, chain->commutes, NO_REG);
    else
        compile_pattern(compiler, leaves, (MatchInput){list, list});
}

static void compile_named(Compiler *compiler, const Ir *named, MatchInput matched)
{
    size_t repeats = compiler->repeats.count;
    compile_closed_pattern(compiler, ir_part(named, 0), matched);
    compile_clauses(compiler, ir_clauses(named));
    compiler->repeats.count = repeats;
    ir_each (argument, ir_arguments(named))
        compile_pattern(compiler, ir_part(argument, 0), emit_slot(compiler, argument->variable)->matched);
}

static void compile_constant(Compiler *compiler, const Ir *pattern, MatchInput matched)
{
    EMIT(compiler, I_CONST, matched.value);
    if (ir_is_variable_pattern(pattern))
        compile_variable(compiler, pattern, matched);
    else
        compile_pattern(compiler, pattern, matched);
}

void compile_pattern(Compiler *compiler, const Ir *pattern, MatchInput matched)
{
    if (pattern->kind == PATTERN_OPTIONAL) {
        compile_optional(compiler, pattern, matched);
        return;
    }
    note_begin(compiler, NOTE_PATTERN, pattern, matched.value);
    switch (pattern->kind) {
    case PATTERN_NODE: compile_node(compiler, pattern, matched.value); break;
    case PATTERN_CHAIN: compile_chain(compiler, pattern, matched); break;
    case PATTERN_NAMED: compile_named(compiler, pattern, matched); break;
    case PATTERN_EITHER: compile_either(compiler, pattern, matched); break;
    case PATTERN_CONST: compile_constant(compiler, ir_part(pattern, 0), matched); break;
    case PATTERN_TENSOR:
        EMIT(compiler, I_SAME, compile_expression(compiler, ir_part(pattern, 0)), matched.value);
        break;
    case PATTERN_LITERAL:
    case PATTERN_NEAR:
        EMIT(compiler, I_LITERAL, matched.value, emit_constant(compiler, pattern->value), matched.context,
             pattern->kind == PATTERN_NEAR);
        break;
    case PATTERN_BOTH:
        compile_variable(compiler, ir_part(pattern, 0), matched);
        compile_pattern(compiler, ir_part(pattern, 1), matched);
        break;
    case PATTERN_OUTPUT: {
        Reg producer = emit_registers(compiler, 1);
        EMIT(compiler, I_OUTPUT, producer, matched.value, pattern->index);
        compile_pattern(compiler, ir_part(pattern, 0), (MatchInput){producer, matched.context});
        break;
    }
    case PATTERN_LIST: {
        Reg list = emit_registers(compiler, 1);
        EMIT(compiler, I_AS_LIST, list, matched.value);
        compile_sequence(compiler, pattern->parts, (MatchInput){list, matched.context}, false, NO_REG);
        break;
    }
    default: compile_variable(compiler, pattern, matched); break;
    }
    note_end(compiler, NO_REG);
}
