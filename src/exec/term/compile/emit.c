/* Instructions and labels. */
#include "exec/term/compile/emitter.h"

static void land(Emitter *emitter)
{
    uint32_t *code = emitter->program->code.items;
    while (emitter->arriving) {
        uint32_t word = emitter->arriving;
        emitter->arriving = code[word];
        code[word] = here(emitter) - word;
    }
}

void emit_term_words(Emitter *emitter, const uint32_t *words, size_t count)
{
    if (emitter->is_muted)
        return;
    land(emitter);
    emitter->fire_end = 0;
    emitter->falls_through = true;
    IdVec *code = &emitter->program->code;
    vec_reserve(emitter->heap, code, code->count + count);
    for (size_t i = 0; i < count; i++)
        code->items[code->count++] = words[i];
}

void link_word(Emitter *emitter, uint32_t from_end, Label *label)
{
    if (emitter->is_muted)
        return;
    emitter->program->code.items[here(emitter) - from_end] = *label;
    *label = here(emitter) - from_end;
}

void end_block(Emitter *emitter)
{
    if (!emitter->is_muted)
        emitter->falls_through = false;
}

static void move_jumps(Emitter *emitter, Label *from, Label *to)
{
    uint32_t *code = emitter->program->code.items;
    while (*from) {
        uint32_t word = *from;
        *from = code[word];
        code[word] = *to;
        *to = word;
    }
}

void go_to(Emitter *emitter, Label *label)
{
    if (emitter->is_muted)
        return;
    move_jumps(emitter, &emitter->arriving, label);
    if (!emitter->falls_through)
        return;
    EMIT(emitter, T_JUMP, 0);
    link_word(emitter, 1, label);
    emitter->jump_end = here(emitter);
    end_block(emitter);
}

void arrive(Emitter *emitter, Label *label)
{
    assert(!emitter->is_muted);
    if (emitter->jump_end == here(emitter) && *label == here(emitter) - 1) {
        *label = emitter->program->code.items[*label];
        emitter->program->code.count -= 2;
        emitter->jump_end = 0;
        emitter->falls_through = true;
    }
    move_jumps(emitter, label, &emitter->arriving);
}

ValueId emit_check(Emitter *emitter, ValueId term, Symbol symbol, Label *other_operator, Label *other_symbol)
{
    assert(kind_of(emitter, term) == VALUE_TERM);
    Reg reg = value_of(emitter, term)->reg, first = emitter->free;
    EMIT(emitter, T_CHECK, reg, first, symbol, 0, 0);
    link_word(emitter, 2, other_operator);
    link_word(emitter, 1, other_symbol);
    if (symbol >> SYMBOL_SHIFT == NO_SYMBOL_INDEX) {
        end_block(emitter);
        return NONE_VALUE;
    }
    uint32_t fields = symbol_info(emitter->program, symbol)->fields;
    if (fields > 2)
        EMIT(emitter, T_UNPACK, reg, first + 2, fields - 2);
    return add_fields(emitter, term, symbol);
}

void emit_try(Emitter *emitter, Errand errand, uint32_t first, uint32_t last)
{
    EMIT(emitter, T_TRY, emitter->root, errand, first, last, emitter->free + 1, T_RESUME);
}

static void emit_operands(Emitter *emitter, size_t first)
{
    uint32_t count = (uint32_t)(emitter->stack.count - first);
    if (count)
        emit_term_words(emitter, emitter->stack.items + first, count);
    emitter->program->frame = MAX(emitter->program->frame, emitter->free + count + 1);
    emitter->stack.count = first;
}

Reg emit_make(Emitter *emitter, Symbol symbol, size_t first)
{
    Reg result = take_registers(emitter, 1);
    EMIT(emitter, T_MAKE0 + MIN(symbol_info(emitter->program, symbol)->fields, T_MAKE - T_MAKE0), result, symbol);
    emit_operands(emitter, first);
    return result;
}

void emit_return(Emitter *emitter, Symbol symbol, size_t first)
{
    uint32_t fields = symbol_info(emitter->program, symbol)->fields;
    if (fields <= T_RETURN2 - T_RETURN0) {
        EMIT(emitter, T_RETURN0 + fields, emitter->free, symbol);
        emit_operands(emitter, first);
    } else {
        Reg term = emit_make(emitter, symbol, first);
        EMIT(emitter, T_RETURN, NO_COUNTER, term);
    }
    end_block(emitter);
}

void emit_unchanged(Emitter *emitter)
{
    if (emitter->program->counts_misses && emitter->program->may_run_again && emitter->mode == IN_GRAPH)
        EMIT(emitter, T_SETTLE_MISSES, true);
    size_t first = emitter->stack.count;
    emitter->free = symbol_info(emitter->program, emitter->root)->fields;
    for (Reg field = 0; field < emitter->free; field++)
        push(emitter, field);
    emit_return(emitter, emitter->root, first);
}

void emit_fire(Emitter *emitter, uint32_t counter)
{
    EMIT(emitter, T_FIRE, counter);
    emitter->fire_end = here(emitter);
}

/* Takes back a T_FIRE that has just been emitted, so that the next instruction can do its job too. */
static uint32_t take_counter(Emitter *emitter)
{
    if (emitter->is_muted || emitter->fire_end != here(emitter))
        return NO_COUNTER;
    emitter->fire_end = 0;
    emitter->program->code.count -= 2;
    return emitter->program->code.items[here(emitter) + 1];
}

static void emit_entry(Emitter *emitter, Symbol symbol, Mode mode)
{
    if (!emitter->is_muted)
        vec_push(emitter->heap, &emitter->calls, (PendingCall){here(emitter), symbol, mode});
    EMIT(emitter, 0);
}

Reg emit_call(Emitter *emitter, Symbol symbol, Mode mode, size_t first)
{
    uint32_t count = symbol_info(emitter->program, symbol)->fields;
    bool is_short = count >= 1 && count <= 3;
    uint32_t counter = take_counter(emitter);
    EMIT(emitter, is_short ? T_CALL1 + count - 1 : T_CALL, counter);
    emit_entry(emitter, symbol, mode);
    if (!is_short)
        EMIT(emitter, count);
    emit_operands(emitter, first);
    EMIT(emitter, emitter->free + 1);
    return take_registers(emitter, 1);
}

void emit_tail_call(Emitter *emitter, Symbol symbol, size_t first)
{
    uint32_t counter = take_counter(emitter);
    uint32_t count = symbol_info(emitter->program, symbol)->fields;
    bool is_short = count >= 1 && count <= 3;
    EMIT(emitter, is_short ? T_TAIL1 + count - 1 : T_TAIL, counter);
    emit_entry(emitter, symbol, emitter->mode);
    if (!is_short)
        EMIT(emitter, emitter->free, count);
    emit_operands(emitter, first);
    end_block(emitter);
}
